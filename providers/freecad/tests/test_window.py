"""An agent and a person in FreeCAD's real window."""

import json
import math
import os
import unittest

from client import box, move, step, wait_until
from program import FLAGS, Window

PLATE = box("plate", (40, 20, 10))
HOLE = step("hole", target="plate", at=[[10, 10, 10]], diameter=6)
DRILLED = 8000 - 90 * math.pi


class BesideAPerson(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.window = Window(cls)

    def setUp(self):
        self.do, self.edit = self.window.do, self.window.edit
        self.do("""
            for name in App.listDocuments():
                App.closeDocument(name)
            doc = App.newDocument("Bracket")
        """)
        self.server = self.connect()

    def connect(self):
        server = self.window.site.serve(*FLAGS, "--live", doc=f"{self._testMethodName}.semloop")
        self.addCleanup(server.process.kill)
        once = server.call

        def until_current(tool, /, **arguments):
            """A read gives the model as last seen, with a warning, if the program is slow to answer."""
            return wait_until(lambda: (receipt := once(tool, **arguments)).get("warning") is None and receipt)

        server.call = until_current
        return server

    def assert_volume(self, target, volume):
        self.assertAlmostEqual(self.server.state(target)["volume"], volume, 5)

    def assert_in_step(self):
        self.assertTrue(self.server.query("verify")["matches"])

    def outside_edits(self):
        return [entry for entry in self.server.history() if entry["kind"] == "outside_edit"]

    def test_the_two_take_turns(self):
        seen = self.server.commit(PLATE, HOLE)["context"]
        self.assertEqual(self.do("result = doc.UndoNames"), ["semloop: create_box, hole"])

        self.edit("of_type('Part::Box')[0].Length = 50")
        stale = self.server.refuses("context_mismatch", move("plate", [0, 0, 5]), if_context=seen)
        self.assertIn("plate", stale["error"]["message"])
        self.server.refuses("stale_entity_state", move("plate", [0, 0, 5]))
        self.assert_volume("plate", DRILLED + 2000)
        self.assertEqual(len(self.outside_edits()), 1)

        seen, names = self.server.context(), self.do("result = sorted(obj.Name for obj in doc.Objects)")
        fillet = step("fillet", target="plate", edges={"direction": [0, 0, 1]}, radius=50)
        bad = self.server.refuses("invalid_geometry", move("plate", [0, 0, 5]), box("b"), fillet, if_context=seen)
        self.assertTrue(bad["rollback"]["verified"])
        self.assertEqual(self.do("result = sorted(obj.Name for obj in doc.Objects)"), names)
        self.assertEqual(self.do("result = doc.UndoNames"), ["By hand", "semloop: create_box, hole"])

        fillet["params"]["radius"] = 4
        pin = step("create_cylinder", name="pin", radius=3, height=25, origin=[10, 10, 0])
        self.server.commit(fillet, pin, if_context=seen)
        self.assert_volume("plate", DRILLED + 2000 - 10 * (64 - 16 * math.pi))
        self.assert_shown()

        self.do("Gui.runCommand('Std_Undo')")
        self.assertEqual([it["name"] for it in self.server.objects()], ["plate"])
        self.assert_volume("plate", DRILLED + 2000)
        self.assertEqual(len(self.outside_edits()), 2)
        self.do("Gui.runCommand('Std_Redo')")
        self.assertEqual([it["persistent_id"] for it in self.server.objects()], [1, 2])
        self.assert_in_step()

    def assert_shown(self):
        """SEMLOOP_SCREENSHOT names a file for a picture of the window."""
        status = "result = Gui.getMainWindow().findChild(QtWidgets.QLabel, 'semloop').text()"
        wait_until(lambda: self.do(status) == "semloop: an agent is in Bracket")
        size = self.do("""
            view = Gui.ActiveDocument.ActiveView
            view.setAnimationEnabled(False)
            view.viewIsometric()
            view.fitAll()
            bounds = by_label("plate").ViewObject.getBoundingBox()
            result = [round(bounds.XLength), round(bounds.YLength), round(bounds.ZLength)]
        """)
        self.assertEqual(size, [50, 20, 10])
        self.assertEqual(self.do("result = [obj.Label for obj in doc.Objects if obj.Visibility]"), ["plate", "pin"])
        if picture := os.environ.get("SEMLOOP_SCREENSHOT"):
            self.do("Gui.getMainWindow().setGeometry(0, 0, 1280, 800)")
            self.do("view.fitAll(); Gui.updateGui()")
            self.do(f"Gui.updateGui(); QtWidgets.QApplication.primaryScreen().grabWindow(0).save({picture!r})")

    def test_it_is_busy_in_a_dialog_an_edit_mode_or_a_command(self):
        square = {"outline": {"rectangle": {"min": [0, 0], "max": [10, 10]}}}
        self.server.commit(step("extrude", name="a", profile=square, distance=10))
        occupations = {
            "dialog": ("dialog = QtWidgets.QDialog(); dialog.setModal(True); dialog.show()", "dialog.close()"),
            "edit mode": (
                "Gui.ActiveDocument.setEdit(of_type('Sketcher::SketchObject')[0])",
                "Gui.ActiveDocument.resetEdit()",
            ),
            "command": ("doc.openTransaction('Half'); doc.addObject('Part::Box')", "doc.abortTransaction()"),
        }
        for name, (start, finish) in occupations.items():
            with self.subTest(name):
                self.do(start)
                refusal = self.server.refuses("host_busy", move("a", [1, 0, 0]))
                self.do(finish)
                self.assertTrue(refusal["error"]["retryable"])
                self.server.commit(move("a", [1, 0, 0]))
        self.assertEqual(self.server.state("a")["bounds"]["min"], [3, 0, 0])
        self.assertEqual((len(self.server.objects()), self.outside_edits()), (1, []))

    def test_it_stays_in_its_document_when_the_person_changes_tab(self):
        self.server.commit(box("Box"))
        self.do("other = App.newDocument('Other'); other.addObject('Part::Box', 'Box'); other.recompute()")
        self.server.commit(step("scale_entity", target="Box", factors=[1, 1, 2]))
        self.server.call("model_export", file="tab.step")
        self.server.commit(step("import_file", file="tab.step", name="again"))
        self.server.close()
        self.server = self.connect()
        self.server.commit(move("Box", [5, 0, 0]))
        volumes = "result = [round(Part.getShape(it.getObjectsByLabel('Box')[0]).Volume) for it in (doc, other)]"
        self.assertEqual(self.do(volumes), [2000, 1000])
        self.assertEqual(self.do("result = [App.ActiveDocument.Name, Gui.ActiveDocument.Document.Name]"), ["Other"] * 2)
        self.assertEqual(self.do("result = [len(other.Objects), other.UndoCount]"), [1, 0])

    def test_a_rollback_takes_nothing_of_the_persons(self):
        self.server.commit(PLATE)
        self.server.refuses("no_effect", step("hole", target="plate", at=[[90, 90, 10]], diameter=6))
        self.do("doc.addObject('Part::Sphere', 'Ball'); doc.recompute()")
        self.server.commit(
            step("set_properties", target="Ball", hidden=True),
            move("plate", [1, 0, 0]),
            dry_run=True,
            if_context=self.server.context(),
        )
        self.assertEqual(self.do("result = [doc.Ball.Visibility, App.getActiveTransaction()]"), [True, None])
        self.assert_in_step()

    def test_a_recompute_a_save_and_a_reopening_are_no_edits(self):
        ball = step("create_sphere", target="plate", operation="difference", radius=7, center=[31.3, 0.7, 9.1])
        turn = step("rotate_entity", target="plate", axis_origin=[1, 2, 3], axis=[1, 1, 0.3], degrees=17)
        self.server.commit(PLATE, turn, step("create_cylinder", name="rod", radius=2, height=9, axis=[1, 2, 3]), ball)
        before, path = self.server.context(), str(self.window.site.root / "again.FCStd")
        self.do(f"doc.saveAs({path!r}); App.closeDocument(doc.Name); doc = App.openDocument({path!r})")
        self.assertEqual(self.server.context(), before)
        self.do("[obj.touch() for obj in doc.Objects]; doc.recompute()")
        self.assertEqual(self.server.context(), before)
        self.assert_in_step()

    def test_an_edit_that_was_not_recomputed_is_read_as_it_will_be(self):
        self.server.commit(PLATE, HOLE)
        self.do("of_type('Part::Box')[0].Width = 24")
        self.assert_volume("plate", DRILLED + 1600)

    def test_copies_and_reused_names_get_ids_of_their_own(self):
        self.server.commit(PLATE)
        self.edit("doc.copyObject(by_label('plate'), True); doc.addObject('Part::Box', 'Box9')")
        self.assertEqual([it["persistent_id"] for it in self.server.objects()], [1, 2, 3])
        self.edit("doc.removeObject('Box9'); doc.addObject('Part::Sphere', 'Box9')")
        self.assertEqual([it["persistent_id"] for it in self.server.objects()], [1, 2, 4])
        self.assertNotIn("native", self.server.state(1))

    def test_moving_a_part_or_dragging_into_it_is_seen(self):
        self.server.commit(box("a"), box("b", origin=(20, 0, 0)), step("group_entities", targets=["a"], name="g"))
        self.edit("by_label('g').Placement.Base.z = 7; by_label('g').addObject(by_label('b'))")
        self.assertEqual(self.server.state("g")["bounds"]["max"], [30, 10, 17])
        self.assert_in_step()

    def test_a_constraint_that_changes_no_shape_is_an_edit_and_is_never_removed(self):
        square = {"outline": {"rectangle": {"min": [0, 0], "max": [10, 10]}}}
        seen = self.server.commit(step("extrude", name="a", profile=square, distance=10))["context"]
        self.edit(
            "sketch = of_type('Sketcher::SketchObject')[0]; sketch.addConstraint(Sketcher.Constraint('Horizontal', 0))"
        )
        self.server.refuses("context_mismatch", move("a", [1, 0, 0]), if_context=seen)
        seen = self.server.commit(
            step("hole", target="a", at=[[5, 5, 10]], diameter=2), if_context=self.server.context()
        )["context"]
        for removal in (step("delete_entity", target="a"), step("restore", to=1), step("restore", to=0)):
            self.assertTrue(self.server.attempt("execute_transaction", steps=[removal], if_context=seen)["error"])
        self.assertEqual(self.do("result = doc.Sketch.Constraints[-1].Type"), "Horizontal")
        self.assert_volume("a", 1000 - 10 * math.pi)

    def test_a_placement_that_an_expression_would_overwrite_is_refused(self):
        self.server.commit(PLATE)
        self.edit("by_label('plate').setExpression('.Placement.Base.x', '2 mm + 3 mm')")
        self.server.refuses("unsupported_object_type", move("plate", [1, 0, 0]), if_context=self.server.context())
        self.assertEqual(self.server.state("plate")["bounds"]["min"], [5, 0, 0])

    def test_a_feature_downstream_that_would_fail_fails_the_transaction(self):
        self.server.commit(PLATE)
        self.edit("""
            rounded = doc.addObject("Part::Fillet", "Rounded")
            rounded.Base, rounded.Edges = by_label("plate"), [(1, 8, 8)]
            doc.addObject("Part::Refine", "Last").Source = rounded
        """)
        seen = self.server.context()
        shrunk = self.server.refuses(
            "invalid_geometry", step("scale_entity", target="plate", factors=[0.1] * 3), if_context=seen
        )
        self.assertIn("Rounded", shrunk["error"]["message"])
        self.assertTrue(shrunk["rollback"]["verified"])
        self.server.refuses("unsupported_object_type", step("delete_entity", target="plate"), if_context=seen)
        self.assertEqual(self.do("result = [obj.State for obj in (doc.Rounded, doc.Last)]"), [["Up-to-date"]] * 2)
        self.assertEqual(self.server.context(), seen)

    def test_a_file_that_was_made_without_a_window_opens_with_its_parts_shown(self):
        site = self.window.site
        (site.root / "plan.json").write_text(json.dumps({"steps": [PLATE, HOLE]}))
        site.cli("run", "plan.json", *FLAGS, "--export", "made.FCStd")
        self.server.call("model_open", file="made.FCStd")
        self.assert_volume("plate", DRILLED)
        shown = "result = [obj.Label for obj in App.ActiveDocument.Objects if obj.ViewObject.isVisible()]"
        self.assertEqual(self.do(shown), ["plate"])

    def test_a_damaged_file_is_refused_and_the_window_goes_on(self):
        (self.window.site.root / "bad.iges").write_text(
            "".join(f"{'1,2;':72}{section}0000001\n" for section in "SGDPT")
        )
        self.server.commit(PLATE)
        self.server.refuses("invalid_argument", step("import_file", file="bad.iges"))
        self.assert_in_step()

    def test_the_quick_scenarios_pass_in_a_scratch_document(self):
        self.do("doc.addObject('Part::Box', 'Mine'); doc.recompute()")
        self.assertIn(" 0 failed", self.window.site.cli("conform", *FLAGS, "--live", "--filter", "basics/"))
        wait_until(lambda: self.do("result = list(App.listDocuments())") == ["Bracket"])
        self.assertEqual(self.do("result = [obj.Name for obj in doc.Objects]"), ["Mine"])
