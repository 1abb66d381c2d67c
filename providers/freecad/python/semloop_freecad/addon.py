"""The add-on: it listens on loopback, works on the main thread, and shows its state in the status bar."""

from __future__ import annotations

import json
from pathlib import Path

import FreeCADGui
from PySide import QtCore, QtWidgets

from semloop_bridge import Listener

from .live import LiveHost

_TICK_MS = 20

# `semloop host install` writes it.
_SETTINGS = Path(__file__).with_name("settings.json")


def start() -> None:
    window, host = FreeCADGui.getMainWindow(), LiveHost()
    listener = Listener(host, Path(json.loads(_SETTINGS.read_text(encoding="utf-8"))["address_file"]))
    label = QtWidgets.QLabel(objectName="semloop", textFormat=QtCore.Qt.PlainText)
    window.statusBar().addPermanentWidget(label)

    def tick() -> None:
        listener.poll()
        if not listener.has_engine:
            label.setText("semloop: waiting for an agent")
        elif host.busy():
            label.setText("semloop: paused while you work")
        else:
            label.setText(f"semloop: an agent is in {host.document_label or 'no document'}")

    timer = QtCore.QTimer(window, interval=_TICK_MS)
    timer.timeout.connect(tick)
    timer.start()
    QtWidgets.QApplication.instance().aboutToQuit.connect(timer.stop)
    QtWidgets.QApplication.instance().aboutToQuit.connect(lambda: listener.close())
