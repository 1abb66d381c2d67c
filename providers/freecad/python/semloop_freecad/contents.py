"""Sorts what a file holds into parts, and says what was left out."""

from __future__ import annotations

import numpy as np
import Part

from semloop_bridge import IDENTITY, Json, RefusalError
from semloop_figures import Array

from . import bodies, integrals, shapes, spatial


class Contents:
    def __init__(self) -> None:
        self._shapes: list[Json] = []
        self._parts: list[Json] = []
        self._notes: list[str] = []
        self._known: dict[int, list[tuple[Part.Shape, int | None]]] = {}
        self._curves = self._faces = 0

    def add_all(self, found: list[tuple[str | None, Part.Shape, Array]], gathers_faces: bool) -> None:
        """Most programs write a solid to IGES as loose faces, so there they can be gathered into one part."""
        loose = []
        for name, shape, transform in found:
            if gathers_faces and not shape.Solids:
                loose.append(shapes.placed(shape, transform))
            else:
                self.add(name, shape, transform)
        if loose:
            self.add(None, shapes.compound(loose), np.eye(4))

    def add(self, name: str | None, shape: Part.Shape, transform: Array) -> None:
        """Adds one use of a shape."""
        alike = self._known.setdefault(shape.hashCode(), [])
        if not any(shape.isSame(other) for other, _ in alike):
            alike.append((shape, self._add_shape(name or "a part", shape)))
        index = next(index for other, index in alike if shape.isSame(other))
        if index is not None:
            self._parts.append({"name": name, "shape": index, "placement": spatial.listed(transform)})

    def finish(self) -> Json:
        if not self._parts:
            raise RefusalError("invalid_geometry", f"it holds no solid or surface, only {self._curves} curves")
        counted = ((self._curves, "curves"), (self._faces, "faces"))
        strays = [f"{count} stray {what}" for count, what in counted if count]
        notes = [f"Left out: {' and '.join(strays)}, which belong to no solid."] if strays else []
        return {"shapes": self._shapes, "parts": self._parts, "notes": notes + self._notes}

    def _add_shape(self, name: str, shape: Part.Shape) -> int | None:
        faces, solids = shape.Faces, shape.Solids
        self._curves += len(shape.getChildShapes("Edge", "Face"))
        if not faces:
            return None
        if solids:
            self._faces += len(faces) - Part.Compound(solids).countElement("Face")
        body = bodies.ExactBody.of(self._united(name, [_sound(name, it) for it in solids]) if solids else _sewn(faces))
        self._shapes.append({"native": bodies.pack(body), "measures": body.measure(IDENTITY)["measures"]})
        return len(self._shapes) - 1

    def _united(self, name: str, solids: list[Part.Shape]) -> Part.Shape:
        """Solids that overlap would count their shared volume twice."""
        boxes = [solid.BoundBox for solid in solids]
        if any(box.intersect(other) for at, box in enumerate(boxes) for other in boxes[:at]):
            united = shapes.boolean("union", solids[0], solids[1:])
            if integrals.volume(united) < sum(map(integrals.volume, solids)) * (1 - 1e-6):
                self._notes.append(f"The solids of {name} overlap, and were united.")
                return united
        return shapes.compound(solids)


def _sound(name: str, solid: Part.Shape) -> Part.Shape:
    if shapes.is_solid(solid):
        return solid
    mended = solid.copy()
    mended.fix(1e-7, 1e-7, 1)
    if not shapes.is_solid(mended):
        message = f"{name} is a broken solid that cannot be mended"
        raise RefusalError("invalid_geometry", message, "Export it again from its source.")
    return mended


def _sewn(faces: list[Part.Shape]) -> Part.Shape:
    """Solids if the faces close up; otherwise the open surface."""
    sewn = Part.Compound(faces).copy()
    sewn.sewShape(1e-3)
    if not sewn.Shells or sewn.getChildShapes("Face", "Shell") or not all(shell.isClosed() for shell in sewn.Shells):
        return sewn
    whole, *others = sorted((shapes.outward(Part.Solid(it)) for it in sewn.Shells), key=lambda solid: -solid.Volume)
    for solid in others:
        # A shell that adds nothing lies inside another, and bounds a void.
        united = shapes.boolean("union", whole, [solid])
        is_void = integrals.volume(united) < integrals.volume(whole) + 1e-6 * solid.Volume
        whole = shapes.boolean("difference", whole, [solid]) if is_void else united
    return whole if whole.isValid() else sewn
