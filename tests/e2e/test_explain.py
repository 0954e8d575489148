"""mapbox explain tells the truth about a run, and does nothing. So does a refusal's advice."""

import json
import re
from pathlib import Path

from support.case import NO_PROGRAM, NOT_ACCEPTED, OWN_ERROR, content, make, tree
from support.commands import CommandTest
from support.host import BINARY, ENGINE, TOOLS, view_expected


class Explaining(CommandTest):
    def text(self, *words: str | Path) -> str:
        return self.answer("explain", "--engine", ENGINE, *words)

    def facts(self, *words: str | Path, **options) -> dict:
        return json.loads(self.answer("explain", "--engine", ENGINE, "--json", *words, **options))

    def assertQuotes(self, source: dict) -> None:
        self.assertEqual(content(source["file"]).splitlines()[source["line"] - 1], source["text"])


class Explain(Explaining):
    def test_it_runs_nothing_and_makes_nothing(self):
        make("in")
        before = tree(self.root)
        for words in (["-t", "transformer(,%a)", "touch", "made"], ["gzip", "in"],
                      ["-t", "maintainer(%h)", "true"], ["--audit=log", "cat", "in"]):
            self.text(*words)
            self.facts(*words)
            self.ask("why", "write", "made", *words)
        self.assertEqual(tree(self.root), before)

    def test_the_label_the_entry_and_the_box(self):
        make(self.home / "my.box", text="params files\n\npath allow read $files\n")
        make(self.home / ".mapcap", text="# mine\nreader(%a1)\t~/my.box\nprogram cat reader(%a1)\n")
        text = self.text("cat", "one", "two")
        for pattern in ("^Program +/usr/bin/cat$", r"^Type +reader\(%a1\)$",
                        f"^From +{self.home}/.mapcap:3$",
                        rf"^Accepted +{self.home}/.mapcap:2\n +reader\(%a1\) ~/my.box$",
                        f"^Box +{self.home}/my.box$",
                        rf"^  may read  \(my.box:3\)\n +{self.work}/one$"):
            self.assertRegex(text, f"(?m){pattern}")

    def test_a_claim_is_traced_to_its_line(self):
        make("app/tool", text="#!/bin/sh\n# A tool.\n# MAP-Type: reader(%a)\n", mode=0o755)
        facts = self.facts("app/tool")
        self.assertEqual((facts["type"], facts["class"], facts["label"]["line"]),
                         ("reader(%a)", "reader", 3))
        self.assertQuotes(facts["label"])
        self.assertQuotes(facts["entry"])

    def test_every_rule_quotes_its_line_and_is_in_the_text(self):
        words = ["-t", "browser(%c,,*.example.com,443)", "cat"]
        text = self.text(*words)
        from_files = [rule for rule in self.facts(*words)["rules"] if rule["source"]["file"]]
        self.assertGreater(len(from_files), 20)
        for rule in from_files:
            self.assertQuotes(rule["source"])
            self.assertIn(f"  {rule['meaning']}  ({Path(rule['source']['file']).name}:", text)

    def test_each_kind_of_line(self):
        make("dir/", "real")
        here = self.work
        lines = {"path allow read,write dir": ("path", True, f"{here}/dir", None),
                 "path deny write dir/*.key": ("path", False, f"{here}/dir/*.key", None),
                 "rename alias real": ("rename", True, f"{here}/alias", f"{here}/real"),
                 "connect allow tcp 127.0.0.0/8:[80-90]":
                     ("connect", True, "127.0.0.0/8:[80-90]", None),
                 "connect deny udp [::1]:53": ("connect", False, "[::1]:53", None),
                 "accept allow tcp *:8080": ("accept", True, "*:8080", None),
                 f"connect allow unix {here}/socket": ("unix", True, f"{here}/socket", None),
                 "connect allow display": ("display", True, None, None),
                 "childbox filter": ("childbox", True, "filter", None),
                 "putenv A=b": ("putenv", True, "A", "b")}
        box = self.box(*lines, "umask 027")
        facts, text = self.facts(*box, "cat"), self.text(*box, "cat")
        self.assertEqual((facts["type"], facts["entry"], facts["umask"]), (None, None, "027"))
        for number, wanted in enumerate(lines.values(), 1):
            self.assertIn(wanted, [(rule["kind"], rule["allow"], rule["target"], rule["value"])
                                   for rule in facts["rules"] if rule["source"]["file"] == box[1]
                                   and rule["source"]["line"] == number])
            self.assertIn(f"(0.box:{number})", text)
        self.assertRegex(text, r"may not write  \(0.box:2\)")

    def test_a_dropped_grant_is_no_grant(self):
        words = ["-t", "transformer(,%a)", "touch", "/etc/new"]
        facts = self.facts(*words)
        self.assertNotIn("/etc/new", [rule["target"] for rule in facts["rules"]
                                      if "write" in rule["rights"]])
        self.assertIn(facts["dropped"][0], self.mapbox(*words)[2])
        self.assertIn(facts["dropped"][0], self.text(*words))

    def test_names_stay_text(self):
        name = "a\x1b[31m\n\udcffé b"
        make(name)
        self.assertIn(f"{self.work}/a\x1b[31m\n\\xffé b",
                      [rule["target"] for rule in self.facts("cat", name)["rules"]])
        shown = re.search(r"^ +(\$'.*')$", self.text("cat", name), re.M)[1]
        self.assertEqual(self.pasted(shown), [f"{self.work}/{name}"])

    def test_json_after_the_program_is_the_programs(self):
        self.assertRegex(self.text("-t", "filter()", "cat", "--json"), "^Program")
        self.assertRegex(self.complaint("explain", "-r", "--json", "cat"), "--rule")

    def test_it_refuses_what_run_refuses(self):
        make("tool", text="#!/bin/sh\n", mode=0o755)
        for status, words in ((NOT_ACCEPTED, ["./tool"]), (NO_PROGRAM, ["./absent"]),
                              (OWN_ERROR, ["-t", "raeder()", "cat"])):
            self.assertEqual(self.complaint("explain", *words, status=status),
                             self.assertNotStarted(status, *words))
        self.assertIn("usage:", self.complaint("explain", "--json"))

    def test_it_foresees_a_run_that_would_not_start(self):
        for rule in ("limit instructions 9", "limit time 9s"):
            with self.subTest(rule):
                words = ["-t", "filter()", "-r", rule, "true"]
                starts = self.mapbox(*words)[0] == 0
                self.assertEqual(self.facts(*words)["obstacle"] is None, starts)
                self.assertEqual(self.ask("why", "read", "/usr", *words)[0] == 0, starts)

    def test_colour(self):
        self.assertColourOnlyOnATerminal("explain", "-t", "filter()", "cat")
        self.assertNotIn("\x1b", self.on_terminal("explain", "--json", "-t", "filter()", "cat"))


class Rules(Explaining):
    def test_a_rule_without_its_first_word(self):
        for verdict in ("allow", "deny"):
            status, _, errors = self.mapbox("-t", "filter()", "-r", f"{verdict} read FILE", "true")
            self.assertEqual(status, OWN_ERROR)
            advice = errors.split("write: ")[1].strip()
            self.assertEqual(advice, f"path {verdict} read FILE")
            self.assertEqual(self.output("-t", "filter()", "-r", advice, "true"), "")


class Mechanisms(Explaining):
    def test_they_are_those_of_a_real_run(self):
        make("dir/a")
        for host in ([], [TOOLS / "hostile-host", "no-namespaces"],
                     [TOOLS / "hostile-host", "no-namespaces,no-landlock"]):
            for rules in ([], ["path allow read dir", "path deny read dir/a"]):
                with self.subTest(host=host, rules=rules):
                    words = ["--engine", ENGINE, *self.box(*rules), "true"]
                    told = self.launch([*host, BINARY, "explain", "--json", *words]).finish()
                    walls = json.loads(told[1])["walls"]
                    ran = self.launch([*host, BINARY, "run", *words],
                                      env=self.env | {"MAPBOX_STATS": "1"}).finish()
                    best = next((name for name in ("view", "floor") if walls[name]["used"]), "none")
                    self.assertIn(f" walls={best} ", ran[2])
                    for wall in walls.values():
                        self.assertEqual((bool(wall["enforces"]), wall["reason"] is None),
                                         (wall["used"], wall["used"]))

    def test_their_names(self):
        words = ("-t", "filter()", "cat")
        section = self.text(*words).split("\nEnforcement\n")[1]
        self.assertEqual(re.findall(r"(?m)^  (\w+)", section),
                         ["seccomp", "view", "Landlock", "monitor"])
        self.assertEqual(list(self.facts(*words)["walls"]), ["filter", "view", "floor", "monitor"])

    def test_the_engine(self):
        words = ("-t", "filter()", "cat")
        self.assertEqual(self.facts(*words)["engine"], "view" if view_expected() else "trace")
        self.assertEqual(self.facts("--audit", *words)["engine"], "trace")


class NoLabel(CommandTest):
    def advice(self, *argv: str) -> tuple[list[str], list[str], list[str]]:
        errors = self.assertNotStarted(NOT_ACCEPTED, *argv)
        run, learn = (self.pasted(re.search(f"mapbox {name} (.*)", errors)[1])
                      for name in ("run", "learn"))
        return run, learn, re.findall(r"^ +((?:include|program) .*)", errors, re.M)

    def test_the_likely_type(self):
        make("in", "old.txt")
        make("tool", text="#!/bin/sh\n", mode=0o755)
        for arguments, wanted in (("", "filter()"), ("-v word", "filter()"),
                                  ("-v in", "reader(%a)"), ("in old.txt", "reader(%a)"),
                                  ("in word", "reader(%a)"), ("in new.txt", "transformer(%a,%l)"),
                                  ("-o new in", "transformer(%a,%o)"),
                                  ("http://127.0.0.1:8080/", "netclient(%H,%P)")):
            argv = ["./tool", *arguments.split()]
            self.assertEqual(self.advice(*argv)[:2], (["--type", wanted, *argv], ["--", *argv]))

    def test_the_advice_works_when_pasted(self):
        tool, source = "./it's a, $tool (1)*;\xa0 ", "in `x` \n"
        make(source, text="data\n")
        make(tool, text='#!/bin/sh\nread line <"$1"; echo "$line" >"$2"\n', mode=0o755)
        run, _, lines = self.advice(tool, source, "first.txt")
        self.output(*run)
        make(self.home / ".mapcap", text="\n".join(lines))
        self.output(tool, source, "second.txt")
        self.assertEqual((content("first.txt"), content("second.txt")), ("data\n", "data\n"))

    def test_a_long_command_is_not_cut_in_the_middle(self):
        make("tool", text="#!/bin/sh\n", mode=0o755)
        self.assertEqual(self.advice("./tool", *["a b"] * 2000)[1], ["--", "./tool", "..."])
