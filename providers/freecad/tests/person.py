"""Runs in FreeCAD's window, and does there what a test leaves in the folder PERSON_ORDERS."""

import json
import os
import traceback
from pathlib import Path

import FreeCADGui
from PySide import QtCore, QtWidgets

ORDERS = Path(os.environ["PERSON_ORDERS"])
SCOPE = {"Gui": FreeCADGui, "QtWidgets": QtWidgets}


def obey():
    if (ORDERS / "order").exists():
        code = (ORDERS / "order").read_text()
        (ORDERS / "order").unlink()
        try:
            exec(code, SCOPE)
            reply = json.dumps({"result": SCOPE.pop("result", None)})
        except Exception:
            reply = json.dumps({"error": traceback.format_exc()})
        (ORDERS / "reply").write_text(reply)
        (ORDERS / "reply").replace(ORDERS / "answer")


TIMER = QtCore.QTimer(FreeCADGui.getMainWindow(), interval=10)
TIMER.timeout.connect(obey)
TIMER.start()
