"""Triangles for a B-rep, each with its face's ideal surface."""

from __future__ import annotations

import math

import MeshPart
import numpy as np
import Part

from semloop_bridge import Json, RefusalError
from semloop_figures import Array
from semloop_meshes import snapped

# The mesher halves this, which gives a circle at least 72 segments.
ANGULAR_DEFLECTION = math.tau / 36


def faced_mesh(shape: Part.Shape, size: float) -> Json:
    """The `mesh`, `faces` and `face_of` of a shape. The triangles are left in it."""
    deflection = size * 3e-4
    # The mesh that this gives has 32-bit points, but the shape keeps the full ones.
    MeshPart.meshFromShape(Shape=shape, LinearDeflection=deflection, AngularDeflection=ANGULAR_DEFLECTION)
    patches, faces, face_of = [], [], []
    for index, face in enumerate(shape.Faces):
        # A face that is meshed more finely than is asked here gives the triangles that it has.
        nodes, facets = face.tessellate(size)
        if not facets:
            raise RefusalError("invalid_geometry", "FreeCAD cannot mesh a face of the shape, so it cannot be checked")
        corners = np.array(list(map(tuple, nodes)))[np.array(facets)]
        surface, deviation = _surface(face.Surface, corners, deflection)
        faces.append({"id": index, "surface": surface, "deviation": deviation})
        patches.append(corners)
        face_of += [index] * len(corners)
    points, triangles = np.unique(np.concatenate(patches).reshape(-1, 3) + 0.0, axis=0, return_inverse=True)
    mesh = {"points": snapped(points), "triangles": triangles.reshape(-1, 3).tolist()}
    return {"mesh": mesh, "faces": faces, "face_of": face_of}


def _surface(surface: Part.Shape, corners: Array, deflection: float) -> tuple[Json | str, float]:
    """With how far the middles of the triangles lie from it. The engine measures the middles of their sides."""
    middles = corners.mean(axis=1)
    match surface:
        case Part.Cylinder():
            return {"cylinder": {"origin": [*surface.Center], "axis": [*surface.Axis], "radius": surface.Radius}}, 0.0
        case Part.Cone():
            widening = surface.Axis * math.copysign(1, surface.SemiAngle)
            return {"cone": {"apex": [*surface.Apex], "axis": [*widening], "half_angle": abs(surface.SemiAngle)}}, 0.0
        case Part.Sphere():
            gaps = np.linalg.norm(middles - np.array(surface.Center), axis=1) - surface.Radius
            return {"sphere": {"center": [*surface.Center], "radius": surface.Radius}}, float(abs(gaps).max())
        case Part.Toroid():
            spokes, axis = middles - np.array(surface.Center), np.array(surface.Axis)
            outward = np.linalg.norm(np.cross(spokes, axis), axis=1) - surface.MajorRadius
            gaps = np.hypot(outward, spokes @ axis) - surface.MinorRadius
            radii = {"radius": surface.MajorRadius, "tube_radius": surface.MinorRadius}
            return {"torus": {"center": [*surface.Center], "axis": [*surface.Axis], **radii}}, float(abs(gaps).max())
    if not (isinstance(surface, Part.Plane) or surface.isPlanar()):
        return "other", deflection
    # The triangles say which way is out, whatever the handedness of the plane's frame.
    normal = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).sum(axis=0)
    if isinstance(surface, Part.Plane):
        normal = np.array(surface.Axis) * np.sign(normal @ np.array(surface.Axis))
    return {"plane": {"origin": corners[0, 0].tolist(), "normal": (normal / np.linalg.norm(normal)).tolist()}}, 0.0
