"""One component, as a place to add sketches and features."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from adsk import core, fusion

from semloop_bridge import Json

from . import bodies, space
from .api import collection, each, got, length, point
from .space import Vector

T = TypeVar("T")

_ERROR = fusion.FeatureHealthStates.ErrorFeatureHealthState


class Bench:
    def __init__(self, component: fusion.Component, require_open: Callable[[], None]) -> None:
        self.component = component
        self.features = component.features
        self._require_open = require_open

    def added(self, result: T, what: str) -> T:
        self._require_open()
        return got(result, f"add the {what}")

    def results(self, feature: fusion.Feature, what: str) -> list[fusion.BRepBody]:
        """A feature can be added, and yet be in error."""
        if self.added(feature, what).healthState == _ERROR:
            raise RuntimeError(f"the {what} is in error: {feature.errorOrWarningMessage}")
        return each(feature.bodies)

    def remove(self, thing: fusion.BRepBody | fusion.Occurrence) -> None:
        """Deleting would take the features that made it, which others may build on."""
        self.added(self.features.removeFeatures.add(thing), "Remove feature")

    def insert(self, temporary: fusion.BRepBody) -> fusion.BRepBody:
        """A body without history."""
        base = self.added(self.features.baseFeatures.add(), "base feature")
        got(base.startEdit(), "edit the base feature")
        try:
            self.added(self.component.bRepBodies.add(temporary, base), "body")
        finally:
            base.finishEdit()
        # Not the body that was added, which stays inside the base feature.
        return self.results(base, "base feature")[0]

    def one_body(self, pieces: list[fusion.BRepBody]) -> fusion.BRepBody:
        """Fusion makes a body of each loose piece, and only a base feature can hold them as one."""
        if not pieces:
            raise RuntimeError("nothing would be left")
        if len(pieces) == 1:
            return pieces[0]
        whole = bodies.united(pieces)
        for piece in pieces:
            self.remove(piece)
        return self.insert(whole)

    def combine(
        self, target: fusion.BRepBody, tools: list[fusion.BRepBody], operation: fusion.FeatureOperations, keep: bool
    ) -> list[fusion.BRepBody]:
        settings = self.features.combineFeatures.createInput(target, collection(tools))
        settings.operation, settings.isKeepToolBodies = operation, keep
        found = self.results(self.features.combineFeatures.add(settings), "Combine feature")
        return [body for body in found if not (keep and body in tools)]

    def plane(self, origin: Vector, normal: Vector) -> fusion.ConstructionPlane:
        """It may face either way. A design with a timeline takes no plane by its coordinates."""
        owner = self.component
        settings = owner.constructionPlanes.createInput()
        for base in (owner.xYConstructionPlane, owner.xZConstructionPlane, owner.yZConstructionPlane):
            facing = base.geometry.normal.asArray()
            if math.hypot(*space.cross(facing, normal)) < 1e-12:
                if not space.dot(origin, facing):
                    return base
                settings.setByOffset(base, length(space.dot(origin, facing)))
                break
        else:
            across, guide = space.square_to(normal), self.guide()
            corners = [space.along(origin, it, 100) for it in (space.ORIGIN, across, space.cross(normal, across))]
            first, second, third = map(guide.point, corners)
            settings.setByThreePoints(first, second, third)
        plane = self.added(owner.constructionPlanes.add(settings), "construction plane")
        plane.isLightBulbOn = False
        return plane

    def sheet(self, origin: Vector, normal: Vector) -> Sheet:
        return Sheet(self.added(self.component.sketches.add(self.plane(origin, normal)), "sketch"))

    def guide(self) -> Sheet:
        """A sketch for points and curves anywhere in space."""
        return self.sheet(space.ORIGIN, space.AXES[2])


class Sheet:
    """A sketch that is drawn in its component's coordinates, whichever way Fusion has laid its axes."""

    def __init__(self, sketch: fusion.Sketch) -> None:
        self._sketch = sketch
        sketch.isLightBulbOn = False

    def faces(self, direction: Vector) -> bool:
        return (
            space.dot(space.cross(self._sketch.xDirection.asArray(), self._sketch.yDirection.asArray()), direction) > 0
        )

    def point(self, at: Vector) -> fusion.SketchPoint:
        return got(self._sketch.sketchPoints.add(self._local(at)), "draw a point")

    def curve(self, start: fusion.SketchPoint, via: Vector | None, end: fusion.SketchPoint) -> fusion.SketchCurve:
        curves = self._sketch.sketchCurves
        if via is None:
            return got(curves.sketchLines.addByTwoPoints(start, end), "draw a line")
        return got(curves.sketchArcs.addByThreePoints(start, self._local(via), end), "draw an arc")

    def line(self, start: Vector, end: Vector) -> fusion.SketchCurve:
        return self.curve(self.point(start), None, self.point(end))

    def axis(self, origin: Vector, direction: Vector) -> fusion.SketchCurve:
        line = self.line(origin, space.along(origin, direction, 100))
        line.isConstruction = True
        return line

    def region(self, plane: Json, loops: Sequence[list[Json]]) -> fusion.Profile:
        self._sketch.isComputeDeferred = True
        try:
            for loop in loops:
                self._loop(plane, [edge.get("line") or edge["arc"] for edge in loop])
        finally:
            self._sketch.isComputeDeferred = False
        # The inside of each hole is a profile too, and they come in no set order.
        fitting = [it for it in each(self._sketch.profiles) if it.profileLoops.count == len(loops)]
        if len(fitting) != 1:
            raise RuntimeError("it finds no single profile in the sketch")
        return fitting[0]

    def _loop(self, plane: Json, edges: list[Json]) -> None:
        starts = [lifted(plane, edge["from"]) for edge in edges]
        if len(edges) == 1:
            center = lifted(plane, edges[0]["center"])
            middle, radius = self._local(center), self._local(center).distanceTo(self._local(starts[0]))
            got(self._sketch.sketchCurves.sketchCircles.addByCenterRadius(middle, radius), "draw a circle")
            return
        points = [self.point(start) for start in starts]
        for index, edge in enumerate(edges):
            via = None
            if "center" in edge:
                halfway = space.rotation(lifted(plane, edge["center"]), plane["normal"], edge["sweep"] / 2)
                via = space.placed(halfway, starts[index])
            self.curve(points[index], via, points[(index + 1) % len(points)])

    def _local(self, at: Vector) -> core.Point3D:
        return self._sketch.modelToSketchSpace(point(at))


def lifted(plane: Json, at: Sequence[float]) -> list[float]:
    y_axis = space.cross(plane["normal"], plane["x_axis"])
    return space.along(space.along(plane["origin"], plane["x_axis"], at[0]), y_axis, at[1])
