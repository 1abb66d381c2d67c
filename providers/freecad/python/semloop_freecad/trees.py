"""An entity's features as data. They are stored with its shape, so that a `restore` brings them back editable."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import FreeCAD
import Part
import Sketcher

from semloop_bridge import Json

from . import marks
from .bodies import ExactBody
from .marks import Object
from .workshop import Workshop

_OFFSET = "Value Mode Join Intersection SelfIntersection"
_FACE = "FaceMakerClass Solid Symmetric"

# All that can be set on each kind of feature that the bridge makes. A stored tree can name nothing else.
_PROPERTIES = {
    kind: [*names.split(), "Placement", "Label2"]
    for kind, names in {
        "App::Link": "LinkedObject LinkTransform LinkClaimChild ScaleVector ElementCount",
        "Part::Feature": "Shape",
        "Part::Box": "Length Width Height",
        "Part::Cylinder": "Radius Height Angle FirstAngle SecondAngle",
        "Part::Cone": "Radius1 Radius2 Height Angle",
        "Part::Sphere": "Radius Angle1 Angle2 Angle3",
        "Part::Torus": "Radius1 Radius2 Angle1 Angle2 Angle3",
        "Part::Extrusion": f"Base Dir DirMode DirLink LengthFwd LengthRev Reversed TaperAngle TaperAngleRev {_FACE}",
        "Part::Revolution": f"Source Base Axis AxisLink Angle {_FACE}",
        "Part::Sweep": "Sections Spine Solid Frenet Transition Linearize",
        "Part::Loft": "Sections Solid Ruled Closed MaxDegree Linearize",
        "Part::Cut": "Base Tool Refine",
        "Part::Common": "Base Tool Refine",
        "Part::MultiFuse": "Shapes Refine",
        "Part::Fillet": "Base Edges",
        "Part::Chamfer": "Base Edges",
        "Part::Thickness": f"Faces {_OFFSET}",
        "Part::Offset": f"Source Fill {_OFFSET}",
        "Part::Refine": "Source",
        "Part::Reverse": "Source",
        "PartDesign::FeatureBase": "BaseFeature",
        "PartDesign::Plane": "",
        "PartDesign::Draft": "BaseFeature Base NeutralPlane PullDirection Angle Reversed Refine Suppressed",
        "PartDesign::Body": "AllowCompound Group Tip",
        "Sketcher::SketchObject": "Geometry Constraints",
    }.items()
}
_DYNAMIC = 21


def _role(obj: Object) -> str | None:
    return (marks.read(obj) or {}).get("role")


def is_ours(obj: Object) -> bool:
    """Whether the bridge made a feature, and a tree can hold all that a person has done to it since."""
    if _role(obj) not in ("feature", "adopts") or has_additions(obj) or getattr(obj, "AttachmentSupport", None):
        return False
    if obj.TypeId == "Sketcher::SketchObject":
        return (
            not obj.ExternalGeometry
            and all(constraint.Type == "Coincident" for constraint in obj.Constraints)
            and all(isinstance(curve, Part.LineSegment | Part.Circle | Part.ArcOfCircle) for curve in obj.Geometry)
            and not any(map(obj.getConstruction, range(obj.GeometryCount)))
        )
    return obj.TypeId in _PROPERTIES or obj.TypeId == "Mesh::Feature"


def has_additions(obj: Object) -> bool:
    """Whether a person has given an object expressions or properties."""
    if obj.ExpressionEngine:
        return True
    # A link also lists the properties of what it shows.
    return obj.TypeId != "App::Link" and any(
        _DYNAMIC in obj.getPropertyStatus(name) for name in obj.PropertiesList if not name.startswith(("Semloop", "_"))
    )


def walk(tip: Object) -> Iterator[tuple[Object, bool]]:
    """Each feature after its inputs, with whether it is ours. It stops at those that are not."""
    seen, waiting = set(), [(tip, False)]
    while waiting:
        obj, is_ready = waiting.pop()
        if is_ready:
            yield obj, True
        elif obj.Name not in seen:
            seen.add(obj.Name)
            if is_ours(obj):
                inputs = [used for used in obj.OutList if not used.isDerivedFrom("App::Origin")]
                waiting += [(obj, True), *((used, False) for used in reversed(inputs))]
            else:
                yield obj, False


def adopted_in(tip: Object) -> list[Object]:
    """The links behind which a person's solids stand in an entity."""
    return [obj for obj, _ in walk(tip) if marks.has_role(obj, "adopts")]


def dump(tip: Object) -> list[Json] | None:
    """Nothing for a shape that has no features."""
    if tip.TypeId in ("Part::Feature", "Mesh::Feature") and is_ours(tip):
        return None
    return [{"name": obj.Name, "id": obj.ID, **(_node(obj) if is_own else {})} for obj, is_own in walk(tip)]


def _node(obj: Object) -> Json:
    return {"label": obj.Label, "type": obj.TypeId, "role": _role(obj), "values": _values(obj)}


def revive(shop: Workshop, tree: list[Json]) -> Object | None:
    """The last feature. Features that are still there as they were are used again, and the rest are made anew.

    Nothing, if the tree needs an object of a person's that is gone.
    """
    # A name alone may have gone to another entity's feature.
    named = ((node, shop.document.getObject(node["name"])) for node in tree)
    found = {node["name"]: obj for node, obj in named if obj is not None and node["id"] == obj.ID}
    if any("type" not in node and node["name"] not in found for node in tree):
        return None
    renewed: set[str] = set()
    for node in (node for node in tree if "type" in node):
        name, kind, old = node["name"], node["type"], found.get(node["name"])
        is_alike = old is not None and is_ours(old) and _values(old) == node["values"]
        # A feature of Part Design can be in only one body, so none is shared with the old tree.
        if kind.startswith("PartDesign::") or not (
            is_alike and renewed.isdisjoint(used.Name for used in found[name].OutList)
        ):
            values = {key: _decoded(node["values"][key], found) for key in _PROPERTIES[kind] if key in node["values"]}
            found[name] = shop.add(kind, name, node["role"], Label=node["label"], **values)
            renewed.add(name)
    return found[tree[-1]["name"]]


def _values(obj: Object) -> Json:
    names = _PROPERTIES[obj.TypeId]
    return {name: _encoded(getattr(obj, name)) for name in names if hasattr(obj, name)}


def _encoded(value: Any) -> Any:
    match value:
        case FreeCAD.Units.Quantity():
            return value.Value
        case FreeCAD.Vector():
            return {"vector": [*value]}
        case FreeCAD.Placement():
            return {"placement": [*value.Base, *value.Rotation.Q]}
        case FreeCAD.DocumentObject():
            return {"object": value.Name}
        case Part.Shape():
            return {"brep": value.exportBrepToString()}
        case Part.LineSegment():
            return {"line": [*value.StartPoint, *value.EndPoint]}
        case Part.Circle():
            return {"circle": [*value.Center, value.Radius]}
        case Part.ArcOfCircle():
            turned = value.AngleXU
            return {"arc": [*value.Center, value.Radius, value.FirstParameter + turned, value.LastParameter + turned]}
        case Sketcher.Constraint():
            return {"joint": [value.First, value.FirstPos, value.Second, value.SecondPos]}
        case tuple():
            return {"tuple": list(map(_encoded, value))}
        case list():
            return list(map(_encoded, value))
    return value


def _decoded(value: Any, objects: dict[str, Object]) -> Any:
    match value:
        case {"vector": numbers}:
            return FreeCAD.Vector(*numbers)
        case {"placement": numbers}:
            return FreeCAD.Placement(FreeCAD.Vector(*numbers[:3]), FreeCAD.Rotation(*numbers[3:]))
        case {"object": name}:
            return objects[name]
        case {"brep": text}:
            return ExactBody(text).copy()
        case {"line": numbers}:
            return Part.LineSegment(FreeCAD.Vector(*numbers[:3]), FreeCAD.Vector(*numbers[3:]))
        case {"circle": numbers}:
            return Part.Circle(FreeCAD.Vector(*numbers[:3]), FreeCAD.Vector(0, 0, 1), numbers[3])
        case {"arc": numbers}:
            return Part.ArcOfCircle(_decoded({"circle": numbers}, objects), *numbers[4:])
        case {"joint": numbers}:
            return Sketcher.Constraint("Coincident", *numbers)
        case {"tuple": items}:
            return tuple(_decoded(item, objects) for item in items)
        case list():
            return [_decoded(item, objects) for item in value]
    return value
