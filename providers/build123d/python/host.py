"""What the bridge offers. It uses build123d's OpenCASCADE binding directly, which starts three times sooner."""

from __future__ import annotations

import base64
import json
from importlib.metadata import version
from pathlib import Path

import booleans
import features
import files
import meshes
import solids
from bodies import Body, ExactBody
from semloop_bridge import Json, MemoryHost, Placement, RefusalError
from semloop_meshes import OpenMesh, defect


class ExactKernel:
    def descriptor(self) -> Json:
        declared: Json = json.loads(Path(__file__).with_name("descriptor.json").read_text())
        return {**declared, "host_version": f"OpenCASCADE binding {version('cadquery-ocp-novtk')}"}

    def make(self, solid: Json) -> Body:
        ((kind, fields),) = solid.items()
        if kind == "mesh":
            return meshes.make(fields["mesh"], fields["noise"])
        return ExactBody.of(solids.make(kind, fields))

    def revive(self, stored: Json) -> Body:
        if stored["native"] is None:
            return OpenMesh(stored["mesh"], stored["noise"], defect(stored["mesh"]))
        return ExactBody(base64.b64decode(stored["native"]), stored.get("noise", 0.0))

    def combine(self, target: Body, placement: Placement, operation: str, tools: list[tuple[Body, Placement]]) -> Body:
        return booleans.combine(_solid(target), placement, operation, [(_solid(tool), at) for tool, at in tools])

    def reshape(self, target: Body, placement: Placement, feature: Json) -> Body:
        return features.reshape(_solid(target), placement, feature)

    def measure(self, shape: Body, placement: Placement, afresh: bool) -> Json:
        return shape.measure(placement, afresh)

    def geometry(self, shape: Body) -> Json:
        return shape.geometry()


def _solid(body: Body) -> ExactBody:
    if not isinstance(body, ExactBody):
        raise RefusalError("non_manifold_operand", f"a mesh cannot cut or be joined ({body.defect})")
    return body


class ExactHost(MemoryHost[Body]):
    def __init__(self) -> None:
        super().__init__(ExactKernel())

    def read_file(self, format: str, bytes: str) -> Json:
        return files.read(format, base64.b64decode(bytes))

    def write_file(self, format: str, file: Json) -> str:
        return base64.b64encode(files.write(format, file)).decode()
