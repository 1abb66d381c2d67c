"""Sweeps and lofts, sewn from their walls and ends."""

from __future__ import annotations

import math

import numpy as np
from OCP.BRep import BRep_Tool
from OCP.BRepAlgoAPI import BRepAlgoAPI_Common
from OCP.BRepBuilderAPI import (
    BRepBuilderAPI_MakeEdge,
    BRepBuilderAPI_MakeFace,
    BRepBuilderAPI_MakePolygon,
    BRepBuilderAPI_MakeSolid,
    BRepBuilderAPI_Sewing,
    BRepBuilderAPI_Transform,
)
from OCP.BRepPrimAPI import BRepPrimAPI_MakeBox, BRepPrimAPI_MakePrism, BRepPrimAPI_MakeRevol
from OCP.gp import gp_Ax1, gp_Ax2, gp_Dir, gp_Pnt, gp_Trsf, gp_Vec
from OCP.TopoDS import TopoDS, TopoDS_Shape

import profiles
import splines
import topology
from semloop_bridge import Json, RefusalError
from semloop_figures import Array
from semloop_walls import (
    Basis,
    Side,
    coil_walls,
    course,
    is_corner,
    is_flat,
    is_round,
    loft_walls,
    unit,
)


def sweep(profile: Json, path: Json) -> TopoDS_Shape:
    return _coil(profile, path["helix"]) if "helix" in path else _chain(profile, path["chain"])


def loft(sections: list[Json], knots: list[float] | None) -> TopoDS_Shape:
    walls = loft_walls(sections, knots, _ruled, splines.wall)
    return _sewn([profiles.face(sections[0]), profiles.face(sections[-1]), *walls])


def _ruled(near: Side, far: Side, across: Basis) -> TopoDS_Shape:
    """A plane, a cone or a cylinder where the edges give one."""
    if is_flat(near, far):
        first, second, third, fourth = map(_point, (near.start, near.end, far.end, far.start))
        corners = BRepBuilderAPI_MakePolygon(first, second, third, fourth, True)
        return BRepBuilderAPI_MakeFace(corners.Wire(), True).Face()
    if is_round(near, far):
        slant = BRepBuilderAPI_MakeEdge(_point(near.start), _point(far.start)).Edge()
        return BRepPrimAPI_MakeRevol(slant, _axis(near.center, near.normal * near.sweep), abs(near.sweep)).Shape()
    return splines.wall(np.array([near.poles(across), far.poles(across)]), across, Basis.for_turn(0))


def _coil(profile: Json, helix: Json) -> TopoDS_Shape:
    origin, axis, angle = np.array(helix["axis_origin"]), np.array(helix["axis"]), helix["angle"]
    rise, walls = axis * helix["rise"], [splines.wall(*wall) for wall in coil_walls(profile, helix)]
    start = profiles.face(profile)
    return _sewn([start, _shifted(_turned(start, _axis(origin, axis), angle), rise), *walls])


def _chain(profile: Json, chain: Json) -> TopoDS_Shape:
    points, headings = course(chain)
    count, closed = len(headings), chain["closed"]
    section: TopoDS_Shape = profiles.face(profile)
    first, walls = section, []
    for index, leg in enumerate(chain["legs"]):
        if arc := leg.get("arc"):
            axis = _axis(np.array(arc["center"]), np.array(arc["axis"]))
            if count == 1 and closed:
                # A whole torus has no free edges, so sewing would make no shell of it.
                return BRepPrimAPI_MakeRevol(section, axis, arc["angle"]).Shape()
            walls.append(BRepPrimAPI_MakeRevol(_rims(section), axis, arc["angle"]).Shape())
            section = _turned(section, axis, arc["angle"])
            continue
        start, end, heading = points[index], points[index + 1], headings[index][0]
        before = headings[index - 1][1] if closed or index > 0 else heading
        after = headings[(index + 1) % count][0] if closed or index + 1 < count else heading
        walls.append(_straight(_rims(section), start, end, before, after))
        section = _shifted(section, end - start)
        if is_corner(heading, after):
            pivot = np.cross(heading, after)
            section = _turned(section, _axis(end, pivot), math.atan2(np.linalg.norm(pivot), heading @ after))
    return _sewn(walls if closed else [first, section, *walls])


def _straight(rims: TopoDS_Shape, start: Array, end: Array, before: Array, after: Array) -> TopoDS_Shape:
    """The walls of a straight run. At a corner they are made too long, and cut on the plane that halves it."""
    heading = unit(end - start)
    size = float(np.linalg.norm(abs(topology.rough_bounds(rims) - start).max(axis=0)))
    back, front = (
        2 * size / (unit(heading + other) @ heading) if is_corner(heading, other) else 0.0 for other in (before, after)
    )
    travel = end - start + heading * (back + front)
    walls = BRepPrimAPI_MakePrism(_shifted(rims, -heading * back), gp_Vec(*travel.tolist())).Shape()
    reach = 2 * (size + float(np.linalg.norm(travel)))
    for overrun, corner, inward in ((back, start, heading + before), (front, end, -heading - after)):
        if overrun:
            frame = gp_Ax2(_point(corner), gp_Dir(*inward.tolist()))
            frame.Translate((gp_Vec(frame.XDirection()) + gp_Vec(frame.YDirection())) * -reach)
            walls = BRepAlgoAPI_Common(walls, BRepPrimAPI_MakeBox(frame, 2 * reach, 2 * reach, reach).Shape()).Shape()
    return walls


def _sewn(faces: list[TopoDS_Shape]) -> TopoDS_Shape:
    """The solid inside the faces. The holes of a profile on a closed path become voids."""
    sewing = BRepBuilderAPI_Sewing(1e-5)
    for face in topology.parts(topology.compound(faces), topology.FACE):
        sewing.Add(face)
    sewing.Perform()
    shells = topology.parts(sewing.SewedShape(), topology.SHELL)
    if sewing.NbFreeEdges() or not all(map(BRep_Tool.IsClosed_s, shells)):
        raise RefusalError("invalid_geometry", "OpenCASCADE cannot close the walls of this shape")
    solids = [BRepBuilderAPI_MakeSolid(TopoDS.Shell(shell)).Solid() for shell in shells]
    if len(solids) == 1:
        return solids[0]
    *voids, outer = sorted(map(topology.outward, solids), key=topology.volume)
    maker = BRepBuilderAPI_MakeSolid()
    for shell in topology.parts(topology.compound([outer, *map(topology.inverted, voids)]), topology.SHELL):
        maker.Add(TopoDS.Shell(shell))
    return maker.Solid()


def _rims(section: TopoDS_Shape) -> TopoDS_Shape:
    return topology.compound(topology.parts(section, topology.EDGE))


def _shifted(shape: TopoDS_Shape, by: Array) -> TopoDS_Shape:
    shift = gp_Trsf()
    shift.SetTranslation(gp_Vec(*by.tolist()))
    return BRepBuilderAPI_Transform(shape, shift, True).Shape()


def _turned(shape: TopoDS_Shape, axis: gp_Ax1, angle: float) -> TopoDS_Shape:
    turn = gp_Trsf()
    turn.SetRotation(axis, angle)
    return BRepBuilderAPI_Transform(shape, turn, True).Shape()


def _axis(origin: Array, direction: Array) -> gp_Ax1:
    return gp_Ax1(_point(origin), gp_Dir(*direction.tolist()))


def _point(at: Array) -> gp_Pnt:
    return gp_Pnt(*at.tolist())
