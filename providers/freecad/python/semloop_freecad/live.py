"""FreeCAD with a person at it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import FreeCAD
import FreeCADGui
from PySide import QtWidgets

from semloop_bridge import Json, RefusalError

from . import fcstd, worker
from .host import DocumentHost
from .session import Session


class LiveHost(DocumentHost):
    def __init__(self) -> None:
        self._bound: Session | None = None
        self._scratch: Session | None = None

    @property
    def session(self) -> Session:
        session = self._scratch or self._bound
        if session is None:
            self.bind(None)
            return self.session
        if session.index.is_closed:
            raise RefusalError("host_busy", "the FreeCAD document that semloop works in has been closed")
        return session

    @property
    def document_label(self) -> str | None:
        session = self._scratch or self._bound
        return None if session is None or session.index.is_closed else str(session.document.Label)

    def descriptor(self) -> Json:
        return {**super().descriptor(), "live": True}

    def busy(self) -> str | None:
        """A transaction of ours would commit the person's open one, half done."""
        application, documents = QtWidgets.QApplication, FreeCAD.listDocuments().values()
        if application.activeModalWidget() or application.activePopupWidget() or FreeCADGui.Control.activeDialog():
            return "a dialog, a menu or a task is open in FreeCAD"
        if any(FreeCADGui.getDocument(document.Name).getInEdit() for document in documents):
            return "an object is being edited in FreeCAD"
        is_working = FreeCAD.isRestoring() or any(it.HasPendingTransaction or it.Recomputing for it in documents)
        if is_working or FreeCAD.getActiveTransaction() or application.mouseButtons().value:
            return "a command is under way in FreeCAD"
        return None

    def bind(self, document: str | None) -> Json:
        if self._scratch is None:
            current = [] if self._bound is None or self._bound.index.is_closed else [self._bound.document]
            # Copies of a file share its id, so the one in hand comes first.
            named = (it for it in [*current, *FreeCAD.listDocuments().values()] if it.Uid == document)
            self._go_to(next(named, None) or FreeCAD.ActiveDocument or FreeCAD.newDocument())
        own = self.session.document
        return {"id": own.Uid, "name": own.Label, "path": own.FileName or None}

    def _go_to(self, document: FreeCAD.Document) -> None:
        if self._bound is not None:
            if not self._bound.index.is_closed and self._bound.document is document:
                return
            self._bound.index.close()
        self._bound = Session(document)

    def changes(self, next_id: int = 1) -> Json:
        self.session.catch_up()
        return super().changes(next_id)

    def scan(self, next_id: int = 1) -> list[Json]:
        self.session.catch_up()
        return super().scan(next_id)

    def read_file(self, format: str, bytes: str) -> Any:
        return worker.ask("read_file", format=format, bytes=bytes)

    def write_file(self, format: str, file: Json) -> Any:
        return worker.ask("write_file", format=format, file=file)

    def open_document(self, path: str) -> None:
        """A file that names code is for the person to open, since FreeCAD would run it."""
        documents = FreeCAD.listDocuments().values()
        document = next(
            (it for it in documents if it.FileName and Path(it.FileName).resolve() == Path(path).resolve()), None
        )
        if document is None:
            if fcstd.Opened(Path(path).read_bytes()).names_code():
                raise RefusalError(
                    "model_open_failed",
                    "it names Python code, which FreeCAD would run on opening it",
                    "Ask the person to open it, and try again. Without `--live`, semloop opens it and runs nothing.",
                )
            document = FreeCAD.openDocument(path)
        FreeCAD.setActiveDocument(document.Name)
        FreeCADGui.setActiveDocument(document.Name)
        self._go_to(document)

    def scratch(self, open: bool) -> None:
        if self._scratch is not None:
            old, self._scratch = self._scratch, None
            old.abort()
            old.index.close()
            if not old.index.is_closed:
                FreeCAD.closeDocument(old.document.Name)
        if open:
            active = FreeCAD.ActiveDocument
            self._scratch = Session(FreeCAD.newDocument("SemloopScratch", hidden=True, temp=True))
            if active is not None:
                FreeCAD.setActiveDocument(active.Name)

    def reset(self) -> None:
        self._require_scratch()
        self.scratch(True)

    def load(self, operations: list[Json], shapes: dict[str, Json]) -> None:
        self._require_scratch()
        super().load(operations, shapes)

    def _require_scratch(self) -> None:
        if self._scratch is None:
            raise RefusalError("unsupported_geometry_action", "a person's document is never emptied or loaded")
