"""CDT-SketchUp's tools, in the double."""

import struct

from harness import InSketchUp


class Cdt(InSketchUp):
    def setUp(self):
        super().setUp()
        self.server = self.serve("--tools", "cdt")

    def box(self, name, dimensions, origin):
        params = {"name": name, "dimensions": dimensions, "origin": origin}
        expect = {"active_entity_delta": 1, "bounds_min": origin}
        return self.call("execute_geometry", action="create_box", params=params, expect=expect)["persistent_id"]

    def call(self, tool, **arguments):
        return self.server.call(tool, unit="mm", **arguments)

    def test_a_notch_leaves_a_group_of_eleven_faces(self):
        board, cutter = self.box("Board", [100, 60, 15], [0, 0, 0]), self.box("Cutter", [30, 10, 15], [20, 20, 7.5])
        reply = self.call("boolean_operation", tool_pid=cutter, target_pid=board, operation_type="difference")
        self.assertEqual(reply["state"]["volume"], 87750)
        [[faces, volume]] = self.program.run("model.entities.map { |it| [it._faces.size, it.volume] }")
        self.assertEqual(faces, 11)
        self.assertAlmostEqual(volume * 25.4**3, 87750)

    def test_a_box_is_a_component_whose_copies_share_its_definition(self):
        board = self.box("Board", [100, 60, 15], [0, 0, 0])
        self.call("linear_array", persistent_id=board, count=2, vector=[0, 0, 254])
        script = "model.entities.map { |it| [it.definition.name, it.transformation.to_a[14]] }"
        self.assertEqual(self.program.run(script), [["Board", 0], ["Board", 10], ["Board", 20]])

    def test_sketchup_writes_the_files(self):
        self.box("Board", [100, 60, 15], [0, 0, 0])
        self.server.call("model_export", file="view.png", format="png", width=320, height=200)
        self.assertEqual(struct.unpack(">2I", (self.site.root / "view.png").read_bytes()[16:24]), (320, 200))
        self.server.call("model_export", file="board.dae", format="dae")
        self.assertEqual((self.site.root / "board.dae").read_text(), "<COLLADA>\n[]")
        self.program.do(f"model.save('{self.site.root / 'first.skp'}')")
        self.box("Leg", [10, 10, 15], [0, 0, -99])
        self.server.call("model_save_as", file="board.skp")
        self.assertEqual(self.program.run("model.title"), "board")
        self.box("Lid", [100, 60, 15], [0, 0, 99])
        self.server.call("model_save")
        for file, count in (("first.skp", 1), ("board.skp", 3)):
            self.server.call("model_open", file=file)
            self.assertEqual(self.program.run("model.entities.length"), count)
