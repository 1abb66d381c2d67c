"""What semloop makes, as a Blender that it has no part in sees it."""

import json
import math
import os
import signal
import struct
import unittest
import zlib
from pathlib import Path

from blenders import EXECUTABLE, HEADLESS, script, serve
from client import Site, box, move, need, step

QUICK = ["basics", "booleans", "flush_faces", "history", "placement", "appearance", "guards"]


def turn(target, degrees, axis=(0, 0, 1)):
    return step("rotate_entity", target=target, axis_origin=[0, 0, 0], axis=axis, degrees=degrees)


def hole(target, at, diameter):
    return step("hole", target=target, at=[at], diameter=diameter)


def png(rgb):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes([0, *rgb]))) + chunk(b"IEND", b"")


def gltf(file):
    data = file.read_bytes()
    return json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])


class Case(unittest.TestCase):
    def setUp(self):
        self.site = Site(self)

    def assert_near(self, found, wanted, share=2e-6):
        scale = max(map(abs, wanted))
        self.assertLessEqual(max(abs(a - b) for a, b in zip(found, wanted, strict=True)), share * scale, found)

    def crash(self, server):
        """Kills the Blender that this server started, and lets the server notice."""
        threads = Path(f"/proc/{server.process.pid}/task")
        [blender] = [pid for it in need(list(threads.glob("*/children")), "/proc") for pid in it.read_text().split()]
        os.kill(int(blender), signal.SIGKILL)
        server.attempt("execute_transaction", steps=[box("lost")], dry_run=True)

    def look(self, server, code):
        server.call("model_save", file="look.blend", overwrite=True)
        return script(self.site, code, opens="look.blend")


class Leftovers(Case):
    def test_neither_a_crash_nor_an_ordinary_end_leaves_temporary_files(self):
        server = serve(self.site)
        server.commit(box("a"))
        self.assertEqual([folder.name[:7] for folder in self.site.temporary.iterdir()], ["semloop"])
        self.crash(server)
        server.commit(box("b"))
        server.close()
        self.assertEqual(list(self.site.temporary.iterdir()), [])


class Conformance(Case):
    def test_the_scenarios_pass(self):
        need(HEADLESS, "Blender")
        passed = 0
        for topic in [""] if os.environ.get("SEMLOOP_ALL_SCENARIOS") else [f"{topic}/" for topic in QUICK]:
            last = self.site.cli("conform", "--provider", "blender", "--filter", topic).splitlines()[-1]
            passed += int(last.split()[0])
        self.assertGreaterEqual(passed, 100)

    def test_blender_s_own_executable_serves_too(self):
        self.site.environment["SEMLOOP_BLENDER"] = need(EXECUTABLE, "Blender's executable")
        self.assertIn(" 0 failed", self.site.cli("conform", "--provider", "blender", "--filter", "basics/"))

    def test_a_missing_blender_is_named(self):
        self.site.environment |= {"SEMLOOP_BLENDER": str(self.site.root / "blender")}
        error = self.site.serve("--provider", "blender").refuses("provider_unavailable", box("a"))["error"]
        self.assertIn("blender cannot be started", error["message"])


class Sizes(Case):
    def test_a_part_has_its_size_under_any_unit_scale(self):
        cases = {"mm": ("METRIC", 0.001, 1), "ft": ("IMPERIAL", 0.3048, 304.8), "none": ("NONE", 0.01, 1000)}
        code = f"""
            for name, (system, scale, _) in {cases!r}.items():
                units = bpy.context.scene.unit_settings
                units.system, units.scale_length = system, scale
                bpy.data.batch_remove(list(bpy.data.objects))
                cube("theirs", 2, at=(-1, -1, -1))
                save(name + ".blend")
        """
        script(self.site, code)
        server = serve(self.site)
        for name, (_, _, unit) in cases.items():
            with self.subTest(name):
                server.call("model_open", file=f"{name}.blend")
                self.assert_near(server.state("theirs")["bounds"]["min"], [-2 * unit] * 3)
                server.commit(box("ours", (40, 20, 10), (5, 0, 0)))
                self.assertIn("glb", str(server.call("model_export", file=f"{name}.glb")))
                seen = self.look(server, "result = seen()")
                self.assert_near(seen["max"], [45 / unit, 20 / unit, 10 / unit])

    def test_the_stated_accuracy_covers_what_blender_holds(self):
        server = serve(self.site)
        server.commit(box("far", (10, 10, 10)), turn("far", 33, (1, 2, 3)), move("far", [123456.789, 0, 0]))
        state = server.state("far")
        self.assertAlmostEqual(state["volume"], 1000, 9)
        code = """
            import numpy
            far = obj("far")
            result = max((numpy.array(far.matrix_world) @ (*it.co, 1))[0] for it in far.data.vertices) * 1000
        """
        error = abs(self.look(server, code) - state["bounds"]["max"][0])
        self.assertTrue(1e-4 < error <= state["accuracy"]["length"] < 0.01, (error, state["accuracy"]))

    def test_shears_mirrors_groups_and_instances_are_where_the_engine_says(self):
        server = serve(self.site)
        server.commit(
            box("leg", (10, 10, 10)),
            turn("leg", 45),
            step("scale_entity", target="leg", factors=[2, 1, 1], origin=[0, 0, 0]),
            step("create_component", targets=["leg"], name="one"),
            step("place_instance", definition="one", name="two", origin=[0, 0, 50]),
            step("group_entities", targets=["two"], name="rack"),
            turn("rack", 90, (0, 1, 0)),
            step("mirror_entity", target="rack", plane_point=[0, 0, 0], plane_normal=[1, 0, 0]),
            box("gone", (500, 500, 500)),
            step("group_entities", targets=["gone"], name="shed"),
            step("set_properties", target="shed", hidden=True),
        )
        seen, side = self.look(server, "result = seen()"), 0.01 * math.sqrt(2)
        self.assert_near([seen["volume"]], [4e-6])
        self.assert_near(seen["min"] + seen["max"], [-0.06, 0, -side, side, side, side])
        server.call("model_export", file="all.glb")
        self.assertEqual(len(gltf(self.site.root / "all.glb")["nodes"]), 2)


class Looks(Case):
    def test_names_that_blender_cannot_hold_come_back_whole(self):
        server = serve(self.site)
        names = ["é" * 100 + "a", "é" * 100 + "b", "x'); import os #"]
        server.commit(*map(box, names))
        server.call("model_save", file="named.blend")
        server.call("model_open", file="named.blend")
        self.assertEqual([it["name"] for it in server.objects()], names)

    def test_materials_and_cameras_are_blender_s_own(self):
        server = serve(self.site)
        (self.site.root / "oak.png").write_bytes(png([200, 100, 50]))
        texture = {"file": "oak.png", "width": 100, "height": 50}
        server.commit(
            box("a"),
            step("copy_entity", target="a", name="b", vector=[20, 0, 0]),
            step("set_material", name="red", color=[255, 0, 128]),
            step("set_material", name="oak", texture=texture),
            step("set_properties", target="a", material="red"),
            step("group_entities", targets=["b"], name="g"),
            step("set_properties", target="g", material="oak"),
            step("create_scene", name="front", camera={"eye": [0, -500, 0], "target": [0, 0, 0], "fov": 40}),
            step("set_camera", eye=[300, 0, 0], target=[0, 0, 0]),
        )
        recolor = step("set_material", name="oak", color=[1, 2, 3], clear=["texture"])
        self.assertTrue(server.commit(recolor, dry_run=True)["rollback"]["verified"])
        code = """
            front, (red, oak) = obj("front"), (obj(name).active_material for name in "ab")
            result = {
                "shared": obj("a").data == obj("b").data,
                "red": list(red.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value),
                "oak": [list(it.image.pixels) for it in oak.node_tree.nodes if it.type == "TEX_IMAGE"][0],
                "front": [*front.matrix_world @ Vector((0, 0, -0.5)), front.data.angle_y],
                "camera": list(bpy.context.scene.camera.location),
            }
        """
        found = self.look(server, code)
        self.assertTrue(found["shared"])
        self.assert_near(found["red"], [1, 0, 0.21586, 1], 1e-4)
        self.assert_near(found["oak"], [200 / 255, 100 / 255, 50 / 255, 1])
        self.assert_near(found["front"], [0, 0, 0, math.radians(40)])
        self.assert_near(found["camera"], [0.3, 0, 0])

        server.call("model_export", file="both.glb")
        file = gltf(self.site.root / "both.glb")
        self.assertEqual(sorted(node["name"] for node in file["nodes"]), ["a", "b"])
        self.assertEqual(sorted(material["name"] for material in file["materials"]), ["oak", "red"])
        self.assertEqual(len(file["images"]), 1)


class Recovery(Case):
    def test_a_dead_blender_is_rebuilt_with_everything_in_it(self):
        script(self.site, 'cube("theirs").modifiers.new("soft", "SUBSURF")', saves="theirs.blend")
        server = serve(self.site, doc="theirs.blend")
        server.commit(box("plate", (40, 20, 10)), hole("plate", [10, 10, 10], 6))
        before = server.context()
        self.crash(server)
        server.commit(move("plate", [0, 0, 5]), if_context=before)
        self.assertTrue(server.query("verify")["matches"])
        self.assertEqual(self.look(server, 'result = obj("theirs").modifiers.keys()'), ["soft"])

    def test_a_rollback_is_exact_and_leaves_nothing_behind(self):
        code = """
            theirs = cube("theirs", 0.1, at=(0.3, 0.1, 0.7))
            theirs.rotation_mode, theirs.rotation_quaternion = "QUATERNION", (0.8, 0, 0, 0.6)
            theirs.select_set(True)
            cube("other", 0.1)
            cube("shy").hide_set(True)
        """
        script(self.site, code, saves="theirs.blend")
        server = serve(self.site, doc="theirs.blend")
        server.commit(box("ours"), box("spare"))
        before = self.look(server, "result = everything()")
        steps = [
            move("theirs", [1e5, 0, 0]),
            turn("theirs", 20, (1, 1, 0)),
            step("scale_entity", target="theirs", factors=[2, 1, 1]),
            step("set_properties", target="theirs", name="renamed", material="new", hidden=True),
            step("set_camera", eye=[300, 0, 0], target=[0, 0, 0]),
            hole("other", [0, 0, 50], 10),
            hole("ours", [5, 5, 10], 2),
            step("create_component", targets=["ours", "shy", "renamed"], name="kit"),
            step("delete_entity", target="spare"),
            box("wrong") | {"expect": {"volume": 1}},
        ]
        receipt = server.refuses("validation_failed", *steps, if_context=server.context())
        self.assertEqual(receipt["error"]["step"], len(steps), receipt["error"])
        self.assertTrue(receipt["rollback"]["verified"])
        self.assertFalse(receipt["rollback"].get("rebuilt"))
        self.assertEqual(self.look(server, "result = everything()"), before)
