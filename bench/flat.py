"""Costs that must follow the change, and not the model or its history."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Sequence
from pathlib import Path

from .contenders import Ours
from .semloop import PITCH, Semloop, Setup, lift, step
from .server import Json
from .timing import Table, Target, Trial, confirm, duration, figure, medians_ms


def _against_first(times: Sequence[float]) -> list[str]:
    return [*map(duration, times), figure(times[-1] / times[0])]


def _plate(name: str, length: str | int, row: int) -> list[Json]:
    return [
        step("create_box", name=name, dimensions=[length, 20, 10], origin=[0, PITCH * row, 0]),
        step("hole", target=name, at=[[10, PITCH * row + 10, 10]], diameter=6),
    ]


def _lengthening(server: Semloop) -> Trial:
    server.commit(step("set_parameter", name="length", value=40), *_plate("plate", "length", -2))

    def work(sample: int) -> None:
        receipt = server.commit(step("set_parameter", name="length", value=41 + sample / 100))
        confirm(len(receipt["affected"]["modified"]), 1)

    return Trial(work)


def _lifting(server: Semloop, size: int) -> Trial:
    return Trial(lambda sample: server.commit(lift(sample * 7919 % size + 1)))


def entities(setup: Setup) -> Table:
    sizes, samples = [10, 1000, setup.size(100_000, 1001)], setup.size(1000, 1)
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(Semloop(setup)).with_row(size) for size in sizes]
        moves = medians_ms(list(map(_lifting, servers, sizes)), samples)
        rebuilds = medians_ms(list(map(_lengthening, servers)), samples // 5 + 1)
        for server in servers:
            server.commit(step("set_rule", name="apart", kind="no_interference"))
        ruled = medians_ms(list(map(_lifting, servers, sizes)), samples)
    rows = {"A move": moves, "A move under `no_interference`": ruled, "A rebuild of one drilled plate": rebuilds}
    return Table(
        ["Entities", *(f"{size:,}" for size in sizes), "Ratio"],
        [[title, *_against_first(times)] for title, times in rows.items()],
        [
            Target("A move at 100,000 entities, against 10", moves[-1] / moves[0], most=1.5),
            Target("The same under `no_interference`", ruled[-1] / ruled[0], most=3),
        ],
    )


def recipes(setup: Setup) -> Table:
    counts = [10, setup.size(1000, 11)]
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(Semloop(setup)) for _ in counts]
        for server, count in zip(servers, counts, strict=True):
            server.commit(*(step for row in range(count) for step in _plate(f"plate {row}", 40, row)))
        times = medians_ms(list(map(_lengthening, servers)), setup.size(200, 1))
    heads = ["Other drilled plates", *(f"{count:,}" for count in counts), "Ratio"]
    return Table(heads, [["A rebuild of one", *_against_first(times)]])


def opening(setup: Setup) -> Table:
    def after(commits: int) -> Path:
        with Semloop(setup).with_row(10) as server:
            for commit in range(commits - 1):
                server.commit(lift(commit % 10 + 1))
        return server.document

    def reopening(document: Path) -> Trial:
        opened: list[Semloop] = []

        def work(_: int) -> None:
            opened.append(Semloop(setup, document=document))
            opened[0].commit(lift(1))

        return Trial(work, lambda _: opened.pop().__exit__())

    counts = [setup.size(100, 2), setup.size(100_000, 3)]
    documents = list(map(after, counts))
    sizes = [f"{figure(document.stat().st_size / 2**20)} MiB" for document in documents]
    times = medians_ms(list(map(reopening, documents)), setup.size(50, 1))
    return Table(
        ["Commits", *(f"{count:,}" for count in counts), "Ratio"],
        [["From launch to the first new commit", *_against_first(times)], ["The file", *sizes, ""]],
        [Target("Opening after 100,000 commits, against 100", times[1] / times[0], most=2)],
    )


def _drilling(server: Semloop, points: list[list[int]], steps: Callable[[list[list[int]]], list[Json]]) -> Trial:
    plate = step("create_box", name="plate", dimensions=[110, 110, 5])
    server.commit(plate)

    def renew(_: int) -> None:
        volume = server.call("get_entity_state", target="plate")["result"]["volume"]
        confirm(volume, 5 * (110**2 - len(points) * math.pi * 2**2), within=1e-3)
        server.commit(step("delete_entity", target="plate"), plate)

    return Trial(lambda _: server.commit(*steps(points)), renew)


def holes(setup: Setup) -> Table:
    side = setup.size(10, 2)
    points = [[10 + 10 * x, 10 + 10 * y, 5] for x in range(side) for y in range(side)]

    def hole(at: list[list[int]]) -> Json:
        return step("hole", target="plate", at=at, diameter=4)

    table = Table(["Provider", "100 steps", "One step", "Ratio"])
    for provider in ["builtin", "build123d"]:
        with Semloop(setup, provider) as singly, Semloop(setup, provider) as at_once:
            trials = [
                _drilling(singly, points, lambda points: [hole([point]) for point in points]),
                _drilling(at_once, points, lambda points: [hole(points)]),
            ]
            times = medians_ms(trials, setup.size(3, 1))
        table.rows.append([f"`{provider}`", *_against_first(times)])
        table.targets.append(
            Target(f"`{provider}`, 100 holes in one step against 100 steps", times[1] / times[0], most=1 / 3)
        )
    return table


def freecad(setup: Setup) -> Table:
    sizes = [10, setup.size(1000, 11)]
    with contextlib.ExitStack() as stack:
        contenders = [Ours(setup, "freecad") for _ in sizes]
        for contender, size in zip(contenders, sizes, strict=True):
            stack.enter_context(contender.server)
            contender.add(range(size))
        moves = medians_ms([contender.move() for contender in contenders], setup.size(40, 1))
        drilled = medians_ms([contender.hole() for contender in contenders], setup.size(40, 1))
    rows: list[Sequence[str]] = [["A move", *_against_first(moves)], ["A hole", *_against_first(drilled)]]
    return Table(["Objects", *(f"{size:,}" for size in sizes), "Ratio"], rows)
