"""Triangles as B-reps, so that an imported mesh can be cut like any other solid."""

from __future__ import annotations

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
from bodies import Body, ExactBody
from semloop_bridge import Json
from semloop_meshes import OpenMesh, Triangle, defect, open_edges, require_convertible, shells_of, sides


def make(mesh: Json, noise: float) -> Body:
    if open_edges(mesh):
        return OpenMesh(mesh, noise, defect(mesh))
    require_convertible(mesh)
    points = [gp_Pnt(*point) for point in mesh["points"]]
    shells = [_solid(points, shell) for shell in shells_of(mesh["triangles"])]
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
        for start, end in sides(triangle):
            if (start, end) not in edges:
                edges[start, end] = BRepBuilderAPI_MakeEdge(vertices[start], vertices[end]).Edge()
                edges[end, start] = TopoDS.Edge(edges[start, end].Reversed())
        wire = BRepBuilderAPI_MakeWire(*(edges[side] for side in sides(triangle))).Wire()
        builder.Add(shell, BRepBuilderAPI_MakeFace(gp_Pln(a, gp_Dir(normal)), wire, False).Face())
    shell.Closed(True)
    return BRepBuilderAPI_MakeSolid(shell).Solid()
