"""STEP, IGES and BREP files."""

from __future__ import annotations

import base64
import tempfile
import unicodedata
from pathlib import Path

from OCP.BRep import BRep_Builder
from OCP.BRepTools import BRepTools
from OCP.IFSelect import IFSelect_ReturnStatus
from OCP.IGESCAFControl import IGESCAFControl_Reader, IGESCAFControl_Writer
from OCP.IGESControl import IGESControl_Controller
from OCP.Interface import Interface_Static
from OCP.STEPCAFControl import STEPCAFControl_Reader, STEPCAFControl_Writer
from OCP.TopoDS import TopoDS_Shape

import assemblies
import topology
from bodies import ExactBody
from contents import Contents
from semloop_bridge import Json, RefusalError
from semloop_figures import matrix

_DONE = IFSelect_ReturnStatus.IFSelect_RetDone


def read(format: str, data: bytes) -> Json:
    """The `ExactFile` of the protocol."""
    damaged = RefusalError(
        "invalid_argument", f"it is not a whole {format.upper()} file", "Export it again from its source."
    )
    data = data.removeprefix(b"\xef\xbb\xbf")
    contents = Contents()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"part.{format}")
        path.write_bytes(data)
        if format == "brep":
            shape = TopoDS_Shape()
            try:
                is_read = BRepTools.Read_s(shape, str(path), BRep_Builder())
            except Exception as error:  # OpenCASCADE's exceptions have no narrower base in Python.
                raise damaged from error
            if not is_read or shape.IsNull():
                raise damaged
            contents.add(None, shape)
            return contents.finish()
        document = assemblies.new_document()
        reader = STEPCAFControl_Reader() if format == "step" else IGESCAFControl_Reader()
        # The readers take what they can from a file that was cut short.
        if not _is_whole(format, data) or reader.ReadFile(str(path)) != _DONE or not reader.Transfer(document):
            raise damaged
    if format == "step":
        assemblies.flatten(document, contents, is_assembly=b"NEXT_ASSEMBLY_USAGE_OCCURRENCE" in data)
    else:
        assemblies.gather_loose(document, contents)
    return contents.finish()


def _is_whole(format: str, data: bytes) -> bool:
    if format == "step":
        return b"END-ISO-10303-21" in data[-4096:]
    return any(line[72:73] == b"T" for line in data[-4096:].splitlines())


def _ascii(name: str) -> str:
    """IGES has nothing else. Accents are dropped, and other letters become question marks."""
    letters = (letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    return "".join(letters).encode("ascii", "replace").decode()


def write(format: str, file: Json) -> bytes:
    shapes = [ExactBody(base64.b64decode(shape["native"])).shape for shape in file["shapes"]]
    parts = [(part["name"], shapes[part["shape"]], matrix(part["placement"])) for part in file["parts"]]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"part.{format}")
        if format == "brep":
            whole = topology.compound(topology.placed(shape, transform) for _, shape, transform in parts)
            is_written = BRepTools.Write_s(whole, str(path))
        elif format == "step":
            writer = STEPCAFControl_Writer()
            is_written = writer.Transfer(assemblies.assembly(parts)) and writer.Write(str(path)) == _DONE
        else:
            IGESControl_Controller.Init_s()
            # The default mode writes loose faces, and no solid.
            Interface_Static.SetIVal_s("write.iges.brep.mode", 1)
            # The default author is the user's login name.
            Interface_Static.SetCVal_s("write.iges.header.author", "semloop")
            plain: list[assemblies.Part] = [(_ascii(name or ""), shape, transform) for name, shape, transform in parts]
            is_written = IGESCAFControl_Writer().Perform(assemblies.separate(plain), str(path))
        if not is_written:
            raise RefusalError("model_export_failed", f"OpenCASCADE cannot write these parts as {format.upper()}")
        return path.read_bytes()
