"""The Python module's own promises."""

import json
import time
import unittest

from program import Program

import semloop_bridge


class Expiry(unittest.TestCase):
    def test_work_that_expired_in_the_queue_never_begins(self):
        program = Program(live=True)
        session = semloop_bridge._Session(program)

        def call(method, **params):
            return json.loads(session.answer(json.dumps({"id": 1, "method": method, "params": params}).encode()))

        call("hello", protocol=1, proof=None)
        self.assertEqual(call("begin", label="late", expires_at=time.time() - 1)["error"]["kind"], "host_busy")
        self.assertEqual((session.in_transaction, program.window.undo), (False, []))
        self.assertNotIn("error", call("begin", label="in time", expires_at=time.time() + 600))
