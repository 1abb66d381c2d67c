"""Which objects are entities, and which of them have been touched. It follows FreeCAD's events, so it never scans."""

from __future__ import annotations

import json
from typing import Any

import FreeCAD

from . import marks
from .marks import Object

# The properties through which a feature is made from others, which are then no entities of their own.
_INPUTS = ("Base", "Tool", "Shapes", "Source", "Sources", "Sections", "Spine", "Links", "Faces")
_BODY_INPUTS = ("BaseFeature", "Group")

# Ids of a person's objects are kept beside them, not on them. Undo leaves this table alone.
_META_KEY = "semloop"


def _objects_in(value: Any) -> list[Object]:
    if isinstance(value, list | tuple):
        return [obj for item in value for obj in _objects_in(item)]
    return [value] if isinstance(value, FreeCAD.DocumentObject) else []


def inputs_of(obj: Object) -> list[Object]:
    """The objects that are part of this one."""
    if obj.TypeId == "App::Link":
        linked = _objects_in(obj.LinkedObject)
        claims = obj.LinkClaimChild and not any(map(marks.record, linked))
        own = [it for it in linked if marks.read(obj) is not None and "role" in (marks.read(it) or {})]
        return (linked if claims else own) + list(obj.ElementList)
    names = ["Origin", "OriginFeatures"]
    if obj.isDerivedFrom("Part::Feature"):
        names += _BODY_INPUTS if obj.TypeId.startswith("PartDesign::") else _INPUTS
    found = _objects_in([getattr(obj, name, None) for name in names])
    # An entity of ours stays one when a person builds on it.
    return [used for used in found if marks.record(used) is None]


def _is_folder(obj: Object) -> bool:
    return bool(obj.isDerivedFrom("App::DocumentObjectGroup"))


class Index:
    def __init__(self, document: FreeCAD.Document) -> None:
        self.document = document
        self.is_closed = False
        self.edited: set[str] = set()
        """Objects that have changed since the host last brought them up to date."""
        self.stale: set[str] = set()
        """Objects about which nothing that is cached holds any more."""
        self._dirty = {obj.Name for obj in document.Objects}
        self._names: dict[int, str] = {}
        self._ids: dict[str, int] = {}
        self._inputs: dict[str, set[str]] = {}
        self._users: dict[str, set[str]] = {}
        self._members: dict[str, set[str]] = {}
        self._regrouped = {part.Name for part in document.findObjects("App::Part")}
        self._unnumbered: set[str] = set()
        self._touched: set[int] = set()
        self._given = self._stored_ids()
        self._has_unstored_ids = False
        self._observer = _Observer(self)
        FreeCAD.addDocumentObserver(self._observer)

    def close(self) -> None:
        FreeCAD.removeDocumentObserver(self._observer)

    def notice(self, obj: Object) -> None:
        if obj.Document is self.document and obj.Name:
            self._dirty.add(obj.Name)
            self.edited.add(obj.Name)

    def notice_members(self, part: Object) -> None:
        """FreeCAD reports nothing for an object that enters or leaves a part."""
        if part.Document is self.document:
            self._regrouped.add(part.Name)

    def find(self, id: int) -> Object | None:
        self.refresh()
        return self.document.getObject(self._names[id]) if id in self._names else None

    def id_of(self, obj: Object) -> int | None:
        self.refresh()
        return self._ids.get(obj.Name)

    def given_id(self, obj: Object) -> int | None:
        """The id of a person's object, which an entity that is built on it has taken over."""
        return self._given.get(_key(obj))

    def ids(self) -> list[int]:
        self.refresh()
        return sorted(self._names)

    def take_touched(self) -> list[int]:
        self.refresh()
        touched, self._touched = sorted(self._touched), set()
        return touched

    def distrust(self) -> None:
        """Looks at every object again, in case an event was missed."""
        self._dirty |= {*self._ids, *(obj.Name for obj in self.document.Objects)}

    def number(self, next_id: int) -> bool:
        """Gives ids to a person's new objects, and says whether there were any."""
        self.refresh()
        if not self._unnumbered:
            return False
        first = max(next_id - 1, *self._names, *self._given.values(), 0) + 1
        for id, obj in enumerate(sorted(map(self.document.getObject, self._unnumbered), key=lambda it: it.ID), first):
            self._given[_key(obj)] = id
            self._enter(obj.Name, id)
        self._unnumbered.clear()
        self._has_unstored_ids = True
        return True

    def store_ids(self) -> None:
        if self._has_unstored_ids:
            self.document.Meta = {**self.document.Meta, _META_KEY: json.dumps(self._given)}
            self._has_unstored_ids = False

    def forget_unstored_ids(self) -> None:
        """Those that only an aborted transaction saw are free again."""
        if self._has_unstored_ids:
            self._given, self._has_unstored_ids = self._stored_ids(), False

    def _stored_ids(self) -> dict[str, int]:
        try:
            return {key: int(id) for key, id in json.loads(self.document.Meta.get(_META_KEY, "{}")).items()}
        except (AttributeError, TypeError, ValueError):
            return {}

    def refresh(self) -> None:
        if not self._dirty:
            return
        dirty, self._dirty = self._dirty, set()
        while self._regrouped:
            name = self._regrouped.pop()
            members = {member.Name for member in getattr(self.document.getObject(name), "Group", [])}
            dirty |= members ^ self._members.get(name, set())
            self._members[name] = members
        affected = self._with_users(dirty)
        self.stale |= affected
        for name in list(affected):
            affected |= self._relink(name)
        for name in affected:
            self._unnumbered.discard(name)
            if (id := self._ids.pop(name, None)) is not None:
                del self._names[id]
                self._touched.add(id)
        present = [
            (obj, marks.record(obj)) for obj in map(self.document.getObject, sorted(affected)) if obj is not None
        ]
        for obj, record in sorted(present, key=lambda pair: pair[1] is None):
            if record is not None and record["id"] not in self._names:
                self._enter(obj.Name, record["id"])
            elif not self._users.get(obj.Name) and not _is_folder(obj):
                id = self.given_id(obj)
                if id is None or id in self._names:
                    self._unnumbered.add(obj.Name)
                else:
                    self._enter(obj.Name, id)

    def _with_users(self, names: set[str]) -> set[str]:
        found, waiting = set(names), list(names)
        while waiting:
            obj = self.document.getObject(waiting.pop())
            fresh = {user.Name for user in obj.InList} - found if obj is not None else set()
            found |= fresh
            waiting += fresh
        return found

    def _relink(self, name: str) -> set[str]:
        """Gives the objects that this one has begun or ceased to hold."""
        obj = self.document.getObject(name)
        old, new = self._inputs.pop(name, set()), set() if obj is None else {used.Name for used in inputs_of(obj)}
        if new:
            self._inputs[name] = new
        for used in old - new:
            self._users[used].discard(name)
        for used in new - old:
            self._users.setdefault(used, set()).add(name)
        return old ^ new

    def _enter(self, name: str, id: int) -> None:
        self._names[id], self._ids[name] = name, id
        self._touched.add(id)


def _key(obj: Object) -> str:
    """FreeCAD gives out a name again after a delete, and an ID again after reopening."""
    return f"{obj.Name}#{obj.ID}"


class _Observer:
    """FreeCAD calls these methods by name."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self.slotCreatedObject = self.slotDeletedObject = self._came_or_went
        self.slotRecomputedObject = index.notice
        self.slotChangedObject = self._changed
        self.slotAppendDynamicProperty = self.slotRemoveDynamicProperty = self._extended
        self.slotDeletedDocument = self._closed

    def _came_or_went(self, obj: Object) -> None:
        self._index.notice(obj)
        if obj.isDerivedFrom("App::Part"):
            self._index.notice_members(obj)

    def _changed(self, obj: Object, name: str) -> None:
        if name != marks.WITNESS:
            self._index.notice(obj)
        if name == "Group" and obj.isDerivedFrom("App::Part"):
            self._index.notice_members(obj)

    def _extended(self, owner: object, name: str) -> None:
        if isinstance(owner, FreeCAD.DocumentObject) and name != marks.WITNESS:
            self._index.notice(owner)

    def _closed(self, document: FreeCAD.Document) -> None:
        self._index.is_closed |= document is self._index.document
