"""Booleans, as FreeCAD's own objects."""

from __future__ import annotations

import math

from semloop_bridge import RefusalError

from . import integrals, shapes
from .bodies import ExactBody
from .makers import refined
from .marks import Object
from .workshop import Workshop, shape_of


def combine(
    shop: Workshop, target: Object, before: ExactBody, operation: str, tools: list[Object], noise: float
) -> Object:
    """The feature that ends the result; the target itself if nothing changes. The tools are in the target's frame."""
    area = min(shape_of(tool).Area for tool in tools)
    if noise:
        # FreeCAD's objects cannot be told how far the points of a mesh file may be off.
        result = shop.plain(shapes.boolean(operation, shape_of(target), list(map(shape_of, tools)), noise), "Solid")
        for tool in tools:
            shop.discard(tool, keep=[target])
    else:
        result = _native(shop, target, operation, tools)
    after = shape_of(result)
    if math.isclose(integrals.area(after), before.area, rel_tol=1e-6) and math.isclose(
        integrals.volume(after), before.volume, rel_tol=1e-12, abs_tol=(4 * noise + 1e-9) * area
    ):
        shop.discard(result, keep=[target])
        return target
    return result


def _native(shop: Workshop, target: Object, operation: str, tools: list[Object]) -> Object:
    if operation == "union":
        result = shop.add("Part::MultiFuse", "Union", Shapes=[target, *tools], Refine=False)
    else:
        tool = tools[0] if len(tools) == 1 else shop.add("Part::MultiFuse", "Tools", Shapes=tools, Refine=False)
        name = "Cut" if operation == "difference" else "Common"
        result = shop.add(f"Part::{name}", name, Base=target, Tool=tool, Refine=False)
    if not result.isValid():
        message = f"FreeCAD cannot work out this {operation}: {result.getStatusString().strip()}"
        raise RefusalError("invalid_geometry", message, shapes.GRAZING_HINT)
    shapes.require_solid(result.Shape, operation)
    return refined(shop, result)
