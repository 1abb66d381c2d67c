"""What the tests' scripts use inside Blender. It measures with Blender's own functions, and none of the bridge's."""

import json
import os

import bpy

# isort: split
# These exist only once `bpy` has been imported.
import bmesh
from mathutils import Vector


def open_file(name, trusting=False):
    bpy.ops.wm.open_mainfile(filepath=os.path.abspath(name), use_scripts=trusting)


def save(name):
    bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath(name))


def finish(result):
    print("\nresult", json.dumps(result), flush=True)
    os._exit(0)


def obj(name):
    return bpy.data.objects[name]


def add(name, data):
    made = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(made)
    return made


def cube(name, size=1.0, at=(0, 0, 0)):
    """Centred on `at`, with a UV map, as Blender's own are."""
    mesh, shape = bpy.data.meshes.new(name), bmesh.new()
    shape.loops.layers.uv.new("UVMap")
    bmesh.ops.create_cube(shape, size=size, calc_uvs=True)
    shape.to_mesh(mesh)
    made = add(name, mesh)
    made.location = at
    return made


def seen():
    """The volume and the bounds of every mesh that Blender draws, instances included, in its own units."""
    volume, points = 0, []
    for shown in bpy.context.evaluated_depsgraph_get().object_instances:
        if shown.object.type == "MESH" and (shown.is_instance or shown.object.original.visible_get()):
            shape = bmesh.new()
            shape.from_mesh(shown.object.data)
            volume += shape.calc_volume(signed=True) * abs(shown.matrix_world.determinant())
            points += [shown.matrix_world @ Vector(vertex.co) for vertex in shape.verts]
    return {"volume": volume, **{end.__name__: [end(axis) for axis in zip(*points, strict=True)] for end in (min, max)}}


def everything():
    """What an abort must leave as it was."""

    def of(it):
        mesh = it.type == "MESH" and [it.data.name, [list(vertex.co) for vertex in it.data.vertices]]
        matrices = [[list(row) for row in matrix] for matrix in (it.matrix_basis, it.matrix_parent_inverse)]
        slots = [(slot.link, slot.material and slot.material.name) for slot in it.material_slots]
        flags = [it.hide_get(), it.select_get(), it.hide_viewport, it.hide_render, it.hide_select, it.rotation_mode]
        notes = {key: str(value) for key, value in it.items() if not key.startswith("semloop_id")}
        return [
            mesh,
            matrices,
            slots,
            flags,
            notes,
            it.parent and it.parent.name,
            [c.name for c in it.users_collection],
        ]

    kinds = ("meshes", "materials", "collections", "scenes", "cameras")
    return {it.name: of(it) for it in bpy.data.objects} | {kind: getattr(bpy.data, kind).keys() for kind in kinds}


def window():
    return bpy.context.window_manager.windows[0]


def view():
    return next(area for area in window().screen.areas if area.type == "VIEW_3D")


def in_view():
    region = next(region for region in view().regions if region.type == "WINDOW")
    return bpy.context.temp_override(window=window(), area=view(), region=region)


def done(label):
    """Ends an edit as every tool does."""
    with in_view():
        bpy.ops.ed.undo_push(message=label)


def clear():
    bpy.data.batch_remove(list(bpy.data.objects))
    done("Delete")


def select(*names):
    layer = window().view_layer
    for it in layer.objects:
        it.select_set(it.name in names)
    layer.objects.active = obj(names[0]) if names else None
    done("Select")


def press(keys):
    *held, key = keys.split()
    at = {"x": view().x + view().width // 2, "y": view().y + view().height // 2}
    window().event_simulate("MOUSEMOVE", "NOTHING", **at)
    typed = {"unicode": key} if key.isdigit() else {}
    key = {"1": "ONE", "2": "TWO"}.get(key, key)
    window().event_simulate(key, "PRESS", **at, **typed, **dict.fromkeys(held, True))
    window().event_simulate(key, "RELEASE", **at)
