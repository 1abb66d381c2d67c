"""The figures of bodies, and bodies outside any document."""

from __future__ import annotations

import base64
import hashlib
import tempfile
import zlib
from pathlib import Path

from adsk import core, fusion

from semloop_bridge import IDENTITY, Json, Placement

from . import space
from .api import MM_PER_CM, each, got, matrix, position

_ACCURACY, _RELATIVE_ERROR = fusion.CalculationAccuracy.VeryHighCalculationAccuracy, 1e-4


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]


def _rounded(numbers: list[float]) -> list[float]:
    return [round(number, 6) + 0.0 for number in numbers]


def signature(body: fusion.BRepBody) -> str:
    """Changes with the geometry. Unlike `revisionId`, it comes back after an undo or a recompute."""
    faces = sorted(_rounded([face.area * MM_PER_CM**2, *position(face.centroid)]) for face in each(body.faces))
    return digest([faces, sorted(_rounded(position(vertex.geometry)) for vertex in each(body.vertices))])


def center(body: fusion.BRepBody) -> list[float]:
    return position(body.getPhysicalProperties(_ACCURACY).centerOfMass)


def measures(body: fusion.BRepBody) -> Json:
    """`volume` is 0 for an open body, and `boundingBox` may be loose."""
    found, box = body.getPhysicalProperties(_ACCURACY), body.preciseBoundingBox
    volume, area = found.volume * MM_PER_CM**3 if body.isSolid else None, found.area * MM_PER_CM**2
    error = 0 if all(core.Plane.cast(face.geometry) for face in each(body.faces)) else _RELATIVE_ERROR
    gap = max((edge.tolerance for edge in each(body.edges) if edge.isTolerant), default=0) * MM_PER_CM
    return {
        "volume": volume,
        "area": area,
        "bounds": {"min": position(box.minPoint), "max": position(box.maxPoint)},
        "solids": body.lumps.count if body.isSolid else 0,
        "accuracy": {"length": gap, "area": error * area, "volume": error * (volume or 0)},
    }


def copy_of(body: fusion.BRepBody, placement: Placement = IDENTITY) -> fusion.BRepBody:
    manager = fusion.TemporaryBRepManager.get()
    copy = got(manager.copy(body), "copy the body")
    if not space.is_near(placement, IDENTITY):
        got(manager.transform(copy, matrix(placement)), "transform the body")
    return copy


def united(bodies: list[fusion.BRepBody]) -> fusion.BRepBody:
    whole, *rest = map(copy_of, bodies)
    for piece in rest:
        union = fusion.BooleanTypes.UnionBooleanType
        got(fusion.TemporaryBRepManager.get().booleanOperation(whole, piece, union), "unite the pieces")
    return whole


def pack(body: fusion.BRepBody) -> str:
    """A temporary body's native form: a compressed SMT file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "body.smt")
        got(fusion.TemporaryBRepManager.get().exportToFile([body], str(path)), "write the body")
        return base64.b64encode(zlib.compress(path.read_bytes())).decode()


def unpack(native: str) -> fusion.BRepBody:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "body.smt")
        path.write_bytes(zlib.decompress(base64.b64decode(native)))
        return united(each(got(fusion.TemporaryBRepManager.get().createFromFile(str(path)), "read the body")))
