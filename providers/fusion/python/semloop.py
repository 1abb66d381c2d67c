"""Fusion runs this file, which must have the name of its folder."""

import json
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
# Add-ins share one interpreter, so every module here has semloop in its name.
if str(FOLDER) not in sys.path:
    sys.path.append(str(FOLDER))

from semloop_fusion.addin import AddIn  # noqa: E402

_running: list[AddIn] = []


def run(context: object) -> None:
    stop(context)
    _running.append(AddIn(Path(json.loads((FOLDER / "address.json").read_text(encoding="utf-8")))))


def stop(context: object) -> None:
    while _running:
        _running.pop().stop()
