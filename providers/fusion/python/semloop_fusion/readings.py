"""What the engine is told about an entity, and the marks that make it come back as it was given."""

from __future__ import annotations

from adsk import core

from semloop_bridge import IDENTITY, Json

from . import marks, tables
from .entities import Entity
from .shapes import Shapes

_OWN_APPEARANCE = (
    core.AppearanceSourceTypes.BodyAppearanceSource,
    core.AppearanceSourceTypes.OverrideAppearanceSource,
)


def _shown(entity: Entity) -> Json:
    """The properties that a person can change in Fusion."""
    seen = entity.body or entity.occurrence or entity.foreign
    is_dressed = entity.body.appearanceSourceType in _OWN_APPEARANCE if entity.body else entity.occurrence
    appearance = seen.appearance if seen and is_dressed else None
    return {
        "name": entity.thing.name,
        "hidden": bool(seen and not seen.isLightBulbOn),
        "material": appearance.name.removesuffix(tables.SUFFIX) if appearance else None,
    }


def properties(entity: Entity) -> Json:
    """Fusion names everything, and numbers a name that is taken. So ours count until a person changes what it shows."""
    last = entity.mark.get("shown", {})
    changed = {key: value for key, value in _shown(entity).items() if key not in last or last[key] != value}
    if entity.definition and last:
        # An occurrence is named after its component.
        changed.pop("name", None)
    return {key: value for key, value in {**entity.mark.get("properties", {}), **changed}.items() if value}


def dress(entity: Entity, wanted: Json) -> None:
    """Gives an entity these properties, and writes its mark."""
    shown, seen, named = _shown(entity), entity.body or entity.occurrence, entity.body or entity.component
    if named and wanted.get("name") not in (None, shown["name"]):
        named.name = wanted["name"]
    if seen and wanted.get("hidden", False) != shown["hidden"]:
        seen.isLightBulbOn = shown["hidden"]
    if seen and (material := wanted.get("material")) != shown["material"]:
        seen.appearance = tables.appearance(entity.home.parentDesign, material) if material else None  # type: ignore[assignment]
    entity.mark = {**entity.mark, "id": entity.id, "properties": wanted, "shown": _shown(entity)}
    marks.write(entity.thing, entity.mark)


def is_altered(entity: Entity, shapes: Shapes) -> bool:
    """Whether a body has features or dimensions that a person gave it."""
    return entity.is_a_persons or entity.mark.get("altered", False) or not shapes.is_as_we_left_it(entity)


def _shape(entity: Entity, shapes: Shapes) -> Json:
    measures = shapes.figures(entity).measures
    defect = "not closed: it is a surface body" if measures["volume"] is None else None
    return {"shape": {"token": shapes.of(entity).token, "measures": measures, "defect": defect}}


def reading(entity: Entity, shapes: Shapes) -> Json:
    if entity.record:
        return entity.record
    body: Json | str = "foreign"
    native: Json = {"type": entity.thing.objectType.rpartition(":")[2], "foreign": entity.is_a_persons}
    is_native = bool(entity.foreign) or entity.is_a_persons
    if entity.body:
        try:
            body, is_native = _shape(entity, shapes), is_altered(entity, shapes)
        except RuntimeError as error:
            # One body that Fusion cannot measure must not hide the rest.
            native["broken"], is_native = str(error), True
    elif entity.component:
        body = "group" if entity.occurrence else "definition"
    elif entity.occurrence:
        body = {"instance": entity.definition}
    return {
        "id": entity.id,
        "parent": entity.parent,
        "placement": entity.placement() if entity.body or entity.occurrence else IDENTITY,
        "properties": properties(entity),
        "body": body,
        "native": native if is_native else None,
    }
