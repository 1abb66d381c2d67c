"""STEP, IGES and BREP files. FreeCAD keeps names only on the way into or out of a document, so each gets its own."""

from __future__ import annotations

import contextlib
import tempfile
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import FreeCAD
import Import
import numpy as np
import Part

from semloop_bridge import Json, RefusalError
from semloop_figures import Array, is_rigid, matrix

from . import bodies, shapes, spatial
from .contents import Contents
from .marks import Object

# What the reader calls a shape that the file gives no name.
_PLACEHOLDERS = ("SOLID", "COMPSOLID", "COMPOUND", "SHELL", "FACE", "WIRE", "EDGE", "VERTEX", "ASSEMBLY")


@contextlib.contextmanager
def _scratch() -> Iterator[FreeCAD.Document]:
    """Its labels are not numbered, so that parts keep their names."""
    settings = FreeCAD.ParamGet("User parameter:BaseApp/Preferences/Document")
    document = FreeCAD.newDocument("SemloopExchange", hidden=True, temp=True)
    settings.SetBool("DuplicateLabels", True)
    try:
        yield document
    finally:
        settings.RemBool("DuplicateLabels")
        FreeCAD.closeDocument(document.Name)


def read(format: str, data: bytes) -> Json:
    """The `ExactFile` of the protocol."""
    damaged = RefusalError(
        "invalid_argument", f"it is not a whole {format.upper()} file", "Export it again from its source."
    )
    data, contents = data.removeprefix(b"\xef\xbb\xbf"), Contents()
    # The readers take what they can from a file that was cut short, and crash on an IGES file that lacks a section.
    if not _is_whole(format, data):
        raise damaged
    with tempfile.TemporaryDirectory() as folder, _scratch() as document:
        path = Path(folder, f"Open CASCADE.{format}")
        path.write_bytes(data)
        try:
            if format != "brep":
                Import.insert(str(path), document.Name, importHidden=True, merge=False, useLinkGroup=False, mode=0)
            # The reader that keeps names gives nothing for an IGES file of grouped faces.
            if not document.Objects:
                document.addObject("Part::Feature", "SOLID").Shape = Part.read(str(path))
        except Exception as error:  # OpenCASCADE's exceptions have no narrower base in Python.
            raise damaged from error
        found = [part for root in document.RootObjects for part in _parts(root, np.eye(4))]
        if not found or any(shape.isNull() for _, shape, _ in found):
            raise damaged
        if format == "step" and b"NEXT_ASSEMBLY_USAGE_OCCURRENCE" not in data and len(document.RootObjects) == 1:
            whole = shapes.compound(shapes.placed(shape, transform) for _, shape, transform in found)
            contents.add(_name(document.RootObjects[0]), whole, np.eye(4))
        else:
            contents.add_all(found, gathers_faces=format == "iges")
    return contents.finish()


def _is_whole(format: str, data: bytes) -> bool:
    if format == "step":
        return b"END-ISO-10303-21" in data[-4096:]
    return format == "brep" or {line[72:73] for line in data.splitlines()} >= {b"G", b"D", b"P", b"T"}


def _name(obj: Object) -> str | None:
    name = str(obj.Label)
    is_placeholder = name.rstrip("0123456789") in (*_PLACEHOLDERS, "Part__Feature", "SemloopExchange")
    return None if is_placeholder or name.startswith(("=>", "Open CASCADE")) else name


def _parts(obj: Object, outer: Array) -> Iterator[tuple[str | None, Part.Shape, Array]]:
    """Each product at each place where the assembly uses it."""
    product, transform = obj.getLinkedObject(), outer @ spatial.from_placement(obj.Placement)
    if product.isDerivedFrom("App::Part"):
        for member in product.Group:
            yield from _parts(member, transform)
    elif product.isDerivedFrom("Part::Feature"):
        yield _name(product) or _name(obj), Part.getShape(product, transform=False), transform


def _ascii(name: str) -> str:
    """IGES has nothing else. Accents are dropped, and other letters become question marks."""
    letters = (letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    return "".join(letters).encode("ascii", "replace").decode()


def write(format: str, file: Json) -> bytes:
    known = [bodies.unpack(shape["native"])[0] for shape in file["shapes"]]
    stock = [body.shape for body in known if isinstance(body, bodies.ExactBody)]
    parts = [(part["name"] or "part", stock[part["shape"]], matrix(part["placement"])) for part in file["parts"]]
    if format == "brep":
        whole = Part.Compound([shapes.placed(shape, transform) for _, shape, transform in parts])
        return str(whole.exportBrepToString()).encode()
    with tempfile.TemporaryDirectory() as folder, _scratch() as document:
        features = []
        for name, shape, transform in parts:
            feature = document.addObject("Part::Feature", "Part")
            feature.Label = _ascii(name) if format == "iges" else name
            # A use can only move and turn its product, so a mirror or a scale goes into the product itself.
            is_moved = format == "step" and len(parts) > 1 and is_rigid(transform)
            feature.Shape = _unplaced(shape if is_moved else shapes.placed(shape, transform))
            feature.Placement = spatial.to_placement(transform if is_moved else np.eye(4))
            features.append(feature)
        document.Label, path = "assembly", Path(folder, f"part.{format}")
        if format == "iges":
            # The default mode writes loose faces, and no solid.
            Part.setStaticValue("write.iges.brep.mode", 1)
        Import.export(features, str(path), exportHidden=True, legacy=format == "iges", keepPlacement=True)
        return path.read_bytes()


def _unplaced(shape: Part.Shape) -> Part.Shape:
    """A copy whose place is in its geometry, since an object's placement replaces its shape's."""
    placement, bare = shape.Placement, shape.copy()
    bare.Placement = FreeCAD.Placement()
    return bare.transformed(placement.toMatrix(), True)
