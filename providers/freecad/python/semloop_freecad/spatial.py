"""Between the protocol's numbers and FreeCAD's vectors, matrices and placements."""

from __future__ import annotations

import FreeCAD
import numpy as np
from numpy.typing import ArrayLike

from semloop_bridge import Json, Placement
from semloop_figures import Array

IDENTITY = np.eye(4)


def vector(numbers: ArrayLike) -> FreeCAD.Vector:
    return FreeCAD.Vector(*np.asarray(numbers, dtype=float).tolist())


def to_matrix(transform: Array) -> FreeCAD.Matrix:
    return FreeCAD.Matrix(*transform.ravel().tolist())


def from_placement(placement: FreeCAD.Placement) -> Array:
    return np.array(placement.toMatrix().A).reshape(4, 4)


def to_placement(rigid: Array) -> FreeCAD.Placement:
    """FreeCAD's own conversion rounds turns that are nearly none."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rigid[:3, :3]
    products = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    )
    quaternion = products[products.diagonal().argmax()]
    return FreeCAD.Placement(vector(rigid[:3, 3]), FreeCAD.Rotation(*quaternion.tolist()))


def listed(transform: Array) -> Placement:
    numbers: Placement = transform[:3].T.ravel().tolist()
    return numbers


def frame(plane: Json) -> Array:
    """From a plane's own coordinates into space."""
    transform = np.eye(4)
    transform[:3] = np.array(
        [plane["x_axis"], np.cross(plane["normal"], plane["x_axis"]), plane["normal"], plane["origin"]]
    ).T
    return transform


def frame_along(origin: ArrayLike, axis: ArrayLike) -> Array:
    """A frame with this Z axis, and an X axis as near to a world axis as can be."""
    normal = np.asarray(axis, dtype=float)
    across = np.eye(3)[abs(normal).argmin()]
    across = across - normal * (across @ normal)
    return frame({"origin": origin, "normal": normal, "x_axis": across / np.linalg.norm(across)})


def is_identity(transform: Array) -> bool:
    return bool(abs(transform - IDENTITY).max() < 1e-14)


def decompose(transform: Array) -> tuple[Array, Array, Array]:
    """Any placement as a rigid one, after a scale along the axes, after a turn. A link holds the first two."""
    linear, rigid, turn = transform[:3, :3], transform.copy(), np.eye(4)
    scale = np.linalg.norm(linear, axis=0)
    outer = linear / scale
    if abs(outer.T @ outer - np.eye(3)).max() > 1e-13:
        outer, scale, inner = np.linalg.svd(linear)
        sign = np.sign(np.linalg.det(inner))
        outer, turn[:3, :3] = outer * sign, inner * sign
    if np.linalg.det(outer) < 0:
        outer, scale = outer * [-1, 1, 1], scale * [-1, 1, 1]
    rigid[:3, :3] = outer
    return rigid, np.where(abs(abs(scale) - 1) < 1e-13, np.sign(scale), scale), turn
