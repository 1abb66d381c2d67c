"""The camera and the saved scenes, each as a camera object. A person's viewport is never moved."""

import math

import bpy
import numpy as np

from semloop_bridge import Json

from . import placements
from .blocks import DOCUMENT, Block, Journal, free_name, note_of
from .catalogue import Catalogue

_CAMERA = "semloop camera"


def _of(catalogue: Catalogue) -> dict[str | None, Block]:
    """By the name of the scene; None for the camera. One that a person has renamed or copied goes by its new name."""
    found = {}
    for obj in catalogue.scene.objects:
        if obj.type == "CAMERA" and obj.get(DOCUMENT) == catalogue.document:
            note = note_of(obj)
            if not note.get("removed"):
                found[note.get("scene") if note.get("shown") == obj.name else obj.name] = obj
    return found


def rows(catalogue: Catalogue) -> Json:
    views = {name: view for name, obj in _of(catalogue).items() if (view := _view(obj, catalogue.unit))}
    return {"camera": views.pop(None, None), "scenes": views}


def _view(obj: Block, unit: float) -> Json | None:
    note = note_of(obj)
    placement = placements.read(placements.held_by(obj, None), note.get("placement"), unit)
    if placement is None:
        return None
    if placement == note.get("placement") and obj.data.lens == note.get("lens"):
        view: Json = note["view"]
        return view
    _, up, back, eye = np.reshape(placement, (4, 3))
    up, back = up / np.linalg.norm(up), back / np.linalg.norm(back)
    target = eye - back * math.dist(note["view"]["eye"], note["view"]["target"])
    return {"eye": eye.tolist(), "target": target.tolist(), "up": up.tolist(), "fov": math.degrees(obj.data.angle_y)}


def set_row(name: str | None, view: Json | None, catalogue: Catalogue, journal: Journal) -> None:
    obj, scene = _of(catalogue).get(name), catalogue.scene
    if view is None:
        if obj is not None:
            journal.note(obj, removed=True)
            journal.doom(obj)
        return
    if obj is None:
        label = free_name(name or _CAMERA, bpy.data.objects)
        obj = journal.made(bpy.data.objects.new(label, journal.made(bpy.data.cameras.new("semloop"))))
        obj[DOCUMENT] = catalogue.document
        scene.collection.objects.link(obj)
    if name is None and scene.camera is None:
        journal.set(scene, camera=obj)
    back = np.subtract(view["eye"], view["target"])
    distance = float(np.linalg.norm(back))
    back, up = back / distance, np.array(view["up"], float)
    placement = np.concatenate([np.cross(up, back), up, back, view["eye"]]).tolist()
    placements.write(obj, None, placement, catalogue.unit, journal)
    # The lens is at least 1 mm long, so a wide view needs a tall sensor.
    spread, reach = 2 * math.tan(math.radians(view["fov"]) / 2), distance / catalogue.unit
    sensor = max(24.0, spread)
    journal.set(obj.data, sensor_fit="VERTICAL", sensor_height=sensor, lens=sensor / spread)
    journal.set(obj.data, clip_start=reach / 1000, clip_end=reach * 1000, display_size=reach / 10)
    journal.note(obj, scene=name, shown=obj.name, view=view, lens=obj.data.lens)
