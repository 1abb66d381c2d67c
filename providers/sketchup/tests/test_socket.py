"""Who may connect, and what becomes of work whose engine has gone."""

import time

from client import Site, Wire, box
from harness import FLAGS, InSketchUp, Program

IDENTITY = [1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0]
GROUP = {"op": "put", "facts": {"id": 1, "placement": IDENTITY, "properties": {}, "body": "group"}}


class Socket(InSketchUp):
    def test_it_is_on_loopback_with_a_token_that_only_its_user_can_read(self):
        listening = "ObjectSpace.each_object(TCPServer).map { |server| server.addr[3] }"
        self.assertEqual(self.program.run(listening), ["127.0.0.1"])
        self.assertEqual(self.program.address_file.stat().st_mode & 0o777, 0o600)

    def test_nothing_is_answered_without_the_token_and_the_engine_is_not_disturbed(self):
        engine, stranger = Wire(self, self.program).greeted(), Wire(self, self.program)
        self.assertEqual(stranger.hello("guess")["error"]["kind"], "provider_unavailable")
        self.assertEqual(stranger.attempt("scan")["error"]["kind"], "provider_unavailable")
        self.assertEqual(engine.call("scan", next_id=1), [])
        self.assertNotIn(engine.address["token"], self.program.address_file.with_suffix(".log").read_text())

    def test_what_is_no_request_ends_only_its_own_connection(self):
        for text in (b"GET / HTTP/1.1\r\n\r\n", b"[]\n", b"\xff\n", b"x" * 5000):
            wire = Wire(self, self.program)
            wire.socket.sendall(text)
            wire.wait_for_the_end()
        Wire(self, self.program).socket.sendall(b'{"half": ')
        self.serve().commit(box("a"))

    def test_only_the_calls_of_the_protocol_are_made_and_none_empties_a_persons_model(self):
        self.program.edit("block(0, 1)")
        wire = Wire(self, self.program).greeted()
        self.assertEqual(wire.attempt("disconnect")["error"]["kind"], "unsupported_geometry_action")
        for method in ("reset", "probe", "commit"):
            self.assertEqual(wire.attempt(method)["error"]["kind"], "invalid_argument")
        self.assertEqual(wire.attempt("apply", operations=[GROUP], shapes={})["error"]["kind"], "invalid_argument")
        wire.call("abort")
        self.assertEqual(self.program.run("model.entities.length"), 1)

    def test_expired_work_is_dropped(self):
        before, wire = self.program.undo_list(), Wire(self, self.program).greeted()
        self.assertEqual(wire.attempt("begin", label="late", expires_at=time.time() - 1)["error"]["kind"], "host_busy")
        self.assertEqual(self.program.undo_list(), before)

    def open_transaction(self):
        wire = Wire(self, self.program).greeted()
        wire.call("begin", label="doomed", expires_at=None)
        wire.call("apply", operations=[GROUP], shapes={})
        return wire

    def test_a_transaction_is_aborted_when_its_engine_goes(self):
        self.open_transaction().socket.shutdown(2)
        self.assertEqual(self.program.run("model.entities.length"), 0)

    def test_a_transaction_is_aborted_when_no_verdict_comes(self):
        listener = "ObjectSpace.each_object(Semloop::Listener).first"
        self.program.do(f"{listener}.instance_variable_set(:@verdict_seconds, 2)")
        self.open_transaction().wait_for_the_end()
        self.assertEqual(self.program.run("model.entities.length"), 0)

    def test_a_new_engine_takes_the_place_of_the_last(self):
        first = Wire(self, self.program).greeted()
        Wire(self, self.program).greeted()
        first.wait_for_the_end()

    def test_the_server_starts_without_sketchup_and_finds_it_later(self):
        site = Site(self)
        server = site.serve(*FLAGS)
        self.assertIn("Start SketchUp", server.refuses("provider_unavailable", box("a"))["error"]["hint"])
        Program(site)
        server.commit(box("a"))

    def test_it_goes_on_after_sketchup_is_restarted(self):
        server, file = self.serve(), self.site.root / "work.skp"
        self.program.edit("block(0, 1).name = 'theirs'")
        server.commit(box("a", origin=(0.9, 1 / 3, 0)))
        before = server.call("document_info")["result"]["model_fingerprint"]
        self.program.do(f"model.save('{file}')")
        self.program.crash()
        server.refuses("provider_unavailable", box("b"))
        self.program.start()
        self.program.do(f"Sketchup.open_file('{file}', with_status: true)")
        self.assertEqual(server.commit(box("b"))["model"]["before"]["model_fingerprint"], before)
