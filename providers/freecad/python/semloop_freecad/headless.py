"""FreeCAD as semloop's own worker, with one document."""

from __future__ import annotations

import base64
import contextlib
import tempfile
from pathlib import Path

import FreeCAD

from semloop_bridge import Json

from . import exchange, fcstd
from .host import DocumentHost
from .session import Session


class HeadlessHost(DocumentHost):
    def __init__(self) -> None:
        if int(FreeCAD.Version()[0]) < 1:
            raise SystemExit("semloop needs FreeCAD 1.0 or later")
        self._original: fcstd.Opened | None = None
        self._session = _session_for(FreeCAD.newDocument("Model"))

    @property
    def session(self) -> Session:
        return self._session

    def reset(self) -> None:
        self._switch(_session_for(FreeCAD.newDocument("Model")), None)

    def open_document(self, bytes: str) -> None:
        opened = fcstd.Opened(base64.b64decode(bytes))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "Model.FCStd")
            path.write_bytes(opened.disarmed)
            before = set(FreeCAD.listDocuments())
            try:
                document = FreeCAD.openDocument(str(path))
                opened.require_whole(document)
            except Exception as error:
                for name in set(FreeCAD.listDocuments()) - before:
                    FreeCAD.closeDocument(name)
                raise fcstd.unreadable(str(error).replace(str(path), "the file")) from error
        self._switch(_session_for(document, opened.inert), opened)

    def read_file(self, format: str, bytes: str) -> Json:
        return exchange.read(format, base64.b64decode(bytes))

    def write_file(self, format: str, file: Json) -> str:
        return base64.b64encode(exchange.write(format, file)).decode()

    def saved_copy(self) -> bytes:
        return fcstd.completed(super().saved_copy(), self.session.document, self._original)

    def _switch(self, session: Session, original: fcstd.Opened | None) -> None:
        self._session.abort()
        self._session.index.close()
        FreeCAD.closeDocument(self._session.document.Name)
        self._session, self._original = session, original


def _session_for(document: FreeCAD.Document, inert: frozenset[str] = frozenset()) -> Session:
    # A worker is ended without warning, and would leave this folder in the user's cache.
    with contextlib.suppress(OSError):
        Path(document.TransientDir).rmdir()
    return Session(document, inert)
