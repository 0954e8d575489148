"""What a makefile says of the home, of variables and of other files keeps its meaning in a box."""

import os
import re
import unittest

from support.case import LEFT_FILES, BoxTest, content, make
from support.host import view_expected


class Home(BoxTest):
    def test_the_project_is_not_taken_for_the_home(self):
        make("src/precious")
        for home in ("$(HOME)", "${HOME}", "$$HOME", "~"):
            make("Makefile", text=f"a:\n\t@rm -rf {home}/src\n")
            self.mapbox("make")
            self.assertTrue(os.path.exists("src/precious"), home)

    def test_its_name_is_the_real_one(self):
        make("Makefile", text="a:\n\t@echo $(HOME)\n")
        self.assertEqual(self.output("make"), f"{self.home}\n")
        self.assertEqual(self.output("--rule", "putenv HOME=/x", "make"), "/x\n")

    def test_another_makefile_names_it(self):
        make("sub/Makefile", text="a:\n\t@echo $(HOME)\n")
        for text in ("include sub/Makefile", "a:\n\t@$(MAKE) -C sub", "a:\n\t@cd sub && make",
                     "SUBDIRS = . sub\na:\n\t@$(MAKE) -C $(lastword $(SUBDIRS))"):
            make("Makefile", text=f"{text}\n")
            self.assertEqual(self.output("make", "-s"), f"{self.home}\n", text)

    def test_a_refused_dot_directory_is_named(self):
        make("Makefile", text="a:\n\t@mkdir $(HOME)/.tool\n")
        rule = f"path allow read,write {self.home}/.tool"
        status, _, errors = self.mapbox("make")
        self.assertNotEqual(status, 0)
        self.assertIn(rule, errors)
        self.output("--rule", rule, "make")
        self.assertTrue((self.home / ".tool").is_dir())

    def test_a_comment_does_not_count(self):
        make("Makefile", text="# See ~/notes\na:\n\t@printenv HOME\n")
        self.assertEqual(self.output("make"), f"{os.getcwd()}\n")

    def test_a_file_there_needs_a_rule(self):
        make(self.home / "config.mk", text="X = 1\n")
        make("Makefile", text="-include $(HOME)/config.mk\na:\n\t@echo x$(X)\n")
        rule = f"path allow read {self.home}/config.mk"
        status, output, errors = self.mapbox("make")
        self.assertNotEqual(status, 0)
        self.assertNotIn("x1", output)
        self.assertIn(rule, errors)
        self.assertEqual(self.output("--rule", rule, "make"), "x1\n")


class ShellVariables(BoxTest):
    def test_one_that_the_recipe_sets_is_not_missed(self):
        self.env["T"] = "outer"
        for recipe in ("T=in; echo $$T", "for T in in; do \\\n echo $${T}; done"):
            make("Makefile", text=f"a:\n\t@{recipe}\n")
            self.assertEqual(self.output("make"), "in\n")

    def test_one_that_it_inherits_is(self):
        self.env["T"] = "outer"
        for recipe in ("T=$$T:x; echo $$T", "T=in; true\n\techo $$T", "T=in; echo $(T)"):
            make("Makefile", text=f"a:\n\t@{recipe}\n")
            self.assertEqual(self.mapbox("make")[0], LEFT_FILES, recipe)


class HiddenFiles(BoxTest):
    def build(self, text: str, *words: str) -> tuple[int, str, str]:
        make("Makefile", text=f"{text}\n")
        return self.mapbox(*words or ["make"])

    def test_a_removal_is_named_and_its_cure_works(self):
        old = self.home / "old"
        make("clean.sh", text=f"rm -rf {old}\n")
        for recipe in ("rm -rf $(HOME)/old", "rm -rf ../home/old", "sh clean.sh"):
            make(old / "f")
            status, _, errors = self.build(f"a:\n\t@{recipe}")
            self.assertEqual((status, content(old / "f")), (LEFT_FILES, str(old / "f")), recipe)
            self.assertIn(f"path allow read,write {old}", errors)
        make("Makefile", text="a:\n\t@rm -rf $(HOME)/old\n")
        errors = self.mapbox("--rule", f"path allow read,write {old}", "make")[2]
        self.assertIn(f"'path allow read,write {self.home}'", errors)
        self.output("--rule", f"path allow read,write {self.home}", "make")
        self.assertFalse(old.exists())

    def test_a_change_whose_failure_is_ignored(self):
        make(self.home / ".rc", self.home / "f")
        for recipe in ("rm -f ~/.rc", "chmod 600 ~/f", "echo x >> $$HOME/f", "mv ~/f .",
                       "touch ~/n"):
            status, _, errors = self.build(f"a:\n\t-@{recipe}")
            self.assertEqual(status, LEFT_FILES, recipe)
            self.assertIn(f"{self.home}/", errors.partition("mapbox: ")[2])

    def test_a_skipped_input_is_named_and_nothing_is_built(self):
        make("../x/a.c", "../config.mk", text="")
        make("gen", text="#!/bin/sh\n[ -f ../config.mk ]; true\n", mode=0o755)
        for first, *words in (["-include ../config.mk"], ["X := $(wildcard ../x/*.c)"],
                              ["X := $(shell if [ -f ../config.mk ]; then echo y; fi)"],
                              [f"X := $(shell test -d {self.root}/x)"], ["X := $(shell ./gen)"],
                              ["X := $(shell echo ../x/*.c)"],
                              ["-include $(TOP)/config.mk", "make", "TOP=.."]):
            status, _, errors = self.build(f"{first}\nout:\n\t@touch out", *words)
            self.assertNotEqual(status, 0, first)
            self.assertRegex(errors, f"tried to read {self.root}/(x|config.mk)")
            self.assertFalse(os.path.exists("out"), first)

    def test_a_pattern_in_a_directory_above(self):
        make("../a.c")
        text = "X := $(wildcard ../*.c ../*.h)\na:\n\t@echo $(X)"
        status, _, errors = self.build(text)
        self.assertEqual(status, LEFT_FILES)
        self.assertIn(f"path allow read {self.root}/a.c", errors)
        self.assertEqual(self.build(text, "--ro", "../a.c", "make"), (0, "../a.c\n", ""))

    def test_an_input_behind_a_link(self):
        make("../config.mk", text="")
        os.symlink("../config.mk", "config.mk")
        status, _, errors = self.build("-include config.mk\na:\n\t@true")
        self.assertEqual(status, LEFT_FILES)
        self.assertIn("config.mk", errors)

    def test_what_is_really_absent_is_no_loss(self):
        text = "-include ../none.mk\na:\n\t@rm -rf ~/old; [ -f ../x ] || echo no"
        self.assertEqual(self.build(text), (0, "no\n", ""))

    @unittest.skipUnless(view_expected(), "it needs --engine auto and namespaces")
    def test_an_ordinary_build_keeps_the_view(self):
        make(self.home / "bin/tool", mode=0o755)
        self.env["PATH"] = f"{self.home}/bin:{self.env['PATH']}"
        self.env["MAPBOX_STATS"] = "2"
        result = self.build("# See ../README\n-include a.d\nP = $(Q)/var\nX := $(shell which cc)\n"
                            "a: $(wildcard *.c)\n\t@rm -f /tmp/a.log")
        self.assertIn("walls=view", result[2])


class OnlyCopies(BoxTest):
    def test_one_in_the_scratch_space_is_rescued(self):
        for text in ("D = /tmp/kept\na:\n\t@cp f $(D); rm f",
                     "a:\n\t@t=$$(mktemp); cat f > $$t; rm f",
                     "D = /tmp/kept\na: f\n\t@install $< $(D)\n\t@$(RM) $<",
                     "D := /tmp/kept\na:\n\t@cp f made; cp made $(D); rm made"):
            make("f", text="data")
            make("Makefile", text=f"{text}\n")
            status, _, errors = self.mapbox("make")
            self.assertEqual(status, LEFT_FILES, text)
            self.assertEqual(content(re.search("it is now (.*?);", errors)[1]), "data")

    def test_an_ordinary_temporary_file_is_not(self):
        for recipe in ("cp f $(D)", "cp f $(D); rm f; cp $(D) f", "cp f $(D); rm f $(D)"):
            make("f")
            make("Makefile", text=f"D = /tmp/kept\na:\n\t@{recipe}\n")
            self.assertEqual(self.output("make"), "")
