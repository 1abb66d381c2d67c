"""Brings the socket's work to Fusion's main thread."""

from __future__ import annotations

import threading
from pathlib import Path

from adsk import core

from semloop_bridge import Listener

from .api import OnEvent
from .host import FusionHost

_EVENT = "semloop.work"


class AddIn:
    def __init__(self, address_file: Path) -> None:
        self._app = core.Application.get()
        self._event = self._app.registerCustomEvent(_EVENT)
        if not self._event:
            raise RuntimeError("another copy of semloop's add-in is running")
        self._listener = Listener(FusionHost(address_file.with_suffix(".ids")), address_file)
        self._listener.log(f"Fusion {self._app.version}")
        self._served, self._stopping = threading.Event(), threading.Event()
        # Fusion keeps no reference to a handler.
        self._handler = OnEvent(self._serve)
        self._event.add(self._handler)
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def stop(self) -> None:
        self._stopping.set()
        self._served.set()
        self._watcher.join()
        self._event.remove(self._handler)
        self._app.unregisterCustomEvent(_EVENT)
        self._listener.close()

    def _watch(self) -> None:
        """Firing an event is all that another thread may ask of Fusion."""
        while not self._stopping.is_set():
            if self._listener.has_work(0.1):
                self._served.clear()
                self._app.fireCustomEvent(_EVENT, "")
                # An event that was queued may still be lost.
                self._served.wait(1)

    def _serve(self) -> None:
        try:
            self._listener.poll()
        finally:
            self._served.set()
