"""Bodies, faces and edges."""

import functools
import itertools
import math
from pathlib import Path

import numpy as np
from OCP.BRep import BRep_Tool
from OCP.BRepAdaptor import BRepAdaptor_Curve
from OCP.BRepClass import BRepClass_FaceClassifier
from OCP.BRepGProp import BRepGProp, BRepGProp_Face
from OCP.gp import gp_Pnt, gp_Pnt2d, gp_Vec
from OCP.GProp import GProp_GProps
from OCP.ShapeAnalysis import ShapeAnalysis_Surface
from OCP.TopAbs import TopAbs_State
from OCP.TopoDS import TopoDS

import booleans
import solids
import tessellation
import topology
from bodies import ExactBody
from semloop_bridge import IDENTITY
from semloop_figures import uniform_scale

from .base import Base, Stored, gap, listing, named, new, serials
from .values import point, vector

solid_of = functools.lru_cache(maxsize=64)(ExactBody)


def solid(shape):
    return solid_of(ExactBody.of(shape).native)


def placed(geometry, transform):
    faces = topology.parts(geometry.shape, topology.FACE)
    if uniform_scale(transform) is None and not all("plane" in _surface(face) for face in faces):
        raise gap("a stretched curved face")
    return solid(topology.placed(geometry.copy(), transform))


def _surface(face):
    return tessellation._surface(TopoDS.Face(face))


class BRepFace(Base):
    @functools.cached_property
    def _figures(self):
        found = GProp_GProps()
        BRepGProp.SurfaceProperties_s(self._face, found)
        return found

    area = property(lambda self: self._figures.Mass() / 100)
    centroid = property(lambda self: point(self._figures.CentreOfMass().Coord()))

    @property
    def pointOnFace(self):
        u0, u1, v0, v1 = BRepGProp_Face(self._face).Bounds()
        return point(BRep_Tool.Surface_s(self._face).Value((u0 + u1) / 2, (v0 + v1) / 2).Coord())

    @property
    def geometry(self):
        """A plane's normal need not be its face's."""
        match _surface(self._face):
            case {"plane": it}:
                return new("Plane", origin=point(it["origin"]), normal=vector(it["normal"]))
            case {"cylinder": it}:
                return new("Cylinder", origin=point(it["origin"]), axis=vector(it["axis"]), radius=it["radius"] / 10)
            case {"cone": it}:
                origin, axis, angle = point(np.add(it["apex"], it["axis"])), -np.array(it["axis"]), it["half_angle"]
                return new("Cone", origin=origin, axis=vector(axis), radius=math.tan(angle) / 10, halfAngle=-angle)
            case {"sphere": it}:
                return new("Sphere", origin=point(it["center"]), radius=it["radius"] / 10)
            case {"torus": it}:
                radii = {"majorRadius": it["radius"] / 10, "minorRadius": it["tube_radius"] / 10}
                return new("Torus", origin=point(it["center"]), axis=vector(it["axis"]), **radii)
        return new("NurbsSurface")

    @property
    def evaluator(self):
        surface = ShapeAnalysis_Surface(BRep_Tool.Surface_s(self._face))

        def parameter(at):
            return surface.ValueOfUV(gp_Pnt(*at._mm.tolist()), 1e-7).Coord()

        def normal(at):
            found = gp_Vec()
            BRepGProp_Face(self._face).Normal(*parameter(at), gp_Pnt(), found)
            return True, vector(found.Coord())

        def is_on(uv):
            return BRepClass_FaceClassifier(self._face, gp_Pnt2d(*uv), 1e-7).State() != TopAbs_State.TopAbs_OUT

        return new(
            "SurfaceEvaluator",
            getParameterAtPoint=lambda at: (True, parameter(at)),
            getPointAtParameter=lambda uv: (True, point(surface.Value(*uv).Coord())),
            isParameterOnFace=is_on,
            getNormalAtPoint=normal,
        )


class BRepEdge(Base):
    isTolerant = False
    isDegenerate = property(lambda self: BRep_Tool.Degenerated_s(self._edge))
    startVertex = property(lambda self: new("BRepVertex", geometry=self._at(0)))
    endVertex = property(lambda self: new("BRepVertex", geometry=self._at(1)))

    @property
    def evaluator(self):
        at = {"getParameterExtents": lambda: (True, 0, 1), "getPointAtParameter": lambda share: (True, self._at(share))}
        return new("CurveEvaluator3D", **at)

    def _at(self, share):
        curve = BRepAdaptor_Curve(self._edge)
        return point(curve.Value(curve.FirstParameter() * (1 - share) + curve.LastParameter() * share).Coord())

    def _picked(self):
        return {"points": [self._at(share / 72)._mm.tolist() for share in range(73)]}


class BRepBody(Stored):
    def __init__(self, geometry):
        super().__init__(isLightBulbOn=True, appearance=None, nativeObject=None, _home=None)
        self._become(geometry)

    def _become(self, geometry):
        self._geometry, self._revision = geometry, str(next(serials))

    def _parts(self, kind):
        return topology.parts(self._geometry.shape, kind)

    parentComponent = property(lambda self: self._home)
    revisionId = property(lambda self: self._revision)
    isSolid = property(lambda self: bool(self._parts(topology.SOLID)))
    volume = property(lambda self: self._geometry.volume / 1000)
    lumps = property(lambda self: listing("BRepLumps", self._parts(topology.SOLID)))
    appearanceSourceType = property(lambda self: 4 if self.appearance else 0)
    preciseBoundingBox = property(lambda self: self._box(0))
    boundingBox = property(lambda self: self._box(0.01))

    @property
    def name(self):
        return self._name

    @name.setter
    def name(self, name):
        taken = {other._name for other in self._home._bodies if other != self}
        numbered = (f"{name} ({number})" for number in itertools.count(1))
        self._name = next(it for it in itertools.chain([name], numbered) if it not in taken)

    @property
    def faces(self):
        """A temporary copy lists them in another order."""
        faces = [
            BRepFace(_face=TopoDS.Face(it), _index=at, _body=self) for at, it in enumerate(self._parts(topology.FACE))
        ]
        return listing("BRepFaces", faces[::-1] if self._home else faces)

    @property
    def edges(self):
        edges = enumerate(map(TopoDS.Edge, self._parts(topology.EDGE)))
        return listing("BRepEdges", [BRepEdge(_edge=it, tempId=at, _body=self) for at, it in edges])

    @property
    def vertices(self):
        places = [BRep_Tool.Pnt_s(TopoDS.Vertex(it)).Coord() for it in self._parts(topology.VERTEX)]
        return listing("BRepVertices", [new("BRepVertex", geometry=point(at)) for at in places])

    @property
    def meshManager(self):
        return new("MeshManager", createMeshCalculator=lambda: new("TriangleMeshCalculator", calculate=self._mesh))

    def _mesh(self):
        """Its triangles do not always come in the order of the faces."""
        found = tessellation.faced_mesh(self._geometry.copy())
        ordered = sorted(zip(found["face_of"], found["mesh"]["triangles"], strict=True), key=lambda it: it[0] != 1)
        return new(
            "TriangleMesh",
            nodeCoordinatesAsDouble=(np.ravel(found["mesh"]["points"]) / 10).tolist(),
            nodeIndices=[node for _, triangle in ordered for node in triangle],
            surfaceTolerance=max(face["deviation"] for face in found["faces"]) / 10,
        )

    def _box(self, slack):
        bounds = self._geometry.measure(IDENTITY)["measures"]["bounds"]
        low, high = np.array(bounds["min"]) - slack, np.array(bounds["max"]) + slack
        return new("BoundingBox3D", minPoint=point(low), maxPoint=point(high))

    def getPhysicalProperties(self, accuracy):
        error, found = (
            1 if accuracy == named("CalculationAccuracy").VeryHighCalculationAccuracy else 1.001,
            GProp_GProps(),
        )
        BRepGProp.VolumeProperties_s(self._geometry.shape, found)
        figures = {"volume": self.volume * error, "area": self._geometry.area / 100 * error}
        return new("PhysicalProperties", centerOfMass=point(found.CentreOfMass().Coord()), **figures)

    def deleteMe(self):
        self._home._bodies, self._alive = tuple(it for it in self._home._bodies if it != self), False

    def createForAssemblyContext(self, occurrence):
        return new("BRepBody", moveToComponent=lambda target: self._carry(occurrence.transform2._mm, target))

    def moveToComponent(self, target):
        assert self._home == self._home.parentDesign.rootComponent, "a nested body needs its context"
        return self._carry(np.eye(4), target)

    def _carry(self, source, target):
        is_root = target == self._home.parentDesign.rootComponent
        home, at = (target, np.eye(4)) if is_root else (target.component, target.transform2._mm)
        home._step("CutPasteBody")
        self.deleteMe()
        return home._add_body(placed(self._geometry, np.linalg.inv(at) @ source), like=self)


class TemporaryBRepManager(Base):
    @staticmethod
    def get():
        return TemporaryBRepManager()

    def copy(self, body):
        return BRepBody(body._geometry)

    def transform(self, body, transform):
        assert not body._home
        body._become(placed(body._geometry, transform._mm))
        return True

    def booleanOperation(self, target, tool, kind):
        operation = ["difference", "intersect", "union"][kind]
        target._become(solid(booleans.run(operation, [target._geometry.copy()], [tool._geometry.copy()], 0)))
        return True

    def createCylinderOrCone(self, start, radius, end, _):
        axis = (end._mm - start._mm).tolist()
        rod = {"origin": start._mm.tolist(), "axis": axis, "radius": radius * 10, "height": math.hypot(*axis)}
        return BRepBody(solid(solids.make("cylinder", rod)))

    def exportToFile(self, bodies, filename):
        """Like an SMT file, it has a date in it."""
        (body,) = bodies
        return bool(Path(filename).write_bytes(b"%d\n" % next(serials) + body._geometry.native))

    def createFromFile(self, filename):
        return listing("BRepBodies", [BRepBody(solid_of(Path(filename).read_bytes().partition(b"\n")[2]))])
