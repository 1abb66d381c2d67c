"""Which block is which entity. A document is one scene, with the collections that are its definitions."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property

import bpy

from semloop_bridge import RefusalError

from . import placements
from .blocks import DOCUMENT, Block, note_of

_LINKED = "semloop_linked_ids"


def identity(block: Block) -> Hashable:
    """What tells a block from its copies, through undo but not through loading. Addresses get used again."""
    return getattr(block, "session_uid", None) or (block.as_pointer(), block.name)


def is_definition(block: Block) -> bool:
    return isinstance(block, bpy.types.Collection)


def is_group(obj: Block) -> bool:
    is_bare = obj.type == "EMPTY" and obj.instance_type == "NONE" and obj.empty_display_type != "IMAGE"
    return is_bare and not note_of(obj).get("body")


class Catalogue:
    """Valid until Blender next has control. `remembered` outlasts it, because an undo can take an id off its block."""

    def __init__(self, scene: Block, remembered: dict[Hashable, int]) -> None:
        self.scene = scene
        self.document: str = scene[DOCUMENT]
        self.unit = placements.millimetres_per_unit(scene)
        self.blocks: dict[int, Block] = {}
        # An object that is appended from another file, or shown in another scene, must not bring an id along.
        self.label = f"semloop_id_{self.document[-8:]}"
        self._ids: dict[int, int] = {}
        self._remembered = remembered
        self._unnumbered: list[Block] = []
        self._recognise()

    def __getitem__(self, id: int) -> Block:
        if id not in self.blocks:
            raise RefusalError("object_not_found", f"Blender has no entity {id}")
        return self.blocks[id]

    def id_of(self, block: Block) -> int | None:
        return None if block is None else self._ids.get(block.as_pointer())

    def add(self, id: int, block: Block) -> None:
        self.blocks[id], self._ids[block.as_pointer()], self._remembered[identity(block)] = block, id, id
        if not block.library and block.get(self.label) != id:
            block[self.label] = id

    def drop(self, id: int) -> Block:
        block = self.blocks.pop(id)
        del self._ids[block.as_pointer()]
        return block

    def group_of(self, obj: Block) -> Block:
        """The nearest ancestor that is a group. In Blender anything can be a parent."""
        parent = obj.parent
        while parent is not None and not (self.id_of(parent) and is_group(parent)):
            parent = parent.parent
        return parent

    def parent_of(self, block: Block) -> int | None:
        if is_definition(block):
            return None
        return self.id_of(self.group_of(block) or self.definition_of(block))

    def definition_of(self, obj: Block) -> Block:
        return self._definitions.get(obj.as_pointer())

    def members(self, container: Block) -> list[Block]:
        return self._members.get(self.id_of(container), [])

    def descendants(self, container: Block) -> Iterator[Block]:
        for member in self.members(container):
            yield member
            yield from self.descendants(member)

    def tree_changed(self) -> None:
        vars(self).pop("_members", None)

    def moved_into(self, obj: Block, definition: Block) -> None:
        self._definitions[obj.as_pointer()] = definition

    @cached_property
    def _members(self) -> dict[int | None, list[Block]]:
        members = defaultdict(list)
        for block in self.blocks.values():
            members[self.parent_of(block)].append(block)
        return members

    def _candidates(self) -> list[Block]:
        definitions = [it for it in bpy.data.collections if it.get(DOCUMENT) == self.document and not it.library]
        self._definitions = {obj.as_pointer(): it for it in definitions for obj in it.all_objects}
        objects = {obj.as_pointer(): obj for it in definitions for obj in it.all_objects}
        for obj in self.scene.objects:
            objects[obj.as_pointer()] = obj
            self._definitions.pop(obj.as_pointer(), None)
        # Our cameras are rows of a table.
        entities = [obj for obj in objects.values() if obj.get(DOCUMENT) != self.document]
        return definitions + sorted(entities, key=lambda obj: obj.name_full)

    def _recognise(self) -> None:
        """Copying a block copies its id, so the one that had it last, or has the name that it was given, keeps it."""
        linked: dict[str, int] = json.loads(self.scene.get(_LINKED, "{}"))
        strangers = []
        for block in self._candidates():
            id = self._remembered.get(identity(block))
            if id is None or id in self.blocks:
                strangers.append(block)
            else:
                self.add(id, block)
        for block in sorted(strangers, key=lambda it: note_of(it).get("shown", {}).get("name") != it.name):
            id = linked.get(block.name_full) if block.library else block.get(self.label)
            if isinstance(id, int) and id > 0 and id not in self.blocks:
                self.add(id, block)
            else:
                self._unnumbered.append(block)

    def number(self, next_id: int) -> None:
        """Gives ids to a person's new objects. Until then they are no entities."""
        if not self._unnumbered:
            return
        for id, block in enumerate(self._unnumbered, max(next_id, max(self.blocks, default=0) + 1)):
            self.add(id, block)
        self._unnumbered = []
        self.tree_changed()
        # A library's blocks are not saved with the file, nor is anything written on them.
        if linked := {block.name_full: id for id, block in self.blocks.items() if block.library}:
            self.scene[_LINKED] = json.dumps(linked)
