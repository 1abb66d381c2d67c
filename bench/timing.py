"""Taking samples, and writing them down."""

from __future__ import annotations

import math
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

WARM_UP = 3


@dataclass(frozen=True)
class Trial:
    """Each part is given the sample's number. Only `work` is timed."""

    work: Callable[[int], object]
    afterwards: Callable[[int], object] = lambda _: None


def ms_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def medians_ms(trials: Sequence[Trial], samples: int, in_a_row: int = 1) -> list[float]:
    """The trials take turns, so that whatever else the machine does falls on all alike."""
    times: list[list[float]] = [[] for _ in trials]
    for first in range(0, WARM_UP + samples, in_a_row):
        for trial, own in zip(trials, times, strict=True):
            for sample in range(first, min(first + in_a_row, WARM_UP + samples)):
                started = time.perf_counter()
                trial.work(sample)
                own.append(1000 * (time.perf_counter() - started))
                trial.afterwards(sample)
    return [statistics.median(own[WARM_UP:]) for own in times]


def confirm(actual: float, closed_form: float, within: float = 1e-6) -> None:
    if not math.isclose(actual, closed_form, rel_tol=within, abs_tol=1e-6):
        raise RuntimeError(f"the geometry is wrong: {actual} in place of {closed_form}")


@dataclass(frozen=True)
class Target:
    what: str
    ratio: float
    least: float = 0
    most: float = math.inf

    def row(self) -> list[str]:
        wanted = f"at least {self.least:g}" if self.least else f"at most {figure(self.most)}"
        return [self.what, wanted, figure(self.ratio), "met" if self.least <= self.ratio <= self.most else "**missed**"]


@dataclass
class Table:
    heads: Sequence[str]
    rows: list[Sequence[str]] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)

    def __str__(self) -> str:
        lines: Iterable[Sequence[str]] = [self.heads, ["---"] * len(self.heads), *self.rows]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def duration(ms: float) -> str:
    return f"{figure(ms)} ms" if ms < 1000 else f"{figure(ms / 1000)} s"


def mib(value: float) -> str:
    return f"{figure(value)} MiB"
