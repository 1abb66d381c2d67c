"""The scenarios, through the engine, the socket and the extension."""

import os

from harness import FLAGS, InSketchUp

QUICK = ["basics/", "appearance/", "assemblies/", "loose_drawing/", "history/"]


class Conformance(InSketchUp):
    def test_the_scenarios(self):
        self.program.do("Double.platform = :platform_osx")
        for topic in [""] if "SEMLOOP_ALL_SCENARIOS" in os.environ else QUICK:
            with self.subTest(topic):
                self.assertRegex(self.site.cli("conform", *FLAGS, "--filter", topic), r"[1-9]\d* passed, 0 failed")
