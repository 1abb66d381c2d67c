"""The solids of the protocol, as FreeCAD's own objects."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
import Part

from semloop_bridge import Json, RefusalError
from semloop_figures import Array
from semloop_walls import course

from . import integrals, meshes, profiles, shapes, spatial, sweeps
from .marks import Object
from .spatial import vector
from .workshop import Workshop, shape_of

_AXES = np.eye(3)


def make(shop: Workshop, solid: Json) -> Object:
    """The last feature of a new solid. Triangles that enclose nothing become a mesh."""
    ((kind, fields),) = solid.items()

    def primitive(name: str, origin: str, **sizes: float) -> Object:
        frame = spatial.frame_along(fields[origin], fields.get("axis", _AXES[2]))
        return _checked(shop.add(f"Part::{name}", name, Placement=spatial.to_placement(frame), **sizes), kind)

    match kind:
        case "box":
            return primitive("Box", "origin", **dict(zip(("Length", "Width", "Height"), fields["size"], strict=True)))
        case "cylinder":
            return primitive("Cylinder", "origin", Radius=fields["radius"], Height=fields["height"])
        case "cone":
            radii = {"Radius1": fields["radius"], "Radius2": fields["top_radius"]}
            return primitive("Cone", "origin", **radii, Height=fields["height"])
        case "sphere":
            return primitive("Sphere", "center", Radius=fields["radius"])
        case "torus":
            return primitive("Torus", "center", Radius1=fields["radius"], Radius2=fields["tube_radius"])
        case "extrusion":
            return _extrusion(shop, fields)
        case "revolution":
            return _revolution(shop, fields)
        case "sweep":
            wanted = sweeps.sweep(fields["profile"], fields["path"])
            return _native_if_right(shop, wanted, kind, lambda: _sweep(shop, fields["profile"], fields["path"]))
        case "loft":
            wanted = sweeps.loft(fields["sections"], fields["knots"])
            return _native_if_right(shop, wanted, kind, lambda: _loft(shop, fields["sections"], fields["knots"]))
        case "mesh":
            enclosed = meshes.solid(fields["mesh"], fields["noise"])
            return shop.mesh(fields["mesh"]) if enclosed is None else shop.plain(enclosed, "Solid")
    raise RefusalError("unsupported_geometry_action", f"this bridge makes no {kind}")


def _checked(feature: Object, kind: str) -> Object:
    if not shapes.is_solid(shape_of(feature)):
        raise RefusalError("invalid_geometry", f"FreeCAD gives no valid solid for this {kind}")
    return feature


def refined(shop: Workshop, feature: Object) -> Object:
    """The feature with its neighbouring faces on one surface joined, as selectors expect them."""
    raw = shape_of(feature)
    merged = shapes.merge_faces(raw)
    if merged is raw:
        return feature
    if has_option := "Refine" in feature.PropertiesList:
        feature.Refine, candidate = True, feature
        shop.recompute([feature])
    else:
        candidate = shop.add("Part::Refine", "Refine", Source=feature)
    found, faces = shape_of(candidate), shapes.counts(merged)[0]
    if shapes.holds_the_same(found, merged) and shapes.counts(found)[0] <= faces:
        return candidate
    if has_option:
        feature.Refine = False
        shop.recompute([feature])
    else:
        shop.discard(candidate, keep=[feature])
    # Faces that stay split are a smaller loss than the features that made them.
    return feature


def _sketch(shop: Workshop, profile: Json) -> Object:
    return shop.add("Sketcher::SketchObject", "Sketch", **profiles.sketch_values(profile))


def _extrusion(shop: Workshop, fields: Json) -> Object:
    profile, distance = fields["profile"], fields["distance"]
    values = {"DirMode": "Normal", "LengthFwd": abs(distance), "Reversed": distance < 0, "Solid": True}
    prism = refined(
        shop, _checked(shop.add("Part::Extrusion", "Extrude", Base=_sketch(shop, profile), **values), "extrusion")
    )
    if not fields["taper"]:
        return prism
    # An extrusion's own taper makes splines of the walls.
    pull = np.array(profile["plane"]["normal"]) * math.copysign(1, distance)
    walls = [
        index
        for index, face in enumerate(prism.Shape.Faces)
        if abs(face.normalAt(*face.ParameterRange[::2]).dot(vector(pull))) < 0.5
    ]
    tapered = draft(shop, prism, walls, np.array(profile["plane"]["origin"]), pull, fields["taper"])
    if not shapes.is_solid(shape_of(tapered)):
        raise RefusalError("invalid_geometry", "FreeCAD cannot taper this profile", "Try a smaller `taper_degrees`.")
    return tapered


def draft(shop: Workshop, base: Object, faces: list[int], origin: Array, pull: Array, angle: float) -> Object:
    """Only Part Design has a draft, so this is a body that starts from a clone of the solid."""
    clone = shop.add("PartDesign::FeatureBase", "Clone", BaseFeature=base, Placement=shape_of(base).Placement)
    frame = spatial.to_placement(spatial.frame_along(origin, pull))
    neutral = shop.add("PartDesign::Plane", "NeutralPlane", Placement=frame)
    tilted = shop.add(
        "PartDesign::Draft",
        "Draft",
        BaseFeature=clone,
        Base=(clone, [f"Face{index + 1}" for index in faces]),
        NeutralPlane=(neutral, [""]),
        Angle=math.degrees(abs(angle)),
        Reversed=angle < 0,
        Refine=False,
    )
    return shop.add("PartDesign::Body", "Drafted", AllowCompound=True, Group=[clone, neutral, tilted], Tip=tilted)


def _revolution(shop: Workshop, fields: Json) -> Object:
    axis = {"Base": vector(fields["axis_origin"]), "Axis": vector(fields["axis"])}
    sketch, angle = _sketch(shop, fields["profile"]), math.degrees(fields["angle"])
    turned = shop.add("Part::Revolution", "Revolve", Source=sketch, **axis, Angle=angle, Solid=True)
    # A profile that has an edge on a slanted axis can be revolved inside out.
    if turned.isValid() and turned.Shape.Volume < 0:
        turned = shop.add("Part::Reverse", "Reverse", Source=turned)
    return refined(shop, _checked(turned, "revolution"))


def _native_if_right(shop: Workshop, wanted: Part.Shape, kind: str, build: Callable[[], Object | None]) -> Object:
    """FreeCAD's own sweeps and lofts choose which points to join, and approximate. One is kept if it came out right."""
    if not shapes.is_solid(wanted):
        raise RefusalError("invalid_geometry", f"FreeCAD gives no valid solid for this {kind}")
    wanted, feature = shapes.merge_faces(wanted), build()
    if feature is not None and shapes.is_solid(shape_of(feature)):
        feature = refined(shop, feature)
        if _matches(shape_of(feature), wanted):
            return feature
    if feature is not None:
        shop.discard(feature)
    return shop.plain(wanted, kind.title())


def _matches(found: Part.Shape, wanted: Part.Shape) -> bool:
    def kinds(shape: Part.Shape) -> list[str]:
        return sorted("plane" if face.Surface.isPlanar() else face.Surface.TypeId for face in shape.Faces)

    return (
        kinds(found) == kinds(wanted)
        and found.getTolerance(1) <= max(2 * wanted.getTolerance(1), 1e-4)
        and math.isclose(integrals.area(found), integrals.area(wanted), rel_tol=1e-8)
        and shapes.holds_the_same(found, wanted)
        and (found.Solids[0].CenterOfMass - wanted.Solids[0].CenterOfMass).Length
        < 1e-4 * wanted.BoundBox.DiagonalLength
    )


def _hollowed(shop: Workshop, profiles: list[Json], build: Callable[[list[Object]], Object]) -> Object:
    """FreeCAD sweeps and lofts one loop at a time, so holes are made in the same way and cut out."""
    loops = zip(*([profile["outline"], *profile["holes"]] for profile in profiles), strict=True)
    result, *holes = (
        build(
            [
                _sketch(shop, {**profile, "outline": loop, "holes": []})
                for profile, loop in zip(profiles, each, strict=True)
            ]
        )
        for each in loops
    )
    for hole in holes:
        result = shop.add("Part::Cut", "Cut", Base=result, Tool=hole, Refine=False)
    return result


def _loft(shop: Workshop, sections: list[Json], knots: list[float] | None) -> Object | None:
    if knots is not None and len(sections) > 2:
        return None
    values = {"Ruled": True, "Solid": True, "Linearize": True}
    return _hollowed(shop, sections, lambda sketches: shop.add("Part::Loft", "Loft", Sections=sketches, **values))


def _sweep(shop: Workshop, profile: Json, path: Json) -> Object | None:
    """FreeCAD's helix is only near a true one, so a coil is always a plain shape."""
    if "helix" in path:
        return None
    chain, edges = path["chain"], []
    points, _ = course(chain)
    for leg, start, end in zip(chain["legs"], points, points[1:], strict=False):
        if arc := leg.get("arc"):
            circle = Part.Circle(vector(arc["center"]), vector(arc["axis"]), math.dist(start, arc["center"]))
            circle.XAxis = vector(start - arc["center"])
            edges.append(circle.toShape(0, arc["angle"]))
        else:
            edges.append(Part.makeLine(vector(start), vector(end)))
    spine = shop.plain(Part.Wire(edges), "Path")
    values = {"Spine": (spine, []), "Solid": True, "Frenet": False, "Transition": "Right corner"}
    return _hollowed(shop, [profile], lambda sketches: shop.add("Part::Sweep", "Sweep", Sections=sketches, **values))
