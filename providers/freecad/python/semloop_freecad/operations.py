"""The operations of the protocol, on a document."""

from __future__ import annotations

import numpy as np
import Part

from semloop_bridge import Json, Placement, RefusalError
from semloop_figures import Array, is_rigid, matrix
from semloop_meshes import OpenMesh, defect

from . import bodies, booleans, makers, marks, profiles, reshaping, shapes, spatial, trees
from .bodies import Body, ExactBody
from .holders import Holders, kept_whole, require_unbound
from .index import Index
from .marks import Object, kind_of
from .readings import Reader
from .spatial import vector
from .workshop import Workshop, shape_of

# FreeCAD takes time for every object in the document to remove one, so thousands would make an undo take minutes.
_MOST_EDITABLE_TOOLS = 200


class Batch:
    def __init__(self, shop: Workshop, index: Index, reader: Reader, stored: dict[str, Json]) -> None:
        self._shop, self._index, self._reader, self._stored = shop, index, reader, stored
        self._holders = Holders(shop, index)
        self._revived: dict[str, Object] = {}

    def run(self, operations: list[Json]) -> None:
        for operation in operations:
            self._apply(operation)
        self._holders.finish()

    def _apply(self, op: Json) -> None:
        match op["op"]:
            case "create" | "import":
                tip = self._made(op["solid"]) if "solid" in op else self._imported(op["shape"])
                self._holders.seat(op["id"], tip, "shape", op["placement"], op["properties"])
                self._holders.set_parent(op["id"], None)
            case "combine" | "combine_with":
                self._combine(op)
            case "reshape":
                tip, body, placement = self._solid(op["target"])
                self._continue(
                    op["target"], reshaping.reshape(self._shop, tip, body, placement, op["feature"]), body.noise
                )
            case "place":
                self._update(op["id"], placement=op["placement"])
            case "set_properties":
                self._update(op["id"], properties=op["properties"])
            case "reparent":
                self._update(op["id"], placement=op["placement"])
                self._holders.set_parent(op["id"], op["parent"])
            case "copy":
                self._copy(self._entity(op["source"]), op["id"], op["placement"])
            case "delete":
                self._holders.remove(op["id"])
            case "put" | "restore":
                self._put(op["facts"])
            case other:
                raise RefusalError("unsupported_geometry_action", f"this bridge has no operation {other}")

    def _entity(self, id: int) -> Object:
        obj = self._index.find(id)
        if obj is None:
            raise RefusalError("object_not_found", f"entity {id} is no longer in the FreeCAD document")
        return obj

    def _made(self, solid: Json) -> Object:
        tip, mesh = makers.make(self._shop, solid), solid.get("mesh", {})
        is_open = tip.TypeId == "Mesh::Feature"
        body = _open_mesh(mesh) if is_open else _exact(tip, mesh.get("noise", 0.0))
        self._reader.learn(tip, body)
        return tip

    def _imported(self, stored: Json) -> Object:
        body, _ = bodies.unpack(stored["native"])
        tip = self._plain(body)
        self._reader.learn(tip, body)
        return tip

    def _plain(self, body: Body) -> Object:
        return self._shop.mesh(body.mesh) if isinstance(body, OpenMesh) else self._shop.plain(body.copy(), "Shape")

    def _revive(self, key: str) -> Object:
        if key not in self._revived:
            stored = self._stored[key]
            body, tree = (_open_mesh(stored), None) if stored["native"] is None else bodies.unpack(stored["native"])
            tip = None if tree is None else trees.revive(self._shop, tree)
            if tip is not None and not (isinstance(body, ExactBody) and _gives(tip, body)):
                self._shop.discard(tip)
                tip = None
            self._revived[key] = tip or self._plain(body)
            self._reader.learn(self._revived[key], body, key)
        return self._revived[key]

    def _put(self, facts: Json) -> None:
        id, body = facts["id"], facts["body"]
        if (facts.get("native") or {}).get("foreign"):
            self._give_back(facts)
            return
        match kind_of(body):
            case "shape":
                content, body = self._revive(body["shape"]["key"]), "shape"
                for link in trees.adopted_in(content) if facts.get("native") else []:
                    self._shop.show(link.LinkedObject, False)
            case "group" | "definition" as kind:
                content = self._holders.container(id, kind)
                if marks.read(content) is None:
                    raise kept_whole(content, "was not made by semloop")
            case "instance":
                content = self._holders.container(body["instance"], "definition")
            case kind:
                content = self._drawn(id, kind, body[kind])
        self._holders.seat(id, content, body, facts["placement"], facts["properties"])
        self._holders.set_parent(id, facts.get("parent"))

    def _give_back(self, facts: Json) -> None:
        """A person's object is never made again. If they have changed it since, the engine's check refuses."""
        obj = self._entity(facts["id"])
        if marks.record(obj) is not None:
            links = trees.adopted_in(marks.content_of(obj))
            link = next((it for it in links if self._index.given_id(it.LinkedObject) == facts["id"]), None)
            if link is None:
                raise kept_whole(obj, "no longer holds the object that a person made")
            self._holders.give_back(obj, link)
            obj = link.LinkedObject
        is_moved = not np.allclose(self._reader.placement(obj), facts["placement"], 0, 1e-9)
        self._update_foreign(obj, facts["placement"] if is_moved else None, facts["properties"])

    def _drawn(self, id: int, kind: str, fields: Json | list[list[float]]) -> Object:
        """A picture of a body that the engine itself keeps, such as a loose face."""
        feature = self._index.find(id)
        if feature is None or feature.TypeId != "Part::Feature" or marks.record(feature) is None:
            feature = marks.new(self._shop.document, "Part::Feature", kind.title(), role="feature")
        if isinstance(fields, list):
            feature.Shape = Part.Compound([Part.makeLine(*map(vector, fields))])
        elif kind == "face":
            feature.Shape = Part.Compound([profiles.polygon(fields["loops"])])
        feature.setEditorMode("Placement", ["ReadOnly"])
        return feature

    def _update(self, id: int, placement: Placement | None = None, properties: Json | None = None) -> None:
        obj = self._entity(id)
        if marks.record(obj) is None and self._update_foreign(obj, placement, properties):
            return
        holder = self._adopted(id)
        record = marks.record(holder) or {}
        placement = placement or self._reader.placement(holder)
        properties = self._reader.properties(holder) if properties is None else properties
        self._holders.seat(id, marks.content_of(holder), record["body"], placement, properties)

    def _update_foreign(self, obj: Object, placement: Placement | None, properties: Json | None) -> bool:
        """Does what a person's object can hold itself, and gives whether that was all."""
        if placement is not None:
            is_unscaled = is_rigid(matrix(placement)) and is_rigid(matrix(self._reader.placement(obj)))
            if not (is_unscaled and hasattr(obj, "Placement")):
                return False
            require_unbound(obj)
            obj.Placement = spatial.to_placement(matrix(placement))
        if properties is not None:
            if set(properties) - {"hidden"} != {"name"}:
                return False
            obj.Label = properties["name"]
            self._shop.show(obj, not properties.get("hidden", False))
        return True

    def _stand_in(self, obj: Object, role: str) -> Object:
        """A link through which features of ours use a person's solid, which stays whole."""
        known = self._reader.known(obj) if not obj.isDerivedFrom("App::Part") else None
        if known is None or known.body is None:
            raise kept_whole(obj, f"is a {obj.TypeId} that semloop did not make, and has no shape to build on")
        _require_sound(obj, known.native)
        link = self._shop.add(
            "App::Link", obj.Name, role, LinkedObject=obj, LinkTransform=False, LinkClaimChild=role == "adopts"
        )
        self._reader.learn(link, known.body)
        return link

    def _adopted(self, id: int) -> Object:
        """An entity's holder. A person's solid gets one now, and is hidden behind it as behind any feature."""
        obj = self._entity(id)
        if marks.record(obj) is not None:
            return obj
        require_unbound(obj)
        parent, placement, properties = (
            self._holders.parent_of(obj),
            self._reader.placement(obj),
            self._reader.properties(obj),
        )
        link = self._stand_in(obj, "adopts")
        self._shop.show(obj, False)
        self._holders.set_parent(id, parent)
        return self._holders.seat(id, link, "shape", placement, properties)

    def _content(self, obj: Object) -> Object:
        return self._stand_in(obj, "feature") if marks.record(obj) is None else marks.content_of(obj)

    def _copy(self, source: Object, id: int, placement: Placement) -> None:
        body = (marks.record(source) or {}).get("body", "shape")
        properties, parent = self._reader.properties(source), self._holders.parent_of(source)
        if kind_of(body) == "shape":
            self._holders.seat(id, self._content(source), body, placement, properties)
            self._holders.set_parent(id, parent)
        else:
            self._put({"id": id, "body": body, "placement": placement, "properties": properties, "parent": parent})

    def _solid(self, id: int) -> tuple[Object, ExactBody, Placement]:
        holder = self._adopted(id)
        return marks.content_of(holder), self._exact_body(holder), self._reader.placement(holder)

    def _exact_body(self, obj: Object) -> ExactBody:
        known = self._reader.known(obj)
        _require_sound(obj, known.native)
        if not isinstance(known.body, ExactBody):
            raise RefusalError("non_manifold_operand", f"{obj.Label!r} is not a solid, so it cannot cut or be joined")
        return known.body

    def _combine(self, op: Json) -> None:
        tip, body, placement = self._solid(op["target"])
        inward = np.linalg.inv(matrix(placement)).astype(np.float64)
        if "tool" in op:
            tool = self._entity(op["tool"])
            noise = self._exact_body(tool).noise
            tools = [self._shop.placed(self._content(tool), inward @ matrix(self._reader.placement(tool)))]
        else:
            noise = max(solid.get("mesh", {}).get("noise", 0.0) for solid in op["tools"])
            tools = self._tools(op["tools"], inward)
        noise = max(noise, body.noise)
        result = booleans.combine(self._shop, tip, body, op["operation"], tools, noise)
        if result is not tip:
            self._continue(op["target"], result, noise)

    def _tools(self, solids: list[Json], inward: Array) -> list[Object]:
        if len(solids) <= _MOST_EDITABLE_TOOLS:
            return [self._tool(solid, inward) for solid in solids]
        made = []
        for solid in solids:
            tool = self._tool(solid, inward)
            made.append(shape_of(tool))
            self._shop.discard(tool)
        return [self._shop.plain(shapes.boolean("union", made[0], made[1:]), "Tools")]

    def _tool(self, solid: Json, inward: Array) -> Object:
        tool = makers.make(self._shop, solid)
        if tool.TypeId == "Mesh::Feature":
            raise RefusalError(
                "non_manifold_operand", f"a mesh cannot cut or be joined ({defect(solid['mesh']['mesh'])})"
            )
        if tool.isDerivedFrom("Part::Primitive") and is_rigid(inward):
            tool.Placement = spatial.to_placement(inward @ spatial.from_placement(tool.Placement))
            return tool
        return self._shop.placed(tool, inward)

    def _continue(self, id: int, tip: Object, noise: float) -> None:
        holder = self._entity(id)
        self._reader.learn(tip, _exact(tip, noise))
        self._holders.seat(id, tip, "shape", self._reader.placement(holder), self._reader.properties(holder))


def _exact(tip: Object, noise: float) -> ExactBody:
    return ExactBody.of(shapes.compound(shape_of(tip).Solids), noise)


def _open_mesh(fields: Json) -> OpenMesh:
    return OpenMesh(fields["mesh"], fields["noise"], defect(fields["mesh"]))


def _gives(tip: Object, body: ExactBody) -> bool:
    shape = shape_of(tip)
    return not shape.isNull() and shapes.is_alike(shape, body.shape)


def _require_sound(obj: Object, native: Json | None) -> None:
    if native is not None and native["broken"]:
        message = f"{obj.Label!r} is broken in FreeCAD ({native['broken']})"
        raise RefusalError("invalid_geometry", message, "Mend or recompute it there first.")
