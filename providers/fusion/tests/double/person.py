"""What a test can have a person do in the double."""

import runpy
import sys

from adsk import core, fusion
from adsk.base import faults, state
from adsk.brep import solid

import solids

__all__ = ["core", "faults", "fusion", "state"]

app = core.Application.get()
_running, _sound, _path = [], dict(vars(faults)), list(sys.path)


def stop_addin():
    while _running:
        _running.pop()["stop"](None)


def start_addin(script):
    """It remembers nothing from its last run."""
    stop_addin()
    sys.path[:] = _path
    for name in [name for name in sys.modules if name.startswith("semloop_fusion")]:
        del sys.modules[name]
    _running.append(runpy.run_path(script))
    _running[0]["run"](None)


def addin():
    return _running[0]["_running"][0]


def start_afresh():
    stop_addin()
    vars(faults).update(_sound)
    app.userInterface.terminateActiveCommand()
    app._documents, app._reentries, state.commits = [], 0, 0
    app.documents.add(0)


def design():
    return app.activeDocument._design


def root():
    return design().rootComponent


def body(name):
    return next(it for home in design()._components() for it in home._bodies if it.name == name)


def names():
    return sorted(it.name for home in design()._components() for it in home._bodies)


def timeline():
    return [it.name for it in design()._timeline]


def block(size, origin=(0, 0, 0)):
    return solid(solids.make("box", {"origin": origin, "size": size}))


def model(name, size=(10, 10, 10), origin=(0, 0, 0), home=None):
    (home or root())._step("ExtrudeFeature")
    made = (home or root())._add_body(block(size, origin))
    made.name = name
    return made


def parametric_plate():
    """A plate of 40 by 20 by `height`, and after it a fillet that fails on a plate thinner than 3 mm."""
    plate = model("plate", (40, 20, 10))
    root()._step("FilletFeature")
    fillet = design()._timeline[-1]

    def recompute(centimetres):
        plate._become(block((40, 20, centimetres * 10)))
        fillet._health, fillet._message = (2, "the radius is too large") if centimetres < 0.3 else (0, "")

    design().userParameters.add("height", core.ValueInput.createByReal(1), "mm", "")._drives = recompute


def at(x):
    transform = core.Matrix3D.create()
    transform.setWithArray([1, 0, 0, x / 10, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1])
    return transform


def collection(*items):
    return core.ObjectCollection(_items=list(items))


def combine(target, tool, operation):
    settings = root().features.combineFeatures.createInput(target, collection(tool))
    settings.operation = operation
    return root().features.combineFeatures.add(settings)


def fail(*_):
    raise RuntimeError("2 : InternalValidationError")
