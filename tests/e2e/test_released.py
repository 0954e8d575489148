"""What earlier releases stored or accepted opens whole; see tests/released/README."""

import json
import os

from support.released import ReleaseTest, contents, lay_out, portable, samples
from support.service import Service
from support.worlds import needs_worlds


class Released(ReleaseTest):
    @needs_worlds
    def test_a_world(self):
        for release, sample in samples("world"):
            top = self.root / release.name
            lay_out(sample["files"], top)
            os.chdir(top / "work")
            self.env["HOME"] = str(top / "home")
            self.assertEqual(self.answer("world", "list"), "w\n")
            listed = json.loads(self.answer("world", "diff", "w", "--json"))["changes"]
            self.assertHolds(portable(listed, top), sample["diff"])
            self.assertEqual(self.ask("world", "diff", "w", "--patch")[1], sample["patch"])
            # The time limit comes from the recorded run, and a busy machine may pass it.
            status, output, errors = self.ask("compare", "--world", "w", *sample["recorded"])
            self.assertEqual(errors, "")
            self.assertRegex(f"{status} {output}", r"\A(0 |1 time: over its limit.*\n\Z)")
            self.assertIn("/contested has changed", self.complaint("world", "commit", "w"))
            self.answer("world", "commit", "w", *sample["paths"])
            self.assertEqual(contents(top / "work"), sample["committed"])
            self.assertTrue(os.path.samefile("twin", "new/deep/a"))
            self.assertEqual(self.output("--world", "w", "cat", "contested"), "contestedmine\n")

    def test_the_services_data(self):
        for release, sample in samples("serve"):
            top = self.root / release.name
            lay_out(sample["files"], top)
            data = top / sample["files"][0]["path"]
            # What has long been unused is swept away.
            for directory in data.glob("*/*"):
                os.utime(directory)
            service = Service(self, "--data", str(data))
            self.assertEqual({name: service.run(sample["command"], name)["stdout"]
                              for name in sample["outputs"]}, sample["outputs"])

    def test_boxes_mapcaps_and_checks(self):
        for release, sample in samples("results"):
            results = self.results(release)
            for line, result in sample.items():
                with self.subTest(line):
                    self.assertHolds(results[line], result)
