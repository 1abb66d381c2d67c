"""The bridge's side of semloop's provider protocol, on the standard library alone.

A bridge implements `Host`, or gives a `Kernel` to `MemoryHost`. It then calls `serve_pipes`, or polls a
`Listener` from the host program's main thread. Lengths are millimetres and angles radians.
"""

from __future__ import annotations

import contextlib
import ctypes
import hashlib
import hmac
import inspect
import itertools
import json
import math
import os
import secrets
import select
import signal
import socket
import sys
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, NoReturn, Protocol, TypeVar

PROTOCOL = 1

Json = dict[str, Any]
Placement = list[float]
"""Three columns of a matrix, then a translation."""

ShapeT = TypeVar("ShapeT")


class RefusalError(Exception):
    """An error that the agent should see, with one of semloop's error kinds."""

    def __init__(self, kind: str, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.error = {"kind": kind, "message": message, "hint": hint}


class Host(Protocol):
    """One method for each call of the protocol. It is given those of the call's params that it names.

    A host may also have the methods in `_OPTIONAL`, and `busy`, which says why it cannot work now, or gives None.
    """

    def descriptor(self) -> Json: ...
    def reset(self) -> None: ...
    def load(self, operations: list[Json], shapes: dict[str, Json]) -> None: ...
    def begin(self, label: str) -> None: ...
    def apply(self, operations: list[Json], shapes: dict[str, Json]) -> None: ...
    def changes(self) -> Json: ...
    def commit(self) -> None: ...
    def abort(self) -> None: ...
    def read(self, ids: list[int]) -> list[Json]: ...
    def scan(self) -> list[Json]: ...
    def shape(self, id: int) -> Json: ...


_OPTIONAL = {"read_file", "write_file", "open_document", "save_document", "export"}
_OPTIONAL |= {"set_tables", "tables", "bind", "scratch", "probe"}
_METHODS = {name for name in vars(Host) if not name.startswith("_")} - {"descriptor"} | _OPTIONAL
_READS = {"changes", "read", "scan", "shape", "tables"}


class Kernel(Protocol[ShapeT]):
    """Geometry without state. A shape never changes once it is made."""

    def descriptor(self) -> Json: ...

    def make(self, solid: Json) -> ShapeT:
        """A solid of a `create` or `combine` operation."""

    def revive(self, stored: Json) -> ShapeT:
        """A shape from its `native` form or, if that is null, its `mesh`."""

    def combine(
        self, target: ShapeT, placement: Placement, operation: str, tools: list[tuple[ShapeT, Placement]]
    ) -> ShapeT:
        """The result in the target's own frame; the target itself if nothing changes."""

    def reshape(self, target: ShapeT, placement: Placement, feature: Json) -> ShapeT:
        """The result of a feature, which is given in the target's own frame."""

    def measure(self, shape: ShapeT, placement: Placement, afresh: bool) -> Json:
        """`measures` and `defect`. With `afresh`, nothing cached may be used."""

    def geometry(self, shape: ShapeT) -> Json:
        """The result of the `shape` call."""


IDENTITY: Placement = [1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0]


@dataclass(frozen=True)
class _Entity(Generic[ShapeT]):
    token: str
    shape: ShapeT | None
    placement: Placement
    properties: Json
    parent: int | None = None
    body: Json | str | None = None
    """What an entity without a shape is. It is held as it came."""

    def required_shape(self) -> ShapeT:
        if self.shape is None:
            raise RefusalError("unsupported_object_type", "the entity has no shape")
        return self.shape


class MemoryHost(Generic[ShapeT]):
    """Entities and transactions for a kernel that has no document of its own."""

    def __init__(self, kernel: Kernel[ShapeT]) -> None:
        self._kernel = kernel
        self._tokens = (str(number) for number in itertools.count())
        self._entities: dict[int, _Entity[ShapeT]] = {}
        self._undo: dict[int, _Entity[ShapeT] | None] = {}
        self._touched: set[int] = set()

    def descriptor(self) -> Json:
        return self._kernel.descriptor()

    def reset(self) -> None:
        self._entities, self._undo, self._touched = {}, {}, set()

    def load(self, operations: list[Json], shapes: dict[str, Json]) -> None:
        self.apply(operations, shapes)
        self._undo, self._touched = {}, set()

    def begin(self, label: str) -> None:
        self._undo = {}

    def apply(self, operations: list[Json], shapes: dict[str, Json]) -> None:
        revived = {key: self._kernel.revive(stored) for key, stored in shapes.items()}
        for operation in operations:
            subject, entity = self._outcome(operation, revived)
            self._undo.setdefault(subject, self._entities.get(subject))
            self._set(subject, entity)

    def changes(self) -> Json:
        touched, self._touched = sorted(self._touched), set()
        return {"present": self.read(touched), "absent": [id for id in touched if id not in self._entities]}

    def commit(self) -> None:
        self._undo = {}

    def abort(self) -> None:
        while self._undo:
            self._set(*self._undo.popitem())

    def read(self, ids: list[int]) -> list[Json]:
        return [self._reading(id, afresh=False) for id in ids if id in self._entities]

    def scan(self) -> list[Json]:
        first_user = {entity.token: id for id, entity in reversed(self._entities.items())}
        return [self._reading(id, afresh=first_user[entity.token] == id) for id, entity in self._entities.items()]

    def shape(self, id: int) -> Json:
        return self._kernel.geometry(self._entities[id].required_shape())

    def _set(self, id: int, entity: _Entity[ShapeT] | None) -> None:
        self._touched.add(id)
        if entity is None:
            self._entities.pop(id, None)
        else:
            self._entities[id] = entity

    def _reading(self, id: int, afresh: bool) -> Json:
        entity = self._entities[id]
        body = entity.body
        if entity.shape is not None:
            body = {"shape": {"token": entity.token, **self._kernel.measure(entity.shape, entity.placement, afresh)}}
        return {
            "id": id,
            "parent": entity.parent,
            "placement": entity.placement,
            "properties": entity.properties,
            "body": body,
        }

    def _outcome(self, op: Json, revived: dict[str, ShapeT]) -> tuple[int, _Entity[ShapeT] | None]:
        """An operation's subject, and what becomes of it."""
        kernel, entities = self._kernel, self._entities
        match op["op"]:
            case "create" | "import":
                shape = kernel.make(op["solid"]) if "solid" in op else kernel.revive(op["shape"])
                return op["id"], _Entity(next(self._tokens), shape, op["placement"], op["properties"])
            case "combine":
                return self._combined(op, [(kernel.make(solid), IDENTITY) for solid in op["tools"]])
            case "combine_with":
                return self._combined(op, [(entities[op["tool"]].required_shape(), entities[op["tool"]].placement)])
            case "reshape":
                target = entities[op["target"]]
                shape = kernel.reshape(target.required_shape(), target.placement, op["feature"])
                return op["target"], replace(target, shape=shape, token=next(self._tokens))
            case "place":
                return op["id"], replace(entities[op["id"]], placement=op["placement"])
            case "copy":
                return op["id"], replace(entities[op["source"]], placement=op["placement"])
            case "set_properties":
                return op["id"], replace(entities[op["id"]], properties=op["properties"])
            case "delete":
                return op["id"], None
            case "reparent":
                return op["id"], replace(entities[op["id"]], parent=op["parent"], placement=op["placement"])
            case "put" | "restore":
                facts, body = op["facts"], op["facts"]["body"]
                key = body["shape"]["key"] if "shape" in body else ""
                return facts["id"], _Entity(
                    key, revived.get(key), facts["placement"], facts["properties"], facts.get("parent"), body
                )
        raise RefusalError("unsupported_geometry_action", f"this bridge has no operation {op['op']}")

    def _combined(self, op: Json, tools: list[tuple[ShapeT, Placement]]) -> tuple[int, _Entity[ShapeT]]:
        target = self._entities[op["target"]]
        shape = self._kernel.combine(target.required_shape(), target.placement, op["operation"], tools)
        return op["target"], target if shape is target.shape else replace(target, shape=shape, token=next(self._tokens))


class _Session:
    """One engine's conversation with a host."""

    def __init__(self, host: Host, token: str | None = None, log: Callable[[str], None] = lambda _: None) -> None:
        self._host = host
        self._log = log
        self._parameters: dict[str, Mapping[str, inspect.Parameter]] = {}
        self._in_scratch = False
        self._token = token
        self._nonce = secrets.token_hex(16)
        self.greeted = False
        self.in_transaction = False
        self.last_method = ""
        # After an abort the engine reads the host back, and would take a person's edit for a failed rollback.
        self.in_read_back = False

    def answer(self, line: bytes) -> bytes:
        request = json.loads(line)
        try:
            reply = json.dumps(
                {"id": request["id"], "result": self._call(request["method"], request["params"])}, allow_nan=False
            )
        except RefusalError as refusal:
            reply = json.dumps({"id": request["id"], "error": refusal.error})
        except Exception as fault:
            traceback.print_exc()
            # The message is left out, since it may quote the model.
            places = [f"{Path(it.filename).name}:{it.lineno}" for it in traceback.extract_tb(fault.__traceback__)]
            self._log(f"{self.last_method} raised {type(fault).__name__} at {' > '.join(places)}")
            error = {"kind": "geometry_execution_failed", "message": f"{type(fault).__name__}: {fault}"}
            reply = json.dumps({"id": request["id"], "error": error})
        return reply.encode() + b"\n"

    def close(self) -> None:
        """Without the engine's verdict, an open transaction must not stand."""
        try:
            if self.in_transaction:
                self._log("no verdict came, so the transaction is aborted")
                self._dispatch("abort", {})
        finally:
            if self._in_scratch:
                self._dispatch("scratch", {"open": False})

    def _proof(self, role: str, nonce: str) -> str:
        return hashlib.sha256(f"{role}:{nonce}:{self._token}".encode()).hexdigest()

    def _call(self, method: str, params: Json) -> object:
        if method == "challenge":
            return {"proof": self._proof("bridge", params["nonce"]), "nonce": self._nonce}
        if method == "hello" and (
            self._token is None or hmac.compare_digest(str(params["proof"]), self._proof("engine", self._nonce))
        ):
            self.greeted = True
            self._log("an engine connected")
            return {"protocol": PROTOCOL, "descriptor": self._host.descriptor()}
        if not self.greeted:
            raise RefusalError("provider_unavailable", "the bridge's token was not proved")
        if method not in _METHODS or not hasattr(self._host, method):
            raise RefusalError("unsupported_geometry_action", f"this bridge has no call {method}")
        self.last_method = method
        self.in_read_back = method == "abort" or (self.in_read_back and method in _READS)
        if not (self.in_transaction or self.in_read_back) and (reason := getattr(self._host, "busy", lambda: None)()):
            raise RefusalError("host_busy", reason)
        if method == "begin" and time.time() > (params.get("expires_at") or math.inf):
            raise RefusalError("host_busy", "the request expired before the host had time for it")
        return self._dispatch(method, params)

    def _dispatch(self, method: str, params: Json) -> object:
        function = getattr(self._host, method)
        if (named := self._parameters.get(method)) is None:
            named = self._parameters[method] = inspect.signature(function).parameters
        takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in named.values())
        self.in_transaction &= method not in ("commit", "abort", "reset")
        result = function(**{key: value for key, value in params.items() if takes_all or key in named})
        self.in_transaction |= method == "begin"
        if method == "scratch":
            self._in_scratch = params["open"]
        return result


def serve_pipes(make_host: Callable[[], Host]) -> NoReturn:
    """Serves the engine that started this process. Import the host inside `make_host`, since hosts print."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    if sys.platform == "linux":
        # A kernel that is stuck in native code would never notice that its input has closed.
        set_parent_death_signal = 1
        ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)
    try:
        session = _Session(make_host())
        for line in sys.stdin.buffer:
            replies.write(session.answer(line))
            replies.flush()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    # Some hosts run a script again if it raises, or linger in their own clean-up.
    os._exit(0)


class Listener:
    """Serves engines on loopback from inside a running program. It has no threads: all work happens in `poll`.

    `address_file` gets the port and a new token, and only its owner can read it. A log is kept beside it.
    """

    _UNPROVED_BYTES = 4096
    _MOST_CONNECTIONS = 16
    _MOST_LOG_BYTES = 1 << 18
    _LONGEST_TURN_S = 0.1

    def __init__(self, host: Host, address_file: Path, verdict_timeout_s: float = 30) -> None:
        self._host = host
        self._address_file = address_file
        self._verdict_timeout_s = verdict_timeout_s
        self._token = secrets.token_hex(32)
        self._server = socket.create_server(("127.0.0.1", 0))
        self._clients: dict[socket.socket, tuple[_Session, bytearray]] = {}
        self._polling = False
        address_file.parent.mkdir(parents=True, exist_ok=True)
        draft = address_file.with_name(f"{address_file.name}.{secrets.token_hex(4)}")
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            json.dump({"port": self._server.getsockname()[1], "token": self._token}, file)
        draft.replace(address_file)
        self.log(f"listening, on Python {sys.version.split()[0]}")

    @property
    def has_engine(self) -> bool:
        """For an add-on that shows its state."""
        return any(session.greeted for session, _ in self._clients.values())

    def log(self, line: str) -> None:
        """Adds to the log that `semloop support-bundle` gathers. Give it nothing from the model."""
        with contextlib.suppress(OSError), self._address_file.with_suffix(".log").open("a") as file:
            if file.tell() > self._MOST_LOG_BYTES:
                file.truncate(0)
            print(time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), line, file=file)

    def has_work(self, wait_s: float) -> bool:
        """Waits for something to `poll`. For a program without timers, where another thread wakes the main one."""
        try:
            return bool(select.select([self._server, *self._clients.copy()], [], [], wait_s)[0])
        except (OSError, ValueError):
            # The main thread has just closed one of the sockets.
            return False

    def poll(self, wait_s: float = 0) -> None:
        """Answers what has arrived. It never returns with a transaction open: it blocks for the verdict, or aborts."""
        if self._polling:
            return
        self._polling = True
        try:
            for ready in select.select([self._server, *self._clients], [], [], wait_s)[0]:
                if ready is self._server:
                    self._accept()
                elif ready in self._clients:
                    self._serve(ready)
        finally:
            self._polling = False

    def close(self) -> None:
        for client in list(self._clients):
            self._drop(client)
        self._server.close()
        # A second copy of the program may have taken the file over.
        with contextlib.suppress(OSError):
            if self._token in self._address_file.read_text():
                self._address_file.unlink()

    def _accept(self) -> None:
        strangers = [client for client, (session, _) in self._clients.items() if not session.greeted]
        if len(strangers) >= self._MOST_CONNECTIONS:
            self._drop(strangers[0])
        with contextlib.suppress(OSError):
            client, _ = self._server.accept()
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._clients[client] = (_Session(self._host, self._token, self.log), bytearray())

    def _serve(self, client: socket.socket) -> None:
        session, pending = self._clients[client]
        turn_ends = time.monotonic() + self._LONGEST_TURN_S
        try:
            while True:
                client.settimeout(self._verdict_timeout_s if session.greeted else 0)
                received = client.recv(1 << 20)
                pending += received
                if not received or (not session.greeted and len(pending) > self._UNPROVED_BYTES):
                    raise ConnectionError
                if received.endswith(b"\n"):
                    self._answer(client, session, pending)
                if not session.in_transaction and not self._hears_more(client, session, turn_ends):
                    session.in_read_back = False
                    return
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            self._drop(client)

    def _hears_more(self, client: socket.socket, session: _Session, turn_ends: float) -> bool:
        """Calls come in runs, and each would otherwise wait for the program's next tick."""
        if session.in_read_back:
            wait_s = 0.5 if session.last_method == "abort" else 0.05
        elif session.greeted and time.monotonic() < turn_ends:
            wait_s = 0.005
        else:
            return False
        return bool(select.select([client], [], [], wait_s)[0])

    def _answer(self, client: socket.socket, session: _Session, pending: bytearray) -> None:
        was_greeted, reply = session.greeted, session.answer(bytes(pending))
        pending.clear()
        if session.greeted and not was_greeted:
            # A host reports each change once, so only the newest engine can follow it.
            for other in [other for other, (its, _) in self._clients.items() if its.greeted and other is not client]:
                self._drop(other)
        client.sendall(reply)

    def _drop(self, client: socket.socket) -> None:
        session, _ = self._clients.pop(client)
        client.close()
        session.close()
