"""A person's own `.blend` files."""

import math

from blenders import script, serve
from client import box, move, step
from test_headless import Case, hole


class Files(Case):
    def open(self, code):
        script(self.site, code, saves="theirs.blend")
        return serve(self.site, doc="theirs.blend")

    def does(self, server, *steps):
        return server.commit(*steps, if_context=server.context())

    def refuses(self, server, kind, *steps):
        receipt = server.refuses(kind, *steps, if_context=server.context())
        self.assertTrue(server.query("verify")["matches"])
        return receipt["error"]["message"]

    def test_opening_a_file_runs_none_of_its_code(self):
        marks = [self.site.root / name for name in ("text ran", "driver ran")]
        code = f"""
            text = bpy.data.texts.new("greeting.py")
            text.write("open({str(marks[0])!r}, 'w').close()")
            text.use_module = True
            driver = cube("driven").driver_add("location", 0).driver
            driver.expression = "open({str(marks[1])!r}, 'w').close() or 1"
        """
        script(self.site, code, saves="theirs.blend")
        script(self.site, "bpy.context.view_layer.update()", opens="theirs.blend", trusting=True)
        for mark in marks:
            # Trusted, the file does run.
            mark.unlink()
        server = serve(self.site, doc="theirs.blend")
        self.does(server, box("ours"))
        server.call("model_export", file="all.glb")
        self.assertEqual(self.look(server, "result = bpy.data.texts.keys()"), ["greeting.py"])
        self.assertEqual([mark for mark in marks if mark.exists()], [])

    def test_what_we_do_not_understand_is_listed_and_left_whole(self):
        server = self.open("""
            add("lamp", bpy.data.lights.new("lamp", "SUN"))
            add("rig", bpy.data.armatures.new("rig"))
            add("words", bpy.data.curves.new("words", "FONT")).data.body = "A"
            cube("row").modifiers.new("three", "ARRAY").count = 3
            obj("row").modifiers[0].relative_offset_displace[0] = 2
            cube("flat").scale[2] = 0
            cube("torn").data.vertices[0].co[0] = float("nan")
            cube("lost").location[0] = float("nan")
            picture = bpy.data.images.new("picture", 1, 1)
            picture.source, picture.filepath, picture.use_fake_user = "FILE", "//maps/picture.png", True
        """)
        original = (self.site.root / "theirs.blend").read_bytes()
        states = {it["name"]: server.state(it["name"]) for it in server.objects()}
        self.assertTrue(all(state["native"]["foreign"] for state in states.values()))
        self.assertEqual({name for name, it in states.items() if it["native"].get("broken")}, {"flat", "torn", "lost"})
        self.assertEqual([states[name]["kind"] for name in ("lamp", "rig", "words")], ["foreign", "foreign", "mesh"])
        self.assertAlmostEqual(states["row"]["volume"] / 3e9, 1, 6)
        self.does(server, box("ours"), move("row", [0, 0, 500]))
        self.assertIn("modifiers", self.refuses(server, "unsupported_object_type", hole("row", [0, 0, 1000], 10)))
        code = 'result = [obj("row").modifiers[0].count, obj("words").data.body, bpy.data.images["picture"].filepath]'
        self.assertEqual(self.look(server, code), [3, "A", "//maps/picture.png"])
        self.assertEqual((self.site.root / "theirs.blend").read_bytes(), original)

    def test_open_inside_out_and_overlapping_meshes_get_no_false_volume(self):
        server = self.open("""
            def edited(name, edit):
                shape = bmesh.new()
                shape.from_mesh(cube(name, 2).data)
                edit(shape)
                shape.to_mesh(obj(name).data)

            edited("open", lambda shape: shape.faces.remove(next(iter(shape.faces))))
            edited("inverted", lambda shape: bmesh.ops.reverse_faces(shape, faces=shape.faces))
            second = lambda shape: bmesh.ops.create_cube(shape, size=2)["verts"]
            edited("twins", lambda shape: bmesh.ops.translate(shape, verts=second(shape), vec=(1, 1, 1)))
        """)
        self.assertEqual(server.state("open")["kind"], "mesh")
        self.assert_near([server.state(name)["volume"] for name in ("inverted", "twins")], [8e9, 15e9])
        cut = step("boolean_operation", target="twins", tool="open", operation="difference")
        self.refuses(server, "non_manifold_operand", cut)

    def test_a_cut_in_a_person_s_mesh_keeps_its_uv_map_and_materials(self):
        server = self.open("""
            mesh = cube("crate", 0.1).data
            for name in ("wood", "iron"):
                mesh.materials.append(bpy.data.materials.new(name))
            for polygon in mesh.polygons:
                polygon.material_index = polygon.normal.z < -0.5
            add("twin", mesh).location[0] = 1
        """)
        server.call("checkpoint", name="whole")
        self.does(server, hole("crate", [0, 0, 50], 20))
        self.assert_near([server.state("crate")["volume"]], [1e6 - math.pi * 100 * 100], 1e-4)
        self.assertEqual(server.query("select", target="crate", faces={"type": "cylinder"})["total"], 1)
        corner = {"dimensions": [10, 100, 10], "origin": [40, -50, 40]}
        flush = step("create_box", **corner, operation="difference", target="crate")
        before = server.state("crate")["volume"]
        self.does(server, flush)
        self.assert_near([server.state("crate")["volume"]], [before - 10_000])
        self.crash(server)
        code = """
            mesh = obj("crate").data
            result = [
                [it.name for it in mesh.materials],
                sum(it.area for it in mesh.polygons if it.material_index == 1),
                max(it.uv[0] for it in mesh.uv_layers["UVMap"].data),
                len(obj("twin").data.vertices),
            ]
        """
        materials, iron, widest_u, twin_corners = self.look(server, code)
        self.assertEqual([materials, widest_u, twin_corners], [["wood", "iron"], 0.875, 8])
        self.assert_near([iron], [0.01 - math.pi * 1e-4], 1e-3)
        server.call("restore", to="whole", if_context=server.context())
        self.assertTrue(self.look(server, 'result = obj("crate").data == obj("twin").data'))

    def test_what_a_person_s_object_depends_on_is_neither_deleted_nor_moved(self):
        server = self.open("""
            cube("block").modifiers.new("cut", "BOOLEAN").object = cube("cutter", at=(0.5, 0.5, 0.5))
            add("lamp", bpy.data.lights.new("lamp", "POINT")).parent = cube("post", at=(5, 0, 0))
            cube("dancer", at=(9, 0, 0)).keyframe_insert("location")
        """)
        self.assert_near([server.state("block")["volume"]], [0.875e9])
        for name in ("cutter", "post"):
            self.refuses(server, "unsupported_object_type", step("delete_entity", target=name))
            self.assertIn("must not touch", self.refuses(server, "validation_failed", move(name, [100, 0, 0])))
        self.assertIn("keyframes", self.refuses(server, "unsupported_object_type", move("dancer", [100, 0, 0])))
        self.does(server, step("set_properties", target="cutter", name="knife", hidden=True))
        self.crash(server)
        self.assertEqual(self.look(server, 'result = obj("block").modifiers[0].object.name'), "knife")

    def test_ids_survive_a_file_and_a_copy_gets_its_own(self):
        server = serve(self.site)
        server.commit(box("b"), box("c"))
        ids = {it["name"]: it["persistent_id"] for it in server.objects()}
        server.call("model_save", file="ours.blend")
        code = """
            twin = obj("b").copy()
            twin.name = "a"
            bpy.context.scene.collection.objects.link(twin)
            obj("c").location[0], obj("c").hide_viewport = 0.1, True
        """
        script(self.site, code, opens="ours.blend", saves="edited.blend")
        server.call("model_open", file="edited.blend")
        self.assertEqual({it["name"]: it["persistent_id"] for it in server.objects()}, ids | {"a": 3})
        self.assertEqual((server.state("c")["bounds"]["min"], server.state("c")["hidden"]), ([100, 0, 0], True))

    def test_a_link_to_another_file_is_kept(self):
        script(self.site, 'cube("shelf")', saves="library.blend")
        server = self.open("""
            save("theirs.blend")
            with bpy.data.libraries.load(os.path.abspath("library.blend"), link=True, relative=True) as (_, linked):
                linked.objects = ["shelf"]
            bpy.context.scene.collection.objects.link(linked.objects[0])
        """)
        self.does(server, box("ours"))
        self.assertIn("not found", server.state("shelf")["native"]["broken"])
        self.assertEqual(self.look(server, 'result = len(obj("shelf").data.vertices)'), 8)

    def test_a_file_that_is_no_blend_is_refused(self):
        (self.site.root / "junk.blend").write_bytes(b"BLENDER-v300" + bytes(40))
        server = serve(self.site)
        server.commit(box("a"))
        server.fails("model_open_failed", "model_open", file="junk.blend")
        self.assertEqual(server.state("a")["volume"], 1000)
