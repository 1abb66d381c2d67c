"""Volumes and areas. FreeCAD integrates by a fixed rule, which is off by 4e-4 on a face that a spline bounds."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
import Part

from semloop_bridge import RefusalError
from semloop_figures import Array

_ANALYTIC = (Part.Cylinder, Part.Cone, Part.Sphere, Part.Toroid)
_ANGLE_STEP = math.tau / 8


def volume(shape: Part.Shape) -> float:
    """Of the solids alone."""
    return sum(map(_solid_volume, shape.Solids))


def area(shape: Part.Shape, linear: Array | None = None) -> float:
    """The area that the shape has after a linear map."""
    cofactors = np.eye(3) if linear is None else np.linalg.inv(linear) * np.linalg.det(linear)
    total = 0.0
    for face in shape.Faces:
        if _is_simple(face) and linear is None:
            total += face.Area
        elif isinstance(face.Surface, Part.Plane):
            total += _flat_area(face) * float(np.linalg.norm(np.array(face.Surface.Axis) @ cofactors))
        else:
            _, normals, weights = _samples(face, fineness=1 if linear is None else 3)
            total += abs(float(np.linalg.norm(normals @ cofactors, axis=1) @ weights))
    return total


def _solid_volume(solid: Part.Shape) -> float:
    faces = solid.Faces
    if all(map(_is_simple, faces)):
        return float(solid.Volume)
    center, total = np.array(solid.BoundBox.Center), 0.0
    for face in faces:
        if isinstance(face.Surface, Part.Plane):
            total += _flat_area(face) * float((np.array(face.valueAt(0, 0)) - center) @ np.array(face.normalAt(0, 0)))
        else:
            points, normals, weights = _samples(face)
            total += float(((points - center) * normals).sum(axis=1) @ weights)
    return total / 3


def _flat_area(face: Part.Face) -> float:
    return float(face.Area) if _is_simple(face) else abs(float(_samples(face)[2].sum()))


def _borders(face: Part.Face) -> Iterator[tuple[Part.Geom2d.Curve2d, float, float, int]]:
    """Each edge in the surface's coordinates, with its range and direction. A seam comes twice."""
    for edge in face.Edges:
        # A face that was cut from a closed one may touch the seam from one side only.
        is_twice = edge.isSeam(face) and sum(edge.isSame(it) for wire in face.Wires for it in wire.OrderedEdges) > 1
        for use in (edge, edge.reversed()) if is_twice else (edge,):
            if use.Orientation in ("Forward", "Reversed"):
                curve, first, last = face.curveOnSurface(use)
                yield curve, first, last, 1 if use.Orientation == "Forward" else -1


def _is_simple(face: Part.Face) -> bool:
    """Whether FreeCAD's own rule is exact for it."""
    surface = face.Surface
    if isinstance(surface, Part.Plane):
        return all(edge.Degenerated or isinstance(edge.Curve, Part.Line | Part.Circle) for edge in face.Edges)
    straight = Part.Geom2d.Line2d | Part.Geom2d.Line2dSegment
    return isinstance(surface, _ANALYTIC) and all(isinstance(curve, straight) for curve, *_ in _borders(face))


def surface_breaks(surface: Part.Shape, ranges: tuple[float, ...], fineness: int = 1) -> tuple[Array, Array]:
    """Where to cut each range of a surface, so that every piece is smooth and gently curved."""
    is_spline = isinstance(surface, Part.BSplineSurface)
    is_straight = isinstance(surface, Part.Plane), isinstance(surface, Part.Plane | Part.Cylinder | Part.Cone)
    found = []
    for side, (low, high) in enumerate((ranges[:2], ranges[2:])):
        if is_spline:
            knots = surface.getVKnots() if side else surface.getUKnots()
            is_periodic = surface.isVPeriodic() if side else surface.isUPeriodic()
            found.append(knot_breaks(knots, is_periodic, low, high, 4 * fineness))
        elif is_straight[side]:
            found.append(np.array([low, high]))
        else:
            pieces = math.ceil((high - low) / _ANGLE_STEP - 1e-9) if isinstance(surface, _ANALYTIC) else 8
            found.append(np.linspace(low, high, max(pieces, 1) * fineness + 1))
    return found[0], found[1]


def knot_breaks(knots: list[float], is_periodic: bool, low: float, high: float, least: int) -> Array:
    """The knots within a range, with the spans divided until there are `least` of them."""
    inner = np.array(knots)
    if is_periodic:
        inner = np.add.outer((knots[-1] - knots[0]) * np.arange(-2, 3), inner[1:]).ravel()
    margin = 1e-9 * (high - low)
    breaks = np.concatenate([[low], inner[(inner > low + margin) & (inner < high - margin)], [high]])
    return divided(breaks, math.ceil(least / (len(breaks) - 1)))


def divided(breaks: Array, parts: int) -> Array:
    return np.interp(np.arange((len(breaks) - 1) * parts + 1) / parts, np.arange(len(breaks)), breaks)


def _gauss(breaks: Array, order: int) -> tuple[Array, Array]:
    sites, weights = np.polynomial.legendre.leggauss(order)
    halves = np.diff(breaks)[:, None] / 2
    return (breaks[:-1, None] + halves * (1 + sites)).ravel(), (halves * weights).ravel()


def _samples(face: Part.Face, fineness: int = 1) -> tuple[Array, Array, Array]:
    """Points, normals as long as the area element, and signed weights. By Green's theorem, each point of the border
    stands for the strip between it and the start of the range."""
    surface = face.Surface
    us, vs = surface_breaks(surface, face.ParameterRange, fineness)
    order = 2 if isinstance(surface, Part.Plane) else 6
    unit_sites, unit_weights = _gauss(np.array([0.0, 1.0]), order)
    sites: list[tuple[float, float]] = []
    weights: list[float] = []
    borders = list(_borders(face))
    rise = sum(direction * (curve.value(last).y - curve.value(first).y) for curve, first, last, direction in borders)
    if abs(rise) > 0.02 * (vs[-1] - vs[0]) + 10 * face.getTolerance(1):
        raise RefusalError("invalid_geometry", "the border of a face does not close, so it cannot be measured")
    for curve, first, last, direction in borders:
        for u, v, weight in _along(curve, first, last, us, vs):
            breaks = np.append(us[us < u - 1e-12 * (us[-1] - us[0])], u)
            spans = np.diff(breaks)[:, None]
            sites += [(at, v) for at in (breaks[:-1, None] + spans * unit_sites).ravel().tolist()]
            weights += (spans * unit_weights * weight * direction).ravel().tolist()
    if isinstance(surface, Part.Plane):
        return np.zeros((0, 3)), np.zeros((0, 3)), np.array(weights)
    points = np.array([tuple(surface.value(*site)) for site in sites]).reshape(-1, 3)
    normals = np.array([tuple(surface.getDN(*site, 1, 0).cross(surface.getDN(*site, 0, 1))) for site in sites])
    return points, normals.reshape(-1, 3), np.array(weights)


def _along(
    curve: Part.Geom2d.Curve2d, first: float, last: float, us: Array, vs: Array
) -> Iterator[tuple[float, float, float]]:
    """Points of a border, each with its share of the way along v."""

    def at(parameters: Array) -> Array:
        return np.array([(point.x, point.y) for point in map(curve.value, parameters.tolist())])

    if isinstance(curve, Part.Geom2d.BSplineCurve2d):
        breaks = knot_breaks(curve.getKnots(), curve.isPeriodic(), first, last, 4)
    else:
        breaks = np.linspace(first, last, 2 if isinstance(curve, Part.Geom2d.Line2d) else 9)
    ends, crossings = at(breaks), []
    for side, cuts in enumerate((us[1:-1], vs[1:-1])):
        for start, end, low, high in zip(breaks, breaks[1:], ends[:, side], ends[1:, side], strict=False):
            passed = cuts[(cuts - low) * (high - cuts) > 1e-9 * (high - low) ** 2]
            crossings.append(start + (end - start) * (passed - low) / ((high - low) or 1))
    breaks, order = np.unique(np.concatenate([breaks, *crossings])), max(7, getattr(curve, "Degree", 0) + 3)
    points = at(_gauss(breaks, order)[0]).reshape(-1, order, 2)
    # FreeCAD gives no derivative of a flat curve, so it comes from the polynomial through each span's points.
    legendre = np.polynomial.legendre
    sites, weights = legendre.leggauss(order)
    slopes = legendre.legval(sites, legendre.legder(np.linalg.inv(legendre.legvander(sites, order - 1))))
    rises = (points[:, :, 1] - points[:, :1, 1]) @ slopes * weights
    for (u, v), rise in zip(points.reshape(-1, 2).tolist(), rises.ravel().tolist(), strict=True):
        if abs(rise) > 1e-14 * (vs[-1] - vs[0]):
            yield u, v, rise
