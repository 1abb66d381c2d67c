"""Trials of what the bridge assumes about Fusion. Each runs in a design of its own, which is thrown away."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import adsk
from adsk import core, fusion

from semloop_bridge import IDENTITY, Json

from . import bodies, booleans, documents, makers, marks, moves, tables, tessellation, transaction
from .api import MM_PER_CM, OnEvent, each, got, length, number, point
from .bench import Bench

_PARAMETRIC, _DIRECT = fusion.DesignTypes.ParametricDesignType, fusion.DesignTypes.DirectDesignType
_NEW = fusion.FeatureOperations.NewBodyFeatureOperation
_NAME = "semloop_probe"

Finding = tuple[bool, str]
Undone = Callable[[Callable[[], object]], str]
"""Makes an edit and takes it back. It gives what it noticed."""


def run() -> list[Json]:
    found = [_try("the tolerances", _tolerances)]
    for design_type, where in ((_PARAMETRIC, "with a timeline"), (_DIRECT, "without a timeline")):
        for edit in _EDITS:
            # The bridge takes the first route only, and edits only designs that have a timeline.
            trial = partial(_restores, design_type, _aborted, edit)
            found.append(_try(f"PTransaction.Abort restores {edit}, {where}", trial, design_type == _PARAMETRIC))
        trial = partial(_restores, design_type, _failed, *_EDITS)
        found.append(_try(f"executeFailed restores all of these, {where}", trial))
    return [
        *found,
        _try("tokens resolve after an abort", _tokens, required=True),
        _try("an abort survives a visit to another design, as for an import", _visit),
        _try("events arrive while a dialog is open", _events),
        _try("a hole starts at its sketch", _hole),
        _try("a mesh has nodes of its own for each face", _mesh),
        _try("a temporary body can be stretched and mirrored", _stretch),
        _try("a mark survives a move and a recompute", _mark, required=True),
        _try("an abort restores a colour", _colour),
        _try("a parameter's unit tells its kind", _kinds),
    ]


def _try(name: str, trial: Callable[[], Finding], required: bool = False) -> Json:
    try:
        passed, detail = trial()
    except Exception as error:
        passed, detail = False, f"{type(error).__name__}: {error}"
    return {"name": name, "passed": passed, "detail": detail, "required": required}


def _tolerances() -> Finding:
    app = core.Application.get()
    millimetres = app.pointTolerance * MM_PER_CM
    return millimetres <= 1e-4, f"{millimetres:g} mm and {app.vectorAngleTolerance:g} rad"


def _peg(design: fusion.Design) -> None:
    """Nothing here needs the feature, which a design without a timeline may not give."""
    root = design.rootComponent
    sketch = root.sketches.add(root.xYConstructionPlane)
    sketch.sketchCurves.sketchCircles.addByCenterRadius(point([50 * root.sketches.count, 0, 0]), 1)
    root.features.extrudeFeatures.addSimple(sketch.profiles.item(0), length(10), _NEW)


def _sketch_edit(design: fusion.Design) -> None:
    design.rootComponent.sketches.item(0).sketchCurves.sketchCircles.addByCenterRadius(point([0, 90, 0]), 1)


def _parameter(design: fusion.Design) -> None:
    if documents.is_parametric(design):
        design.userParameters.itemByName(_NAME).value = 7


_EDITS: dict[str, Callable[[fusion.Design], object]] = {
    "a new feature": _peg,
    "a sketch edit": _sketch_edit,
    "a parameter": _parameter,
    "a deletion": lambda design: design.rootComponent.bRepBodies.item(0).deleteMe(),
}


def _state(design: fusion.Design) -> object:
    root = design.rootComponent
    return (
        [(bodies.signature(body), marks.read(body)) for body in each(root.bRepBodies)],
        [sketch.profiles.count for sketch in each(root.sketches)],
        documents.is_parametric(design) and design.timeline.count,
        tables.parameters(design),
        tables.materials(design),
    )


@contextmanager
def _specimen(design_type: fusion.DesignTypes = _PARAMETRIC) -> Iterator[tuple[fusion.Design, fusion.BRepBody]]:
    """A design with a cylinder of radius 10 and height 10 at x = 50."""
    with documents.throwaway(design_type) as design:
        _peg(design)
        if design_type == _PARAMETRIC:
            design.userParameters.add(_NAME, length(10), "mm", "")
        yield design, design.rootComponent.bRepBodies.item(0)


def _restores(design_type: fusion.DesignTypes, undone: Undone, *edits: str) -> Finding:
    if design_type == _DIRECT and edits == ("a parameter",):
        return True, "it has none"
    with _specimen(design_type) as (design, _):
        return _comes_back(design, undone, lambda: [_EDITS[name](design) for name in edits])


def _comes_back(design: fusion.Design, undone: Undone, edit: Callable[[], object]) -> Finding:
    before, during = _state(design), []
    noticed = undone(lambda: during.append([edit(), _state(design)][1]))
    if during in ([], [before]):
        return False, "the edit had no effect"
    return (True, noticed) if _state(design) == before else (False, "the edit stayed")


def _aborted(edit: Callable[[], object]) -> str:
    app = core.Application.get()
    app.executeTextCommand(transaction.START)
    try:
        edit()
    finally:
        app.executeTextCommand(transaction.ABORT)
    return ""


def _tokens() -> Finding:
    with _specimen() as (design, body):
        token, revision = body.entityToken, body.revisionId
        _aborted(partial(moves.transform, Bench(design.rootComponent, lambda: None), body, [*IDENTITY[:9], 5, 0, 0]))
        now = design.rootComponent.bRepBodies.item(0)
        fate = "comes back" if now.revisionId == revision else "changes"
        return now in design.findEntityByToken(token), f"revisionId {fate}"


def _visit() -> Finding:
    def edit() -> None:
        _peg(design)
        with documents.throwaway(_DIRECT) as other:
            _peg(other)
        _peg(design)

    with _specimen() as (design, _):
        return _comes_back(design, _aborted, edit)


def _colour() -> Finding:
    with _specimen() as (design, _):
        tables.set_materials(design, {_NAME: {"color": [1, 2, 3], "texture": None}})
        red = {_NAME: {"color": [200, 0, 0], "texture": None}}
        return _comes_back(design, _aborted, partial(tables.set_materials, design, red))


def _kinds() -> Finding:
    with _specimen() as (design, _):
        design.userParameters.add("turn", number(1), "deg", "")
        design.userParameters.add("weight", number(1), "kg", "")
        kinds = {name: row["kind"] for name, row in tables.parameters(design).items()}
        return kinds == {_NAME: "length", "turn": "angle"}, ""


def _hole() -> Finding:
    with _specimen() as (design, body):
        bench = Bench(design.rootComponent, lambda: None)
        void = {"cylinder": {"origin": [50, 0, 7], "axis": [0, 0, -1], "radius": 2, "height": 4}}
        volume = bodies.measures(booleans.combine(bench, body, "difference", [void], bench.one_body))["volume"]
        return math.isclose(volume, math.pi * (1000 - 16), rel_tol=2e-4), f"{volume / math.pi:.1f} π of 984 π mm³"


def _mesh() -> Finding:
    with _specimen() as (design, _):
        # A slot's walls are tangent, so they could share nodes.
        outline = [
            {"line": {"from": [0, -5]}},
            {"arc": {"from": [20, -5], "center": [20, 0], "sweep": math.pi}},
            {"line": {"from": [20, 5]}},
            {"arc": {"from": [0, 5], "center": [0, 0], "sweep": math.pi}},
        ]
        profile = {
            "plane": {"origin": [0, 0, 0], "normal": [0, 0, 1], "x_axis": [1, 0, 0]},
            "outline": outline,
            "holes": [],
        }
        slot = {"extrusion": {"profile": profile, "distance": 5, "taper": 0}}
        mesh = tessellation.faced_mesh(bodies.copy_of(makers.make(Bench(design.rootComponent, lambda: None), slot)))
        return len(set(mesh["face_of"])) == 6, f"{len(set(mesh['face_of']))} of 6 faces have triangles"


def _stretch() -> Finding:
    with _specimen() as (design, _):
        cube = makers.make(Bench(design.rootComponent, lambda: None), {"box": {"origin": [0, 0, 0], "size": [10] * 3}})
        return math.isclose(bodies.copy_of(cube, [-2, *IDENTITY[1:]]).volume, 2, rel_tol=1e-3), ""


def _mark() -> Finding:
    with _specimen() as (design, body):
        marks.write(body, {"id": 1})
        moves.transform(Bench(design.rootComponent, lambda: None), body, [*IDENTITY[:9], 5, 0, 0])
        before = _state(design)
        design.computeAll()
        return marks.read(design.rootComponent.bRepBodies.item(0)) == {"id": 1} and _state(design) == before, ""


class _OnCreated(core.CommandCreatedEventHandler):
    def __init__(self, work: Callable[[core.Command], object]) -> None:
        super().__init__()
        self._work = work

    def notify(self, args: core.CommandCreatedEventArgs) -> None:
        self._work(args.command)


class _EditAndFail(core.CommandEventHandler):
    def __init__(self, edit: Callable[[], object]) -> None:
        super().__init__()
        self._edit = edit
        self.has_run = False

    def notify(self, args: core.CommandEventArgs) -> None:
        args.executeFailed, args.executeFailedMessage = True, "semloop is trying a rollback. Close this message."
        self.has_run = True
        self._edit()


def _happens(condition: Callable[[], object]) -> bool:
    """Commands and events wait until Fusion is idle. No transaction is open here, and the socket is not served."""
    deadline = time.monotonic() + 2
    while not condition() and time.monotonic() < deadline:
        adsk.doEvents()
        time.sleep(0.02)
    return bool(condition())


@contextmanager
def _command(created: Callable[[core.Command], object]) -> Iterator[core.UserInterface]:
    ui, handler = core.Application.get().userInterface, _OnCreated(created)
    definition = got(ui.commandDefinitions.addButtonDefinition(_NAME, "semloop probe", ""), "add a command")
    try:
        definition.commandCreated.add(handler)
        definition.execute()
        yield ui
    finally:
        if ui.activeCommand == _NAME:
            ui.terminateActiveCommand()
            _happens(lambda: ui.activeCommand != _NAME)
        definition.deleteMe()


def _failed(edit: Callable[[], object]) -> str:
    """The API does not tell whether a message was shown, but one holds the command up until it is closed."""
    handler, started = _EditAndFail(edit), time.monotonic()
    with _command(lambda command: command.execute.add(handler)) as ui:
        if not _happens(lambda: handler.has_run and ui.activeCommand != _NAME):
            raise RuntimeError("the command did not run to its end")
    return f"it took {time.monotonic() - started:.1f} s, with any message that Fusion showed"


def _events() -> Finding:
    app, arrivals = core.Application.get(), []
    event, handler = app.registerCustomEvent(_NAME), OnEvent(lambda: arrivals.append(app.userInterface.activeCommand))
    try:
        event.add(handler)
        with (
            _specimen(),
            _command(lambda it: it.commandInputs.addBoolValueInput(_NAME, "semloop probe", True, "", False)) as ui,
        ):
            if not _happens(lambda: ui.activeCommand == _NAME):
                return False, "the dialog did not open"
            app.fireCustomEvent(_NAME, "")
            return _happens(lambda: _NAME in arrivals), ""
    finally:
        app.unregisterCustomEvent(_NAME)
