"""A build gets the user's variables and the user's compiler, or is told that it did not."""

import os

from support.case import LEFT_FILES, BoxTest, make


class Variables(BoxTest):
    def test_build_variables_pass_and_secrets_do_not(self):
        self.env |= {"CC": "c99", "CFLAGS": "-O3 -g", "API_TOKEN": "secret"}
        make("Makefile", text='a:\n\t@echo "$(CC) $(CFLAGS)"; env | grep -c secret || true\n')
        self.assertEqual(self.output("make"), "c99 -O3 -g\n0\n")
        self.assertNotIn("CFLAGS", self.output("-t", "filter()", "env"))

    def test_pwd_leads_to_the_current_directory(self):
        os.symlink("work", self.root / "door")
        make("Makefile", text="a:\n\t@ls $(PWD)/\n")
        for value in (self.root / "door", self.home):
            self.env["PWD"] = str(value)
            self.assertEqual(self.output("make"), "Makefile\n")

    def test_a_dropped_variable_that_the_makefile_uses(self):
        self.env |= {"FLAVOUR": "mint", "OWN": "outer", "UNUSED": "x"}
        make("sub/rules", text='OWN := inner\na:\n\t@echo "$(FLAVOUR) $(OWN) $(UNUSED_NOT)"\n')
        words = ["make", "-s", "-C", "sub", "-f", "rules"]
        status, output, errors = self.mapbox(*words)
        self.assertEqual((status, output), (LEFT_FILES, " inner \n"))
        self.assertRegex(errors, r"\Amapbox: .*--env FLAVOUR;.* --env FLAVOUR=\n\Z")
        self.assertEqual(self.output("--env", "FLAVOUR", *words), "mint inner \n")
        self.assertEqual(self.output("--env", "FLAVOUR=", *words), " inner \n")
        self.assertEqual(self.output(*words, "FLAVOUR=lime"), "lime inner \n")

    def test_the_audit_names_dropped_variables_without_their_values(self):
        self.env["API_TOKEN"] = "secret"
        errors = self.mapbox("--audit", "-t", "filter()", "true")[2]
        self.assertIn("not passed: API_TOKEN;", errors)
        self.assertNotIn("secret", errors)

    def test_home_is_not_above_a_granted_file(self):
        directory = self.directory_in("/tmp")
        make(directory / "f")
        box = self.agent_with(["-t", f"reader({directory}/f)"])
        home = box.getenv("HOME")
        self.assertFalse(directory.is_relative_to(home))
        box.write(f"{home}/state", "text")
        self.assertEndsQuietly(box)


class FirstOnPath(BoxTest):
    def setUp(self):
        super().setUp()
        self.bin = self.home / ".tc/bin"
        make(self.bin / "uname", text="#!/bin/sh\necho mine\n", mode=0o755)
        self.env["PATH"] = f"{self.bin}:{self.env['PATH']}"

    def build(self, recipe: str, *options: str):
        make("Makefile", text=f"a:\n\t@{recipe}\n")
        return self.mapbox(*options, "make")

    def test_it_is_not_replaced(self):
        for options in ([], ["--rule", f"path allow read {self.bin}"]):
            for recipe in ("uname || true", "env uname; true"):
                status, output, errors = self.build(recipe, *options)
                self.assertEqual(output, "")
                if not options:
                    self.assertEqual(status, LEFT_FILES)
                    self.assertIn(f"--ro {self.bin}", errors)
        self.assertNotEqual(self.build("uname")[0], 0)

    def test_it_is_not_replaced_by_a_full_name_that_a_search_gave(self):
        make("find.cmake", text="find_program(U uname)\nexecute_process(COMMAND ${U})\n")
        make(self.bin / "cc", mode=0o755)
        for recipe in ("$$(which uname); true", "$(shell command -v uname); true",
                       "cmake -P find.cmake; true"):
            status, output, errors = self.build(recipe)
            self.assertEqual((status, output), (LEFT_FILES, ""), recipe)
            self.assertIn(f"--ro {self.bin}", errors)
            self.assertEqual(self.build(recipe, "--ro", str(self.bin)), (0, "mine\n", ""))

    def test_it_is_used_once_granted(self):
        for name in (self.bin, self.bin / "uname"):
            self.assertEqual(self.build("uname", "--rule", f"path allow read,exec {name}"),
                             (0, "mine\n", ""))

    def test_other_programs_and_other_ways_are_quiet(self):
        make(self.bin / "cat")
        os.symlink("/usr/bin/expr", self.bin / "expr")
        for recipe in ("/usr/bin/uname", "PATH=/usr/bin uname", "echo Linux | cat", "expr Linux"):
            self.assertEqual(self.build(recipe), (0, "Linux\n", ""), recipe)

    def test_a_virtual_environments_link_is_another_program(self):
        os.symlink("/usr/bin/expr", self.bin / "expr")
        make(self.bin.parent / "pyvenv.cfg")
        self.assertEqual(self.build("expr 1 || true")[:2], (LEFT_FILES, ""))
