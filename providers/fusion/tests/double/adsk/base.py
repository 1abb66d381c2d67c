"""Holds every object of the double to Autodesk's stubs, and keeps the journal that an abort plays back."""

import ast
import functools
import itertools
import os
import threading
from pathlib import Path
from types import SimpleNamespace

from semloop_bridge import RefusalError

STUBS = {
    owner.name: owner
    for name in ("core", "fusion")
    for owner in ast.parse(Path(os.environ["ADSK_STUBS"], f"{name}.pyi").read_text()).body
    if isinstance(owner, ast.ClassDef)
}

state = SimpleNamespace(journal=None, commits=0, features=0)
faults = SimpleNamespace(
    abort_does_nothing=False,
    aborts_at_feature=None,
    blends_fail=False,
    drafts_backwards=False,
    reenters=False,
    sickens=None,
)
serials = itertools.count(1)
tokens = {}
_MISSING = object()


@functools.cache
def reference(name):
    """Each member of a class: "get" or "set" for a property, and for a method how many arguments it may have."""
    members = {}
    for base in STUBS[name].bases:
        members |= reference(ast.unparse(base).removeprefix("core."))
    for it in STUBS[name].body:
        if decorators := [ast.unparse(one) for one in it.decorator_list if ast.unparse(one) != "staticmethod"]:
            members[it.name] = "get" if decorators == ["property"] else "set"
        else:
            most = len([one for one in it.args.args if one.arg != "self"])
            members[it.name] = range(most - len(it.args.defaults), most + 1)
    return members


def gap(what):
    return RefusalError("unsupported_geometry_action", f"not in this double: {what}")


class Base:
    isValid = True

    def __init_subclass__(cls):
        cls._members = reference(cls.__name__) if cls.__name__ in STUBS else {}

    def __init__(self, **members):
        self.__dict__.update(members)

    def __getattribute__(self, name):
        if name[0] == "_":
            return object.__getattribute__(self, name)
        owner = type(self)
        if (kind := owner._members.get(name)) is None:
            raise AttributeError(f"{owner.__name__}.{name} is not in the reference")
        if threading.current_thread() is not threading.main_thread() and name != "fireCustomEvent":
            raise SystemError(f"{name} was used off the main thread")
        if name not in self.__dict__ and not hasattr(owner, name):
            raise gap(f"{owner.__name__}.{name}")
        found = object.__getattribute__(self, name)
        return found if isinstance(kind, str) else functools.partial(_call, found, name, kind)

    def __setattr__(self, name, value):
        if name[0] != "_" and self._members.get(name) != "set":
            raise AttributeError(f"{type(self).__name__}.{name} cannot be set in the reference")
        object.__setattr__(self, name, value)

    def __eq__(self, other):
        return isinstance(other, Base) and self.__dict__ is other.__dict__

    def _twin(self):
        """Fusion gives a new wrapper each time, so `is` fails."""
        twin = object.__new__(type(self))
        object.__setattr__(twin, "__dict__", self.__dict__)
        return twin

    @classmethod
    def cast(cls, other):
        return other if isinstance(other, cls) else None

    @property
    def objectType(self):
        return f"adsk::fusion::{type(self).__name__}"


def _call(method, name, counts, *arguments):
    if len(arguments) not in counts:
        raise TypeError(f"{name} does not take {len(arguments)} arguments in the reference")
    return method(*arguments)


class Stored(Base):
    """What a design holds. Its collections are tuples, so that every change is an assignment."""

    _alive = False

    def __init__(self, **members):
        super().__init__(_attributes=(), **members)
        self._alive = True

    def __setattr__(self, name, value):
        if state.journal is not None:
            state.journal.append((self.__dict__, name, self.__dict__.get(name, _MISSING)))
        super().__setattr__(name, value)

    @property
    def isValid(self):
        return self._alive

    @property
    def entityToken(self):
        token = f"token {next(serials)}"
        tokens[token] = self
        return token

    @property
    def attributes(self):
        def drop(group, name):
            self._attributes = tuple(it for it in self._attributes if it[:2] != (group, name))

        def add(group, name, value):
            assert len(value.encode()) <= 2097152
            drop(group, name)
            self._attributes += ((group, name, value),)
            return wrapped(group, name, value)

        def wrapped(group, name, value):
            return new("Attribute", name=name, value=value, deleteMe=lambda: drop(group, name))

        return new(
            "Attributes",
            add=add,
            itemByName=lambda *key: next((wrapped(*it) for it in self._attributes if it[:2] == key), None),
            itemsByGroup=lambda group: [wrapped(*it) for it in self._attributes if it[0] == group],
        )


def undo(journal):
    for members, name, old in reversed(journal):
        if old is _MISSING:
            members.pop(name, None)
        else:
            members[name] = old


@functools.cache
def named(name):
    """A class of the reference that needs no code of its own: an enumeration, or a holder of members."""
    values = {it.target.id: ast.literal_eval(it.value) for it in STUBS[name].body if isinstance(it, ast.AnnAssign)}
    return SimpleNamespace(**values) if values else type(name, (Base,), {})


def new(kind, /, **members):
    return named(kind)(**members)


def listing(kind, items, /, **members):
    def by_name(name):
        return next((it for it in items if it.name == name), None)

    return new(kind, count=len(items), item=lambda index: items[index]._twin(), itemByName=by_name, **members)


def lookup(name):
    """For a module's `__getattr__`."""
    if name not in STUBS:
        raise AttributeError(f"{name} is not in the reference")
    return named(name)
