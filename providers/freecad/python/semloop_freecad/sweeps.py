"""Sweeps and lofts as the protocol defines them, sewn from their walls and ends."""

from __future__ import annotations

import math

import numpy as np
import Part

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

from . import profiles, shapes, spatial
from .spatial import vector


def sweep(profile: Json, path: Json) -> Part.Shape:
    return _coil(profile, path["helix"]) if "helix" in path else _chain(profile, path["chain"])


def loft(sections: list[Json], knots: list[float] | None) -> Part.Shape:
    walls = loft_walls(sections, knots, _ruled, _spline)
    return _sewn([profiles.face(sections[0]), profiles.face(sections[-1]), *walls])


def _spline(rows: Array, across: Basis, along: Basis) -> Part.Face:
    (u_knots, u_counts), (v_knots, v_counts) = across.breaks(), along.breaks()
    poles = [[vector(pole) for pole in column] for column in rows.transpose(1, 0, 2)]
    surface = Part.BSplineSurface()
    surface.buildFromPolesMultsKnots(
        poles, u_counts, v_counts, u_knots, v_knots, False, False, across.degree, along.degree
    )
    return surface.toShape()


def _ruled(near: Side, far: Side, across: Basis) -> Part.Shape:
    """A plane, a cone or a cylinder where the edges give one."""
    if is_flat(near, far):
        return Part.Face(Part.makePolygon([vector(at) for at in (near.start, near.end, far.end, far.start)], True))
    if is_round(near, far):
        slant = Part.makeLine(vector(near.start), vector(far.start))
        return slant.revolve(vector(near.center), vector(near.normal * near.sweep), math.degrees(abs(near.sweep)))
    return _spline(np.array([near.poles(across), far.poles(across)]), across, Basis.for_turn(0))


def _coil(profile: Json, helix: Json) -> Part.Shape:
    start = profiles.face(profile)
    end = _turned(start, np.array(helix["axis_origin"]), np.array(helix["axis"]), helix["angle"])
    walls = [_spline(*wall) for wall in coil_walls(profile, helix)]
    return _sewn([start, end.translated(vector(helix["axis"]) * helix["rise"]), *walls])


def _chain(profile: Json, chain: Json) -> Part.Shape:
    points, headings = course(chain)
    count, closed = len(headings), chain["closed"]
    section = first = profiles.face(profile)
    walls = []
    for index, leg in enumerate(chain["legs"]):
        if arc := leg.get("arc"):
            turn = (vector(arc["center"]), vector(arc["axis"]), math.degrees(arc["angle"]))
            if count == 1 and closed:
                # A whole torus has no free edges, so sewing would make no shell of it.
                return shapes.outward(section.revolve(*turn))
            walls.append(Part.Compound(section.Edges).revolve(*turn))
            section = _turned(section, np.array(arc["center"]), np.array(arc["axis"]), arc["angle"])
            continue
        start, end, heading = points[index], points[index + 1], headings[index][0]
        before = headings[index - 1][1] if closed or index > 0 else heading
        after = headings[(index + 1) % count][0] if closed or index + 1 < count else heading
        walls.append(_straight(Part.Compound(section.Edges), start, end, before, after))
        section = section.translated(vector(end - start))
        if is_corner(heading, after):
            pivot = np.cross(heading, after)
            section = _turned(section, end, pivot, math.atan2(np.linalg.norm(pivot), heading @ after))
    return _sewn(walls if closed else [first, section, *walls])


def _straight(rims: Part.Shape, start: Array, end: Array, before: Array, after: Array) -> Part.Shape:
    """The walls of a straight run. At a corner they are made too long, and cut on the plane that halves it."""
    heading = unit(end - start)
    size = rims.BoundBox.DiagonalLength / 2 + float(np.linalg.norm(np.array(rims.BoundBox.Center) - start))
    back, front = (
        2 * size / (unit(heading + other) @ heading) if is_corner(heading, other) else 0.0 for other in (before, after)
    )
    travel = end - start + heading * (back + front)
    walls = rims.translated(vector(-heading * back)).extrude(vector(travel))
    reach = 2 * (size + float(np.linalg.norm(travel)))
    for overrun, corner, inward in ((back, start, heading + before), (front, end, -heading - after)):
        if overrun:
            kept = Part.makeBox(2 * reach, 2 * reach, reach, vector([-reach, -reach, 0]))
            walls = walls.common(shapes.placed(kept, spatial.frame_along(corner, unit(inward))))
    return walls


def _sewn(faces: list[Part.Shape]) -> Part.Shape:
    """The solid inside the faces. The holes of a profile on a closed path become voids."""
    sewn = Part.Compound(Part.Compound(faces).copy().Faces)
    sewn.sewShape(1e-5)
    if not sewn.Shells or not all(shell.isClosed() for shell in sewn.Shells):
        raise RefusalError("invalid_geometry", "FreeCAD cannot close the walls of this shape")
    solids = [shapes.outward(Part.Solid(shell)) for shell in sewn.Shells]
    *voids, outer = sorted(solids, key=lambda solid: solid.Volume)
    return Part.Solid(Part.Compound([*outer.Shells, *(void.Shells[0].reversed() for void in voids)]))


def _turned(shape: Part.Shape, origin: Array, axis: Array, angle: float) -> Part.Shape:
    return shape.rotated(vector(origin), vector(axis), math.degrees(angle))
