"""Worlds and contexts keep the view for boxes that otherwise lose it, and need its mirrors."""

import unittest

import test_denies
import test_renames
import test_single_files
from support.case import content, make
from support.host import view_expected
from support.view import CONTEXTS
from support.worlds import WorldTest, needs_worlds


def load_tests(loader, tests, pattern):
    """Adds the tests of those topics again, with the rule that keeps the view."""
    for module in (test_denies, test_renames, test_single_files):
        for name, base in vars(module).items():
            if isinstance(base, type) and issubclass(base, unittest.TestCase) and view_expected():
                tests.addTests(loader.loadTestsFromTestCase(type(name, (KeepsView, base), {})))
    return tests


class KeepsView:
    def command(self, *words):
        # Only a box that may write somewhere has contexts.
        spare = self.root / "spare"
        spare.mkdir(exist_ok=True)
        return super().command("--rule", CONTEXTS, "--rule", f"path allow write {spare}", *words)


@needs_worlds
class InAWorld(WorldTest):
    def test_single_files_come_and_go_in_the_view(self):
        make("in", "out", "hidden")
        self.env["MAPBOX_STATS"] = "1"
        box = self.agent_with(["--world", "w", *self.box("path allow read in",
                                                         "path allow read,write out new")])
        box.write("spare", box.read("in"))
        box.rename("spare", "new")
        box.unlink("out")
        self.assertEqual(box.read("new"), "in")
        self.assertAbsent(box, "out", "hidden")
        self.assertIn("walls=view", box.finish()[1])
        del self.env["MAPBOX_STATS"]
        self.assertEqual(self.changes(), {"new": "added", "out": "removed"})
        self.commit()
        self.assertEqual(content("new"), "in")
