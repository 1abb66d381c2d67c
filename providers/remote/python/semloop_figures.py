"""Placements, figures and picked edges, for any bridge on an exact kernel."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from semloop_bridge import Json, Placement

Array = NDArray[np.float64]

# Modelled edges have a tolerance of 1e-7 mm, which is far inside the engine's own one part in a million.
NEGLIGIBLE_GAP = 1e-6


def matrix(placement: Placement) -> Array:
    """A placement as a 4 by 4 matrix."""
    return np.vstack([np.array(placement, dtype=float).reshape(4, 3).T, [0, 0, 0, 1]])


def uniform_scale(transform: Array) -> float | None:
    """The scale of a transform that keeps angles."""
    gram = transform[:3, :3].T @ transform[:3, :3]
    return float(np.sqrt(gram[0, 0])) if abs(gram / gram[0, 0] - np.eye(3)).max() < 1e-11 else None


def is_rigid(transform: Array) -> bool:
    return uniform_scale(transform) is not None and bool(abs(np.linalg.det(transform) - 1) < 1e-12)


def gaps_of(tolerances: list[float]) -> tuple[float, float]:
    """The widest and the mean gap that edges of these tolerances may leave between faces."""
    is_tight = max(tolerances, default=0) <= NEGLIGIBLE_GAP
    return (0.0, 0.0) if is_tight else (max(tolerances), sum(tolerances) / len(tolerances))


def reading(
    volume: float | None,
    surface: tuple[float, float],
    bounds: Array,
    solids: int,
    gaps: tuple[float, float],
    defect: str | None,
) -> Json:
    """`surface` is the area and its error; `gaps` the widest and the mean gap that faces may leave."""
    (area, area_error), (widest, mean), (low, high) = surface, gaps, bounds.tolist()
    girth = area / float(np.linalg.norm(bounds[1] - bounds[0]))
    accuracy = {"length": widest, "area": area_error + 10 * mean * girth, "volume": mean * area}
    measures = {
        "volume": volume,
        "area": area,
        "bounds": {"min": low, "max": high},
        "solids": solids,
        "accuracy": accuracy,
    }
    return {"measures": measures, "defect": defect}


class PickedEdge:
    """The points along an edge that the engine picked."""

    def __init__(self, picked: Json) -> None:
        points = np.array(picked["points"])
        self._starts, self._spans = points[:-1], np.diff(points, axis=0)
        lengths = np.linalg.norm(self._spans, axis=1)
        self._sag = 1e-4 + (0.03 * lengths if len(lengths) > 1 else 0) + 0.03 * lengths.min()

    def covers(self, first: Sequence[float], middle: Sequence[float], last: Sequence[float], tolerance: float) -> bool:
        """Whether an edge's ends and middle lie on the polyline, within the sag of its chords."""
        return all(self._is_on(end, 1e-4 + 2 * tolerance) for end in (first, last)) and self._is_on(middle, self._sag)

    def _is_on(self, point: Sequence[float], allowed: Array | float) -> bool:
        offsets, spans = np.array(point) - self._starts, self._spans
        shares = ((offsets * spans).sum(axis=1) / (spans * spans).sum(axis=1)).clip(0, 1)
        return bool((np.linalg.norm(offsets - spans * shares[:, None], axis=1) <= allowed).any())
