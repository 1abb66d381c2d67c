"""Builds a row of townhouses with CDT-SketchUp's tools, and exports a picture of it.

    python3 examples/townhouses.py FOLDER [--semloop PATH]

A window is a component, a storey is a component of windows, and a house is a component of storeys. Each house is then
made unique and repainted from inside. Every step sends `if_context`, and `if_match` wherever the contract takes one.
Only `material_create` cannot be guarded: the contract gives it no such arguments.

"Stored entities" are the groups, instances, faces and edges in the document. What a definition holds counts once,
however many instances show it.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

Json = dict[str, Any]
Point = tuple[float, float, float]

# Metres. The street runs along X, and the houses face -Y.
WIDTH, DEPTH, STOREY, PLINTH = 6.0, 9.0, 3.0, 0.9
EAVES = PLINTH + 3 * STOREY
FACADES = {
    "red brick": (168, 74, 58),
    "cream": (232, 214, 172),
    "blue": (116, 150, 182),
    "brownstone": (140, 98, 78),
    "sage": (150, 174, 140),
    "ochre": (216, 164, 84),
    "rose": (204, 138, 128),
    "grey": (170, 170, 176),
}
COLOURS = FACADES | {
    "white": (245, 245, 240),
    "glass": (72, 104, 134),
    "slate": (84, 90, 104),
    "stone": (196, 190, 178),
    "iron": (44, 46, 50),
    "oak": (92, 52, 34),
    "asphalt": (104, 106, 110),
}


class Client:
    """Speaks MCP over a server's standard streams, and keeps the newest context for the next guard."""

    def __init__(self, requests: IO[str], replies: IO[str]) -> None:
        self.requests, self.replies, self.sent = requests, replies, 0
        self.context: Json = {}
        client = {"name": "townhouses", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self.send({"method": "notifications/initialized"})

    def send(self, message: Json) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.requests, flush=True)

    def request(self, method: str, params: Json) -> Json:
        self.sent += 1
        self.send({"id": self.sent, "method": method, "params": params})
        result: Json = json.loads(self.replies.readline())["result"]
        return result

    def call(self, tool: str, **arguments: Any) -> Json:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        reply: Json = result.get("structuredContent", {})
        if result.get("isError") or reply.get("ok") is False or reply.get("committed") is False:
            sys.exit(f"{tool} failed: {reply.get('error') or reply.get('validation') or result['content']}")
        context = reply.get("context_targeting", {}).get("caller_context_after") or reply.get("context")
        if context:
            self.context = {key: context[key] for key in ("id", "revision")}
        return reply

    def change(self, tool: str, **arguments: Any) -> Json:
        return self.call(tool, unit="m", if_context=self.context, **arguments)

    def state(self, pid: int) -> Json:
        return self.call("get_entity_state", persistent_id=pid, unit="m")

    def edit(self, tool: str, pid: int, **arguments: Any) -> Json:
        return self.change(tool, persistent_id=pid, if_match=self.state(pid)["semantic_fingerprint"], **arguments)

    def prism(self, x: float, length: float, outline: Sequence[tuple[float, float]], material: str) -> int:
        """A group whose section, given as (y, z), runs along X."""
        count = len(outline)
        points = [[end, y, z] for end in (x, x + length) for y, z in outline]
        sides = [[at, (at + 1) % count, (at + 1) % count + count, at + count] for at in range(count)]
        faces = [list(reversed(range(count))), list(range(count, 2 * count)), *sides]
        pid: int = self.change("create_mesh", name=material, points=points, faces=faces)["persistent_id"]
        self.edit("material_assign", pid, material=material)
        return pid

    def block(self, corner: Point, size: Point, material: str) -> int:
        (x, y, z), (length, depth, height) = corner, size
        return self.prism(x, length, [(y, z), (y + depth, z), (y + depth, z + height), (y, z + height)], material)

    def row(self, pid: int, spacing: Point, count: int) -> list[int]:
        return [pid, *self.edit("linear_array", pid, vector=spacing, count=count - 1)["affected"]["created"]]

    def component(self, name: str, pids: Sequence[int]) -> int:
        seen = {str(pid): self.state(pid)["semantic_fingerprint"] for pid in pids}
        pid: int = self.change("create_component", persistent_ids=pids, name=name, if_match=seen)["persistent_id"]
        return pid

    def another(self, instance: int, origin: Point) -> int:
        definition, matrix = self.state(instance)["definition"], [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, *origin, 1]
        guid, seen = definition["guid"], definition["geometry_fingerprint"]
        pid: int = self.change("place_instance", definition_guid=guid, matrix=matrix, if_match=seen)["persistent_id"]
        return pid


def window(cad: Client) -> int:
    parts = [
        cad.block((0, -0.04, 0), (1.1, 0.04, 1.8), "glass"),
        *cad.row(cad.block((-0.04, -0.1, 0), (0.08, 0.1, 1.8), "white"), (0.55, 0, 0), 3),
        cad.block((0, -0.08, 0.95), (1.1, 0.08, 0.07), "white"),
        *cad.row(cad.block((-0.15, -0.18, -0.15), (1.4, 0.18, 0.15), "white"), (0, 0, 1.95), 2),
    ]
    return cad.component("window", parts)


def entrance(cad: Client) -> list[int]:
    steps = [(0.0, 0.0), (0.0, PLINTH)]
    for step in range(5):
        front = -0.9 - 0.3 * step
        steps += [(front, PLINTH * (5 - step) / 5), (front, PLINTH * (4 - step) / 5)]
    return [
        cad.prism(0.4, 1.6, steps, "stone"),
        cad.block((0.5, -0.08, PLINTH), (1.4, 0.08, 2.55), "white"),
        cad.block((0.68, -0.12, PLINTH), (1.04, 0.04, 2.3), "oak"),
        cad.prism(0.3, 1.8, [(-0.7, 3.45), (0, 3.45), (0, 3.8), (-0.7, 3.55)], "slate"),
        *cad.row(cad.block((2.2, -2.1, 0), (0.05, 0.05, 1.0), "iron"), (0.22, 0, 0), 18),
        *cad.row(cad.block((2.2, -2.09, 0.15), (3.8, 0.03, 0.05), "iron"), (0, 0, 0.7), 2),
    ]


def roof(cad: Client, sash: int) -> list[int]:
    return [
        cad.block((0, -0.35, EAVES - 0.3), (WIDTH, 0.35, 0.3), "white"),
        *cad.row(cad.block((0.3, -0.25, EAVES - 0.55), (0.15, 0.25, 0.25), "white"), (1.05, 0, 0), 6),
        cad.prism(0, WIDTH, [(-0.35, EAVES), (DEPTH + 0.35, EAVES), (DEPTH / 2, EAVES + 3.6)], "slate"),
        cad.block((2.15, 0.2, EAVES + 0.2), (1.7, 3.2, 2.3), "white"),
        cad.block((2.0, 0.0, EAVES + 2.5), (2.0, 3.4, 0.12), "slate"),
        cad.another(sash, (2.45, 0.2, EAVES + 0.5)),
        cad.block((0.1, 3.7, EAVES + 2.6), (0.7, 1.6, 2.0), "red brick"),
        *cad.row(cad.block((0.3, 3.9, EAVES + 4.6), (0.3, 0.3, 0.45), "ochre"), (0, 0.45, 0), 3),
    ]


def house(cad: Client) -> int:
    sash = window(cad)
    attic = roof(cad, sash)
    ground = [cad.another(sash, (x, 0, PLINTH + 0.6)) for x in (2.45, 4.25)]
    cad.edit("move_entity", sash, vector=(0.65, 0, PLINTH + STOREY + 0.45))
    band = cad.block((0, -0.06, PLINTH + STOREY - 0.1), (WIDTH, 0.06, 0.14), "stone")
    storeys = cad.row(cad.component("storey", [band, *cad.row(sash, (1.8, 0, 0), 3)]), (0, 0, STOREY), 2)
    plinth = cad.block((0, -0.1, 0), (WIDTH, DEPTH + 0.2, PLINTH), "stone")
    walls = cad.block((0, 0, PLINTH), (WIDTH, DEPTH, EAVES - PLINTH), "cream")
    return cad.component("house", [plinth, walls, *ground, *storeys, *entrance(cad), *attic])


def repaint(cad: Client, pid: int, material: str) -> None:
    members = cad.edit("make_unique", pid)["state"]["hierarchy"]["child_persistent_ids"]
    walls = next(state for state in map(cad.state, members) if state["material"] == "cream")
    cad.change(
        "execute_geometry",
        action="material_assign",
        params={"persistent_id": walls["persistent_id"], "material": material},
        expect={"active_entity_delta": 0, "material": material},
        if_match=walls["semantic_fingerprint"],
        target_context={"instance_path": [pid]},
    )


def street(cad: Client) -> None:
    for name, colour in COLOURS.items():
        cad.call("material_create", name=name, color=colour)
    cad.call("scene_list")
    length = WIDTH * len(FACADES)
    for pid, material in zip(cad.row(house(cad), (WIDTH, 0, 0), len(FACADES)), FACADES, strict=True):
        repaint(cad, pid, material)
    cad.block((-2, -4.5, -0.15), (length + 4, DEPTH + 6, 0.15), "stone")
    cad.block((-2, -10, -0.3), (length + 4, 5.5, 0.15), "asphalt")
    view = {"eye": (length + 9, -42, 15), "target": (length / 2 + 3, 0, 5), "up": (0, 0, 1), "fov": 32}
    cad.change("camera_set", if_match=cad.call("camera_get")["semantic_fingerprint"], **view)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where townhouses.semloop and townhouses.png go")
    parser.add_argument("--semloop", default="semloop", help="the binary")
    options = parser.parse_args()
    document = options.folder / "townhouses.semloop"
    if document.exists():
        sys.exit(f"{document} exists; remove it, or give another folder")
    options.folder.mkdir(parents=True, exist_ok=True)
    command = [options.semloop, "serve", "--tools", "cdt", "--root", options.folder, "--doc", document]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdin and server.stdout
        cad = Client(server.stdin, server.stdout)
        street(cad)
        cad.call("model_export", file="townhouses.png", format="png", width=1600, height=900, overwrite=True)
        report = cad.call("integrity_report")
    print(f"{report['scanned_entities']} stored entities: {report['entity_counts']}")
    print(f"{report['issue_count']} integrity issues; the picture is {options.folder / 'townhouses.png'}")


if __name__ == "__main__":
    main()
