"""Each test shows that the double has a trap, and then that the bridge gets past it."""

import math

from client import box, move, step
from harness import InFusion


class Reference(InFusion):
    def test_the_double_rejects_what_is_not_in_it(self):
        for code, complaint in {
            "root().features.createSphere": "Features.createSphere is not in the reference",
            "fusion.Solid": "Solid is not in the reference",
            "setattr(model('a'), 'volume', 1)": "BRepBody.volume cannot be set in the reference",
            "design().computeAll(True)": "computeAll does not take 1 arguments in the reference",
            "root().joints": "not in this double: Component.joints",
        }.items():
            self.assertIn(complaint, self.attempt(code)["error"])

    def test_and_any_call_from_another_thread(self):
        code = "from concurrent.futures import ThreadPoolExecutor\nThreadPoolExecutor().submit(root).result()"
        self.assertIn("off the main thread", self.attempt(code)["error"])


class Traps(InFusion):
    def test_changing_tokens(self):
        same = "model('theirs')\n[body('theirs').entityToken == body('theirs').entityToken]"
        self.assertEqual(self.person(same), [False])
        server = self.serve()
        server.commit(box("ours", origin=(20, 0, 0)))
        before, context = server.objects(), server.context()
        self.person("root()._bodies = root()._bodies[::-1]\nNone")
        self.start_addin()
        server.attempt("document_info")
        self.assertEqual((server.objects(), server.context()), (before, context))
        self.assertEqual(self.person("body('theirs')._attributes"), [])

    def test_centimetres(self):
        self.assertAlmostEqual(self.person("model('theirs', (10, 10, 10), (0, -50, 0)).volume"), 1)
        server = self.serve()
        server.commit(box("a", (1000, 20, 10)), move("a", [30, 0, 0]))
        reach = self.person("body('a').preciseBoundingBox.maxPoint.asArray()")
        self.assertEqual([round(it, 9) for it in reach], [103, 2, 1])
        self.assertEqual((server.state("a")["bounds"]["max"], server.state("theirs")["volume"]), ([1030, 20, 10], 1000))

    def test_consumed_tool_bodies(self):
        self.assertEqual(self.person("combine(model('x'), model('y', origin=(5, 0, 0)), 1)\nnames()"), ["x"])
        server = self.serve()
        cut = step("boolean_operation", target="a", tool="b", operation="difference", keep_tool=True)
        server.commit(box("a", origin=(0, 20, 0)), box("b", origin=(6, 20, 0)), cut)
        self.assertEqual([server.state(name)["volume"] for name in "ab"], [600, 1000])
        self.assertEqual(self.person("names()"), ["a", "b", "x"])

    def test_a_feature_in_error(self):
        too_large = """
            chamfers = root().features.chamferFeatures
            settings, size = chamfers.createInput2(), core.ValueInput.createByReal(5)
            settings.chamferEdgeSets.addEqualDistanceChamferEdgeSet(collection(model('x').edges.item(0)), size, True)
            chamfers.add(settings).healthState
        """
        self.assertEqual(self.person(too_large), 2)
        server = self.serve()
        # What was in error before blocks nothing.
        server.commit(box("a", origin=(20, 0, 0)))
        before = self.person("faults.blends_fail = True\ntimeline()")
        refusal = server.refuses("invalid_geometry", step("fillet", target="a", edges={"at_max": "z"}, radius=1))
        self.assertIn("the fillet is in error", refusal["error"]["message"])
        self.assertEqual((refusal["rollback"]["verified"], self.person("timeline()")), (True, before))

    def test_a_step_that_breaks_an_earlier_feature(self):
        self.person("model('x')\nfaults.sickens = design()._timeline[0]\nNone")
        server = self.serve()
        refusal = server.refuses("invalid_geometry", box("a", origin=(20, 0, 0)))
        self.assertIn("would break 'ExtrudeFeature'", refusal["error"]["message"])
        self.assertEqual(self.person("[it.healthState for it in design()._timeline]"), [0])

    def test_an_abort_that_fusion_makes_silently(self):
        unawares = """
            app.executeTextCommand('PTransaction.Start "x"')
            faults.aborts_at_feature = state.features + 1
            root()._step('Sketch'), root()._step('Snapshot'), app.executeTextCommand('PTransaction.Abort')
            timeline()
        """
        self.assertEqual(self.person(unawares), ["Snapshot"])
        server = self.serve()
        steps = [box("a"), step("hole", target="a", at=[[5, 5, 10]], diameter=2), move("a", [1, 0, 0])]
        for feature in range(1, 7):
            self.person(f"faults.aborts_at_feature = state.features + {feature}\nNone")
            refusal = server.refuses("geometry_execution_failed", *steps)
            self.assertIn("Fusion aborted the transaction by itself", refusal["error"]["message"])
            self.assertTrue(refusal["rollback"]["verified"])
            self.assertEqual(self.person("[timeline(), names(), root()._attributes]"), [["Snapshot"], [], []])
        server.commit(*steps)

    def test_an_abort_that_silently_does_nothing(self):
        stays = """
            faults.abort_does_nothing = True
            app.executeTextCommand('PTransaction.Start "x"'), model('x'), app.executeTextCommand('PTransaction.Abort')
            names()
        """
        self.assertEqual(self.person(stays), ["x"])
        server = self.serve()
        receipt = server.attempt("execute_transaction", steps=[box("a", origin=(20, 0, 0))], dry_run=True)
        self.assertFalse(receipt["rollback"]["verified"])
        self.person("faults.abort_does_nothing = False\nNone")
        server.call("recover", mode="rebuild")
        self.assertEqual(self.person("names()"), ["x"])

    def test_a_reentered_event(self):
        self.person("faults.reenters = True\nNone")
        server = self.serve()
        server.commit(box("a"), move("a", [5, 0, 0]))
        self.assertEqual(self.person("[app._reentries, state.commits, names()]"), [3, 1, ["a"]])
        self.assertEqual(server.state("a")["bounds"]["min"], [5, 0, 0])

    def test_a_cut_that_leaves_two_bodies(self):
        self.assertEqual(self.person("combine(model('x'), model('y', (2, 10, 10), (4, 0, 0)), 1).bodies.count"), 2)
        server = self.serve()
        server.commit(box("a", origin=(0, 20, 0)))

        def slit(target, origin):
            cut = step("create_box", target=target, operation="difference", dimensions=[1, 10, 10], origin=origin)
            return {**cut, "expect": {"solids": 2}}

        self.assertEqual(server.commit(slit("a", [4, 20, 0]))["entity_states"][0]["volume"], 900)
        self.assertIn(
            "a person's features", server.refuses("unsupported_object_type", slit("x", [1, 0, 0]))["error"]["message"]
        )

    def test_a_hole_goes_through_no_other_body(self):
        server = self.serve()
        drill = step("create_cylinder", target="a", operation="difference", origin=[5, 5, -5], radius=1, height=30)
        server.commit(box("a"), box("b", origin=(0, 0, 10)), drill)
        self.assertAlmostEqual(server.state("a")["volume"], 1000 - 10 * math.pi, 3)
        self.assertEqual((server.state("b")["volume"], self.person("timeline()[-1]")), (1000, "HoleFeature"))

    def test_a_draft_leans_the_right_way_whichever_fusion_takes_for_positive(self):
        server = self.serve()
        for name in ("False", "True"):
            self.person(f"faults.drafts_backwards = {name}\nNone")
            server.commit(box(name, (40, 20, 10)), step("draft", target=name, faces={"normal": [1, 0, 0]}, degrees=45))
            self.assertEqual(server.state(name)["volume"], 7000)
        self.assertEqual(self.person("timeline().count('DraftFeature')"), 2)
