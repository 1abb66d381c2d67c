"""The calls of the protocol."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from adsk import core, fusion

from semloop_bridge import Json, RefusalError

from . import bodies, documents, files, probes, readings, tables, tessellation
from .entities import Entity, survey
from .identities import Identities
from .operations import Batch
from .shapes import Shapes
from .transaction import Transaction


class _Desk:
    """A design, and what the bridge remembers about it."""

    def __init__(self, design: fusion.Design, ids_file: Path | None) -> None:
        self.design = design
        self.identities = Identities(design, ids_file)
        self.shapes = Shapes(design)
        self.entities: dict[int, Entity] = {}
        self.reported: dict[int, Json] = {}
        self.tokens: dict[int, str] = {}

    def survey(self, next_id: int | None = None) -> dict[int, Entity]:
        self.entities = survey(self.design, self.identities, next_id)
        return self.entities

    def readings(self, next_id: int | None) -> dict[int, Json]:
        found = {id: readings.reading(entity, self.shapes) for id, entity in self.survey(next_id).items()}
        self.tokens = {id: it["body"]["shape"]["token"] for id, it in found.items() if "shape" in it["body"]}
        return found


class FusionHost:
    def __init__(self, ids_folder: Path) -> None:
        self._app = core.Application.get()
        self._ids_folder = ids_folder
        self._bound: _Desk | None = None
        self._scratch: _Desk | None = None
        self._was_active: core.Document | None = None
        self._is_begun = False
        self._transaction: Transaction | None = None

    def descriptor(self) -> Json:
        declared: Json = json.loads(Path(__file__).with_name("descriptor.json").read_text())
        return {**declared, "host_version": f"Fusion {self._app.version}"}

    def busy(self) -> str | None:
        """Ending a person's command would apply their half-filled dialog."""
        if self._app.userInterface.activeCommand != "SelectCommand":
            return "a command is running in Fusion"
        edited = self._app.activeEditObject if documents.active() else None
        if edited and (fusion.Sketch.cast(edited) or fusion.Feature.cast(edited)):
            return "a sketch or a feature is being edited in Fusion"
        return None

    def bind(self, document: str | None) -> Json:
        if not self._scratch:
            design = documents.choose(document, self._bound.design if self._bound else None)
            if not (self._bound and self._bound.design.isValid and self._bound.design == design):
                self._bound = _Desk(
                    design, self._ids_folder / f"{bodies.digest(design.parentDocument.creationId)}.json"
                )
        found = self._desk().design.parentDocument
        return {"id": found.creationId, "name": found.name, "path": None}

    def scratch(self, open: bool) -> None:
        if not self._scratch:
            self._was_active = documents.active()
        elif self._scratch.design.isValid:
            self._scratch.design.parentDocument.close(False)
        self._scratch = None
        if open:
            self._scratch = _Desk(documents.new_design(fusion.DesignTypes.ParametricDesignType), None)
        else:
            documents.go_to(self._was_active)

    def reset(self) -> None:
        self._require_scratch()
        self.abort()
        self.scratch(True)

    def load(self, operations: list[Json], shapes: dict[str, Json]) -> None:
        raise RefusalError("unsupported_geometry_action", "a host with tables is filled by a transaction")

    def probe(self) -> list[Json]:
        self._require_scratch()
        return probes.run()

    def begin(self, label: str) -> None:
        design = self._desk().design
        if not documents.is_parametric(design):
            message = "this design has no timeline, and semloop edits only those that have"
            raise RefusalError("unsupported_geometry_action", message, "Turn on Capture Design History in Fusion.")
        if design.snapshots.hasPendingSnapshot:
            raise RefusalError("host_busy", "components have been moved in Fusion", "Capture or revert their position.")
        self._desk().shapes.begin()
        self._is_begun = True

    def apply(self, operations: list[Json], shapes: dict[str, Json]) -> None:
        desk = self._desk()
        with self._editing() as transaction:
            Batch(desk.design, desk.survey(), desk.shapes, transaction.require_open).run(operations, shapes)

    def set_tables(self, materials: Json | None = None, parameters: Json | None = None) -> None:
        with self._editing():
            if materials:
                tables.set_materials(self._desk().design, materials)
            tables.set_parameters(self._desk().design, parameters or {})

    def commit(self) -> None:
        try:
            if self._transaction:
                self._transaction.require_open()
                self._desk().shapes.drop_unused(self._desk().entities)
                self._transaction.commit()
                self._transaction = None
        finally:
            self.abort()

    def abort(self) -> None:
        transaction, self._transaction, self._is_begun = self._transaction, None, False
        if transaction:
            transaction.abort()
            self._desk().shapes.abort()

    def changes(self, next_id: int = 1) -> Json:
        """Fusion has no event for a change to the model, so every entity is looked at."""
        desk = self._desk()
        before, desk.reported = desk.reported, desk.readings(next_id)
        present = [reading for id, reading in desk.reported.items() if before.get(id) != reading]
        return {"present": present, "absent": sorted(before.keys() - desk.reported.keys())}

    def read(self, ids: list[int]) -> list[Json]:
        found = self._desk().readings(None)
        return [found[id] for id in ids if id in found]

    def scan(self, next_id: int = 1) -> list[Json]:
        desk = self._desk()
        desk.shapes.forget()
        desk.reported = desk.readings(next_id)
        return list(desk.reported.values())

    def shape(self, id: int) -> Json:
        desk = self._desk()
        entity = desk.entities[id]
        if not entity.thing.isValid or (shape := desk.shapes.of(entity)).token != desk.tokens[id]:
            raise RefusalError("host_busy", "a person changed a body while it was being read")
        return {**tessellation.faced_mesh(bodies.unpack(shape.native)), "native": shape.native}

    def tables(self) -> Json:
        design = self._desk().design
        return {"materials": tables.materials(design), "parameters": tables.parameters(design)}

    def read_file(self, format: str, bytes: str) -> Json:
        return files.read(format, base64.b64decode(bytes))

    def write_file(self, format: str, file: Json) -> str:
        return base64.b64encode(files.write(format, file)).decode()

    @contextmanager
    def _editing(self) -> Iterator[Transaction]:
        """Fusion's transaction starts with the first edit, so that aborting an empty one undoes nothing."""
        if not self._is_begun:
            raise RefusalError("invalid_argument", "an edit needs a transaction")
        if not self._transaction:
            self._transaction = Transaction(self._desk().design)
            self._transaction.start()
        self._transaction.require_open()
        try:
            yield self._transaction
        except RuntimeError as error:
            self._transaction.require_open()
            raise RefusalError("invalid_geometry", f"Fusion refuses: {error}", "Try other sizes.") from error
        self._transaction.require_open()
        self._transaction.require_health()

    def _require_scratch(self) -> None:
        if not self._scratch:
            raise RefusalError("unsupported_geometry_action", "that is never done in a person's design")

    def _desk(self) -> _Desk:
        desk = self._scratch or self._bound
        if not desk or not desk.design.isValid:
            raise RefusalError("host_busy", "the design has been closed in Fusion", "Open it again.")
        if not self._is_begun and documents.is_parametric(desk.design):
            # The later bodies would be taken for deleted, and new features would land in the middle.
            timeline = desk.design.timeline
            if timeline.markerPosition != timeline.count:
                raise RefusalError("host_busy", "the timeline is rolled back in Fusion", "Move its marker to the end.")
        return desk
