"""The FreeCAD bridge without a window. `freecadcmd` imports this file, so it has no guard for `__main__`."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

from semloop_bridge import Host, serve_pipes


def make_host() -> Host:
    from semloop_freecad.headless import HeadlessHost

    return HeadlessHost()


serve_pipes(make_host)
