"""mapbox classes, init and doctor."""

import json
import os
import re
from pathlib import Path

from support.case import NOT_ACCEPTED, content, make
from support.commands import CommandTest
from support.host import ABI_REFER, BINARY, TOOLS, landlock_abi, namespaces_work, view_expected

SKIPPED = 77


class Classes(CommandTest):
    def test_each_class_is_listed_with_parameters_that_run_takes(self):
        listed = re.findall(r"^(\w+)\((.*)\)\n  \S", self.answer("classes"), re.M)
        self.assertEqual(len(listed), 15)
        for name, parameters in listed:
            commas = "," * parameters.count(",")
            self.answer("explain", "-t", f"{name}({commas})", "true")
            self.assertIn("too many",
                          self.complaint("explain", "-t", f"{name}({commas},a)", "true"))
            grants = " ".join(re.findall(r"^    .*", self.answer("classes", name), re.M))
            for parameter in re.findall(r"\w+", parameters):
                self.assertRegex(grants, rf"\b{parameter}\b")

    def test_one_class(self):
        output = self.answer("classes", "Reader(%a)")
        self.assertIn("    may read: files, $_PUBLIC_FILES\n", output)
        self.assertNotIn("write", output)
        self.assertIn("may read and write: outfiles", self.answer("classes", "transformer"))
        self.assertIn("did you mean 'reader'", self.complaint("classes", "raeder"))

    def test_colour(self):
        self.assertColourOnlyOnATerminal("classes", "editor")


class Init(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.mapcap = self.home / ".mapcap"

    def test_the_new_file_changes_nothing(self):
        make("app/tool", text="#!/bin/sh\n# MAP-Type: reader(/srv)\n", mode=0o755)
        before = self.answer("explain", "gzip", "a")
        self.assertIn(str(self.mapcap), self.answer("init"))
        self.assertEqual(self.answer("explain", "gzip", "a"), before)
        self.assertNotStarted(NOT_ACCEPTED, "app/tool")
        self.assertEqual(self.answer("lint", self.mapcap), "")

    def test_its_examples_work(self):
        self.answer("init")
        make(self.mapcap, text=re.sub(r"^#(?=\w)", "", content(self.mapcap), flags=re.M))
        make(self.home / "bin/count-words", text='#!/bin/sh\nread a <"$1"; echo $a\n', mode=0o755)
        make("words")
        self.assertEqual(self.answer("lint", self.mapcap), "")
        self.assertEqual(self.output(self.home / "bin/count-words", "words"), "words\n")

    def test_it_never_overwrites_or_follows_a_link(self):
        make(self.mapcap, text="mine")
        self.assertIn("already exists", self.complaint("init"))
        self.assertEqual(content(self.mapcap), "mine")
        self.mapcap.unlink()
        self.mapcap.symlink_to(self.work / "elsewhere")
        self.assertIn("already exists", self.complaint("init"))
        self.assertEqual(os.listdir(self.work), [])

    def test_mistakes(self):
        self.assertIn("usage:", self.complaint("init", "--force"))
        self.assertIn("No such file", self.complaint("init", env={"HOME": f"{self.home}/absent"}))
        self.assertFalse(self.mapcap.exists())
        self.assertIn("MAPBOX_MAPCAP", self.ask("init", env=self.env | {"MAPBOX_MAPCAP": "/a"})[2])


class Doctor(CommandTest):
    def on_host(self, traits: str, *words: str) -> tuple[int, str, str]:
        result = self.launch([TOOLS / "hostile-host", traits, BINARY, *words],
                             env=self.env | {"MAPBOX_STATS": "1"}).finish()
        if result[0] == SKIPPED:
            self.skipTest(f"this machine cannot play a host with {traits}")
        return result

    def test_this_machine(self):
        facts = json.loads(self.answer("doctor", "--json"))
        self.assertEqual((facts["kernel"], facts["landlock_abi"], facts["namespaces"]["works"],
                          facts["engine"], facts["advice"] == []),
                         (os.uname().release, landlock_abi(), namespaces_work(),
                          "view" if view_expected() else "trace", view_expected()))
        self.assertRegex(self.answer("doctor"), rf"(?m)^Engine +{facts['mechanism']},")

    def test_it_names_what_a_host_lacks_and_the_engine_that_a_run_gets(self):
        for traits, lack, advice in (("no-namespaces", "Namespaces", "seccomp filter|AppArmor"),
                                     ("no-mounts", "Namespaces", "seccomp filter|AppArmor"),
                                     ("no-landlock", "Landlock", "Landlock ABI 2"),
                                     ("landlock=1", "Landlock", "Landlock ABI 2")):
            with self.subTest(traits):
                status, output, _ = self.on_host(traits, "doctor")
                self.assertEqual(status, 0)
                self.assertRegex(output, rf"(?m)^{lack} +no: ")
                facts = json.loads(self.on_host(traits, "doctor", "--json")[1])
                self.assertRegex(" ".join(facts["advice"]), advice)
                self.assertEqual(facts["engine"], "trace")
                self.assertRegex(self.on_host(traits, "run", "-t", "filter()", "true")[2],
                                 "walls=(floor|none)")

    def test_the_rule_that_it_suggests_spares_the_monitor(self):
        if landlock_abi() < ABI_REFER:
            self.skipTest("the kernel has no Landlock")
        advice = re.search("--rule '.*'", self.on_host("no-namespaces", "doctor")[1])[0]
        make(*(f"dir/{number}" for number in range(100)))
        stops = [int(re.search(r"stops=(\d+)", self.on_host(
            "no-namespaces", "run", *rule, "-t", "reader(%a)", "grep", "-r", "x", "dir")[2])[1])
            for rule in ([], self.pasted(advice))]
        self.assertLess(stops[1], stops[0] - 100)

    def test_where_nothing_can_be_confined(self):
        top = Path(BINARY).parents[Path(BINARY).parent.name == "bin"]
        status, output, _ = self.mapbox("-t", "filter()", top / "libexec/mapbox/mapbox-inspect",
                                        "doctor", "--json")
        facts = json.loads(output)
        self.assertEqual((status, facts["engine"], facts["ptrace"]["works"]), (125, None, False))

    def test_mistakes_and_colour(self):
        self.assertIn("usage:", self.complaint("doctor", "--fix"))
        self.assertColourOnlyOnATerminal("doctor")
