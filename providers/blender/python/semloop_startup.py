"""Starts semloop's add-on with Blender. `semloop host uninstall blender` removes it."""

import bpy


def register() -> None:
    # A render job must not take the place of the Blender that a person has open.
    if not bpy.app.background:
        from semloop_blender import addon

        addon.register()


def unregister() -> None:
    if not bpy.app.background:
        from semloop_blender import addon

        addon.unregister()
