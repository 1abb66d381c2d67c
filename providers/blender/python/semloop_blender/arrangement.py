"""Parents, collections and looks. They are set last: in a batch, a member can come before what holds it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NoReturn

import bpy

from semloop_bridge import Json, Placement, RefusalError

from . import looks, placements
from .blocks import Block, Journal
from .catalogue import Catalogue, is_definition, is_group


@dataclass
class Link:
    parent: int | None
    placement: Placement
    definition: int | None = None


def _refuse_circle() -> NoReturn:
    raise RefusalError("invalid_argument", "a definition would contain itself")


class Arrangement:
    def __init__(self, catalogue: Catalogue, journal: Journal) -> None:
        self.links: dict[int, Link] = {}
        self.looks: dict[int, Json] = {}
        self.newcomers: set[Block] = set()
        """Objects that are in no collection yet."""
        self._catalogue, self._journal = catalogue, journal

    def settle(self) -> set[int]:
        """Does what is ready, and gives the entities that it touched. Members follow their group and its looks."""
        catalogue = self._catalogue
        ready = {
            id: link
            for id, link in self.links.items()
            if all(it is None or it in catalogue.blocks for it in (link.parent, link.definition))
        }
        for id in ready:
            del self.links[id]
            self._keep_looks(catalogue[id])
        self._link(ready)
        for id in list(self.looks):
            if is_definition(catalogue[id]) or is_group(catalogue[id]):
                for member in catalogue.descendants(catalogue[id]):
                    self._keep_looks(member)
        blocks = {id: catalogue[id] for id in sorted(self.looks, key=self._depth)}
        for id, block in blocks.items():
            if not is_definition(block) and (group := catalogue.group_of(block)):
                self._file(block, catalogue.definition_of(group))
            if id in ready and (definition := ready[id].definition):
                self._journal.set(block, instance_collection=catalogue[definition])
                if block.instance_collection != catalogue[definition]:
                    _refuse_circle()
        for id, block in blocks.items():
            looks.show(block, self.looks.pop(id), catalogue, self._journal)
        vars(self).pop("_homes", None)
        return set(blocks)

    def _keep_looks(self, obj: Block) -> None:
        if (id := obj[self._catalogue.label]) not in self.looks:
            self.looks[id] = looks.read(obj, self._catalogue)

    def _link(self, links: dict[int, Link]) -> None:
        catalogue = self._catalogue
        # Blender refuses a parent that is still a descendant.
        for id, link in links.items():
            if catalogue[id].parent and catalogue.id_of(catalogue[id].parent) != link.parent:
                placements.set_parent(catalogue[id], None, self._journal)
        for id, link in links.items():
            holder = None if link.parent is None else catalogue[link.parent]
            group = None if is_definition(holder) else holder
            placements.write(catalogue[id], group, link.placement, catalogue.unit, self._journal)
            if group is None:
                self._file(catalogue[id], holder)
        catalogue.tree_changed()

    def _depth(self, id: int) -> int:
        parent = self._catalogue.parent_of(self._catalogue[id])
        return 0 if parent is None else 1 + self._depth(parent)

    @cached_property
    def _homes(self) -> dict[Block, list[Block]]:
        """As `users_collection`, which searches the whole file for each object."""
        homes = defaultdict(list)
        for collection in (*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes)):
            for obj in collection.objects:
                homes[obj].append(collection)
        return homes

    def _file(self, obj: Block, definition: Block) -> None:
        """Moves an object into a definition or back to the scene. Otherwise it stays in its collections."""
        catalogue, is_new = self._catalogue, obj in self.newcomers
        if not is_new and catalogue.definition_of(obj) == definition:
            return
        old, new = [] if is_new else self._homes[obj], definition or catalogue.scene.collection
        if not is_new:
            looks.keep_eye(obj, catalogue, self._journal)
        try:
            new.objects.link(obj)
        except RuntimeError:
            _refuse_circle()
        self._journal.on_abort(lambda: new.objects.unlink(obj))
        for collection in old:
            collection.objects.unlink(obj)
            self._journal.on_abort(partial(collection.objects.link, obj))
        self.newcomers.discard(obj)
        catalogue.moved_into(obj, definition)
