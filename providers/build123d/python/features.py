"""Features on a solid's own edges and faces."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from OCP.BRep import BRep_Tool
from OCP.BRepAdaptor import BRepAdaptor_Curve, BRepAdaptor_Surface
from OCP.BRepAlgoAPI import BRepAlgoAPI_Check, BRepAlgoAPI_Defeaturing
from OCP.BRepBuilderAPI import BRepBuilderAPI_MakeSolid
from OCP.BRepFilletAPI import BRepFilletAPI_MakeChamfer, BRepFilletAPI_MakeFillet
from OCP.BRepOffset import BRepOffset_MakeOffset, BRepOffset_Mode
from OCP.BRepOffsetAPI import BRepOffsetAPI_DraftAngle, BRepOffsetAPI_MakeThickSolid
from OCP.GeomAbs import GeomAbs_JoinType, GeomAbs_SurfaceType
from OCP.gp import gp_Dir, gp_Pln, gp_Pnt
from OCP.TopoDS import TopoDS, TopoDS_Edge, TopoDS_Face, TopoDS_Shape

import booleans
import topology
from bodies import ExactBody
from semloop_bridge import Json, Placement, RefusalError
from semloop_figures import PickedEdge, matrix

_SHARP = GeomAbs_JoinType.GeomAbs_Intersection
_SKIN = BRepOffset_Mode.BRepOffset_Skin
_TOLERANCE = 1e-6


def reshape(body: ExactBody, placement: Placement, feature: Json) -> ExactBody:
    ((kind, fields),) = feature.items()
    result = _attempt(lambda: _BUILDERS[kind](body.copy(), fields))
    # Walls that are too thick give the solid back as it was, as a success.
    if result is None or (kind == "shell" and topology.volume(result) > body.volume * (1 - 1e-9)):
        what = kind.replace("_", " ")
        message = f"OpenCASCADE gives no valid solid for this {what}{_culprit(body, placement, kind, fields)}"
        raise RefusalError(
            "invalid_geometry", message, _HINTS.get(kind, "Try a smaller size, or fewer of them at once.")
        )
    return ExactBody.of(booleans.merge_faces(result, body.noise), body.noise)


def _attempt(build: Callable[[], TopoDS_Shape]) -> TopoDS_Shape | None:
    """The result's solids, if they are valid and do not pass through themselves. OpenCASCADE fails in many ways."""
    try:
        solids = topology.parts(build(), topology.SOLID)
        is_sound = all(
            topology.volume(solid) > 0 and BRepAlgoAPI_Check(solid, False, True).IsValid() for solid in solids
        )
    except Exception:
        return None
    return topology.compound(solids) if solids and is_sound else None


def _culprit(body: ExactBody, placement: Placement, kind: str, fields: Json) -> str:
    """Names the first edge that fails even alone."""
    for edge in fields.get("edges", [])[:40]:
        if _attempt(partial(_BUILDERS[kind], body.copy(), {**fields, "edges": [edge]})) is None:
            ends = (matrix(placement) @ [*edge["points"][at], 1] for at in (0, -1))
            start, end = ([round(float(value), 4) for value in point[:3]] for point in ends)
            return f", at the edge from {start} to {end} mm"
    return ""


def _faces(shape: TopoDS_Shape, indices: list[int]) -> list[TopoDS_Face]:
    faces = topology.parts(shape, topology.FACE)
    return [TopoDS.Face(faces[index]) for index in indices]


def _edges_along(shape: TopoDS_Shape, picked: Json) -> list[TopoDS_Edge]:
    line, found = PickedEdge(picked), []
    for edge in map(TopoDS.Edge, topology.parts(shape, topology.EDGE)):
        if not BRep_Tool.Degenerated_s(edge):
            curve = BRepAdaptor_Curve(edge)
            first, last = curve.FirstParameter(), curve.LastParameter()
            start, middle, end = (curve.Value(at).Coord() for at in (first, (first + last) / 2, last))
            if line.covers(start, middle, end, BRep_Tool.Tolerance_s(edge)):
                found.append(edge)
    return found


def _fillet(shape: TopoDS_Shape, fields: Json) -> TopoDS_Shape:
    maker = BRepFilletAPI_MakeFillet(shape)
    for picked in fields["edges"]:
        for edge in _edges_along(shape, picked):
            if not maker.Contour(edge):
                maker.Add(fields["radius"], edge)
                if fields["end_radius"] is not None:
                    contour, start = maker.Contour(edge), gp_Pnt(*picked["points"][0])
                    is_forward = BRep_Tool.Pnt_s(maker.FirstVertex(contour)).Distance(start) < 1e-3
                    radii = [fields["radius"], fields["end_radius"]][:: 1 if is_forward else -1]
                    maker.SetRadius(radii[0], radii[1], contour, 1)
    return maker.Shape()


def _chamfer(shape: TopoDS_Shape, fields: Json) -> TopoDS_Shape:
    maker = BRepFilletAPI_MakeChamfer(shape)
    for edge in (edge for picked in fields["edges"] for edge in _edges_along(shape, picked)):
        if not maker.Contour(edge):
            maker.Add(fields["distance"], edge)
    return maker.Shape()


def _offset(shape: TopoDS_Shape, of_all: float, faces: list[TopoDS_Face], of_faces: float) -> TopoDS_Shape:
    maker = BRepOffset_MakeOffset()
    maker.Initialize(shape, of_all, _TOLERANCE, _SKIN, False, False, _SHARP)
    for face in faces:
        maker.SetOffsetOnFace(face, of_faces)
    maker.MakeOffsetShape()
    if topology.parts(maker.Shape(), topology.SOLID):
        return maker.Shape()
    return topology.outward(
        BRepBuilderAPI_MakeSolid(TopoDS.Shell(topology.parts(maker.Shape(), topology.SHELL)[0])).Solid()
    )


def _hollowed(shape: TopoDS_Shape, open_faces: list[TopoDS_Face], thickness: float) -> TopoDS_Shape:
    if not open_faces:
        return booleans.run("difference", [topology.duplicate(shape)], [_offset(shape, -thickness, [], 0)], 0.0)
    maker = BRepOffsetAPI_MakeThickSolid()
    maker.MakeThickSolidByJoin(shape, booleans.listed(open_faces), -thickness, _TOLERANCE, _SKIN, False, False, _SHARP)
    return maker.Shape()


def _is_tighter_than(face: TopoDS_Face, radius: float) -> bool:
    """Whether a face is a convex fillet that an offset of `radius` would turn inside out."""
    surface = BRepAdaptor_Surface(face)
    match surface.GetType():
        case GeomAbs_SurfaceType.GeomAbs_Cylinder:
            own, is_direct = surface.Cylinder().Radius(), surface.Cylinder().Direct()
        case GeomAbs_SurfaceType.GeomAbs_Sphere:
            own, is_direct = surface.Sphere().Radius(), surface.Sphere().Direct()
        case GeomAbs_SurfaceType.GeomAbs_Torus:
            own, is_direct = surface.Torus().MinorRadius(), surface.Torus().Direct()
        case _:
            return False
    return own <= radius + _TOLERANCE and is_direct != topology.is_reversed(face)


def _shell(shape: TopoDS_Shape, fields: Json) -> TopoDS_Shape:
    open_faces, thickness = _faces(shape, fields["open_faces"]), fields["thickness"]
    tight = [
        face for face in map(TopoDS.Face, topology.parts(shape, topology.FACE)) if _is_tighter_than(face, thickness)
    ]
    if not tight:
        return _hollowed(shape, open_faces, thickness)
    # Behind a fillet that is tighter than the wall, the inner corner is as sharp as if there were no fillet.
    remover = _without(shape, tight)
    opened = [TopoDS.Face(new) for face in open_faces for new in (list(remover.Modified(face)) or [face])]
    sharp = topology.parts(remover.Shape(), topology.SOLID)[0]
    hollow = booleans.run("difference", [topology.duplicate(sharp)], [_hollowed(sharp, opened, thickness)], 0.0)
    return booleans.run("difference", [shape], [hollow], 0.0)


def _draft(shape: TopoDS_Shape, fields: Json) -> TopoDS_Shape:
    pull = gp_Dir(*fields["neutral"]["normal"])
    maker = BRepOffsetAPI_DraftAngle(shape)
    for face in _faces(shape, fields["faces"]):
        maker.Add(face, pull, fields["angle"], gp_Pln(gp_Pnt(*fields["neutral"]["origin"]), pull))
    return maker.Shape()


def _without(shape: TopoDS_Shape, faces: list[TopoDS_Face]) -> BRepAlgoAPI_Defeaturing:
    remover = BRepAlgoAPI_Defeaturing()
    remover.SetShape(shape)
    remover.AddFacesToRemove(booleans.listed(faces))
    remover.Build()
    # It gives the shape back unchanged, as a success, if it cannot heal it.
    if not all(map(remover.IsDeleted, faces)):
        raise ValueError("a face was not removed")
    return remover


_BUILDERS: dict[str, Callable[[TopoDS_Shape, Json], TopoDS_Shape]] = {
    "fillet": _fillet,
    "chamfer": _chamfer,
    "shell": _shell,
    "draft": _draft,
    "offset_faces": lambda shape, fields: _offset(shape, 0, _faces(shape, fields["faces"]), fields["distance"]),
    "delete_faces": lambda shape, fields: _without(shape, _faces(shape, fields["faces"])).Shape(),
}

_HINTS = {
    "shell": "The walls must be thinner than half of the solid's thinnest part.",
    "delete_faces": "Select all the faces of the feature, whose neighbours must be able to close the gap.",
}
