"""STEP and IGES files. Fusion converts only to and from a document, so each goes through one that is thrown away."""

from __future__ import annotations

import tempfile
from pathlib import Path

from adsk import core, fusion

from semloop_bridge import IDENTITY, Json, RefusalError

from . import bodies, documents
from .api import each, got, placement_of
from .entities import contexts

_DIRECT = fusion.DesignTypes.DirectDesignType


def read(format: str, data: bytes) -> Json:
    importer = core.Application.get().importManager
    with tempfile.TemporaryDirectory() as folder, documents.throwaway(_DIRECT) as design:
        path = Path(folder, f"part.{format}")
        path.write_bytes(data)
        options = importer.createSTEPImportOptions if format == "step" else importer.createIGESImportOptions
        try:
            got(importer.importToTarget(options(str(path)), design.rootComponent), "import it")
        except RuntimeError as error:
            message = f"Fusion cannot read it as {format.upper()}: {error}"
            raise RefusalError("invalid_argument", message, "Export it again from its source.") from error
        return _contents(design)


def _contents(design: fusion.Design) -> Json:
    shapes: list[Json] = []
    parts = []
    for component in each(design.allComponents):
        is_root = component == design.rootComponent
        places = [IDENTITY] if is_root else [placement_of(it.transform2) for it in contexts(component)]
        for body in each(component.bRepBodies):
            # Fusion calls a body that has no name in the file Body1.
            is_unnamed = body.name.rstrip("0123456789") == "Body" and component.bRepBodies.count == 1 and not is_root
            name = component.name if is_unnamed else body.name
            parts += [{"name": name, "shape": len(shapes), "placement": place} for place in places]
            shapes.append({"native": bodies.pack(bodies.copy_of(body)), "measures": bodies.measures(body)})
    if not parts:
        raise RefusalError("invalid_geometry", "it holds no solid or surface")
    return {"shapes": shapes, "parts": parts}


def write(format: str, file: Json) -> bytes:
    shapes = [bodies.unpack(shape["native"]) for shape in file["shapes"]]
    with tempfile.TemporaryDirectory() as folder, documents.throwaway(_DIRECT) as design:
        for part in file["parts"]:
            placed = bodies.copy_of(shapes[part["shape"]], part["placement"])
            body = got(design.rootComponent.bRepBodies.add(placed), "add a body")
            if part["name"]:
                body.name = part["name"]
        path, exporter = Path(folder, f"part.{format}"), design.exportManager
        options = exporter.createSTEPExportOptions if format == "step" else exporter.createIGESExportOptions
        if not exporter.execute(options(str(path))):
            raise RefusalError("model_export_failed", f"Fusion cannot write these parts as {format.upper()}")
        return path.read_bytes()
