"""The operations of one transaction."""

from dataclasses import dataclass
from typing import NoReturn

import bpy

from semloop_bridge import Json, Placement, RefusalError

from . import looks, meshes, placements
from .blocks import DOCUMENT, Block, Journal, free_name
from .catalogue import Catalogue, is_definition, is_group
from .readings import Reader, is_animated, is_computed


@dataclass
class _Link:
    """Where an object is to go. In a batch it can come before its parent or its definition."""

    parent: int | None
    placement: Placement
    definition: int | None = None


def _refuse(block: Block, why: str) -> NoReturn:
    raise RefusalError("unsupported_object_type", f"{block.name!r} {why}", "Make this change in Blender.")


class Editor:
    def __init__(self, catalogue: Catalogue) -> None:
        self.journal = Journal()
        self.touched: set[int] = set()
        self._catalogue = catalogue
        self._links: dict[int, _Link] = {}
        self._looks: dict[int, Json] = {}
        self._deleted: dict[int, Block] = {}
        self._freed: list[Block] = []

    def apply(self, operations: list[Json], shapes: dict[str, Json]) -> None:
        restored: dict[str, Block] = {}
        for op in operations:
            subject = op["target"] if "target" in op else op.get("facts", op)["id"]
            self.touched.add(subject)
            if (block := self._catalogue.blocks.get(subject)) and (block.library or block.override_library):
                _refuse(block, "is linked from another file")
            if op["op"] in ("put", "restore"):
                self._put(op["facts"], shapes, restored)
            else:
                self._apply(op, subject)
        self._settle()
        self._check_deletions()

    def _apply(self, op: Json, id: int) -> None:
        catalogue = self._catalogue
        match op["op"]:
            case "create":
                self._obtain(id, self._mesh(op["facets"]))
                self._links[id], self._looks[id] = _Link(None, op["placement"]), op["properties"]
            case "set_shape":
                self._reshape(catalogue[id], self._mesh(op["facets"]))
            case "combine":
                self._combine(catalogue[id], op["operation"], op["tools"])
            case "place":
                self._move(id, self._link_of(id).parent, op["placement"])
            case "reparent":
                self._move(id, op["parent"], op["placement"])
            case "copy":
                self._copy(op["source"], id, op["placement"])
            case "set_properties":
                self._looks[id] = op["properties"]
            case "delete":
                self._delete(id)
            case other:
                raise RefusalError("unsupported_geometry_action", f"Blender has no operation {other}")

    def _mesh(self, facets: Json) -> Block:
        mesh = self.journal.made(meshes.make(facets, self._catalogue.unit))
        self.journal.drop_if_unused(mesh)
        return mesh

    def _add(self, id: int, block: Block) -> Block:
        self._catalogue.add(id, self.journal.made(block))
        self.journal.note(block, ours=True)
        return block

    def _revived(self, id: int) -> Block:
        """What has this id, or had it until this transaction deleted it. Members and instances still point there."""
        if id in self._deleted:
            self._catalogue.add(id, self._deleted.pop(id))
            self.journal.spare(self._catalogue[id])
        block = self._catalogue.blocks.get(id)
        if block is not None and "native" in Reader(self._catalogue).reading(id):
            _refuse(block, "has been worked on in Blender, and making it again would lose that")
        return block

    def _obtain(self, id: int, mesh: Block) -> Block:
        """The object with this id and mesh, or an empty if there is no mesh."""
        obj = self._revived(id)
        if obj is not None and (is_definition(obj) or (obj.data is None) != (mesh is None)):
            self.journal.doom(self._catalogue.drop(id))
            obj = None
        if obj is None:
            obj = self._add(id, bpy.data.objects.new(free_name(f"semloop {id}", bpy.data.objects), mesh))
            obj.empty_display_size = 10 / self._catalogue.unit
            self._catalogue.scene.collection.objects.link(obj)
        elif mesh is not None:
            self._reshape(obj, mesh)
        return obj

    def _reshape(self, obj: Block, mesh: Block) -> None:
        for material in obj.data.materials[len(mesh.materials) :]:
            mesh.materials.append(material)
        self.journal.drop_if_unused(obj.data)
        self.journal.set(obj, data=mesh)

    def _combine(self, obj: Block, operation: str, tools: list[Json]) -> None:
        if is_computed(obj):
            _refuse(obj, "gets its shape from modifiers, shape keys or a curve, which a boolean would have to apply")
        mesh = self.journal.made(meshes.combined(obj.data, operation, tools, self._catalogue.unit))
        if not mesh.polygons:
            raise RefusalError("invalid_geometry", f"nothing would be left after the {operation}")
        if not meshes.is_closed(mesh):
            message = f"Blender's solver left {obj.name!r} with edges that do not have two faces"
            raise RefusalError("invalid_geometry", message, "Let the tool reach clearly past the faces that it meets.")
        self._reshape(obj, mesh)

    def _put(self, facts: Json, shapes: dict[str, Json], restored: dict[str, Block]) -> None:
        id, body = facts["id"], facts["body"]
        self._looks[id] = facts["properties"]
        if body == "definition":
            if self._revived(id) is None:
                definition = self._add(id, bpy.data.collections.new(free_name(f"semloop {id}", bpy.data.collections)))
                definition[DOCUMENT], definition.use_fake_user = self._catalogue.document, True
            return
        shape, definition = (None, None) if body == "group" else (body.get("shape"), body.get("instance"))
        if shape and shape["key"] not in restored:
            stored = shapes[shape["key"]]
            if stored["mesh"] is None:
                raise RefusalError("unsupported_object_type", "a mesh that was worked on in Blender cannot be remade")
            restored[shape["key"]] = self._mesh(stored | {"defect": shape.get("defect")})
        obj = self._obtain(id, shape and restored[shape["key"]])
        self.journal.note(obj, body=None if shape or definition or body == "group" else body)
        if not shape:
            self.journal.set(obj, instance_type="COLLECTION" if definition else "NONE")
        self._links[id] = _Link(facts.get("parent"), facts["placement"], definition)

    def _link_of(self, id: int) -> _Link:
        return self._links.get(id) or _Link(self._catalogue.parent_of(self._catalogue[id]), [])

    def _move(self, id: int, parent: int | None, placement: Placement) -> None:
        obj = self._catalogue[id]
        if obj.constraints or is_animated(obj):
            _refuse(obj, "has constraints, keyframes or drivers, which decide where it is")
        if obj.parent and self._catalogue.id_of(obj.parent) and not is_group(obj.parent):
            _refuse(obj, f"is parented to {obj.parent.name!r}, which is no group")
        self._links[id] = _Link(parent, placement, self._link_of(id).definition)

    def _copy(self, source: int, id: int, placement: Placement) -> None:
        catalogue = self._catalogue
        original, link = catalogue[source], self._link_of(source)
        if original.library or original.override_library:
            _refuse(original, "is linked from another file")
        self._looks[id] = self._looks[source] if source in self._looks else looks.read(original, catalogue)
        if id in self._deleted:
            self._revived(id)
            self.journal.doom(catalogue.drop(id))
        obj = self.journal.made(original.copy())
        catalogue.add(id, obj)
        catalogue.scene.collection.objects.link(obj)
        self.journal.note(obj, shown={})
        self._links[id] = link
        self._move(id, link.parent, placement)

    def _delete(self, id: int) -> None:
        block = self._deleted[id] = self._catalogue[id]
        self._catalogue.drop(id)
        self._links.pop(id, None)
        self._looks.pop(id, None)
        self._freed.append(block)
        self.journal.doom(block)
        blocks = bpy.data.collections if is_definition(block) else bpy.data.objects
        self.journal.set(block, name=free_name(f"semloop {id}", blocks))

    def _check_deletions(self) -> None:
        """Blender would cut the links to a deleted block without a word. The engine sees to members and instances."""
        catalogue = self._catalogue
        freed, self._freed = [block for block in self._freed if not catalogue.id_of(block)], []
        for block, users in (bpy.data.user_map(subset=freed) if freed else {}).items():
            for user in users:
                if isinstance(user, bpy.types.Object) and catalogue.id_of(user):
                    is_member = is_definition(block) or (user.parent == block and is_group(block))
                    is_harmless = is_member and not (user.modifiers or user.constraints)
                else:
                    is_harmless = user == catalogue.scene or is_definition(user) or self.journal.is_doomed(user)
                if not is_harmless:
                    message = f"{user.name!r} in Blender depends on an entity that this would delete"
                    raise RefusalError("unsupported_object_type", message, "Remove that link in Blender first.")

    def _settle(self) -> None:
        """Links and shows what is ready. The members of a group follow it into a definition, and take on its looks."""
        catalogue, journal = self._catalogue, self.journal
        ready = {
            id: link
            for id, link in self._links.items()
            if all(it is None or it in catalogue.blocks for it in (link.parent, link.definition))
        }
        for id in ready:
            del self._links[id]
            self._looks.setdefault(id, looks.read(catalogue[id], catalogue))
        # Blender refuses a parent that is still a descendant.
        for id, link in ready.items():
            if catalogue[id].parent and catalogue.id_of(catalogue[id].parent) != link.parent:
                placements.set_parent(catalogue[id], None, journal)
        for id, link in ready.items():
            holder = catalogue.blocks.get(link.parent or 0)
            group = None if holder is None or is_definition(holder) else holder
            placements.write(catalogue[id], group, link.placement, catalogue.unit, journal)
        for id, link in ready.items():
            if catalogue.group_of(catalogue[id]) is None:
                self._file(catalogue[id], catalogue.blocks.get(link.parent or 0))
        catalogue.tree_changed()
        for id in list(self._looks):
            if is_definition(block := catalogue[id]) or is_group(block):
                for member in catalogue.descendants(block):
                    self._looks.setdefault(member[catalogue.label], looks.read(member, catalogue))
        blocks = {id: catalogue[id] for id in sorted(self._looks, key=self._depth)}
        for id, block in blocks.items():
            if not is_definition(block) and (group := catalogue.group_of(block)):
                self._file(block, catalogue.definition_of(group))
            if id in ready and (definition := ready[id].definition):
                journal.set(block, instance_collection=catalogue[definition])
        for id, block in blocks.items():
            looks.show(block, self._looks.pop(id), catalogue, journal)
            self.touched.add(id)

    def _depth(self, id: int) -> int:
        parent = self._catalogue.parent_of(self._catalogue[id])
        return 0 if parent is None else 1 + self._depth(parent)

    def _file(self, obj: Block, definition: Block) -> None:
        """Moves an object into a definition or back to the scene. Otherwise it stays in its collections."""
        catalogue = self._catalogue
        if catalogue.definition_of(obj) == definition:
            return
        old, new = obj.users_collection, definition or catalogue.scene.collection
        looks.keep_eye(obj, catalogue, self.journal)
        self.journal.on_abort(lambda: _relink(obj, [new], old))
        _relink(obj, old, [new])
        catalogue.moved_into(obj, definition)


def _relink(obj: Block, old: list[Block], new: list[Block]) -> None:
    for collection in new:
        collection.objects.link(obj)
    for collection in old:
        collection.objects.unlink(obj)
