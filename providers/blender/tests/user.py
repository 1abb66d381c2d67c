"""A scripted user in Blender's window. It runs the numbered files in a folder, one between two rounds of events."""

import json
import sys
import traceback
from pathlib import Path

import bpy

folder, count = Path(sys.argv[-1]), 1
bpy.context.preferences.view.show_splash = False
bpy.context.preferences.system.viewport_aa = "OFF"


def tick():
    global count
    if (file := folder / f"{count}.py").exists():
        count += 1
        names = {"result": None}
        try:
            exec(file.read_text(), names)
            outcome = json.dumps({"result": names["result"]})
        except Exception:
            outcome = json.dumps({"error": traceback.format_exc()})
        (folder / "answer").write_text(outcome)
        (folder / "answer").rename(file.with_suffix(".json"))
    return 0.03


bpy.app.timers.register(tick, persistent=True)
