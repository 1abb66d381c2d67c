"""Spline walls as faces."""

from __future__ import annotations

from OCP.BRepBuilderAPI import BRepBuilderAPI_MakeFace
from OCP.collections import Array1_double, Array1_int, Array2_gp_Pnt
from OCP.Geom import Geom_BSplineSurface
from OCP.gp import gp_Pnt
from OCP.TopoDS import TopoDS_Face

from semloop_figures import Array
from semloop_walls import Basis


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
    values, repeats = basis.breaks()
    knots, counts = Array1_double(1, len(values)), Array1_int(1, len(values))
    for index, (value, count) in enumerate(zip(values, repeats, strict=True), 1):
        knots.SetValue(index, value)
        counts.SetValue(index, count)
    return knots, counts
