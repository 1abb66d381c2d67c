"""Adding features to a document, and recomputing it. FreeCAD never raises for a feature that fails."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import FreeCAD
import Mesh
import numpy as np
import Part

from semloop_bridge import Json, RefusalError
from semloop_figures import Array

from . import marks, spatial
from .marks import Object


class Workshop:
    def __init__(self, document: FreeCAD.Document, inert: frozenset[str]) -> None:
        """`inert` names the objects that must not be recomputed."""
        self.document = document
        self._inert = inert
        self.was_shown: dict[tuple[str, int], bool] = {}
        """An abort does not bring back a visibility that was a transaction's first change."""

    def show(self, obj: Object, is_shown: bool) -> None:
        self.was_shown.setdefault((obj.Name, obj.ID), obj.Visibility)
        obj.Visibility = is_shown

    def add(self, kind: str, name: str, role: str = "feature", /, **values: Any) -> Object:
        """A new hidden feature, computed. It may have failed."""
        feature = marks.new(self.document, kind, name, role=role)
        for key, value in values.items():
            setattr(feature, key, value)
        # A draft is computed by its body, which shows only what is visible in it.
        feature.Visibility = kind == "PartDesign::Draft"
        if kind != "PartDesign::Draft":
            self.recompute([feature])
        return feature

    def plain(self, shape: Part.Shape, name: str) -> Object:
        """A shape that has no parameters."""
        return self.add("Part::Feature", name, Shape=shape)

    def mesh(self, mesh: Json) -> Object:
        corners = np.array(mesh["points"], dtype=float)[np.array(mesh["triangles"])]
        return self.add("Mesh::Feature", "Mesh", Mesh=Mesh.Mesh(corners.reshape(-1, 3).tolist()))

    def placed(self, feature: Object, transform: Array) -> Object:
        """A feature as seen from another frame."""
        if spatial.is_identity(transform):
            return feature
        rigid, scale, turn = spatial.decompose(transform)
        return self.add(
            "App::Link",
            "Placed",
            LinkedObject=self.placed(feature, turn),
            LinkTransform=True,
            LinkClaimChild=True,
            Placement=spatial.to_placement(rigid),
            ScaleVector=spatial.vector(scale),
        )

    def discard(self, feature: Object, keep: Iterable[Object] = ()) -> None:
        """Removes a feature that did not work out, with the inputs that only it used."""
        kept, waiting = {obj.Name for obj in keep}, [feature.Name]
        while waiting:
            obj = self.document.getObject(waiting.pop())
            if obj is not None and obj.Name not in kept and not obj.InList and marks.has_role(obj, "feature"):
                waiting += [used.Name for used in obj.OutList]
                self.document.removeObject(obj.Name)

    def recompute(self, objects: list[Object]) -> None:
        """Recomputes these, and whatever they use that is out of date."""
        if self._inert:
            asked = {obj.Name for obj in objects}
            for obj in (it for first in objects for it in [first, *first.OutListRecursive] if it.Name in self._inert):
                if any(it.Name in asked or "Touched" in it.State for it in [obj, *obj.OutListRecursive]):
                    raise RefusalError(
                        "unsupported_object_type",
                        f"{obj.Label!r} would have to be recomputed, with code or files that the document names",
                        "Open the document in FreeCAD, and use `--live`.",
                    )
        self.document.recompute(objects, True)


def shape_of(feature: Object) -> Part.Shape:
    """A feature's result; null if it failed, where FreeCAD would give its last good one."""
    if not feature.isValid():
        return Part.Shape()
    return Part.getShape(feature) if feature.TypeId == "App::Link" else feature.Shape
