"""Mesh data-blocks.

A mesh that semloop made carries its facets in doubles, with their ideal surfaces. They stand for it only while
Blender's vertices and polygons are exactly their rounding. Any other mesh is read as Blender has it.
"""

import base64
import json
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from semloop_bridge import Json

from .blocks import NOTE, Block, digest, note_of, remove

Array = Any

_FACETS = "semloop_facets"
_ROUNDING = 2.0**-24
_MOST_TRIANGLES = 10_000_000
# For each type of attribute, the field that holds a value and how many numbers that is.
_FIELDS = {
    "FLOAT_VECTOR": ("vector", 3),
    "FLOAT2": ("vector", 2),
    "FLOAT_COLOR": ("color", 4),
    "BYTE_COLOR": ("color", 4),
    "FLOAT": ("value", 1),
    "INT": ("value", 1),
    "BOOLEAN": ("value", 1),
}


@dataclass(frozen=True)
class Summary:
    token: str
    additions: str
    """A digest of its UV maps and the like. The solver never repeats itself, so a cut has that of what was cut."""
    is_cut: bool
    """Whether it is as the solver left it."""
    is_plain: bool
    """Whether semloop made it and nobody has added to it, so that its facets are all there is."""
    is_empty: bool
    fault: str | None


def _column(items: Any, field: str, kind: Any, width: int = 1) -> Array:
    values = np.empty(len(items) * width, kind)
    items.foreach_get(field, values)
    return values


def _held(mesh: Block) -> list[Array]:
    """Coordinates, the vertex at each corner, and the size of each polygon."""
    return [
        _column(mesh.vertices, "co", np.float32, 3),
        _column(mesh.loops, "vertex_index", np.int32),
        _column(mesh.polygons, "loop_total", np.int32),
    ]


def _rounded(points: Array, triangles: Array, face_of: Array, unit: float) -> list[Array]:
    """As `_held`, for facets. Two triangles that are a quad split along its first diagonal become that quad."""
    one, two = triangles[:-1], triangles[1:]
    joins = (one[:, 0] == two[:, 0]) & (one[:, 2] == two[:, 1]) & (one[:, 1] != two[:, 2])
    joins = np.concatenate([[False], joins & (face_of[:-1] == face_of[1:]), [False]])
    is_first = joins[1:] & ~joins[:-1]
    is_second = np.concatenate([[False], is_first[:-1]])
    is_kept = np.column_stack([~is_second, ~is_second, np.ones_like(is_second)])
    sizes = (3 + is_first[~is_second]).astype(np.int32)
    return [(points / unit).astype(np.float32).ravel(), triangles[is_kept], sizes]


def make(facets: Json, unit: float) -> Block:
    points, triangles = np.array(facets["mesh"]["points"], "<f8"), np.array(facets["mesh"]["triangles"], "<i4")
    face_of = np.array(facets["face_of"], "<i4")
    coordinates, corners, sizes = _rounded(points, triangles, face_of, unit)
    mesh = bpy.data.meshes.new("semloop")
    mesh.vertices.add(len(points))
    mesh.vertices.foreach_set("co", coordinates)
    mesh.loops.add(len(corners))
    mesh.loops.foreach_set("vertex_index", corners)
    mesh.polygons.add(len(sizes))
    mesh.polygons.foreach_set("loop_start", (np.cumsum(sizes) - sizes).astype(np.int32))
    if bpy.app.version < (3, 6):
        mesh.polygons.foreach_set("loop_total", sizes)
    mesh.polygons.foreach_set("use_smooth", np.zeros(len(sizes), bool))
    mesh.update(calc_edges=True)
    about = json.dumps({key: facets[key] for key in ("faces", "noise", "defect")}).encode()
    mesh[_FACETS] = {
        "points": points.tobytes(),
        "triangles": triangles.tobytes(),
        "face_of": face_of.tobytes(),
        "about": about,
    }
    return mesh


def _carried(mesh: Block, held: list[Array], unit: float) -> tuple[Array, Array, Array, bytes] | None:
    """The facets in doubles, if the mesh still is what they round to."""
    try:
        carried = mesh[_FACETS]
        points = np.frombuffer(carried["points"], "<f8").reshape(-1, 3)
        triangles = np.frombuffer(carried["triangles"], "<i4").reshape(-1, 3)
        face_of = np.frombuffer(carried["face_of"], "<i4")
        is_same = all(map(np.array_equal, held, _rounded(points, triangles, face_of, unit)))
        return (points, triangles, face_of, carried["about"]) if is_same else None
    except (LookupError, TypeError, ValueError):
        return None


def _about(mesh: Block) -> bytes:
    return bytes(mesh.get(_FACETS, {}).get("about", b"{}"))


def _faces(mesh: Block) -> list[Json]:
    """Those that it had when semloop last made or cut it. The engine looks for them among its triangles."""
    return list(json.loads(_about(mesh)).get("faces", ()))


def _curved(faces: list[Json], sign: int = 1) -> list[Json]:
    return [face | {"deviation": sign * face["deviation"]} for face in faces if face["deviation"]]


def _additions(mesh: Block) -> list[object]:
    """What a mesh holds beside its polygons, selection apart."""
    found: list[object] = []
    for layer in sorted(mesh.attributes, key=lambda layer: layer.name):
        if not layer.name.startswith(".") and layer.name not in ("position", "sharp_face"):
            field, width = _FIELDS.get(layer.data_type, ("", 0))
            found += [layer.name, width and _column(layer.data, field, np.float32, width).tobytes()]
    for layer in mesh.uv_layers if bpy.app.version < (3, 5) else ():
        found += [layer.name, _column(layer.data, "uv", np.float32, 2).tobytes()]
    for items, flag in ((mesh.polygons, "use_smooth"), (mesh.edges, "use_seam"), (mesh.edges, "use_edge_sharp")):
        flags = _column(items, flag, bool)
        found += [flag, flags.tobytes()] if flags.any() else []
    found += [len(mesh.materials)] if len(mesh.materials) > 1 else []
    return found + (mesh.shape_keys.key_blocks.keys() if mesh.shape_keys else [])


def summary(mesh: Block, unit: float) -> Summary:
    held, additions = _held(mesh), _additions(mesh)
    coordinates, corners, sizes = held
    carried = _carried(mesh, held, unit)
    exact = [carried[0].tobytes(), carried[2].tobytes()] if carried else []
    fault = None
    if not np.isfinite(coordinates).all():
        fault = "a vertex has a coordinate that is no number"
    elif len(corners) - 2 * len(sizes) > _MOST_TRIANGLES:
        fault = f"it has over {_MOST_TRIANGLES} triangles"
    token = digest(unit, *(column.tobytes() for column in held), *exact, _about(mesh), *additions)
    note, is_plain = note_of(mesh), carried is not None and not additions
    is_cut = note.get("cut") == token
    return Summary(token, note["additions"] if is_cut else digest(*additions), is_cut, is_plain, len(sizes) == 0, fault)


def facets(mesh: Block, unit: float, is_plain: bool) -> Json:
    """The result of `shape`. Unless it is plain, its token is its native form, and Blender does its booleans."""
    native = None if is_plain else base64.b64encode(summary(mesh, unit).token.encode()).decode()
    held = _held(mesh)
    if carried := _carried(mesh, held, unit):
        points, triangles, face_of, about = carried
        rest: Json = json.loads(about) | {"face_of": face_of.tolist()}
    else:
        mesh.calc_loop_triangles()
        points = held[0].astype(np.float64).reshape(-1, 3) * unit
        triangles = _column(mesh.loop_triangles, "vertices", np.int32, 3).reshape(-1, 3)
        rest = {"noise": 4 * _ROUNDING * float(np.abs(points).max()), "faces": _curved(_faces(mesh))}
    return rest | {"mesh": {"points": points.tolist(), "triangles": triangles.tolist()}, "native": native}


def with_native(native: str, unit: float) -> Block:
    """The mesh that `facets` gave this native form for; None if Blender no longer holds it."""
    token = base64.b64decode(native).decode()
    return next((mesh for mesh in bpy.data.meshes if summary(mesh, unit).token == token), None)


def combined(target: Block, operation: str, tools: list[Json], unit: float) -> Block:
    """A new mesh from Blender's own solver, which carries UV maps, colours, weights and materials through."""
    scene = bpy.data.scenes.new("semloop")
    scratch = [scene]

    def add(mesh: Block) -> Block:
        obj = bpy.data.objects.new("semloop", mesh)
        scratch.append(obj)
        scene.collection.objects.link(obj)
        return obj

    def tool(facets: Json) -> Block:
        scratch.append(make(facets, unit))
        return add(scratch[-1])

    def modify(obj: Block, operation: str, operand: Block) -> None:
        modifier = obj.modifiers.new("semloop", "BOOLEAN")
        # The float solver is wrong on flush faces, and says nothing.
        solver = "MANIFOLD" if bpy.app.version >= (4, 5) else "EXACT"
        modifier.operation, modifier.object, modifier.solver = operation, operand, solver

    try:
        subject, union = add(target), tool(tools[0])
        for other in tools[1:]:
            modify(union, "UNION", tool(other))
        modify(subject, operation.upper(), union)
        layer = scene.view_layers[0]
        layer.update()
        evaluated = subject.evaluated_get(layer.depsgraph)
        result = bpy.data.meshes.new_from_object(evaluated, preserve_all_data_layers=True, depsgraph=layer.depsgraph)
    finally:
        remove(scratch[1:])
        bpy.data.scenes.remove(scene)
    added = _curved([face for facets in tools for face in facets["faces"]], -1 if operation == "difference" else 1)
    result[_FACETS] = {"about": json.dumps({"faces": _curved(_faces(target)) + added}).encode()}
    # The solver gives the tool's faces a slot of their own, with no material.
    while len(result.materials) > len(target.materials):
        result.materials.pop()
    result.use_fake_user = False
    result[NOTE] = json.dumps({"cut": summary(result, unit).token, "additions": summary(target, unit).additions})
    return result


def is_closed(mesh: Block) -> bool:
    return bool((np.bincount(_column(mesh.loops, "edge_index", np.int32), minlength=len(mesh.edges)) == 2).all())


def with_tiles(mesh: Block, width: float, height: float) -> Block:
    """A copy with a UV map that lays tiles of this size on each polygon, as seen along its nearest axis."""
    copy = mesh.copy()
    coordinates, corners, sizes = _held(copy)
    facing = np.repeat(np.abs(_column(copy.polygons, "normal", np.float32, 3)).reshape(-1, 3).argmax(axis=1), sizes)
    axes = np.array([[1, 2], [0, 2], [0, 1]])[facing]
    flat = np.take_along_axis(coordinates.reshape(-1, 3)[corners], axes, axis=1) / (width, height)
    copy.uv_layers.new().data.foreach_set("uv", flat.astype(np.float32).ravel())
    return copy
