"""Sorts what a file holds into parts, and says what was left out."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from OCP.BRep import BRep_Tool
from OCP.BRepBuilderAPI import BRepBuilderAPI_Sewing
from OCP.ShapeFix import ShapeFix_Shape, ShapeFix_Solid
from OCP.TopExp import TopExp_Explorer
from OCP.TopLoc import TopLoc_Location
from OCP.TopoDS import TopoDS, TopoDS_Shape

import booleans
import topology
from bodies import ExactBody
from semloop_bridge import IDENTITY, Json, RefusalError

# The reader gives a recorded volume without its unit, but these are too far apart to be mistaken for each other.
_CUBIC_UNITS = [side**3 for side in (1, 10, 25.4, 304.8, 1000)]


@dataclass
class Contents:
    _shapes: list[Json] = field(default_factory=list)
    _parts: list[Json] = field(default_factory=list)
    _notes: list[str] = field(default_factory=list)
    _known: dict[int, list[tuple[TopoDS_Shape, int | None]]] = field(default_factory=dict)
    _curves: int = 0
    _faces: int = 0

    def add(self, name: str | None, shape: TopoDS_Shape, recorded_volume: float | None = None) -> None:
        """Adds one use of a shape, whose location becomes the part's placement."""
        unplaced = shape.Located(TopLoc_Location())
        alike = self._known.setdefault(hash(unplaced), [])
        if not any(unplaced.IsSame(other) for other, _ in alike):
            alike.append((unplaced, self._add_shape(name or "a part", unplaced, recorded_volume)))
        index = next(index for other, index in alike if unplaced.IsSame(other))
        if index is not None:
            transform = shape.Location().Transformation()
            placement = [transform.Value(row, column) for column in range(1, 5) for row in range(1, 4)]
            self._parts.append({"name": name, "shape": index, "placement": placement})

    def finish(self) -> Json:
        if not self._parts:
            raise RefusalError("invalid_geometry", f"it holds no solid or surface, only {self._curves} curves")
        strays = [
            f"{count} stray {what}" for count, what in ((self._curves, "curves"), (self._faces, "faces")) if count
        ]
        notes = [f"Left out: {' and '.join(strays)}, which belong to no solid."] if strays else []
        return {"shapes": self._shapes, "parts": self._parts, "notes": notes + self._notes}

    def _add_shape(self, name: str, shape: TopoDS_Shape, recorded_volume: float | None) -> int | None:
        curves = TopExp_Explorer(shape, topology.EDGE, topology.FACE)
        while curves.More():
            self._curves += 1
            curves.Next()
        faces = topology.parts(shape, topology.FACE)
        if not faces:
            return None
        if solids := topology.parts(shape, topology.SOLID):
            self._faces += len(faces) - len(topology.parts(topology.compound(solids), topology.FACE))
            kept = self._united(name, [_sound(name, solid) for solid in solids])
        else:
            kept = _sewn(faces)
        body = ExactBody.of(kept)
        entry: Json = {"native": body.encoded(), "measures": body.measure(IDENTITY)["measures"]}
        if recorded_volume is not None and recorded_volume > 0 and body.volume > 0:
            candidates = [recorded_volume * unit for unit in _CUBIC_UNITS]
            entry["recorded_volume"] = min(candidates, key=lambda volume: abs(math.log(volume / body.volume)))
        self._shapes.append(entry)
        return len(self._shapes) - 1

    def _united(self, name: str, solids: list[TopoDS_Shape]) -> TopoDS_Shape:
        """Solids that overlap would count their shared volume twice."""
        boxes = [topology.rough_bounds(solid) for solid in solids]
        may_overlap = any(
            (a[0] < b[1] - 1e-6).all() and (b[0] < a[1] - 1e-6).all() for at, a in enumerate(boxes) for b in boxes[:at]
        )
        if may_overlap:
            first, *rest = map(topology.duplicate, solids)
            united = booleans.run("union", [first], rest, 0.0)
            if topology.volume(united) < sum(map(topology.volume, solids)) * (1 - 1e-6):
                self._notes.append(f"The solids of {name} overlap, and were united.")
                return united
        return topology.compound(solids)


def _sound(name: str, solid: TopoDS_Shape) -> TopoDS_Shape:
    if topology.is_valid(solid) and topology.volume(solid) > 0:
        return solid
    mender = ShapeFix_Shape(solid)
    mender.Perform()
    if not (topology.is_valid(mender.Shape()) and topology.volume(mender.Shape()) > 0):
        raise RefusalError(
            "invalid_geometry", f"{name} is a broken solid that cannot be mended", "Export it again from its source."
        )
    return mender.Shape()


def _sewn(faces: list[TopoDS_Shape]) -> TopoDS_Shape:
    """Solids if the faces close up; otherwise the open surface."""
    sewing = BRepBuilderAPI_Sewing(1e-3)
    for face in faces:
        sewing.Add(face)
    sewing.Perform()
    sewn = sewing.SewedShape()
    shells = topology.parts(sewn, topology.SHELL)
    if not shells or sewing.NbFreeEdges() or not all(map(BRep_Tool.IsClosed_s, shells)):
        return sewn
    solids = sorted(
        (ShapeFix_Solid().SolidFromShell(TopoDS.Shell(shell)) for shell in shells), key=topology.volume, reverse=True
    )
    whole: TopoDS_Shape = solids[0]
    for solid in solids[1:]:
        # A shell that adds nothing lies inside another, and bounds a void.
        united = booleans.run("union", [topology.duplicate(whole)], [topology.duplicate(solid)], 0.0)
        is_void = topology.volume(united) < topology.volume(whole) + 1e-6 * topology.volume(solid)
        whole = booleans.run("difference", [whole], [solid], 0.0) if is_void else united
    return whole if topology.is_valid(whole) else sewn
