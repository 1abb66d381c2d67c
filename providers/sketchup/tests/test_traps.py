"""Each trap twice: the double has it, and the bridge survives it."""

from client import box, step
from harness import InSketchUp

SQUARE = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]
CAMERA = {"eye": [900, -900, 500], "target": [0, 0, 0], "fov": 50}


def cut(**options):
    return step("boolean_operation", target="board", tool="cutter", operation="difference", **options)


class TheDouble(InSketchUp):
    def test_subtracts_the_receiver_from_the_argument(self):
        self.assertAlmostEqual(self.program.run("edit { block(0, 5).subtract(block(3, 12)).volume }"), 7)

    def test_consumes_both_operands(self):
        script = "edit { both = [block(0, 5), block(3, 12)]; both[0].union(both[1]); both.map(&:valid?) }"
        self.assertEqual(self.program.run(script), [False, False])

    def test_points_a_face_on_the_ground_down(self):
        raised = [[x, y, 1] for x, y, _ in SQUARE]
        self.assertEqual(self.program.run(f"[{SQUARE}, {raised}].map {{ |at| face(at).normal.to_a[2] }}"), [-1, 1])

    def test_aborts_without_a_word_and_lets_later_edits_stand(self):
        self.program.do("Double.traps[:silent_abort] = 1")
        script = f"""model.start_operation('Lost', true); first = model.entities.add_group
            made = [face({SQUARE}), first.valid?]; face({SQUARE}); made << model.entities.length"""
        self.assertEqual(self.program.run(script), [None, False, 5])

    def test_merges_points_within_a_thousandth_of_an_inch(self):
        self.assertIn("equal", self.program.attempt("face([[0, 0, 1], [0.0009, 0, 1], [0, 1, 1]])")["error"])

    def test_removes_an_empty_group_at_the_commit(self):
        self.assertFalse(self.program.run("edit { model.entities.add_group }.valid?"))

    def test_leaves_scenes_and_the_camera_out_of_an_abort(self):
        script = """model.start_operation('Look', true); model.pages.add('kept', PAGE_USE_CAMERA)
            model.active_view.camera.fov = 77; model.abort_operation
            [model.pages.map(&:name), model.active_view.camera.fov]"""
        self.assertEqual(self.program.run(script), [["kept"], 77])

    def test_rejects_what_is_not_listed(self):
        self.assertIn("NoMethodError", self.program.attempt("model.entities.add_line([0, 0, 0], [1, 1, 1])")["error"])
        self.assertIn("ArgumentError", self.program.attempt("model.start_operation('a', true, true)")["error"])


class TheBridge(InSketchUp):
    def setUp(self):
        super().setUp()
        self.server = self.serve()
        self.server.commit(box("board", (100, 60, 15)), box("cutter", (30, 10, 15), (20, 20, 7.5)))

    def test_cuts_the_tool_from_the_target(self):
        self.server.commit(cut())
        self.assertAlmostEqual(self.server.state("board")["volume"], 100 * 60 * 15 - 30 * 10 * 7.5)
        self.assertAlmostEqual(self.program.run("named('board').volume") * 25.4**3, 87750)

    def test_rolls_back_if_subtract_runs_the_other_way(self):
        self.program.do("Double.traps[:plain_subtract] = true")
        self.assertTrue(self.server.refuses("validation_failed", cut())["rollback"]["verified"])

    def test_keeps_ids_properties_and_a_kept_tool_through_a_boolean(self):
        self.server.commit(step("set_properties", target="board", material="oak", tag="wood"))
        self.program.edit("named('board').set_attribute('theirs', 'price', 12)")
        board, cutter = self.server.state("board"), self.server.state("cutter")
        receipt = self.server.commit(cut(keep_tool=True))
        self.assertEqual(receipt["affected"]["modified"], [board["persistent_id"]])
        self.assertEqual(self.server.state("cutter"), cutter)
        script = "it = named('board'); [it.material.name, it.layer.name, it.get_attribute('theirs', 'price')]"
        self.assertEqual(self.program.run(script), ["oak", "wood", 12])
        self.assertEqual(self.program.run("model.entities.map(&:name).sort"), ["board", "cutter"])

    def test_turns_a_face_on_the_ground_up(self):
        self.server.commit(step("create_face", points=[[-x * 50, -y * 50, 0] for x, y, _ in SQUARE]))
        self.assertEqual(self.program.run("model.entities.grep(Sketchup::Face)[0].normal.to_a"), [0, 0, 1])

    def test_stops_at_a_silent_abort_and_undoes_nothing_else(self):
        before = self.program.undo_list()
        self.program.do("Double.traps[:silent_abort] = 9")
        receipt = self.server.refuses("geometry_execution_failed", box("a"), box("b"), box("c"))
        self.assertEqual((receipt["error"]["step"], receipt["rollback"]["verified"]), (2, True))
        self.assertIn("aborted the operation by itself", receipt["error"]["message"])
        self.assertEqual(self.program.undo_list(), before)
        self.server.commit(box("a"))
        self.assert_verified(self.server)

    def test_ignores_a_tick_inside_a_tick(self):
        self.program.do("Double.traps[:reenter] = true")
        self.server.commit(box("a"), box("b"))
        self.assertEqual(self.program.run("Double.counts[:deepest]"), 2)
        self.assert_verified(self.server)

    def test_draws_in_inches_and_gives_back_the_same_millimetres(self):
        # 0.9 / 25.4 * 25.4 is not 0.9.
        corner = [0.9, 3 / 7, 254]
        edge = self.server.commit(step("create_edge", start=[0, 0, 254], end=corner))["entity_states"][0]
        self.assertNotEqual(corner[0] / 25.4 * 25.4, corner[0])
        self.assertEqual(edge["bounds"]["max"][0], 0.9)
        heights = "model.entities.grep(Sketchup::Edge)[0].vertices.map { |vertex| vertex.position.to_a[2] }"
        self.assertEqual(self.program.run(heights), [10, 10])
        self.assertAlmostEqual(self.program.run("named('board').volume"), 100 * 60 * 15 / 25.4**3)
        self.assert_verified(self.server)

    def test_draws_a_tiny_solid_enlarged_and_refuses_a_tiny_edge(self):
        self.server.commit(box("speck", (0.01, 0.01, 0.01)))
        self.assertAlmostEqual(self.program.run("named('speck').volume") * 25.4**3 * 1e6, 1)
        self.server.refuses("invalid_geometry", step("create_edge", start=[0, 0, 99], end=[0.01, 0, 99]))

    def test_keeps_an_empty_group(self):
        self.server.commit(step("group_entities", targets=["cutter"], name="tools"))
        self.server.commit(step("delete_entity", target="cutter"))
        self.assert_verified(self.server)
        self.assertEqual(self.server.state("tools")["kind"], "group")

    def test_puts_scenes_and_the_camera_back(self):
        self.server.commit(step("create_scene", name="old", camera=CAMERA | {"fov": 20}))
        self.program.do("@old = model.pages['old']; model.active_view.camera.aspect_ratio = 2.0")
        look = "it = model.active_view.camera; [it.eye.to_a, it.fov, it.aspect_ratio, model.pages.map(&:name)]"
        before = self.program.run(look)
        steps = [step("create_scene", name="new", camera=CAMERA), step("set_camera", **CAMERA)]
        steps += [step("remove_scene", name="old")]
        receipt = self.server.refuses("validation_failed", *steps, box("a") | {"expect": {"volume": 1}})
        self.assertTrue(receipt["rollback"]["verified"])
        self.assertEqual(self.program.run(look), before)
        self.assertTrue(self.program.run("model.pages['old'].equal?(@old)"))
        self.server.commit(*steps)
        self.assertEqual(self.program.run(look)[1:], [50, 0, ["new"]])

    def test_says_so_if_a_scene_cannot_be_taken_back(self):
        self.program.do("model.pages.define_singleton_method(:erase) { |_page| false }")
        steps = [step("create_scene", name="stuck", camera=CAMERA), box("a") | {"expect": {"volume": 1}}]
        self.assertFalse(self.server.refuses("validation_failed", *steps)["rollback"]["verified"])

    def test_names_an_edition_without_solid_tools(self):
        self.program.do("Double.traps[:not_pro] = true")
        self.assertIn("solid tools", self.server.refuses("unsupported_geometry_action", cut())["error"]["message"])
