"""Features on a body's own edges and faces, which the engine gives in the frame of its shape."""

from __future__ import annotations

import itertools
import math

from adsk import fusion

from semloop_bridge import Json, Placement, RefusalError

from . import space
from .api import MM_PER_CM, collection, each, length, number, position
from .bench import Bench
from .tessellation import outward


class Reshaper:
    def __init__(self, bench: Bench, body: fusion.BRepBody, own: fusion.BRepBody, placement: Placement) -> None:
        """`own` is the shape as the engine has it."""
        scale = space.uniform_scale(placement)
        if scale is None:
            raise RefusalError("unsupported_object_type", "a solid that has been stretched takes no such feature")
        self._bench, self._body, self._own, self._placement, self._scale = bench, body, own, placement, scale

    def apply(self, feature: Json) -> list[fusion.BRepBody]:
        ((kind, it),) = feature.items()
        features = self._bench.features
        match kind:
            case "fillet":
                return self._bench.results(self._fillet(it), kind)
            case "chamfer":
                chamfer, edges = features.chamferFeatures.createInput2(), collection(self._all_edges(it["edges"]))
                chamfer.chamferEdgeSets.addEqualDistanceChamferEdgeSet(
                    edges, length(it["distance"] * self._scale), True
                )
                return self._bench.results(features.chamferFeatures.add(chamfer), kind)
            case "shell":
                opened = self._faces(it["open_faces"])
                shell = features.shellFeatures.createInput(collection(opened or [self._body]), False)
                shell.insideThickness = length(it["thickness"] * self._scale)
                return self._bench.results(features.shellFeatures.add(shell), kind)
            case "draft":
                return self._draft(it)
            case "delete_faces":
                return self._bench.results(features.deleteFaceFeatures.add(collection(self._faces(it["faces"]))), kind)
        raise RefusalError("unsupported_geometry_action", f"the Fusion bridge has no {kind}")

    def _fillet(self, it: Json) -> fusion.FilletFeature:
        features, radius = self._bench.features.filletFeatures, length(it["radius"] * self._scale)
        settings = features.createInput()
        if it["end_radius"] is None:
            settings.edgeSetInputs.addConstantRadiusEdgeSet(collection(self._all_edges(it["edges"])), radius, True)
            return features.add(settings)
        for picked in it["edges"]:
            edges, radii = self._edges(picked), [radius, length(it["end_radius"] * self._scale)]
            start = space.placed(self._placement, picked["points"][0])
            if math.dist(position(edges[0].startVertex.geometry), start) > 1e-3:
                edges, radii = edges[::-1], radii[::-1]
            settings.edgeSetInputs.addVariableRadiusEdgeSet(collection(edges), radii[0], radii[1], False)
        return features.add(settings)

    def _draft(self, it: Json) -> list[fusion.BRepBody]:
        """The reference does not say which way a positive angle leans, so the result is looked at."""
        pull = space.unit(space.turned(self._placement, it["neutral"]["normal"]))
        plane = self._bench.plane(space.placed(self._placement, it["neutral"]["origin"]), pull)
        features = self._bench.features.draftFeatures
        angle = it["angle"] * math.copysign(1, space.dot(plane.geometry.normal.asArray(), pull))

        def count_leaning() -> int:
            slopes = [space.dot(outward(face), pull) for face in each(self._body.faces)]
            return sum(abs(slope - math.sin(it["angle"])) < 1e-6 for slope in slopes)

        before, failure = count_leaning(), RuntimeError("its draft does not give the faces that angle")
        for sign in (1, -1):
            settings = features.createInput(self._faces(it["faces"]), plane, False)
            settings.setSingleAngle(False, number(sign * angle))
            try:
                feature = self._bench.added(features.add(settings), "draft")
            except RuntimeError as error:
                failure = error
                continue
            if count_leaning() > before:
                return self._bench.results(feature, "draft")
            feature.deleteMe()
        raise failure

    def _faces(self, indices: list[int]) -> list[fusion.BRepFace]:
        """A copy of a body need not list its faces in the same order."""

        def size(face: fusion.BRepFace) -> float:
            return math.sqrt(face.area) * MM_PER_CM

        faces, found = each(self._body.faces), []
        traits = [[*position(face.centroid), size(face)] for face in faces]
        for own in map(self._own.faces.item, indices):
            wanted = [*space.placed(self._placement, position(own.centroid)), size(own) * self._scale]
            ranked = sorted((math.dist(wanted, it), at) for at, it in enumerate(traits))
            if len(ranked) > 1 and ranked[1][0] < 10 * ranked[0][0] + 1e-9:
                raise RuntimeError("it has two faces that cannot be told apart")
            found.append(faces[ranked[0][1]])
        return found

    def _all_edges(self, picked: list[Json]) -> list[fusion.BRepEdge]:
        return list({edge.tempId: edge for one in picked for edge in self._edges(one)}.values())

    def _edges(self, picked: Json) -> list[fusion.BRepEdge]:
        """In order along the points. Each begins and ends at one of them, and its middle is near a chord."""
        points, found = [space.placed(self._placement, at) for at in picked["points"]], []
        chords = list(itertools.pairwise(points))
        for edge in each(self._body.edges):
            if edge.isDegenerate or not all(self._is_among(it, points) for it in (edge.startVertex, edge.endVertex)):
                continue
            _, first, last = edge.evaluator.getParameterExtents()
            middle = position(edge.evaluator.getPointAtParameter((first + last) / 2)[1])
            detours = [(math.dist(a, middle) + math.dist(middle, b)) / math.dist(a, b) for a, b in chords]
            if min(detours) < (1.002 if len(chords) > 1 else 1.000_001):
                found.append((detours.index(min(detours)), edge))
        if not found:
            raise RuntimeError("it has no edge where one was picked")
        return [edge for _, edge in sorted(found, key=lambda pair: pair[0])]

    @staticmethod
    def _is_among(vertex: fusion.BRepVertex, points: list[list[float]]) -> bool:
        at = position(vertex.geometry)
        return any(math.dist(at, point) < 1e-3 for point in points)
