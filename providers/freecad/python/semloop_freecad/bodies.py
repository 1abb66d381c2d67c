"""The geometry that the engine knows an entity by."""

from __future__ import annotations

import base64
import json
import re
import zlib
from functools import cached_property

import numpy as np
import Part

from semloop_bridge import IDENTITY, Json, Placement
from semloop_figures import Array, gaps_of, matrix, reading, uniform_scale
from semloop_meshes import OpenMesh, defect

from . import integrals, tessellation
from .extents import Extents


class ExactBody:
    """A B-rep. It is always used as read from its text, so that a restart changes no figure and no triangle."""

    def __init__(self, text: str, noise: float = 0.0) -> None:
        self.text = text
        self.noise = noise
        self._meshed: Json | None = None
        self._turned: dict[bytes, tuple[float, Array]] = {}

    @classmethod
    def of(cls, shape: Part.Shape, noise: float = 0.0) -> ExactBody:
        return cls(shape.exportBrepToString(), noise)

    @classmethod
    def steadied(cls, shape: Part.Shape) -> ExactBody:
        """Without the last digits, which FreeCAD does not keep from one opening of a file to the next."""

        def rounded(number: re.Match[str]) -> str:
            return f"{round(float(number[0]), 12) + 0.0:.13g}"

        return cls(re.sub(r"(?<!\S)-?\d+(\.\d+|(?=e))(e[-+]\d+)?", rounded, shape.exportBrepToString()))

    def copy(self) -> Part.Shape:
        """A shape of the caller's own, for algorithms that write into their input."""
        shape = Part.Shape()
        shape.importBrepFromString(self.text, False)
        return shape

    @cached_property
    def shape(self) -> Part.Shape:
        return self.copy()

    @cached_property
    def volume(self) -> float:
        return integrals.volume(self.shape)

    @cached_property
    def area(self) -> float:
        return integrals.area(self.shape)

    @cached_property
    def _solids(self) -> int:
        return len(self.shape.Solids)

    @cached_property
    def _extents(self) -> Extents:
        return Extents(self.shape)

    @cached_property
    def _gaps(self) -> tuple[float, float]:
        return gaps_of([edge.Tolerance for edge in self.shape.Edges])

    def measure(self, placement: Placement) -> Json:
        transform = matrix(placement)
        area, bounds = self._area_and_bounds(transform[:3, :3])
        growth = abs(float(np.linalg.det(transform[:3, :3])))
        gaps = (self._gaps[0] * growth ** (1 / 3), self._gaps[1] * growth ** (1 / 3))
        if not self._solids:
            return reading(None, (area, 0), bounds + transform[:3, 3], 0, gaps, "not closed: its faces enclose nothing")
        return reading(self.volume * growth, (area, 0), bounds + transform[:3, 3], self._solids, gaps, None)

    def _area_and_bounds(self, linear: Array) -> tuple[float, Array]:
        if linear.tobytes() not in self._turned:
            if len(self._turned) > 256:
                self._turned.clear()
            scale = uniform_scale(linear)
            area = integrals.area(self.shape, linear) if scale is None else self.area * scale**2
            self._turned[linear.tobytes()] = area, self._extents.under(linear)
        return self._turned[linear.tobytes()]

    def check(self) -> None:
        """Raises now if the shape cannot be measured or meshed, and keeps the triangles for `geometry`."""
        self.measure(IDENTITY)
        self._meshed = self.geometry()

    def geometry(self) -> Json:
        if self._meshed is not None:
            meshed, self._meshed = self._meshed, None
            return meshed
        low, high = self._area_and_bounds(np.eye(3))[1]
        return {**tessellation.faced_mesh(self.copy(), float(np.linalg.norm(high - low))), "noise": self.noise}


Body = ExactBody | OpenMesh


def pack(body: Body, tree: list[Json] | None = None) -> str:
    """A body as text, with the features that make it. This is a shape's `native` form."""
    content = {"brep": body.text, "tree": tree} if isinstance(body, ExactBody) else {"mesh": body.mesh}
    return base64.b64encode(zlib.compress(json.dumps({**content, "noise": body.noise}).encode(), 1)).decode()


def unpack(packed: str) -> tuple[Body, list[Json] | None]:
    content = json.loads(zlib.decompress(base64.b64decode(packed)))
    if "mesh" in content:
        return OpenMesh(content["mesh"], content["noise"], defect(content["mesh"])), None
    return ExactBody(content["brep"], content["noise"]), content["tree"]
