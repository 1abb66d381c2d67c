"""A headless program's own files, and its rebuilds."""

import json
import shlex
import sqlite3
import sys
import unittest
from contextlib import closing

import program
from client import Site, box, end, move, step
from program import new_document, persons_object

FLAGS = ("--provider-command", shlex.join([sys.executable, program.__file__]))


class Files(unittest.TestCase):
    def setUp(self):
        self.site = Site(self)
        self.file = self.site.root / "part.boxes"
        things = persons_object("pad"), persons_object("sheet", None, secret=7, native={"broken": "no view"})
        self.file.write_text(json.dumps(new_document(*things, materials={"steel": {"color": [1, 1, 1]}})))

    def serve(self, doc="part.boxes"):
        return self.site.serve(*FLAGS, doc=doc)

    def fault(self, name):
        (self.site.root / "faults").write_text(name)

    def saved(self, name="part.boxes"):
        return {it["properties"]["name"]: it for it in json.loads((self.site.root / name).read_text())["objects"]}

    def make_pad_taller(self):
        document = json.loads(self.file.read_text())
        next(it for it in document["objects"] if it["properties"]["name"] == "pad")["span"][1][2] = 12
        self.file.write_text(json.dumps(document, indent=1))

    def test_the_file_changes_only_when_it_is_saved_and_stays_private(self):
        self.file.chmod(0o600)
        original, server = self.file.read_bytes(), self.serve()
        self.assertEqual([it["kind"] for it in server.objects()], ["solid", "foreign"])
        server.commit(box("a"), move("pad", [1, 0, 0]))
        self.assertEqual((self.file.read_bytes(), server.call("document_info")["result"]["unsaved"]), (original, True))
        server.call("model_save")
        self.assertEqual((sorted(self.saved()), self.saved()["sheet"]["secret"]), (["a", "pad", "sheet"], 7))
        self.assertEqual(self.file.stat().st_mode & 0o777, 0o600)
        self.assertFalse(server.call("document_info")["result"]["unsaved"])
        models = server.call("model_list")["result"]["models"]
        self.assertEqual([(it["file"], it["open"]) for it in models], [("part.boxes", True)])

    def test_run_changes_and_saves_the_file_and_a_dry_run_does_not(self):
        (self.site.root / "plan.json").write_text(json.dumps({"steps": [move("pad", [5, 0, 0])]}))
        self.site.cli("run", "plan.json", "--doc", "part.boxes", "--dry-run", *FLAGS)
        self.assertEqual(self.saved()["pad"]["placement"][9], 0)
        self.site.cli("run", "plan.json", "--doc", "part.boxes", "--export", "copy.boxes", *FLAGS)
        self.site.cli("run", "plan.json", "--doc", "part.boxes", *FLAGS)
        self.assertEqual([self.saved(it)["pad"]["placement"][9] for it in ("copy.boxes", "part.boxes")], [5, 10])

    def test_another_file_is_replaced_only_when_asked(self):
        server = self.serve("model.semloop")
        server.commit(box("a"))
        server.fails("model_already_exists", "model_save", file="part.boxes")
        server.fails("model_already_exists", "model_export", file="part.boxes")
        server.fails("model_path_escape", "model_save", file="../out.boxes")
        self.assertIn("pad", self.saved())
        server.call("model_save", file="part.boxes", overwrite=True)
        self.assertEqual(list(self.saved()), ["a"])

    def test_a_change_on_disk_is_an_outside_edit(self):
        server = self.serve()
        context = server.call("model_save")["context"]
        self.make_pad_taller()
        refusal = server.refuses("context_mismatch", move("pad", [1, 0, 0]), if_context=context)
        self.assertIn('"pad" (id 1) reshaped, volume 8000 → 9600', refusal["error"]["message"])
        server.refuses("stale_entity_state", move("pad", [1, 0, 0]))
        server.fails("stale_entity_state", "restore", to=context["revision"], if_context=server.context())

    def test_when_both_have_changed_neither_is_lost(self):
        server = self.serve()
        server.commit(box("a"))
        self.make_pad_taller()
        theirs = self.file.read_bytes()
        self.assertIn("changed on disk", server.call("object_list")["warning"])
        server.fails("model_save_failed", "model_save")
        server.fails("model_save_failed", "model_save", file="part.boxes", overwrite=True)
        server.fails("model_save_failed", "model_export", file="part.boxes", overwrite=True)
        server.call("model_save", file="mine.boxes")
        self.assertEqual((self.file.read_bytes(), "a" in self.saved("mine.boxes")), (theirs, True))
        server.call("model_open", file="part.boxes", reload=True)
        self.assertEqual([it["volume"] for it in server.objects()], [9600, None])

    def test_a_file_that_does_not_read_back_never_takes_the_name(self):
        original, server = self.file.read_bytes(), self.serve()
        server.commit(box("a"))
        self.fault("saves_badly")
        self.assertIn("as read back", server.fails("model_save_failed", "model_save")["error"]["message"])
        self.assertEqual((self.file.read_bytes(), list(self.site.root.glob(".*partial"))), (original, []))
        self.fault("")
        self.assertTrue(server.query("verify")["matches"])

    def test_a_damaged_file_is_refused_and_leaves_nothing_behind(self):
        self.file.write_text("{")
        server = self.serve("model.semloop")
        server.fails("model_open_failed", "model_open", file="part.boxes")
        server.fails("model_not_found", "model_open", file="none.boxes")
        self.assertEqual([it.name for it in self.site.root.glob("*.boxes*")], ["part.boxes"])
        self.assertTrue(server.call("document_info")["result"]["file"].endswith("model.semloop"))
        self.serve().fails("model_open_failed", "object_list")

    def test_another_programs_file_is_never_made_into_a_journal(self):
        self.assertIn("--provider blender", self.site.cli("serve", "--root", ".", "--doc", "x.blend", *FLAGS, status=1))
        self.assertFalse((self.site.root / "x.blend").exists())

    def test_a_dead_host_and_a_dead_server_come_back_with_everything(self):
        server = self.serve()
        server.commit(box("a"), step("set_material", name="oak", color=[1, 2, 3]))
        server.commit(move("pad", [3, 0, 0]))
        self.fault("dies")
        rollback = server.refuses("provider_unavailable", box("b"))["rollback"]
        self.assertEqual(rollback, {"attempted": True, "verified": True, "rebuilt": True})
        context = server.commit(box("b"))["context"]
        end(server.process)
        server = self.serve()
        self.assertEqual(server.call("model_save")["context"], context)
        things = self.saved()
        self.assertEqual([things["a"]["is_editable"], things["b"]["is_editable"]], [True, True])
        self.assertEqual((things["pad"]["placement"][9], things["sheet"]["secret"]), (3, 7))
        self.assertEqual(list(json.loads(self.file.read_text())["tables"]["materials"]), ["steel", "oak"])

    def test_a_rebuild_repeats_nothing_that_was_rolled_back(self):
        server = self.serve()
        server.commit(step("delete_entity", target="sheet"), dry_run=True)
        server.commit(step("set_rule", name="keep", kind="protect", target="pad"))
        server.close()
        self.serve().call("model_save")
        self.assertIn("sheet", self.saved())

    def test_a_shrink_keeps_what_a_rebuild_needs(self):
        server = self.serve()
        server.commit(box("a", (1, 2, 3)))
        server.commit(step("delete_entity", target="a"))
        server.commit(step("restore", to=2), move("pad", [3, 0, 0]))
        server.commit(step("delete_entity", target="a"))
        server.close()
        self.site.cli("shrink", "part.boxes.semloop", "--keep", "0")
        self.serve().call("model_save")
        self.assertEqual(self.saved()["pad"]["placement"][9], 3)

    def test_snapshots_keep_the_log_short_and_damage_to_it_is_found(self):
        server = self.serve()
        for _ in range(105):
            server.commit(move("pad", [1, 0, 0]))
        server.close()
        server = self.serve()
        self.assertEqual(server.commit(move("pad", [1, 0, 0]))["entity_states"][0]["bounds"]["min"][0], 106)
        server.close()
        with closing(sqlite3.connect(self.site.root / "part.boxes.semloop")) as journal, journal:
            self.assertEqual(journal.execute("SELECT count(*), sum(is_snapshot) FROM host_log").fetchone(), (7, 1))
            journal.execute("UPDATE host_log SET bytes = x'00' WHERE is_snapshot")
        self.assertIn("damaged", self.site.cli("verify", "part.boxes.semloop", status=1))

    def test_an_export_by_the_host_is_measured(self):
        server = self.serve("model.semloop")
        server.commit(box("a", (40, 20, 10), (1, 2, 3)))
        result = server.call("model_export", file="a.glb")["result"]
        self.assertAlmostEqual(result["volume"], 8000, delta=0.01)
        for found, wanted in zip(result["bounds"]["max"], (41, 22, 13), strict=True):
            self.assertAlmostEqual(found, wanted, places=4)
        self.fault("exports_millimetres")
        server.fails("model_export_failed", "model_export", file="b.glb")
        self.assertFalse((self.site.root / "b.glb").exists())
