"""Booleans. OpenCASCADE reports success for some wrong results, so each is validated and measured."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
from OCP.BRepAlgoAPI import BRepAlgoAPI_Common, BRepAlgoAPI_Cut, BRepAlgoAPI_Fuse
from OCP.collections import List_TopoDS_Shape
from OCP.ShapeUpgrade import ShapeUpgrade_UnifySameDomain
from OCP.TopoDS import TopoDS_Shape

import topology
from bodies import ExactBody
from semloop_bridge import Placement, RefusalError
from semloop_figures import matrix

_ALGORITHMS = {"union": BRepAlgoAPI_Fuse, "difference": BRepAlgoAPI_Cut, "intersect": BRepAlgoAPI_Common}
_HINT = "Surfaces that only graze each other are the usual cause: move one a little, so that they clearly cross."


def combine(
    target: ExactBody, placement: Placement, operation: str, tools: list[tuple[ExactBody, Placement]]
) -> ExactBody:
    into_target = np.linalg.inv(matrix(placement))
    shapes = [topology.placed(tool.copy(), into_target @ matrix(at)) for tool, at in tools]
    noise = max(target.noise, *(tool.noise for tool, _ in tools))
    result = _body(operation, [target.copy()], shapes, noise)
    if not math.isclose(result.area, target.area, rel_tol=1e-6):
        return result
    slack = (4 * noise + 1e-9) * min(tool.area for tool, _ in tools)
    return target if math.isclose(result.volume, target.volume, rel_tol=1e-12, abs_tol=slack) else result


def run(operation: str, targets: Iterable[TopoDS_Shape], tools: Iterable[TopoDS_Shape], noise: float) -> TopoDS_Shape:
    """The valid solids that a boolean gives. Faces within `noise` of each other count as flush."""
    return _body(operation, targets, tools, noise).shape


def _body(operation: str, targets: Iterable[TopoDS_Shape], tools: Iterable[TopoDS_Shape], noise: float) -> ExactBody:
    algorithm = _ALGORITHMS[operation]()
    algorithm.SetArguments(listed(targets))
    algorithm.SetTools(listed(tools))
    algorithm.SetFuzzyValue(4 * noise)
    algorithm.SetToFillHistory(False)
    algorithm.Build()
    if not algorithm.IsDone():
        raise RefusalError("invalid_geometry", f"OpenCASCADE cannot work out this {operation}", _HINT)
    solids = topology.parts(algorithm.Shape(), topology.SOLID)
    if not solids:
        raise RefusalError("invalid_geometry", f"nothing would be left after the {operation}")
    shape = topology.compound(solids)
    result = ExactBody.of(merge_faces(shape, noise), noise) if topology.is_valid(shape) else None
    if result is None or min(result.volumes) <= 0:
        raise RefusalError("invalid_geometry", f"OpenCASCADE gives no valid solid for this {operation}", _HINT)
    return result


def merge_faces(shape: TopoDS_Shape, noise: float = 0.0) -> TopoDS_Shape:
    """Joins neighbouring faces on one surface, unless that damages the shape, as it can for two spheres."""
    merger = ShapeUpgrade_UnifySameDomain(topology.duplicate(shape), True, True, False)
    if noise:
        merger.SetLinearTolerance(4 * noise)
        merger.SetAngularTolerance(1e-4)
    try:
        merger.Build()
    except Exception:
        return shape
    merged = merger.Shape()
    if all(
        len(topology.parts(merged, kind)) == len(topology.parts(shape, kind)) for kind in (topology.FACE, topology.EDGE)
    ):
        return shape
    slack = 4 * noise * topology.area(shape) if noise else 0.0
    is_same = math.isclose(topology.volume(merged), topology.volume(shape), rel_tol=1e-8, abs_tol=slack)
    return merged if is_same and topology.is_valid(merged) else shape


def listed(shapes: Iterable[TopoDS_Shape]) -> List_TopoDS_Shape:
    result = List_TopoDS_Shape()
    for shape in shapes:
        result.Append(shape)
    return result
