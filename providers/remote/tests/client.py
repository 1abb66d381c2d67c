"""What the tests of a bridge share: a scratch folder, the binary in SEMLOOP_BINARY, and a small MCP client.

class Boxes(unittest.TestCase):
    def test_a_box(self):
        server = Site(self).serve("--provider", "freecad")
        server.commit(box("a"))
        self.assertEqual(server.state("a")["volume"], 1000)
"""

import hashlib
import json
import os
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
BINARY = os.environ.get("SEMLOOP_BINARY") or str(CHECKOUT / "target/debug/semloop")


def need(found, what):
    """Gives `found`. Without it the test is skipped, or in CI fails."""
    if not found:
        raise AssertionError(f"{what} is needed in CI") if "CI" in os.environ else unittest.SkipTest(f"needs {what}")
    return found


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def step(action, **params):
    return {"action": action, "params": params}


def box(name, dimensions=(10, 10, 10), origin=(0, 0, 0)):
    return step("create_box", name=name, dimensions=dimensions, origin=origin)


def move(target, vector):
    return step("move_entity", target=target, vector=vector)


class Site:
    """A root folder and a data directory that last as long as a test, as do the processes that it starts."""

    def __init__(self, test, **environment):
        self._test = test
        folder = tempfile.TemporaryDirectory()
        test.addCleanup(folder.cleanup)
        self.root, self.home = Path(folder.name).resolve() / "root", Path(folder.name).resolve() / "home"
        self.root.mkdir()
        # Programs that are killed leave their temporary files behind.
        self.temporary = self.root.with_name("tmp")
        self.temporary.mkdir()
        own = {"SEMLOOP_HOME": str(self.home), **dict.fromkeys(["TMPDIR", "TMP", "TEMP"], str(self.temporary))}
        self.environment = {**os.environ, **own, "PYTHONDONTWRITEBYTECODE": "1", **environment}

    def address_file(self, provider):
        return self.home / "live" / f"{provider}.json"

    def cli(self, *arguments, status=0):
        """Runs a command to its end, and gives all that it printed."""
        process = self.spawn(BINARY, *arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        output, _ = process.communicate()
        assert process.returncode == status, f"exit status {process.returncode}, not {status}:\n{output[-6000:]}"
        return output

    def spawn(self, *command, **options):
        process = subprocess.Popen(command, cwd=self.root, env=self.environment, **options)
        self._test.addCleanup(end, process)
        return process

    def serve(self, *flags, doc="model.semloop"):
        command = [BINARY, "serve", "--root", ".", *(["--doc", doc] if doc else []), *flags]
        return Server(self.spawn(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))


def end(process):
    """Kills a process, as a crash would."""
    with process:
        process.kill()


class Server:
    def __init__(self, process):
        self.process = process
        self._last_id = 0
        client = {"name": "tests", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self._send({"method": "notifications/initialized"})

    def _send(self, message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def request(self, method, params):
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        for line in self.process.stdout:
            if (message := json.loads(line)).get("id") == self._last_id:
                assert "result" in message, message
                return message["result"]
        raise AssertionError("the server ended")

    def attempt(self, tool, /, **arguments):
        """The receipt, whatever it says."""
        reply = self.request("tools/call", {"name": tool, "arguments": arguments})
        assert "structuredContent" in reply, reply
        return reply["structuredContent"]

    def call(self, tool, /, **arguments):
        receipt = self.attempt(tool, **arguments)
        assert not receipt.get("error"), receipt["error"]
        return receipt

    def fails(self, kind, tool, /, **arguments):
        receipt = self.attempt(tool, **arguments)
        assert (receipt.get("error") or {}).get("kind") == kind, f"wanted {kind}, got {receipt.get('error')}"
        return receipt

    def commit(self, *steps, **options):
        return self.call("execute_transaction", steps=steps, **options)

    def refuses(self, kind, *steps, **options):
        return self.fails(kind, "execute_transaction", steps=steps, **options)

    def query(self, name, /, **params):
        return self.call("query", name=name, params=params)["result"]

    def state(self, target):
        return self.call("get_entity_state", target=target)["result"]

    def objects(self):
        return self.call("object_list")["result"]["objects"]

    def context(self):
        return self.call("document_info")["context"]

    def history(self):
        return self.call("history")["result"]["entries"]

    def close(self):
        """Ends the server as a client would."""
        self.process.communicate()


class Wire:
    """An engine's end of the socket, for what the real one would never send."""

    def __init__(self, test, program):
        self.address = json.loads(program.address_file.read_text())
        self.socket = test.enterContext(socket.create_connection(("127.0.0.1", self.address["port"]), 120))
        self._lines = test.enterContext(self.socket.makefile("rb"))

    def attempt(self, method, **params):
        self.socket.sendall(json.dumps({"id": 1, "method": method, "params": params}).encode() + b"\n")
        return json.loads(self._lines.readline())

    def call(self, method, **params):
        reply = self.attempt(method, **params)
        assert "result" in reply, reply
        return reply["result"]

    def hello(self, token):
        nonce = self.call("challenge", nonce="n")["nonce"]
        return self.attempt("hello", protocol=1, proof=hashlib.sha256(f"engine:{nonce}:{token}".encode()).hexdigest())

    def greeted(self):
        assert "result" in self.hello(self.address["token"])
        return self

    def wait_for_the_end(self):
        try:
            assert self._lines.readline() == b""
        except ConnectionResetError:
            return
