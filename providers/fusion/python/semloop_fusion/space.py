"""Vectors and placements, since Fusion's Python has no NumPy."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from semloop_bridge import IDENTITY, Placement

Vector = Sequence[float]

ORIGIN: Vector = (0, 0, 0)
AXES: Sequence[Vector] = ((1, 0, 0), (0, 1, 0), (0, 0, 1))


def along(start: Vector, direction: Vector, distance: float = 1) -> list[float]:
    return [a + b * distance for a, b in zip(start, direction, strict=True)]


def between(start: Vector, end: Vector) -> list[float]:
    return along(end, start, -1)


def times(vector: Vector, factor: float) -> list[float]:
    return [part * factor for part in vector]


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vector, b: Vector) -> list[float]:
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]


def unit(vector: Vector) -> list[float]:
    return times(vector, 1 / math.hypot(*vector))


def square_to(axis: Vector) -> list[float]:
    return unit(cross(axis, min(AXES, key=lambda other: abs(dot(axis, other)))))


def columns(placement: Placement) -> list[Vector]:
    return [placement[0:3], placement[3:6], placement[6:9]]


def turned(placement: Placement, vector: Vector) -> list[float]:
    return [dot(placement[row:9:3], vector) for row in range(3)]


def placed(placement: Placement, point: Vector) -> list[float]:
    return along(turned(placement, point), placement[9:])


def compose(outer: Placement, inner: Placement) -> Placement:
    return [part for column in columns(inner) for part in turned(outer, column)] + placed(outer, inner[9:])


def determinant(placement: Placement) -> float:
    x, y, z = columns(placement)
    return dot(x, cross(y, z))


def inverse(placement: Placement) -> Placement:
    x, y, z = columns(placement)
    rows = [times(cross(a, b), 1 / determinant(placement)) for a, b in ((y, z), (z, x), (x, y))]
    return [row[column] for column in range(3) for row in rows] + [-dot(row, placement[9:]) for row in rows]


def rotation(origin: Vector, axis: Vector, angle: float) -> Placement:
    cos, sin = math.cos(angle), math.sin(angle)
    turn = [along(along(times(it, cos), cross(axis, it), sin), axis, dot(axis, it) * (1 - cos)) for it in AXES]
    linear = [*turn[0], *turn[1], *turn[2]]
    return linear + between(turned(linear, origin), origin)


def is_near(one: Sequence[float], two: Sequence[float]) -> bool:
    return all(math.isclose(a, b, rel_tol=1e-12, abs_tol=1e-9) for a, b in zip(one, two, strict=True))


def uniform_scale(placement: Placement) -> float | None:
    """The scale of a placement that keeps angles."""
    scale = abs(determinant(placement)) ** (1 / 3)
    gram = [dot(a, b) / scale**2 for a in columns(placement) for b in columns(placement)]
    return float(scale) if is_near(gram, IDENTITY[:9]) else None


def is_rigid(placement: Placement) -> bool:
    return uniform_scale(placement) is not None and is_near([determinant(placement)], [1])


def factors(placement: Placement) -> tuple[Placement, list[float], Placement]:
    """A turn, stretches along the axes, and a rigid move, which in this order make the placement.

    Only the stretch along X can be negative. This is the singular value decomposition, by Jacobi's method.
    """
    turn = IDENTITY
    for _, (i, j, k) in itertools.product(range(12), ((0, 1, 2), (1, 2, 0), (2, 0, 1))):
        a, b = (columns(compose(placement, turn))[index] for index in (i, j))
        if abs(dot(a, b)) > 1e-13 * math.hypot(*a) * math.hypot(*b):
            turn = compose(turn, rotation(ORIGIN, AXES[k], math.atan2(2 * dot(a, b), dot(a, a) - dot(b, b)) / 2))
    stretched = columns(compose(placement, turn))
    sizes = [math.hypot(*column) for column in stretched]
    sizes[0] = math.copysign(sizes[0], determinant(placement))
    last = [part / size for column, size in zip(stretched, sizes, strict=True) for part in column]
    return inverse(turn), sizes, last + placement[9:]
