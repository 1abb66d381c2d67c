"""A digest of what a person has put into objects: values with their units, constraints, expressions and links."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from typing import Any

import FreeCAD
import Mesh
import Part
import Sketcher

from .index import inputs_of
from .marks import Object

# Results, and what differs from one opening of a file to the next.
_IGNORED = {"Visibility", "Proxy", "AttacherEngine", "Origin", "Uid", "FullyConstrained", "ExternalGeo", "Exports"}
_IGNORED_TYPES = ("Part::PropertyPartShape", "App::PropertyPythonObject", "App::PropertyFileIncluded")

# An entity's reading has these already, and a group's members are entities themselves.
_REPORTED = {"Label", "Placement", "LinkPlacement"}


def digest(roots: Iterable[Object], entity: Object | None = None) -> str:
    """Of the objects and of the features that they are made from."""
    found, waiting = {}, list(roots)
    while waiting:
        obj = waiting.pop()
        if obj.Name not in found:
            found[obj.Name] = _content(obj, obj is entity)
            waiting += [used for used in inputs_of(obj) if not used.isDerivedFrom("App::Origin")]
    return hashlib.sha256(json.dumps(found, sort_keys=True).encode()).hexdigest()[:32]


def _content(obj: Object, is_entity: bool) -> Any:
    if obj.isDerivedFrom("Spreadsheet::Sheet"):
        return {cell: [obj.getContents(cell), obj.getAlias(cell)] for cell in obj.getUsedCells()}
    skipped = _IGNORED | (_REPORTED if is_entity else set()) | ({"Group"} if obj.isDerivedFrom("App::Part") else set())
    return {
        name: _plain(getattr(obj, name, None))
        for name in obj.PropertiesList
        if name not in skipped
        and not name.startswith(("_", "Semloop"))
        and obj.getTypeIdOfProperty(name) not in _IGNORED_TYPES
        and "Transient" not in obj.getTypeOfProperty(name)
    }


def _plain(value: Any) -> Any:
    match value:
        case float():
            return repr(round(value, 9) + 0.0)
        case None | int() | str():
            return value
        case FreeCAD.Units.Quantity():
            return [_plain(value.Value), value.Unit.Signature]
        case FreeCAD.Placement():
            return _plain(value.toMatrix().A)
        case FreeCAD.DocumentObject():
            return value.Name
        case Sketcher.Constraint():
            return _attributes(value, "Type Name Value First FirstPos Second SecondPos Third ThirdPos Driving IsActive")
        case Mesh.Mesh():
            return _attributes(value, "CountPoints CountFacets Area Volume CenterOfGravity")
        case Part.BSplineCurve():
            return _plain(value.getPoles())
        case dict():
            return {str(key): _plain(item) for key, item in value.items()}
        case list() | tuple() | FreeCAD.Vector():
            return list(map(_plain, value))
    if getattr(value, "TypeId", "").startswith("Part::Geom"):
        return [value.TypeId, _attributes(value, "StartPoint EndPoint Center Radius MajorRadius MinorRadius X Y")]
    return type(value).__name__


def _attributes(value: object, names: str) -> list[Any]:
    return [_plain(getattr(value, name, None)) for name in names.split()]
