"""The add-on: a timer that answers the engine on the main thread, and a panel that shows its state."""

import atexit
import json
from pathlib import Path
from typing import Any

import bpy

from semloop_bridge import Listener

from .live import LiveHost

_BUSY_TICK_S = 0.02
_IDLE_TICK_S = 0.2


class _Service:
    def __init__(self) -> None:
        self.host = LiveHost()
        self.listener: Listener | None = None
        self._shown: list[str] = []

    def start(self) -> None:
        address_file = Path(json.loads(Path(__file__).with_name("address.json").read_text(encoding="utf-8")))
        self.listener = Listener(self.host, address_file)

    def stop(self) -> None:
        if self.listener is not None:
            self.listener.close()
            self.listener = None

    def state(self) -> list[str]:
        if self.listener is None:
            return ["Stopped"]
        if not self.listener.has_engine:
            return ["Waiting for semloop"]
        return ["Connected", *self.host.state()]

    def tick(self) -> float:
        if self.listener is not None:
            self.host.expect_changes()
            self.listener.poll()
        if self._shown != (state := self.state()):
            self._shown = state
            for window in bpy.context.window_manager.windows:
                for area in window.screen.areas:
                    area.tag_redraw()
        return _BUSY_TICK_S if self.listener and self.listener.has_engine else _IDLE_TICK_S


_service = _Service()
# Blender knows a timer by the very object that it was given.
_tick = _service.tick


class SemloopToggle(bpy.types.Operator):
    """Let semloop work in this Blender, or stop it"""

    bl_idname = "wm.semloop_toggle"
    bl_label = "Start or stop semloop"

    def execute(self, context: Any) -> set[str]:
        (_service.stop if _service.listener else _service.start)()
        return {"FINISHED"}


class SemloopPanel(bpy.types.Panel):
    bl_idname = "VIEW3D_PT_semloop"
    bl_label = bl_category = "semloop"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"

    def draw(self, context: Any) -> None:
        for line in _service.state():
            self.layout.label(text=line, translate=False)
        self.layout.operator(SemloopToggle.bl_idname, text="Stop" if _service.listener else "Start")


def _draw_status(bar: Any, context: Any) -> None:
    if _service.listener and _service.listener.has_engine:
        bar.layout.label(text=f"semloop: {' | '.join(_service.state())}", icon="LINKED", translate=False)


def _on_load(*_: object) -> None:
    _service.host.unbind()


def register() -> None:
    bpy.utils.register_class(SemloopToggle)
    bpy.utils.register_class(SemloopPanel)
    bpy.types.STATUSBAR_HT_header.append(_draw_status)
    # Loading a file drops the handlers and timers that are not marked to persist.
    bpy.app.handlers.load_pre.append(bpy.app.handlers.persistent(_on_load))
    bpy.app.timers.register(_tick, persistent=True)
    atexit.register(_service.stop)
    _service.start()


def unregister() -> None:
    _service.stop()
    bpy.app.timers.unregister(_tick)
    bpy.app.handlers.load_pre.remove(_on_load)
    bpy.types.STATUSBAR_HT_header.remove(_draw_status)
    bpy.utils.unregister_class(SemloopPanel)
    bpy.utils.unregister_class(SemloopToggle)
