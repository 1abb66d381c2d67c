"""Moves and copies of bodies, as Move, Scale, Mirror, Copy and pattern features."""

from __future__ import annotations

import itertools
import math

from adsk import fusion

from semloop_bridge import IDENTITY, Placement

from . import bodies, space
from .api import collection, length, matrix, number
from .bench import Bench


def transform(bench: Bench, body: fusion.BRepBody, change: Placement) -> fusion.BRepBody:
    """A Move feature can neither scale nor mirror."""
    if space.is_rigid(change):
        return _move(bench, body, change)
    (first, sizes, last), features = space.factors(change), bench.features
    body, (x, y, z) = _move(bench, body, first), map(abs, sizes)
    if not space.is_near([x, y, z], [1, 1, 1]):
        scale = features.scaleFeatures.createInput(
            collection([body]), bench.component.originConstructionPoint, number(x)
        )
        if not space.is_near([y / x, z / x], [1, 1]):
            scale.setToNonUniform(number(x), number(y), number(z))
        body = bench.one_body(bench.results(features.scaleFeatures.add(scale), "Scale feature"))
    if sizes[0] < 0:
        mirror = features.mirrorFeatures.createInput(collection([body]), bench.component.yZConstructionPlane)
        images = [it for it in bench.results(features.mirrorFeatures.add(mirror), "Mirror feature") if it != body]
        bench.remove(body)
        body = bench.one_body(images)
    return _move(bench, body, last)


def _move(bench: Bench, body: fusion.BRepBody, change: Placement) -> fusion.BRepBody:
    # Fusion refuses a move that goes nowhere.
    if space.is_near(change, IDENTITY):
        return body
    settings = bench.features.moveFeatures.createInput2(collection([body]))
    settings.defineAsFreeMove(matrix(change))
    return bench.one_body(bench.results(bench.features.moveFeatures.add(settings), "Move feature"))


def copies(bench: Bench, body: fusion.BRepBody, changes: list[Placement]) -> list[fusion.BRepBody]:
    """A copy for each change. Those that make a row or a whole ring are one pattern feature."""
    is_regular = len(changes) > 1 and space.is_rigid(changes[0]) and body.lumps.count == 1
    steps = itertools.pairwise(changes)
    if is_regular and all(space.is_near(space.compose(changes[0], one), two) for one, two in steps):
        places = [space.placed(change, bodies.center(body)) for change in [IDENTITY, *changes]]
        if math.dist(places[0], places[1]) > 1e-2 and (pattern := _pattern(bench, body, changes, places)):
            made = [(bodies.center(it), it) for it in bench.results(pattern, "pattern") if it != body]
            return [min(made, key=lambda pair: math.dist(pair[0], place))[1] for place in places[1:]]
    return [transform(bench, _copy(bench, body), change) for change in changes]


def _copy(bench: Bench, body: fusion.BRepBody) -> fusion.BRepBody:
    made = bench.results(bench.features.copyPasteBodies.add(body), "copy")
    return bench.one_body([it for it in made if it != body])


def _pattern(
    bench: Bench, body: fusion.BRepBody, changes: list[Placement], places: list[list[float]]
) -> fusion.Feature | None:
    step, count = changes[0], len(changes) + 1
    if space.is_near(step[:9], IDENTITY[:9]):
        rows, line = bench.features.rectangularPatternFeatures, bench.guide().axis(space.ORIGIN, space.unit(step[9:]))
        spacing, apart = math.hypot(*step[9:]), fusion.PatternDistanceType.SpacingPatternDistanceType
        row = rows.createInput(collection([body]), line, number(count), length(spacing), apart)
        row.distanceOne = length(math.copysign(spacing, space.dot(row.directionOne.asArray(), step[9:])))
        # The second direction has a quantity of its own by default.
        row.quantityTwo = number(1)
        return bench.added(rows.add(row), "pattern")
    x, y, z = space.columns(step)
    sine = [y[2] - z[1], z[0] - x[2], x[1] - y[0]]
    if not space.is_near(space.compose(step, changes[-1]), IDENTITY) or math.hypot(*sine) < 1e-6:
        return None
    hub = [sum(parts) / count for parts in zip(*places, strict=True)]
    if not space.is_near(space.rotation(hub, space.unit(sine), math.tau / count), step):
        return None
    rings = bench.features.circularPatternFeatures
    ring = rings.createInput(collection([body]), bench.guide().axis(hub, space.unit(sine)))
    ring.quantity, ring.totalAngle = number(count), number(math.tau)
    return bench.added(rings.add(ring), "pattern")
