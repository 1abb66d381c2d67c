"""The headless Blender bridge, for a Python that has `bpy` or for `blender --background --python`."""

import os
import sys
from pathlib import Path


def main() -> None:
    # Neither an isolated Python nor Blender puts this folder on the path.
    sys.path.insert(0, str(Path(__file__).parent))
    # As a module, Blender would load this user's preferences and start their scripts. This folder has neither.
    for kind in ("CONFIG", "SCRIPTS", "EXTENSIONS"):
        os.environ[f"BLENDER_USER_{kind}"] = str(Path(__file__).parent)
    from semloop_bridge import Host, serve_pipes

    def make_host() -> Host:
        from semloop_blender.host import BlenderHost

        return BlenderHost()

    serve_pipes(make_host)


if __name__ == "__main__":
    main()
