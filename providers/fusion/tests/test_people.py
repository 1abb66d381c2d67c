"""Working beside a person."""

import time

from client import Wire, box, move, step
from harness import InFusion


class People(InFusion):
    def test_their_bodies_and_components_are_read_without_an_edit(self):
        self.person("""
            bolt = root().occurrences.addNewComponent(at(30)).component
            bolt.name = 'bolt'
            model('shank', home=bolt), root().occurrences.addExistingComponent(bolt, at(60)), model('base')
            None
        """)
        server = self.serve()
        placed = sorted((it["bounds"]["min"][0], it["kind"]) for it in server.objects())
        self.assertEqual(placed, [(0, "definition"), (0, "solid"), (0, "solid"), (30, "instance"), (60, "instance")])
        self.assertEqual(server.state("bolt:1")["volume"], 1000)
        things = "[root(), bolt, *root()._bodies, *root()._occurrences, *bolt._bodies]"
        self.assertEqual(self.person(f"[state.commits, *(one for it in {things} for one in it._attributes)]"), [0])

    def test_their_body_keeps_its_id_through_a_dry_run_and_a_hole(self):
        self.person("model('base')")
        server = self.serve()
        hole, (before,) = step("hole", target="base", at=[[5, 5, 10]], diameter=2), server.objects()
        self.assertTrue(server.commit(hole, dry_run=True)["rollback"]["verified"])
        self.assertEqual(server.commit(hole)["affected"]["modified"], [before["persistent_id"]])
        self.assertTrue(server.state("base")["native"]["foreign"])

    def test_their_occurrence_moves_unless_it_is_grounded(self):
        self.person("""
            bolt = root().occurrences.addNewComponent(at(30)).component
            model('shank', home=bolt), root().occurrences.addExistingComponent(bolt, at(60))
        """)
        server = self.serve()
        grounded, free = (it["persistent_id"] for it in server.objects() if it["kind"] == "instance")
        server.refuses("unsupported_object_type", move(grounded, [5, 0, 0]))
        server.commit(move(free, [5, 0, 0]), box("later"))
        self.assertEqual(self.person("[it.transform2.asArray()[3] for it in root()._occurrences]"), [3, 6.5])

    def test_a_body_that_fusion_cannot_measure_blocks_nothing(self):
        self.person("model('bad').__dict__['getPhysicalProperties'] = fail\nNone")
        server = self.serve()
        server.commit(box("a"))
        self.assertEqual([(it["name"], it["kind"]) for it in server.objects()], [("bad", "foreign"), ("a", "solid")])

    def test_their_changes_to_ours_are_outside_edits(self):
        server = self.serve()
        context = server.commit(box("a"), move("a", [1, 0, 0]))["context"]
        self.person("body('a')._become(block((10, 10, 20)))\nbody('a').name = 'tall'\nNone")
        server.refuses("context_mismatch", box("b"), if_context=context)
        self.assertEqual((server.state(1)["name"], server.state(1)["volume"]), ("tall", 2000))
        server.commit(step("set_properties", target=1, hidden=True), move(1, [0, 5, 0]), if_context=server.context())
        self.assertEqual(server.state(1)["bounds"]["max"], [10, 15, 20])
        self.assertIn("native", server.state(1))

    def test_their_copy_of_ours_gets_an_id_of_its_own(self):
        server = self.serve()
        server.commit(box("a"))
        self.person("root().features.copyPasteBodies.add(body('a'))\nroot()._bodies = root()._bodies[::-1]\nNone")
        self.assertEqual([(it["persistent_id"], it["name"]) for it in server.objects()], [(1, "a"), (2, "a (1)")])
        self.person("body('a').deleteMe()")
        self.assertEqual([it["persistent_id"] for it in server.objects()], [2])

    def test_nothing_is_touched_while_they_are_busy(self):
        server = self.serve()
        server.commit(box("a"))
        for start, stop in [
            ("app.userInterface._command = 'Extrude'", "app.userInterface.terminateActiveCommand()"),
            ("design()._rolled_back = 1", "design()._rolled_back = 0"),
            ("app.__dict__['activeEditObject'] = root()._sketches[0]", "del app.__dict__['activeEditObject']"),
        ]:
            self.person(f"{start}\nNone")
            server.refuses("host_busy", box("b"))
            self.person(f"{stop}\nNone")
        self.assertEqual(self.person("names()"), ["a"])
        server.commit(box("b"))

    def test_a_design_without_a_timeline_is_read_and_never_converted(self):
        self.person("model('base')\ndesign().designType = 0\nNone")
        server = self.serve()
        self.assertIn("no timeline", server.refuses("unsupported_geometry_action", box("a"))["error"]["message"])
        self.assertEqual((server.state("base")["volume"], self.person("design().designType")), (1000, 0))

    def test_work_stays_in_its_design_when_they_switch_tabs(self):
        server = self.serve()
        server.commit(box("a"))
        self.person("first = app.activeDocument\napp.documents.add(0)")
        server.commit(box("b"))
        self.assertEqual(self.person("[names(), first.activate(), names(), state.commits]"), [[], True, ["a", "b"], 2])


class Parameters(InFusion):
    def setUp(self):
        super().setUp()
        self.person("parametric_plate()")
        self.server = self.serve()

    def test_one_is_read_and_set(self):
        self.assertIn("height", str(self.server.query("parameters")))
        receipt = self.server.commit(step("set_parameter", name="height", value=25))
        self.assertEqual((len(receipt["affected"]["modified"]), self.server.state("plate")["volume"]), (1, 20000))
        self.assertEqual(self.person("design().userParameters.item(0).value"), 2.5)

    def test_a_value_that_breaks_a_feature_is_rolled_back(self):
        refusal = self.server.refuses("invalid_geometry", step("set_parameter", name="height", value=2))
        self.assertIn("'FilletFeature' in Fusion's timeline: the radius is too large", refusal["error"]["message"])
        self.assertEqual((refusal["rollback"]["verified"], self.server.state("plate")["volume"]), (True, 8000))


class Socket(InFusion):
    def test_it_is_on_loopback_with_a_token_that_only_its_user_can_read(self):
        self.assertEqual(self.person("addin()._listener._server.getsockname()[0]"), "127.0.0.1")
        self.assertEqual(self.address_file.stat().st_mode & 0o777, 0o600)
        stranger = Wire(self, self)
        self.assertEqual(stranger.hello("guess")["error"]["kind"], "provider_unavailable")
        self.assertEqual(stranger.attempt("scan")["error"]["kind"], "provider_unavailable")

    def test_expired_work_is_dropped_and_a_persons_design_is_never_emptied(self):
        self.person("model('theirs')")
        wire = Wire(self, self).greeted()
        wire.call("bind", document=None)
        self.assertEqual(wire.attempt("begin", label="late", expires_at=time.time() - 1)["error"]["kind"], "host_busy")
        self.assertIn("error", wire.attempt("apply", operations=[{"op": "delete", "id": 1}], shapes={}))
        self.assertIn("error", wire.attempt("reset"))
        self.assertEqual(self.person("names()"), ["theirs"])

    def test_a_transaction_is_aborted_when_its_engine_goes(self):
        self.person("model('theirs')")
        wire = Wire(self, self).greeted()
        wire.call("bind", document=None)
        wire.call("begin", label="doomed", expires_at=None)
        wire.call("changes", next_id=1)
        wire.call("apply", operations=[{"op": "delete", "id": 1}], shapes={})
        self.assertEqual(wire.call("changes", next_id=2)["absent"], [1])
        wire.socket.shutdown(2)
        self.assertEqual(self.person("names()"), ["theirs"])

    def test_the_server_starts_without_fusion_and_finds_it_again_and_again(self):
        self.person("stop_addin()")
        server = self.serve()
        self.assertIn("Start Fusion", server.refuses("provider_unavailable", box("a"))["error"]["hint"])
        self.start_addin()
        turn = step("rotate_entity", target="a", axis_origin=[1, 2, 3], axis=[1, 1, 0], degrees=37)
        context = server.commit(step("create_cylinder", name="a", radius=1 / 3, height=7), turn)["context"]
        self.person("stop_addin()")
        server.refuses("provider_unavailable", box("b"))
        self.start_addin()
        server.commit(box("b"), if_context=context)
