"""A fresh copy of the sources builds, runs and installs, and the result needs no checkout."""

import gzip
import shutil
import subprocess
from pathlib import Path

from support.case import BoxTest, make
from support.host import CHECKOUT

SOURCES = ("cmd", "lib", "boxes", "mapcap.d", "man", "CMakeLists.txt", "README", "COPYING")
PAGES = ("man1/mapbox.1", "man5/mapcap.5", "man5/box.5", "man7/mapbox-classes.7",
         "man7/mapbox-security.7")


class Install(BoxTest):
    def succeed(self, *argv: str | Path, **options) -> subprocess.CompletedProcess:
        done = subprocess.run(argv, env=self.env, stdin=subprocess.DEVNULL, capture_output=True,
                              text=True, timeout=400, **options)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done

    def assertWorks(self, binary: Path) -> None:
        make("in")
        self.assertEqual(self.succeed(binary, "run", "gzip", "-f", "in").stderr, "")
        self.assertEqual(gzip.decompress(Path("in.gz").read_bytes()), b"in")

    def test_from_source_to_any_prefix(self):
        copy, prefix, moved = (self.root / name for name in ("a copy", "odd prefix", "moved"))
        copy.mkdir()
        self.succeed("cp", "-R", *SOURCES, copy, cwd=CHECKOUT)

        self.succeed("cmd/dist/from-source", "run", "gzip", "-k", "README", cwd=copy)
        self.assertEqual(gzip.decompress((copy / "README.gz").read_bytes()),
                         (copy / "README").read_bytes())
        again = self.succeed(copy / "cmd/dist/from-source", "run", "-t", "filter()", "pwd")
        self.assertEqual((again.stdout, again.stderr), (f"{self.work}\n", ""))

        self.succeed("cmake", "--install", copy / "build", "--prefix", prefix)
        shutil.rmtree(copy)
        self.assertWorks(prefix / "bin/mapbox")
        self.assertEqual([page for page in PAGES if not (prefix / "share/man" / page).exists()], [])

        prefix.rename(moved)
        (self.root / "link").symlink_to(moved / "bin/mapbox")
        self.assertWorks(self.root / "link")
