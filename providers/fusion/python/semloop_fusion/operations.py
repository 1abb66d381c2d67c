"""A batch of the protocol's operations, carried out in a design."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial

from adsk import fusion

from semloop_bridge import IDENTITY, Json, Placement, RefusalError

from . import bodies, booleans, makers, moves, readings, space
from .assemblies import Assembler
from .bench import Bench
from .entities import Entity
from .marks import Shelf
from .reshaping import Reshaper
from .shapes import Shape, Shapes


class Batch:
    def __init__(
        self, design: fusion.Design, entities: dict[int, Entity], shapes: Shapes, require_open: Callable[[], None]
    ) -> None:
        self._root, self._entities, self._shapes, self._require_open = (
            design.rootComponent,
            entities,
            shapes,
            require_open,
        )
        self._assembler = Assembler(design, entities, self._bench)
        self._records = Shelf(design, "records")

    def run(self, operations: list[Json], stored: dict[str, Json]) -> None:
        waiting = list(reversed(operations))
        while waiting:
            op = waiting.pop(next((at for at in reversed(range(len(waiting))) if self._is_ready(waiting[at])), -1))
            if op["op"] == "copy" and self._entities[op["source"]].body:
                self._copy([op, *_take_copies(waiting, op["source"])])
            else:
                self._apply(op, stored)
            self._require_open()
        self._assembler.finish()

    def _is_ready(self, op: Json) -> bool:
        """A member may be restored before its parent or its definition."""
        facts = op.get("facts", {"body": ""})
        definition = facts["body"].get("instance") if isinstance(facts["body"], dict) else None
        return all(id is None or id in self._entities for id in (facts.get("parent"), definition))

    def _bench(self, component: fusion.Component) -> Bench:
        return Bench(component, self._require_open)

    def _apply(self, op: Json, stored: dict[str, Json]) -> None:
        match op["op"]:
            case "create":
                bench, placement = self._bench(self._root), op["placement"]
                body = makers.make(bench, op["solid"], placement[9:])
                change = space.compose(placement, IDENTITY[:9] + space.times(placement[9:], -1))
                entity = Entity(op["id"], None, self._root)
                self._settle(entity, moves.transform(bench, body, change), placement, op["properties"], None)
            case "import":
                native = op["shape"]["native"]
                self._insert(op, Shape(bodies.digest(native), native))
            case "combine" | "combine_with" | "reshape":
                self._alter(self._own(op["target"]), op)
            case "put" | "restore":
                self._put(op["facts"], stored)
            case "copy":
                self._put({**self._facts(op["source"]), "id": op["id"], "placement": op["placement"]}, {})
            case "place" | "reparent" | "set_properties":
                facts = {**self._facts(op["id"]), **op}
                entity = self._own(op["id"])
                if entity.body:
                    self._place(entity, facts, self._shapes.of(entity) if op["op"] != "set_properties" else None)
                else:
                    self._put(facts, {})
            case "delete":
                self._delete(op["id"])
            case other:
                raise RefusalError("unsupported_geometry_action", f"the Fusion bridge has no operation {other}")

    def _facts(self, id: int) -> Json:
        return readings.reading(self._own(id), self._shapes)

    def _own(self, id: int) -> Entity:
        entity = self._entities[id]
        if entity.foreign:
            message = (
                f"{entity.foreign.name!r} is a mesh body, or a linked or flexible component, which semloop only lists"
            )
            raise RefusalError("unsupported_object_type", message, "Change it in Fusion.")
        if entity.body:
            entity.mark = {**entity.mark, "altered": readings.is_altered(entity, self._shapes)}
        return entity

    def _settle(
        self, entity: Entity, body: fusion.BRepBody, placement: Placement, properties: Json, shape: Shape | None
    ) -> None:
        """Marks the body that an operation has left. `shape` is the one that it must go on having."""
        entity.body, self._entities[entity.id] = body, entity
        self._shapes.forget(entity.id)
        if shape:
            self._shapes.keep(shape)
        signature = self._shapes.figures(entity).signature
        entity.mark = {**entity.mark, "placement": placement, "signature": signature, "kept": shape and shape.token}
        readings.dress(entity, properties)

    def _insert(self, facts: Json, shape: Shape) -> None:
        entity = Entity(facts["id"], facts.get("parent"), self._assembler.component(facts.get("parent")))
        body = self._bench(entity.home).insert(bodies.copy_of(bodies.unpack(shape.native), facts["placement"]))
        self._settle(entity, body, facts["placement"], facts["properties"], shape)

    def _place(self, entity: Entity, facts: Json, shape: Shape | None) -> None:
        """Without `shape`, it stays where it is."""
        assert entity.body is not None
        if shape is None:
            readings.dress(entity, facts["properties"])
            return
        body, at, home = entity.body, entity.placement(), self._assembler.component(facts.get("parent"))
        if home != entity.home:
            body, change = self._assembler.carry(body, home)
            at, entity.parent, entity.home = space.compose(change, at), facts.get("parent"), home
        body = moves.transform(self._bench(home), body, space.compose(facts["placement"], space.inverse(at)))
        self._settle(entity, body, facts["placement"], facts["properties"], shape)

    def _copy(self, ops: list[Json]) -> None:
        source = self._entities[ops[0]["source"]]
        assert source.body is not None
        shape, properties, back = (
            self._shapes.of(source),
            readings.properties(source),
            space.inverse(source.placement()),
        )
        changes = [space.compose(op["placement"], back) for op in ops]
        for op, body in zip(ops, moves.copies(self._bench(source.home), source.body, changes), strict=True):
            self._settle(Entity(op["id"], source.parent, source.home), body, op["placement"], properties, shape)

    def _alter(self, entity: Entity, op: Json) -> None:
        bench, body, placement, properties = (
            self._bench(entity.home),
            entity.body,
            entity.placement(),
            readings.properties(entity),
        )
        assert body is not None
        gather = partial(self._gather, entity)
        if op["op"] == "combine":
            body = booleans.combine(bench, body, op["operation"], op["tools"], gather)
        elif op["op"] == "combine_with":
            tool = self._own(op["tool"]).body
            assert tool is not None
            body = gather(bench.combine(body, [tool], booleans.OPERATIONS[op["operation"]], keep=True))
        else:
            own = bodies.unpack(self._shapes.of(entity).native)
            body = gather(Reshaper(bench, body, own, placement).apply(op["feature"]))
        self._settle(entity, body, placement, properties, None)

    def _gather(self, entity: Entity, pieces: list[fusion.BRepBody]) -> fusion.BRepBody:
        if len(pieces) > 1 and entity.mark["altered"]:
            message = f"this would leave {len(pieces)} bodies, and joining them would cut off a person's features"
            raise RefusalError("unsupported_object_type", message, "Work on a copy, or split the body in Fusion.")
        return self._bench(entity.home).one_body(pieces)

    def _put(self, facts: Json, stored: dict[str, Json]) -> None:
        id, body, known = facts["id"], facts["body"], self._entities.get(facts["id"])
        if body in ("group", "definition") or "instance" in body:
            if known and (known.body or known.record):
                self._delete(id)
            self._assembler.put(facts)
            return
        shape = Shape(body["shape"]["key"], stored[body["shape"]["key"]]["native"]) if "shape" in body else None
        if shape and known and known.body and self._shapes.of(known).native == shape.native:
            self._place(known, facts, shape)
            return
        if known:
            self._delete(id)
        if shape:
            self._insert(facts, shape)
        else:
            record = {key: facts.get(key) for key in ("id", "parent", "placement", "properties", "body")}
            self._records.put(str(id), json.dumps(record))
            self._entities[id] = Entity(id, facts.get("parent"), self._root, record=record)

    def _delete(self, id: int) -> None:
        entity = self._own(id)
        if entity.body:
            self._bench(entity.home).remove(entity.body)
        elif entity.record:
            self._records.remove(str(id))
        else:
            self._assembler.delete(id)
            return
        del self._entities[id]


def _take_copies(waiting: list[Json], source: int) -> list[Json]:
    """Takes the further copies of an array off the end of `waiting`. Each may be followed by its new name."""
    taken = []
    for at in reversed(range(len(waiting))):
        op = waiting[at]
        if op["op"] == "copy" and op["source"] == source:
            taken.append(waiting.pop(at))
        elif op["op"] != "set_properties" or op["id"] == source:
            break
    return taken
