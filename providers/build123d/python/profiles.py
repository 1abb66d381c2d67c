"""The flat regions of the protocol, as wires and faces."""

from __future__ import annotations

from OCP.BRepBuilderAPI import BRepBuilderAPI_MakeEdge, BRepBuilderAPI_MakeFace, BRepBuilderAPI_MakeWire
from OCP.gp import gp_Ax2, gp_Ax3, gp_Circ, gp_Dir, gp_Pln, gp_Pnt, gp_Vec
from OCP.TopoDS import TopoDS_Face, TopoDS_Wire

from semloop_bridge import Json


def frame(plane: Json) -> gp_Ax3:
    return gp_Ax3(gp_Pnt(*plane["origin"]), gp_Dir(*plane["normal"]), gp_Dir(*plane["x_axis"]))


def wire(loop: list[Json], plane: gp_Ax3) -> TopoDS_Wire:
    def lift(at: list[float]) -> gp_Pnt:
        return plane.Location().Translated(gp_Vec(plane.XDirection()) * at[0] + gp_Vec(plane.YDirection()) * at[1])

    edges = [edge.get("line") or edge["arc"] for edge in loop]
    maker = BRepBuilderAPI_MakeWire()
    for edge, following in zip(edges, edges[1:] + edges[:1], strict=True):
        start = lift(edge["from"])
        if "center" in edge:
            center, normal = (
                lift(edge["center"]),
                plane.Direction() if edge["sweep"] > 0 else plane.Direction().Reversed(),
            )
            circle = gp_Circ(gp_Ax2(center, normal, gp_Dir(gp_Vec(center, start))), center.Distance(start))
            maker.Add(BRepBuilderAPI_MakeEdge(circle, 0, abs(edge["sweep"])).Edge())
        else:
            maker.Add(BRepBuilderAPI_MakeEdge(start, lift(following["from"])).Edge())
    return maker.Wire()


def face(profile: Json) -> TopoDS_Face:
    plane = frame(profile["plane"])
    maker = BRepBuilderAPI_MakeFace(gp_Pln(plane), wire(profile["outline"], plane))
    for hole in profile["holes"]:
        maker.Add(wire(hole, plane))
    return maker.Face()
