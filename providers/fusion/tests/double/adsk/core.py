"""The application: documents, transactions, commands and events."""

import base64
import queue
from pathlib import Path

import files
from semloop_bridge import RefusalError
from semloop_figures import matrix

from .base import Base, faults, listing, lookup, new, serials, state, undo
from .brep import placed, solid_of
from .fusion import ColorProperty, Design
from .values import Color, Matrix3D, ObjectCollection, Point3D, ValueInput

__all__ = ["Color", "ColorProperty", "Matrix3D", "ObjectCollection", "Point3D", "ValueInput"]
__getattr__ = lookup


class CustomEventHandler:
    pass


CommandEventHandler = CommandCreatedEventHandler = CustomEventHandler


def _event(kind):
    handlers = []
    return new(kind, add=handlers.append, remove=handlers.remove, _handlers=handlers)


def _fire(event, arguments):
    for handler in event._handlers if event else []:
        handler.notify(arguments)


class Document(Base):
    isVisible = True
    isValid = property(lambda self: self in self.parent._documents)
    isActive = property(lambda self: self == self.parent.activeDocument)
    products = property(lambda self: listing("Products", [self._design]))

    def activate(self):
        self.close(False)
        self.parent._documents.append(self)
        return True

    def close(self, save):
        self.parent._documents.remove(self)


class UserInterface(Base):
    _command = "SelectCommand"
    activeCommand = property(lambda self: self._command)

    def terminateActiveCommand(self):
        self._command = "SelectCommand"

    @property
    def commandDefinitions(self):
        def add(id, name, tooltip):
            created = _event("CommandCreatedEvent")
            return new(
                "CommandDefinition",
                commandCreated=created,
                execute=lambda: Application.get()._queue.put(lambda: self._run(id, created)),
                deleteMe=lambda: True,
            )

        return new("CommandDefinitions", addButtonDefinition=add)

    def _run(self, id, created):
        def open_dialog(*_):
            self._command = id

        inputs = new("CommandInputs", addBoolValueInput=open_dialog)
        command, verdict = new("Command", execute=_event("CommandEvent"), commandInputs=inputs), new("CommandEventArgs")
        _fire(created, new("CommandCreatedEventArgs", command=command))
        if self._command != id:
            state.journal = journal = []
            _fire(command.execute, verdict)
            state.journal = None
            undo(journal if verdict.executeFailed else [])


def _import(filename, target):
    try:
        found = files.read(Path(filename).suffix[1:], Path(filename).read_bytes())
    except RefusalError as refusal:
        raise RuntimeError(f"3 : {refusal}") from None
    for part in found["parts"]:
        geometry = solid_of(base64.b64decode(found["shapes"][part["shape"]]["native"]))
        target._add_body(placed(geometry, matrix(part["placement"]))).name = part["name"] or "Body1"
    return True


class Application(Base):
    version, pointTolerance, vectorAngleTolerance, activeEditObject = "double", 1e-6, 1e-10, None
    importManager = new(
        "ImportManager", createSTEPImportOptions=str, createIGESImportOptions=str, importToTarget=_import
    )
    activeDocument = property(lambda self: self._documents[-1])
    materialLibraries = new(
        "MaterialLibraries",
        itemById=lambda _: new("MaterialLibrary", appearances=new("Appearances", itemById=lambda _: new("Appearance"))),
    )

    @staticmethod
    def get():
        return _APPLICATION

    @property
    def documents(self):
        def add(kind):
            document = Document(parent=self, name="Untitled", creationId=f"document {next(serials)}")
            document._design = Design(document)
            self._documents.append(document)
            return document

        return listing("Documents", self._documents, add=add)

    def executeTextCommand(self, command):
        """Like Fusion's, these say nothing of how they went."""
        if command.startswith("PTransaction.Start "):
            assert state.journal is None, "transactions do not nest"
            state.journal, self._editing = [], self.activeDocument
        elif state.journal is not None and self.activeDocument == self._editing:
            journal, state.journal = state.journal, None
            state.commits += {"PTransaction.Commit": 1, "PTransaction.Abort": 0}[command]
            undo(journal if command.endswith("Abort") and not faults.abort_does_nothing else [])
        return ""

    def registerCustomEvent(self, id):
        return None if id in self._events else self._events.setdefault(id, _event("CustomEvent"))

    def unregisterCustomEvent(self, id):
        del self._events[id]

    def fireCustomEvent(self, id, information):
        self._queue.put(lambda: _fire(self._events.get(id), new("CustomEventArgs")))

    def _deliver_again(self):
        """As when Fusion shows its progress in the middle of a feature."""
        self._reentries += 1
        for event in list(self._events.values()):
            _fire(event, new("CustomEventArgs"))

    def _run_queue(self):
        while not self._queue.empty():
            self._queue.get()()


_APPLICATION = Application(userInterface=UserInterface(), _documents=[], _events={}, _queue=queue.Queue(), _reentries=0)
