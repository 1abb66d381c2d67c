"""The double, running the extension as `semloop host install` leaves it."""

import json
import shutil
import subprocess
import unittest
from pathlib import Path

from client import Site, end, need, wait_until

TESTS = Path(__file__).resolve().parent
FLAGS = ("--provider", "sketchup")


def ruby():
    return need(shutil.which("ruby"), "Ruby")


class Program:
    def __init__(self, site):
        self._site = site
        self._plugins = site.root.parent / "Plugins"
        self.address_file = site.address_file("sketchup")
        site.cli("host", "install", "sketchup", "--into", self._plugins)
        self.start()

    def start(self):
        command = (ruby(), TESTS / "double/run.rb", self._plugins)
        self._process = self._site.spawn(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.run("nil")

    def crash(self):
        end(self._process)

    def attempt(self, script):
        print(json.dumps(script), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def run(self, script):
        """Runs Ruby between two ticks, as a person would act, and gives its value."""
        reply = self.attempt(script)
        assert "result" in reply, reply
        return reply["result"]

    def do(self, script):
        self.run(f"{script}; nil")

    def edit(self, script):
        self.do(f"edit {{ {script} }}")

    def undo_list(self):
        return self.run("model._undo_list.map(&:first)")


class InSketchUp(unittest.TestCase):
    """A test with the double running, and a model that a person has emptied."""

    def setUp(self):
        self.site = Site(self)
        self.program = Program(self.site)
        self.program.edit("model.definitions.to_a.each { |definition| model.definitions.remove(definition) }")

    def serve(self, *flags, **options):
        return self.site.serve(*FLAGS, *flags, **options)

    def assert_verified(self, server):
        self.assertEqual(server.query("verify")["differences"], [])

    def wait_for(self, script):
        wait_until(lambda: self.program.run(script))
