"""Triangles for a B-rep, each with its face's ideal surface."""

from __future__ import annotations

import itertools
import math

import numpy as np
from OCP.BRep import BRep_Tool
from OCP.BRepAdaptor import BRepAdaptor_Surface
from OCP.BRepGProp import BRepGProp_Face
from OCP.BRepMesh import BRepMesh_IncrementalMesh
from OCP.GeomAbs import GeomAbs_SurfaceType
from OCP.GeomLib import GeomLib_IsPlanarSurface
from OCP.gp import gp_Ax1, gp_Pnt, gp_Vec
from OCP.Poly import Poly_Triangle
from OCP.TopLoc import TopLoc_Location
from OCP.TopoDS import TopoDS, TopoDS_Face, TopoDS_Shape

import topology
from semloop_bridge import Json, RefusalError
from semloop_meshes import snapped

# The mesher halves this, which gives a circle at least 72 segments.
ANGULAR_DEFLECTION = math.tau / 36


def faced_mesh(shape: TopoDS_Shape) -> Json:
    """The `mesh`, `faces` and `face_of` of a shape. The triangles are left in it."""
    low, high = topology.rough_bounds(shape)
    BRepMesh_IncrementalMesh(shape, float(np.linalg.norm(high - low)) * 3e-4, False, ANGULAR_DEFLECTION, False)
    points: list[tuple[float, float, float]] = []
    triangles: list[tuple[int, int, int]] = []
    faces: list[Json] = []
    face_of: list[int] = []
    for index, face in enumerate(map(TopoDS.Face, topology.parts(shape, topology.FACE))):
        location = TopLoc_Location()
        patch = BRep_Tool.Triangulation_s(face, location)
        if patch is None:
            raise RefusalError(
                "invalid_geometry", "OpenCASCADE cannot mesh a face of the shape, so it cannot be checked"
            )
        before, nodes = len(points) - 1, map(patch.Node, range(1, patch.NbNodes() + 1))
        if not location.IsIdentity():
            nodes = map(gp_Pnt.Transformed, nodes, itertools.repeat(location.Transformation()))
        points += map(gp_Pnt.Coord, nodes)
        corners = map(Poly_Triangle.Get, map(patch.Triangle, range(1, patch.NbTriangles() + 1)))
        if topology.is_reversed(face):
            own = [(before + a, before + c, before + b) for a, b, c in corners]
        else:
            own = [(before + a, before + b, before + c) for a, b, c in corners]
        surface = _surface(face)
        faces.append({"id": index, "surface": surface, "deviation": 0.0 if "plane" in surface else patch.Deflection()})
        triangles += own
        face_of += [index] * len(own)
    return {"mesh": {"points": snapped(points), "triangles": triangles}, "faces": faces, "face_of": face_of}


def _surface(face: TopoDS_Face) -> Json | str:
    surface = BRepAdaptor_Surface(face, False)
    match surface.GetType():
        case GeomAbs_SurfaceType.GeomAbs_Plane:
            return _plane(surface.Plane().Axis(), face)
        case GeomAbs_SurfaceType.GeomAbs_Cylinder:
            axis, radius = surface.Cylinder().Axis(), surface.Cylinder().Radius()
            return {"cylinder": {"origin": axis.Location().Coord(), "axis": axis.Direction().Coord(), "radius": radius}}
        case GeomAbs_SurfaceType.GeomAbs_Cone:
            cone = surface.Cone()
            widening = cone.Axis() if cone.SemiAngle() > 0 else cone.Axis().Reversed()
            return {
                "cone": {
                    "apex": cone.Apex().Coord(),
                    "axis": widening.Direction().Coord(),
                    "half_angle": abs(cone.SemiAngle()),
                }
            }
        case GeomAbs_SurfaceType.GeomAbs_Sphere:
            return {"sphere": {"center": surface.Sphere().Location().Coord(), "radius": surface.Sphere().Radius()}}
        case GeomAbs_SurfaceType.GeomAbs_Torus:
            torus = surface.Torus()
            radii = {"radius": torus.MajorRadius(), "tube_radius": torus.MinorRadius()}
            return {"torus": {"center": torus.Location().Coord(), "axis": torus.Axis().Direction().Coord(), **radii}}
    flatness = GeomLib_IsPlanarSurface(BRep_Tool.Surface_s(face))
    return _plane(flatness.Plan().Axis(), face) if flatness.IsPlanar() else "other"


def _plane(axis: gp_Ax1, face: TopoDS_Face) -> Json:
    """The face says which way is out, whatever the handedness of the plane's frame."""
    surface, outward = BRepGProp_Face(face), gp_Vec()
    first_u, last_u, first_v, last_v = surface.Bounds()
    surface.Normal((first_u + last_u) / 2, (first_v + last_v) / 2, gp_Pnt(), outward)
    is_outward = outward.Dot(gp_Vec(axis.Direction())) >= 0
    return {
        "plane": {
            "origin": axis.Location().Coord(),
            "normal": (axis if is_outward else axis.Reversed()).Direction().Coord(),
        }
    }
