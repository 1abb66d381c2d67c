"""What is installed, and whether it keeps to SketchUp's API."""

import os
import re
import shutil
import subprocess
import unittest
import zipfile

from client import Site
from harness import FLAGS, TESTS, ruby

EXTENSION = TESTS.parent / "extension"


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def check(script, folder):
    done = subprocess.run([ruby(), TESTS / script, folder], capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


class Package(unittest.TestCase):
    def test_the_rbz_is_the_extension_and_the_same_for_everyone(self):
        first, second = Site(self), Site(self, TZ="Asia/Tokyo")
        for site in (first, first, second):
            site.cli("host", "install", "sketchup", "--rbz", "semloop.rbz")
        self.assertEqual((first.root / "semloop.rbz").read_bytes(), (second.root / "semloop.rbz").read_bytes())
        with zipfile.ZipFile(first.root / "semloop.rbz") as archive:
            self.assertEqual({name: archive.read(name) for name in archive.namelist()}, files_in(EXTENSION))
            self.assertEqual({name.split("/")[0] for name in archive.namelist()}, {"semloop.rb", "semloop"})
            self.assertEqual({entry.date_time for entry in archive.infolist()}, {(1980, 1, 1, 0, 0, 0)})

    def test_the_rbz_replaces_no_other_file(self):
        site = Site(self)
        (site.root / "theirs.rbz").write_text("theirs")
        site.cli("host", "install", "sketchup", "--rbz", "theirs.rbz", status=1)
        self.assertEqual(files_in(site.root), {"theirs.rbz": b"theirs"})

    def test_uninstall_removes_only_what_install_put_there(self):
        site = Site(self)
        (site.root / "theirs.rb").write_text("theirs")
        self.assertIn("never been run in SketchUp", site.cli("host", "install", "sketchup", "--into", "."))
        self.assertLessEqual(files_in(EXTENSION).items(), files_in(site.root).items())
        (site.root / "semloop/notes.txt").write_text("notes")
        site.cli("host", "uninstall", "sketchup", "--into", ".")
        self.assertEqual(files_in(site.root), {"theirs.rb": b"theirs", "semloop/notes.txt": b"notes"})

    def test_the_capabilities_say_that_it_has_not_been_run_in_sketchup(self):
        report = Site(self).cli("audit", *FLAGS)
        self.assertRegex(report, "(not|never) been run")
        self.assertIn("semloop doctor", report)


class Api(unittest.TestCase):
    def test_the_extension_names_only_listed_members(self):
        self.assertEqual(check("check_calls.rb", EXTENSION), (0, ""))

    def test_a_call_that_is_not_listed_is_found_without_running_it(self):
        copy = shutil.copytree(EXTENSION, Site(self).root / "copy")
        (copy / "extra.rb").write_text("def never(face)\n  face.pushpull(1)\nend\n")
        self.assertEqual(check("check_calls.rb", copy), (1, "not in api.txt: pushpull\n"))

    def test_the_extension_keeps_the_vendors_rules_and_knows_nothing_of_the_double(self):
        forbidden = r"\$\w|\bexit\b|Thread|require '(securerandom|openssl|net/)|^class |^module (?!Semloop)|\._|Double"
        for name, text in files_in(EXTENSION).items():
            self.assertIsNone(re.search(forbidden, text.decode(), re.MULTILINE), name)

    @unittest.skipUnless("SEMLOOP_SKETCHUP_STUBS" in os.environ, "needs a clone of the vendor's stubs")
    def test_the_list_agrees_with_the_vendors_stubs(self):
        status, report = check("check_api.rb", os.environ["SEMLOOP_SKETCHUP_STUBS"])
        self.assertEqual(status, 0, report)
