"""A tool that is labelled as a workspace says so when it is refused a file outside its root."""

from support.case import BoxTest, make


class ProjectTools(BoxTest):
    def test_an_argument_outside_the_root_is_named_with_its_cure(self):
        make("inside", "../outside", text="same\n")
        wanted = self.shell("git init -q; git hash-object inside")
        self.assertEqual(self.output("git", "hash-object", "inside"), wanted)
        status, _, errors = self.mapbox("git", "hash-object", "../outside")
        self.assertNotEqual(status, 0)
        self.assertRegex(errors, r"mapbox: git tried to read \S*/outside")
        self.assertEqual(self.output("--ro", "../outside", "git", "hash-object", "../outside"),
                         wanted)
