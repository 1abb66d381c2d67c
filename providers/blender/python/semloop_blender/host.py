"""The protocol's calls, for a Blender that only semloop works in."""

import json
import uuid
from collections.abc import Hashable
from pathlib import Path

import bpy

from semloop_bridge import Json, RefusalError

from . import cameras, files, materials
from .blocks import DOCUMENT, Block
from .catalogue import Catalogue
from .edits import Editor
from .readings import Reader

_OLDEST = (3, 4)


class BlenderHost:
    def __init__(self) -> None:
        if bpy.app.version < _OLDEST:
            raise RuntimeError(f"semloop needs Blender 3.4 or later, and this is {bpy.app.version_string}")
        self._editor: Editor | None = None
        self._forget()

    def _forget(self) -> None:
        """For when the document is another."""
        self._known: Catalogue | None = None
        self._remembered: dict[Hashable, int] = {}
        self._reported: dict[int, Json] = {}
        self._suspects: set[int] | None = None
        """What may have changed since the last report; None if anything may."""
        self._natives: set[int] = set()

    def _scene(self) -> Block:
        """The scene that was worked in before, else the active one."""
        marked = [scene for scene in (bpy.context.scene, *bpy.data.scenes) if DOCUMENT in scene and not scene.library]
        if not marked:
            bpy.context.scene[DOCUMENT] = uuid.uuid4().hex
        return marked[0] if marked else bpy.context.scene

    @property
    def _catalogue(self) -> Catalogue:
        if self._known is None:
            self._known = Catalogue(self._scene(), self._remembered)
        return self._known

    def _open_editor(self) -> Editor:
        if self._editor is None:
            raise RefusalError("invalid_argument", "no transaction is open")
        return self._editor

    def descriptor(self) -> Json:
        declared: Json = json.loads(Path(__file__).with_name("descriptor.json").read_text())
        return declared | {"host_version": f"Blender {bpy.app.version_string}"}

    def reset(self) -> None:
        self._editor = None
        self._forget()
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        bpy.context.scene.unit_settings.length_unit = "MILLIMETERS"

    def load(self, operations: list[Json], shapes: dict[str, Json]) -> None:
        editor = Editor(self._catalogue)
        editor.apply(operations, shapes)
        editor.journal.commit()
        self._suspects = None

    def begin(self, label: str) -> None:
        self._editor = Editor(self._catalogue)

    def apply(self, operations: list[Json], shapes: dict[str, Json]) -> None:
        editor = self._open_editor()
        try:
            editor.apply(operations, shapes)
        finally:
            self._suspect(editor.touched)
            editor.touched.clear()

    def _suspect(self, ids: set[int]) -> None:
        if self._suspects is not None:
            self._suspects |= ids

    def commit(self) -> None:
        editor, self._editor = self._open_editor(), None
        editor.journal.commit()

    def abort(self) -> None:
        editor, self._editor = self._editor, None
        if editor is not None:
            editor.journal.abort()
            self._known, self._suspects = None, None

    def changes(self, next_id: int = 1) -> Json:
        """Blender's own notices miss deletions and disabled objects, so what may have changed is read and compared.

        An object with a `native` can follow any other, through a modifier, a constraint or its parent.
        """
        self._catalogue.number(next_id)
        blocks = self._catalogue.blocks
        ids = {*blocks, *self._reported} if self._suspects is None else self._suspects | self._natives
        self._suspects = set()
        present = [it for it in self.read(sorted(ids)) if it != self._reported.get(it["id"])]
        absent = [id for id in ids if id not in blocks]
        for id in absent:
            self._reported.pop(id, None)
        self._reported |= {it["id"]: it for it in present}
        self._natives = {id for id in ids if "native" in self._reported.get(id, ())}
        return {"present": present, "absent": absent}

    def read(self, ids: list[int]) -> list[Json]:
        reader = Reader(self._catalogue)
        return [reader.reading(id) for id in ids if id in self._catalogue.blocks]

    def scan(self, next_id: int = 1) -> list[Json]:
        if self._editor is None:
            self._known = None
        self._catalogue.number(next_id)
        readings = self.read(sorted(self._catalogue.blocks))
        # The engine may or may not take a scan in, so whatever it shows to be new is reported once more.
        found = {it["id"]: it for it in readings}
        for id in found.keys() | self._reported.keys():
            if found.get(id) != self._reported.get(id):
                self._reported[id] = {}
                self._suspect({id})
        return readings

    def shape(self, id: int) -> Json:
        return Reader(self._catalogue).facets(self._catalogue[id])

    def set_tables(self, **tables: Json) -> None:
        catalogue, journal = self._catalogue, self._open_editor().journal
        for name, row in tables.get("materials", {}).items():
            materials.set_row(name, row, tables.get("images", {}), catalogue.document, catalogue.unit, journal)
        for name, view in tables.get("scenes", {}).items():
            cameras.set_row(name, view, catalogue, journal)
        if "camera" in tables:
            cameras.set_row(None, tables["camera"], catalogue, journal)

    def tables(self) -> Json:
        return {"materials": materials.rows(self._catalogue.document), **cameras.rows(self._catalogue)}

    def open_document(self, bytes: str, path: str | None) -> None:
        self._editor = None
        self._forget()
        files.open_bytes(bytes)

    def save_document(self) -> str:
        return files.save_bytes()

    def export(self, format: str, ids: list[int]) -> str:
        return files.export_glb(self._catalogue, ids)
