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

# The user's own settings would change names, units and what is left out.
_SETTINGS: list[tuple[str, str, str, bool | int]] = [
    ("Document", "Bool", "DuplicateLabels", True),
    ("Mod/Import", "Bool", "ReduceObjects", False),
    ("Mod/Import", "Bool", "ExpandCompound", False),
    ("Mod/Import", "Bool", "UseBaseName", True),
    ("Mod/Import", "Bool", "ShowProgress", False),
    ("Mod/Part/IGES", "Int", "Unit", 0),
    ("Mod/Part/STEP", "Int", "Unit", 0),
]

# What the reader calls a shape that the file gives no name.
_PLACEHOLDERS = ("SOLID", "COMPSOLID", "COMPOUND", "SHELL", "FACE", "WIRE", "EDGE", "VERTEX", "ASSEMBLY")


@contextlib.contextmanager
def _scratch() -> Iterator[FreeCAD.Document]:
    with contextlib.ExitStack() as undo:
        for path, kind, key, value in _SETTINGS:
            group = FreeCAD.ParamGet(f"User parameter:BaseApp/Preferences/{path}")
            if key in getattr(group, f"Get{kind}s")():
                undo.callback(getattr(group, f"Set{kind}"), key, getattr(group, f"Get{kind}")(key))
            else:
                undo.callback(getattr(group, f"Rem{kind}"), key)
            getattr(group, f"Set{kind}")(key, value)
        if FreeCAD.ActiveDocument is not None:
            undo.callback(FreeCAD.setActiveDocument, FreeCAD.ActiveDocument.Name)
        document = FreeCAD.newDocument("SemloopExchange", hidden=True, temp=True)
        undo.callback(FreeCAD.closeDocument, document.Name)
        document.UndoMode = 0
        yield document


def read(format: str, data: bytes) -> Json:
    """The `ExactFile` of the protocol."""
    damaged = RefusalError(
        "invalid_argument", f"it is not a whole {format.upper()} file", "Export it again from its source."
    )
    data, contents = data.removeprefix(b"\xef\xbb\xbf"), Contents()
    # The readers take what they can from a file that was cut short.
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
    return format == "brep" or any(line[72:73] == b"T" for line in data[-4096:].splitlines())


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
