"""FreeCAD without its window."""

import json
import math
import os
import re
import signal
import unittest
from pathlib import Path

from client import box, move, step
from program import FLAGS, run_script, site_for

TOPICS = ("basics", "primitives", "booleans", "parts", "blends", "shells", "revolve", "history", "exact_files")


def outline(size, height=0):
    plane = {"origin": [0, 0, height], "normal": [0, 0, 1], "x_axis": [1, 0, 0]}
    return {"plane": plane, "outline": {"rectangle": {"min": [-size, -size], "max": [size, size]}}}


RING = {"outline": {"circle": {"center": [10, 0], "radius": 2}}}
BEND = {"start": [0, 0, 0], "segments": [{"line_to": [0, 0, 20]}, {"arc_to": [20, 0, 20], "via": [10, 0, 30]}]}
EVERY_FEATURE = [
    box("case", (40, 20, 10)),
    step("fillet", target="case", edges={"direction": [0, 0, 1]}, radius=4),
    step("shell", target="case", thickness=1, open_faces={"normal": [0, 0, 1], "at_max": "z"}),
    step("hole", target="case", at=[[10, 10, 1], [30, 10, 1]], diameter=3),
    step("extrude", name="boss", profile=outline(5), distance=8, taper_degrees=5),
    step("chamfer", target="boss", edges={"at_max": "z"}, distance=1),
    step("revolve", name="ring", profile=RING, axis_origin=[0, 0, 0], axis=[0, 1, 0]),
    step("sweep", name="pipe", profile={"outline": {"circle": {"center": [0, 0], "radius": 2}}}, path=BEND),
    step("loft", name="funnel", profiles=[outline(6), outline(3, 9)]),
    step("group_entities", targets=["ring", "pipe"], name="set"),
    step("create_component", targets=["funnel"], name="cone"),
    step("mirror_entity", target="set", plane_point=[0, 0, 0], plane_normal=[1, 2, 0]),
]
NATIVE_TYPES = {
    *("App::Link", "App::Part", "Sketcher::SketchObject", "PartDesign::Draft", "Part::Box", "Part::Cylinder"),
    *("Part::Fillet", "Part::Chamfer", "Part::Thickness", "Part::Cut", "Part::Extrusion", "Part::Revolution"),
    *("Part::Sweep", "Part::Loft"),
}


class Headless(unittest.TestCase):
    def setUp(self):
        self.site = site_for(self)

    def test_it_conforms(self):
        """SEMLOOP_ALL_SCENARIOS=1 runs every topic."""
        passed = 0
        for topic in [""] if os.environ.get("SEMLOOP_ALL_SCENARIOS") else [f"{topic}/" for topic in TOPICS]:
            report = self.site.cli("conform", *FLAGS, "--filter", topic)
            passed += int(re.search(r"(\d+) passed, 0 failed", report)[1])
        self.assertGreaterEqual(passed, 100)

    def test_features_are_freecads_own_and_come_back_so_after_a_restore(self):
        server = self.site.serve(*FLAGS)
        server.commit(*EVERY_FEATURE)
        volumes = {it["name"]: it["volume"] for it in server.objects() if it["kind"] == "solid"}
        server.call("restore", to=0)
        server.close()
        server = self.site.serve(*FLAGS)
        server.call("restore", to=1)
        server.call("model_export", file="all.FCStd")
        found = run_script(
            self.site,
            """
            doc = App.openDocument("all.FCStd")
            [obj.touch() for obj in doc.Objects]
            doc.recompute()
            result = {"types": [obj.TypeId for obj in doc.Objects]}
            result["failed"] = [obj.Name for obj in doc.Objects if not obj.isValid()]
            result["volumes"] = {obj.Label: Part.getShape(obj).Volume for obj in of_type("App::Link")}
            of_type("Part::Box")[0].Length = 50
            doc.recompute()
            result["longer"] = Part.getShape(by_label("case")).Volume
            """,
        )
        self.assertEqual((NATIVE_TYPES - set(found["types"]), found["failed"]), (set(), []))
        self.assertEqual(found["types"].count("Part::Feature"), 1, "only the sweep's path is a plain shape")
        for name in ("case", "boss"):
            self.assertAlmostEqual(found["volumes"][name], volumes[name], 4)
        self.assertAlmostEqual(found["longer"] - volumes["case"], 10 * (20 * 10 - 18 * 9), 4)

    def test_a_deleted_entity_leaves_no_feature_behind(self):
        server = self.site.serve(*FLAGS)
        server.commit(*EVERY_FEATURE, step("copy_entity", target="case", name="twin"))
        server.call("restore", to=0)
        server.commit(box("last"))
        server.call("model_export", file="last.FCStd")
        types = run_script(self.site, "result = sorted(obj.TypeId for obj in App.openDocument('last.FCStd').Objects)")
        self.assertEqual(types, ["App::Link", "Part::Box"])

    def test_hundreds_of_holes_are_one_tool(self):
        grid = {"origin": [5, 5, 1], "steps": [[10, 0, 0], [0, 10, 0]], "counts": [21, 10]}
        server = self.site.serve(*FLAGS)
        holes = step("hole", target="sieve", at={"grid": grid}, diameter=2)
        server.commit(box("sieve", (210, 100, 1)), holes, timeout_s=300)
        self.assertAlmostEqual(server.state("sieve")["volume"], 21000 - 210 * math.pi, 4)
        server.call("model_export", file="sieve.FCStd")
        self.assertEqual(run_script(self.site, "result = len(App.openDocument('sieve.FCStd').Objects)"), 4)

    def test_an_iges_file_that_would_crash_the_reader_is_refused(self):
        (self.site.root / "end.iges").write_text(f"{'':72}T0000001\n")
        self.site.serve(*FLAGS).refuses("invalid_argument", step("import_file", file="end.iges"))

    def test_names_stay_as_they_are_given(self):
        name = 'my box-1 <"ä"> & \\'
        server = self.site.serve(*FLAGS)
        server.commit(box(name), step("linear_array", target=1, count=2, vector=[20, 0, 0]))
        server.call("model_export", file="names.FCStd")
        server.call("model_open", file="names.FCStd")
        self.assertEqual([it["name"] for it in server.objects()], [name] * 3)

    @unittest.skipUnless(Path("/proc/self/task").exists(), "needs /proc")
    def test_a_dead_worker_is_rebuilt_with_all_that_was_committed(self):
        server = self.site.serve(*FLAGS)
        seen = server.commit(*EVERY_FEATURE)["context"]
        lists = Path(f"/proc/{server.process.pid}/task").glob("*/children")
        (worker,) = (int(pid) for children in lists for pid in children.read_text().split())
        os.kill(worker, signal.SIGKILL)
        server.attempt("execute_transaction", steps=[move("case", [1, 0, 0])], dry_run=True)
        self.assertTrue(server.query("verify")["matches"])
        before = server.state("case")["volume"]
        server.commit(step("hole", target="case", at=[[20, 10, 1]], diameter=2), if_context=seen)
        self.assertAlmostEqual(server.state("case")["volume"], before - math.pi, 5)

    def test_the_add_on_is_removed_and_nothing_else(self):
        folder = self.site.root / "Mod"
        (folder / "theirs").mkdir(parents=True)
        self.site.cli("host", "install", "freecad", "--into", folder)
        settings = json.loads((folder / "semloop/semloop_freecad/settings.json").read_text())
        self.assertEqual(settings["address_file"], str(self.site.address_file("freecad")))
        self.site.cli("host", "uninstall", "freecad", "--into", folder)
        self.assertEqual([path.name for path in folder.iterdir()], ["theirs"])

    def test_a_missing_program_is_named(self):
        self.site.environment["SEMLOOP_FREECAD"] = str(self.site.root / "nowhere")
        self.assertIn("SEMLOOP_FREECAD", self.site.cli("doctor", *FLAGS, status=1))
