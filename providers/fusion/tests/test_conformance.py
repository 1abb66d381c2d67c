"""The scenarios and the probes, through the engine, the socket and the add-in."""

import json
import os

from client import box
from harness import FLAGS, InFusion

QUICK = ["basics/", "assemblies/", "appearance/", "exact_files/", "history/", "placement/", "holes/", "recipes/"]


class Conformance(InFusion):
    def test_the_scenarios(self):
        self.person("model('theirs')")
        for topic in [""] if "SEMLOOP_ALL_SCENARIOS" in os.environ else QUICK:
            with self.subTest(topic):
                self.assertRegex(self.site.cli("conform", *FLAGS, "--filter", topic), r"\n[1-9]\d* passed, 0 failed")
        self.assertEqual(self.person("[app.documents.count, timeline()]"), [1, ["ExtrudeFeature"]])

    def test_the_probes_pass_and_leave_a_persons_design_alone(self):
        self.person("model('theirs')")
        self.assertIn("fusion: works", self.site.cli("doctor", "--live", *FLAGS))
        probes = json.loads(self.address_file.with_suffix(".probes.json").read_text())["probes"]
        self.assertEqual([probe for probe in probes if not probe["passed"]], [])
        self.assertEqual(self.person("[app.documents.count, timeline()]"), [1, ["ExtrudeFeature"]])

    def test_a_fusion_whose_abort_fails_its_probe_gets_no_mutations(self):
        self.person("faults.abort_does_nothing = True\nmodel('theirs')")
        self.assertIn(
            "FAIL  PTransaction.Abort restores a deletion", self.site.cli("doctor", "--live", *FLAGS, status=1)
        )
        server = self.serve()
        server.refuses("unsupported_geometry_action", box("a"))
        self.assertEqual([it["name"] for it in server.objects()], ["theirs"])

    def test_the_capabilities_say_that_it_has_not_been_run_in_fusion(self):
        said = json.dumps(self.serve().call("system_capabilities")["result"])
        self.assertIn("has not been run in its host", said)
        self.assertIn("semloop doctor --live --provider fusion", said)
