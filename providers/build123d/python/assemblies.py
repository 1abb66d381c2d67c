"""Names and placements in STEP and IGES, through OpenCASCADE's document framework."""

from __future__ import annotations

import numpy as np
from OCP.collections import Sequence_TDF_Label
from OCP.TCollection import TCollection_ExtendedString
from OCP.TDataStd import TDataStd_Name
from OCP.TDF import TDF_Label
from OCP.TDocStd import TDocStd_Document
from OCP.TopLoc import TopLoc_Location
from OCP.TopoDS import TopoDS_Shape
from OCP.XCAFDoc import XCAFDoc_DocumentTool, XCAFDoc_ShapeTool, XCAFDoc_Volume

import topology
from contents import Contents
from semloop_figures import Array, is_rigid

Part = tuple[str | None, TopoDS_Shape, Array]

# What the reader calls a shape that the file gives no name.
_PLACEHOLDERS = ("SOLID", "COMPSOLID", "COMPOUND", "SHELL", "FACE", "WIRE", "EDGE", "VERTEX", "ASSEMBLY")


def new_document() -> TDocStd_Document:
    document = TDocStd_Document(TCollection_ExtendedString("XCAF"))
    XCAFDoc_DocumentTool.SetLengthUnit_s(document, 0.001)
    return document


def _listed(labels: Sequence_TDF_Label) -> list[TDF_Label]:
    return [labels.Value(index) for index in range(1, labels.Length() + 1)]


def _roots(document: TDocStd_Document) -> list[TDF_Label]:
    labels = Sequence_TDF_Label()
    XCAFDoc_DocumentTool.ShapeTool_s(document.Main()).GetFreeShapes(labels)
    return _listed(labels)


def _components(assembly: TDF_Label) -> list[tuple[TDF_Label, TDF_Label]]:
    """Each use in an assembly, with the product that it uses."""
    uses = Sequence_TDF_Label()
    XCAFDoc_ShapeTool.GetComponents_s(assembly, uses)
    pairs = [(use, TDF_Label()) for use in _listed(uses)]
    return [(use, product) for use, product in pairs if XCAFDoc_ShapeTool.GetReferredShape_s(use, product)]


def _name(label: TDF_Label) -> str | None:
    attribute = TDataStd_Name()
    if not (label.IsAttribute(TDataStd_Name.GetID_s()) and label.FindAttribute(TDataStd_Name.GetID_s(), attribute)):
        return None
    name = attribute.Get().ToExtString()
    return None if name in _PLACEHOLDERS or name.startswith(("=>", "Open CASCADE STEP translator")) else name


def _recorded_volume(label: TDF_Label) -> float | None:
    attribute = XCAFDoc_Volume()
    is_recorded = label.IsAttribute(XCAFDoc_Volume.GetID_s()) and label.FindAttribute(
        XCAFDoc_Volume.GetID_s(), attribute
    )
    return attribute.Get() if is_recorded else None


def _is_one_product(components: list[tuple[TDF_Label, TDF_Label]]) -> bool:
    """The reader shows a product's solid, curves and loose faces as if they were an assembly."""
    if any(_name(product) or not XCAFDoc_ShapeTool.GetLocation_s(use).IsIdentity() for use, product in components):
        return False
    return sum(bool(topology.parts(XCAFDoc_ShapeTool.GetShape_s(use), topology.SOLID)) for use, _ in components) <= 1


def flatten(document: TDocStd_Document, contents: Contents, is_assembly: bool) -> None:
    """Adds each product at each place where the assembly uses it."""

    def visit(label: TDF_Label, name: str | None, location: TopLoc_Location) -> None:
        components = _components(label) if is_assembly else []
        if components and not _is_one_product(components):
            for use, product in components:
                visit(product, _name(product) or _name(use), location * XCAFDoc_ShapeTool.GetLocation_s(use))
        else:
            contents.add(name, XCAFDoc_ShapeTool.GetShape_s(label).Moved(location), _recorded_volume(label))

    for root in _roots(document):
        visit(root, _name(root), TopLoc_Location())


def gather_loose(document: TDocStd_Document, contents: Contents) -> None:
    """Adds each solid as a part, and all loose faces as one, which is how most programs write a solid to IGES."""
    loose = []
    for root in _roots(document):
        shape = XCAFDoc_ShapeTool.GetShape_s(root)
        if topology.parts(shape, topology.SOLID):
            contents.add(_name(root), shape)
        else:
            loose.append(shape)
    if loose:
        contents.add(None, topology.compound(loose))


def _set_name(label: TDF_Label, name: str | None) -> None:
    TDataStd_Name.Set_s(label, TCollection_ExtendedString(name or "part", True))


def separate(parts: list[Part]) -> TDocStd_Document:
    """A document with each part in its place, and no assembly."""
    document = new_document()
    for name, shape, transform in parts:
        _set_name(
            XCAFDoc_DocumentTool.ShapeTool_s(document.Main()).AddShape(
                topology.duplicate(topology.placed(shape, transform)), False
            ),
            name,
        )
    return document


def assembly(parts: list[Part]) -> TDocStd_Document:
    """A document in which copies of one name share a product."""
    if len(parts) == 1:
        return separate(parts)
    document = new_document()
    tool = XCAFDoc_DocumentTool.ShapeTool_s(document.Main())
    root = tool.NewShape()
    _set_name(root, "assembly")
    products: dict[tuple[str | None, int, bytes], TDF_Label] = {}
    for name, shape, transform in parts:
        # A use can only move and turn its product, so a mirror or a scale goes into the product itself.
        baked, moved = (np.eye(4), transform) if is_rigid(transform) else (transform, np.eye(4))
        key = (name, id(shape), baked.tobytes())
        if key not in products:
            products[key] = tool.AddShape(topology.duplicate(topology.placed(shape, baked)), False)
            _set_name(products[key], name)
        _set_name(tool.AddComponent(root, products[key], topology.location(moved)), name)
    tool.UpdateAssemblies()
    return document
