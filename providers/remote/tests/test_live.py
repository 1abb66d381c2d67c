"""The engine beside a person, in the program of program.py."""

import json
import math
import subprocess
import sys
import unittest

import program
from client import Site, box, end, move, step
from program import new_document, persons_object

AT_70 = [1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 70, 0]


class Person:
    def __init__(self, site, address_file):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = site.spawn(sys.executable, program.__file__, address_file, **pipes)
        self("look")

    def __call__(self, do, **given):
        print(json.dumps({"do": do, **given}), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def sees(self, window="Untitled"):
        return self("look")["windows"][window]

    def names(self, window="Untitled"):
        return sorted(thing["properties"]["name"] for thing in self.sees(window)["objects"])


class Live(unittest.TestCase):
    FLAGS = ("--provider-socket", "address.json")

    def setUp(self):
        self.site = Site(self)
        self.person = Person(self.site, "address.json")

    def serve(self, *flags, **options):
        return self.site.serve(*self.FLAGS, *flags, **options)

    def fault(self, name):
        (self.site.root / "faults").write_text(name)


class PersonsWork(Live):
    def setUp(self):
        super().setUp()
        self.server = self.serve()
        self.server.commit(box("a"))

    def test_their_objects_get_unused_ids_and_a_broken_one_blocks_nothing(self):
        self.server.commit(box("gone"))
        self.server.commit(step("delete_entity", target="gone"))
        self.person("add", thing=persons_object("pad"))
        self.person("add", thing=persons_object("sheet", None, native={"broken": "no view " * 500}))
        self.person("add", thing=persons_object("nonsense", (-1, 1, 1)))
        _, pad, sheet, nonsense = self.server.objects()
        self.assertEqual((pad["persistent_id"], pad["volume"], pad["native"]["foreign"]), (3, 8000, True))
        self.assertEqual((sheet["kind"], len(sheet["native"]["broken"])), ("foreign", 200))
        self.assertEqual(self.server.commit(box("b"))["affected"]["created"], [nonsense["persistent_id"] + 1])
        self.assertIn('"sheet"', self.server.call("model_export", file="all.3mf")["warning"])
        self.assertTrue(self.server.query("verify")["matches"])

    def test_a_rebuild_that_would_cross_their_edit_is_refused_and_one_beside_it_is_not(self):
        sides = [step("set_parameter", name=name, value=10) for name in ("theirs", "ours")]
        boxes = [step("create_box", name=name, dimensions=[name, 10, 10]) for name in ("theirs", "ours")]
        self.server.commit(*sides, *boxes)
        self.person("change", name="theirs", placement=AT_70)
        seen = self.server.state("theirs")["semantic_fingerprint"]
        wider = step("set_parameter", name="theirs", value=20)
        refusal = self.server.refuses("unsupported_geometry_action", wider, if_match={"theirs": seen})
        self.assertIn("recipe step 4 (outside_edit)", refusal["error"]["message"])
        self.server.refuses("invalid_argument", step("edit_step", step=4, suppressed=True))
        self.assertEqual(self.server.state("theirs")["semantic_fingerprint"], seen)
        self.server.commit(step("set_parameter", name="ours", value=20))
        self.assertEqual(self.server.state("ours")["volume"], 2000)

    def test_a_change_of_constraints_alone_makes_a_guard_stale(self):
        seen = self.server.state("a")["semantic_fingerprint"]
        self.person("change", name="a", native={"type": "Box", "state": "an expression"})
        refusal = self.server.refuses("stale_entity_state", move("a", [1, 0, 0]), if_match=seen)
        self.assertIn("host's own terms", refusal["error"]["message"])

    def test_an_undo_takes_one_transaction_back_and_is_an_outside_edit(self):
        context = self.server.commit(box("b"), move("a", [5, 0, 0]))["context"]
        self.person("undo")
        self.server.refuses("context_mismatch", box("c"), if_context=context)
        edit = next(entry for entry in self.server.history() if entry["kind"] == "outside_edit")
        self.assertIn('"b" (id 2) was deleted', edit["summary"])
        self.assertEqual(self.person.names(), ["a"])

    def test_a_step_that_breaks_their_object_is_rolled_back(self):
        self.person("add", thing=persons_object("fillet", needs="a"))
        refusal = self.server.refuses("validation_failed", step("delete_entity", target="a"))
        self.assertIn('would break "fillet"', refusal["error"]["message"])
        self.assertEqual((refusal["rollback"]["verified"], self.person.names()), (True, ["a", "fillet"]))

    def test_a_restore_never_undoes_their_work(self):
        self.person("change", name="a", placement=AT_70)
        after_edit = self.server.context()
        context = self.server.commit(move("a", [1, 0, 0]), if_context=after_edit)["context"]
        refusal = self.server.fails("stale_entity_state", "restore", to=1, if_context=context)
        self.assertIn("a person's work", refusal["error"]["message"])
        self.server.call("restore", to=after_edit["revision"])
        self.assertEqual(self.server.state("a")["bounds"]["min"], [0, 70, 0])

    def test_nor_does_it_after_a_shrink(self):
        self.server.call("checkpoint", name="early")
        self.person("change", name="a", placement=AT_70)
        self.server.commit(move("a", [1, 0, 0]), if_context=self.server.context())
        self.server.close()
        self.site.cli("shrink", "model.semloop", "--keep", "0")
        self.site.cli("verify", "model.semloop")
        self.serve().fails("stale_entity_state", "restore", to="early")

    def test_an_edit_that_they_undid_themselves_does_not_block_a_restore(self):
        self.person("change", name="a", placement=AT_70)
        self.server.context()
        self.person("undo")
        self.server.commit(move("a", [1, 0, 0]), if_context=self.server.context())
        self.server.call("restore", to=1)

    def test_a_restore_moves_their_object_back_but_never_makes_it_again(self):
        self.person("add", thing=persons_object("pad"))
        start = self.server.context()
        self.server.commit(move("pad", [0.1, 0, 0]), step("set_properties", target="pad", name="x"), if_context=start)
        self.server.call("restore", to=start["revision"])
        self.server.commit(step("delete_entity", target="pad"))
        self.server.fails("unsupported_object_type", "restore", to=start["revision"])

    def test_a_dialog_makes_the_host_busy_and_nothing_else(self):
        self.person("dialog", reason="a dialog is open")
        refusal = self.server.refuses("host_busy", box("b"), operation_id="once")
        self.assertEqual((refusal["error"]["retryable"], refusal["rollback"]), (True, None))
        self.assertIn("a dialog is open", self.server.call("object_list")["warning"])
        self.assertEqual(self.server.call("system_status")["result"]["status"], "waiting_for_host")
        self.person("dialog", reason=None)
        self.server.commit(box("b"), operation_id="once")

    def test_an_edit_between_the_guards_and_the_transaction_is_kept_and_guarded(self):
        self.person("on_begin", command={"do": "change", "name": "a", "placement": AT_70})
        self.server.refuses("host_busy", move("a", [1, 0, 0]))
        self.server.refuses("stale_entity_state", move("a", [1, 0, 0]))
        self.assertEqual(self.server.state("a")["bounds"]["min"], [0, 70, 0])


class Documents(Live):
    def test_what_was_there_at_the_first_look_needs_no_guard(self):
        self.person("add", thing=persons_object("pad"))
        self.serve().commit(move("pad", [1, 0, 0]))

    def test_work_stays_in_its_document_and_never_goes_to_another(self):
        server = self.serve()
        server.commit(box("a"))
        self.person("open", name="Other", document=new_document(persons_object("theirs")))
        context = server.commit(box("b"))["context"]
        self.person("close", name="Untitled")
        self.assertIn('"Other" is', server.refuses("context_mismatch", box("c"))["error"]["message"])
        self.assertEqual((server.context(), self.person.sees("Other")["objects"][0]["id"]), (context, None))
        server.call("model_open", file="other.semloop", create=True)
        server.commit(box("c"))
        self.assertEqual(self.person.names("Other"), ["c", "theirs"])

    def test_a_restarted_program_is_found_again_and_what_it_lost_is_said(self):
        server = self.serve()
        server.commit(box("saved"))
        saved = self.person.sees()
        server.commit(box("lost"))
        end(self.person.process)
        self.person = Person(self.site, "address.json")
        self.person("open", name="Untitled", document=saved)
        server.commit(box("new"))
        self.assertEqual(self.person.names(), ["new", "saved"])
        self.assertIn('"lost" (id 2) was deleted', server.history()[1]["summary"])

    def test_a_closed_program_is_no_quarantine(self):
        server = self.serve()
        server.commit(box("a"))
        end(self.person.process)
        self.assertIn("Start the host", server.refuses("provider_unavailable", box("b"))["error"]["hint"])
        reply = server.call("document_info")
        self.assertEqual((reply["result"]["quarantine"], "as last seen" in reply["warning"]), (None, True))

    def test_a_live_journal_is_refused_by_a_headless_host(self):
        headless = ("--provider-command", f"{sys.executable} {program.__file__}")
        self.serve().commit(box("a"))
        self.assertIn("Pass --live", self.site.cli("serve", "--doc", "model.semloop", *headless, status=1))

    def test_a_headless_journal_is_refused_by_a_live_host(self):
        server = self.site.serve("--provider-command", f"{sys.executable} {program.__file__}")
        server.commit(box("a"))
        server.close()
        self.assertIn("Leave out --live", self.serve().refuses("context_mismatch", box("b"))["error"]["hint"])

    def test_a_file_is_opened_in_the_program_and_saved_unless_it_changed(self):
        file = self.site.root / "part.boxes"
        file.write_text(json.dumps(new_document(persons_object("pad"))))
        server = self.serve()
        server.call("model_open", file="part.boxes")
        server.commit(box("a"))
        server.call("model_save")
        self.assertEqual((self.person.names("part.boxes"), self.person.names()), (["a", "pad"], []))
        self.assertEqual(len(json.loads(file.read_text())["objects"]), 2)
        file.write_text("theirs")
        server.fails("model_save_failed", "model_save", overwrite=True)
        self.assertEqual(file.read_text(), "theirs")

    def test_the_cdt_tools_reach_the_hosts_files_and_exports(self):
        server = self.serve("--tools", "cdt")
        self.person("add", thing=persons_object("pad"))
        server.fails("model_save_failed", "model_save")
        server.call("model_save_as", file="house.boxes")
        self.assertEqual((server.call("document_info")["title"], self.person.names("house.boxes")), ("house", ["pad"]))
        self.assertEqual(server.call("model_save")["result"]["file"], "house.boxes")
        self.assertIn("house.boxes", [row["file"] for row in server.call("model_list")["result"]["models"]])
        server.call("model_export", file="house.kmz", format="kmz")
        self.assertIn(b"from the host", (self.site.root / "house.kmz").read_bytes())
        end(self.person.process)
        server.fails("live_bridge_unavailable", "document_info")
        self.assertEqual(server.call("system_status")["bridge"], {"connected": False})


class Tables(Live):
    SCENE = step("create_scene", name="Front", camera={"eye": [0, -90, 0], "target": [0, 0, 0]})
    FAILS = move("nothing", [1, 0, 0])

    def test_rows_reach_the_host_and_the_persons_come_back(self):
        server = self.serve()
        server.commit(step("set_material", name="oak", color=[1, 2, 3], density=700), self.SCENE)
        server.commit(box("a"), step("set_properties", target="a", tag="undeclared"))
        tables, context = self.person.sees()["tables"], server.context()
        self.assertEqual((tables["materials"]["oak"]["color"], list(tables["scenes"])), ([1, 2, 3], ["Front"]))
        self.person("set_table", camera={**program.CAMERA, "eye": [0, -7, 0]})
        self.assertEqual((server.query("camera")["eye"], server.context()), ([0, -7, 0], context))
        self.person("set_table", materials={"oak": {"color": [9, 9, 9]}, "theirs": {"color": [4, 5, 6]}})
        oak, theirs = server.query("materials")["materials"]
        self.assertEqual((oak["color"], oak["density"], theirs["color"]), ([9, 9, 9], 700, [4, 5, 6]))
        server.fails("stale_entity_state", "restore", to=context["revision"])
        server.commit(step("remove_material", name="oak"))
        self.assertEqual(list(self.person.sees()["tables"]["materials"]), ["theirs"])

    def test_a_persons_texture_is_not_dropped(self):
        self.person("set_table", materials={"oak": {"color": [9, 9, 9], "texture": {"width": 5, "height": 5}}})
        self.serve().refuses("unsupported_object_type", step("set_material", name="oak", density=700))
        self.assertEqual(self.person.sees()["tables"]["materials"]["oak"]["texture"]["width"], 5)

    def test_a_row_that_the_host_did_not_take_fails_the_step(self):
        self.fault("ignores_scenes")
        self.assertTrue(self.serve().refuses("validation_failed", self.SCENE)["rollback"]["verified"])

    def test_a_row_that_outlives_an_abort_quarantines_and_recovery_spares_the_persons_objects(self):
        server = self.serve()
        self.assertTrue(server.refuses("object_not_found", self.SCENE, self.FAILS)["rollback"]["verified"])
        server.commit(box("a"))
        self.fault("keeps_scenes")
        self.assertFalse(server.refuses("object_not_found", self.SCENE, self.FAILS)["rollback"]["verified"])
        server.refuses("quarantined", box("b"))
        self.person("add", thing=persons_object("pad"))
        server.call("recover", mode="rebuild")
        server.commit(box("b"))
        self.assertEqual(self.person.names(), ["a", "b", "pad"])


class HostParameters(Live):
    def setUp(self):
        super().setUp()
        parameters = {
            "width": {"value": 20, "kind": "length", "expression": "20 mm"},
            "length": {"value": 40, "kind": "length", "expression": "2 * width"},
            "tilt": {"value": math.pi / 2, "kind": "angle"},
        }
        self.person("set_table", parameters=parameters)
        self.person("add", thing=persons_object("pad", length="length"))
        self.server = self.serve()

    def values(self):
        return {row["name"]: row["value"] for row in self.server.query("parameters")["parameters"]}

    def test_the_host_recomputes_and_a_restore_has_it_go_back(self):
        self.assertEqual(self.values(), {"length": 40, "tilt": 90, "width": 20})
        start = self.server.commit(box("a"))["context"]
        wider = {**step("set_parameter", name="width", value="1 in"), "expect": {"volume": 50.8 * 200}}
        receipt = self.server.commit(step("set_parameter", name="tilt", value=45), wider)
        self.assertEqual(receipt["affected"]["modified"], [1])
        self.assertEqual(self.values(), {"length": 50.8, "tilt": 45, "width": 25.4})
        self.assertAlmostEqual(self.person.sees()["tables"]["parameters"]["tilt"]["value"], math.pi / 4)
        self.assertEqual(self.server.context(), receipt["context"])
        self.server.call("restore", to=start["revision"])
        self.assertEqual((self.server.state("pad")["volume"], self.values()["tilt"]), (8000, 90))
        self.assertEqual(self.person.sees()["tables"]["parameters"]["width"]["expression"], "20 mm")
        self.site.cli("verify", "model.semloop")

    def test_a_value_that_is_wrong_for_the_design_is_rolled_back(self):
        wider = step("set_parameter", name="width", value=30)
        for kind, *steps in (
            ("validation_failed", step("set_parameter", name="width", value=-1)),
            ("validation_failed", {**wider, "expect": {"volume": 8000}}),
            ("locked_object", step("set_properties", target="pad", locked=True), wider),
            ("rule_violated", step("set_rule", name="r", kind="envelope", min=[0, 0, 0], max=[50, 50, 50]), wider),
        ):
            self.assertTrue(self.server.refuses(kind, *steps)["rollback"]["verified"])
        self.server.refuses("invalid_argument", step("set_parameter", name="width", value="30 deg"))
        self.assertEqual((self.values()["width"], self.server.state("pad")["volume"]), (20, 8000))

    def test_what_a_person_changed_needs_a_guard_here_too(self):
        self.server.context()
        self.person("change", name="pad", placement=AT_70)
        wider = step("set_parameter", name="width", value=30)
        self.server.refuses("stale_entity_state", wider)
        self.server.commit(wider, if_context=self.server.context())


class Trials(Live):
    def test_scenarios_run_in_a_scratch_document_and_count_what_a_double_lacks(self):
        self.person("add", thing=persons_object("pad"))
        before = self.person.sees()
        self.assertRegex(self.site.cli("conform", *self.FLAGS, "--filter", "history/"), r"[1-9]\d* passed, 0 failed")
        self.fault("lacks_plates")
        report = self.site.cli("conform", *self.FLAGS, "--filter", "transactions/")
        self.assertRegex(report, r"[1-9]\d* skipped: not in this double: plates")
        self.serve().commit(step("set_tag", name="after"))
        self.assertEqual((self.person.names(), self.person("look")["has_scratch"]), (["pad"], False))
        self.assertEqual(self.person.sees()["undo"][:-1], before["undo"])

    def test_a_failed_probe_stops_mutations_until_the_doctor_passes(self):
        server = self.serve()
        server.commit(box("a"))
        self.fault("probe")
        self.assertIn("FAIL  undo", self.site.cli("doctor", *self.FLAGS, status=1))
        self.assertIn("probe", server.refuses("unsupported_geometry_action", box("b"))["error"]["message"])
        self.assertEqual(len(server.objects()), 1)
        self.fault("")
        self.assertIn("ok    checked rollback", self.site.cli("doctor", *self.FLAGS))
        server.commit(box("b"))

    def test_a_support_bundle_has_probes_and_logs_but_no_token_or_model(self):
        token = json.loads((self.site.root / "address.json").read_text())["token"]
        self.serve().commit(box("secret-part"))
        self.site.cli("doctor", *self.FLAGS)
        with (self.site.root / "address.log").open("a") as log:
            print(f"a careless bridge logs {token}", file=log)
        self.site.cli("support-bundle", *self.FLAGS)
        bundle = (self.site.root / "semloop-support.json").read_text()
        for phrase in ("checked rollback", "an engine connected", "careless bridge logs [hidden]"):
            self.assertIn(phrase, bundle)
        self.assertNotRegex(bundle, f"{token}|secret-part")
        self.site.cli("support-bundle", status=1)

    def test_capabilities_say_that_a_bridge_was_not_run_in_its_host(self):
        self.assertIn("has not been run in its host", self.serve().call("system_capabilities")["result"]["caveat"])


class BuiltInProvider(unittest.TestCase):
    """The program answers to Blender's name, so that `--live` finds it."""

    def setUp(self):
        self.site = Site(self, PROGRAM_NAME="blender")

    def start(self):
        return Person(self.site, self.site.address_file("blender"))

    def test_the_server_starts_without_the_program_and_says_how_to_start_it(self):
        server = self.site.serve("--provider", "blender", "--live", doc=None)
        self.assertTrue(server.request("tools/list", {})["tools"])
        for receipt in server.refuses("provider_unavailable", box("a")), server.attempt("object_list"):
            self.assertIn("host install blender", receipt["error"]["hint"])
        person = self.start()
        server.commit(box("a"))
        self.assertEqual(person.names(), ["a"])

    def test_without_a_doc_each_of_the_programs_documents_has_its_own_journal(self):
        self.site.cli("serve", "--live", status=1)
        person = self.start()

        def revision_after(*steps):
            server = self.site.serve("--live", doc=None)
            revision = server.commit(*steps)["context"]["revision"]
            server.close()
            return revision.split("-")[0]

        self.assertEqual([revision_after(box("a")), revision_after(box("b"))], ["1", "2"])
        person("open", name="Other")
        self.assertEqual(revision_after(box("c")), "1")
        self.assertEqual((person.names(), person.names("Other")), (["a", "b"], ["c"]))
