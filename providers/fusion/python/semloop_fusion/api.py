"""Values on their way to and from Fusion, which counts in centimetres. Everywhere else lengths are millimetres."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

from adsk import core

from semloop_bridge import Placement, RefusalError

from .space import Vector

MM_PER_CM = 10

T = TypeVar("T")
Item_co = TypeVar("Item_co", covariant=True)


class Collection(Protocol[Item_co]):
    @property
    def count(self) -> int: ...
    def item(self, index: int) -> Item_co: ...


class OnEvent(core.CustomEventHandler):
    def __init__(self, work: Callable[[], None]) -> None:
        super().__init__()
        self._work = work

    def notify(self, args: core.CustomEventArgs) -> None:
        self._work()


def each(items: Collection[T]) -> list[T]:
    return [items.item(index) for index in range(items.count)]


def collection(items: Iterable[core.Base]) -> core.ObjectCollection:
    found = core.ObjectCollection.create()
    for item in items:
        found.add(item)
    return found


def got(result: T, what: str) -> T:
    """Fusion reports some failures by raising `RuntimeError`, and others by giving None or False."""
    if result is None or result is False:
        raise RuntimeError(f"it could not {what}")
    return result


def lacking(what: str, hint: str) -> RefusalError:
    """`what` is one of the descriptor's `lacks`."""
    return RefusalError("unsupported_geometry_action", f"the Fusion bridge has no {what}", hint)


def length(millimetres: float) -> core.ValueInput:
    return core.ValueInput.createByReal(millimetres / MM_PER_CM)


def number(value: float) -> core.ValueInput:
    """A count, a factor or an angle in radians."""
    return core.ValueInput.createByReal(value)


def point(at: Vector) -> core.Point3D:
    return core.Point3D.create(at[0] / MM_PER_CM, at[1] / MM_PER_CM, at[2] / MM_PER_CM)


def position(at: core.Point3D) -> list[float]:
    return [part * MM_PER_CM for part in at.asArray()]


def matrix(placement: Placement) -> core.Matrix3D:
    rows = [[*placement[row:9:3], placement[9 + row] / MM_PER_CM] for row in range(3)]
    result = core.Matrix3D.create()
    result.setWithArray([*rows[0], *rows[1], *rows[2], 0, 0, 0, 1])
    return result


def placement_of(transform: core.Matrix3D) -> Placement:
    cells = transform.asArray()
    return [*cells[0:12:4], *cells[1:12:4], *cells[2:12:4], *(part * MM_PER_CM for part in cells[3:12:4])]
