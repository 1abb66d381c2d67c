"""Work on plain shapes. OpenCASCADE reports success for some wrong results, so each is validated and measured."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
import Part

from semloop_bridge import RefusalError
from semloop_figures import Array, uniform_scale

from . import integrals, spatial

GRAZING_HINT = "Surfaces that only graze each other are the usual cause: move one a little, so that they clearly cross."
_METHODS = {"union": "fuse", "difference": "cut", "intersect": "common"}


def compound(shapes: Iterable[Part.Shape]) -> Part.Shape:
    """The shapes as one; a single shape as it is."""
    listed = list(shapes)
    return listed[0] if len(listed) == 1 else Part.Compound(listed)


def placed(shape: Part.Shape, transform: Array) -> Part.Shape:
    """A transformed copy. A stretch turns every surface into a spline."""
    if spatial.is_identity(transform):
        return shape
    if uniform_scale(transform) is None:
        return shape.transformGeometry(spatial.to_matrix(transform))
    return shape.transformed(spatial.to_matrix(transform), True)


def is_solid(shape: Part.Shape) -> bool:
    return not shape.isNull() and shape.isValid() and min((solid.Volume for solid in shape.Solids), default=0) > 0


def is_sound(shape: Part.Shape) -> bool:
    """Whether a shape is valid solids that do not pass through themselves."""
    if not is_solid(shape):
        return False
    try:
        for solid in shape.Solids:
            solid.check(True)
    except ValueError as faults:
        # The other faults of this check, such as a surface that is only continuous, are harmless.
        return "SelfIntersect" not in str(faults)
    return True


def outward(solid: Part.Shape) -> Part.Shape:
    return solid if solid.Volume > 0 else Part.Solid(Part.Compound([shell.reversed() for shell in solid.Shells]))


def boolean(operation: str, target: Part.Shape, tools: list[Part.Shape], noise: float = 0.0) -> Part.Shape:
    """The valid solids that a boolean gives. Faces within `noise` of each other count as flush."""
    try:
        result = getattr(target.copy(), _METHODS[operation])([tool.copy() for tool in tools], 4 * noise)
    except (Part.OCCError, ValueError, RuntimeError) as error:
        raise RefusalError("invalid_geometry", f"FreeCAD cannot work out this {operation}", GRAZING_HINT) from error
    require_solid(result, operation)
    return merge_faces(compound(result.Solids), noise)


def require_solid(result: Part.Shape, operation: str) -> None:
    if result.isNull() or not result.Solids:
        raise RefusalError("invalid_geometry", f"nothing would be left after the {operation}")
    if not is_solid(result):
        raise RefusalError("invalid_geometry", f"FreeCAD gives no valid solid for this {operation}", GRAZING_HINT)


def counts(shape: Part.Shape) -> tuple[int, int]:
    return shape.countElement("Face"), shape.countElement("Edge")


def merge_faces(shape: Part.Shape, noise: float = 0.0) -> Part.Shape:
    """Joins neighbouring faces on one surface, unless that damages the shape, as it can for two spheres."""
    if shape.isNull():
        return shape
    merger = Part.ShapeUpgrade.UnifySameDomain(shape.copy(), True, True, False)
    if noise:
        merger.setLinearTolerance(4 * noise)
        merger.setAngularTolerance(1e-4)
    try:
        merger.build()
    except Exception:  # OpenCASCADE's exceptions have no narrower base in Python.
        return shape
    merged = merger.shape()
    return merged if counts(merged) != counts(shape) and holds_the_same(merged, shape, noise) else shape


def holds_the_same(candidate: Part.Shape, shape: Part.Shape, noise: float = 0.0) -> bool:
    slack = 4 * noise * shape.Area if noise else 0.0
    return is_solid(candidate) and math.isclose(
        integrals.volume(candidate), integrals.volume(shape), rel_tol=1e-8, abs_tol=slack
    )


def face_marks(shape: Part.Shape) -> Array:
    """Each face's centre and size, by which it is found in another reading of the shape."""
    return np.array([[*face.CenterOfMass, math.sqrt(abs(face.Area))] for face in shape.Faces]).reshape(-1, 4)


def is_alike(one: Part.Shape, two: Part.Shape) -> bool:
    """Whether two shapes are the same, apart from order and from the drift that saving or recomputing brings."""
    if counts(one) != counts(two) or len(one.Solids) != len(two.Solids):
        return False
    corners = [np.array([[*vertex.Point, 0] for vertex in shape.Vertexes]).reshape(-1, 4) for shape in (one, two)]
    # Sorting along skew directions, in which no two points tie, pairs the points off.
    skew = np.sqrt([[2, 3, 5, 7], [11, 1, 6, 13], [1, 17, 2, 3]]).T * [1, -1, 1] / 5

    def agree(first: Array, second: Array) -> bool:
        return first.shape == second.shape and np.allclose(
            np.sort(first @ skew, axis=0), np.sort(second @ skew, axis=0), rtol=1e-12, atol=3e-7
        )

    return agree(*corners) and agree(face_marks(one), face_marks(two))
