"""What Blender holds for each entity."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import bpy

from semloop_bridge import IDENTITY, Json

from . import looks, meshes, placements
from .blocks import Block, digest, note_of
from .catalogue import Catalogue, is_definition, is_group

_WITH_SURFACES = {"MESH", "CURVE", "SURFACE", "FONT"}
_ONLY_INTERFACE = {"active", "is_active", "show_expanded", "use_pin_to_last"}


def is_ours(block: Block) -> bool:
    return bool(note_of(block).get("ours")) and not block.library


def is_computed(obj: Block) -> bool:
    """Whether its surface is other than its mesh."""
    return bool(obj.type != "MESH" or obj.modifiers or obj.data.shape_keys)


def is_animated(obj: Block) -> bool:
    animation = obj.animation_data
    return bool(animation and (animation.action or animation.drivers or animation.nla_tracks))


def _is_missing(block: Block) -> bool:
    return bool(block.library) and not os.path.exists(bpy.path.abspath(block.library.filepath))


def _curves(action: Block) -> list[Any]:
    bags = [bag for layer in getattr(action, "layers", ()) for strip in layer.strips for bag in strip.channelbags]
    return [curve for bag in bags or [action] for curve in getattr(bag, "fcurves", ())]


class Reader:
    """Reads entities at one moment, and each shared mesh once."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._summaries: dict[int, meshes.Summary] = {}
        self._graph: Any = None

    def reading(self, id: int) -> Json:
        catalogue, block = self._catalogue, self._catalogue[id]
        reading = {"id": id, "parent": catalogue.parent_of(block), "properties": looks.read(block, catalogue)}
        if is_definition(block):
            return reading | {"placement": IDENTITY, "body": "definition"}
        ties = self._ties(block)
        if ties:
            self.evaluated(block)
        matrix = placements.held_by(block, catalogue.group_of(block))
        placement = placements.read(matrix, note_of(block).get("placement"), catalogue.unit)
        body, broken = self._body(block)
        if placement is None:
            body, broken = (body if body == "group" else "foreign"), "its transform is flat, or is no number"
        if block.type == "MESH" and not (own := self._summary(block.data)).is_plain:
            ties.append(own.additions)
        if ties or broken or body == "foreign" or not is_ours(block):
            native = {"type": block.type, "state": digest(ties), "broken": broken, "foreign": not is_ours(block)}
            reading["native"] = native
        return reading | {"placement": placement or IDENTITY, "body": body}

    def facets(self, obj: Block) -> Json:
        with self.surface(obj) as mesh:
            return meshes.facets(mesh, self._catalogue.unit, self.is_plain(obj))

    def is_plain(self, obj: Block) -> bool:
        return not is_computed(obj) and not obj.vertex_groups and self._summary(obj.data).is_plain

    @contextlib.contextmanager
    def surface(self, obj: Block) -> Iterator[Block]:
        """The mesh as it is seen; None if Blender has not computed one."""
        if not is_computed(obj):
            yield obj.data
            return
        evaluated = self.evaluated(obj)
        try:
            yield evaluated.to_mesh() if evaluated.is_evaluated else None
        finally:
            evaluated.to_mesh_clear()

    def evaluated(self, obj: Block) -> Block:
        if self._graph is None:
            layer = self._catalogue.scene.view_layers[0]
            layer.update()
            self._graph = layer.depsgraph
        return obj.evaluated_get(self._graph)

    def _summary(self, mesh: Block) -> meshes.Summary:
        if mesh.as_pointer() not in self._summaries:
            self._summaries[mesh.as_pointer()] = meshes.summary(mesh, self._catalogue.unit)
        return self._summaries[mesh.as_pointer()]

    def _body(self, obj: Block) -> tuple[object, str | None]:
        """With why it is broken, if it is."""
        if any(it and _is_missing(it) for it in (obj, obj.data, obj.instance_collection)):
            return "foreign", "the file that it is linked from was not found"
        if obj.type == "EMPTY":
            definition = obj.instance_type == "COLLECTION" and self._catalogue.id_of(obj.instance_collection)
            kept = note_of(obj).get("body") or "foreign"
            return ({"instance": definition} if definition else "group" if is_group(obj) else kept), None
        if obj.type not in _WITH_SURFACES:
            return "foreign", None
        with self.surface(obj) as mesh:
            if mesh is None:
                return "foreign", None
            found = meshes.summary(mesh, self._catalogue.unit) if is_computed(obj) else self._summary(mesh)
        if found.is_empty or found.fault:
            return "foreign", found.fault
        return {"facets": f"{found.token} {self.is_plain(obj)}"}, None

    def _ties(self, obj: Block) -> list[object]:
        """What a person has attached to the object, which semloop could not make again."""
        ties: list[object] = [self._settings(it) for it in (*obj.modifiers, *obj.constraints)]
        ties += obj.vertex_groups.keys()
        if obj.parent and obj.parent != self._catalogue.group_of(obj) and not placements.is_anchor(obj.parent):
            ties.append(self._plain(obj.parent))
        if is_animated(obj):
            animation = obj.animation_data
            curves = _curves(animation.action) if animation.action else []
            ties.append([(it.data_path, [tuple(key.co) for key in it.keyframe_points]) for it in curves])
            ties.append([(it.data_path, it.driver.expression) for it in animation.drivers])
        if obj.type in ("LIGHT", "CAMERA"):
            ties.append(self._settings(obj.data))
        return ties

    def _settings(self, owner: Any) -> list[object]:
        names = [it.identifier for it in owner.bl_rna.properties if not it.is_readonly and it.type != "COLLECTION"]
        unsaved = bpy.types.ID.bl_rna.properties.keys() if isinstance(owner, bpy.types.ID) else ()
        return [self._plain(getattr(owner, name)) for name in names if name not in {*_ONLY_INTERFACE, *unsaved}]

    def _plain(self, value: Any) -> object:
        """A setting, with no address in it."""
        if isinstance(value, bpy.types.ID):
            return self._catalogue.id_of(value) or value.name_full
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, bpy.types.bpy_struct):
            return value.bl_rna.identifier
        return sorted(value) if isinstance(value, set) else [self._plain(item) for item in value]
