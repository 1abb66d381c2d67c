"""Materials, which are appearances in Fusion, and user parameters."""

from __future__ import annotations

import json

from adsk import core, fusion

from semloop_bridge import Json, RefusalError

from .api import MM_PER_CM, each, got
from .documents import is_parametric
from .marks import Shelf

# Names in the library are translated, and ids are not. These are Fusion's appearances, and a plain opaque one.
_LIBRARY, _PLAIN, _COLOR = "BA5EE55E-9982-449B-9D66-9F036540E140", "Prism-129", "opaque_albedo"
# It keeps ours apart from a person's, which are never changed.
SUFFIX = " (semloop)"

_GREY = [180, 180, 180]


def appearance(design: fusion.Design, material: str) -> core.Appearance:
    found = design.appearances.itemByName(material + SUFFIX) or design.appearances.itemByName(material)
    return found or _paint(design, material, None)


def _tint(appearance: core.Appearance) -> core.ColorProperty:
    return got(core.ColorProperty.cast(appearance.appearanceProperties.itemById(_COLOR)), "find an appearance's colour")


def _paint(design: fusion.Design, material: str, color: list[int] | None) -> core.Appearance:
    ours = design.appearances.itemByName(material + SUFFIX)
    if not ours:
        library = got(core.Application.get().materialLibraries.itemById(_LIBRARY), "find its appearance library")
        plain = got(library.appearances.itemById(_PLAIN), "find a plain appearance")
        ours = got(design.appearances.addByCopy(plain, material + SUFFIX), "add an appearance")
    red, green, blue = color or _GREY
    _tint(ours).value = core.Color.create(red, green, blue, 255)
    return ours


def _declared(design: fusion.Design) -> Json:
    """The texture of each material that has a row. Fusion is given only the colour."""
    rows: Json = json.loads(Shelf(design, "tables").get("materials") or "{}")
    return rows


def materials(design: fusion.Design) -> Json:
    rows = {}
    for name, texture in _declared(design).items():
        if ours := design.appearances.itemByName(name + SUFFIX):
            color = _tint(ours).value
            rows[name] = {"color": color and [color.red, color.green, color.blue], "texture": texture}
    return rows


def set_materials(design: fusion.Design, rows: Json) -> None:
    declared = _declared(design)
    for name, row in rows.items():
        ours = _paint(design, name, row and row["color"])
        if row:
            texture = row["texture"]
            declared[name] = texture and {"width": texture["width"], "height": texture["height"]}
        else:
            declared.pop(name, None)
            if not ours.isUsed:
                ours.deleteMe()
    Shelf(design, "tables").put("materials", json.dumps(declared))


def _kind(design: fusion.Design, parameter: fusion.UserParameter) -> str | None:
    """None for text, masses and the like."""
    if not parameter.unit:
        return "number"
    samples = {"length": "1 mm", "angle": "1 deg"}
    return next(
        (kind for kind, it in samples.items() if design.unitsManager.isValidExpression(it, parameter.unit)), None
    )


def parameters(design: fusion.Design) -> Json:
    rows = {}
    for parameter in each(design.userParameters) if is_parametric(design) else []:
        if kind := _kind(design, parameter):
            value = parameter.value * (MM_PER_CM if kind == "length" else 1)
            rows[parameter.name] = {"value": value, "kind": kind, "expression": parameter.expression}
    return rows


def set_parameters(design: fusion.Design, rows: Json) -> None:
    for name, row in rows.items():
        parameter = design.userParameters.itemByName(name)
        if not parameter or not row or row["kind"] != _kind(design, parameter):
            message = f"{name!r} is no such user parameter in Fusion, and semloop sets only those that exist"
            raise RefusalError("invalid_argument", message)
        if row.get("expression"):
            parameter.expression = row["expression"]
        else:
            parameter.value = row["value"] / (MM_PER_CM if row["kind"] == "length" else 1)
