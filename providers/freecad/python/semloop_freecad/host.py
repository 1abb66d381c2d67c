"""The calls of the protocol that are the same with and without a window."""

from __future__ import annotations

import base64
import json
import tempfile
from pathlib import Path

import FreeCAD

from semloop_bridge import Json

from .session import Session


class DocumentHost:
    @property
    def session(self) -> Session:
        raise NotImplementedError

    def descriptor(self) -> Json:
        declared: Json = json.loads(Path(__file__).with_name("descriptor.json").read_text())
        return {**declared, "host_version": f"FreeCAD {'.'.join(FreeCAD.Version()[:3])}"}

    def load(self, operations: list[Json], shapes: dict[str, Json]) -> None:
        self.session.apply(operations, shapes)
        self.session.index.take_touched()

    def begin(self, label: str) -> None:
        self.session.begin(label)

    def apply(self, operations: list[Json], shapes: dict[str, Json]) -> None:
        self.session.apply(operations, shapes)

    def changes(self, next_id: int = 1) -> Json:
        return self.session.changes(next_id)

    def commit(self) -> None:
        self.session.commit()

    def abort(self) -> None:
        self.session.abort()

    def read(self, ids: list[int]) -> list[Json]:
        return self.session.read(ids)

    def scan(self, next_id: int = 1) -> list[Json]:
        return self.session.scan(next_id)

    def shape(self, id: int) -> Json:
        return self.session.reader.geometry(id)

    def save_document(self) -> str:
        return base64.b64encode(self.saved_copy()).decode()

    def saved_copy(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "copy.FCStd")
            self.session.document.saveCopy(str(path))
            return path.read_bytes()
