"""`.blend` and glTF files, which travel as bytes."""

import base64
import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import bpy
import mathutils
import numpy as np

from semloop_bridge import RefusalError

from . import looks, materials, meshes, placements
from .blocks import Block, Journal, free_name
from .catalogue import Catalogue, is_definition
from .readings import Reader, is_computed


@contextlib.contextmanager
def _scratch_file(name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="semloop-") as folder:
        yield Path(folder) / name


def open_file(path: str) -> None:
    """Neither registered scripts nor drivers' Python run, whatever the preferences allow."""
    try:
        bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False, display_file_selector=False)
    except RuntimeError as error:
        reason = str(error).replace(path, "the file").strip()
        raise RefusalError("model_open_failed", f"Blender cannot read it: {reason}") from None


def open_bytes(encoded: str) -> None:
    """From a folder of its own, so that nothing can write to the user's file."""
    with _scratch_file("opened.blend") as file:
        file.write_bytes(base64.b64decode(encoded))
        open_file(str(file))
    if tuple(bpy.data.version)[:2] > tuple(bpy.app.version)[:2]:
        version = ".".join(map(str, bpy.data.version[:2]))
        message = f"it is from Blender {version}, and {bpy.app.version_string} would drop what it does not know"
        raise RefusalError("model_open_failed", message, "Name a newer Blender with SEMLOOP_BLENDER.")
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


def save_bytes() -> str:
    with _scratch_file("saved.blend") as file:
        # Relative paths must go on meaning the folder that the user keeps the file in.
        bpy.ops.wm.save_as_mainfile(filepath=str(file), copy=True, relative_remap=False, compress=True)
        return base64.b64encode(file.read_bytes()).decode()


def export_glb(catalogue: Catalogue, ids: list[int]) -> str:
    """Through a scene of its own, with an object for each appearance: the exporter ignores unit scale and shear."""
    journal, window = Journal(), bpy.context.window_manager.windows[0]
    try:
        stage = _Stage(catalogue, journal)
        for id in ids:
            stage.add_with_ancestors(catalogue[id])
        stage.name_copies()
        stage.scene.view_layers[0].update()
        journal.keep(window, "view_layer")
        journal.set(window, scene=stage.scene)
        with _scratch_file("export.glb") as file, bpy.context.temp_override(window=window):
            bpy.ops.export_scene.gltf(
                filepath=str(file), export_format="GLB", use_active_scene=True, export_animations=False
            )
            return base64.b64encode(file.read_bytes()).decode()
    finally:
        journal.abort()


class _Stage:
    def __init__(self, catalogue: Catalogue, journal: Journal) -> None:
        self.scene = journal.made(bpy.data.scenes.new("semloop"))
        self._catalogue, self._journal, self._reader = catalogue, journal, Reader(catalogue)
        self._copies: list[tuple[Block, Block]] = []

    def add_with_ancestors(self, block: Block) -> None:
        catalogue = self._catalogue
        matrix, material, parent = np.diag([catalogue.unit / 1000] * 3 + [1]), None, catalogue.parent_of(block)
        if parent is not None and not is_definition(catalogue[parent]):
            matrix = matrix @ placements.held_by(catalogue[parent], None)
        while parent is not None:
            material = material or looks.read(catalogue[parent], catalogue).get("material")
            parent = catalogue.parent_of(catalogue[parent])
        self._add(block, matrix, material)

    def _add(self, block: Block, outer: placements.Matrix, material: str | None) -> None:
        catalogue = self._catalogue
        reading = self._reader.reading(catalogue.id_of(block) or 0)
        matrix = outer @ placements.matrix_of(reading["placement"], catalogue.unit)
        material, body = reading["properties"].get("material", material), reading["body"]
        if isinstance(body, dict) and "facets" in body:
            self._add_surface(block, matrix, material)
        elif isinstance(body, dict) and "instance" in body:
            block = catalogue[body["instance"]]
        for member in catalogue.members(block):
            if not looks.read(member, catalogue).get("hidden"):
                self._add(member, matrix, material)

    def _add_surface(self, obj: Block, matrix: placements.Matrix, material: str | None) -> None:
        journal, unit, mesh = self._journal, self._catalogue.unit, obj.data
        slots = [slot.material for slot in obj.material_slots]
        if material and not any(slots):
            slots = [materials.obtain(material, self._catalogue.document, journal)]
        if is_computed(obj):
            mesh = journal.made(bpy.data.meshes.new_from_object(self._reader.evaluated(obj)))
        if slots and slots[0] and not mesh.uv_layers and (tile := materials.tile_of(slots[0])):
            mesh = journal.made(meshes.with_tiles(mesh, tile["width"] / unit, tile["height"] / unit))
        if placements.is_sheared(matrix):
            mesh = journal.made(mesh.copy())
            mesh.transform(mathutils.Matrix(matrix[:3, :3].tolist()).to_4x4())
            if np.linalg.det(matrix) < 0:
                mesh.flip_normals()
            matrix = np.block([[np.identity(3), matrix[:3, 3:]], [matrix[3:]]])
        copy = journal.made(bpy.data.objects.new(f"semloop copy {len(self._copies)}", mesh))
        self.scene.collection.objects.link(copy)
        placements.write(copy, None, matrix[:3].T.ravel().tolist(), 1, journal)
        for index, found in enumerate(slots):
            materials.fill(copy, index, found, journal)
        self._copies.append((obj, copy))

    def name_copies(self) -> None:
        """A node takes its object's name, which the original must lend."""
        names = [obj.name for obj, _ in self._copies]
        for number, obj in enumerate({obj for obj, _ in self._copies if not obj.library}):
            self._journal.set(obj, name=free_name(f"semloop lender {number}", bpy.data.objects))
        for number, (_, copy) in enumerate(self._copies):
            self._journal.set(copy, name=free_name(names[number], bpy.data.objects, number=number))
