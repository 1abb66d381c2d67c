"""The document that the bridge works in."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from adsk import core, fusion

from semloop_bridge import RefusalError

from .api import each, got


def design_of(document: core.Document) -> fusion.Design | None:
    """The active product need not be the design, and a drawing has none."""
    return next(filter(None, map(fusion.Design.cast, each(document.products))), None)


def is_parametric(design: fusion.Design) -> bool:
    return design.designType == fusion.DesignTypes.ParametricDesignType


def new_design(design_type: fusion.DesignTypes) -> fusion.Design:
    document = core.Application.get().documents.add(core.DocumentTypes.FusionDesignDocumentType)
    design = design_of(got(document, "open a new design"))
    assert design is not None
    design.designType = design_type
    return design


def active() -> core.Document | None:
    app = core.Application.get()
    return app.activeDocument if app.documents.count else None


def go_to(document: core.Document | None) -> None:
    if document and document.isValid and not document.isActive:
        got(document.activate(), "activate the document")


@contextmanager
def throwaway(design_type: fusion.DesignTypes) -> Iterator[fusion.Design]:
    before, design = active(), new_design(design_type)
    try:
        yield design
    finally:
        design.parentDocument.close(False)
        go_to(before)


def choose(wanted: str | None, bound: fusion.Design | None) -> fusion.Design:
    """The open design with this id, or else the active one. Copies share an id, so `bound` comes first."""
    documents = [bound.parentDocument] if bound and bound.isValid else []
    documents += each(core.Application.get().documents)
    # A design that is only referenced by another is open too, without a window.
    document = next((it for it in documents if it.isVisible and it.creationId == wanted), None) or active()
    design = design_of(document) if document else new_design(fusion.DesignTypes.ParametricDesignType)
    if design is None:
        raise RefusalError("host_busy", "the active document in Fusion is not a design", "Switch to a design.")
    return design
