"""What semloop keeps in a design's attributes, which are saved and undone with it."""

from __future__ import annotations

import itertools
import json

from adsk import core, fusion

from semloop_bridge import Json

from .api import got

Thing = fusion.BRepBody | fusion.MeshBody | fusion.Occurrence | fusion.Component

# An attribute holds 2 MiB.
_PIECE = 1 << 20


def read(thing: Thing) -> Json:
    attribute = thing.attributes.itemByName("semloop", "mark")
    try:
        mark = json.loads(attribute.value) if attribute else {}
    except ValueError:
        return {}
    return mark if isinstance(mark, dict) else {}


def write(thing: Thing, mark: Json) -> None:
    got(thing.attributes.add("semloop", "mark", json.dumps(mark)), "write an attribute")


class Shelf:
    """ASCII texts of any length, by name, on the root component."""

    def __init__(self, design: fusion.Design, topic: str) -> None:
        self._attributes = design.rootComponent.attributes
        self._group = f"semloop {topic}"

    def names(self) -> set[str]:
        return {attribute.name.rpartition(" ")[0] for attribute in self._attributes.itemsByGroup(self._group)}

    def has(self, name: str) -> bool:
        return bool(self._attributes.itemByName(self._group, f"{name} 0"))

    def get(self, name: str) -> str:
        return "".join(piece.value for piece in self._pieces(name))

    def put(self, name: str, text: str) -> None:
        self.remove(name)
        for index, start in enumerate(range(0, len(text), _PIECE)):
            got(self._attributes.add(self._group, f"{name} {index}", text[start : start + _PIECE]), "keep an attribute")

    def remove(self, name: str) -> None:
        for piece in self._pieces(name):
            piece.deleteMe()

    def _pieces(self, name: str) -> list[core.Attribute]:
        found = (self._attributes.itemByName(self._group, f"{name} {index}") for index in itertools.count())
        return list(itertools.takewhile(bool, found))
