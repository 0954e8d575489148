"""What a makefile says of the home and of variables keeps its meaning in a box."""

import os

from support.case import LEFT_FILES, BoxTest, make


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
