"""semloop beside build123d-mcp, and beside a bare SQLite commit."""

from __future__ import annotations

import contextlib
import sqlite3
import statistics
import time
from collections.abc import Callable, Sequence

from .contenders import Ours, Peer
from .semloop import Semloop, Setup, lift
from .timing import Table, Target, Trial, duration, figure, medians_ms, mib

PROVIDERS = ["builtin", "build123d"]
HEADS = ["build123d-mcp", "`builtin`", "Ratio", "`build123d`", "Ratio"]
EDITS: dict[str, Callable[[Ours | Peer], Trial]] = {
    "Create and measure": lambda contender: contender.create(),
    "Move": lambda contender: contender.move(),
    "Hole": lambda contender: contender.hole(),
}
LEAST_RATIOS = {("builtin", "Move", 1000): 50, ("builtin", "Hole", 1000): 20}
LEAST_RATIOS |= {("build123d", edit, objects): least for edit in EDITS for objects, least in [(10, 1), (1000, 5)]}


def _starters(setup: Setup) -> list[Callable[[], Ours | Peer]]:
    """Without the peer, `builtin` stands in for it, which only shows that the code runs."""
    return [
        lambda: Peer(setup) if setup.peer else Ours(setup, "builtin"),
        lambda: Ours(setup, PROVIDERS[0]),
        lambda: Ours(setup, PROVIDERS[1]),
    ]


def _cells(values: Sequence[float], show: Callable[[float], str]) -> list[str]:
    theirs, *ours = values
    return [show(theirs), *(cell for own in ours for cell in (show(own), figure(theirs / own)))]


def edits(setup: Setup) -> Table:
    table = Table(["Objects", "Edit", *HEADS])
    for objects in [10] if setup.is_quick else [10, 100, 1000]:
        with contextlib.ExitStack() as servers:
            contenders = [start() for start in _starters(setup)]
            for contender in contenders:
                servers.enter_context(contender.server)
                for first in range(0, objects, 100):
                    contender.add(range(first, min(first + 100, objects)))
            for edit, trial_of in EDITS.items():
                times = medians_ms(list(map(trial_of, contenders)), setup.size(200, 1), in_a_row=20)
                table.rows.append([f"{objects:,}", edit, *_cells(times, duration)])
                for provider, own in zip(PROVIDERS, times[1:], strict=True):
                    if least := LEAST_RATIOS.get((provider, edit, objects)):
                        what = f"`{provider}`, times faster than the peer at {objects:,} objects: {edit.lower()}"
                        table.targets.append(Target(what, times[0] / own, least=least))
            memory = [contender.server.memory_mib() for contender in contenders]
            table.rows.append([f"{objects:,}", "Memory afterwards", *_cells(memory, mib)])
    table.targets.append(Target("`builtin`, share of the peer's memory", memory[1] / memory[0], most=0.1))
    table.targets.sort(key=lambda target: "build123d" in target.what)
    return table


def start(setup: Setup) -> Table:
    runs: list[list[float]] = [[], [], []]
    for _ in range(setup.size(7, 1)):
        for starter, own in zip(_starters(setup), runs, strict=True):
            began, contender = time.perf_counter(), starter()
            with contender.server:
                contender.add(range(1))
                own.append(1000 * (time.perf_counter() - began))
    times = [statistics.median(own) for own in runs]
    target = Target("`builtin`, times faster than the peer to the first solid", times[0] / times[1], least=50)
    return Table(HEADS, [_cells(times, duration)], [target])


def _syncs_per_commit(setup: Setup) -> float:
    commits, log = setup.size(1000, 10), setup.folder / "syncs"
    tracer = ["strace", "--follow-forks", "--trace=fsync,fdatasync", f"--output={log}"]
    with Semloop(setup, under=tracer).with_row(10) as server:
        before = log.read_text().count("sync(")
        for _ in range(commits):
            server.commit(lift(1))
        return (log.read_text().count("sync(") - before) / commits


def floor(setup: Setup) -> Table:
    bare = sqlite3.connect(setup.folder / "bare.sqlite", isolation_level=None)
    bare.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE rows (text TEXT)")
    with contextlib.closing(bare), Semloop(setup).with_row(1000) as server:
        trials = [
            Trial(lambda sample: bare.execute("INSERT INTO rows VALUES (?)", [f"{sample:100}"])),
            Trial(lambda _: server.call("document_info")),
            Trial(lambda sample: server.commit(lift(sample % 1000 + 1))),
        ]
        times = medians_ms(trials, setup.size(2000, 1), in_a_row=20)
    target = Target("Syncs in a commit, with SQLite's checkpoints", _syncs_per_commit(setup), most=1.1)
    return Table(["A bare SQLite commit", "A read over MCP", "A move over MCP"], [list(map(duration, times))], [target])
