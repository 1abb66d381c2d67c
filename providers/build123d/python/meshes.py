"""Triangles as B-reps, so that an imported mesh can be cut like any other solid."""

from __future__ import annotations

from collections import Counter, defaultdict

from OCP.BRep import BRep_Builder
from OCP.BRepAlgoAPI import BRepAlgoAPI_Check
from OCP.BRepBuilderAPI import (
    BRepBuilderAPI_MakeEdge,
    BRepBuilderAPI_MakeFace,
    BRepBuilderAPI_MakeSolid,
    BRepBuilderAPI_MakeVertex,
    BRepBuilderAPI_MakeWire,
)
from OCP.gp import gp_Dir, gp_Pln, gp_Pnt, gp_Vec
from OCP.TopoDS import TopoDS, TopoDS_Edge, TopoDS_Shape, TopoDS_Shell

import booleans
import topology
from bodies import Body, ExactBody, OpenMesh
from semloop_bridge import Json, RefusalError

# Each triangle becomes a face of its own, at about a millisecond each.
MOST_TRIANGLES = 20_000

Triangle = list[int]


def _sides(triangle: Triangle) -> list[tuple[int, int]]:
    a, b, c = triangle
    return [(a, b), (b, c), (c, a)]


def _open_edges(mesh: Json) -> int:
    uses = Counter(side for triangle in mesh["triangles"] for side in _sides(triangle))
    return len({frozenset(side) for side, count in uses.items() if uses[side[::-1]] != count})


def defect(mesh: Json) -> str:
    """Why triangles that were kept as a mesh are no solid."""
    count = _open_edges(mesh)
    return f"not closed: {count} open edges" if count else "its surface passes through itself, or encloses nothing"


def make(mesh: Json, noise: float) -> Body:
    if _open_edges(mesh):
        return OpenMesh(mesh, noise, defect(mesh))
    if len(mesh["triangles"]) > MOST_TRIANGLES:
        message = (
            f"the mesh has {len(mesh['triangles'])} triangles, and at most {MOST_TRIANGLES} can become an exact solid"
        )
        raise RefusalError("complexity_budget_exceeded", message, "The `builtin` provider takes millions.")
    points = [gp_Pnt(*point) for point in mesh["points"]]
    shells = [_solid(points, shell) for shell in _shells(mesh["triangles"])]
    # Largest first, so that a void is cut from what encloses it and an island is added to the void.
    whole: TopoDS_Shape | None = None
    for shell, volume in sorted(((shell, topology.volume(shell)) for shell in shells), key=lambda pair: -abs(pair[1])):
        solid = booleans.merge_faces(shell if volume > 0 else topology.inverted(shell), noise)
        if abs(volume) < 1e-12 or not BRepAlgoAPI_Check(solid, False, True).IsValid():
            return OpenMesh(mesh, noise, defect(mesh))
        whole = (
            solid if whole is None else booleans.run("union" if volume > 0 else "difference", [whole], [solid], noise)
        )
    assert whole is not None
    return ExactBody.of(whole, noise)


def _shells(triangles: list[Triangle]) -> list[list[Triangle]]:
    """The groups of triangles that are joined along edges."""
    users: dict[frozenset[int], list[int]] = defaultdict(list)
    for index, triangle in enumerate(triangles):
        for side in _sides(triangle):
            users[frozenset(side)].append(index)
    shells, seen = [], set()
    for first in range(len(triangles)):
        if first not in seen:
            seen.add(first)
            shell = [first]
            for index in shell:
                fresh = {other for side in _sides(triangles[index]) for other in users[frozenset(side)]} - seen
                seen |= fresh
                shell += sorted(fresh)
            shells.append([triangles[index] for index in shell])
    return shells


def _solid(points: list[gp_Pnt], triangles: list[Triangle]) -> TopoDS_Shape:
    vertices = {
        corner: BRepBuilderAPI_MakeVertex(points[corner]).Vertex() for triangle in triangles for corner in triangle
    }
    edges: dict[tuple[int, int], TopoDS_Edge] = {}
    shell, builder = TopoDS_Shell(), BRep_Builder()
    builder.MakeShell(shell)
    for triangle in triangles:
        a, b, c = (points[corner] for corner in triangle)
        normal = gp_Vec(a, b).Crossed(gp_Vec(a, c))
        if normal.Magnitude() < 1e-7 * max(a.Distance(b), b.Distance(c), c.Distance(a)):
            message = f"the mesh has a triangle without area at {list(a.Coord())}, which cannot become an exact face"
            raise RefusalError("invalid_geometry", message, "The `builtin` provider takes such meshes.")
        for start, end in _sides(triangle):
            if (start, end) not in edges:
                edges[start, end] = BRepBuilderAPI_MakeEdge(vertices[start], vertices[end]).Edge()
                edges[end, start] = TopoDS.Edge(edges[start, end].Reversed())
        wire = BRepBuilderAPI_MakeWire(*(edges[side] for side in _sides(triangle))).Wire()
        builder.Add(shell, BRepBuilderAPI_MakeFace(gp_Pln(a, gp_Dir(normal)), wire, False).Face())
    shell.Closed(True)
    return BRepBuilderAPI_MakeSolid(shell).Solid()
