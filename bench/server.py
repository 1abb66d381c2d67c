"""An MCP server on stdio, driven by plain JSON-RPC so that no client library is timed."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

Json = dict[str, Any]


class Server:
    def __init__(self, command: Sequence[str | Path], folder: Path) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        client = {"name": "bench", "version": "1"}
        self._ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self._write({"method": "notifications/initialized"})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()

    def _write(self, message: Json) -> None:
        assert self._process.stdin
        self._process.stdin.write(f"{json.dumps({'jsonrpc': '2.0', **message})}\n".encode())
        self._process.stdin.flush()

    def _ask(self, method: str, params: Json) -> Json:
        self._write({"id": 1, "method": method, "params": params})
        assert self._process.stdout
        # The peer prints stray lines among its replies.
        for reply in (json.loads(line) for line in self._process.stdout if line.startswith(b"{")):
            if "id" in reply:
                result: Json = reply.get("result") or {"isError": True, "content": reply}
                return result
        raise RuntimeError(f"the server ended during {method}")

    def tool(self, name: str, arguments: Json) -> Json:
        result = self._ask("tools/call", {"name": name, "arguments": arguments})
        if result.get("isError"):
            raise RuntimeError(f"{name} failed: {result['content']}"[:2000])
        return result

    def memory_mib(self) -> float:
        """With the processes that it started. A shared page counts once."""
        return sum(_mib(process / "smaps_rollup", "Pss") for process in _family(self._process.pid))

    def peak_memory_mib(self) -> float:
        return sum(_mib(process / "status", "VmHWM") for process in _family(self._process.pid))


def _family(pid: int) -> Iterator[Path]:
    yield (process := Path("/proc", str(pid)))
    for children in process.glob("task/*/children"):
        for child in children.read_text().split():
            yield from _family(int(child))


def _mib(file: Path, field: str) -> float:
    return int(file.read_text().split(f"\n{field}:")[1].split()[0]) / 1024
