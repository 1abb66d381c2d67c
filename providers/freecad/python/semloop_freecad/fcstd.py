"""FreeCAD's own files, without a window.

On opening a file FreeCAD imports the modules that it names, gives their classes its data, and opens the documents that
it links to. So those parts are swapped for inert text first, and back on saving. FreeCAD without a window also drops
colours and views, so they are carried over.
"""

from __future__ import annotations

import base64
import io
import json
import re
import zipfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple
from xml.parsers import expat
from xml.sax.saxutils import quoteattr

import FreeCAD

from semloop_bridge import RefusalError

_MODEL, _VIEWS = "Document.xml", "GuiDocument.xml"
_MOST_BYTES = 1 << 31
_TAG = re.compile(rb"""<(?:[^>"']|"[^"]*"|'[^']*')*>""")
_INERT = "semloop-inert-"

# FreeCAD imports the module that a type's name starts with.
_RECOMPUTED = {"App", "Base", "Part", "PartDesign", "Sketcher", "Spreadsheet", "Surface", "Materials", "Measure"}
_MODULES = _RECOMPUTED | {"Assembly", "Fem", "Image", "Inspection", "Mesh", "Path", "Points", "Robot", "TechDraw"}


class _Tag(NamedTuple):
    name: str
    attributes: dict[str, str]
    start: int
    end: int
    within: str | None
    """The object whose data it is."""


def unreadable(why: str) -> RefusalError:
    return RefusalError("model_open_failed", f"it cannot be opened: {why}", "Open it in FreeCAD, and use `--live`.")


def _tags(xml: bytes) -> list[_Tag]:
    """Each start tag, with where it lies."""
    parser = expat.ParserCreate("utf-8")
    tags: list[_Tag] = []

    def declared(_version: str, encoding: str | None, _standalone: int) -> None:
        if (encoding or "utf-8").lower() != "utf-8":
            raise unreadable(f"its text is in {encoding}")

    def doctype(*_: object) -> None:
        raise unreadable("it has a document type, which FreeCAD never writes")

    def opened(name: str, attributes: dict[str, str]) -> None:
        tag = _TAG.match(xml, parser.CurrentByteIndex)
        if tag is None or any(":" in it for it in (name, *attributes)):
            raise unreadable("its XML is not as FreeCAD writes it")
        within = attributes.get("name") if name == "Object" else tags[-1].within if tags else None
        tags.append(_Tag(name, attributes, tag.start(), tag.end(), within))

    parser.XmlDeclHandler, parser.StartDoctypeDeclHandler, parser.StartElementHandler = declared, doctype, opened
    parser.Parse(xml, True)
    return tags


def _with_attributes(xml: bytes, edits: list[tuple[_Tag, dict[str, str]]]) -> bytes:
    pieces, position = [], 0
    for tag, attributes in edits:
        text = "".join(f" {key}={quoteattr(value)}" for key, value in attributes.items())
        ending = "/>" if xml[tag.end - 2 : tag.end] == b"/>" else ">"
        pieces += [xml[position : tag.start], f"<{tag.name}{text}{ending}".encode()]
        position = tag.end
    return b"".join([*pieces, xml[position:]])


def _entries(archive: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        if sum(entry.file_size for entry in opened.infolist()) > _MOST_BYTES:
            raise unreadable("it unpacks to more than 2 GiB")
        return {entry.filename: opened.read(entry) for entry in opened.infolist()}


def _archive(entries: dict[str, bytes]) -> bytes:
    """FreeCAD reads the entries in their order."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return stream.getvalue()


def _leaves_the_folder(name: str) -> bool:
    path = PurePosixPath(name.replace("\\", "/"))
    return path.is_absolute() or ".." in path.parts or ":" in name


class Opened:
    """A file that has been made safe to open."""

    def __init__(self, archive: bytes) -> None:
        try:
            entries = _entries(archive)
            xml = entries.pop(_MODEL)
            tags = _tags(xml)
        except (zipfile.BadZipFile, expat.ExpatError, KeyError, OSError, EOFError, RuntimeError) as error:
            raise unreadable("it is not a whole FreeCAD document") from error
        included = [name for tag in tags if tag.name == "FileIncluded" for name in tag.attributes.values()]
        if any(map(_leaves_the_folder, [*entries, *included])):
            raise unreadable("it would unpack a file outside its own folder")
        for kind in filter(None, map(_unknown_type, tags)):
            raise unreadable(f"it has a {kind[:60]}, for which FreeCAD would load an add-on's code")
        self._types = {
            tag.attributes.get("name", ""): tag.attributes["type"]
            for tag in tags
            if tag.name == "Object" and "type" in tag.attributes
        }
        edits = list(_disarmed(tags))
        self._has_code = bool(edits)
        self.inert = frozenset(
            {tag.within for tag, _ in edits if tag.within}
            | {name for name, kind in self._types.items() if not _is_safe_to_recompute(kind)}
        )
        """The objects that need what was taken out, or that read or write files when they are recomputed."""
        self.disarmed = _archive({_MODEL: _with_attributes(xml, edits), **entries})
        names = list(entries)
        self.views = {name: entries[name] for name in (names[names.index(_VIEWS) :] if _VIEWS in names else [])}

    def names_code(self) -> bool:
        """Whether a window would run anything for it. Its views can name classes too."""
        tags = _tags(self.views[_VIEWS]) if _VIEWS in self.views else []
        return self._has_code or any(_disarmed(tags)) or any(map(_unknown_type, tags))

    def require_whole(self, document: FreeCAD.Document) -> None:
        """FreeCAD leaves out an object whose type it lacks, and saving would then lose it."""
        for name, kind in self._types.items():
            if document.getObject(name) is None:
                raise ValueError(f"this FreeCAD has no {kind[:60]}")


def _unknown_type(tag: _Tag) -> str | None:
    for kind in (tag.attributes.get(key, "") for key in ("type", "ViewType")):
        if "::" in kind and (kind.split("::")[0].removesuffix("Gui") or "App") not in _MODULES:
            return kind
    return None


def _is_safe_to_recompute(kind: str) -> bool:
    module, _, name = kind.partition("::")
    is_plain = module in _RECOMPUTED or kind == "Mesh::Feature" or name.startswith(("DrawView", "DrawPage", "DrawProj"))
    return is_plain and not re.search("Import|Python|Test|File|SF$|CurveNet|VRML|Inventor", name)


def _hidden(attributes: dict[str, str]) -> str:
    return _INERT + json.dumps(attributes).encode().hex()


def _disarmed(tags: list[_Tag]) -> Iterator[tuple[_Tag, dict[str, str]]]:
    for tag in tags:
        if tag.name == "Python" and not _is_plain_data(tag.attributes):
            value = base64.b64encode(json.dumps(_hidden(tag.attributes)).encode()).decode()
            yield tag, {"value": value, "encoded": "yes", "json": "yes"}
        elif tag.name == "XLink" and tag.attributes.get("file"):
            raise unreadable("it links to another document, which FreeCAD would open unchecked")


def _is_plain_data(attributes: dict[str, str]) -> bool:
    """Whether it is JSON alone. FreeCAD takes a value that starts with `(i` for an old pickle, which names a class."""
    try:
        json.loads(base64.b64decode(attributes["value"], validate=True))
    except (KeyError, ValueError):
        return False
    return attributes.keys() == {"value", "encoded", "json"} and attributes["encoded"] == "yes"


def _rearmed(tags: list[_Tag]) -> Iterator[tuple[_Tag, dict[str, str]]]:
    for tag in tags:
        if tag.name == "Python":
            value = base64.b64decode(tag.attributes.get("value", "")).decode().strip('"')
            if value.startswith(_INERT):
                yield tag, json.loads(bytes.fromhex(value.removeprefix(_INERT)))


def completed(archive: bytes, document: FreeCAD.Document, original: Opened | None) -> bytes:
    """A saved copy with all that the original had, and with its objects shown when a window opens it."""
    entries, views = _entries(archive), dict(original.views) if original else {}
    if original is not None:
        entries[_MODEL] = _with_attributes(entries[_MODEL], list(_rearmed(_tags(entries[_MODEL]))))
    visibility = {obj.Name: bool(obj.Visibility) for obj in document.Objects}
    return _archive({**entries, _VIEWS: _views(views.pop(_VIEWS, None), visibility), **views})


def _views(xml: bytes | None, visibility: dict[str, bool]) -> bytes:
    """Each object's look as it was, apart from whether it is shown."""
    empty = b'<?xml version="1.0" encoding="utf-8"?>\n<Document SchemaVersion="1">\n'
    xml = xml or empty + b'<ViewProviderData Count="0">\n</ViewProviderData>\n<Camera settings=""/>\n</Document>\n'
    tags, edits, name = _tags(xml), [], ""
    fresh = visibility.keys() - {tag.attributes["name"] for tag in tags if tag.name == "ViewProvider"}
    for before, tag in pairwise(tags):
        if tag.name == "ViewProviderData":
            edits.append((tag, {"Count": str(int(tag.attributes["Count"]) + len(fresh))}))
        elif tag.name == "ViewProvider":
            name = tag.attributes["name"]
        elif tag.name == "Bool" and before.attributes.get("name") == "Visibility" and name in visibility:
            edits.append((tag, {"value": json.dumps(visibility[name])}))
    added = "".join(
        f'<ViewProvider name={quoteattr(name)} expanded="0"><Properties Count="1" TransientCount="0">'
        f'<Property name="Visibility" type="App::PropertyBool"><Bool value="{json.dumps(visibility[name])}"/>'
        "</Property></Properties></ViewProvider>\n"
        for name in sorted(fresh)
    )
    return _with_attributes(xml, edits).replace(b"</ViewProviderData>", added.encode() + b"</ViewProviderData>", 1)
