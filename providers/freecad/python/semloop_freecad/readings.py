"""Entities as the document has them now."""

from __future__ import annotations

import hashlib
import zlib
from dataclasses import dataclass

import numpy as np
import Part

from semloop_bridge import IDENTITY, Json, Placement, RefusalError
from semloop_figures import Array, matrix
from semloop_meshes import OpenMesh, defect

from . import bodies, marks, shapes, spatial, trees
from .bodies import Body, ExactBody
from .digest import digest
from .index import Index, inputs_of
from .marks import Object


@dataclass
class Known:
    """What an object shows, as the engine knows it."""

    body: Body | None
    token: str = ""
    shape: Part.Shape | None = None
    """The object's own shape when it was last compared with the body."""
    is_current: bool = True
    native: Json | None = None


def own_transform(obj: Object) -> Array:
    """From an object's own frame to its parent's."""
    placement = getattr(obj, "Placement", None)
    if not hasattr(placement, "toMatrix"):
        return np.eye(4)
    scale = [*obj.ScaleVector, 1] if obj.isDerivedFrom("App::Link") else 1
    transform: Array = spatial.from_placement(placement) * scale
    return transform


class Reader:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._known: dict[tuple[str, bool], Known] = {}

    def reading(self, id: int) -> Json | None:
        obj = self._index.find(id)
        if obj is None:
            return None
        record, placement = marks.record(obj), self.placement(obj)
        reading = {"id": id, "parent": self.parent(obj), "placement": placement, "properties": self.properties(obj)}
        if record is not None and record["body"] != "shape":
            return {**reading, "body": self._held_body(obj, record), "native": _holder_native(obj, None)}
        if record is None and obj.isDerivedFrom("App::Part"):
            return {**reading, "body": "group", "native": _foreign_native(obj, _trouble(obj))}
        known = self.known(obj)
        native = known.native if record is None else _holder_native(obj, known.native)
        if known.body is None:
            return {**reading, "body": "foreign", "native": native}
        return {**reading, "body": {"shape": {"token": known.token, **known.body.measure(placement)}}, "native": native}

    def _held_body(self, holder: Object, record: Json) -> Json | str:
        body: Json | str = record["body"]
        if isinstance(body, dict) and "instance" in body:
            return {"instance": self.container_id(marks.content_of(holder)) or body["instance"]}
        return body

    def placement(self, obj: Object) -> Placement:
        """The numbers that the engine sent, for as long as FreeCAD's agree with them."""
        actual, turn = own_transform(obj), marks.turn_of(obj)
        if turn is not None:
            actual = actual @ own_transform(turn)
        if not np.isfinite(actual).all() or not np.linalg.det(actual):
            return IDENTITY
        sent: Placement | None = (marks.record(obj) or {}).get("placement")
        if sent is not None and np.allclose(matrix(sent), actual, 1e-12, 1e-11 * abs(actual[:3, :3]).max()):
            return sent
        return spatial.listed(actual)

    def properties(self, obj: Object) -> Json:
        record = marks.record(obj)
        if record is None:
            return {"name": obj.Label, "hidden": not obj.Visibility}
        # FreeCAD numbers labels that repeat, so a label is the name only once a person has changed it.
        renamed = {} if obj.Label == record["label"] else {"name": obj.Label}
        shown = {} if record["body"] == "definition" else {"hidden": not obj.Visibility}
        return {**record["properties"], **renamed, **shown}

    def parent(self, obj: Object) -> int | None:
        parts = (user for user in obj.InList if user.isDerivedFrom("App::Part"))
        return self.container_id(obj.getParentGeoFeatureGroup()) if any(parts) else None

    def container_id(self, part: Object | None) -> int | None:
        if part is None:
            return None
        return (marks.read(part) or {}).get("of") or self._index.id_of(part)

    def known(self, entity: Object) -> Known:
        """Of an entity's own shape. A person's object has it without its placement, and a feature of ours with it."""
        is_foreign = marks.record(entity) is None
        return self._of(entity if is_foreign else marks.content_of(entity), is_foreign)

    def learn(self, tip: Object, body: Body, token: str | None = None) -> None:
        """Notes the body of a feature that was just made, in memory and in the document."""
        marks.set_witness(tip, bodies.pack(body))
        self._catch_up()
        self._known[tip.Name, False] = Known(body, token or _token(tip, body), _shown(tip, False), False)

    def geometry(self, id: int) -> Json:
        entity = self._index.find(id)
        body = None if entity is None else self.known(entity).body
        if body is None:
            raise RefusalError("unsupported_object_type", "the entity has no shape")
        if isinstance(body, OpenMesh):
            return body.geometry()
        tree = None if marks.record(entity) is None else trees.dump(marks.content_of(entity))
        return {**body.geometry(), "native": bodies.pack(body, tree)}

    def forget_measures(self) -> None:
        """Before a scan, which trusts no cache and no event."""
        for known in self._known.values():
            known.is_current, known.shape = False, None
            if isinstance(known.body, ExactBody):
                known.body = ExactBody(known.body.text, known.body.noise)

    def _catch_up(self) -> None:
        self._index.refresh()
        while self._index.stale:
            name = self._index.stale.pop()
            for key in ((name, False), (name, True)):
                if self._index.document.getObject(name) is None:
                    self._known.pop(key, None)
                elif key in self._known:
                    self._known[key].is_current = False

    def _of(self, obj: Object, is_foreign: bool) -> Known:
        self._catch_up()
        known = self._known.get((obj.Name, is_foreign), Known(None, is_current=False))
        if not known.is_current:
            shape = _shown(obj, is_foreign)
            if shape is None or known.shape is None or not shape.isEqual(known.shape):
                body = _body(obj, shape, is_foreign, known.body)
                token = known.token if body is known.body else _token(obj, body)
                known = Known(body, token, shape)
            known.is_current = True
            is_invalid = known.body is None and (not is_foreign or _has_faces(obj, shape))
            broken = _trouble(obj) or (f"{obj.Label}: it has no valid shape"[:200] if is_invalid else None)
            known.native = _foreign_native(obj, broken) if is_foreign else _tree_native(obj, broken)
            self._known[obj.Name, is_foreign] = known
        return known


def _shown(obj: Object, is_foreign: bool) -> Part.Shape | None:
    if obj.isDerivedFrom("Part::Feature") and not is_foreign:
        return obj.Shape
    if obj.isDerivedFrom("Part::Feature") or obj.isDerivedFrom("App::Link"):
        return Part.getShape(obj, transform=not is_foreign)
    return None


def _body(obj: Object, shape: Part.Shape | None, is_foreign: bool, last: Body | None) -> Body | None:
    """A body that the engine knows already, if the object still agrees with it."""
    witness = None if is_foreign else _witness(obj)
    if shape is None:
        return _mesh(obj, last, witness) if obj.isDerivedFrom("Mesh::Feature") and not is_foreign else None
    if not _has_faces(obj, shape):
        return None
    for candidate in (last, witness):
        if isinstance(candidate, ExactBody) and shapes.is_alike(shape, candidate.shape):
            return candidate
    if not shape.isValid() or shape.BoundBox.DiagonalLength > 1e12 or any(it.Volume <= 0 for it in shape.Solids):
        return None
    body = ExactBody.steadied(shapes.compound(shape.Solids or shape.Faces))
    try:
        body.check()
    except Exception:  # One shape that FreeCAD cannot cope with must not hide the others.
        return None
    return body


def _has_faces(obj: Object, shape: Part.Shape | None) -> bool:
    if shape is None or shape.isNull() or obj.isDerivedFrom("Part::Datum"):
        return False
    return bool(shape.countElement("Face"))


def _witness(tip: Object) -> Body | None:
    try:
        return bodies.unpack(getattr(tip, marks.WITNESS, ""))[0]
    except (zlib.error, ValueError, LookupError, TypeError):
        return None


def _mesh(obj: Object, *candidates: Body | None) -> Body | None:
    """FreeCAD keeps a mesh's points in 32 bits."""
    points, triangles = obj.Mesh.Topology
    if not triangles:
        return None
    mesh = {"points": [[*point] for point in points], "triangles": list(map(list, triangles))}
    corners = np.array(mesh["points"])[np.array(triangles)]
    for candidate in candidates:
        if isinstance(candidate, OpenMesh):
            exact = np.array(candidate.mesh["points"])[np.array(candidate.mesh["triangles"])]
            if exact.shape == corners.shape and np.allclose(exact, corners, 1e-6, 1e-5):
                return candidate
    return OpenMesh(mesh, 0.0, defect(mesh))


def _token(obj: Object, body: Body | None) -> str:
    content = body.text if isinstance(body, ExactBody) else repr(body and body.mesh)
    return hashlib.sha256(f"{obj.Name} {obj.ID} {content}".encode()).hexdigest()[:32]


def _trouble(obj: Object) -> str | None:
    """A feature that failed keeps its last good shape, and what is built on it still says that it is up to date."""
    seen, waiting = {obj.Name}, [obj]
    while waiting:
        feature = waiting.pop()
        # FreeCAD forgets its reason at the next recompute of anything, so that cannot be part of a reading.
        if not feature.isValid():
            return f"{feature.Label}: it failed to recompute"[:200]
        if "Touched" in feature.State and feature.isDerivedFrom("Part::Feature"):
            return f"{feature.Label}: it has changed, and has not been recomputed"[:200]
        fresh = [used for used in inputs_of(feature) if used.Name not in seen]
        seen.update(used.Name for used in fresh)
        waiting += fresh
    return None


def _foreign_native(obj: Object, broken: str | None) -> Json:
    return {"type": obj.TypeId, "state": digest([obj], obj), "broken": broken, "foreign": True}


def _tree_native(tip: Object, broken: str | None) -> Json | None:
    theirs = [obj for obj, is_ours in trees.walk(tip) if not is_ours]
    if not theirs and broken is None:
        return None
    return {"type": "App::Link", "state": digest(theirs), "broken": broken, "foreign": False}


def _holder_native(holder: Object, of_tree: Json | None) -> Json | None:
    if not holder.ExpressionEngine:
        return of_tree
    native = of_tree or {"type": holder.TypeId, "state": "", "broken": _trouble(holder), "foreign": False}
    return {**native, "state": hashlib.sha256(f"{native['state']}{holder.ExpressionEngine}".encode()).hexdigest()[:32]}
