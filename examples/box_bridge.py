"""The smallest useful bridge: a kernel that makes boxes, and declares nothing else.

PYTHONPATH=providers/remote/python semloop conform --provider-command "python3 examples/box_bridge.py"
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product

from semloop_bridge import Json, MemoryHost, Placement, RefusalError, serve_pipes

Point = Sequence[float]

# A box is its eight corners, with z changing fastest. Each side lists four of them, anticlockwise from outside.
Box = list[Point]
SIDES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
NORMALS = [(-1, 0, 0), (1, 0, 0), (0, -1, 0), (0, 1, 0), (0, 0, -1), (0, 0, 1)]


def cross(a: Point, b: Point) -> Point:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def place(point: Point, placement: Placement) -> Point:
    return [sum(placement[3 * column + row] * value for column, value in enumerate([*point, 1])) for row in range(3)]


class BoxKernel:
    def descriptor(self) -> Json:
        return {
            "name": "boxes",
            "host_version": "1",
            "operations": ["box", "place", "copy", "set_properties", "delete", "restore"],
            "exact": False,
            "reports_changes": True,
            "live": False,
            "tolerance": 1e-9,
        }

    def make(self, solid: Json) -> Box:
        spans = zip(solid["box"]["origin"], solid["box"]["size"], strict=True)
        return list(product(*((low, low + size) for low, size in spans)))

    def revive(self, stored: Json) -> Box:
        return sorted(stored["mesh"]["points"])

    def combine(self, target: Box, placement: Placement, operation: str, tools: list[tuple[Box, Placement]]) -> Box:
        raise RefusalError("unsupported_geometry_action", "boxes cannot be combined")

    def reshape(self, target: Box, placement: Placement, feature: Json) -> Box:
        raise RefusalError("unsupported_geometry_action", "boxes take no features")

    def measure(self, shape: Box, placement: Placement, afresh: bool) -> Json:
        corners = [place(corner, placement) for corner in shape]
        x, y, z = ([end - start for start, end in zip(corners[0], corners[far], strict=True)] for far in (4, 2, 1))
        axes = list(zip(*corners, strict=True))
        measures = {
            "volume": abs(sum(a * b for a, b in zip(cross(x, y), z, strict=True))),
            "area": 2 * sum(math.hypot(*cross(a, b)) for a, b in ((x, y), (y, z), (z, x))),
            "bounds": {"min": [min(axis) for axis in axes], "max": [max(axis) for axis in axes]},
            "solids": 1,
            "accuracy": {"length": 0, "area": 0, "volume": 0},
        }
        return {"measures": measures, "defect": None}

    def geometry(self, shape: Box) -> Json:
        planes = [{"origin": shape[side[0]], "normal": normal} for side, normal in zip(SIDES, NORMALS, strict=True)]
        return {
            "mesh": {"points": shape, "triangles": [half for a, b, c, d in SIDES for half in ((a, b, c), (a, c, d))]},
            "faces": [{"id": id, "surface": {"plane": plane}, "deviation": 0} for id, plane in enumerate(planes)],
            "face_of": [triangle // 2 for triangle in range(12)],
        }


if __name__ == "__main__":
    serve_pipes(lambda: MemoryHost(BoxKernel()))
