"""Walking, measuring and placing OpenCASCADE shapes."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from OCP.Bnd import Bnd_Box
from OCP.BRep import BRep_Builder
from OCP.BRepAdaptor import BRepAdaptor_Curve, BRepAdaptor_Surface
from OCP.BRepBndLib import BRepBndLib
from OCP.BRepBuilderAPI import (
    BRepBuilderAPI_Copy,
    BRepBuilderAPI_GTransform,
    BRepBuilderAPI_MakeFace,
    BRepBuilderAPI_MakeSolid,
    BRepBuilderAPI_Transform,
)
from OCP.BRepCheck import BRepCheck_Analyzer
from OCP.BRepExtrema import BRepExtrema_DistShapeShape
from OCP.BRepGProp import BRepGProp
from OCP.collections import IndexedMap_TopoDS_Shape_TopTools_ShapeMapHasher
from OCP.GeomAbs import GeomAbs_CurveType, GeomAbs_SurfaceType
from OCP.gp import gp_Dir, gp_GTrsf, gp_Mat, gp_Pln, gp_Pnt, gp_Trsf, gp_XYZ
from OCP.GProp import GProp_GProps
from OCP.ShapeUpgrade import ShapeUpgrade_ShapeDivideArea
from OCP.TopAbs import TopAbs_Orientation, TopAbs_ShapeEnum
from OCP.TopExp import TopExp
from OCP.TopLoc import TopLoc_Location
from OCP.TopoDS import TopoDS, TopoDS_Compound, TopoDS_Shape

from semloop_figures import Array, uniform_scale

SOLID = TopAbs_ShapeEnum.TopAbs_SOLID
SHELL = TopAbs_ShapeEnum.TopAbs_SHELL
FACE = TopAbs_ShapeEnum.TopAbs_FACE
EDGE = TopAbs_ShapeEnum.TopAbs_EDGE
VERTEX = TopAbs_ShapeEnum.TopAbs_VERTEX

_RULED = (
    GeomAbs_SurfaceType.GeomAbs_Plane,
    GeomAbs_SurfaceType.GeomAbs_Cylinder,
    GeomAbs_SurfaceType.GeomAbs_Cone,
    GeomAbs_SurfaceType.GeomAbs_SurfaceOfExtrusion,
)

_ANALYTIC = (*_RULED[:3], GeomAbs_SurfaceType.GeomAbs_Sphere, GeomAbs_SurfaceType.GeomAbs_Torus)

_PLAIN_CURVES = (GeomAbs_CurveType.GeomAbs_Line, GeomAbs_CurveType.GeomAbs_Circle)

SPLINE_AREA_ERROR = 1e-3

# Without a target accuracy, integration uses a fixed rule that is off by 4e-4 on some ordinary parts.
INTEGRATION_ACCURACY = 1e-9


def parts(shape: TopoDS_Shape, kind: TopAbs_ShapeEnum) -> list[TopoDS_Shape]:
    found = IndexedMap_TopoDS_Shape_TopTools_ShapeMapHasher()
    TopExp.MapShapes_s(shape, kind, found)
    return [found.FindKey(index) for index in range(1, found.Extent() + 1)]


def compound(shapes: Iterable[TopoDS_Shape]) -> TopoDS_Shape:
    """The shapes as one; a single shape as it is."""
    listed = list(shapes)
    if len(listed) == 1:
        return listed[0]
    whole, builder = TopoDS_Compound(), BRep_Builder()
    builder.MakeCompound(whole)
    for shape in listed:
        builder.Add(whole, shape)
    return whole


def duplicate(shape: TopoDS_Shape) -> TopoDS_Shape:
    return BRepBuilderAPI_Copy(shape).Shape()


def is_reversed(shape: TopoDS_Shape) -> bool:
    return shape.Orientation() == TopAbs_Orientation.TopAbs_REVERSED


def is_valid(shape: TopoDS_Shape) -> bool:
    return BRepCheck_Analyzer(shape).IsValid()


def is_plain(shape: TopoDS_Shape) -> bool:
    """Planes and cylinders that end in lines and circles. On these the fixed rule is exact, and six times faster."""
    surfaces = (BRepAdaptor_Surface(TopoDS.Face(face), False).GetType() for face in parts(shape, FACE))
    curves = (BRepAdaptor_Curve(TopoDS.Edge(edge)).GetType() for edge in parts(shape, EDGE))
    return all(surface in _RULED[:2] for surface in surfaces) and all(curve in _PLAIN_CURVES for curve in curves)


def volumes(shape: TopoDS_Shape, known_plain: bool = False) -> list[float]:
    """Of each solid alone: OpenCASCADE would add a stray face's cone to the origin."""
    found = []
    for solid in parts(shape, SOLID):
        properties = GProp_GProps()
        if known_plain:
            BRepGProp.VolumeProperties_s(solid, properties)
        else:
            BRepGProp.VolumeProperties_s(solid, properties, INTEGRATION_ACCURACY)
        found.append(properties.Mass())
    return found


def volume(shape: TopoDS_Shape) -> float:
    return sum(volumes(shape))


def area(shape: TopoDS_Shape, known_plain: bool = False) -> float:
    """On a spline this can be off by `SPLINE_AREA_ERROR`, whatever accuracy is asked for."""
    properties = GProp_GProps()
    if known_plain:
        BRepGProp.SurfaceProperties_s(shape, properties)
    else:
        BRepGProp.SurfaceProperties_s(shape, properties, INTEGRATION_ACCURACY)
    return properties.Mass()


def area_and_error(shape: TopoDS_Shape) -> tuple[float, float]:
    """A few splines are cut into patches, which integrate exactly. For many, that would take minutes."""
    faces = parts(shape, FACE)
    splines = [face for face in faces if BRepAdaptor_Surface(TopoDS.Face(face), False).GetType() not in _ANALYTIC]
    total, rough = area(shape), sum(map(area, splines))
    if 0 < len(splines) <= 20:
        fine = area(_divided(compound(splines), 8, 8))
        if abs(fine - rough) < SPLINE_AREA_ERROR * rough:
            return total - rough + fine, 0.0
    return total, SPLINE_AREA_ERROR * rough


def inverted(solid: TopoDS_Shape) -> TopoDS_Shape:
    """The solid with its material on the other side of every face."""
    maker = BRepBuilderAPI_MakeSolid()
    for shell in parts(solid, SHELL):
        maker.Add(TopoDS.Shell(shell.Reversed()))
    return maker.Solid()


def outward(solid: TopoDS_Shape) -> TopoDS_Shape:
    return solid if volume(solid) > 0 else inverted(solid)


def rough_bounds(shape: TopoDS_Shape) -> Array:
    """The lowest and the highest corner. They can be far too wide for a trimmed face that curves both ways."""
    box = Bnd_Box()
    BRepBndLib.AddOptimal_s(shape, box, False, False)
    return np.array([box.CornerMin().Coord(), box.CornerMax().Coord()])


def bounds(shape: TopoDS_Shape) -> Array:
    """The lowest and the highest corner, tight."""
    shape = _in_patches(shape)
    corners = rough_bounds(compound(parts(shape, EDGE) + parts(shape, VERTEX)))
    # A ruled face has its extremes on its edges. Any other may bulge past them.
    faces = [TopoDS.Face(face) for face in parts(shape, FACE)]
    bulging = [(face, rough_bounds(face)) for face in faces if BRepAdaptor_Surface(face, False).GetType() not in _RULED]
    for side, sign in enumerate((-1, 1)):
        for axis in range(3):
            for face, rough in sorted(bulging, key=lambda pair: -sign * pair[1][side, axis]):
                if sign * (rough[side, axis] - corners[side, axis]) > 2e-7:
                    reach = _reach(face, rough, side, axis)
                    corners[side, axis] = sign * max(sign * corners[side, axis], sign * reach)
    # Curves come with 1e-7 added all round.
    rounded = corners.round(4)
    return np.where(abs(abs(corners - rounded) - 1e-7) < 1e-9, rounded, corners)


def _in_patches(shape: TopoDS_Shape) -> TopoDS_Shape:
    """Long splines cut up, or the search for a helix's extreme may find the wrong turn. Many would take minutes."""
    faces = parts(shape, FACE)
    counts = [_patch_counts(face) for face in faces]
    if not 0 < sum(count != (1, 1) for count in counts) <= 100:
        return shape
    return compound(
        face if count == (1, 1) else _divided(face, *count) for face, count in zip(faces, counts, strict=True)
    )


def _patch_counts(face: TopoDS_Shape) -> tuple[int, int]:
    surface = BRepAdaptor_Surface(TopoDS.Face(face), False)
    if surface.GetType() != GeomAbs_SurfaceType.GeomAbs_BSplineSurface:
        return 1, 1
    return 1 + surface.NbUKnots() // 8, 1 + surface.NbVKnots() // 8


def _divided(shape: TopoDS_Shape, across: int, along: int) -> TopoDS_Shape:
    divider = ShapeUpgrade_ShapeDivideArea(duplicate(shape))
    divider.SetSplittingByNumber(True)
    divider.SetNumbersUVSplits(across, along)
    divider.Perform()
    return divider.Result()


def _reach(face: TopoDS_Shape, rough: Array, side: int, axis: int) -> float:
    """How far a face goes along an axis, from its distance to a wall just beyond it."""
    sign, size = 2 * side - 1, float(np.linalg.norm(rough[1] - rough[0]))
    foot = rough.mean(axis=0)
    foot[axis] = rough[side, axis] + sign * size / 10
    plane = gp_Pln(gp_Pnt(*foot.tolist()), gp_Dir(*np.eye(3)[axis].tolist()))
    distance = BRepExtrema_DistShapeShape(face, BRepBuilderAPI_MakeFace(plane, -size, size, -size, size).Face())
    return float(foot[axis] - sign * distance.Value() if distance.IsDone() else rough[side, axis])


def similarity(transform: Array) -> gp_Trsf:
    result = gp_Trsf()
    result.SetValues(*transform[:3].ravel().tolist())
    return result


def location(rigid: Array) -> TopLoc_Location:
    transform = similarity(rigid)
    transform.SetScaleFactor(1)
    return TopLoc_Location(transform)


def placed(shape: TopoDS_Shape, transform: Array) -> TopoDS_Shape:
    """A transformed copy. A stretch turns every surface into a spline."""
    if np.array_equal(transform, np.eye(4)):
        return shape
    if uniform_scale(transform) is not None:
        return BRepBuilderAPI_Transform(shape, similarity(transform), True).Shape()
    stretch = gp_GTrsf(gp_Mat(*transform[:3, :3].ravel().tolist()), gp_XYZ(*transform[:3, 3].tolist()))
    return BRepBuilderAPI_GTransform(shape, stretch, True).Shape()
