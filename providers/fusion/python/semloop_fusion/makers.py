"""The solids of the protocol, as sketches and features. The API cannot add Fusion's own Box, Cylinder and the like."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from adsk import fusion

from semloop_bridge import Json, RefusalError

from . import space
from .api import collection, lacking, length, number
from .bench import Bench, Sheet, lifted
from .space import Vector

_OPERATIONS = fusion.FeatureOperations
# A feature that joins as it is made would join every body that it touches.
_NEW = _OPERATIONS.NewBodyFeatureOperation


def make(bench: Bench, solid: Json, shift: Vector = space.ORIGIN) -> fusion.BRepBody:
    ((kind, it),) = _shifted(solid, shift).items()
    match kind:
        case "box":
            x, y, z = it["size"]
            outline = _polygon([(0, 0), (x, 0), (x, y), (0, y)])
            return _extrude(bench, _profile(it["origin"], space.AXES[2], space.AXES[0], outline), z, 0)
        case "cylinder":
            base = _profile(it["origin"], it["axis"], space.square_to(it["axis"]), [_arc(0, it["radius"], math.tau)])
            return _extrude(bench, base, it["height"], 0)
        case "cone":
            corners = [(0, 0), (it["radius"], 0), (it["top_radius"], it["height"]), (0, it["height"])]
            return _turn(bench, it["origin"], it["axis"], _polygon(list(dict.fromkeys(corners))))
        case "sphere":
            half = [_arc(0, -it["radius"], math.pi), *_polygon([(0, it["radius"])])]
            return _turn(bench, it["center"], space.AXES[2], half)
        case "torus":
            return _turn(bench, it["center"], it["axis"], [_arc(it["radius"], it["tube_radius"], math.tau)])
        case "extrusion":
            return _extrude(bench, it["profile"], it["distance"], it["taper"])
        case "revolution":
            return _revolve(bench, it["profile"], it["axis_origin"], it["axis"], it["angle"])
        case "sweep":
            return _sweep(bench, it["profile"], it["path"])
        case "loft":
            return _loft(bench, it["sections"], it["knots"])
    raise RefusalError("unsupported_geometry_action", f"the Fusion bridge makes no {kind}")


def _shifted(value: Json, shift: Vector) -> Json:
    """Points in a profile have two coordinates, and go with its plane."""

    def moved(key: str, it: object) -> object:
        if isinstance(it, dict):
            return _shifted(it, shift)
        if isinstance(it, list) and key in ("origin", "center", "axis_origin", "start", "to") and len(it) == 3:
            return space.along(it, shift)
        return [moved(key, item) for item in it] if isinstance(it, list) else it

    return {key: moved(key, it) for key, it in value.items()}


def _polygon(corners: Sequence[tuple[float, float]]) -> list[Json]:
    return [{"line": {"from": corner}} for corner in corners]


def _arc(center_x: float, rise: float, sweep: float) -> Json:
    return {"arc": {"from": (center_x, rise), "center": (center_x, 0), "sweep": sweep}}


def _profile(origin: Vector, normal: Vector, x_axis: Vector, outline: list[Json]) -> Json:
    return {"plane": {"origin": origin, "normal": normal, "x_axis": x_axis}, "outline": outline, "holes": []}


def _drawn(bench: Bench, profile: Json) -> tuple[Sheet, fusion.Profile]:
    sheet = bench.sheet(profile["plane"]["origin"], profile["plane"]["normal"])
    return sheet, sheet.region(profile["plane"], [profile["outline"], *profile["holes"]])


def _extrude(bench: Bench, profile: Json, distance: float, taper: float) -> fusion.BRepBody:
    (sheet, region), features = _drawn(bench, profile), bench.features.extrudeFeatures
    is_forward, ways = sheet.faces(space.times(profile["plane"]["normal"], distance)), fusion.ExtentDirections
    way = ways.PositiveExtentDirection if is_forward else ways.NegativeExtentDirection
    settings = features.createInput(region, _NEW)
    settings.setOneSideExtent(fusion.DistanceExtentDefinition.create(length(abs(distance))), way, number(-taper))
    return bench.one_body(bench.results(features.add(settings), "extrusion"))


def _turn(bench: Bench, origin: Vector, axis: Vector, outline: list[Json]) -> fusion.BRepBody:
    across = space.square_to(axis)
    return _revolve(bench, _profile(origin, space.cross(across, axis), across, outline), origin, axis, math.tau)


def _revolve(bench: Bench, profile: Json, origin: Vector, axis: Vector, angle: float) -> fusion.BRepBody:
    """The reference does not say which way a revolution goes, so a partial one goes both ways from its middle."""
    is_partial = angle < math.tau - 1e-12
    if is_partial:
        turn, plane = space.rotation(origin, axis, angle / 2), profile["plane"]
        plane = {key: (space.placed if key == "origin" else space.turned)(turn, it) for key, it in plane.items()}
        profile = {**profile, "plane": plane}
    sheet, features = (
        bench.sheet(profile["plane"]["origin"], profile["plane"]["normal"]),
        bench.features.revolveFeatures,
    )
    line = sheet.axis(origin, axis)
    settings = features.createInput(sheet.region(profile["plane"], [profile["outline"], *profile["holes"]]), line, _NEW)
    settings.setAngleExtent(is_partial, number(angle / 2 if is_partial else math.tau))
    return bench.one_body(bench.results(features.add(settings), "revolution"))


def _sweep(bench: Bench, profile: Json, path: Json) -> fusion.BRepBody:
    if "chain" not in path:
        raise lacking("helical sweeps", "Fusion's API cannot add a coil. Make it elsewhere, and import it as STEP.")
    stops: list[tuple[Vector | None, Vector]] = [(None, path["chain"]["start"])]
    for leg in path["chain"]["legs"]:
        if arc := leg.get("arc"):
            # Three points cannot give a whole circle.
            parts = 2 if arc["angle"] > math.tau - 1e-6 else 1
            halfway = space.rotation(arc["center"], arc["axis"], arc["angle"] / parts / 2)
            for _ in range(parts):
                via = space.placed(halfway, stops[-1][1])
                stops.append((via, space.placed(halfway, via)))
        else:
            stops.append((None, leg["line"]["to"]))
    guide, is_closed = bench.guide(), path["chain"]["closed"]
    points = [guide.point(at) for _, at in (stops[:-1] if is_closed else stops)]
    curves = [guide.curve(points[at], via, points[(at + 1) % len(points)]) for at, (via, _) in enumerate(stops[1:])]
    route, features = bench.features.createPath(collection(curves), False), bench.features.sweepFeatures
    settings = features.createInput(_drawn(bench, profile)[1], bench.added(route, "path"), _NEW)
    return bench.one_body(bench.results(features.add(settings), "sweep"))


def _loft(bench: Bench, sections: list[Json], knots: list[float] | None) -> fusion.BRepBody:
    """Fusion's loft is smooth through three sections, and ignores holes. So each loop goes span by span."""
    if knots is not None and len(sections) > 2:
        raise lacking("smooth lofts", "Fusion's would curve differently. Join the sections with straight lines.")
    tubes = []
    for index in range(1 + len(sections[0]["holes"])):
        rings = [{**it, "outline": [it["outline"], *it["holes"]][index], "holes": []} for it in sections]
        first, *rest = [_span(bench, pair) for pair in itertools.pairwise(rings)]
        tubes.append(
            bench.one_body(bench.combine(first, rest, _OPERATIONS.JoinFeatureOperation, False)) if rest else first
        )
    whole, *bores = tubes
    return bench.one_body(bench.combine(whole, bores, _OPERATIONS.CutFeatureOperation, False)) if bores else whole


def _span(bench: Bench, ends: tuple[Json, Json]) -> fusion.BRepBody:
    """Without rails, Fusion would choose which corners to join."""
    regions, guide = [_drawn(bench, end)[1] for end in ends], bench.guide()
    corners = [
        [lifted(it["plane"], (edge.get("line") or edge["arc"])["from"]) for edge in it["outline"]] for it in ends
    ]
    rails = [guide.line(near, far) for near, far in zip(*corners, strict=True)]
    settings = bench.features.loftFeatures.createInput(_NEW)
    for region in regions:
        settings.loftSections.add(region)
    for rail in rails:
        settings.centerLineOrRails.addRail(rail)
    return bench.one_body(bench.results(bench.features.loftFeatures.add(settings), "loft"))
