"""The operations of one transaction."""

from typing import NoReturn

import bpy

from semloop_bridge import Json, Placement, RefusalError

from . import looks, meshes
from .arrangement import Arrangement, Link
from .blocks import DOCUMENT, Block, Journal, free_name
from .catalogue import Catalogue, is_definition, is_group
from .readings import Reader, is_animated, is_computed


def _refuse(block: Block, why: str) -> NoReturn:
    raise RefusalError("unsupported_object_type", f"{block.name!r} {why}", "Make this change in Blender.")


class Editor:
    def __init__(self, catalogue: Catalogue) -> None:
        self.journal = Journal()
        self.touched: set[int] = set()
        self._catalogue = catalogue
        self._pending = Arrangement(catalogue, self.journal)
        self._deleted: dict[int, Block] = {}
        self._freed: list[Block] = []

    def apply(self, operations: list[Json], shapes: dict[str, Json]) -> None:
        restored: dict[str, Block] = {}
        for op in operations:
            subject = op["target"] if "target" in op else op.get("facts", op)["id"]
            self.touched.add(subject)
            if (block := self._catalogue.blocks.get(subject)) and (block.library or block.override_library):
                _refuse(block, "is linked from another file")
            if op["op"] == "restore" and op["facts"].get("native"):
                self._put_back(op["facts"], shapes)
            elif op["op"] in ("put", "restore"):
                self._put(op["facts"], shapes, restored)
            else:
                self._apply(op, subject)
        self.touched |= self._pending.settle()
        self._check_deletions()

    def _apply(self, op: Json, id: int) -> None:
        catalogue = self._catalogue
        match op["op"]:
            case "create":
                self._obtain(id, self._mesh(op["facets"]))
                self._pending.links[id], self._pending.looks[id] = Link(None, op["placement"]), op["properties"]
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
                self._pending.looks[id] = op["properties"]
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
            self._pending.newcomers.add(obj)
        elif mesh is not None:
            self._reshape(obj, mesh)
        return obj

    def _reshape(self, obj: Block, mesh: Block, keeps_old: bool = False) -> None:
        for material in obj.data.materials[len(mesh.materials) :]:
            mesh.materials.append(material)
        if not keeps_old:
            self.journal.drop_if_unused(obj.data)
        self.journal.set(obj, data=mesh)

    def _combine(self, obj: Block, operation: str, tools: list[Json]) -> None:
        if is_computed(obj):
            _refuse(obj, "gets its shape from modifiers, shape keys or a curve, which a boolean would have to apply")
        unit = self._catalogue.unit
        mesh = self.journal.made(meshes.combined(obj.data, operation, tools, unit))
        if not mesh.polygons:
            raise RefusalError("invalid_geometry", f"nothing would be left after the {operation}")
        if not meshes.is_closed(mesh):
            message = f"Blender's solver left {obj.name!r} with edges that do not have two faces"
            raise RefusalError("invalid_geometry", message, "Let the tool reach clearly past the faces that it meets.")
        # The mesh as the person left it stays in the file. The ones between cuts last until it is next loaded.
        if not meshes.summary(obj.data, unit).is_cut:
            self.journal.set(obj.data, use_fake_user=True)
        self._reshape(obj, mesh, keeps_old=True)

    def _put_back(self, facts: Json, shapes: dict[str, Json]) -> None:
        """Takes back a boolean on a person's mesh. Nothing else that is Blender's own can be made again."""
        id, shape = facts["id"], facts["body"].get("shape") if isinstance(facts["body"], dict) else None
        obj, native = self._catalogue.blocks.get(id), shape and shapes[shape["key"]]["native"]
        if obj is not None and native and not is_computed(obj):
            unit = self._catalogue.unit
            if mesh := meshes.with_native(native, unit):
                self._reshape(obj, mesh, keeps_old=True)
            # A cut that was made again has other triangles. The engine judges whether it is the same shape.
            is_found = mesh is not None or meshes.summary(obj.data, unit).is_cut
            state = Reader(self._catalogue).reading(id).get("native", {}).get("state")
            if is_found and state == facts["native"].get("state"):
                self._move(id, facts.get("parent"), facts["placement"])
                self._pending.looks[id] = facts["properties"]
                return
        message = f"entity {id} was Blender's own {facts['native']['type']}, which semloop cannot make again"
        raise RefusalError("unsupported_object_type", message, "Change it with new steps, or undo in Blender.")

    def _put(self, facts: Json, shapes: dict[str, Json], restored: dict[str, Block]) -> None:
        id, body = facts["id"], facts["body"]
        self._pending.looks[id] = facts["properties"]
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
        self._pending.links[id] = Link(facts.get("parent"), facts["placement"], definition)

    def _link_of(self, id: int) -> Link:
        return self._pending.links.get(id) or Link(self._catalogue.parent_of(self._catalogue[id]), [])

    def _move(self, id: int, parent: int | None, placement: Placement) -> None:
        obj = self._catalogue[id]
        if obj.constraints or is_animated(obj):
            _refuse(obj, "has constraints, keyframes or drivers, which decide where it is")
        if obj.parent and self._catalogue.id_of(obj.parent) and not is_group(obj.parent):
            _refuse(obj, f"is parented to {obj.parent.name!r}, which is no group")
        self._pending.links[id] = Link(parent, placement, self._link_of(id).definition)

    def _copy(self, source: int, id: int, placement: Placement) -> None:
        catalogue = self._catalogue
        original, link = catalogue[source], self._link_of(source)
        if original.library or original.override_library:
            _refuse(original, "is linked from another file")
        self._pending.looks[id] = self._pending.looks.get(source, looks.read(original, catalogue))
        if id in self._deleted:
            self._revived(id)
            self.journal.doom(catalogue.drop(id))
        obj = self.journal.made(original.copy())
        obj.name = free_name(f"semloop {id}", bpy.data.objects)
        catalogue.add(id, obj)
        self._pending.newcomers.add(obj)
        self._pending.links[id] = link
        self._move(id, link.parent, placement)

    def _delete(self, id: int) -> None:
        block = self._deleted[id] = self._catalogue[id]
        self._catalogue.drop(id)
        self._pending.links.pop(id, None)
        self._pending.looks.pop(id, None)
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
