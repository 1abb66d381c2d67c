"""Combine features, and Hole features for tools that have the shape of a drill."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from adsk import fusion

from semloop_bridge import Json

from . import bodies, makers, space
from .api import MM_PER_CM, collection, length, number, point
from .bench import Bench
from .space import Vector

OPERATIONS = {
    "union": fusion.FeatureOperations.JoinFeatureOperation,
    "difference": fusion.FeatureOperations.CutFeatureOperation,
    "intersect": fusion.FeatureOperations.IntersectFeatureOperation,
}

Gather = Callable[[list[fusion.BRepBody]], fusion.BRepBody]
"""Makes one body of what a feature left."""


class Drill(NamedTuple):
    entry: Vector
    axis: Vector
    radius: float
    depth: float
    mouth_radius: float = 0
    mouth_depth: float = 0
    is_countersunk: bool = False

    def kind(self) -> tuple[float, ...]:
        """Equal for the holes that one feature can make."""
        return tuple(round(it, 9) for it in (space.dot(self.entry, self.axis), *self.axis, *self[2:]))


def combine(
    bench: Bench, target: fusion.BRepBody, operation: str, tools: list[Json], gather: Gather
) -> fusion.BRepBody:
    holes: dict[tuple[float, ...], list[tuple[Drill, Json]]] = defaultdict(list)
    others = []
    for tool in tools:
        if operation == "difference" and (drill := _as_drill(tool, target)):
            holes[drill.kind()].append((drill, tool))
        else:
            others.append(tool)
    for alike in holes.values():
        if feature := _drill(bench, target, [drill for drill, _ in alike]):
            target = gather(bench.results(feature, "hole"))
        else:
            others += [tool for _, tool in alike]
    if not others:
        return target
    made = [makers.make(bench, tool) for tool in others]
    if operation == "intersect" and len(made) > 1:
        made = [bench.one_body(bench.combine(made[0], made[1:], OPERATIONS["union"], keep=False))]
    return gather(bench.combine(target, made, OPERATIONS[operation], keep=False))


def _as_drill(tool: Json, target: fusion.BRepBody) -> Drill | None:
    if it := tool.get("cylinder"):
        return Drill(it["origin"], it["axis"], it["radius"], it["height"])
    it = tool.get("revolution")
    if not it or it["angle"] != math.tau or it["profile"]["holes"]:
        return None
    plane, outline = it["profile"]["plane"], it["profile"]["outline"]
    is_upright = space.is_near(space.cross(plane["normal"], plane["x_axis"]), it["axis"])
    if not (is_upright and plane["origin"] == it["axis_origin"] and all("line" in edge for edge in outline)):
        return None
    corners = [tuple(edge["line"]["from"]) for edge in outline]
    if len(corners) not in (5, 6):
        return None
    (wide, top), (_, rim), (narrow, step), (_, bottom) = corners[1], corners[-4], corners[-3], corners[-2]
    section = dict.fromkeys([(0, top), (wide, top), (wide, rim), (narrow, step), (narrow, bottom), (0, bottom)])
    if corners != list(section) or not (wide > narrow > 0 and top <= rim <= step < bottom):
        return None
    is_countersunk = rim < step
    start = rim if is_countersunk else top
    entry = space.along(it["axis_origin"], it["axis"], start)
    # A Hole feature has no bore above its countersink, so that part of the tool must be in the air.
    if start > top and _meets(target, space.along(it["axis_origin"], it["axis"], top), entry, wide):
        return None
    return Drill(entry, it["axis"], narrow, bottom - start, wide, step - start, is_countersunk)


def _meets(body: fusion.BRepBody, start: Vector, end: Vector, radius: float) -> bool:
    manager, rest = fusion.TemporaryBRepManager.get(), bodies.copy_of(body)
    before, rod = (
        rest.volume,
        manager.createCylinderOrCone(point(start), radius / MM_PER_CM, point(end), radius / MM_PER_CM),
    )
    is_cut = manager.booleanOperation(rest, rod, fusion.BooleanTypes.DifferenceBooleanType)
    return not (is_cut and math.isclose(rest.volume, before, rel_tol=1e-12))


def _drill(bench: Bench, target: fusion.BRepBody, drills: list[Drill]) -> fusion.HoleFeature | None:
    """None if Fusion will not drill them, as when they miss the body. A Combine feature can cut those."""
    it, features = drills[0], bench.features.holeFeatures
    bore, mouth = length(2 * it.radius), length(2 * it.mouth_radius)
    if it.is_countersunk:
        angle = 2 * math.atan2(it.mouth_radius - it.radius, it.mouth_depth)
        settings = features.createCountersinkInput(bore, mouth, number(angle))
    elif it.mouth_radius:
        settings = features.createCounterboreInput(bore, mouth, length(it.mouth_depth))
    else:
        settings = features.createSimpleInput(bore)
    sheet = bench.sheet(it.entry, it.axis)
    settings.setPositionBySketchPoints(collection([sheet.point(drill.entry) for drill in drills]))
    settings.setDistanceExtent(length(it.depth))
    settings.isDefaultDirection, settings.tipAngle = not sheet.faces(it.axis), number(math.pi)
    # Otherwise it would go through every body in its way.
    settings.participantBodies = [target]
    try:
        return features.add(settings)
    except RuntimeError:
        return None
