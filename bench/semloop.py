"""semloop as a careful client uses it: every edit has a guard and an operation id."""

from __future__ import annotations

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .server import Json, Server

BRICK = [20, 20, 10]
PITCH = 30


@dataclass(frozen=True)
class Setup:
    binary: Path
    peer: Path | None
    folder: Path
    is_quick: bool
    """With tiny sizes, to show that the benchmark still runs."""

    def size(self, full: int, quick: int) -> int:
        return quick if self.is_quick else full


class Semloop(Server):
    def __init__(
        self, setup: Setup, provider: str = "builtin", document: Path | None = None, under: Sequence[str] = ()
    ) -> None:
        self.document = document or setup.folder / f"{uuid.uuid4()}.semloop"
        self._context: Json | None = None
        flags = ["--provider", provider, "--root", str(setup.folder), "--doc", str(self.document)]
        super().__init__([*under, setup.binary, "serve", *flags], setup.folder)

    def call(self, tool: str, **arguments: object) -> Json:
        receipt: Json = self.tool(tool, arguments)["structuredContent"]
        self._context = receipt["context"]
        return receipt

    def commit(self, *steps: Json) -> Json:
        guard = {"if_context": self._context} if self._context else {}
        return self.call("execute_transaction", steps=steps, operation_id=uuid.uuid4().hex, timeout_s=3600, **guard)

    def with_row(self, count: int) -> Semloop:
        """Entities 1 to `count` are then copies of one brick."""
        self.commit(brick("brick", 0), step("linear_array", target=1, count=count - 1, vector=[PITCH, 0, 0]))
        return self


def step(action: str, expect: Json | None = None, **params: object) -> Json:
    return {"action": action, "params": params} | ({"expect": expect} if expect else {})


def brick(name: str, place: int, height: float = BRICK[2]) -> Json:
    return step("create_box", name=name, dimensions=[*BRICK[:2], height], origin=[PITCH * place, 0, 0])


def lift(target: int | str) -> Json:
    return step("move_entity", target=target, vector=[0, 0, 0.01])
