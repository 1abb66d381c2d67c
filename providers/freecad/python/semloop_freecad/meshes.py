"""Triangles as B-reps, so that an imported mesh can be cut like any other solid."""

from __future__ import annotations

import FreeCAD
import Part

from semloop_bridge import Json
from semloop_meshes import Triangle, open_edges, require_convertible, shells_of, sides

from . import shapes
from .spatial import vector


def solid(mesh: Json, noise: float) -> Part.Shape | None:
    """What the triangles enclose, if they are closed and do not pass through themselves."""
    if open_edges(mesh):
        return None
    require_convertible(mesh)
    points = [vector(point) for point in mesh["points"]]
    shells = [_shell(points, triangles) for triangles in shells_of(mesh["triangles"])]
    whole = None
    # Largest first, so that a void is cut from what encloses it and an island is added to the void.
    for shell, volume in sorted(((shell, shell.Volume) for shell in shells), key=lambda pair: -abs(pair[1])):
        if abs(volume) < 1e-12:
            return None
        piece = shapes.merge_faces(shapes.outward(Part.Solid(shell)), noise)
        if not shapes.is_sound(piece):
            return None
        operation = "union" if volume > 0 else "difference"
        whole = piece if whole is None else shapes.boolean(operation, whole, [piece], noise)
    return whole


def _shell(points: list[FreeCAD.Vector], triangles: list[Triangle]) -> Part.Shell:
    vertices = {corner: Part.Vertex(points[corner]) for triangle in triangles for corner in triangle}
    edges: dict[tuple[int, int], Part.Edge] = {}
    faces = []
    for triangle in triangles:
        for start, end in sides(triangle):
            if (start, end) not in edges:
                edges[start, end] = Part.Edge(vertices[start], vertices[end])
                edges[end, start] = edges[start, end].reversed()
        a, b, c = (points[corner] for corner in triangle)
        plane = Part.Plane(a, (b - a).cross(c - a).normalize())
        faces.append(Part.Face(plane, Part.Wire([edges[side] for side in sides(triangle)])))
    return Part.Shell(faces)
