"""`path deny ... except ...`: an exception narrows its own line, and allows nothing."""

import errno
import json
import os

from support.case import BINARY, NO_GAIN, NOT_MADE, REFUSED, BoxTest, content, make

ALL = "path allow read,write top"
SECRETS = "path deny stat top/**/.env* except top/**/.env.example"


class ExceptTest(BoxTest):
    def setUp(self) -> None:
        super().setUp()
        make("top/.env", "top/.env.example", "top/sub/.env", "top/sub/.env.example",
             "top/sub/deep/public", "top/sub/deep/secret")

    def options(self, *rules: str) -> list[str]:
        return ["-t", "filter()", *(word for rule in rules for word in ("--rule", rule))]

    def boxed(self, *rules: str):
        return self.agent_with(self.options(*rules))

    def ask(self, *words: str) -> tuple[int, str, str]:
        return self.launch([BINARY, *words]).finish()


class Verdicts(ExceptTest):
    def test_in_either_order(self):
        for box in (self.boxed(ALL, SECRETS), self.boxed(SECRETS, ALL)):
            self.assertAbsent(box, "top/.env", "top/sub/.env")
            self.assertEqual(box.read("top/sub/.env.example"), "top/sub/.env.example")
            self.assertEqual(box.names("top"), [".env.example", "sub"])

    def test_it_needs_an_allow(self):
        box = self.boxed("path allow read top/sub", SECRETS)
        self.assertAbsent(box, "top/.env.example")
        self.assertEqual(box.read("top/sub/.env.example"), "top/sub/.env.example")

    def test_another_deny_still_wins(self):
        box = self.boxed(ALL, "path deny stat top/.env.example", SECRETS)
        self.assertAbsent(box, "top/.env.example")
        self.assertEqual(box.read("top/sub/.env.example"), "top/sub/.env.example")

    def test_the_way_to_an_exception_is_open_but_not_listed(self):
        for rights in ("stat", "read,write"):
            box = self.boxed(ALL, f"path deny {rights} top/sub except top/sub/deep/public")
            box.write("top/sub/deep/public", rights)
            self.assertEqual(content("top/sub/deep/public"), rights)
            self.assertAbsent(box, "top/sub/deep/secret", "top/sub/.env")
            self.assertFails(errno.EACCES, box.names, "top/sub")
            self.assertFails(NOT_MADE, box.write, "top/sub/new", "x")
            self.assertFails(REFUSED, box.rename, "top/sub", "top/moved")

    def test_a_link_does_not_widen_it(self):
        os.remove("top/.env.example")
        os.symlink(".env", "top/.env.example")
        box = self.boxed(ALL, "path deny stat top/.env* except top/.env.example")
        self.assertEqual(box.readlink("top/.env.example"), ".env")
        self.assertFails(errno.ENOENT, box.read, "top/.env.example")

    def test_both_names_may_start_with_the_same_link(self):
        os.symlink("top", "link")
        box = self.boxed(ALL, "path deny stat link/.env* except link/.env.example")
        self.assertAbsent(box, "top/.env")
        self.assertEqual(box.read("top/.env.example"), "top/.env.example")

    def test_nothing_moves_into_an_exception_to_be_read(self):
        make("top/sub/other/public")
        box = self.boxed(ALL, "path deny read top/sub except top/sub/new/public top/sub/x")
        self.assertFails(NO_GAIN, box.rename, "top/sub/.env", "top/sub/x")
        self.assertFails(NO_GAIN, box.rename, "top/sub/other", "top/sub/new")
        box.rename("top/sub/other", "top/sub/closed")

    def test_it_does_not_open_what_mapbox_trusts(self):
        make(f"{self.state}/inner/")
        box = self.boxed("path allow read,write ~",
                         f"path deny write ~/.local except {self.state}/inner ~/.local/mine")
        self.assertFails(REFUSED, box.write, f"{self.state}/inner/file", "x")
        box.write(f"{self.home}/.local/mine", "x")


class Words(ExceptTest):
    def test_a_file_called_except(self):
        make("except")
        for rule in ('"except" top', "top except", "top ./except top/sub"):
            self.assertAbsent(self.boxed("path allow read .", f"path deny stat {rule}"),
                              "except", "top/sub")

    def test_misplaced(self):
        many = " ".join(f"top/{n}" for n in range(257))
        for rule, complaint in (("allow read top except top/sub", "only a deny"),
                                ("deny read except top", "a path before 'except'"),
                                ("deny read top except top/a except top/b", "only one 'except'"),
                                (f"deny read top except {many}", "at most 256")):
            said = self.assertNotStarted(125, *self.options(f"path {rule}"), "true")
            self.assertIn(complaint, said)

    def test_explain(self):
        options = self.options(ALL, "path deny read top except top/a top/b")
        self.assertIn("(except ", self.ask("explain", *options, "true")[1])
        rules = json.loads(self.ask("explain", "--json", *options, "true")[1])["rules"]
        self.assertEqual([sorted(rule["exceptions"]) for rule in rules if rule["exceptions"]],
                         [[f"{self.work}/top/a", f"{self.work}/top/b"]])

    def test_why(self):
        for rules, name, status, words in (
                ((ALL, SECRETS), "top/.env", 1, "path deny"),
                ((ALL, SECRETS), "top/.env.example", 0, "a deny line excepts it"),
                ((SECRETS,), "top/.env.example", 1, "that alone allows nothing")):
            answer = self.ask("why", "read", name, *self.options(*rules), "--", "true")
            self.assertEqual(answer[0], status, answer)
            self.assertIn(words, answer[1])

    def test_lint(self):
        top = f"{self.work}/top"
        for allowed, excepted, warning in ((top, f"{top}/sub/deep", ""),
                                           (f"{top}/sub", f"{top}/sub/*/public", ""),
                                           (top, f"{top}/.env", "excepts nothing"),
                                           (f"{top}/sub/x", f"{top}/sub/deep", "no rule allows")):
            make("a.box", text=f"path allow read {allowed}\n"
                               f"path deny read {top}/sub except {excepted}\n")
            said = "".join(self.ask("lint", "a.box")[1:])
            self.assertIn(warning, said)
            self.assertEqual("warning" in said, bool(warning), said)
