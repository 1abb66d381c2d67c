"""Calls that a FreeCAD of their own answers. A damaged file can crash a reader, and must not take a person's work."""

from __future__ import annotations

import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import FreeCAD

from semloop_bridge import PROTOCOL, RefusalError

_ENTRY = Path(__file__).parent.with_name("semloop_headless.py")
_PATIENCE_S = 300


def ask(method: str, **params: Any) -> Any:
    folder = Path(FreeCAD.getHomePath(), "bin")
    program = shutil.which("freecadcmd", path=folder) or shutil.which("FreeCADCmd", path=folder)
    if program is None:
        raise RefusalError("unsupported_geometry_action", f"files are converted by `freecadcmd`, which {folder} lacks")
    calls = [("hello", {"protocol": PROTOCOL}), (method, params)]
    lines = "".join(json.dumps({"id": id, "method": name, "params": it}) + "\n" for id, (name, it) in enumerate(calls))
    with tempfile.TemporaryDirectory() as settings:
        command = [program, "--user-cfg", f"{settings}/user.cfg", "--system-cfg", f"{settings}/system.cfg", str(_ENTRY)]
        try:
            done = subprocess.run(command, input=lines.encode(), capture_output=True, timeout=_PATIENCE_S)
        except subprocess.TimeoutExpired as error:
            raise RefusalError(
                "complexity_budget_exceeded", f"converting the file takes over {_PATIENCE_S} s"
            ) from error
    for line in done.stdout.splitlines():
        if line.startswith(b'{"id": 1,'):
            reply = json.loads(line)
            if "error" in reply:
                raise RefusalError(**reply["error"])
            return reply["result"]
    raise RefusalError("invalid_argument", "FreeCAD crashes on this file", "Export it again from its source.")
