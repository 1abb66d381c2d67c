"""Measures semloop, and rewrites the tables in docs/performance.md."""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import flat, large, versus
from .semloop import Setup
from .timing import Table

CHECKOUT = Path(__file__).parent.parent
PAGE = CHECKOUT / "docs/performance.md"
PEER = "build123d-mcp==0.3.91"
PARTS: list[Callable[[Setup], Table]] = [
    *(versus.edits, versus.start, versus.floor),
    *(flat.entities, flat.recipes, flat.opening, flat.holes, flat.freecad),
    *(large.million, large.mesh, large.pictures),
]


def _install(work: Path) -> tuple[Path, Path]:
    """Gives semloop's binary and the peer's."""
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=CHECKOUT, check=True)
    binary, peer = CHECKOUT / "target/release/semloop", work / "peer"
    os.environ["SEMLOOP_HOME"] = str(work / "home")
    if "SEMLOOP_BUILD123D" not in os.environ:
        subprocess.run([binary, "host", "install", "build123d"], check=True)
    subprocess.run([sys.executable, "-m", "venv", peer], check=True)
    subprocess.run([peer / "bin/pip", "install", "--quiet", PEER], check=True)
    return binary, peer / "bin/build123d-mcp"


def _machine() -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"Linux, {os.cpu_count()} cores{''.join(f' ({name})' for name in processor[:1])}; the peer is `{PEER}`."


def _with_block(page: str, name: str, text: str) -> str:
    before, _, after = re.split(rf"(?s)(<!-- {name} -->.*?<!-- /{name} -->)", page)
    return f"{before}<!-- {name} -->\n{text}\n<!-- /{name} -->{after}"


def main() -> None:
    names = [part.__name__ for part in PARTS]
    parser = argparse.ArgumentParser("python3 -m bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, help="print these tables, and leave the page alone")
    parser.add_argument("--quick", type=Path, metavar="BINARY", help="try the code with tiny sizes and no peer")
    options = parser.parse_args()
    work = CHECKOUT / "target/bench"
    work.mkdir(parents=True, exist_ok=True)
    binary, peer = (options.quick.absolute(), None) if options.quick else _install(work)
    page, targets = PAGE.read_text(), Table(["Target", "Wanted", "Measured", ""])
    for part in (part for part in PARTS if part.__name__ in (options.only or names)):
        print(f"\n{part.__name__}", flush=True)
        if part is flat.freecad and "SEMLOOP_FREECAD" not in os.environ:
            table = Table(["Not measured, since SEMLOOP_FREECAD was not set"])
        else:
            # Not in the system's folder for temporary files, which may be in memory, where a sync is free.
            with tempfile.TemporaryDirectory(dir=work) as folder:
                table = part(Setup(binary, peer, Path(folder), is_quick=peer is None))
        print(table, flush=True)
        page = _with_block(page, part.__name__, str(table))
        targets.rows += [target.row() for target in table.targets]
    print(f"\n{targets}")
    page = _with_block(_with_block(page, "targets", str(targets)), "machine", _machine())
    if peer and not options.only:
        PAGE.write_text(page)


main()
