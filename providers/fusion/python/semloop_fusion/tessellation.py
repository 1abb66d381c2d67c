"""Triangles for a body, each with its face's ideal surface."""

from __future__ import annotations

import math
from collections import defaultdict

from adsk import core, fusion

from semloop_bridge import Json

from . import space
from .api import MM_PER_CM, each, got, point, position
from .space import Vector

Triangle = tuple[int, ...]


def faced_mesh(body: fusion.BRepBody) -> Json:
    """The body is meshed whole, since faces that are meshed apart need not meet."""
    box, calculator = body.boundingBox, body.meshManager.createMeshCalculator()
    calculator.surfaceTolerance = 3e-4 * box.minPoint.distanceTo(box.maxPoint)
    calculator.maxNormalDeviation = math.tau / 72
    mesh = got(calculator.calculate(), "mesh the body")
    parts, nodes = [round(part * MM_PER_CM, 11) for part in mesh.nodeCoordinatesAsDouble], mesh.nodeIndices
    points = [parts[at : at + 3] for at in range(0, len(parts), 3)]
    patches = _patches([tuple(nodes[at : at + 3]) for at in range(0, len(nodes), 3)])
    faces, sag = each(body.faces), mesh.surfaceTolerance * MM_PER_CM
    face_of: list[int] = []
    for order, patch in enumerate(patches):
        corners = max(([points[node] for node in triangle] for triangle in patch), key=_size)
        face_of += [_owner(corners, faces, order, sag)] * len(patch)
    surfaces = [_surface(face) for face in faces]
    return {
        "mesh": {"points": points, "triangles": [triangle for patch in patches for triangle in patch]},
        "faces": [{"id": at, "surface": it, "deviation": _deviation(it, sag)} for at, it in enumerate(surfaces)],
        "face_of": face_of,
    }


def _deviation(surface: Json | str, sag: float) -> float:
    """On a ruled surface the engine finds it from the chords."""
    return 0 if surface != "other" and {"plane", "cylinder", "cone"} & set(surface) else sag


def _size(corners: list[list[float]]) -> float:
    a, b, c = corners
    return math.hypot(*space.cross(space.between(a, b), space.between(a, c)))


def _patches(triangles: list[Triangle]) -> list[list[Triangle]]:
    """A mesh does not say which face a triangle is on, but each face has nodes of its own."""
    leaders: dict[int, int] = {}

    def leader(node: int) -> int:
        while (up := leaders.get(node, node)) != node:
            leaders[node], node = leaders.get(up, up), up
        return node

    for first, *others in triangles:
        for other in others:
            leaders[leader(other)] = leader(first)
    patches = defaultdict(list)
    for triangle in triangles:
        patches[leader(triangle[0])].append(triangle)
    return list(patches.values())


def _owner(corners: list[list[float]], faces: list[fusion.BRepFace], likely: int, sag: float) -> int:
    middle = [sum(parts) / 3 for parts in zip(*corners, strict=True)]

    def misfit(index: int) -> tuple[bool, float]:
        evaluator = faces[index].evaluator
        is_found, parameter = evaluator.getParameterAtPoint(point(middle))
        if not is_found:
            return True, math.inf
        gap = math.dist(middle, position(evaluator.getPointAtParameter(parameter)[1]))
        return gap > 2 * sag + 1e-6 or not evaluator.isParameterOnFace(parameter), gap

    return likely if likely < len(faces) and not misfit(likely)[0] else min(range(len(faces)), key=misfit)


def outward(face: fusion.BRepFace) -> Vector:
    """A face's evaluator gives its own normal, which may oppose its surface's."""
    return space.unit(face.evaluator.getNormalAtPoint(face.pointOnFace)[1].asArray())


def _surface(face: fusion.BRepFace) -> Json | str:
    surface = face.geometry
    if plane := core.Plane.cast(surface):
        return {"plane": {"origin": position(plane.origin), "normal": outward(face)}}
    if cylinder := core.Cylinder.cast(surface):
        axis, radius = space.unit(cylinder.axis.asArray()), cylinder.radius * MM_PER_CM
        return {"cylinder": {"origin": position(cylinder.origin), "axis": axis, "radius": radius}}
    if cone := core.Cone.cast(surface):
        axis, half_angle = (
            space.times(space.unit(cone.axis.asArray()), math.copysign(1, cone.halfAngle)),
            cone.halfAngle,
        )
        apex = space.along(position(cone.origin), axis, -cone.radius * MM_PER_CM / math.tan(abs(half_angle)))
        return {"cone": {"apex": apex, "axis": axis, "half_angle": abs(half_angle)}}
    if sphere := core.Sphere.cast(surface):
        return {"sphere": {"center": position(sphere.origin), "radius": abs(sphere.radius) * MM_PER_CM}}
    if torus := core.Torus.cast(surface):
        radii = {"radius": torus.majorRadius * MM_PER_CM, "tube_radius": abs(torus.minorRadius) * MM_PER_CM}
        return {"torus": {"center": position(torus.origin), "axis": space.unit(torus.axis.asArray()), **radii}}
    return "other"
