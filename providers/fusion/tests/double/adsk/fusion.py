"""Designs, components and occurrences."""

from pathlib import Path

import numpy as np

import files
from semloop_bridge import IDENTITY

from . import sketches
from .base import Base, Stored, faults, gap, listing, lookup, new, serials, state, tokens, undo
from .brep import BRepBody, TemporaryBRepManager
from .features import Features
from .sketches import Sketch
from .values import Matrix3D

__all__ = ["BRepBody", "Sketch", "TemporaryBRepManager"]
__getattr__ = lookup


class DistanceExtentDefinition(Base):
    create = staticmethod(lambda distance: distance)


class TimelineObject(Stored):
    isGroup = False
    healthState = property(lambda self: self._health)
    errorOrWarningMessage = property(lambda self: self._message)


class Occurrence(Stored):
    isReferencedComponent = isGrounded = False
    name = property(lambda self: f"{self.component.name}:{self._home._occurrences.index(self) + 1}")
    sourceComponent = property(lambda self: self._home)

    @property
    def transform2(self):
        return Matrix3D(_mm=self._at)

    @transform2.setter
    def transform2(self, transform):
        design = self._home.parentDesign
        if self._home != design.rootComponent:
            raise RuntimeError("3 : transform overrides can only be set on Occurrence proxy from root component")
        design._pending += ((self, self._at),)
        self._at = self._at if self.isGroundToParent else transform._rigid()

    def createForAssemblyContext(self, context):
        return self._seen_at(context.transform2._mm)

    def _seen_at(self, outer):
        return new("Occurrence", component=self.component, transform2=Matrix3D(_mm=outer @ self._at))

    def deleteMe(self):
        self._home._occurrences, self._alive = tuple(it for it in self._home._occurrences if it != self), False


class Component(Stored):
    meshBodies = listing("MeshBodies", [])
    originConstructionPoint = new("ConstructionPoint")
    xYConstructionPlane = sketches.plane([0, 0, 0], [1, 0, 0], [0, 1, 0])
    xZConstructionPlane = sketches.plane([0, 0, 0], [1, 0, 0], [0, 0, -1])
    yZConstructionPlane = sketches.plane([0, 0, 0], [0, 0, -1], [0, 1, 0])
    constructionPlanes = property(sketches.planes)
    features = property(lambda self: Features(_home=self))

    def __init__(self, design):
        id = f"component {next(serials)}"
        super().__init__(parentDesign=design, id=id, name="Component1", _bodies=(), _occurrences=(), _sketches=())

    def _step(self, kind, error="", **members):
        """Adds to the timeline, which takes back any position that was not captured."""
        design = self.parentDesign
        self._require_room()
        for occurrence, was in reversed(design._pending):
            occurrence._at = was
        design._pending = ()
        design._timeline += (TimelineObject(name=kind, _health=2 if error else 0, _message=error),)
        state.features += 1
        if faults.sickens:
            faults.sickens._health, faults.sickens._message = 1, "a reference is lost"
        if faults.reenters:
            design.parentDocument.parent._deliver_again()
        if faults.aborts_at_feature == state.features and state.journal is not None:
            undo(state.journal)
            state.journal = None
        return new(kind, healthState=2 if error else 0, errorOrWarningMessage=error, **members)

    def _require_room(self):
        if len(self._bodies) + len(self._occurrences) > 120:
            raise gap("hundreds of things in one component")

    def _add_body(self, geometry, like=None):
        """A copy has its source's attributes."""
        self._require_room()
        body = BRepBody(geometry)
        body._home, body.name = self, like.name if like else f"Body{len(self._bodies) + 1}"
        if like:
            body._attributes, body.appearance, body.isLightBulbOn = (
                like._attributes,
                like.appearance,
                like.isLightBulbOn,
            )
        self._bodies += (body,)
        return body

    def _seen(self, outer):
        for it in self._occurrences:
            yield it._seen_at(outer)
            yield from it.component._seen(outer @ it._at)

    def allOccurrencesByComponent(self, component):
        found = [] if component == self else [it for it in self._seen(np.eye(4)) if it.component == component]
        return listing("OccurrenceList", found)

    @property
    def bRepBodies(self):
        def add(body, base=None):
            if not self.parentDesign.designType:
                return self._add_body(body._geometry)
            base._sources.append(body._geometry)
            return BRepBody(body._geometry)

        return listing("BRepBodies", self._bodies, add=add)

    @property
    def sketches(self):
        def add(plane):
            self._sketches += (sketch := Sketch(plane),)
            self._step("Sketch")
            return sketch

        return listing("Sketches", self._sketches, add=add)

    @property
    def occurrences(self):
        def add(component, transform):
            shown = {"isLightBulbOn": True, "appearance": None, "isGroundToParent": not self._occurrences}
            self._occurrences += (made := Occurrence(component=component, _home=self, _at=transform._rigid(), **shown),)
            self._step("Occurrence")
            return made

        def add_existing(component, transform):
            if not self.parentDesign.rootComponent.allOccurrencesByComponent(component).count:
                raise RuntimeError("4 : the component went with its last occurrence")
            return add(component, transform)

        adders = {
            "addNewComponent": lambda at: add(Component(self.parentDesign), at),
            "addExistingComponent": add_existing,
        }
        return listing("Occurrences", self._occurrences, **adders)


class UserParameter(Stored):
    """`_drives` stands in for a recompute."""

    expression = property(lambda self: self._expression, lambda self, text: self._set(text))

    @property
    def value(self):
        return self._value

    @value.setter
    def value(self, value):
        self._set(f"{value * 10} mm" if self.unit == "mm" else str(value))

    def _set(self, text):
        self._value, self._expression = float(text.split()[0]) / (10 if text.endswith("mm") else 1), text
        self._drives(self._value)


class ColorProperty(Stored):
    pass


class Appearance(Stored):
    @property
    def isUsed(self):
        return any(
            it.appearance == self for home in self._design._components() for it in home._bodies + home._occurrences
        )

    def deleteMe(self):
        self._design._appearances = tuple(it for it in self._design._appearances if it != self)


class Design(Stored):
    unitsManager = new("UnitsManager", isValidExpression=lambda text, unit: text.endswith(unit))
    isValid = property(lambda self: self.parentDocument.isValid)
    allComponents = property(lambda self: listing("Components", self._components()))

    def __init__(self, document):
        empty = dict.fromkeys(("_timeline", "_pending", "_parameters", "_appearances"), ())
        super().__init__(parentDocument=document, designType=1, rootComponent=Component(self), _rolled_back=0, **empty)

    def _components(self):
        used = {it.component.id: it.component for it in self.rootComponent._seen(np.eye(4))}
        return [self.rootComponent, *used.values()]

    def findEntityByToken(self, token):
        return [tokens[token]._twin()] if token in tokens and tokens[token].isValid else []

    def computeAll(self):
        return True

    @property
    def timeline(self):
        if not self.designType:
            raise RuntimeError("3 : this is not a parametric design")
        return listing("Timeline", self._timeline, markerPosition=len(self._timeline) - self._rolled_back)

    @property
    def snapshots(self):
        def add():
            self._pending = ()
            return self.rootComponent._step("Snapshot")

        return new("Snapshots", hasPendingSnapshot=bool(self._pending), add=add)

    @property
    def userParameters(self):
        def add(name, value, unit, comment):
            self._parameters += (made := UserParameter(name=name, unit=unit, _drives=lambda _: None),)
            made.value = value.realValue
            return made

        return listing("UserParameters", self._parameters, add=add)

    @property
    def appearances(self):
        def add(source, name):
            tint = ColorProperty(value=None)
            properties = new("Properties", itemById={"opaque_albedo": tint}.get)
            self._appearances += (Appearance(name=name, appearanceProperties=properties, _design=self),)
            return self._appearances[-1]

        return listing("Appearances", self._appearances, addByCopy=add)

    @property
    def exportManager(self):
        def execute(filename):
            bodies, path = self.rootComponent._bodies, Path(filename)
            parts = [{"name": body.name, "shape": at, "placement": IDENTITY} for at, body in enumerate(bodies)]
            shapes = [{"native": body._geometry.encoded()} for body in bodies]
            return bool(path.write_bytes(files.write(path.suffix[1:], {"shapes": shapes, "parts": parts})))

        return new("ExportManager", createSTEPExportOptions=str, createIGESExportOptions=str, execute=execute)
