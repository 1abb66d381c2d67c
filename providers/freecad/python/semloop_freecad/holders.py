"""The objects that stand for entities.

A solid or an instance is a link, which keeps its identity through every edit and can hold any placement. A group or a
definition is a part, behind a link only while it is scaled or mirrored.
"""

from __future__ import annotations

import numpy as np

from semloop_bridge import IDENTITY, Json, Placement, RefusalError
from semloop_figures import is_rigid, matrix

from . import marks, spatial, trees
from .index import Index
from .marks import Object, kind_of
from .workshop import Workshop

_NAMES = {"shape": "Solid", "group": "Group", "definition": "Definition"}


def kept_whole(obj: Object, why: str) -> RefusalError:
    return RefusalError(
        "unsupported_object_type",
        f"{obj.Label!r} {why}",
        "A person's work is never removed or overwritten from here. Change it in FreeCAD, or work on a copy.",
    )


class Holders:
    """One batch of changes. Removals and parents wait for its end, since the operations come in any order."""

    def __init__(self, shop: Workshop, index: Index) -> None:
        self._shop, self._index, self._document = shop, index, shop.document
        self._removed: set[int] = set()
        self._parents: dict[int, int | None] = {}
        self._released: list[str] = []
        self._given_back: set[str] = set()

    def seat(self, id: int, content: Object, body: Json | str, placement: Placement, properties: Json) -> Object:
        """Makes or changes the holder of an entity."""
        self._removed.discard(id)
        old, kind = self._index.find(id), kind_of(body)
        old = old if old is not None and marks.record(old) is not None else None
        is_direct = kind not in ("shape", "instance") and is_rigid(matrix(placement))
        if is_direct:
            holder = content
        elif old is not None and old.TypeId == "App::Link":
            holder = old
        else:
            holder = marks.new(self._document, "App::Link", _NAMES.get(kind, kind.title()))
            holder.LinkTransform = True
        if old is not None and old is not holder:
            self._parents.setdefault(id, self.parent_of(old))
            self._leave(old)
            self._release(old)
        if not is_direct and kind not in ("shape", "instance"):
            marks.write(content, role="contents", of=id)
            content.Placement, content.Visibility = spatial.to_placement(np.eye(4)), False
        record = marks.record(holder) or {}
        is_renamed = holder.Label != record.get("label") or properties.get("name") != record["properties"].get("name")
        if is_renamed and holder.Label != properties.get("name"):
            name = properties.get("name") or holder.Name
            self._label(holder, "".join(letter for letter in name if letter.isprintable()) or holder.Name)
        marks.write(holder, id=id, body=body, placement=placement, properties=properties, label=holder.Label)
        self._shop.show(holder, kind != "definition" and not properties.get("hidden", False))
        self._place(holder, content, placement, claims=kind != "instance")
        return holder

    def _label(self, holder: Object, label: str) -> None:
        """FreeCAD numbers a label that is taken. A feature's own default gives way to an entity's name."""
        namesake = self._document.getObject(label)
        if namesake is not None and namesake.Label == label and marks.has_role(namesake, "feature"):
            namesake.Label = f"{label} feature"
        holder.Label = label

    def _place(self, holder: Object, content: Object, placement: Placement, claims: bool) -> None:
        rigid, scale, turn = spatial.decompose(matrix(placement))
        wanted = spatial.to_placement(rigid)
        if not holder.Placement.isSame(wanted, 1e-13):
            require_unbound(holder)
        holder.Placement = wanted
        if holder is content:
            return
        shown, inner = content, marks.turn_of(holder)
        if not spatial.is_identity(turn):
            shown = inner or self._shop.add("App::Link", "Turn", "turn", LinkTransform=True, LinkClaimChild=claims)
            self._link(shown, content)
            shown.Placement = spatial.to_placement(turn)
        self._link(holder, shown)
        holder.LinkClaimChild, holder.ScaleVector = claims, spatial.vector(scale)

    def _link(self, link: Object, target: Object) -> None:
        if link.LinkedObject is not target:
            if link.LinkedObject is not None:
                self._released.append(link.LinkedObject.Name)
            link.LinkedObject = target

    def container(self, id: int, kind: str = "group") -> Object:
        """The part that holds an entity's members. One that the engine has not sent yet is made ready for it."""
        holder = self._index.find(id)
        content = None if holder is None else marks.content_of(holder) if marks.record(holder) else holder
        if content is not None and content.isDerivedFrom("App::Part") and not self._is_instance(holder):
            return content
        part = marks.new(self._document, "App::Part", _NAMES[kind])
        self.seat(id, part, kind, IDENTITY, {})
        return part

    @staticmethod
    def _is_instance(holder: Object) -> bool:
        return kind_of((marks.record(holder) or {}).get("body", "")) == "instance"

    def parent_of(self, obj: Object) -> int | None:
        id = self._index.id_of(obj)
        if id in self._parents:
            return self._parents[id]
        part = obj.getParentGeoFeatureGroup()
        return None if part is None else (marks.read(part) or {}).get("of") or self._index.id_of(part)

    def set_parent(self, id: int, parent: int | None) -> None:
        self._parents[id] = parent

    def remove(self, id: int) -> None:
        self._removed.add(id)

    def give_back(self, holder: Object, link: Object) -> None:
        """Removes what was built on a person's solid, which is then the entity again."""
        self._given_back.add(link.Name)
        self._leave(holder)
        self._release(holder)

    def finish(self) -> None:
        moves = [
            (self._index.find(id), None if parent is None else self.container(parent))
            for id, parent in list(self._parents.items())
            if id not in self._removed
        ]
        moves = [(obj, part) for obj, part in moves if obj and obj.getParentGeoFeatureGroup() is not part]
        removed = [obj for obj in map(self._index.find, sorted(self._removed)) if obj is not None]
        for obj in removed:
            if marks.record(obj) is None:
                raise kept_whole(obj, "was not made by semloop, and could not be brought back")
        self._regroup([*moves, *((obj, None) for obj in removed)])
        for obj in removed:
            self._release(obj)
        self._collect()

    def _regroup(self, moves: list[tuple[Object, Object | None]]) -> None:
        """All at once for each part, since FreeCAD takes time for every member at each change."""
        leaving: dict[str, list[Object]] = {}
        joining: dict[str, list[Object]] = {}
        for obj, part in moves:
            if (old := obj.getParentGeoFeatureGroup()) is not None:
                leaving.setdefault(old.Name, []).append(obj)
            if part is not None:
                joining.setdefault(part.Name, []).append(obj)
        for name, members in leaving.items():
            self._document.getObject(name).removeObjects(members)
        for name, members in joining.items():
            self._document.getObject(name).addObjects(members)

    def _leave(self, obj: Object) -> None:
        self._regroup([(obj, None)])

    def _release(self, holder: Object) -> None:
        if trees.has_additions(holder):
            raise kept_whole(holder, "has expressions or properties that a person gave it")
        marks.write(holder, role="former")
        self._released.append(holder.Name)

    def _collect(self) -> None:
        """Removes what nothing uses any more."""
        former, waiting = [], dict.fromkeys(self._released)
        while waiting:
            obj = self._document.getObject(name := next(iter(waiting)))
            del waiting[name]
            if obj is None or marks.record(obj) is not None or marks.read(obj) is None:
                continue
            users = _users(obj)
            if users:
                former += [obj.Name] if marks.has_role(obj, "former") else []
                if getattr(obj, marks.WITNESS, "") and all(marks.has_role(user, "feature") for user in users):
                    marks.set_witness(obj, "")
                continue
            is_kept = marks.has_role(obj, "adopts") and obj.Name not in self._given_back
            if is_kept or (marks.has_role(obj, "feature") and not trees.is_ours(obj)):
                raise kept_whole(obj, "holds work that a person did in FreeCAD, which this step would remove")
            if obj.isDerivedFrom("App::Part") and obj.Group:
                raise kept_whole(obj, "still has members")
            waiting.update(dict.fromkeys(used.Name for used in obj.OutList))
            self._document.removeObject(obj.Name)
        for obj in filter(None, map(self._document.getObject, former)):
            raise kept_whole(obj, f"is used by {_users(obj)[0].Label!r}, which would break")


def _users(obj: Object) -> list[Object]:
    return [user for user in obj.InList if not user.isDerivedFrom("App::DocumentObjectGroup")]


def require_unbound(obj: Object) -> None:
    """FreeCAD would take a new placement, and silently overwrite it at the next recompute."""
    is_bound = any("Placement" in path for path, _ in obj.ExpressionEngine)
    if is_bound or (obj.TypeId != "App::Link" and getattr(obj, "MapMode", "Deactivated") != "Deactivated"):
        raise kept_whole(obj, "is placed by an expression or an attachment")
