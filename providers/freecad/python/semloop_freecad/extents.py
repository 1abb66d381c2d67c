"""Tight bounds under any linear map. FreeCAD's own are loose on a trimmed face that curves both ways."""

from __future__ import annotations

import math
from collections.abc import Callable

import FreeCAD
import numpy as np
import Part

from semloop_figures import Array

from .integrals import divided, knot_breaks, surface_breaks

# A ruled face has its extremes on its edges. Any other may bulge past them.
_RULED = (Part.Plane, Part.Cylinder, Part.Cone, Part.SurfaceOfExtrusion)
_MOST_PEAKS = 24


class _Patch:
    """A curved edge or face, sampled on a grid from which its peaks are climbed."""

    def __init__(
        self,
        value: Callable[[float, float], FreeCAD.Vector],
        grid: tuple[Array, Array],
        contains: Callable[[float, float], bool],
    ) -> None:
        self._value, self._grid, self._contains = value, grid, contains
        self._points = np.array([[tuple(value(u, v)) for v in grid[1].tolist()] for u in grid[0].tolist()])
        self._bends = [np.diff(self._points, 2, axis).reshape(-1, 3) for axis in (0, 1)]

    def reach(self, direction: Array, least: float) -> float:
        """How far it goes along a direction, if that is farther than `least`."""
        heights = self._points @ direction
        margin = sum(float(abs(bends @ direction).max(initial=0)) for bends in self._bends) / 2
        if heights.max() + margin <= least + 1e-12:
            return least
        padded = np.pad(heights, 1, constant_values=-np.inf)
        highest_neighbour = np.max([padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]], axis=0)
        peaks = np.argwhere(heights >= highest_neighbour - 1e-12)
        found = 0
        for row, column in peaks[np.argsort(-heights[tuple(peaks.T)], kind="stable")]:
            if heights[row, column] + margin <= least + 1e-12 or found == _MOST_PEAKS:
                break
            height, site = self._climb(FreeCAD.Vector(*direction.tolist()), row, column)
            if self._contains(*site):
                least, found = max(least, height), found + 1
        return least

    def _climb(self, direction: FreeCAD.Vector, row: int, column: int) -> tuple[float, list[float]]:
        site = [float(self._grid[0][row]), float(self._grid[1][column])]
        steps = [float(np.diff(line).max(initial=0)) / 2 for line in self._grid]
        limits = [(float(line[0]), float(line[-1])) for line in self._grid]
        height, halvings = self._value(*site).dot(direction), 0
        for _ in range(2000):
            before = height
            for axis, (low, high) in enumerate(limits):
                for step in (steps[axis], -steps[axis]) if steps[axis] else ():
                    trial = site.copy()
                    trial[axis] = min(max(site[axis] + step, low), high)
                    if (there := self._value(*trial).dot(direction)) > height + 1e-15 * abs(height):
                        height, site = there, trial
            if height == before:
                steps, halvings = [step / 4 for step in steps], halvings + 2
                if halvings > 24:
                    break
        return height, site


class Extents:
    def __init__(self, shape: Part.Shape) -> None:
        self._corners = np.array([tuple(vertex.Point) for vertex in shape.Vertexes])
        edges = [edge for edge in shape.Edges if not edge.Degenerated]
        curves = [(edge, edge.Curve) for edge in edges]
        self._circles = np.array([_arc(*pair) for pair in curves if isinstance(pair[1], Part.Circle)]).reshape(-1, 4, 3)
        self._patches = [_edge_patch(*pair) for pair in curves if not isinstance(pair[1], Part.Line | Part.Circle)]
        self._patches += [_face_patch(face) for face in shape.Faces if not isinstance(face.Surface, _RULED)]

    def under(self, linear: Array) -> Array:
        """The lowest and the highest corner."""
        return np.array([[sign * self._reach(sign * row) + 0.0 for row in linear] for sign in (-1, 1)])

    def _reach(self, direction: Array) -> float:
        center, along, across = (self._circles[:, :3] @ direction).T
        first, last, _ = self._circles[:, 3].T
        is_passed = (np.arctan2(across, along) - first) % math.tau <= last - first
        reach = float((center + np.hypot(along, across))[is_passed].max(initial=(self._corners @ direction).max()))
        for patch in self._patches:
            reach = patch.reach(direction, reach)
        return reach


def _arc(edge: Part.Edge, circle: Part.Circle) -> list[tuple[float, ...]]:
    spokes = (circle.XAxis * circle.Radius, circle.YAxis * circle.Radius)
    return [tuple(circle.Center), *map(tuple, spokes), (*edge.ParameterRange, 0)]


def _edge_patch(edge: Part.Edge, curve: Part.Shape) -> _Patch:
    is_spline = isinstance(curve, Part.BSplineCurve)
    knots = curve.getKnots() if is_spline else list(edge.ParameterRange)
    first, last = edge.ParameterRange
    breaks = knot_breaks(knots, is_spline and curve.isPeriodic(), first, last, 8)
    return _Patch(lambda u, _: curve.value(u), (divided(breaks, 3), np.zeros(1)), lambda *_: True)


def _face_patch(face: Part.Face) -> _Patch:
    surface = face.Surface
    us, vs = surface_breaks(surface, face.ParameterRange)
    return _Patch(surface.value, (divided(us, 2), divided(vs, 2)), face.isPartOfDomain)
