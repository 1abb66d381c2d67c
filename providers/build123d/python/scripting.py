"""What a script sees, and what becomes of the shapes that it shows."""

from __future__ import annotations

import base64
import errno
import signal
import traceback
from typing import Any, NoReturn

import build123d
from OCP.Message import Message, Message_Gravity
from OCP.OSD import OSD_ThreadPool
from OCP.TopoDS import TopoDS, TopoDS_Shape

import files
import meshes
import tessellation
import topology
from bodies import ExactBody
from contents import Contents
from semloop_bridge import Json, RefusalError
from semloop_figures import matrix

_FILE = "<script>"
# Each thread's stack counts against the memory limit.
_KERNEL_THREADS = 4


class UndeclaredError(LookupError):
    pass


class UnsoundError(ValueError):
    pass


class _OutOfTime(BaseException):
    """No `Exception`, so that a script's own handlers let it pass."""


def _whole(file: Json) -> TopoDS_Shape:
    """The parts of an `ExactFile` in their places."""
    shapes = [ExactBody(base64.b64decode(shape["native"])).shape for shape in file["shapes"]]
    return topology.compound(
        topology.placed(shapes[part["shape"]], matrix(part["placement"])) for part in file["parts"]
    )


def _kernel_shape(shape: object) -> TopoDS_Shape:
    if isinstance(shape, build123d.BuildPart):
        shape = shape.part
    if isinstance(shape, list | tuple):
        return topology.compound(map(_kernel_shape, shape))
    if not isinstance(shape, build123d.Shape):
        raise UnsoundError(f"show takes a shape, a BuildPart or a list of them, not {type(shape).__name__}")
    return shape.wrapped if shape else topology.compound([])


class _Session:
    def __init__(self, script: Json, most_shapes: int) -> None:
        self._format: str | None = script["format"]
        self._inputs: dict[str, Json] = {name: each for each in script["inputs"] for name in each["names"]}
        self._most_shapes = most_shapes
        self.shown: dict[str, Json] = {}

    def entity(self, name: str | int) -> build123d.Part:
        """One of the step's `entities` as it was before the script, by name or id."""
        if str(name) not in self._inputs:
            declared = list(dict.fromkeys(each["names"][0] for each in self._inputs.values()))
            raise UndeclaredError(f"{name!r} is not among the step's `entities`, which are {declared}")
        ((form, content),) = self._inputs[str(name)]["shape"].items()
        if form == "exact":
            shape = _whole(files.read(str(self._format), base64.b64decode(content)))
        elif isinstance(body := meshes.make(content["mesh"], content["noise"]), ExactBody):
            shape = body.shape
        else:
            raise UnsoundError(f"the triangles of {name!r} make no exact solid ({body.defect})")
        return build123d.Part([build123d.Solid(TopoDS.Solid(solid)) for solid in topology.parts(shape, topology.SOLID)])

    def show(self, shape: object, name: str | int | None = None) -> None:
        """Puts a solid in the model as it is now. A later call with the same name takes its place."""
        name = str(getattr(shape, "label", "") or "shape" if name is None else name)
        name = self._inputs[name]["names"][0] if name in self._inputs else name
        if name not in self.shown and len(self.shown) == self._most_shapes:
            raise ValueError(f"a script shows at most {self._most_shapes} solids")
        given = _kernel_shape(shape)
        solids = topology.parts(given, topology.SOLID)
        if not solids:
            raise UnsoundError(f"{name!r} holds no solid")
        if not all(topology.is_valid(solid) and topology.volume(solid) > 0 for solid in solids):
            raise UnsoundError(f"{name!r} is not a valid solid: it is open, inside out, or passes through itself")
        contents = Contents()
        contents.add(name, given)
        file = contents.finish()
        for note in file["notes"]:
            print(note)
        whole = _whole(file)
        if self._format is None:
            sent: Json = {"triangles": {"mesh": tessellation.faced_mesh(whole)["mesh"], "noise": 0}}
        else:
            sent = {"exact": base64.b64encode(files.write(self._format, file)).decode()}
        self.shown[name] = {"name": name, "shape": sent, "volume": topology.volume(whole)}


def _cause(error: BaseException) -> str:
    match error:
        case _OutOfTime():
            return "time"
        case MemoryError() | OSError(errno=errno.ENOMEM):
            return "memory"
        case UndeclaredError():
            return "undeclared"
        case UnsoundError() | RefusalError():
            return "unsound"
        case PermissionError():
            return "denied"
    return "exception"


def _failure(error: BaseException) -> Json:
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == _FILE]
    message = str(error)
    if isinstance(error, SyntaxError) and error.filename == _FILE:
        lines, message = [error.lineno or 1], error.msg
    if not isinstance(error, UndeclaredError | UnsoundError | RefusalError):
        message = f"{type(error).__name__}: {message}".removesuffix(": ")
    # A lone surrogate is no JSON that the engine reads.
    message = message[:1000].encode(errors="replace").decode()
    return {"failed": {"cause": _cause(error), "line": lines[-1] if lines else None, "message": message}}


def _out_of_time(*_: object) -> NoReturn:
    raise _OutOfTime


def _set_alarm(seconds: float) -> None:
    """The engine kills a script that is late. This comes first where it can, to give the line."""
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGALRM, _out_of_time)
        signal.setitimer(signal.ITIMER_REAL, seconds)


def run(script: Json, seconds: float, most_shapes: int) -> Json:
    OSD_ThreadPool.DefaultPool_s(_KERNEL_THREADS)
    # OpenCASCADE's accounts of its transfers would crowd out what the script prints.
    for printer in Message.DefaultMessenger_s().Printers():
        printer.SetTraceLevel(Message_Gravity.Message_Fail)
    session = _Session(script, most_shapes)
    names: dict[str, Any] = {name: getattr(build123d, name) for name in build123d.__all__}
    names |= {"__name__": "__main__", "show": session.show, "entity": session.entity}
    try:
        _set_alarm(seconds)
        try:
            exec(compile(script["code"], _FILE, "exec", dont_inherit=True), names)
        finally:
            _set_alarm(0)
    except BaseException as error:
        if not (isinstance(error, SystemExit) and error.code in (None, 0)):
            return _failure(error)
    return {"shown": list(session.shown.values())}
