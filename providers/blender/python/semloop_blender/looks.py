"""An entity's properties, of which Blender shows some, and those not always as they are.

Its names are short and unique, and it hands neither a material nor hiding down to a group's members. So a block notes
its properties and how they were shown. Whatever is shown otherwise now, a person has changed.
"""

import bpy

from semloop_bridge import Json

from . import materials
from .blocks import Block, Journal, free_name, note_of
from .catalogue import Catalogue, is_definition

_LONGEST_NAME = 128


def _is_in_layer(obj: Block, catalogue: Catalogue) -> bool:
    return bool(catalogue.scene.view_layers[0].objects.get(obj.name) == obj)


def _shown(block: Block, catalogue: Catalogue) -> Json:
    if is_definition(block):
        return {"name": block.name}
    layer = catalogue.scene.view_layers[0]
    is_hidden = block.hide_viewport or (not catalogue.definition_of(block) and block.hide_get(view_layer=layer))
    material = block.material_slots[0].material if block.material_slots else None
    return {
        "name": block.name,
        "material": material and materials.name_of(material),
        "hidden": is_hidden,
        "locked": block.hide_select,
        "casts_no_shadows": not getattr(block, "visible_shadow", True),
    }


def read(block: Block, catalogue: Catalogue) -> Json:
    note = note_of(block)
    properties, was = note.get("properties", {}), note.get("shown", {})
    edited = {key: value for key, value in _shown(block, catalogue).items() if key not in was or value != was[key]}
    for key in edited.keys() & {"name", "material"}:
        edited[key] = edited[key] and edited[key][:_LONGEST_NAME]
    return {key: value for key, value in (properties | edited).items() if value}


def show(block: Block, properties: Json, catalogue: Catalogue, journal: Journal) -> None:
    """Touches only what differs, so that a person's finer settings stay."""
    now, name = _shown(block, catalogue), properties.get("name")
    if name != read(block, catalogue).get("name"):
        blocks = bpy.data.collections if is_definition(block) else bpy.data.objects
        id = block[catalogue.label]
        journal.set(block, name=free_name(name or f"Entity {id}", blocks, block, id))
    if not is_definition(block):
        wanted = _with_inherited(block, properties, catalogue)
        if wanted.get("material") != now["material"] and hasattr(block.data, "materials"):
            materials.assign(block, wanted.get("material"), catalogue.document, journal)
        if wanted.get("hidden", False) != now["hidden"]:
            _hide(block, wanted.get("hidden", False), catalogue, journal)
        journal.set(block, hide_select=wanted.get("locked", False))
        if hasattr(block, "visible_shadow"):
            journal.set(block, visible_shadow=not wanted.get("casts_no_shadows", False))
    journal.note(block, properties=properties, shown=_shown(block, catalogue))


def _with_inherited(obj: Block, properties: Json, catalogue: Catalogue) -> Json:
    parent = catalogue.parent_of(obj)
    while parent is not None:
        outer = read(catalogue[parent], catalogue)
        properties = {key: outer[key] for key in outer.keys() & {"material", "hidden"}} | properties
        parent = catalogue.parent_of(catalogue[parent])
    return properties


def _hide(obj: Block, is_hidden: bool, catalogue: Catalogue, journal: Journal) -> None:
    """With the eye where there is one: Blender stops computing an object that is disabled."""
    has_eye = _is_in_layer(obj, catalogue)
    journal.set(obj, hide_render=is_hidden, hide_viewport=is_hidden and not has_eye)
    if has_eye:
        keep_eye(obj, catalogue, journal)
        obj.hide_set(is_hidden, view_layer=catalogue.scene.view_layers[0])


def keep_eye(obj: Block, catalogue: Catalogue, journal: Journal) -> None:
    """Has an abort bring back what the view layer holds for an object."""
    if _is_in_layer(obj, catalogue):
        layer = catalogue.scene.view_layers[0]
        was_hidden, was_selected = obj.hide_get(view_layer=layer), obj.select_get(view_layer=layer)
        was_active = layer.objects.active == obj

        def undo() -> None:
            layer.update()
            obj.hide_set(was_hidden, view_layer=layer)
            obj.select_set(was_selected, view_layer=layer)
            if was_active:
                layer.objects.active = obj

        journal.on_abort(undo)
