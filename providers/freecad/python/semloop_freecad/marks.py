"""What the bridge writes on the objects that it makes. It lives in hidden properties, so undo and saving carry it."""

from __future__ import annotations

import json
from typing import Any, TypeAlias

import FreeCAD

from semloop_bridge import Json

Object: TypeAlias = FreeCAD.DocumentObject

MARK = "SemloopMark"
WITNESS = "SemloopShape"
"""On the last feature of an entity: its body, exactly as the engine knows it."""

_HIDDEN_OUTPUT = 4 | 8
_RECORD: dict[str, Any] = {"id": int, "body": str | dict, "placement": list, "properties": dict, "label": str}


def new(document: FreeCAD.Document, kind: str, name: str, **fields: Any) -> Object:
    made = document.addObject(kind, name)
    _add(made, MARK)
    write(made, **fields)
    return made


def _add(obj: Object, name: str) -> None:
    obj.addProperty("App::PropertyString", name, "semloop", "Kept by semloop", _HIDDEN_OUTPUT)


def write(obj: Object, **fields: Any) -> None:
    setattr(obj, MARK, json.dumps({**fields, "object": obj.ID}))


def read(obj: Object) -> Json | None:
    """Nothing for a person's object. A copy or a link shows its source's mark, which names another object."""
    try:
        mark = json.loads(getattr(obj, MARK, "null"))
    except (TypeError, ValueError):
        return None
    return mark if isinstance(mark, dict) and mark.get("object") == obj.ID else None


def has_role(obj: Object | None, role: str) -> bool:
    return obj is not None and (read(obj) or {}).get("role") == role


def kind_of(body: Json | str) -> str:
    return body if isinstance(body, str) else next(iter(body), "")


def record(obj: Object) -> Json | None:
    """The mark of an object that stands for an entity, unless a person has made it into something else."""
    mark = read(obj)
    if mark is None or not all(isinstance(mark.get(key), kind) for key, kind in _RECORD.items()):
        return None
    if obj.TypeId == "App::Link":
        content = content_of(obj)
        if content is None or obj.ElementCount or not obj.LinkTransform:
            return None
        if content.isDerivedFrom("App::Part") != (kind_of(mark["body"]) in ("group", "definition", "instance")):
            return None
    return mark


def turn_of(holder: Object) -> Object | None:
    """The inner link that a sheared placement needs."""
    linked = holder.LinkedObject if holder.TypeId == "App::Link" else None
    return linked if isinstance(linked, FreeCAD.DocumentObject) and has_role(linked, "turn") else None


def content_of(holder: Object) -> Object | None:
    """What an entity shows: its last feature, or the part that holds its members."""
    if holder.TypeId != "App::Link":
        return holder
    linked = (turn_of(holder) or holder).LinkedObject
    return linked if isinstance(linked, FreeCAD.DocumentObject) else None


def set_witness(tip: Object, packed: str) -> None:
    if read(tip) is not None:
        if WITNESS not in tip.PropertiesList:
            _add(tip, WITNESS)
        setattr(tip, WITNESS, packed)
