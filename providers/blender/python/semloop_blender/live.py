"""The protocol's calls, for a Blender that a person has open."""

import uuid
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import bpy

from semloop_bridge import Json, RefusalError

from . import files, materials
from .blocks import DOCUMENT, Block, remove
from .catalogue import identity
from .host import BlenderHost


def _in_window() -> Any:
    """A timer has no window, and operators need one."""
    return bpy.context.temp_override(window=bpy.context.window_manager.windows[0])


def _has_tool_running(window: Any) -> bool:
    """Blender lists them from 4.2. Some add-ons keep one running for ever, but those make no undo steps."""
    return any("UNDO" in operator.bl_options for operator in getattr(window, "modal_operators", ()))


def _has_file_dialog(window: Any) -> bool:
    return any(getattr(area.spaces.active, "active_operator", None) for area in window.screen.areas)


def _keep_unsaved() -> None:
    """Some versions take a saved copy for a saved file, and would quit without asking. Only an undo step mends that."""
    if not bpy.data.is_dirty:
        with _in_window():
            bpy.ops.ed.undo_push(message="semloop: saved a copy")


class LiveHost(BlenderHost):
    def __init__(self) -> None:
        super().__init__()
        self._document: str | None = None
        self._scene_identity: Hashable = None
        self._label = ""
        self._last_commit = ""

    def descriptor(self) -> Json:
        return super().descriptor() | {"live": True}

    def state(self) -> list[str]:
        """Lines for the person to read."""
        return [line for line in (self._last_commit, self.busy() and "Waiting for you to finish") if line]

    def busy(self) -> str | None:
        manager = bpy.context.window_manager
        for window in manager.windows:
            active = window.view_layer.objects.active
            if active and active.mode != "OBJECT":
                return f"Blender is in {active.mode.lower().replace('_', ' ')} mode"
            if window.screen.is_animation_playing:
                return "Blender is playing an animation"
            if _has_tool_running(window) or _has_file_dialog(window):
                return "a tool or a dialog is open in Blender"
        if manager.is_interface_locked or bpy.app.is_job_running("RENDER") or bpy.app.is_job_running("OBJECT_BAKE"):
            return "Blender is rendering"
        return None

    def expect_changes(self) -> None:
        """Blender has had control, so any block may have changed or gone."""
        self._known, self._suspects = None, None

    def unbind(self) -> None:
        self._forget()
        self._scene_identity = None
        if not self._is_in_scratch:
            self._document = None

    @property
    def _is_in_scratch(self) -> bool:
        return self._document is not None and self._document.startswith(materials.SCRATCH)

    def _find(self, document: str | None) -> Block:
        """An undo can take the id off the bound scene, and a copy of a scene has its id too."""
        scenes = [scene for scene in bpy.data.scenes if not scene.library]
        bound = [scene for scene in scenes if document == self._document and identity(scene) == self._scene_identity]
        return next(iter(bound + [scene for scene in scenes if document and scene.get(DOCUMENT) == document]), None)

    def _scene(self) -> Block:
        scene = self._find(self._document)
        if scene is None:
            raise RefusalError("host_busy", "the scene that semloop works in is not open in Blender")
        self._work_in(scene, self._document)
        return scene

    def _work_in(self, scene: Block, document: str | None) -> None:
        if document != self._document:
            self._forget()
        if scene.get(DOCUMENT) != document:
            scene[DOCUMENT] = document
        self._document, self._scene_identity = document, identity(scene)

    def bind(self, document: str | None) -> Json:
        if not self._is_in_scratch:
            scene = self._find(document)
            if scene is None:
                scene = bpy.context.window_manager.windows[0].scene
                own = self._document if scene == self._find(self._document) else scene.get(DOCUMENT)
                document = own if own and self._find(own) == scene else uuid.uuid4().hex
            self._work_in(scene, document)
        name = f"{Path(bpy.data.filepath).name or 'an unsaved file'}, {self._scene().name}"
        return {"id": self._document, "name": name, "path": bpy.data.filepath or None}

    def begin(self, label: str) -> None:
        super().begin(label)
        self._label = label

    def apply(self, operations: list[Json], shapes: dict[str, Json]) -> None:
        if bpy.app.version < (4, 2):
            self._spare_selection({op["id"] for op in operations if op["op"] == "delete"})
        super().apply(operations, shapes)

    def _spare_selection(self, deleted: set[int]) -> None:
        """Where running tools are not listed, a person may be dragging what is selected. The tool would crash."""
        for layer in self._catalogue.scene.view_layers if deleted else ():
            for obj in layer.objects.selected:
                if self._catalogue.id_of(obj) in deleted:
                    message = f"{obj.name!r} is selected, and this Blender cannot say whether a tool is using it"
                    raise RefusalError("unsupported_object_type", message, "Deselect it in Blender, and retry.")

    def commit(self) -> None:
        super().commit()
        self._last_commit = self._label
        if not self._is_in_scratch:
            with _in_window():
                bpy.ops.ed.undo_push(message=f"semloop: {self._label}")

    def scratch(self, open: bool) -> None:
        """A scene of its own, which is never shown and makes no undo steps."""
        if self._is_in_scratch:
            self._drop_scratch()
        if open:
            self._work_in(bpy.data.scenes.new("semloop scratch"), materials.SCRATCH + uuid.uuid4().hex)

    def _drop_scratch(self) -> None:
        self.expect_changes()
        if scene := self._find(self._document):
            blocks = {*self._catalogue.blocks.values(), *scene.objects}
            blocks |= {it for it in bpy.data.materials if it.get(DOCUMENT) == self._document}
            data = {block.data for block in blocks if getattr(block, "data", None)}
            remove(list(blocks))
            remove([block for block in data if not block.users])
            bpy.data.scenes.remove(scene)
        self._document = None
        self.unbind()

    def reset(self) -> None:
        self._require_scratch()
        self.abort()
        self.scratch(open=True)

    def load(self, operations: list[Json], shapes: dict[str, Json]) -> None:
        self._require_scratch()
        super().load(operations, shapes)

    def _require_scratch(self) -> None:
        if not self._is_in_scratch:
            raise RefusalError("unsupported_geometry_action", "a person's scene is never emptied or rebuilt")

    def probe(self) -> list[Json]:
        editing = bpy.context.preferences.edit
        has_undo = bool(editing.use_global_undo and editing.undo_steps)
        detail = "" if has_undo else "Undo is off in the preferences. Failed edits are still taken back."
        return [{"name": "a transaction is an undo step", "passed": has_undo, "detail": detail, "required": False}]

    def open_document(self, bytes: str, path: str | None) -> None:
        if self._is_in_scratch or path is None:
            raise RefusalError("unsupported_geometry_action", "Blender holds one file, which is the person's")
        if bpy.data.filepath and Path(bpy.data.filepath).resolve() == Path(path).resolve():
            return
        if bpy.data.is_dirty:
            raise RefusalError("host_busy", "the file that is open in Blender has unsaved changes")
        with _in_window():
            files.open_file(path)

    def save_document(self) -> str:
        if bpy.data.is_dirty:
            bpy.app.timers.register(_keep_unsaved, first_interval=0.05)
        with _in_window():
            return super().save_document()
