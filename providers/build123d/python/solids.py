"""The solids of the protocol, as B-reps."""

from __future__ import annotations

import math

from OCP.BRepAdaptor import BRepAdaptor_Surface
from OCP.BRepOffsetAPI import BRepOffsetAPI_DraftAngle
from OCP.BRepPrimAPI import (
    BRepPrimAPI_MakeBox,
    BRepPrimAPI_MakeCone,
    BRepPrimAPI_MakeCylinder,
    BRepPrimAPI_MakePrism,
    BRepPrimAPI_MakeRevol,
    BRepPrimAPI_MakeSphere,
    BRepPrimAPI_MakeTorus,
)
from OCP.GeomAbs import GeomAbs_SurfaceType
from OCP.gp import gp_Ax1, gp_Ax2, gp_Dir, gp_Pln, gp_Pnt, gp_Vec
from OCP.TopoDS import TopoDS, TopoDS_Shape

import booleans
import profiles
import sweeps
import topology
from semloop_bridge import Json, RefusalError


def make(kind: str, solid: Json) -> TopoDS_Shape:
    match kind:
        case "box":
            return BRepPrimAPI_MakeBox(gp_Pnt(*solid["origin"]), *solid["size"]).Shape()
        case "cylinder":
            return BRepPrimAPI_MakeCylinder(_frame(solid, "origin"), solid["radius"], solid["height"]).Shape()
        case "cone":
            return BRepPrimAPI_MakeCone(
                _frame(solid, "origin"), solid["radius"], solid["top_radius"], solid["height"]
            ).Shape()
        case "sphere":
            return BRepPrimAPI_MakeSphere(gp_Pnt(*solid["center"]), solid["radius"]).Shape()
        case "torus":
            return BRepPrimAPI_MakeTorus(_frame(solid, "center"), solid["radius"], solid["tube_radius"]).Shape()
        case "extrusion":
            return booleans.merge_faces(_valid(_extrusion(solid), kind))
        case "revolution":
            axis = gp_Ax1(gp_Pnt(*solid["axis_origin"]), gp_Dir(*solid["axis"]))
            return booleans.merge_faces(
                _valid(BRepPrimAPI_MakeRevol(profiles.face(solid["profile"]), axis, solid["angle"]).Shape(), kind)
            )
        case "sweep":
            return booleans.merge_faces(_valid(sweeps.sweep(solid["profile"], solid["path"]), kind))
        case "loft":
            return booleans.merge_faces(_valid(sweeps.loft(solid["sections"], solid["knots"]), kind))
    raise RefusalError("unsupported_geometry_action", f"this bridge makes no {kind}")


def _valid(shape: TopoDS_Shape, kind: str) -> TopoDS_Shape:
    if not topology.is_valid(shape):
        raise RefusalError("invalid_geometry", f"OpenCASCADE gives no valid solid for this {kind}")
    # A profile that has an edge on a slanted axis can be revolved inside out.
    return topology.outward(shape)


def _frame(solid: Json, point: str) -> gp_Ax2:
    return gp_Ax2(gp_Pnt(*solid[point]), gp_Dir(*solid["axis"]))


def _extrusion(solid: Json) -> TopoDS_Shape:
    plane = profiles.frame(solid["profile"]["plane"])
    travel = gp_Vec(plane.Direction()) * solid["distance"]
    prism = BRepPrimAPI_MakePrism(profiles.face(solid["profile"]), travel).Shape()
    if solid["taper"] == 0:
        return prism
    prism = booleans.merge_faces(prism)
    draft = BRepOffsetAPI_DraftAngle(prism)
    for face in map(TopoDS.Face, topology.parts(prism, topology.FACE)):
        surface = BRepAdaptor_Surface(face)
        is_flat = surface.GetType() == GeomAbs_SurfaceType.GeomAbs_Plane
        if not (is_flat and surface.Plane().Axis().IsParallel(plane.Axis(), math.radians(1))):
            draft.Add(face, gp_Dir(travel), solid["taper"], gp_Pln(plane))
    draft.Build()
    if not draft.IsDone():
        raise RefusalError(
            "invalid_geometry", "OpenCASCADE cannot taper this profile", "Try a smaller `taper_degrees`."
        )
    return draft.Shape()
