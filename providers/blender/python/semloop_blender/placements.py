"""Between semloop's placements and an object's location, rotation and scale."""

import math
from typing import Any

import bpy
import mathutils
import numpy as np

from semloop_bridge import Placement

from .blocks import Block, Journal, note_of

Matrix = Any
"""4 by 4, in doubles and in Blender's units."""

_ANCHOR = "semloop_anchor"
_ULP = 2.0**-23
_TURN_ERROR = 8 * _ULP


def millimetres_per_unit(scene: Block) -> float:
    units = scene.unit_settings
    return 1000.0 if units.system == "NONE" else 1000 * _as_typed(units.scale_length)


def _as_typed(number: float) -> float:
    """The shortest decimal that is this 32-bit float: 0.1, not 0.10000000149."""
    return float(str(np.float32(number)))


def matrix_of(placement: Placement, unit: float) -> Matrix:
    matrix = np.identity(4)
    matrix[:3] = np.reshape(placement, (4, 3)).T
    matrix[:3, 3] /= unit
    return matrix


def is_anchor(obj: Block) -> bool:
    return _ANCHOR in obj


def is_sheared(matrix: Matrix) -> bool:
    columns = matrix[:3, :3] / np.linalg.norm(matrix[:3, :3], axis=0)
    return bool(np.abs(columns.T @ columns - np.identity(3)).max() > 2 * _ULP)


def held_by(obj: Block, group: Block) -> Matrix:
    """The object's matrix in an ancestor's frame, or the scene's. `matrix_world` is stale on a disabled object."""
    matrix = np.identity(4)
    while obj is not None and obj != group:
        if obj.constraints or (obj.parent and obj.parent_type != "OBJECT"):
            frame = mathutils.Matrix() if group is None else group.matrix_world.inverted_safe()
            return np.array(frame) @ np.array(obj.matrix_world) @ matrix
        matrix = np.array(obj.matrix_basis) @ matrix
        if obj.parent:
            matrix = np.array(obj.matrix_parent_inverse) @ matrix
        obj = obj.parent
    return matrix


def read(matrix: Matrix, noted: Placement | None, unit: float) -> Placement | None:
    """The placement that was asked for while Blender holds its rounding, else Blender's own; None if it is unusable."""
    if not np.isfinite(matrix).all():
        return None
    linear, translation = matrix[:3, :3], matrix[:3, 3]
    if noted is not None:
        wanted = matrix_of(noted, unit)
        is_turned = np.abs(linear - wanted[:3, :3]) > _TURN_ERROR * np.linalg.norm(wanted[:3, :3], axis=0)
        is_moved = np.abs(translation - wanted[:3, 3]) > _ULP * np.abs(wanted[:3, 3]) + 1e-30
        if not is_turned.any():
            if not is_moved.any():
                return noted
            return noted[:9] + [
                _as_typed(at) * unit if moved else was
                for at, moved, was in zip(translation, is_moved, noted[9:], strict=True)
            ]
    left, stretches, right = np.linalg.svd(linear)
    if stretches[2] <= 1e-9 * stretches[0]:
        return None
    if stretches[0] - stretches[2] <= _TURN_ERROR * stretches[0]:
        # Left as it is, the rounding would count as a stretch, and a turned cylinder would no longer be round.
        turn, scale = left @ right, float(f"{stretches[1]:.7g}")
        whole = np.round(turn)
        linear = (whole if np.abs(turn - whole).max() < _TURN_ERROR else turn) * (
            1.0 if abs(scale - 1) < _TURN_ERROR else scale
        )
    return [*(linear.T.ravel() + 0.0).tolist(), *(_as_typed(at) * unit for at in translation)]


def set_parent(obj: Block, parent: Block, journal: Journal) -> None:
    # Setting the parent resets the inverse, so on an abort the inverse must come back last.
    inverse = obj.matrix_parent_inverse.copy()
    journal.on_abort(lambda: setattr(obj, "matrix_parent_inverse", inverse))
    journal.set(obj, parent=parent)


def write(obj: Block, group: Block, placement: Placement, unit: float, journal: Journal) -> None:
    """Puts the object under a group, or at the top, with this placement."""
    matrix, inverse = matrix_of(placement, unit), np.identity(4)
    if is_sheared(matrix):
        # Only the parent's inverse can hold a shear, and it counts only if there is a parent.
        matrix, inverse, group = inverse, matrix, group or _anchor(journal)
    set_parent(obj, group, journal)
    obj.matrix_parent_inverse = mathutils.Matrix(inverse.tolist())
    journal.set(obj, location=tuple(matrix[:3, 3]))
    linear = matrix[:3, :3]
    if (np.abs(np.array(obj.matrix_basis)[:3, :3] - linear) > _TURN_ERROR * np.linalg.norm(linear, axis=0)).any():
        _turn(obj, linear, journal)
    if note_of(obj).get("placement") != placement:
        journal.note(obj, placement=placement)


def _turn(obj: Block, linear: Matrix, journal: Journal) -> None:
    scale = np.linalg.norm(linear, axis=0)
    if np.linalg.det(linear) < 0:
        scale[np.argmin(np.diag(linear) / scale)] *= -1
    # Changing the mode converts the angles, with a loss.
    for name in ("rotation_quaternion", "rotation_axis_angle", "rotation_euler"):
        journal.keep(obj, name)
    journal.set(obj, rotation_mode="XYZ")
    obj.rotation_euler = _euler(linear / scale)
    journal.set(obj, scale=tuple(scale))


def _euler(turn: Matrix) -> tuple[float, float, float]:
    """XYZ angles, in doubles: Blender's own conversion loses half of its digits near a quarter turn about Y."""
    z = math.atan2(turn[1, 0], turn[0, 0]) if math.hypot(turn[0, 0], turn[1, 0]) > 1e-12 else 0.0
    cos, sin = math.cos(z), math.sin(z)
    rest = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ turn
    return math.atan2(-rest[1, 2], rest[1, 1]), math.atan2(-rest[2, 0], rest[0, 0]), z


def _anchor(journal: Journal) -> Block:
    """An empty at the origin, in no scene."""
    anchor = next((obj for obj in bpy.data.objects if is_anchor(obj) and not obj.library), None)
    if anchor is None:
        anchor = journal.made(bpy.data.objects.new("semloop origin", None))
        anchor[_ANCHOR], anchor.use_fake_user = 1, True
    return anchor
