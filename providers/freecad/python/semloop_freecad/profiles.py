"""The flat regions of the protocol, as sketch geometry and as faces."""

from __future__ import annotations

import math

import FreeCAD
import numpy as np
import Part
import Sketcher

from semloop_bridge import Json

from . import shapes, spatial

_START, _END = 1, 2

# The solver's time grows with the cube of the number of joined edges.
_MOST_CONSTRAINED = 100


def _curves(loop: list[Json]) -> list[tuple[Part.Geometry, bool]]:
    """Each edge, and whether it runs against the loop: a sketch's arcs are always anticlockwise."""
    edges = [edge.get("line") or edge["arc"] for edge in loop]
    curves = []
    for edge, following in zip(edges, edges[1:] + edges[:1], strict=True):
        start = FreeCAD.Vector(*edge["from"])
        if "center" not in edge:
            curves.append((Part.LineSegment(start, FreeCAD.Vector(*following["from"])), False))
            continue
        center, sweep = FreeCAD.Vector(*edge["center"]), edge["sweep"]
        circle = Part.Circle(center, FreeCAD.Vector(0, 0, 1), (start - center).Length)
        first = math.atan2(start.y - center.y, start.x - center.x) + min(sweep, 0)
        curves.append((circle if len(edges) == 1 else Part.ArcOfCircle(circle, first, first + abs(sweep)), sweep < 0))
    return curves


def sketch_values(profile: Json) -> Json:
    """The properties of a sketch whose edges are joined at their ends."""
    geometry: list[Part.Geometry] = []
    joints = []
    for loop in map(_curves, [profile["outline"], *profile["holes"]]):
        for index, (_, is_against) in enumerate(loop if len(loop) > 1 else []):
            following = (index + 1) % len(loop)
            ends = (_START if is_against else _END, _END if loop[following][1] else _START)
            joints.append(
                Sketcher.Constraint("Coincident", len(geometry) + index, ends[0], len(geometry) + following, ends[1])
            )
        geometry += [curve for curve, _ in loop]
    return {
        "Geometry": geometry,
        "Constraints": joints if len(joints) <= _MOST_CONSTRAINED else [],
        "Placement": spatial.to_placement(spatial.frame(profile["plane"])),
    }


def face(profile: Json) -> Part.Face:
    wires = []
    for loop in [profile["outline"], *profile["holes"]]:
        edges = [curve.toShape() for curve, _ in _curves(loop)]
        if len(edges) == 1:
            # A wall starts where the circle does.
            (x, y), center = loop[0]["arc"]["from"], edges[0].Curve.Center
            edges[0].rotate(center, FreeCAD.Vector(0, 0, 1), math.degrees(math.atan2(y - center.y, x - center.x)))
        wires.append(Part.Wire(edges))
    return shapes.placed(Part.makeFace(wires, "Part::FaceMakerBullseye"), spatial.frame(profile["plane"])).Faces[0]


def polygon(loops: list[list[list[float]]]) -> Part.Shape:
    """A loose face, pressed flat: the engine allows it to be less so than FreeCAD does."""
    corners = np.array(loops[0], dtype=float)
    center = corners.mean(axis=0)
    normal = np.linalg.svd(corners - center, full_matrices=False)[2][2]
    flat = [loop - np.outer((loop - center) @ normal, normal) for loop in map(np.array, loops)]
    wires = [Part.makePolygon(list(map(spatial.vector, loop)), True) for loop in flat]
    return Part.makeFace(wires, "Part::FaceMakerBullseye")
