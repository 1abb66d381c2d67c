"""The same three edits, as semloop's client and the peer's would each ask for them."""

from __future__ import annotations

import json
import math

from .semloop import BRICK, PITCH, Semloop, Setup, brick, step
from .server import Json, Server
from .timing import Trial, confirm

FOOTPRINT = BRICK[0] * BRICK[1]
DRILLED = (FOOTPRINT - math.pi * 3**2) * BRICK[2]


def _height(sample: int) -> float:
    return 11.0 + sample


def _offset(sample: int) -> float:
    """No two holes are alike, so that each result has to be stored."""
    return sample / 100


class Ours:
    def __init__(self, setup: Setup, provider: str) -> None:
        self.server = Semloop(setup, provider)

    def add(self, places: range) -> None:
        self.server.commit(*(brick(f"o{place}", place) for place in places))

    def _state(self, name: str) -> Json:
        state: Json = self.server.call("get_entity_state", target=name)["result"]
        return state

    def create(self) -> Trial:
        def work(sample: int) -> None:
            self.server.commit(step("delete_entity", target="o0"), brick("o0", 0, _height(sample)))
            self.server.call("query", name="measure", params={"target": "o0"})

        return Trial(work, lambda sample: confirm(self._state("o0")["volume"], FOOTPRINT * _height(sample)))

    def move(self) -> Trial:
        return Trial(
            lambda _: self.server.commit(step("move_entity", target="o1", vector=[0, 1, 0])),
            lambda sample: confirm(self._state("o1")["bounds"]["min"][1], sample + 1),
        )

    def hole(self) -> Trial:
        def work(sample: int) -> None:
            at = [2 * PITCH + 10 + _offset(sample), 10, 10]
            self.server.commit(step("hole", {"volume": DRILLED}, target="o2", at=[at], diameter=6))

        def renew(_: int) -> None:
            confirm(self._state("o2")["volume"], DRILLED, within=1e-4)
            self.server.commit(step("delete_entity", target="o2"), brick("o2", 2))

        return Trial(work, renew)


class Peer:
    """build123d-mcp. It keeps its blank, so it needs no new one after a hole."""

    def __init__(self, setup: Setup) -> None:
        self.server = Server([str(setup.peer)], setup.folder)

    def _text(self, tool: str, **arguments: str) -> str:
        text: str = self.server.tool(tool, arguments)["content"][0]["text"]
        if text.startswith("Error"):
            raise RuntimeError(text)
        return text

    def _run(self, code: str) -> str:
        return self._text("execute", code=code)

    def _measure(self, name: str) -> Json:
        figures: Json = json.loads(self._text("measure", object_name=name))
        return figures

    def add(self, places: range) -> None:
        shown = f"show(Pos({PITCH} * place, 0, 0) * Box(*{BRICK}), f'o{{place}}')"
        self._run(f"from build123d import *\nfor place in {places}: {shown}")

    def create(self) -> Trial:
        def work(sample: int) -> None:
            self._run(f"show(Box({BRICK[0]}, {BRICK[1]}, {_height(sample)}), 'o0')")
            self._measure("o0")

        return Trial(work, lambda sample: confirm(self._measure("o0")["volume"], FOOTPRINT * _height(sample)))

    def move(self) -> Trial:
        self._run(f"part = Pos({PITCH}, 0, 0) * Box(*{BRICK})")
        return Trial(
            # From the same part each time, since OpenCASCADE's chain of placements would slow it down.
            lambda sample: self._run(f"show(Pos(0, {sample + 1}, 0) * part, 'o1')"),
            lambda sample: confirm(self._measure("o1")["bbox"]["center"]["y"], sample + 1),
        )

    def hole(self) -> Trial:
        self._run(f"blank = Pos({2 * PITCH}, 0, 0) * Box(*{BRICK})")
        return Trial(
            lambda sample: self._run(f"show(blank - Pos({2 * PITCH + _offset(sample)}, 0, 0) * Cylinder(3, 30), 'o2')"),
            lambda _: confirm(self._measure("o2")["volume"], DRILLED),
        )
