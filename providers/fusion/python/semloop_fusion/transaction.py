"""One undo entry in Fusion, through the text commands that Autodesk's own MCP sample uses."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from adsk import core, fusion

from semloop_bridge import RefusalError

from . import documents
from .api import each

START, COMMIT, ABORT = 'PTransaction.Start "semloop"', "PTransaction.Commit", "PTransaction.Abort"

_WITNESS = ("semloop", "transaction")
_ILLNESS = {
    fusion.FeatureHealthStates.WarningFeatureHealthState: 1,
    fusion.FeatureHealthStates.ErrorFeatureHealthState: 2,
}


def _flattened(items: list[fusion.TimelineObject]) -> Iterator[fusion.TimelineObject]:
    for item in items:
        if item.isGroup:
            yield from _flattened(each(fusion.TimelineGroup.cast(item)))
        else:
            yield item


class Transaction:
    """Fusion does not say whether a transaction is open, so each writes an attribute that an abort takes away."""

    def __init__(self, design: fusion.Design) -> None:
        self._design = design
        self._app = core.Application.get()
        self._was_active = documents.active()
        self._illness = [_ILLNESS.get(item.healthState, 0) for item in self._timeline()]

    def start(self) -> None:
        documents.go_to(self._design.parentDocument)
        self._app.executeTextCommand(START)
        self._design.rootComponent.attributes.add(*_WITNESS, "open")

    def require_open(self) -> None:
        """Past an abort of Fusion's own, edits would land outside any transaction."""
        if not self._witness():
            raise RefusalError("geometry_execution_failed", "Fusion aborted the transaction by itself")

    def require_health(self) -> None:
        """New features go at the end, so the old ones keep their places."""
        for index, item in enumerate(self._timeline()):
            if _ILLNESS.get(item.healthState, 0) > (self._illness[index] if index < len(self._illness) else 0):
                message = f"this would break {item.name!r} in Fusion's timeline: {item.errorOrWarningMessage}"
                raise RefusalError(
                    "invalid_geometry", message, "Choose other values, or change that feature in Fusion."
                )

    def commit(self) -> None:
        self.require_open()
        self._witness().deleteMe()
        self._end(COMMIT)

    def abort(self) -> None:
        """The engine reads the design back, and does not take Fusion's word for it."""
        with contextlib.suppress(RuntimeError):
            self._end(ABORT)
        if self._witness():
            self._witness().deleteMe()

    def _end(self, command: str) -> None:
        documents.go_to(self._design.parentDocument)
        try:
            self._app.executeTextCommand(command)
        finally:
            documents.go_to(self._was_active)

    def _witness(self) -> core.Attribute:
        return self._design.rootComponent.attributes.itemByName(*_WITNESS)

    def _timeline(self) -> Iterator[fusion.TimelineObject]:
        return _flattened(each(self._design.timeline))
