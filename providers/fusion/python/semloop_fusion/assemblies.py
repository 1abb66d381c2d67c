"""Groups, definitions and instances, as components and occurrences."""

from __future__ import annotations

from collections.abc import Callable

from adsk import fusion

from semloop_bridge import IDENTITY, Json, Placement, RefusalError

from . import marks, readings, space
from .api import lacking, matrix, placement_of
from .bench import Bench
from .entities import Entity, contexts


class Assembler:
    """What is deleted stays until `finish`, since a batch may delete a parent before it moves the members out."""

    def __init__(
        self, design: fusion.Design, entities: dict[int, Entity], bench: Callable[[fusion.Component], Bench]
    ) -> None:
        self._design, self._entities, self._bench = design, entities, bench
        self._root = design.rootComponent
        self._doomed: list[Entity] = []

    def component(self, id: int | None) -> fusion.Component:
        component = self._root if id is None else self._entities[id].component
        assert component is not None
        return component

    def delete(self, id: int) -> None:
        self._doomed.append(self._entities.pop(id))

    def put(self, facts: Json) -> None:
        id, body = facts["id"], facts["body"]
        if id in self._entities:
            self.delete(id)
        entity = next((it for it in self._doomed if it.id == id and _body(it) == body), None)
        if entity:
            self._doomed = [it for it in self._doomed if it is not entity]
        else:
            entity = Entity(id, None, self._root, {"group": body == "group"})
            self._create(entity, facts)
        self._entities[id] = entity
        self.place(entity, facts.get("parent"), facts["placement"], facts["properties"])

    def _create(self, entity: Entity, facts: Json) -> None:
        body, bench = facts["body"], self._bench(self._root)
        if body == "definition":
            entity.spare = _hidden(bench.added(self._root.occurrences.addNewComponent(matrix(IDENTITY)), "component"))
            entity.component = entity.spare.component
            return
        entity.parent, entity.home = facts.get("parent"), self.component(facts.get("parent"))
        if body == "group":
            transform = matrix(_rigid(facts["placement"]))
            entity.occurrence = bench.added(entity.home.occurrences.addNewComponent(transform), "component")
            entity.component = entity.occurrence.component
            return
        entity.definition, definition = body["instance"], self._entities[body["instance"]]
        if definition.spare and entity.parent is None:
            entity.occurrence, definition.spare = definition.spare, None
        else:
            entity.occurrence = self._occurrence(self.component(definition.id), entity.home, facts["placement"])

    def _occurrence(self, component: fusion.Component, home: fusion.Component, at: Placement) -> fusion.Occurrence:
        if component == home or component.allOccurrencesByComponent(home).count:
            raise RefusalError("invalid_argument", f"{component.name!r} would contain itself")
        added = home.occurrences.addExistingComponent(component, matrix(_rigid(at)))
        return self._bench(home).added(added, "occurrence")

    def place(self, entity: Entity, parent: int | None, placement: Placement, properties: Json) -> None:
        old, home = entity.occurrence, self.component(parent)
        if old and (home != entity.home or not space.is_near(entity.placement(), placement)):
            if home == entity.home == self._root:
                self._move(entity, old, _rigid(placement))
            elif entity.is_a_persons:
                message = (
                    "Fusion cannot move this occurrence in or out of a component, or within one, and keep its joints"
                )
                raise RefusalError("unsupported_object_type", message, "Move it in Fusion.")
            else:
                entity.occurrence = self._occurrence(old.component, home, placement)
                self._bench(entity.home).remove(old)
        entity.parent, entity.home, entity.mark = parent, home, {**entity.mark, "placement": placement}
        readings.dress(entity, properties)

    def _move(self, entity: Entity, occurrence: fusion.Occurrence, placement: Placement) -> None:
        if occurrence.isGrounded or (entity.is_a_persons and occurrence.isGroundToParent):
            raise RefusalError("unsupported_object_type", "the occurrence is grounded in Fusion", "Unground it there.")
        # Fusion grounds the first occurrence in a component by itself.
        if occurrence.isGroundToParent:
            occurrence.isGroundToParent = False
        occurrence.transform2 = matrix(placement)
        # Until it is captured, the next feature would take the move back.
        if self._design.snapshots.hasPendingSnapshot:
            self._bench(self._root).added(self._design.snapshots.add(), "position")

    def carry(self, body: fusion.BRepBody, home: fusion.Component) -> tuple[fusion.BRepBody, Placement]:
        """Moves a body to another component. It stays where it is in the assembly, which gives it this change."""
        source, target = (next(iter(contexts(it)), None) for it in (body.parentComponent, home))
        was, now = (placement_of(it.transform2) if it else IDENTITY for it in (source, target))
        seen = body.createForAssemblyContext(source) if source else body
        moved = self._bench(home).added(seen.moveToComponent(target or self._root), "body to the component")
        return moved.nativeObject or moved, space.compose(space.inverse(now), was)

    def finish(self) -> None:
        used, bench = {entity.definition for entity in self._entities.values()}, self._bench(self._root)
        for it in self._entities.values():
            if it.component and not it.occurrence and not it.spare and it.id not in used:
                it.spare = _hidden(self._occurrence(it.component, self._root, IDENTITY))
        gone = [it.component for it in self._doomed if it.component]
        for it in self._doomed:
            if it.occurrence and it.home not in gone:
                self._bench(it.home).remove(it.occurrence)
        for it in [*self._doomed, *(it for it in self._entities.values() if it.id in used)]:
            if it.spare:
                bench.remove(it.spare)


def _body(entity: Entity) -> Json | str:
    if entity.component:
        return "group" if entity.occurrence else "definition"
    return {"instance": entity.definition}


def _hidden(occurrence: fusion.Occurrence) -> fusion.Occurrence:
    occurrence.isLightBulbOn = False
    marks.write(occurrence, {"spare": True})
    return occurrence


def _rigid(placement: Placement) -> Placement:
    if not space.is_rigid(placement):
        hint = "An occurrence can only be moved and turned. Scale or mirror the solids in it."
        raise lacking("scaled or mirrored groups and instances", hint)
    return placement
