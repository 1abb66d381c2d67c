"""Construction planes and sketches. Loops must be drawn in order, the outline first."""

import math

import numpy as np

from semloop_walls import unit

from .base import Stored, listing, new
from .values import point, vector


def plane(origin, x_axis, y_axis):
    frame = np.array([x_axis, y_axis, np.cross(x_axis, y_axis)], dtype=float)
    geometry = new("Plane", normal=vector(frame[2]))
    return new("ConstructionPlane", geometry=geometry, _origin=np.array(origin, dtype=float), _frame=frame)


def planes(component):
    def create_input():
        def offset(base, distance):
            settings._plane = plane(base._origin + base._frame[2] * distance._mm, *base._frame[:2])

        def through(*points):
            """It faces against the order of its points."""
            a, b, c = (it._at for it in points)
            settings._plane = plane(b, unit(c - a), np.cross(unit(np.cross(c - a, b - a)), unit(c - a)))

        settings = new("ConstructionPlaneInput", setByOffset=offset, setByThreePoints=through)
        return settings

    def add(settings):
        component._step("ConstructionPlane")
        return settings._plane

    return new("ConstructionPlanes", createInput=create_input, add=add)


def arc_through(start, via, end):
    """Its centre, axis and angle."""
    a, b = start - via, end - via
    axis = np.cross(b, a)
    center = via + np.cross(a @ a * b - b @ b * a, -axis) / (2 * axis @ axis)
    angle = math.atan2(np.cross(start - center, end - center) @ unit(axis), (start - center) @ (end - center))
    return center, unit(axis), angle % math.tau


class Sketch(Stored):
    def __init__(self, on):
        super().__init__(_origin=on._origin, _frame=on._frame, _curves=(), isComputeDeferred=False)

    xDirection = property(lambda self: vector(self._frame[0]))
    yDirection = property(lambda self: vector(self._frame[1]))

    def modelToSketchSpace(self, at):
        return point(self._frame @ (at._mm - self._origin))

    def _model(self, at):
        return self._origin + at._mm @ self._frame

    @property
    def sketchPoints(self):
        return new("SketchPoints", add=lambda at: new("SketchPoint", _at=self._model(at), _sketch=self))

    @property
    def sketchCurves(self):
        def draw(kind, start, end, arc):
            self._curves += (new(kind, isConstruction=False, _start=start, _end=end, _arc=arc),)
            return self._curves[-1]

        def circle(center, radius):
            start = self._model(center) + self._frame[0] * radius * 10
            return draw("SketchCircle", start, start, (self._model(center), self._frame[2], math.tau))

        def arc(start, via, end):
            return draw("SketchArc", start._at, end._at, arc_through(start._at, self._model(via), end._at))

        return new(
            "SketchCurves",
            sketchLines=new("SketchLines", addByTwoPoints=lambda a, b: draw("SketchLine", a._at, b._at, None)),
            sketchArcs=new("SketchArcs", addByThreePoints=arc),
            sketchCircles=new("SketchCircles", addByCenterRadius=circle),
        )

    @property
    def profiles(self):
        """The insides of holes come first."""
        loops, loop = [], []
        for curve in (it for it in self._curves if not it.isConstruction and not self.isComputeDeferred):
            assert abs((curve._start - self._origin) @ self._frame[2]) < 1e-6, "a curve is off its sketch's plane"
            loop.append(curve)
            if curve._end is loop[0]._start:
                loops, loop = [*loops, loop], []
        regions = [*([it] for it in loops[1:]), loops] if loops else []
        found = [new("Profile", profileLoops=listing("ProfileLoops", it), _loops=it, _sketch=self) for it in regions]
        return listing("Profiles", found)


def profile_of(region, normal=None, start=None):
    """In the form that the build123d provider takes. `start` is where a circle begins."""
    origin, (x_axis, _, own) = region._sketch._origin, region._sketch._frame
    normal = own if normal is None else own * np.sign(own @ normal)
    axes = np.array([x_axis, np.cross(normal, x_axis)])

    def flat(at):
        return (axes @ (at - origin)).tolist()

    def loop(curves, sense):
        sweeps = [it._arc and it._arc[2] * np.sign(it._arc[1] @ normal) for it in curves]
        area = sum(np.cross(it._start - origin, it._end - origin) @ normal for it in curves)
        for it, sweep in zip(curves, sweeps, strict=True):
            area += math.dist(it._start, it._arc[0]) ** 2 * (sweep - math.sin(sweep)) if sweep else 0
        way = int(np.sign(area)) * sense
        edges = []
        for it, sweep in list(zip(curves, sweeps, strict=True))[::way]:
            begins = flat(start if start is not None and len(curves) == 1 else it._start if way > 0 else it._end)
            arc = sweep and {"arc": {"from": begins, "center": flat(it._arc[0]), "sweep": float(sweep * way)}}
            edges.append(arc or {"line": {"from": begins}})
        return edges

    frame = {"origin": origin.tolist(), "normal": normal.tolist(), "x_axis": x_axis.tolist()}
    return {"plane": frame, "outline": loop(region._loops[0], 1), "holes": [loop(it, -1) for it in region._loops[1:]]}
