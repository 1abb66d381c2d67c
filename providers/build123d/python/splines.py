"""Spline walls. OpenCASCADE's own sweeps and lofts choose which points to join; here the protocol does."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from OCP.BRepBuilderAPI import BRepBuilderAPI_MakeFace
from OCP.collections import Array1_double, Array1_int, Array2_gp_Pnt
from OCP.Geom import Geom_BSplineSurface
from OCP.gp import gp_Pnt
from OCP.TopoDS import TopoDS_Face

from semloop_bridge import Json
from topology import Array

# With these, a spline stays within two parts in a billion of its circle, and runs round it at an even pace.
DEGREE = 7
SPAN = math.tau / 16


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
        if self.degree == 1:
            return values
        # SciPy takes a while to load, and most documents never need it.
        from scipy.interpolate import make_interp_spline  # type: ignore[import-untyped]

        return np.array(make_interp_spline(self.sites(), values, self.degree, self.knots).c)


def natural(knots: list[float], rows: Array) -> tuple[Basis, Array]:
    """The natural cubic spline through rows of points."""
    from scipy.interpolate import make_interp_spline

    spline = make_interp_spline(np.array(knots) / knots[-1], rows, 3, bc_type="natural")
    return Basis(3, np.array(spline.t)), np.array(spline.c)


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


def sides(profile: Json) -> list[Side]:
    origin, normal, x_axis = (np.array(profile["plane"][key], dtype=float) for key in ("origin", "normal", "x_axis"))
    axes = np.array([x_axis, np.cross(normal, x_axis)])
    found = []
    for loop in [profile["outline"], *profile["holes"]]:
        edges = [edge.get("line") or edge["arc"] for edge in loop]
        for edge, following in zip(edges, edges[1:] + edges[:1], strict=True):
            start, end, center = origin + [edge["from"], following["from"], edge.get("center", edge["from"])] @ axes
            found.append(Side(start, end, center, normal, edge.get("sweep", 0.0)))
    return found


def wall(rows: Array, across: Basis, along: Basis) -> TopoDS_Face:
    """The face with these rows of poles."""
    poles = Array2_gp_Pnt(1, rows.shape[1], 1, rows.shape[0])
    for row, points in enumerate(rows.tolist(), 1):
        for column, point in enumerate(points, 1):
            poles.SetValue(column, row, gp_Pnt(*point))
    (u_knots, u_counts), (v_knots, v_counts) = _knots(across), _knots(along)
    surface = Geom_BSplineSurface(poles, u_knots, v_knots, u_counts, v_counts, across.degree, along.degree)
    return BRepBuilderAPI_MakeFace(surface, 1e-7).Face()


def _knots(basis: Basis) -> tuple[Array1_double, Array1_int]:
    values, repeats = np.unique(basis.knots, return_counts=True)
    knots, counts = Array1_double(1, len(values)), Array1_int(1, len(values))
    for index, (value, count) in enumerate(zip(values.tolist(), repeats.tolist(), strict=True), 1):
        knots.SetValue(index, value)
        counts.SetValue(index, count)
    return knots, counts
