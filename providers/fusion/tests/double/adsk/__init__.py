"""A stand-in for Fusion's API, with its known traps. Its geometry is that of the build123d provider."""

from . import core, fusion

__all__ = ["core", "doEvents", "fusion"]


def doEvents():
    core.Application.get()._run_queue()
