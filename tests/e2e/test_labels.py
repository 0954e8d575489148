"""Where a program's MAP-type comes from, and which types are accepted."""

import re

from support.case import NOT_ACCEPTED, BoxTest, make

# Prints the names of those of its two files that it can read.
SURVEY = "for name in one two; do test -r $name && echo $name; done; exit 0\n"


class Labels(BoxTest):
    def setUp(self) -> None:
        super().setUp()
        make("one", "two")
        self.tool = self.root / "app/tool"
        make(self.tool, text=f"#!/bin/sh\n{SURVEY}", mode=0o755)

    def mapcap(self, *lines: str) -> None:
        make(self.home / ".mapcap", text="".join(f"{line}\n" for line in lines))

    def test_no_label(self):
        errors = self.assertNotStarted(NOT_ACCEPTED, self.tool)
        self.assertIn("tool", errors)
        self.assertRegex(errors, r"--type|-t ")

    def test_the_option_then_the_mapcap(self):
        self.mapcap("include defaults", f"program {self.tool} reader(two)")
        self.assertEqual(self.output(self.tool, "one"), "two\n")
        self.assertEqual(self.output("--type", "filter()", self.tool, "one"), "")

    def test_a_bare_name_labels_only_programs_on_the_path(self):
        self.mapcap("include defaults", "program tool reader(one)")
        self.assertNotStarted(NOT_ACCEPTED, self.tool)
        self.env["PATH"] += f":{self.tool.parent}"
        self.assertEqual(self.output("tool"), "one\n")

    def test_a_download_cannot_borrow_a_shipped_label(self):
        make("cat", text=f"#!/bin/sh\n{SURVEY}", mode=0o755)
        self.assertNotStarted(NOT_ACCEPTED, "./cat", "one")
        self.assertEqual(self.output("/usr/bin/cat", "one"), "one")

    def test_the_users_label_comes_before_the_shipped_one(self):
        self.mapcap("include defaults", "program cat reader(%a1)")
        status, output, errors = self.mapbox("cat", "one", "two")
        self.assertEqual((status, output), (1, "one"))
        self.assertRegex(errors,
                         r"\Acat: two: No such file or directory\nmapbox: .* --ro \S*/two\n\Z")

    def test_the_line_that_a_refusal_prints_accepts_the_type(self):
        label = f"program {self.tool} reader({self.work}/one)"
        self.mapcap(label)
        errors = self.assertNotStarted(NOT_ACCEPTED, self.tool)
        advice = re.search(r"reader\(\S+\)\s+reader\.box", errors)
        self.assertTrue(advice, errors)
        self.mapcap(label, advice[0])
        self.assertEqual(self.output(self.tool), "one\n")

    def test_following_the_advice_for_no_label_breaks_nothing(self):
        errors = self.assertNotStarted(NOT_ACCEPTED, self.tool, "one")
        self.mapcap(*re.findall(r"^ +((?:include|program) .*)", errors, re.MULTILINE))
        self.assertEqual(self.output(self.tool, "one"), "one\n")
        self.assertEqual(self.output("cat", "two"), "two")

    def test_a_mapcap_is_the_whole_list_of_entries(self):
        self.mapcap("filter() filter.box")
        self.assertEqual(self.output("-t", "filter()", self.tool), "")
        self.assertNotStarted(NOT_ACCEPTED, "-t", "reader(one)", self.tool)
        self.assertNotStarted(NOT_ACCEPTED, "cat", "one")

    def test_the_first_entry_that_matches_supplies_the_box(self):
        make(self.home / "own.box",
             text=f"params files\npath allow read $files {self.work}/two\n")
        self.mapcap(f'reader(re:"{self.work}/o.e") ~/own.box', f"reader({self.work}) reader.box")
        self.assertEqual(self.output("-t", "reader(one)", self.tool), "one\ntwo\n")
        self.assertEqual(self.output("-t", "reader(two)", self.tool), "two\n")
        self.assertNotStarted(NOT_ACCEPTED, "-t", f"reader({self.work}/../home)", self.tool)

    def test_another_mapcap_by_option_or_variable(self):
        for name in ("one", "two"):
            make(f"{name}.mapcap", text=f"trust own\nprogram {self.tool} reader({name})\n")
        self.env["MAPBOX_MAPCAP"] = "one.mapcap"
        self.assertEqual(self.output(self.tool), "one\n")
        self.assertEqual(self.output("--mapcap", "two.mapcap", self.tool), "two\n")

    def test_conditions(self):
        self.mapcap("include defaults", f"program {self.tool} when 2+ !+x|--not reader(one)",
                    f"program {self.tool} when !--not reader(two)")
        for arguments, seen in [("a b", "one"), ("- -- -x", "one"), ("a -v", "two"),
                                ("a b -vx", "two")]:
            with self.subTest(arguments):
                self.assertEqual(self.output(self.tool, *arguments.split()), f"{seen}\n")
        self.assertNotStarted(NOT_ACCEPTED, self.tool, "a", "b", "--not")

    def test_meta_values_that_pick_among_the_arguments(self):
        make("my one")
        for value, arguments, seen in [
            ("%n", [".", "/", "one"], "one"),
            ("%f", ["-v", "one", "two"], "one"),
            ("%f", ["-", "one"], ""),
            ("%e", ["-f", "1", "one"], ""),
            ("%e", ["one", "two", "-v"], "two"),
            ("%e", ["-", "two"], "two"),
            ("%e", ["one", "two", "-"], ""),
            ("%m", ["one", "absent/../two"], ""),
            ("%w", ["1r one", "2r two"], "one two"),
            ("%w", ["my one", "two", "1r ."], ""),
            ("%[of=]", ["if=one", "of=two"], "two"),
            ("%[@]", ["@one", "me@two"], "one"),
            ("%[@]", ["one", "field=@two"], "two"),
        ]:
            with self.subTest(value=value, arguments=arguments):
                output = self.output("-t", f"reader({value})", self.tool, *arguments)
                self.assertEqual(output.split(), seen.split())

    def test_only_an_option_has_values(self):
        for condition in ("!-x", "2+"):
            status, _, errors = self.mapbox("-t", f"reader(%[{condition}])", self.tool)
            self.assertEqual(status, 125)
            self.assertIn("expected the spellings of an option", errors)
