"""The double, running the add-in as `semloop host install` leaves it."""

import atexit
import functools
import json
import os
import subprocess
import textwrap
import unittest
from pathlib import Path

import stubs
from client import CHECKOUT, Site, end, need

FLAGS = ("--provider", "fusion")


@functools.cache
def _double():
    """One process serves every test, since OpenCASCADE is slow to load."""
    python = need(os.environ.get("SEMLOOP_BUILD123D"), "build123d's Python in SEMLOOP_BUILD123D")
    cache = Path(os.environ.get("SEMLOOP_TEST_CACHE") or CHECKOUT / "target/tmp")
    environment = {**os.environ, "ADSK_STUBS": str(stubs.prepare(cache / "fusion-stubs"))}
    command = (python, "-B", Path(__file__).with_name("double") / "run.py")
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)
    atexit.register(end, process)
    return process


class InFusion(unittest.TestCase):
    """A test with the add-in running, and an empty design."""

    def setUp(self):
        self.site = Site(self)
        self.address_file = self.site.address_file("fusion")
        self.site.cli("host", "install", "fusion", "--into", "../AddIns")
        self.person("start_afresh()")
        self.start_addin()
        self.addCleanup(self.person, "stop_addin()")

    def start_addin(self):
        self.person(f"start_addin({str(self.site.root.parent / 'AddIns/semloop/semloop.py')!r})")

    def attempt(self, code):
        print(json.dumps(textwrap.dedent(code)), file=_double().stdin, flush=True)
        return json.loads(_double().stdout.readline())

    def person(self, code):
        """Runs code between two events, with what person.py has, and gives the value of its last line."""
        reply = self.attempt(code)
        assert "result" in reply, reply["error"]
        return reply["result"]

    def serve(self, *flags, **options):
        return self.site.serve(*FLAGS, *flags, **options)

    def assert_verified(self, server):
        self.assertEqual(server.query("verify")["differences"], [])
