"""Which kernel mechanisms are used, and which calls stop in the monitor."""

import re
import subprocess

from support import host
from support.case import BoxTest, make
from support.view import CONTEXTS

FILE_CALLS = ("open", "look", "list", "change")
ROUNDS = 50
TOLERATE = "tolerate metadata"
READING = "read('ro/a'); os.stat('ro/a'); os.listdir('ro'); os.access('ro/a', os.R_OK)"
WRITING = "write('rw/a', 'x'); os.mkdir('rw/d'); os.rename('rw/a', 'rw/d/a'); " \
          "os.unlink('rw/d/a'); os.rmdir('rw/d')"


class Stats(BoxTest):
    def setUp(self) -> None:
        super().setUp()
        self.env["MAPBOX_STATS"] = "1"
        make("ro/a", "ro/secret", "ro/real", "rw/")

    def parse(self, status: int, errors: str) -> dict:
        self.assertEqual(status, 0, errors)
        self.assertRegex(errors, r"\Amapbox: stats: walls=\w+( \w+=\d+)+\n\Z")
        return {name: int(value) if value.isdigit() else value
                for name, value in re.findall(r"(\w+)=(\w+)", errors)}

    def stats(self, *words: str) -> dict:
        status, _, errors = self.mapbox(*words, stdin=subprocess.DEVNULL)
        return self.parse(status, errors)

    def added_by(self, work: str, *rules: str, **options) -> dict[str, int]:
        """The stops for file calls that ROUNDS of `work` add to a run."""
        totals = []
        for rounds in (0, ROUNDS):
            box = self.agent(*rules, **options)
            box.do(f"for _ in range({rounds}): {work}")
            totals.append(self.parse(*box.finish()))
        return {name: totals[1][name] - totals[0][name] for name in FILE_CALLS
                if totals[1][name] != totals[0][name]}


class AnyHost(Stats):
    def test_the_best_walls_on_offer_go_up(self):
        # Landlock ABI 1 would refuse every rename from one directory to another.
        without_view = "floor" if host.landlock_abi() >= host.ABI_REFER else "none"
        best = "view" if host.view_expected() else without_view
        self.assertEqual(self.stats("-t", "filter()", "true")["walls"], best)

    def test_the_total_is_the_sum(self):
        stats = self.stats("gzip", "ro/a")
        parts = [count for name, count in stats.items() if name not in ("walls", "stops")]
        self.assertEqual(stats["stops"], sum(parts))
        self.assertGreater(stats["meta"], 0)

    def test_the_monitor_decides_every_file_call_when_asked_to(self):
        box = self.agent_with(["--engine", "trace", "-t", "transformer(ro,rw)"])
        box.do(f"for _ in range({ROUNDS}): {READING}; {WRITING}")
        stats = self.parse(*box.finish())
        self.assertNotEqual(stats["walls"], "view")
        for name in FILE_CALLS:
            self.assertGreaterEqual(stats[name], ROUNDS, name)

    def test_using_an_open_descriptor_never_stops(self):
        totals = []
        for rounds in (0, ROUNDS):
            box = self.agent("path allow read,write rw")
            box.do(f"""
                fd = os.open("rw/a", os.O_RDWR | os.O_CREAT)
                for _ in range({rounds}):
                    os.write(fd, b"x"); os.pread(fd, 1, 0); os.close(os.dup(fd))
            """)
            totals.append(self.parse(*box.finish())["stops"])
        self.assertEqual(totals[0], totals[1])


class WithAView(Stats):
    def setUp(self) -> None:
        if not host.view_expected():
            self.skipTest("it needs --engine auto, namespaces and Landlock ABI 2")
        super().setUp()

    def assertNoFileStops(self, stats: dict) -> None:
        self.assertEqual({name: stats[name] for name in FILE_CALLS}, dict.fromkeys(FILE_CALLS, 0))

    def test_searching_a_tree(self):
        self.assertNoFileStops(self.stats("-t", "reader(ro)", "grep", "-rc", "a", "ro"))
        self.assertNoFileStops(self.stats("-t", "reader(ro)", "find", "ro", "-ls"))

    def test_denies_and_renames_for_contexts(self):
        self.assertEqual(self.added_by(READING + "; read('ro/real')", "path allow read ro",
                                       "path deny read ro/secret", "rename ro/real ro/a",
                                       "path allow read,write rw", CONTEXTS), {})

    def test_changing_an_existing_tree_and_the_scratch_space(self):
        work = f"{WRITING}; write('/tmp/a', 'x'); os.unlink('/tmp/a')"
        self.assertEqual(self.added_by(work, "path allow read,write rw"), {})

    def test_a_pipe_to_read_makes_only_opening_for_writing_stop(self):
        box = ("path allow read ro", "path allow read,write rw")
        self.assertEqual(self.added_by(READING, *box, stdin=subprocess.PIPE), {})
        self.assertEqual(self.added_by(WRITING, *box, stdin=subprocess.PIPE), {"open": ROUNDS})

    def test_building_in_a_directory(self):
        make("rw/main.c", text="#include <stdio.h>\nint main(void) { return 0; }\n")
        stats = self.stats("-t", "compiler(rw)", "gcc", "-o", "rw/main", "rw/main.c")
        self.assertEqual([stats[name] for name in ("open", "look", "list")], [0, 0, 0])
        self.assertGreater(stats["exec"], 3)

    def test_single_file_outputs_do_not_slow_reading_for_contexts(self):
        rules = ("path allow read ro", "path allow read,write out", CONTEXTS)
        self.assertEqual(self.added_by(READING, *rules), {})
        self.assertIn("change", self.added_by("write('out', ''); os.unlink('out')", *rules))

    def test_a_deny_of_writing_stops_no_reading(self):
        make("rw/.git/hooks/", "rw/.git/config")
        for deny in ("rw/.git/hooks", "rw/.git/config", "rw/**/.env", "rw/.git except rw/.git/x"):
            with self.subTest(deny):
                box = ("path allow read ro", "path allow read,write rw", f"path deny write {deny}")
                self.assertEqual(self.added_by(READING + "; os.listdir('rw/.git')", *box), {})
                self.assertEqual(self.added_by(WRITING, *box),
                                 {"open": ROUNDS, "change": 4 * ROUNDS})

    def test_a_deny_of_reading_stops_opening_but_not_looking(self):
        for box in (("path allow read,write ro", "path deny read ro/**/.env"),
                    ("path allow read,write ro", "path deny read ro/s* except ro/safe"),
                    ("path allow read ro", "path deny read ro/**/.env", TOLERATE)):
            with self.subTest(box):
                self.assertEqual(self.added_by(READING, *box), {"open": 2 * ROUNDS, "look": ROUNDS})

    def test_a_deny_that_hides_names_stops_everything(self):
        for deny in ("stat", "read"):
            self.assertEqual(set(self.added_by(READING, "path allow read ro",
                                               f"path deny {deny} ro/**/.env")),
                             {"open", "look", "list"})


class WithoutAView(Stats):
    def test_tolerating_metadata_stops_no_reading(self):
        if host.ENGINE == "trace" or host.landlock_abi() < host.ABI_REFER:
            self.skipTest("it needs Landlock ABI 2 and an engine other than trace")
        # Python opens files with the C library's flags for /etc/passwd, unless it is told others.
        work = ("os.close(os.open('ro/a', os.O_NOCTTY)); os.stat('ro/a'); os.listdir('ro'); "
                "os.access('ro/a', os.R_OK)")
        self.assertEqual(self.added_by(work, "path allow read ro", TOLERATE), {})

    def test_allowing_stat_everywhere_leaves_reading_to_landlock(self):
        if host.ENGINE != "auto" or host.view_expected() or host.landlock_abi() < host.ABI_TRUNCATE:
            self.skipTest("it needs --engine auto on a host with Landlock ABI 3 but no namespaces")
        self.assertIn("open", self.added_by("read('ro/a')", "path allow read ro"))
        self.assertNotIn("open",
                         self.added_by("read('ro/a')", "path allow read ro", "path allow stat /"))
