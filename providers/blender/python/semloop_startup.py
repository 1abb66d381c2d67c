"""Starts semloop's add-on with Blender. `semloop host uninstall blender` removes it."""

import sys
from pathlib import Path

import bpy


def register() -> None:
    # A render job must not take the place of the Blender that a person has open.
    if not bpy.app.background:
        # Blender puts this folder on the path only after the start-up scripts.
        sys.path.append(str(Path(__file__).parent.with_name("modules")))
        from semloop_blender import addon

        addon.register()


def unregister() -> None:
    if not bpy.app.background:
        from semloop_blender import addon

        addon.unregister()
