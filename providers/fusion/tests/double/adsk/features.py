"""Features. They are computed once, when they are added."""

import functools
import math

import numpy as np

import booleans
import features
import solids
import topology
from semloop_bridge import IDENTITY, RefusalError
from semloop_walls import unit

from .base import Base, faults, gap, listing, named, new
from .brep import BRepBody, placed, solid
from .sketches import profile_of


def _inputs(kind, **members):
    """An input whose methods keep their arguments, under their own name with `_` in front."""

    def keep(name, *arguments):
        settings.__dict__[f"_{name}"] = (*settings.__dict__.get(f"_{name}", ()), arguments)
        return True

    keepers = {
        name: functools.partial(keep, name) for name, it in named(kind)._members.items() if isinstance(it, range)
    }
    settings = new(kind, **keepers | members)
    return settings


def _shift(by):
    transform = np.eye(4)
    transform[:3, 3] = by
    return transform


class Features(Base):
    def _family(self, kind, compute, **creators):
        def add(*settings):
            try:
                bodies, error = compute(*settings), ""
            except RefusalError as refusal:
                if str(refusal).startswith("not in this double"):
                    raise
                # Blends are added in error, and the others raise.
                if kind not in ("Fillet", "Chamfer"):
                    raise RuntimeError(f"3 : {refusal}") from None
                bodies, error = [], str(refusal)
            return self._home._step(f"{kind}Feature", error, bodies=listing("BRepBodies", bodies))

        return new(f"{kind}Features", add=add, **creators)

    def _make(self, settings, kind, **fields):
        if settings.operation != named("FeatureOperations").NewBodyFeatureOperation:
            raise gap("a maker that joins or cuts")
        return [self._home._add_body(solid(solids.make(kind, fields)))]

    def _boolean(self, operation, target, tools):
        """Each loose piece becomes a body."""
        assert target._home == self._home and target.isValid
        first, *rest = topology.parts(booleans.run(operation, [target._geometry.copy()], tools, 0), topology.SOLID)
        target._become(solid(first))
        return [target, *(self._home._add_body(solid(piece)) for piece in rest)]

    def _reshape(self, body, kind, **fields):
        assert body._home == self._home and body.isValid
        if faults.blends_fail:
            raise RefusalError("invalid_geometry", "the fillet/chamfer could not be created at the requested size")
        body._become(solid(features.reshape(body._geometry, IDENTITY, {kind: fields}).shape))
        return [body]

    def _transform(self, bodies, transform):
        (body,) = bodies._items
        assert body._home == self._home and body.isValid
        body._become(placed(body._geometry, transform))
        return [body]

    def _copies(self, body, transforms):
        assert body._home == self._home and body.isValid
        return [self._home._add_body(placed(body._geometry, transform), like=body) for transform in transforms]

    @property
    def extrudeFeatures(self):
        def compute(it):
            ((extent, way, taper),) = it._setOneSideExtent
            distance = extent._mm * (1 if way == named("ExtentDirections").PositiveExtentDirection else -1)
            return self._make(
                it, "extrusion", profile=profile_of(it.profile), distance=distance, taper=-taper.realValue
            )

        def create(profile, operation):
            return _inputs("ExtrudeFeatureInput", profile=profile, operation=operation)

        def simple(profile, distance, operation):
            settings = create(profile, operation)
            settings.setOneSideExtent(distance, 0, new("ValueInput", realValue=0))
            return self.extrudeFeatures.add(settings)

        return self._family("Extrude", compute, createInput=create, addSimple=simple)

    @property
    def revolveFeatures(self):
        def compute(it):
            ((is_symmetric, angle),), origin, axis = (
                it._setAngleExtent,
                it.axis._start,
                unit(it.axis._start - it.axis._end),
            )
            about = {
                "axis_origin": origin.tolist(),
                "axis": axis.tolist(),
                "angle": angle.realValue * (1 + is_symmetric),
            }
            (body,) = self._make(it, "revolution", profile=profile_of(it.profile), **about)
            if is_symmetric:
                body._become(placed(body._geometry, _turn(origin, axis, -angle.realValue)))
            return [body]

        def create(profile, axis, operation):
            return _inputs("RevolveFeatureInput", profile=profile, axis=axis, operation=operation)

        return self._family("Revolve", compute, createInput=create)

    def createPath(self, curves, is_chain):
        def leg(curve):
            arc = curve._arc and {
                "center": curve._arc[0].tolist(),
                "axis": curve._arc[1].tolist(),
                "angle": curve._arc[2],
            }
            return {"arc": arc} if arc else {"line": {"to": curve._end.tolist()}}

        start, end, legs = curves._items[0]._start, curves._items[-1]._end, list(map(leg, curves._items))
        if start is end and [list(it) for it in legs] == [["arc"], ["arc"]]:
            legs = [{"arc": {**legs[0]["arc"], "angle": math.tau}}]
        return new("Path", _chain={"start": start.tolist(), "legs": legs, "closed": start is end})

    @property
    def sweepFeatures(self):
        return self._family(
            "Sweep",
            lambda it: self._make(it, "sweep", profile=profile_of(it.profile), path={"chain": it.path._chain}),
            createInput=lambda profile, path, how: new("SweepFeatureInput", profile=profile, path=path, operation=how),
        )

    @property
    def loftFeatures(self):
        def compute(it):
            ((near,), (far,)), (rail,) = it.loftSections._add, it.centerLineOrRails._addRail[0]
            onward = rail._end - rail._start
            ends = [profile_of(near, onward, rail._start), profile_of(far, onward, rail._end)]
            return self._make(it, "loft", sections=ends, knots=None)

        def create(operation):
            lists = {"loftSections": _inputs("LoftSections"), "centerLineOrRails": _inputs("LoftCenterLineOrRails")}
            return new("LoftFeatureInput", operation=operation, **lists)

        return self._family("Loft", compute, createInput=create)

    @property
    def combineFeatures(self):
        def compute(it):
            tools, operation = it.toolBodies._items, ["union", "difference", "intersect"][it.operation]
            found = self._boolean(operation, it.targetBody, [tool._geometry.copy() for tool in tools])
            for tool in [] if it.isKeepToolBodies else tools:
                tool.deleteMe()
            return found + (tools if it.isKeepToolBodies else [])

        def create(target, tools):
            return new("CombineFeatureInput", targetBody=target, toolBodies=tools, operation=0, isKeepToolBodies=False)

        return self._family("Combine", compute, createInput=create)

    @property
    def holeFeatures(self):
        def compute(it):
            ((points,),), ((depth,),) = it._setPositionBySketchPoints, it._setDistanceExtent
            x_axis, _, normal = points._items[0]._sketch._frame
            axis, tip = normal * (-1 if it.isDefaultDirection else 1), it._radius / math.tan(it.tipAngle.realValue / 2)
            corners = [(0, 0), *it._mouth, (it._radius, depth._mm), (0, depth._mm + round(tip, 9))]
            outline, drills = [{"line": {"from": corner}} for corner in corners], []
            for at in (one._at.tolist() for one in points._items):
                plane = {"origin": at, "normal": np.cross(x_axis, axis).tolist(), "x_axis": x_axis.tolist()}
                about = {"axis_origin": at, "axis": axis.tolist(), "angle": math.tau}
                drills.append(
                    solids.make("revolution", {"profile": {"plane": plane, "outline": outline, "holes": []}, **about})
                )
            found = []
            for body in it.participantBodies:
                before = body._geometry
                found += self._boolean("difference", body, drills)
            if len(found) == 1 and math.isclose(found[0]._geometry.volume, before.volume, rel_tol=1e-12):
                found[0]._become(before)
                raise RuntimeError("3 : No target body found to cut or intersect!")
            return found

        def create(bore, *mouth):
            defaults = {"isDefaultDirection": True, "tipAngle": new("ValueInput", realValue=math.radians(118))}
            return _inputs(
                "HoleFeatureInput", _radius=bore._mm / 2, _mouth=mouth, participantBodies=self._home._bodies, **defaults
            )

        def counterbore(bore, wide, depth):
            return create(bore, (wide._mm / 2, 0), (wide._mm / 2, depth._mm), (bore._mm / 2, depth._mm))

        def countersink(bore, wide, angle):
            depth = (wide._mm - bore._mm) / 2 / math.tan(angle.realValue / 2)
            return create(bore, (wide._mm / 2, 0), (bore._mm / 2, depth))

        creators = {"createCounterboreInput": counterbore, "createCountersinkInput": countersink}
        return self._family("Hole", compute, createSimpleInput=lambda bore: create(bore, (bore._mm / 2, 0)), **creators)

    @property
    def filletFeatures(self):
        def compute(it):
            varying = it.edgeSetInputs.__dict__.get("_addVariableRadiusEdgeSet")
            for edges, radius, end, *_ in varying or it.edgeSetInputs._addConstantRadiusEdgeSet:
                fields = {"radius": radius._mm, "end_radius": end._mm if varying else None}
                found = self._reshape(
                    edges._items[0]._body, "fillet", edges=[one._picked() for one in edges._items], **fields
                )
            return found

        return self._family(
            "Fillet",
            compute,
            createInput=lambda: new("FilletFeatureInput", edgeSetInputs=_inputs("FilletEdgeSetInputs")),
        )

    @property
    def chamferFeatures(self):
        def compute(it):
            ((edges, distance, _),) = it.chamferEdgeSets._addEqualDistanceChamferEdgeSet
            picked = [edge._picked() for edge in edges._items]
            return self._reshape(edges._items[0]._body, "chamfer", edges=picked, distance=distance._mm)

        return self._family(
            "Chamfer",
            compute,
            createInput2=lambda: new("ChamferFeatureInput", chamferEdgeSets=_inputs("ChamferEdgeSets")),
        )

    @property
    def shellFeatures(self):
        def compute(it):
            first, *_ = given = it.inputEntities._items
            body, faces = (first, []) if isinstance(first, BRepBody) else (first._body, given)
            return self._reshape(
                body, "shell", thickness=it.insideThickness._mm, open_faces=[one._index for one in faces]
            )

        return self._family(
            "Shell", compute, createInput=lambda given, _: new("ShellFeatureInput", inputEntities=given)
        )

    @property
    def draftFeatures(self):
        def compute(it):
            angle = it._setSingleAngle[0][1].realValue * (-1 if faults.drafts_backwards else 1)
            neutral = {"origin": it.plane._origin.tolist(), "normal": it.plane._frame[2].tolist()}
            faces = [face._index for face in it.inputFaces]
            return self._reshape(it.inputFaces[0]._body, "draft", faces=faces, neutral=neutral, angle=angle)

        def add(settings):
            body = settings.inputFaces[0]._body
            before, feature = body._geometry, self._family("Draft", compute).add(settings)

            def delete():
                body._become(before)
                self._home.parentDesign._timeline = self._home.parentDesign._timeline[:-1]

            feature.__dict__["deleteMe"] = delete
            return feature

        def create(faces, plane, _):
            return _inputs("DraftFeatureInput", inputFaces=faces, plane=plane)

        return new("DraftFeatures", add=add, createInput=create)

    @property
    def deleteFaceFeatures(self):
        def compute(faces):
            return self._reshape(faces._items[0]._body, "delete_faces", faces=[face._index for face in faces._items])

        return self._family("DeleteFace", compute)

    @property
    def moveFeatures(self):
        def compute(it):
            if np.array_equal(transform := it._defineAsFreeMove[0][0]._rigid(), np.eye(4)):
                raise RuntimeError("2 : invalid transform")
            return self._transform(it.inputEntities, transform)

        return self._family(
            "Move", compute, createInput2=lambda given: _inputs("MoveFeatureInput", inputEntities=given)
        )

    @property
    def scaleFeatures(self):
        def compute(it):
            (sizes,) = it.__dict__.get("_setToNonUniform", [[it.scaleFactor] * 3])
            return self._transform(it.inputEntities, np.diag([*(size.realValue for size in sizes), 1.0]))

        def create(given, origin, factor):
            return _inputs("ScaleFeatureInput", inputEntities=given, scaleFactor=factor)

        return self._family("Scale", compute, createInput=create)

    @property
    def mirrorFeatures(self):
        def compute(it):
            normal = np.append(it.mirrorPlane._frame[2], 0)
            return self._copies(it.inputEntities._items[0], [np.eye(4) - 2 * np.outer(normal, normal)])

        def create(given, plane):
            return new("MirrorFeatureInput", inputEntities=given, mirrorPlane=plane)

        return self._family("Mirror", compute, createInput=create)

    @property
    def rectangularPatternFeatures(self):
        def compute(it):
            assert it.quantityTwo.realValue == 1
            step, count = np.array(it.directionOne.asArray()) * it.distanceOne._mm, int(it.quantityOne.realValue)
            return self._copies(it.inputEntities._items[0], [_shift(step * at) for at in range(count - 1, 0, -1)])

        def create(given, line, count, distance, _):
            way = new("Vector3D", asArray=unit(line._start - line._end).tolist)
            return new(
                "RectangularPatternFeatureInput",
                inputEntities=given,
                directionOne=way,
                quantityOne=count,
                distanceOne=distance,
            )

        return self._family("RectangularPattern", compute, createInput=create)

    @property
    def circularPatternFeatures(self):
        def compute(it):
            count, axis = int(it.quantity.realValue), unit(it.axis._start - it.axis._end)
            turns = [_turn(it.axis._start, axis, it.totalAngle.realValue * at / count) for at in range(1, count)]
            return self._copies(it.inputEntities._items[0], turns)

        def create(given, axis):
            return new("CircularPatternFeatureInput", inputEntities=given, axis=axis)

        return self._family("CircularPattern", compute, createInput=create)

    @property
    def copyPasteBodies(self):
        def add(body):
            return self._home._step("CopyPasteBody", bodies=listing("BRepBodies", self._copies(body, [np.eye(4)])))

        return new("CopyPasteBodies", add=add)

    @property
    def removeFeatures(self):
        def compute(thing):
            assert thing._home == self._home and thing.isValid
            thing.deleteMe()
            return []

        return self._family("Remove", compute)

    @property
    def baseFeatures(self):
        def add():
            def finish():
                base.__dict__["bodies"] = listing("BRepBodies", [self._home._add_body(it) for it in base._sources])
                base._sources = None

            def start():
                base._sources = []
                return True

            base = self._home._step("BaseFeature", startEdit=start, finishEdit=finish, _sources=None)
            return base

        return new("BaseFeatures", add=add)


def _turn(origin, axis, angle):
    skew, transform = np.cross(np.eye(3), axis), np.eye(4)
    transform[:3, :3] += math.sin(angle) * skew + (1 - math.cos(angle)) * skew @ skew
    return _shift(origin) @ transform @ _shift(-origin)
