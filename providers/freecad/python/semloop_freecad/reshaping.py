"""Features on a solid's own edges and faces."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import Part

from semloop_bridge import Json, Placement, RefusalError
from semloop_figures import PickedEdge, matrix

from . import integrals, makers, shapes
from .bodies import ExactBody
from .marks import Object
from .spatial import vector
from .workshop import Workshop, shape_of

_TOLERANCE = 1e-6
_HINTS = {
    "shell": "The walls must be thinner than half of the solid's thinnest part.",
    "delete_faces": "Select all the faces of the feature, whose neighbours must be able to close the gap.",
}


@dataclass
class _Stock:
    """The feature to build on, its shape, and that shape as the engine knows it."""

    shop: Workshop
    feature: Object
    shape: Part.Shape
    known: ExactBody

    def faces(self, indices: list[int]) -> list[int]:
        """The engine's faces in the feature's own order, which a recompute may have changed."""
        own, known = shapes.face_marks(self.shape), shapes.face_marks(self.known.shape)
        return [int(np.linalg.norm(own - known[index], axis=1).argmin()) for index in indices]

    def edges(self, picked: list[Json]) -> list[list[int]]:
        """For each picked edge, the numbers of the feature's edges along it."""
        own = [
            (number, _ends_and_middle(edge), edge.Tolerance)
            for number, edge in enumerate(self.shape.Edges, 1)
            if not edge.Degenerated
        ]
        return [
            [number for number, (first, middle, last), gap in own if line.covers(first, middle, last, gap)]
            for line in map(PickedEdge, picked)
        ]


def _ends_and_middle(edge: Part.Edge) -> list[tuple[float, ...]]:
    first, last = edge.ParameterRange
    return [tuple(edge.valueAt(at)) for at in (first, (first + last) / 2, last)]


def reshape(shop: Workshop, feature: Object, body: ExactBody, placement: Placement, change: Json) -> Object:
    ((kind, fields),) = change.items()
    stock = _Stock(shop, feature, shape_of(feature), body)
    result = _attempt(stock, kind, fields)
    # Walls that are too thick give the solid back as it was, as a success.
    if result is None or (kind == "shell" and integrals.volume(shape_of(result)) > body.volume * (1 - 1e-9)):
        culprit = _culprit(stock, placement, kind, fields)
        hint = _HINTS.get(kind, "Try a smaller size, or fewer of them at once.")
        raise RefusalError(
            "invalid_geometry", f"FreeCAD gives no valid solid for this {kind.replace('_', ' ')}{culprit}", hint
        )
    return makers.refined(shop, result)


def _attempt(stock: _Stock, kind: str, fields: Json) -> Object | None:
    """What a failed attempt leaves in the document goes with the abort that follows."""
    try:
        result = _BUILDERS[kind](stock, fields)
    except (Part.OCCError, ValueError, RuntimeError):
        return None
    is_computed = result.isValid() and all(used.isValid() for used in result.OutList)
    return result if is_computed and shapes.is_sound(shape_of(result)) else None


def _culprit(stock: _Stock, placement: Placement, kind: str, fields: Json) -> str:
    """Names the first edge that fails even alone."""
    for edge in fields.get("edges", [])[:40]:
        if _attempt(stock, kind, {**fields, "edges": [edge]}) is None:
            ends = (matrix(placement) @ [*edge["points"][at], 1] for at in (0, -1))
            start, end = ([round(float(value), 4) for value in point[:3]] for point in ends)
            return f", at the edge from {start} to {end} mm"
    return ""


def _fillet(stock: _Stock, fields: Json) -> Object:
    first, last = fields["radius"], fields["end_radius"] or fields["radius"]
    along = stock.edges(fields["edges"])

    def sized(backwards: list[bool]) -> list[tuple[int, float, float]]:
        radii = [(last, first) if is_backwards else (first, last) for is_backwards in backwards]
        return [(number, *pair) for numbers, pair in zip(along, radii, strict=True) for number in numbers]

    result = stock.shop.add("Part::Fillet", "Fillet", Base=stock.feature, Edges=sized([False] * len(along)))
    if first != last and result.isValid():
        # FreeCAD does not say which end it takes for the start, but the larger radius lies farther from the old edge.
        backwards = [_widens(picked, result.Shape) != (last > first) for picked in fields["edges"]]
        if any(backwards):
            result.Edges = sized(backwards)
            stock.shop.recompute([result])
    return result


def _widens(picked: Json, filleted: Part.Shape) -> bool:
    points, surface = np.array(picked["points"]), Part.Compound(filleted.Shells)
    near, far = (Part.Vertex(vector(0.8 * points[end] + 0.2 * points[inner])) for end, inner in ((0, 1), (-1, -2)))
    return bool(surface.distToShape(far)[0] > surface.distToShape(near)[0])


def _chamfer(stock: _Stock, fields: Json) -> Object:
    distance = fields["distance"]
    edges = [(number, distance, distance) for numbers in stock.edges(fields["edges"]) for number in numbers]
    return stock.shop.add("Part::Chamfer", "Chamfer", Base=stock.feature, Edges=edges)


def _is_tighter_than(face: Part.Face, radius: float) -> bool:
    """Whether a face is a convex fillet that an offset of `radius` would turn inside out."""
    surface = face.Surface
    if not isinstance(surface, Part.Cylinder | Part.Sphere | Part.Toroid):
        return False
    own = surface.MinorRadius if isinstance(surface, Part.Toroid) else surface.Radius
    u_low, u_high, v_low, v_high = face.ParameterRange
    site = ((u_low + u_high) / 2, (v_low + v_high) / 2)
    bend = surface.getDN(*site, *((2, 0) if isinstance(surface, Part.Cylinder) else (0, 2)))
    return bool(own <= radius + _TOLERANCE and bend.dot(face.normalAt(*site)) < 0)


def _hollowed(shop: Workshop, feature: Object, open_faces: list[int], thickness: float) -> Object:
    values = {"Value": -thickness, "Join": "Intersection", "Mode": "Skin"}
    if open_faces:
        return shop.add(
            "Part::Thickness", "Thickness", Faces=(feature, [f"Face{at + 1}" for at in open_faces]), **values
        )
    void = shop.add("Part::Offset", "Offset", Source=feature, **values)
    return shop.add("Part::Cut", "Cut", Base=feature, Tool=void, Refine=False)


def _shell(stock: _Stock, fields: Json) -> Object:
    shop, faces = stock.shop, stock.shape.Faces
    open_faces, thickness = stock.faces(fields["open_faces"]), fields["thickness"]
    tight = [face for face in faces if _is_tighter_than(face, thickness)]
    if not tight:
        return _hollowed(shop, stock.feature, open_faces, thickness)
    # Behind a fillet that is tighter than the wall, the inner corner is as sharp as if there were no fillet.
    sharp = shop.plain(_without(stock.shape, tight), "Unfilleted")
    grown = sharp.Shape.Faces
    opened = [max(range(len(grown)), key=lambda at: grown[at].common(faces[index]).Area) for index in open_faces]
    hollow = shop.add("Part::Cut", "Hollow", Base=sharp, Tool=_hollowed(shop, sharp, opened, thickness), Refine=False)
    return shop.add("Part::Cut", "Cut", Base=stock.feature, Tool=hollow, Refine=False)


def _draft(stock: _Stock, fields: Json) -> Object:
    origin, pull = (np.array(fields["neutral"][key]) for key in ("origin", "normal"))
    return makers.draft(stock.shop, stock.feature, stock.faces(fields["faces"]), origin, pull, fields["angle"])


def _without(shape: Part.Shape, faces: list[Part.Face]) -> Part.Shape:
    healed = shape.defeaturing(faces)
    # It leaves a face that it cannot remove, as a success.
    left = shapes.face_marks(healed)
    if any(np.linalg.norm(left - mark, axis=1).min() < _TOLERANCE for mark in shapes.face_marks(Part.Compound(faces))):
        raise ValueError("a face was not removed")
    return shapes.merge_faces(shapes.compound(healed.Solids))


def _delete_faces(stock: _Stock, fields: Json) -> Object:
    shape = stock.known.copy()
    faces = shape.Faces
    return stock.shop.plain(_without(shape, [faces[index] for index in fields["faces"]]), "Defeatured")


def _offset_faces(stock: _Stock, fields: Json) -> Object:
    shape, solids = stock.known.copy(), []
    faces = shape.Faces
    for solid in shape.Solids:
        own = [faces[index] for index in fields["faces"] if any(map(faces[index].isSame, solid.Faces))]
        moved = solid.offsetFaces(tuple(own), fields["distance"]) if own else solid
        # FreeCAD crashes on making a solid of nothing.
        if moved.isNull():
            raise ValueError("nothing is left")
        solids.append(moved if moved.Solids else shapes.outward(Part.Solid(moved)))
    return stock.shop.plain(shapes.merge_faces(shapes.compound(solids)), "Offset")


_BUILDERS: dict[str, Callable[[_Stock, Json], Object]] = {
    "fillet": _fillet,
    "chamfer": _chamfer,
    "shell": _shell,
    "draft": _draft,
    "offset_faces": _offset_faces,
    "delete_faces": _delete_faces,
}
