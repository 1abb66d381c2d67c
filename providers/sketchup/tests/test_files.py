"""SketchUp's own files."""

import json

from client import box, step
from harness import FLAGS, InSketchUp


class Files(InSketchUp):
    def setUp(self):
        super().setUp()
        self.server = self.serve()
        self.server.commit(box("a"), box("b", origin=(20, 0, 0)), step("set_material", name="oak", color=[1, 2, 3]))

    def test_a_saved_model_opens_with_the_same_ids_and_figures(self):
        self.program.edit("block(5, 6).name = 'theirs'")
        self.assert_verified(self.server)
        before = self.server.objects()
        self.server.call("model_save", file="house.skp")
        self.server.close()
        self.program.do("model.close(true)")
        server = self.serve(doc="other.semloop")
        server.call("model_open", file="house.skp")
        self.assertEqual(server.objects(), before)
        self.assertEqual(self.program.run("model.title"), "house")
        server.commit(box("c"))

    def test_opening_never_drops_unsaved_work(self):
        self.server.call("model_save", file="house.skp")
        self.program.edit("block(5, 6).name = 'theirs'")
        self.server.fails("host_busy", "model_open", file="house.skp")
        self.assertTrue(self.program.run("named('theirs').valid?"))

    def test_a_file_that_is_no_model_is_refused(self):
        self.program.do(f"model.save('{self.site.root / 'work.skp'}')")
        (self.site.root / "broken.skp").write_text("not a model")
        self.server.fails("model_open_failed", "model_open", file="broken.skp")
        self.server.commit(box("c"))

    def exported(self, file, **options):
        self.server.call("model_export", file=file, **options)
        return json.loads((self.site.root / file).read_text().splitlines()[-1])

    def test_an_export_has_what_was_named_and_the_selection_is_put_back(self):
        self.program.do("model.selection.add([named('a')])")
        self.assertEqual(self.exported("all.fbx"), ["a", "b"])
        self.assertEqual(self.exported("one.fbx", targets=["b"]), ["b"])
        self.assertEqual(self.program.run("model.selection.map(&:name)"), ["a"])
        self.assertEqual(self.exported("all.wrl"), ["a", "b"])
        self.server.fails("invalid_argument", "model_export", file="one.wrl", targets=["b"])


class Doctor(InSketchUp):
    def save(self):
        self.program.do(f"edit {{ block(0, 1).name = 'theirs' }}; model.save('{self.site.root / 'work.skp'}')")

    def test_the_probes_run_in_a_scratch_model_and_the_persons_comes_back(self):
        self.save()
        for platform in ("platform_win", "platform_osx"):
            self.program.do(f"Double.platform = :{platform}")
            report = self.site.cli("doctor", *FLAGS)
            self.assertIn("0 of the operands survive", report)
            self.assertNotIn("FAIL", report)
            self.wait_for("model.title == 'work'")
            state = "[Double.models.size, model.modified?, model.entities.map(&:name)]"
            self.assertEqual(self.program.run(state), [1, False, ["theirs"]])

    def test_it_will_not_close_a_model_with_unsaved_changes(self):
        self.program.edit("block(0, 1)")
        self.assertIn("unsaved changes", self.site.cli("doctor", *FLAGS, status=1))
        self.assertEqual(self.program.run("model.entities.length"), 1)

    def test_a_persons_model_is_not_taken_for_the_scratch_model(self):
        self.program.edit("block(0, 1)")
        self.program.do("Double.platform = :platform_osx; Sketchup.define_singleton_method(:file_new) { self }")
        self.assertIn("did not open a new model", self.site.cli("doctor", *FLAGS, status=1))
        self.assertEqual(self.program.run("model.entities.length"), 1)

    def test_a_sketchup_whose_abort_fails_gets_no_mutations(self):
        self.save()
        self.program.do("Double.traps[:broken_abort] = true")
        self.assertRegex(self.site.cli("doctor", *FLAGS, status=1), r"FAIL +abort restores")
        self.assertIn("probe", self.serve().refuses("unsupported_geometry_action", box("a"))["error"]["message"])
