"""Materials. They belong to the file, so a person's own are rows of the table too."""

import base64
from typing import Any

import bpy

from semloop_bridge import Json, RefusalError

from .blocks import DOCUMENT, Block, Journal, free_name, note_of

SCRATCH = "scratch-"
"""How the id of a scratch document starts. It sees only its own materials, and no other document sees those."""

_TEXTURE = "semloop texture"
_PLAIN = (0.8, 0.8, 0.8, 1.0)


def name_of(material: Block) -> str:
    note = note_of(material)
    return str(note["name"] if note.get("shown") == material.name else material.name)


def _of(document: str) -> dict[str, Block]:
    def is_seen(owner: str) -> bool:
        return owner == document or not (owner.startswith(SCRATCH) or document.startswith(SCRATCH))

    return {name_of(it): it for it in bpy.data.materials if is_seen(str(it.get(DOCUMENT, "")))}


def obtain(name: str, document: str, journal: Journal) -> Block:
    """An entity can have a material that the table does not."""
    material = _of(document).get(name)
    if material is None:
        material = journal.made(bpy.data.materials.new(free_name(name, bpy.data.materials)))
        material[DOCUMENT] = document
        if material.node_tree is None:
            material.use_nodes = True
        journal.note(material, name=name, shown=material.name, undeclared=True)
    return material


def assign(obj: Block, name: str | None, document: str, journal: Journal) -> None:
    """On the object, since copies share their mesh. What the mesh has in its slots stays there."""
    material = name and obtain(name, document, journal)
    for index in range(len(obj.material_slots) or 1):
        fill(obj, index, material, journal)


def fill(obj: Block, index: int, material: Block, journal: Journal) -> None:
    if index == len(obj.material_slots):
        obj.data.materials.append(None)
        # Unlike `clear`, `pop` leaves the objects their last slot.
        journal.on_abort(obj.data.materials.pop if index else obj.data.materials.clear)
    slot = obj.material_slots[index]
    link, slot.link = slot.link, "OBJECT"
    old, slot.material = slot.material, material

    def undo() -> None:
        slot = obj.material_slots[index]
        slot.material, slot.link = old, link

    journal.on_abort(undo)


def _base_color(material: Block) -> Any:
    nodes = material.node_tree.nodes if material.node_tree else ()
    return next((node.inputs["Base Color"] for node in nodes if node.type == "BSDF_PRINCIPLED"), None)


def _linear(byte: int) -> float:
    share = byte / 255
    return share / 12.92 if share <= 0.04045 else float(((share + 0.055) / 1.055) ** 2.4)


def _byte(linear: float) -> int:
    linear = min(1.0, max(0.0, linear))
    return round(255 * (12.92 * linear if linear <= 0.0031308 else 1.055 * float(linear ** (1 / 2.4)) - 0.055))


def tile_of(material: Block) -> Json | None:
    """The size of its texture, if that is one that semloop gave it."""
    socket = _base_color(material)
    is_ours = socket is not None and any(link.from_node.label == _TEXTURE for link in socket.links)
    tile: Json | None = note_of(material).get("tile") if is_ours else None
    return tile


def rows(document: str) -> Json:
    found = {}
    for name, material in _of(document).items():
        note, socket = note_of(material), _base_color(material)
        if not note.get("undeclared"):
            color = tuple(material.diffuse_color if socket is None else socket.default_value)
            found[name] = {"color": [_byte(part) for part in color[:3]], "texture": tile_of(material)}
    return found


def set_row(name: str, row: Json | None, images: Json, document: str, unit: float, journal: Journal) -> None:
    """A row that is removed only loses its hold on the file: a person may have put the material to other uses."""
    material = obtain(name, document, journal)
    if material.library:
        raise RefusalError("unsupported_object_type", f"the material {name!r} is linked from another file")
    journal.set(material, use_fake_user=row is not None)
    journal.note(material, undeclared=row is None)
    if row is None and DOCUMENT not in material:
        return
    color, texture, socket = row and row["color"], row and row["texture"], _base_color(material)
    is_free = socket is not None and (not socket.is_linked or tile_of(material))
    if not is_free and row is None:
        return
    if not is_free and (texture or material.node_tree):
        message = f"the material {name!r} has a shader that a person made, which this would override"
        raise RefusalError("unsupported_object_type", message, "Use another name, or change it in Blender.")
    if color or DOCUMENT in material:
        shade = (*map(_linear, color), material.diffuse_color[3]) if color else _PLAIN
        journal.set(material, diffuse_color=shade)
        if socket is not None:
            journal.set(socket, default_value=shade)
    if socket is not None:
        _set_texture(material, socket, texture, images, unit, journal)


def _set_texture(material: Block, socket: Any, texture: Any, images: Json, unit: float, journal: Journal) -> None:
    tree = material.node_tree
    old = [node for node in tree.nodes if node.label == _TEXTURE]
    journal.on_commit(lambda: [tree.nodes.remove(it) for it in old])
    for replaced in old:
        journal.set(replaced, label="")
    if socket.is_linked:
        source = socket.links[0].from_socket
        tree.links.remove(socket.links[0])
        journal.on_abort(lambda: tree.links.new(source, socket))
    if not texture:
        return

    def node(kind: str, *inputs: Any, **settings: object) -> Any:
        made = tree.nodes.new(f"ShaderNode{kind}")
        journal.on_abort(lambda: tree.nodes.remove(made))
        made.label, made.location = _TEXTURE, (-2400 + 200 * len(tree.nodes), 0)
        for setting, value in settings.items():
            setattr(made, setting, value)
        for own, value in zip(made.inputs, inputs, strict=False):
            if isinstance(value, bpy.types.NodeSocket):
                tree.links.new(value, own)
            else:
                own.default_value = value
        return made.outputs

    # Box projection takes the height of a tile from Z on a wall, and from X on a floor.
    across, up, at = unit / texture["width"], unit / texture["height"], node("TexCoord")
    level = node("Math", node("SeparateXYZ", at["Normal"])["Z"], operation="ABSOLUTE")[0]
    is_floor = node("Math", level, 0.5**0.5, operation="GREATER_THAN")[0]
    scale = node("VectorMath", is_floor, (up - across, 0, 0), (across, across, up), operation="MULTIPLY_ADD")[0]
    place = node("VectorMath", at["Object"], scale, operation="MULTIPLY")[0]
    tree.links.new(node("TexImage", place, image=_image(texture, images, journal), projection="BOX")[0], socket)
    journal.note(material, tile={"width": texture["width"], "height": texture["height"]})


def _image(texture: Json, images: Json, journal: Journal) -> Block:
    image = next((it for it in bpy.data.images if note_of(it).get("key") == texture["image"]), None)
    if image is None:
        data = base64.b64decode(images[texture["image"]])
        image = journal.made(bpy.data.images.new(free_name(texture["file"], bpy.data.images), 1, 1))
        image.pack(data=data, data_len=len(data))
        image.source = "FILE"
        journal.note(image, key=texture["image"])
    return image
