"""semloop's bridge to Blender."""
