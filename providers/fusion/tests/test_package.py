"""What is installed."""

import ast
import json
import sys
import unittest
from pathlib import Path

from client import Site

SOURCE = Path(__file__).resolve().parents[1] / "python"


def files_in(folder):
    paths = [path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


class Package(unittest.TestCase):
    def setUp(self):
        self.site = Site(self)
        (self.site.root / "theirs.py").write_text("theirs")
        self.said = self.site.cli("host", "install", "fusion", "--into", ".")
        self.installed = files_in(self.site.root / "semloop")

    def test_it_is_the_whole_addin_and_needs_only_what_fusion_has(self):
        self.assertIn("never been run in Fusion", self.said)
        self.assertLessEqual(files_in(SOURCE).items(), self.installed.items())
        self.assertEqual(json.loads(self.installed["semloop.manifest"])["type"], "addin")
        nodes = [
            node for name, text in self.installed.items() if name.endswith(".py") for node in ast.walk(ast.parse(text))
        ]
        imported = {it.name for node in nodes if isinstance(node, ast.Import) for it in node.names}
        imported |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
        others = {name.partition(".")[0] for name in imported} - sys.stdlib_module_names
        self.assertEqual(others, {"adsk", "semloop_bridge", "semloop_fusion"})

    def test_uninstall_removes_only_what_install_put_there(self):
        (self.site.root / "semloop/notes.txt").write_text("notes")
        self.site.cli("host", "uninstall", "fusion", "--into", ".")
        self.assertEqual(files_in(self.site.root), {"theirs.py": b"theirs", "semloop/notes.txt": b"notes"})
