"""A person works in the same model."""

import struct
import zlib

from client import box, move, step
from harness import InSketchUp

SQUARE = [[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]]
SHIFT = "Geom::Transformation._shift([0, 0, 10])"


def pixel():
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    parts = [
        (b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 2, 0, 0, 0)),
        (b"IDAT", zlib.compress(b"\0abc")),
        (b"IEND", b""),
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*part) for part in parts)


class People(InSketchUp):
    def setUp(self):
        super().setUp()
        self.server = self.serve()

    def seen(self):
        """Has the engine look at the host, and gives a guard for what it found."""
        self.assert_verified(self.server)
        return {"if_context": self.server.context()}

    def of_kind(self, kind, **filters):
        objects = self.server.call("object_list", **filters)["result"]["objects"]
        return [it["persistent_id"] for it in objects if it["kind"] == kind]

    def test_a_transaction_is_one_undo_entry_and_reads_are_none(self):
        self.program.edit("block(0, 1)")
        before = self.program.undo_list()
        self.seen()
        self.server.commit(box("a"), dry_run=True)
        self.assertEqual(self.program.undo_list(), before)
        self.server.commit(box("a"), box("b"))
        self.assertEqual(len(self.program.undo_list()), len(before) + 1)
        self.program.do("model._undo")
        self.seen()
        self.assertEqual([len(self.of_kind(kind)) for kind in ("group", "solid")], [1, 0])

    def test_a_move_is_an_outside_edit_that_needs_a_guard(self):
        self.server.commit(box("a"))
        self.program.edit(f"named('a').transformation = {SHIFT}")
        self.server.refuses("stale_entity_state", move("a", [1, 0, 0]))
        receipt = self.server.commit(move("a", [1, 0, 0]), **self.seen())
        self.assertEqual(receipt["entity_states"][0]["bounds"]["min"], [1, 0, 254])

    def test_an_edit_inside_a_solid_is_read_from_its_faces(self):
        self.server.commit(box("a"))
        self.program.edit("named('a')._faces[0].erase!")
        self.seen()
        self.assertEqual([self.server.state("a")[key] for key in ("kind", "area")], ["mesh", 500])

    def test_a_copy_gets_an_id_of_its_own_and_an_edit_reaches_only_one(self):
        self.server.commit(step("create_rectangle", name="a", origin=[0, 0, 9], width=10, height=10))
        original = self.server.state("a")
        self.program.edit("model.entities._copy([named('a')])[0].name = 'b'")
        guard = self.seen()
        self.assertEqual(self.server.state("a"), original)
        for name, distance in (("b", 2), ("a", 3)):
            [face] = self.of_kind("face", parent=name)
            guard = {
                "if_context": self.server.commit(step("push_pull", target=face, distance=distance), **guard)["context"]
            }
        self.seen()
        self.assertEqual([self.server.state(name)["volume"] for name in "ab"], [300, 200])

    def test_an_entity_that_a_person_groups_keeps_its_id(self):
        [made] = self.server.commit(box("a"))["affected"]["created"]
        self.program.edit("old = named('a'); model.entities.add_group.definition.entities._copy([old]); old.erase!")
        self.seen()
        self.assertEqual(self.server.state("a")["persistent_id"], made)
        self.assertEqual([self.server.state("a")["parent"]], self.of_kind("group"))

    def test_a_persons_face_can_be_pushed_and_keeps_their_notes(self):
        self.program.edit(f"face({SQUARE}).set_attribute('theirs', 'room', 'hall')")
        guard, [face] = self.seen(), self.of_kind("face")
        self.server.commit(step("push_pull", target=face, distance=254), **guard)
        script = "model.entities.select { |it| it.get_attribute('theirs', 'room') }.map { |it| it._points[0][0][2] }"
        self.assertAlmostEqual(*self.program.run(script), 11)

    def test_a_face_with_a_positioned_texture_is_not_drawn_again(self):
        self.program.edit(f"face({SQUARE})._set(:is_positioned, true)")
        guard, [face] = self.seen(), self.of_kind("face")
        refusal = self.server.refuses("unsupported_geometry_action", step("reverse_face", target=face), **guard)
        self.assertIn("position of its texture", refusal["error"]["message"])

    def test_a_guide_is_listed_and_left_alone(self):
        self.program.edit("@guide = model.entities.add_cpoint(Geom::Point3d.new(1, 2, 3))")
        self.seen()
        self.server.call("checkpoint", name="start")
        self.server.commit(box("a"))
        self.server.call("restore", to="start")
        self.assertEqual(len(self.of_kind("foreign")), 1)
        self.assertTrue(self.program.run("model.entities.to_a == [@guide]"))

    def test_the_active_tag_is_not_given_to_what_is_drawn(self):
        self.program.edit("model._set(:active_layer, model.layers.add('theirs'))")
        self.server.commit(box("a"))
        script = "[named('a'), *named('a').definition.entities].map { |it| it.layer.name }.uniq"
        self.assertEqual(self.program.run(script), ["Layer0"])

    def test_a_cylinder_shows_only_its_rims(self):
        self.server.commit(step("create_cylinder", name="a", radius=50, height=10))
        script = "named('a').definition.entities.grep(Sketchup::Edge).partition(&:soft?).map(&:size)"
        soft, hard = self.program.run(script)
        self.assertTrue(soft >= 72 and hard == 2 * soft, (soft, hard))

    def test_a_texture_arrives_with_its_size_in_inches(self):
        (self.site.root / "oak.png").write_bytes(pixel())
        self.server.commit(step("set_material", name="oak", texture={"file": "oak.png", "width": 508, "height": 254}))
        script = "it = model.materials['oak'].texture; [it.width, it.height, it._get(:image).unpack1('H*')]"
        self.assertEqual(self.program.run(script), [20, 10, pixel().hex()])

    def test_removing_a_material_does_not_unpaint_a_face_of_a_solid(self):
        self.server.commit(box("a"), step("set_material", name="red", color=[200, 0, 0]))
        self.program.edit("named('a')._faces[0].material = model.materials['red']")
        self.server.commit(step("remove_material", name="red"))
        self.assertEqual(self.program.run("named('a')._faces[0].material.color.to_a"), [200, 0, 0, 255])

    def test_it_is_busy_while_a_group_is_open(self):
        self.server.commit(box("a"))
        self.program.do("model._enter([named('a')])")
        self.assertTrue(self.server.refuses("host_busy", box("b"))["error"]["retryable"])
        self.program.do("model._enter(nil)")
        self.server.commit(box("b"))

    def test_another_model_is_not_taken_for_the_journals(self):
        self.server.commit(box("a"))
        self.program.do("Double.platform = :platform_osx; Sketchup.file_new")
        self.server.refuses("host_busy", box("b"))
        self.program.do("Double.models.rotate!")
        self.server.commit(box("b"))
        self.program.do("model.close(true)")
        self.assertIsNotNone(self.server.attempt("execute_transaction", steps=[box("c")])["error"])
        self.assertEqual(self.program.undo_list(), [])
