"""Transactions and readings on one document."""

from __future__ import annotations

import FreeCAD

from semloop_bridge import Json, RefusalError

from . import marks
from .index import Index
from .marks import Object
from .operations import Batch
from .readings import Reader
from .workshop import Workshop


class Session:
    def __init__(self, document: FreeCAD.Document, inert: frozenset[str] = frozenset()) -> None:
        self.document = document
        self.index = Index(document)
        self.reader = Reader(self.index)
        self._shop = Workshop(document, inert)
        self._is_open = False
        self._in_front: FreeCAD.Document | None = None
        self._out_of_date: set[str] = set()
        """What was waiting for a recompute before the open transaction, and must be again after an abort."""

    def begin(self, label: str) -> None:
        # Without undo an abort does nothing, and says nothing.
        if not self.document.UndoMode:
            self.document.UndoMode = 1
        self.index.edited.clear()
        self._out_of_date.clear()
        self._shop.was_shown.clear()
        # FreeCAD would give the tab in front an entry too, and empty its redo list. With none active, no tab changes.
        self._in_front = FreeCAD.activeDocument()
        if self._in_front is not self.document:
            FreeCAD.setActiveDocument("")
        # The document's own call leaves an empty transaction open when it is aborted.
        FreeCAD.setActiveTransaction(f"semloop: {label}", True)
        self._is_open = True

    def _close(self, abort: bool) -> None:
        FreeCAD.closeActiveTransaction(abort)
        self._is_open = False
        if self._in_front is not None and self._in_front is not self.document:
            FreeCAD.setActiveDocument(self._in_front.Name)

    def commit(self) -> None:
        self._close(abort=False)
        self.index.edited.clear()
        self.index.store_ids()

    def abort(self) -> None:
        if not self._is_open:
            return
        self._close(abort=True)
        self.index.forget_unstored_ids()
        for (name, id), was_shown in self._shop.was_shown.items():
            if (obj := self.document.getObject(name)) is not None and id == obj.ID and obj.Visibility != was_shown:
                obj.Visibility = was_shown
        # Shapes are back already, but not the flags. Only a recompute clears that of a failure.
        restored = self._edited()
        if failed := [obj for obj in restored if not obj.isValid() and obj.Name not in self._out_of_date]:
            for obj in failed:
                obj.touch()
            self._shop.recompute(failed)
        for obj in self._with_dependants(restored):
            if obj.Name in self._out_of_date:
                obj.touch()
            elif obj.isValid():
                obj.purgeTouched()
        self.index.edited.clear()

    def apply(self, operations: list[Json], shapes: dict[str, Json]) -> None:
        self.index.edited.clear()
        Batch(self._shop, self.index, self.reader, shapes).run(operations)
        self._recompute_downstream()

    def _edited(self) -> list[Object]:
        return [obj for obj in map(self.document.getObject, sorted(self.index.edited)) if obj is not None]

    @staticmethod
    def _with_dependants(objects: list[Object]) -> list[Object]:
        found, waiting = {obj.Name: obj for obj in objects}, list(objects)
        while waiting:
            fresh = {user.Name: user for user in waiting.pop().InList if user.Name not in found}
            found |= fresh
            waiting += fresh.values()
        return list(found.values())

    def _recompute_downstream(self) -> None:
        """A failed feature keeps its last shape, and those after it say that they are up to date, so each is asked."""
        reached = self._with_dependants([obj for obj in self._edited() if "Touched" in obj.State])
        theirs = [obj for obj in reached if _computes(obj) and (marks.read(obj) is None or obj.ExpressionEngine)]
        if not theirs:
            # Recomputing a part would visit all its members, and has nothing to do.
            for obj in reached:
                obj.purgeTouched()
            return
        used = {it.Name: it for obj in theirs for it in [obj, *obj.OutListRecursive]}.values()
        self._out_of_date |= {obj.Name for obj in used if "Touched" in obj.State and obj.Name not in self.index.edited}
        sound = [obj for obj in reached if obj.isValid()]
        self._shop.recompute(reached)
        for obj in sound:
            if not obj.isValid():
                message = f"{obj.Label!r} depends on this, and would fail to recompute: {obj.getStatusString().strip()}"
                raise RefusalError("invalid_geometry", message, "Change that feature in FreeCAD first.")

    def catch_up(self) -> None:
        """Recomputes what a person changed and left out of date, so that no reading is of an old shape."""
        if self._is_open:
            return
        touched = [obj for obj in self._edited() if "Touched" in obj.State]
        if touched and not self.document.RecomputesFrozen:
            self._shop.recompute(self._with_dependants(touched))
        self.index.edited.clear()

    def changes(self, next_id: int) -> Json:
        self._number(next_id)
        readings = {id: self.reader.reading(id) for id in self.index.take_touched()}
        return {
            "present": [reading for reading in readings.values() if reading is not None],
            "absent": [id for id, reading in readings.items() if reading is None],
        }

    def read(self, ids: list[int]) -> list[Json]:
        return [reading for reading in map(self.reader.reading, ids) if reading is not None]

    def scan(self, next_id: int) -> list[Json]:
        self.index.distrust()
        self._number(next_id)
        self.reader.forget_measures()
        return self.read(self.index.ids())

    def _number(self, next_id: int) -> None:
        if self.index.number(next_id) and not self._is_open:
            self.index.store_ids()


def _computes(obj: Object) -> bool:
    return obj.TypeId not in ("App::Part", "App::DocumentObjectGroup", "App::Origin") and not obj.isDerivedFrom(
        "App::DatumElement"
    )
