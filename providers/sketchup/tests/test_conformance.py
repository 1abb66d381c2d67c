"""The scenarios and CDT-SketchUp's tools, through the engine, the socket and the extension."""

import json
import os

from harness import FLAGS, InSketchUp

QUICK = ["basics/", "appearance/", "assemblies/", "loose_drawing/", "history/"]


class Conformance(InSketchUp):
    def test_the_scenarios(self):
        self.program.do("Double.platform = :platform_osx")
        for topic in [""] if "SEMLOOP_ALL_SCENARIOS" in os.environ else QUICK:
            with self.subTest(topic):
                self.assertRegex(self.site.cli("conform", *FLAGS, "--filter", topic), r"[1-9]\d+ passed, 0 failed")

    def test_the_cdt_tools_notch_a_board(self):
        server = self.serve("--tools", "cdt")

        def make(name, dimensions, origin):
            params = {"name": name, "dimensions": dimensions, "origin": origin}
            expect = {"active_entity_delta": 1, "bounds_min": origin}
            reply = server.call("execute_geometry", action="create_box", params=params, expect=expect, unit="mm")
            return reply["persistent_id"]

        board, cutter = make("Board", [100, 60, 15], [0, 0, 0]), make("Cutter", [30, 10, 15], [20, 20, 7.5])
        reply = server.call(
            "boolean_operation", tool_pid=cutter, target_pid=board, operation_type="difference", unit="mm"
        )
        self.assertEqual(reply["state"]["volume"], 87750, json.dumps(reply))
        faces, volume = self.program.run("it = named(''); [it._faces.size, it.volume]")
        self.assertEqual(faces, 11)
        self.assertAlmostEqual(volume * 25.4**3, 87750)
