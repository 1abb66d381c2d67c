"""FreeCAD for the tests: a script in it, or its real window with a scripted person."""

import functools
import json
import os
import shutil
import subprocess
import textwrap
import types
from pathlib import Path

from client import Site, need, wait_until

FLAGS = ("--provider", "freecad")

PRELUDE = """
import json, math, FreeCAD as App, Part, Sketcher
from FreeCAD import Vector
def by_label(label): return App.ActiveDocument.getObjectsByLabel(label)[0]
def of_type(kind): return [obj for obj in App.ActiveDocument.Objects if obj.TypeId == kind]
"""


@functools.cache
def console_program():
    named = os.environ.get("SEMLOOP_FREECAD") or ""
    folder = Path(named, "bin") if Path(named).is_dir() and named else None
    return need(shutil.which("freecadcmd", path=folder) if folder or not named else named, "FreeCAD")


def site_for(test):
    """A site whose FreeCAD has a user folder of its own."""
    site = Site(test, SEMLOOP_FREECAD=console_program())
    for variable in ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
        site.environment[variable] = str(site.home / "user")
    (site.home / "user").mkdir(parents=True)
    return site


def run_script(site, code):
    """Runs code in a FreeCAD of its own, and gives what it leaves in `result`."""
    script, answer = site.home / "script_of_the_test.py", site.home / "answer.json"
    answer.unlink(missing_ok=True)
    ending = f"\nopen({str(answer)!r}, 'w').write(json.dumps(globals().get('result')))"
    script.write_text(PRELUDE + textwrap.dedent(code) + ending)
    process = site.spawn(console_program(), script, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    output, _ = process.communicate()
    assert answer.exists(), output[-3000:]
    return json.loads(answer.read_text())


class Window:
    """FreeCAD on a screen of its own, with the add-on as `host install` leaves it. It lasts for a class of tests."""

    def __init__(self, test_class):
        self.site = site = site_for(types.SimpleNamespace(addCleanup=test_class.addClassCleanup))
        site.cli("host", "install", "freecad")
        xvfb = need(shutil.which("Xvfb"), "Xvfb")
        screen = site.spawn(xvfb, "-displayfd", "1", "-screen", "0", "1280x800x24", stdout=subprocess.PIPE, text=True)
        self._orders = site.home / "orders"
        self._orders.mkdir()
        site.environment |= {"DISPLAY": f":{screen.stdout.readline().strip()}", "PERSON_ORDERS": str(self._orders)}
        site.environment["QT_QPA_PLATFORM"] = "xcb"
        folder = Path(console_program()).parent
        program = need(shutil.which("freecad", path=folder) or shutil.which("FreeCAD", path=folder), "FreeCAD's window")
        self._log = site.home / "window.log"
        with self._log.open("w") as log:
            self._process = site.spawn(program, Path(__file__).with_name("person.py"), stdout=log, stderr=log)
        self.do(PRELUDE)

    def do(self, code):
        """Has the person run code on the main thread, and gives what it leaves in `result`."""
        answer, draft = self._orders / "answer", self._orders / "draft"
        draft.write_text(textwrap.dedent(code))
        draft.replace(self._orders / "order")
        wait_until(lambda: answer.exists() or self._process.poll() is not None)
        assert answer.exists(), f"FreeCAD ended:\n{self._log.read_text()[-3000:]}"
        reply = json.loads(answer.read_text())
        answer.unlink()
        assert "result" in reply, reply["error"]
        return reply["result"]

    def edit(self, code):
        """The same as one of the program's commands: an entry in the undo list, and a recompute."""
        body = textwrap.dedent(code)
        return self.do(f"doc.openTransaction('By hand')\n{body}\ndoc.recompute()\ndoc.commitTransaction()")
