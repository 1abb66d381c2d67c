"""Each body's shape in its own frame.

Moving a body in Fusion changes its geometry, and the engine wants the same triangles after a move. So the shape of a
body that has been moved is kept in the design, and stands for the body for as long as its signature holds.
"""

from __future__ import annotations

from dataclasses import dataclass

from adsk import fusion

from semloop_bridge import Json

from . import bodies, space
from .entities import Entity
from .marks import Shelf


@dataclass(frozen=True)
class Figures:
    revision: str
    signature: str
    measures: Json


@dataclass(frozen=True)
class Shape:
    token: str
    native: str


class Shapes:
    def __init__(self, design: fusion.Design) -> None:
        self._design = design
        self._figures: dict[int, Figures] = {}
        self._unsettled: set[int] = set()
        self._known: dict[str, Shape] = {}

    def forget(self, id: int | None = None) -> None:
        """Has one body measured again, or all."""
        if id is None:
            self._figures.clear()
        else:
            self._figures.pop(id, None)

    def begin(self) -> None:
        self._unsettled.clear()

    def abort(self) -> None:
        """The reference does not say what an abort does to a `revisionId`, so what changed is measured again."""
        while self._unsettled:
            self.forget(self._unsettled.pop())

    def figures(self, entity: Entity) -> Figures:
        body, known = entity.body, self._figures.get(entity.id)
        assert body is not None
        if known is None or known.revision != body.revisionId:
            known = self._figures[entity.id] = Figures(body.revisionId, bodies.signature(body), bodies.measures(body))
            self._unsettled.add(entity.id)
        return known

    def is_as_we_left_it(self, entity: Entity) -> bool:
        return entity.mark.get("signature") == self.figures(entity).signature

    def of(self, entity: Entity) -> Shape:
        """Two SMT files of one body differ, and the engine may ask for one again. So each has its own token."""
        assert entity.body is not None
        key, is_kept = self._key(entity)
        if key not in self._known and is_kept:
            self._known[key] = Shape(key, self._shelf().get(key))
        elif key not in self._known:
            native = bodies.pack(bodies.copy_of(entity.body, space.inverse(entity.placement())))
            self._known[key] = Shape(bodies.digest(native), native)
        return self._known[key]

    def keep(self, shape: Shape) -> None:
        if not self._shelf().has(shape.token):
            self._shelf().put(shape.token, shape.native)

    def drop_unused(self, entities: dict[int, Entity]) -> None:
        used = {self._key(it)[0] for it in entities.values() if it.body and it.id in self._figures}
        self._known = {key: shape for key, shape in self._known.items() if key in used}
        for token in self._shelf().names() - used:
            self._shelf().remove(token)

    def _key(self, entity: Entity) -> tuple[str, bool]:
        """What tells its shape from others, and whether the design keeps one under that name."""
        kept: str | None = entity.mark.get("kept")
        if kept and self.is_as_we_left_it(entity) and self._shelf().has(kept):
            return kept, True
        return bodies.digest([self.figures(entity).signature, [part + 0.0 for part in entity.placement()]]), False

    def _shelf(self) -> Shelf:
        return Shelf(self._design, "shapes")
