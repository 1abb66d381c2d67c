"""The walls of sweeps and lofts. OpenCASCADE's own choose which points to join; here the protocol does."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from semloop_bridge import Json
from semloop_figures import Array

# With these, a spline stays within two parts in a billion of its circle, and runs round it at an even pace.
DEGREE = 7
SPAN = math.tau / 16

# Directions that differ by fewer radians than this meet without a corner.
SMOOTH = 1e-7

_Wall = TypeVar("_Wall")

_Row = tuple[int, Array]
"""The first pole that has a weight, and the weights from there on."""


class Basis(NamedTuple):
    degree: int
    knots: Array

    @classmethod
    def over(cls, breaks: Array, degree: int) -> Basis:
        return cls(degree, np.pad(breaks, degree, mode="edge"))

    @classmethod
    def for_turn(cls, angle: float) -> Basis:
        """From 0 to 1, fine enough for an arc of this angle, or for a line if it is zero."""
        if not angle:
            return cls.over(np.array([0.0, 1.0]), 1)
        return cls.over(np.linspace(0, 1, math.ceil(angle / SPAN - 1e-9) + 1), DEGREE)

    def sites(self) -> Array:
        """One place for each pole, at which interpolation is stable."""
        return np.array(np.lib.stride_tricks.sliding_window_view(self.knots[1:-1], self.degree).mean(axis=1))

    def poles(self, values: Array) -> Array:
        """Of the spline that has these values at the sites."""
        return values if self.degree == 1 else _solve([self.row(site) for site in self.sites()], values)

    def breaks(self) -> tuple[list[float], list[int]]:
        """Each distinct knot, and how often it comes."""
        values, repeats = np.unique(self.knots, return_counts=True)
        return values.tolist(), repeats.tolist()

    def row(self, site: float) -> _Row:
        """The weights of the poles at one place."""
        knots, degree = self.knots, self.degree
        span = min(int(np.searchsorted(knots, site, side="right")), len(knots) - degree - 1) - 1
        weights = np.ones(1)
        for order in range(1, degree + 1):
            low, high = knots[span - order + 1 : span + 1], knots[span + 1 : span + order + 1]
            rising = weights * (site - low) / (high - low)
            weights = np.append(weights - rising, 0) + np.append(0, rising)
        return span - degree, weights


def _solve(rows: list[_Row], values: Array) -> Array:
    """Elimination within the band, since FreeCAD has no SciPy and a long helix is too large for a full matrix."""
    width, count = len(rows[0][1]), len(rows)
    band, result = np.zeros((count, 2 * width + 1)), values.reshape(count, -1).astype(float)
    for index, (first, weights) in enumerate(rows):
        band[index, first - index + width :][:width] = weights
    for index in range(count):
        result[index] /= band[index, width]
        band[index] /= band[index, width]
        for below in range(1, min(width, count - index)):
            factor = band[index + below, width - below]
            band[index + below, width - below : -below] -= factor * band[index, width:]
            result[index + below] -= factor * result[index]
    for index in reversed(range(count)):
        later = result[index + 1 : index + 1 + width]
        result[index] -= band[index, width + 1 :][: len(later)] @ later
    return result.reshape(values.shape)


def natural(knots: list[float], rows: Array) -> tuple[Basis, Array]:
    """The natural cubic spline through rows of points."""
    sites = np.array(knots) / knots[-1]
    basis, last = Basis.over(sites, 3), len(sites) - 2

    def straight(near: float, far: float) -> Array:
        """The weights of an end's poles, from the end inwards, in its second derivative."""
        return np.array([1 / near, -1 / near - 1 / far, 1 / far, 0])

    equations = [basis.row(site) for site in sites]
    equations.insert(1, (0, straight(*basis.knots[4:6])))
    equations.insert(-1, (last, straight(*(1 - basis.knots[[-5, -6]]))[::-1]))
    return basis, _solve(equations, np.insert(rows, [1, len(rows) - 1], 0, axis=0))


class Side(NamedTuple):
    """An edge of a profile, in space. A line has no sweep, and its start as its centre."""

    start: Array
    end: Array
    center: Array
    normal: Array
    sweep: float

    def poles(self, basis: Basis) -> Array:
        shares = basis.sites()[:, None]
        if not self.sweep:
            return self.start + shares * (self.end - self.start)
        spoke, angles = self.start - self.center, shares * self.sweep
        return basis.poles(self.center + np.cos(angles) * spoke + np.sin(angles) * np.cross(self.normal, spoke))


def profile_sides(profile: Json) -> list[Side]:
    origin, normal, x_axis = (np.array(profile["plane"][key], dtype=float) for key in ("origin", "normal", "x_axis"))
    axes = np.array([x_axis, np.cross(normal, x_axis)])
    found = []
    for loop in [profile["outline"], *profile["holes"]]:
        edges = [edge.get("line") or edge["arc"] for edge in loop]
        for edge, following in zip(edges, edges[1:] + edges[:1], strict=True):
            start, end, center = origin + [edge["from"], following["from"], edge.get("center", edge["from"])] @ axes
            found.append(Side(start, end, center, normal, edge.get("sweep", 0.0)))
    return found


def is_flat(near: Side, far: Side) -> bool:
    """Whether the ruled wall between two edges is a plane."""
    if near.sweep or far.sweep:
        return False
    normal = unit(np.cross(near.end - near.start, far.start - near.start))
    return bool(abs((far.end - near.start) @ normal) <= 1e-7)


def is_round(near: Side, far: Side) -> bool:
    """Whether it is a cone or a cylinder."""
    if not (near.sweep and far.sweep):
        return False
    misfits: tuple[Array | float, ...] = (
        near.normal - far.normal,
        near.normal - unit(far.center - near.center),
        unit(near.start - near.center) - unit(far.start - far.center),
        near.sweep - far.sweep,
    )
    return all(np.linalg.norm(misfit) <= 1e-9 for misfit in misfits)


def loft_walls(
    sections: list[Json],
    knots: list[float] | None,
    ruled: Callable[[Side, Side, Basis], _Wall],
    spline: Callable[[Array, Basis, Basis], _Wall],
) -> Iterator[_Wall]:
    """Each wall, as the host makes it between two edges or from rows of poles."""
    for sides in zip(*map(profile_sides, sections), strict=True):
        across = Basis.for_turn(max(abs(side.sweep) for side in sides))
        if knots is None:
            yield from (ruled(near, far, across) for near, far in pairwise(sides))
        else:
            along, rows = natural(knots, np.array([side.poles(across) for side in sides]))
            yield spline(rows, across, along)


def coil_walls(profile: Json, helix: Json) -> Iterator[tuple[Array, Basis, Basis]]:
    """For each edge of the profile, its wall's rows of poles and the bases across and along them."""
    origin, axis, angle = np.array(helix["axis_origin"]), np.array(helix["axis"]), helix["angle"]
    rise, along = axis * helix["rise"], Basis.for_turn(angle)
    shares = along.sites()[:, None, None]
    for side in profile_sides(profile):
        across = Basis.for_turn(abs(side.sweep))
        poles = side.poles(across)
        onward = np.cross(axis, poles - origin)
        spokes = np.cross(onward, axis)
        rows = poles + (np.cos(shares * angle) - 1) * spokes + np.sin(shares * angle) * onward + shares * rise
        yield along.poles(rows), across, along


def course(chain: Json) -> tuple[list[Array], list[tuple[Array, Array]]]:
    """The ends of the legs, and each leg's direction at its start and its end."""
    points, headings = [np.array(chain["start"], dtype=float)], []
    for leg in chain["legs"]:
        if arc := leg.get("arc"):
            spoke = points[-1] - arc["center"]
            turned = spoke * math.cos(arc["angle"]) + np.cross(arc["axis"], spoke) * math.sin(arc["angle"])
            points.append(arc["center"] + turned)
            headings.append((unit(np.cross(arc["axis"], spoke)), unit(np.cross(arc["axis"], turned))))
        else:
            points.append(np.array(leg["line"]["to"], dtype=float))
            headings.append((unit(points[-1] - points[-2]),) * 2)
    return points, headings


def is_corner(one: Array, two: Array) -> bool:
    return bool(np.linalg.norm(one - two) > SMOOTH)


def unit(vector: Array) -> Array:
    return vector / np.linalg.norm(vector)
