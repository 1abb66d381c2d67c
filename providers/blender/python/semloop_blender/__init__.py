"""semloop's bridge to Blender."""

import importlib.util
import sys
from pathlib import Path

import bpy

# A Linux distribution's Blender takes its libraries from the first Python on PATH, which may be pyenv's or conda's.
if bpy.app.binary_path and importlib.util.find_spec("numpy") is None:
    _prefix = Path(bpy.app.binary_path).resolve().parents[1]
    for _folder in ("lib/python3/dist-packages", f"lib*/python3.{sys.version_info.minor}/site-packages"):
        sys.path += map(str, _prefix.glob(_folder))
