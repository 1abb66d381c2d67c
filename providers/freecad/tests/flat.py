"""What a checked edit costs in FreeCAD among 1,000 objects, against 10. It fails past three times.

    PYTHONPATH=providers/remote/tests python3 providers/freecad/tests/flat.py

The samples take turns between the models, so that whatever else the machine does falls on both alike.
"""

import contextlib
import statistics
import sys
import time
import types

from client import box, move, step
from program import FLAGS, site_for

SIZES = (10, 1000)
SAMPLES = 40


def drill(target, turn):
    """It is undone after each sample, so that all are alike."""
    return step("hole", target=target, at=[[30 * (target - 1) + 5, 5, 10]], diameter=2 + turn / SAMPLES)


def main():
    with contextlib.ExitStack() as stack:
        site = site_for(types.SimpleNamespace(addCleanup=stack.callback))
        servers = [site.serve(*FLAGS, doc=f"{size}.semloop") for size in SIZES]
        for server, size in zip(servers, SIZES, strict=True):
            for first in range(0, size, 100):
                server.commit(
                    *(box(f"box {at}", origin=(30 * at, 0, 0)) for at in range(first, min(first + 100, size))),
                    timeout_s=600,
                )
        ratios = []
        for title, edit in (("A hole", drill), ("A move", lambda target, _: move(target, [0, 0, 0.01]))):
            times = [[] for _ in SIZES]
            for turn in range(SAMPLES):
                for server, size, samples in zip(servers, SIZES, times, strict=True):
                    before, started = server.context(), time.perf_counter()
                    server.commit(edit(turn * 7919 % size + 1, turn), timeout_s=600)
                    samples.append(time.perf_counter() - started)
                    server.call("restore", to=before["revision"])
            small, large = (1000 * statistics.median(samples) for samples in times)
            ratios.append(large / small)
            print(f"{title}: {small:.1f} ms at {SIZES[0]}, {large:.1f} ms at {SIZES[1]}: {large / small:.2f} times")
    return 0 if max(ratios) <= 3 else 1


if __name__ == "__main__":
    sys.exit(main())
