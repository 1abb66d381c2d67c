"""Triangles on their way to and from an exact kernel."""

from __future__ import annotations

from collections import Counter, defaultdict

import numpy as np
from numpy.typing import ArrayLike

from semloop_bridge import Json, Placement, RefusalError
from semloop_figures import matrix, reading

# Each triangle becomes a face of its own, at about a millisecond each.
MOST_TRIANGLES = 20_000

Triangle = list[int]


def sides(triangle: Triangle) -> list[tuple[int, int]]:
    a, b, c = triangle
    return [(a, b), (b, c), (c, a)]


def open_edges(mesh: Json) -> int:
    uses = Counter(side for triangle in mesh["triangles"] for side in sides(triangle))
    return len({frozenset(side) for side, count in uses.items() if uses[side[::-1]] != count})


def defect(mesh: Json) -> str:
    """Why triangles that were kept as a mesh are no solid."""
    count = open_edges(mesh)
    return f"not closed: {count} open edges" if count else "its surface passes through itself, or encloses nothing"


def require_convertible(mesh: Json) -> None:
    """Refuses a closed mesh whose triangles cannot become faces."""
    if len(mesh["triangles"]) > MOST_TRIANGLES:
        message = (
            f"the mesh has {len(mesh['triangles'])} triangles, and at most {MOST_TRIANGLES} can become an exact solid"
        )
        raise RefusalError("complexity_budget_exceeded", message, "The `builtin` provider takes millions.")
    a, b, c = np.array(mesh["points"], dtype=float)[np.array(mesh["triangles"]).T]
    longest = np.linalg.norm([b - a, c - b, a - c], axis=2).max(axis=0)
    for corner in a[np.linalg.norm(np.cross(b - a, c - a), axis=1) < 1e-7 * longest]:
        message = f"the mesh has a triangle without area at {corner.tolist()}, which cannot become an exact face"
        raise RefusalError("invalid_geometry", message, "The `builtin` provider takes such meshes.")


def shells_of(triangles: list[Triangle]) -> list[list[Triangle]]:
    """The groups of triangles that are joined along edges."""
    users: dict[frozenset[int], list[int]] = defaultdict(list)
    for index, triangle in enumerate(triangles):
        for side in sides(triangle):
            users[frozenset(side)].append(index)
    shells, seen = [], set()
    for first in range(len(triangles)):
        if first not in seen:
            seen.add(first)
            shell = [first]
            for index in shell:
                fresh = {other for side in sides(triangles[index]) for other in users[frozenset(side)]} - seen
                seen |= fresh
                shell += sorted(fresh)
            shells.append([triangles[index] for index in shell])
    return shells


def snapped(points: ArrayLike) -> list[list[float]]:
    """Makes coordinates equal that differ by rounding, as they do where a moved face meets one that was not."""
    result = np.array(points)
    rounding = 1e-12 * max(1.0, float(abs(result).max()))
    for column in result.T:
        order = np.argsort(column, kind="stable")
        is_first = np.diff(column[order], prepend=-np.inf) > rounding
        column[order] = column[order][is_first][np.cumsum(is_first) - 1]
    listed: list[list[float]] = result.tolist()
    return listed


class OpenMesh:
    """Triangles that bound no solid. They can be moved and shown, and need no B-rep."""

    def __init__(self, mesh: Json, noise: float, defect: str) -> None:
        self.mesh = mesh
        self.noise = noise
        self.defect = defect

    def measure(self, placement: Placement, afresh: bool = False) -> Json:
        transform = matrix(placement)
        points = np.array(self.mesh["points"]) @ transform[:3, :3].T
        a, b, c = points[np.array(self.mesh["triangles"]).T]
        area = float(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2)
        bounds = np.array([points.min(axis=0), points.max(axis=0)]) + transform[:3, 3]
        return reading(None, (area, 0.0), bounds, 0, (0.0, 0.0), self.defect)

    def geometry(self) -> Json:
        faces, face_of = [{"id": 0, "surface": "other", "deviation": 0}], [0] * len(self.mesh["triangles"])
        return {"mesh": self.mesh, "faces": faces, "face_of": face_of, "native": None, "noise": self.noise}
