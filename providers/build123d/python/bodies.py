"""The two kinds of shape that entities hold, and their figures."""

from __future__ import annotations

import base64
import io
from functools import cached_property

import numpy as np
from OCP.BinTools import BinTools, BinTools_FormatVersion
from OCP.BRep import BRep_Tool
from OCP.TopoDS import TopoDS, TopoDS_Shape

import tessellation
import topology
from semloop_bridge import Json, Placement
from semloop_figures import Array, gaps_of, matrix, reading, uniform_scale
from semloop_meshes import OpenMesh


class ExactBody:
    """A B-rep. It is always used as read from its stored bytes, so that a restart changes no result."""

    def __init__(self, native: bytes, noise: float = 0.0) -> None:
        self.native = native
        self.noise = noise
        self._turned: dict[bytes, tuple[tuple[float, float], Array]] = {}

    @classmethod
    def of(cls, shape: TopoDS_Shape, noise: float = 0.0) -> ExactBody:
        stream = io.BytesIO()
        BinTools.Write_s(shape, stream, False, False, BinTools_FormatVersion.BinTools_FormatVersion_VERSION_3)
        return cls(stream.getvalue(), noise)

    def copy(self) -> TopoDS_Shape:
        """A shape of the caller's own, for algorithms that write into their input."""
        shape = TopoDS_Shape()
        BinTools.Read_s(shape, io.BytesIO(self.native))
        return shape

    @cached_property
    def shape(self) -> TopoDS_Shape:
        return self.copy()

    @cached_property
    def _is_plain(self) -> bool:
        # Where faces leave gaps, the two rules of integration differ by more than rounding.
        return not any(self._gaps) and topology.is_plain(self.shape)

    @cached_property
    def volumes(self) -> list[float]:
        return topology.volumes(self.shape, self._is_plain)

    @property
    def volume(self) -> float:
        return sum(self.volumes)

    @cached_property
    def _surface(self) -> tuple[float, float]:
        return (topology.area(self.shape, True), 0.0) if self._is_plain else topology.area_and_error(self.shape)

    @property
    def area(self) -> float:
        return self._surface[0]

    @cached_property
    def _gaps(self) -> tuple[float, float]:
        gaps = [BRep_Tool.Tolerance_s(TopoDS.Edge(edge)) for edge in topology.parts(self.shape, topology.EDGE)]
        return gaps_of(gaps)

    def measure(self, placement: Placement, afresh: bool = False) -> Json:
        if afresh:
            return ExactBody(self.native).measure(placement)
        transform = matrix(placement)
        offset = transform[:3, 3].copy()
        transform[:3, 3] = 0
        if transform.tobytes() not in self._turned:
            if len(self._turned) > 256:
                self._turned.clear()
            self._turned[transform.tobytes()] = self._area_and_bounds(transform)
        area, bounds = self._turned[transform.tobytes()]
        growth = abs(float(np.linalg.det(transform)))
        gaps = (self._gaps[0] * growth ** (1 / 3), self._gaps[1] * growth ** (1 / 3))
        if not self.volumes:
            return reading(None, area, bounds + offset, 0, gaps, "not closed: its faces enclose nothing")
        return reading(self.volume * growth, area, bounds + offset, len(self.volumes), gaps, None)

    def _area_and_bounds(self, linear: Array) -> tuple[tuple[float, float], Array]:
        scale = uniform_scale(linear)
        if scale is not None:
            turned = np.diag([1 / scale] * 3 + [1]) @ linear
            area, error = self._surface
            return (area * scale**2, error * scale**2), topology.bounds(topology.placed(self.shape, turned)) * scale
        # The extent along a row of the matrix is exact, where the bounds of a stretched spline would be loose.
        extents = []
        for row in linear[:3, :3]:
            turn = np.eye(4)
            turn[:3, :3] = np.linalg.svd(row[None, :])[2]
            turn[0, :3] = row / np.linalg.norm(row)
            extents.append(topology.bounds(topology.placed(self.shape, turn))[:, 0] * np.linalg.norm(row))
        return topology.area_and_error(topology.placed(self.shape, linear)), np.array(extents).T

    def geometry(self) -> Json:
        return {**tessellation.faced_mesh(self.copy()), "native": self.encoded(), "noise": self.noise}

    def encoded(self) -> str:
        return base64.b64encode(self.native).decode()


Body = ExactBody | OpenMesh
