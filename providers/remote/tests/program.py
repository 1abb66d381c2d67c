"""A small CAD program for testing the engine: documents of boxes, tables, an undo list, and files named `*.boxes`.

Without arguments it is headless. With an address file it is live, and plays each JSON command that it reads as its
user would. It has the faults that the file `faults` in its working directory names.
"""

import base64
import copy
import json
import os
import select
import struct
import sys
import uuid
from itertools import product
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
sys.path[:0] = [str(CHECKOUT / "providers/remote/python"), str(CHECKOUT / "examples")]

from box_bridge import BoxKernel, place  # noqa: E402

from semloop_bridge import IDENTITY, Listener, RefusalError, serve_pipes  # noqa: E402

KERNEL = BoxKernel()
CAMERA = {"eye": [0, -500, 0], "target": [0, 0, 0], "up": [0, 0, 1], "fov": 35}


def has_fault(name):
    return Path("faults").exists() and name in Path("faults").read_text().split()


def persons_object(name, size=(40, 20, 10), **more):
    """A box, or without a size something that has no shape."""
    native = {"type": "Pad" if size else "Drawing", "foreign": True, **more.pop("native", {})}
    span = size and [[0, 0, 0], list(size)]
    return {"id": None, "span": span, "placement": IDENTITY, "properties": {"name": name}, "native": native, **more}


def new_document(*objects, **tables):
    empty = {kind: {} for kind in ("materials", "tags", "scenes", "parameters")}
    return {"id": uuid.uuid4().hex, "objects": list(objects), "tables": {**empty, "camera": CAMERA, **tables}}


def corners(thing):
    return list(product(*zip(*thing["span"], strict=True)))


def encoded(data):
    return base64.b64encode(data).decode()


class Window:
    def __init__(self, name, document=None, path=None):
        self.name, self.document, self.path, self.undo = name, document or new_document(), path, []

    def find(self, key):
        return next(it for it in self.document["objects"] if key in (it["id"], it["properties"].get("name")))


class Program:
    def __init__(self, live):
        self.live, self.dialog, self.on_begin = live, None, None
        self.windows = [Window("Untitled")]
        self.active = self.bound = self.windows[0]
        self.scratch_window, self.reported = None, {}

    @property
    def window(self):
        return self.scratch_window or self.bound

    @property
    def objects(self):
        return self.window.document["objects"]

    def descriptor(self):
        tables = ["materials", "tags", "scenes", "camera", "parameters"]
        own = {"live": self.live, "document_format": "boxes", "exports": ["glb", "kmz"], "tables": tables}
        return {**KERNEL.descriptor(), **own, "name": os.environ.get("PROGRAM_NAME", "boxes"), "run_in_host": False}

    def busy(self):
        return self.dialog

    def bind(self, document):
        self.bound = next((it for it in [self.bound, *self.windows] if self._is_open(it, document)), self.active)
        return {"id": self.bound.document["id"], "name": self.bound.name, "path": self.bound.path}

    def _is_open(self, window, document):
        return window in self.windows and window.document["id"] == document

    def scratch(self, open):
        self.scratch_window, self.reported = Window("Scratch") if open else None, {}

    def probe(self):
        return [{"name": "undo", "passed": not has_fault("probe"), "detail": "tried once", "required": True}]

    def reset(self):
        assert self.scratch_window or not self.live, "a person's document must never be emptied"
        self.window.document, self.reported = new_document(), {}

    def begin(self, label):
        if self.on_begin:
            command, self.on_begin = self.on_begin, None
            self.play(**command)
        self.window.undo.append((label, copy.deepcopy(self.window.document)))

    def commit(self):
        pass

    def abort(self):
        tables = self.window.document["tables"]
        _, self.window.document = self.window.undo.pop()
        if has_fault("keeps_scenes"):
            self.window.document["tables"]["scenes"] = tables["scenes"]

    def apply(self, operations, shapes):
        if has_fault("dies"):
            Path("faults").unlink()
            os._exit(3)
        for operation in operations:
            self._apply(operation, shapes)
        self._recompute()

    def _apply(self, op, shapes):
        facts = op.get("facts", op)
        old = next((it for it in self.objects if it["id"] == facts["id"]), None)
        new = {**(old or {}), **{key: facts[key] for key in ("id", "placement", "properties") if key in facts}}
        if op["op"] == "create":
            if op["solid"]["box"]["size"] == [40, 20, 10] and has_fault("lacks_plates"):
                raise RefusalError("unsupported_geometry_action", "not in this double: plates")
            points = KERNEL.make(op["solid"])
            new |= {"span": [list(points[0]), list(points[-1])], "is_editable": True}
        elif op["op"] == "restore":
            assert not new.get("native"), "a person's object must never be replaced"
            points = KERNEL.revive(shapes[facts["body"]["shape"]["key"]])
            new |= {"span": [points[0], points[-1]], "is_editable": False}
        elif op["op"] == "copy":
            new = {**copy.deepcopy(self.window.find(op["source"])), **new}
        self.objects[:] = [it for it in self.objects if it is not old] + ([] if op["op"] == "delete" else [new])

    def _recompute(self):
        tables, names = self.window.document["tables"], {it["properties"].get("name") for it in self.objects}
        for row in tables["parameters"].values():
            if row.get("expression") == "2 * width":
                row["value"] = 2 * tables["parameters"]["width"]["value"]
        for thing in self.objects:
            if "tag" in thing["properties"]:
                tables["tags"].setdefault(thing["properties"]["tag"], {})
            if "needs" in thing:
                thing["native"]["broken"] = None if thing["needs"] in names else "its base is gone"
            if "length" in thing:
                length = tables["parameters"][thing["length"]]["value"]
                thing["native"]["broken"] = None if length > 0 else "its length is not positive"
                thing["span"][1][0] = max(length, 1)

    def set_tables(self, images=(), camera=None, **kinds):
        tables = self.window.document["tables"]
        tables["camera"] = camera or tables["camera"]
        for kind, rows in kinds.items():
            assert all(row["texture"]["image"] in images for row in rows.values() if row and row.get("texture"))
            if not has_fault(f"ignores_{kind}"):
                tables[kind] = {name: row for name, row in {**tables[kind], **rows}.items() if row is not None}
        self._recompute()

    def tables(self):
        return self.window.document["tables"]

    def _reading(self, thing):
        body = "foreign"
        if thing["span"]:
            body = {"shape": {"token": str(thing["span"]), **KERNEL.measure(corners(thing), thing["placement"], True)}}
        return {"body": body, **{key: thing.get(key) for key in ("id", "placement", "properties", "native")}}

    def scan(self, next_id):
        for thing in self.objects:
            thing["id"] = thing["id"] or max([next_id, *(it["id"] + 1 for it in self.objects if it["id"])])
        return [self._reading(thing) for thing in self.objects]

    def changes(self, next_id):
        before, self.reported = self.reported, {it["id"]: copy.deepcopy(it) for it in self.scan(next_id)}
        present = [reading for id, reading in self.reported.items() if before.get(id) != reading]
        return {"present": present, "absent": [id for id in before if id not in self.reported]}

    def read(self, ids):
        return [self._reading(thing) for thing in self.objects if thing["id"] in ids]

    def shape(self, id):
        return KERNEL.geometry(corners(self.window.find(id)))

    def save_document(self):
        objects = self.objects[1:] if has_fault("saves_badly") else self.objects
        return encoded(json.dumps({**self.window.document, "objects": objects}).encode())

    def open_document(self, bytes, path):
        self.bound = self.active = Window(Path(path or "Snapshot").name, json.loads(base64.b64decode(bytes)), path)
        self.windows.append(self.active)

    def export(self, format, ids):
        if format != "glb":
            return encoded(b"PK\x03\x04 from the host")
        scale, points = 1 if has_fault("exports_millimetres") else 1e-3, []
        for thing in map(self.window.find, ids):
            mesh = self.shape(thing["id"])["mesh"]
            placed = [place(mesh["points"][at], thing["placement"]) for it in mesh["triangles"] for at in it]
            points += [(x * scale, z * scale, -y * scale) for x, y, z in placed]
        binary = b"".join(struct.pack("<3f", *point) for point in points)
        scene = {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": len(points), "type": "VEC3"}],
            "bufferViews": [{"buffer": 0, "byteLength": len(binary)}],
        }
        chunks = ((b"JSON", json.dumps(scene).encode().ljust(1024)), (b"BIN\0", binary))
        body = b"".join(struct.pack("<I", len(data)) + kind + data for kind, data in chunks)
        return encoded(b"glTF" + struct.pack("<2I", 2, 12 + len(body)) + body)

    def play(self, do, **given):
        """Does what a person would, in the active window."""
        window = self.active
        if do in ("add", "change", "set_table"):
            window.undo.append((do, copy.deepcopy(window.document)))
        match do:
            case "add":
                window.document["objects"].append(given["thing"])
            case "change":
                window.find(given.pop("name")).update(given)
            case "set_table":
                window.document["tables"].update(given)
            case "undo":
                _, window.document = window.undo.pop()
            case "dialog":
                self.dialog = given["reason"]
            case "on_begin":
                self.on_begin = given["command"]
            case "open":
                self.active = Window(given["name"], given.get("document"), given.get("path"))
                self.windows.append(self.active)
            case "close":
                self.windows = [it for it in self.windows if it.name != given["name"]]
        windows = {it.name: {**it.document, "undo": [label for label, _ in it.undo]} for it in self.windows}
        return {"windows": windows, "has_scratch": self.scratch_window is not None}


def run_live(address_file):
    program = Program(live=True)
    listener = Listener(program, address_file)
    while True:
        listener.poll(0.005)
        if select.select([sys.stdin], [], [], 0)[0]:
            print(json.dumps(program.play(**json.loads(sys.stdin.readline()))), flush=True)


if __name__ == "__main__":
    run_live(Path(sys.argv[1])) if sys.argv[1:] else serve_pipes(lambda: Program(live=False))
