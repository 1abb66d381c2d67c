"""Blender's real window, with a scripted user at it."""

import os
import unittest

from blenders import Window
from client import Site, box, move, step, wait_until


class Live(unittest.TestCase):
    def setUp(self):
        self.site = Site(self)
        self.user = Window(self.site)
        self.server = self.site.serve("--provider", "blender", "--live")

    def context(self):
        """A read does not wait long for a window that is slow to draw, and then says so."""
        return wait_until(lambda: "warning" not in (info := self.server.call("document_info")) and info)["context"]

    def names(self):
        return self.user.does("result = sorted(window().scene.objects.keys())")

    def test_an_agent_and_a_person_share_a_scene(self):
        user, server = self.user, self.server
        server.commit(
            box("plate", (4000, 2000, 500)),
            step("hole", target="plate", at=[[1000, 1000, 500]], diameter=800),
            step("set_material", name="brass", color=[220, 170, 60]),
            step("set_properties", target="plate", material="brass"),
        )
        self.assertEqual(user.does('result = list(obj("plate").dimensions)'), [4, 2, 0.5])

        with self.subTest("a person's edit makes the agent's view stale"):
            seen = self.context()
            user.does('select("plate")')
            user.presses("G", "Z", "1", "RET")
            server.refuses("context_mismatch", move("plate", [0, 0, 10]), if_context=seen)
            self.assertEqual(server.state("plate")["bounds"]["min"], [0, 0, 1000])
            self.assertIn("outside_edit", [entry["kind"] for entry in server.history()])

        with self.subTest("a bad edit is rolled back, and takes neither unsaved steps nor the redo list along"):
            user.does('cube("undone"); done("Add")')
            user.presses("ctrl Z")
            user.does('cube("stepless", at=(-2, 0, 0))')
            seen, before = self.context(), user.does("result = everything()")
            wrong = step("hole", target="plate", at=[[3000, 1000, 1500]], diameter=500) | {"expect": {"volume": 1}}
            receipt = server.refuses("validation_failed", box("extra"), wrong, if_context=seen)
            self.assertTrue(receipt["rollback"]["verified"])
            self.assertEqual(user.does("result = everything()"), before)
            user.presses("ctrl shift Z")
            self.assertEqual(self.names(), ["plate", "undone"])
            user.presses("ctrl Z")

        with self.subTest("one undo removes one transaction"):
            server.commit(box("first", (1000, 1000, 1000), (0, -2000, 0)))
            seen = server.commit(box("second"), box("third"))["context"]
            user.presses("ctrl Z")
            self.assertEqual(self.names(), ["first", "plate"])
            server.refuses("context_mismatch", box("late"), if_context=seen)
            self.assertEqual([it["name"] for it in server.objects()], ["plate", "first"])

        with self.subTest("edit mode is busy, and what was done there is never undone for us"):
            server.call("checkpoint", name="before")
            user.does('select("first")')
            user.presses("TAB")
            self.assertIn("edit mode", server.refuses("host_busy", box("late"))["error"]["message"])
            user.presses("A", "S", "2", "RET", "TAB")
            self.context()
            self.assertAlmostEqual(server.state("first")["volume"] / 8e9, 1, 6)
            self.assertTrue(server.attempt("restore", to="before", if_context=self.context())["error"])
            self.assertEqual(user.does('result = list(obj("first").dimensions)'), [2, 2, 2])

        with self.subTest("what a person is dragging is not deleted under them"):
            seen, deletion = self.context(), step("delete_entity", target="first")
            user.presses("G")
            receipt = server.attempt("execute_transaction", steps=[deletion], if_context=seen)
            self.assertIn(receipt["error"]["kind"], ("host_busy", "unsupported_object_type"))
            user.presses("ESC")

        if picture := os.environ.get("SEMLOOP_SCREENSHOT"):
            user.presses("N")
            user.does("")
            user.does(f"with in_view(): bpy.ops.screen.screenshot(filepath={picture!r})")

        with self.subTest("we stay in our scene when the person goes to another"):
            user.does('window().scene = bpy.data.scenes.new("other"); done("New scene")')
            server.commit(box("ours"))
            self.assertEqual(self.names(), [])
            self.assertIn("ours", user.does('result = bpy.data.scenes["Scene"].objects.keys()'))
        self.assertTrue(server.query("verify")["matches"])

    def test_saving_exporting_and_trials_leave_the_person_s_file_as_it_is(self):
        user, server = self.user, self.server
        user.does('cube("theirs"); save("theirs.blend")')
        server.commit(box("ours"))
        state = "result = [everything(), bpy.data.filepath, bpy.data.is_dirty, window().scene.name]"
        before = user.does(state)
        self.assertTrue(before[2])
        server.call("model_save", file="copy.blend")
        server.call("model_export", file="all.glb")
        wait_until(lambda: user.does("result = bpy.data.is_dirty"))
        self.assertEqual(user.does(state), before)
        server.fails("host_busy", "model_open", file="copy.blend")
        self.assertIn("works", self.site.cli("doctor", "--provider", "blender", "--live"))
        self.site.cli("conform", "--provider", "blender", "--live", "--filter", "basics/a_copy")
        wait_until(lambda: user.does("result = len(bpy.data.scenes)") == 1)
        self.assertEqual(user.does(state), before)

        with self.subTest("another file is not taken for ours"):
            user.does("with in_view(): bpy.ops.wm.read_homefile(use_empty=True)")
            for _ in range(2):
                self.assertTrue(server.attempt("execute_transaction", steps=[box("stray")])["error"])
            self.assertEqual(self.names(), [])

        with self.subTest("uninstalling removes only what is ours"):
            [scripts] = (self.site.home / "config").glob("blender/*/scripts")
            (scripts / "startup/theirs.py").write_text("")
            self.site.cli("host", "uninstall", "blender")
            self.assertEqual([it.name for it in scripts.rglob("*")], ["startup", "theirs.py"])
