"""A design as semloop's entities.

A solid is a body, a definition is a component, and an instance is an occurrence. A group is a component of ours with
one occurrence. semloop's sketches have no form in Fusion, and are kept as records.
"""

from __future__ import annotations

import json
from collections import defaultdict
from dataclasses import dataclass, field

from adsk import fusion

from semloop_bridge import IDENTITY, Json, Placement

from . import marks, space
from .api import each, placement_of
from .identities import Identities
from .marks import Shelf, Thing


@dataclass
class Entity:
    id: int
    parent: int | None
    home: fusion.Component
    """The component that holds it."""
    mark: Json = field(default_factory=dict)
    body: fusion.BRepBody | None = None
    component: fusion.Component | None = None
    """Of a group or a definition."""
    occurrence: fusion.Occurrence | None = None
    """Of a group or an instance."""
    definition: int | None = None
    spare: fusion.Occurrence | None = None
    """The hidden occurrence without which Fusion would drop a definition that has no instances."""
    foreign: fusion.MeshBody | fusion.Occurrence | None = None
    """What semloop can list and no more."""
    record: Json | None = None

    @property
    def thing(self) -> Thing:
        """What bears its mark."""
        thing = self.body or self.component or self.occurrence or self.foreign
        assert thing is not None
        return thing

    @property
    def is_a_persons(self) -> bool:
        return bool(self.mark.get("foreign"))

    def placement(self) -> Placement:
        """A body has none in Fusion, and a transform would lose digits on its way through centimetres."""
        noted: Placement = self.mark.get("placement", IDENTITY)
        actual = _placements(self.occurrence)[0] if self.occurrence else noted
        return noted if space.is_near(noted, actual) else actual


def contexts(component: fusion.Component) -> list[fusion.Occurrence]:
    """Each place where a component appears, as seen from the root."""
    return each(component.parentDesign.rootComponent.allOccurrencesByComponent(component))


def _placements(occurrence: fusion.Occurrence) -> list[Placement]:
    """A nested occurrence can be moved in each appearance of its parent, and its own transform does not show that."""
    nested = [
        space.compose(
            space.inverse(placement_of(context.transform2)),
            placement_of(occurrence.createForAssemblyContext(context).transform2),
        )
        for context in contexts(occurrence.sourceComponent)
    ]
    return nested or [placement_of(occurrence.transform2)]


def _is_opaque(occurrence: fusion.Occurrence) -> bool:
    first, *others = _placements(occurrence)
    return occurrence.isReferencedComponent or not all(space.is_near(first, other) for other in others)


class _Walk:
    """Everything that the root component shows, without ids as yet."""

    def __init__(self, root: fusion.Component) -> None:
        self.found: list[Entity] = []
        self.holders: dict[str, Entity] = {}
        self._uses: dict[str, list[Entity]] = defaultdict(list)
        self._visit(root)
        for key, holder in self.holders.items():
            if holder.mark.get("group") and len(self._uses[key]) == 1:
                holder.occurrence, holder.home = self._uses[key][0].occurrence, self._uses[key][0].home
            else:
                self.found += self._uses[key]

    def _visit(self, home: fusion.Component) -> None:
        self.found += [Entity(0, None, home, marks.read(body), body=body) for body in each(home.bRepBodies)]
        self.found += [Entity(0, None, home, foreign=mesh) for mesh in each(home.meshBodies)]
        for occurrence in each(home.occurrences):
            if _is_opaque(occurrence):
                self.found.append(Entity(0, None, home, marks.read(occurrence), foreign=occurrence))
                continue
            component, mark = occurrence.component, marks.read(occurrence)
            if component.id not in self.holders:
                holder = Entity(0, None, home.parentDesign.rootComponent, marks.read(component), component=component)
                self.holders[component.id] = holder
                self.found.append(holder)
                self._visit(component)
            if mark.get("spare") and not occurrence.isLightBulbOn:
                self.holders[component.id].spare = occurrence
            else:
                self._uses[component.id].append(Entity(0, None, home, mark, occurrence=occurrence))


def survey(design: fusion.Design, identities: Identities, next_id: int | None) -> dict[int, Entity]:
    root, shelf = design.rootComponent, Shelf(design, "records")
    walk, records = _Walk(root), [json.loads(shelf.get(name)) for name in shelf.names()]
    next_id = next_id and max([next_id, *(record["id"] + 1 for record in records)])
    ids = identities.assign([(entity.thing, entity.mark) for entity in walk.found], next_id)
    for at, id in ids.items():
        entity = walk.found[at]
        entity.id = id
        if entity.mark.get("id") != id:
            entity.mark = {"foreign": True}
    entities = {entity.id: entity for entity in walk.found if entity.id}
    for entity in entities.values():
        entity.parent = None if entity.home == root else walk.holders[entity.home.id].id
        if entity.occurrence and not entity.component:
            entity.definition = walk.holders[entity.occurrence.component.id].id
    for record in records:
        if record["parent"] is None or record["parent"] in entities:
            entities[record["id"]] = Entity(record["id"], record["parent"], root, record=record)
    return entities
