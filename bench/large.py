"""Time, memory and file size for very large models, and what pictures cost."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from pathlib import Path

from .semloop import Semloop, Setup, lift, step
from .server import Json
from .timing import Table, Trial, confirm, duration, medians_ms, mib, ms_of

RADIUS, TUBE = 50, 15
HEADS = ["Step", "Time", "Peak memory so far", "File"]


def _note(table: Table, title: str, server: Semloop, ms: float) -> None:
    server.call("model_save")
    size = server.document.stat().st_size / 2**20
    table.rows.append([title, duration(ms), mib(server.peak_memory_mib()), mib(size)])


def _reopen(table: Table, setup: Setup, document: Path, then: Callable[[Semloop], None]) -> None:
    opened: list[Semloop] = []
    launch = ms_of(lambda: opened.append(Semloop(setup, document=document)))
    with opened[0] as server:
        _note(table, "Launch again", server, launch)
        _note(table, "The first move, which loads the host", server, ms_of(lambda: server.commit(lift(1))))
        _note(table, "A move (median)", server, *medians_ms([Trial(lambda _: server.commit(lift(1)))], 20))
        then(server)


def million(setup: Setup) -> Table:
    table, side = Table(HEADS), setup.size(1000, 5)
    with Semloop(setup).with_row(side) as server:
        rows = [step("linear_array", target=id, count=side - 1, vector=[0, 30, 0]) for id in range(1, side + 1)]
        _note(table, "Create them, in one transaction", server, ms_of(lambda: server.commit(*rows)))
        confirm(server.call("document_info")["result"]["active_entity_count"], side**2)

    def look(server: Semloop) -> None:
        _note(table, "`object_list`", server, ms_of(lambda: server.call("object_list")))
        rule = step("set_rule", name="apart", kind="no_interference")
        _note(table, "Set `no_interference`", server, ms_of(lambda: server.commit(rule)))
        _note(table, "A move under it (median)", server, *medians_ms([Trial(lambda _: server.commit(lift(1)))], 20))
        _note(table, "The query `verify`", server, ms_of(lambda: server.call("query", name="verify")))

    _reopen(table, setup, server.document, look)
    return table


def _ring(file: Path, around: int, across: int) -> Json:
    """Writes a torus of `2 * around * across` triangles, and gives the step that imports it."""
    with file.open("w") as obj:
        for u in (math.tau * i / around for i in range(around)):
            for v in (math.tau * j / across for j in range(across)):
                reach = RADIUS + TUBE * math.cos(v)
                obj.write(f"v {reach * math.cos(u):.6f} {reach * math.sin(u):.6f} {TUBE * math.sin(v):.6f}\n")
        for i in range(around):
            near, far = i * across + 1, (i + 1) % around * across + 1
            for j, k in ((j, (j + 1) % across) for j in range(across)):
                obj.write(f"f {near + j} {far + j} {far + k}\nf {near + j} {far + k} {near + k}\n")
    volume = 2 * math.pi**2 * RADIUS * TUBE**2
    return step("import_file", {"volume": {"min": 0.98 * volume, "max": volume}}, file=file.name)


def mesh(setup: Setup) -> Table:
    table, ring = Table(HEADS), _ring(setup.folder / "ring.obj", setup.size(2500, 40), setup.size(1000, 40))
    with Semloop(setup) as server:
        _note(table, "Import it", server, ms_of(lambda: server.commit(ring)))

    def work(server: Semloop) -> None:
        _note(table, "A picture", server, ms_of(lambda: server.call("render_view")))
        hole = step("hole", target=1, at=[[RADIUS, 0, 2 * TUBE]], diameter=6)
        _note(table, "A hole", server, ms_of(lambda: server.commit(hole)))
        _note(
            table,
            "Export as STL, and read it back",
            server,
            ms_of(lambda: server.call("model_export", file="ring.stl")),
        )

    _reopen(table, setup, server.document, work)
    return table


def pictures(setup: Setup) -> Table:
    def row(title: str, server: Semloop, **view: object) -> list[str]:
        trial = Trial(lambda _: server.call("render_view", size=setup.size(1024, 128), **view))
        return [title, duration(*medians_ms([trial], setup.size(11, 1)))]

    with Semloop(setup) as housing, Semloop(setup) as ring:
        housing.commit(*json.loads((Path(__file__).parent.parent / "examples/housing.json").read_text())["steps"])
        ring.commit(_ring(setup.folder / "small.obj", setup.size(1000, 40), setup.size(500, 40)))
        return Table(
            ["Picture", "Time"],
            [
                row("The housing", housing),
                row("The housing in section", housing, section={"axis": "y", "at": 15}),
                row("The housing as a four-view sheet", housing, view="sheet"),
                row("The housing as a diff", housing, diff={"from": 0}),
                row("A million triangles", ring),
            ],
        )
