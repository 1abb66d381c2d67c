"""The Blenders that the tests use: one with no window for files and scripts, and one with a window and a user."""

import json
import os
import shutil
import subprocess
import textwrap
from pathlib import Path

from client import need, wait_until

HEADLESS = os.environ.get("SEMLOOP_BLENDER") or shutil.which("blender")
IS_MODULE = bool(HEADLESS) and Path(HEADLESS).name.startswith("python")
EXECUTABLE = shutil.which("blender") if IS_MODULE else HEADLESS
TESTS = Path(__file__).parent

_PRELUDE = f"""
import sys; sys.dont_write_bytecode = True; sys.path.insert(0, {str(TESTS)!r})
from inside import *
"""


def serve(site, doc="model.semloop"):
    need(HEADLESS, "Blender")
    return site.serve("--provider", "blender", doc=doc)


def script(site, code, opens=None, saves=None, trusting=False):
    """Runs code in a Blender that semloop has no part in, with the names in inside.py. Gives its `result`."""
    start = f"open_file({opens!r}, {trusting})" if opens else "bpy.ops.wm.read_homefile(use_empty=True)"
    end = f"save({saves!r})" if saves else ""
    file = site.root / "script.py"
    file.write_text("\n".join([_PRELUDE, "result = None", start, textwrap.dedent(code), end, "finish(result)"]))
    flags = [] if IS_MODULE else ["--background", "--factory-startup", "--python"]
    command = [need(HEADLESS, "Blender"), *flags, file]
    done = subprocess.run(command, cwd=site.root, env=site.environment, capture_output=True, text=True)
    answers = [line for line in done.stdout.splitlines() if line.startswith("result ")]
    assert answers, done.stdout[-2000:] + done.stderr[-2000:]
    return json.loads(answers[-1].removeprefix("result "))


class Window:
    """Blender's real window on a display of its own, with the add-on as `host install` leaves it."""

    def __init__(self, site):
        need(EXECUTABLE and shutil.which("Xvfb"), "Blender's executable and Xvfb")
        self._folder, self._count = site.root / "user", 0
        self._folder.mkdir()
        site.environment |= {"XDG_CONFIG_HOME": str(site.home / "config"), "SEMLOOP_BLENDER": EXECUTABLE}
        site.cli("host", "install", "blender")
        quiet = {"stderr": subprocess.DEVNULL}
        display = site.spawn("Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", stdout=subprocess.PIPE, **quiet)
        site.environment |= {"DISPLAY": f":{int(display.stdout.readline())}"}
        site.environment.pop("WAYLAND_DISPLAY", None)
        # Drawing in software is most of a test's time.
        size = ("1280", "800") if "SEMLOOP_SCREENSHOT" in os.environ else ("480", "360")
        flags = ["-noaudio", "--enable-event-simulate", "--window-geometry", "0", "0", *size]
        self._log = site.root / "blender.log"
        with self._log.open("w") as log:
            user = ["--python", TESTS / "user.py", "--", self._folder]
            self.process = site.spawn(EXECUTABLE, *flags, *user, stdout=log, stderr=log)
        self.does("clear()")

    def does(self, code):
        """Runs code on the main thread, between events, with the names in inside.py. Gives its `result`."""
        self._count += 1
        draft, answer = self._folder / "draft", self._folder / f"{self._count}.json"
        draft.write_text(_PRELUDE + textwrap.dedent(code))
        draft.rename(answer.with_suffix(".py"))
        wait_until(lambda: answer.exists() or self.process.poll() is not None, 180)
        assert answer.exists(), self._log.read_text()[-3000:]
        outcome = json.loads(answer.read_text())
        assert "result" in outcome, outcome["error"]
        return outcome["result"]

    def presses(self, *keys):
        """Real key events over the 3D view, such as `ctrl Z`."""
        for key in keys:
            self.does(f"press({key!r})")
        self.does("")
