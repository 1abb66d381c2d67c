"""A person's own FreeCAD files, without a window."""

import math
import unittest
import zipfile

from client import box, move, step
from program import FLAGS, run_script, site_for

WORKSHOP = """
doc = App.newDocument()
sheet = doc.addObject("Spreadsheet::Sheet", "Sizes")
sheet.set("A1", "10 mm")
sheet.setAlias("A1", "height")
body = doc.addObject("PartDesign::Body", "Knob")
sketch = body.newObject("Sketcher::SketchObject", "Outline")
sketch.addGeometry(Part.Circle(Vector(0, 0, 0), Vector(0, 0, 1), 10))
sketch.addConstraint(Sketcher.Constraint("Radius", 0, 10))
pad = body.newObject("PartDesign::Pad", "Pad")
pad.Profile = sketch
pad.setExpression("Length", "Sizes.height")
doc.addObject("Part::Box", "Block").Placement = App.Placement(Vector(30, 0, 0), App.Rotation(Vector(1, 2, 3), 21))
slanted = doc.addObject("Part::Cut", "Slanted")
slanted.Base, slanted.Tool = doc.addObject("Part::Sphere"), doc.addObject("Part::Cylinder")
slanted.Tool.Placement = App.Placement(Vector(0.3, 0.1, 0), App.Rotation(Vector(3, 2, 1), 33))
rounded = doc.addObject("Part::Fillet", "Rounded")
rounded.Base, rounded.Edges = doc.addObject("Part::Box"), [(1, 1, 1)]
doc.addObject("Part::Refine", "Broken").Source = rounded
doc.recompute()
rounded.Edges = [(1, 50, 50)]
doc.recompute()
doc.saveAs("workshop.FCStd")
"""

# A harmless class that leaves a file when it is imported or given a document's data.
WITNESS = """
import pathlib
pathlib.Path({mark!r}).write_text("imported")
class Proxy:
    def dumps(self): return {{"teeth": 12}}
    def loads(self, state): pathlib.Path({mark!r}).write_text(repr(state))
    def execute(self, obj): obj.Shape = __import__("Part").makeBox(1, 2, 3)
"""


class OwnFiles(unittest.TestCase):
    def setUp(self):
        self.site = site_for(self)

    def opened(self, file):
        server = self.site.serve(*FLAGS)
        server.call("model_open", file=file)
        return server

    def rewrite(self, source, target, change, **more):
        with zipfile.ZipFile(self.site.root / source) as old, zipfile.ZipFile(self.site.root / target, "w") as new:
            for name in old.namelist():
                new.writestr(name, change(old.read(name).decode()) if name == "Document.xml" else old.read(name))
            for name, content in more.items():
                new.writestr(name, content)

    def test_a_persons_objects_are_listed_built_on_and_left_whole(self):
        run_script(self.site, WORKSHOP)
        server = self.opened("workshop.FCStd")
        listed = {it["name"]: server.state(it["persistent_id"]) for it in server.objects()}
        self.assertEqual(set(listed), {"Sizes", "Knob", "Block", "Slanted", "Broken"})
        self.assertEqual([name for name, it in listed.items() if it["native"].get("broken")], ["Broken"])
        self.assertIn("Rounded", listed["Broken"]["native"]["broken"])
        self.assertEqual(listed["Sizes"]["kind"], "foreign")

        opened = server.context()["revision"]

        # A document that was just opened has undo turned off, and a visibility is not undone by itself.
        for change in (move("Block", [1, 0, 0]), step("set_properties", target="Block", hidden=True)):
            rollback = server.commit(change, dry_run=True, if_context=server.context())["rollback"]
            self.assertEqual((rollback["verified"], rollback.get("rebuilt", False)), (True, False))
        hole = step("hole", target="Knob", at=[[0, 0, 10]], diameter=4)
        for options in ({"dry_run": True}, {}):
            receipt = server.commit(hole, box("new", origin=(0, 50, 0)), if_context=server.context(), **options)
            self.assertFalse((receipt["rollback"] or {}).get("rebuilt"))
        self.assertAlmostEqual(server.state("Knob")["volume"], 960 * math.pi, 5)
        drilled = server.context()["revision"]
        server.call("restore", to=opened, if_context=server.context())
        self.assertEqual(server.state("Knob"), listed["Knob"])
        server.call("restore", to=drilled, if_context=server.context())
        for name in ("Knob", "Block"):
            server.refuses("unsupported_object_type", step("delete_entity", target=name), if_context=server.context())

        seen = server.context()
        server.close()
        server = self.site.serve(*FLAGS, doc="workshop.FCStd")
        self.assertTrue(server.query("verify")["matches"])
        self.assertEqual(server.context(), seen)
        server.call("model_export", file="saved.FCStd")
        volume = run_script(
            self.site,
            """
            doc = App.openDocument("saved.FCStd")
            doc.Sizes.set("A1", "5 mm")
            doc.recompute()
            result = Part.getShape(doc.Solid).Volume
            """,
        )
        self.assertAlmostEqual(volume, 480 * math.pi, 5)

    def test_no_code_that_a_file_names_is_run_and_none_is_lost(self):
        mark = self.site.root / "ran.txt"
        folder = run_script(self.site, "result = App.getUserAppDataDir()")
        (module := self.site.home / folder / "Mod/gears/gears.py").parent.mkdir(parents=True)
        module.write_text(WITNESS.format(mark=str(mark)))
        run_script(
            self.site,
            """
            import gears
            doc = App.newDocument()
            doc.addObject("Part::FeaturePython", "Gear").Proxy = gears.Proxy()
            doc.recompute()
            doc.saveAs("gear.FCStd")
            """,
        )
        mark.unlink()
        self.rewrite("gear.FCStd", "typed.FCStd", lambda xml: xml.replace("Part::FeaturePython", "gears::Gear"))
        server = self.opened("gear.FCStd")
        self.assertAlmostEqual(server.state("Gear")["volume"], 6)
        server.commit(box("a", origin=(20, 0, 0)))
        server.call("model_export", file="saved.FCStd")
        server.fails("model_open_failed", "model_open", file="typed.FCStd")
        self.assertFalse(mark.exists())

        run_script(self.site, "App.openDocument('saved.FCStd')")
        self.assertEqual(mark.read_text(), "{'teeth': 12}")

    def test_an_edit_is_refused_if_a_scripted_object_would_be_left_out_of_date(self):
        run_script(
            self.site,
            """
            import Draft
            doc = App.newDocument()
            Draft.make_clone(doc.addObject("Part::Box", "Block")).Label = "Twin"
            doc.recompute()
            doc.saveAs("clone.FCStd")
            """,
        )
        server = self.opened("clone.FCStd")
        seen = server.context()
        refusal = server.refuses("unsupported_object_type", move("Block", [1, 0, 0]), if_context=seen)
        self.assertIn("Twin", refusal["error"]["message"])
        self.assertEqual(server.context(), seen)

    def test_a_file_that_cannot_be_opened_safely_is_refused_and_costs_nothing(self):
        run_script(
            self.site,
            """
            other, doc = App.newDocument(), App.newDocument()
            other.addObject("Part::Box", "Block")
            other.saveAs("other.FCStd")
            doc.saveAs("linked.FCStd")
            doc.addObject("App::Link").LinkedObject = other.Block
            doc.save()
            """,
        )
        whole = (self.site.root / "other.FCStd").read_bytes()
        (self.site.root / "short.FCStd").write_bytes(whole[: len(whole) // 2])
        self.rewrite("other.FCStd", "unknown.FCStd", lambda xml: xml.replace("Part::Box", "Part::Gizmo"))
        self.rewrite("other.FCStd", "outside.FCStd", lambda xml: xml, **{"../note.txt": ""})
        server = self.site.serve(*FLAGS)
        server.commit(box("kept"))
        for name in ("linked", "short", "unknown", "outside"):
            with self.subTest(name):
                server.fails("model_open_failed", "model_open", file=f"{name}.FCStd")
        server.commit(move("kept", [1, 0, 0]))
        self.assertTrue(server.query("verify")["matches"])

    def test_colours_and_views_survive_a_save(self):
        run_script(
            self.site,
            "doc = App.newDocument(); doc.addObject('Part::Box', 'Block'); doc.recompute(); doc.saveAs('bare.FCStd')",
        )
        look = '<ViewProvider name="Block" expanded="0"><Properties Count="0"></Properties></ViewProvider>'
        views = f'<Document><ViewProviderData Count="1">{look}</ViewProviderData><Camera settings="mine"/></Document>'
        self.rewrite(
            "bare.FCStd", "painted.FCStd", lambda xml: xml, **{"GuiDocument.xml": views, "ShapeAppearance": "red"}
        )
        server = self.opened("painted.FCStd")
        server.commit(box("a", origin=(20, 0, 0)))
        server.call("model_export", file="saved.FCStd")
        with zipfile.ZipFile(self.site.root / "saved.FCStd") as saved:
            self.assertEqual(saved.read("ShapeAppearance"), b"red")
            for kept in (look, '<Camera settings="mine"/>', 'Count="3"'):
                self.assertIn(kept, saved.read("GuiDocument.xml").decode())
