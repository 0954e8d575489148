"""The .deb installs, runs and goes away again, all beneath a root of the test's own."""

import gzip
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from support.case import BoxTest, content, make, tree
from support.host import BINARY

TOOL_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
PARSER = shutil.which("apparmor_parser", path=TOOL_PATH)
DATABASE = "var/lib/dpkg"
PROFILE, SHIPPED_PROFILE = "etc/apparmor.d/mapbox", "usr/share/mapbox/apparmor-profile"


def succeed(*argv: str | Path, **options) -> str:
    done = subprocess.run(argv, env=os.environ | {"PATH": TOOL_PATH}, text=True, timeout=400,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    if done.returncode != 0:
        raise AssertionError(f"{argv} failed:\n{done.stdout}")
    return done.stdout


@unittest.skipUnless(shutil.which("dpkg"), "this system has no dpkg")
class Package(BoxTest):
    @classmethod
    def setUpClass(cls) -> None:
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        succeed("cpack", "--config", Path(BINARY).with_name("CPackConfig.cmake"), "-B", folder,
                cwd=folder, umask=0o077)
        (cls.deb,) = folder.glob("mapbox_*.deb")
        cls.libraries = {deb.name.split("_")[0]: deb for deb in folder.glob("libmapbox*.deb")}

    def setUp(self) -> None:
        super().setUp()
        self.system = self.root / "system"
        make(self.system / DATABASE / "status", text="")
        make(f"{self.system}/{DATABASE}/updates/", f"{self.system}/etc/apparmor.d/")

    def dpkg(self, *words: str | Path) -> str:
        """The root holds no shell and no libraries; the package's scripts honour DPKG_ROOT."""
        return succeed("dpkg", f"--root={self.system}", f"--log={self.root}/dpkg.log",
                       "--force-script-chrootless,not-root,depends", *words)

    def files(self) -> list[str]:
        return [name for name in tree(self.system) if not name.startswith(DATABASE)]

    def test_it_installs_runs_and_leaves_nothing(self):
        before = self.files()
        self.dpkg("--install", self.deb)
        self.assertEqual(self.dpkg("--verify", "mapbox"), "")
        self.assertLessEqual({"usr/bin/mapbox-cgi", "usr/share/man/man1/mapbox.1.gz",
                              "usr/share/doc/mapbox/copyright",
                              "usr/share/bash-completion/completions/mapbox",
                              "usr/share/zsh/vendor-completions/_mapbox",
                              "usr/share/fish/vendor_completions.d/mapbox.fish"}, set(self.files()))
        self.assertNotIn(PROFILE, self.files())

        make("notes", "secret")
        run = [self.system / "usr/bin/mapbox", "run"]
        self.assertEqual(self.launch([*run, "gzip", "notes"]).finish(), (0, "", ""))
        self.assertEqual(gzip.decompress(Path("notes.gz").read_bytes()), b"notes")
        self.assertIn("No such", self.launch([*run, "-t", "filter()", "cat", "secret"]).finish()[2])

        self.dpkg("--remove", "mapbox")
        self.assertEqual(self.files(), before)

    def test_dev_and_check_run_from_the_package(self):
        succeed("dpkg-deb", "--extract", self.deb, self.system)
        mapbox = self.system / "usr/bin/mapbox"
        make("project/.git/", "project/notes", "secret")
        dev = self.launch([mapbox, "dev", "cat", "notes", "../secret"], cwd="project").finish()
        self.assertEqual(dev[:2], (1, "project/notes"), dev)
        make("checks.yaml", text="checks:\n  reads:\n    steps:\n    - run: cat notes\n"
                                 "      stdout: project/notes\n      exit: 0\n")
        for text, status in (("project/notes", 0), ("wrong", 1)):
            make("work/notes", text=text)
            check = self.launch([mapbox, "check", "checks.yaml", "work"]).finish()
            self.assertEqual(check[0], status, check)

    def test_the_library_has_packages_of_its_own(self):
        self.assertNotRegex(succeed("dpkg-deb", "--contents", self.deb), r"libmapbox\.so|\.h\n")
        for name, file in (("libmapbox1", "libmapbox.so.1"), ("libmapbox-dev", "mapbox.h")):
            self.assertIn(f"/{file}\n", succeed("dpkg-deb", "--contents", self.libraries[name]))

    def test_owners_modes_and_fields(self):
        rows = [line.split() for line in succeed("dpkg-deb", "--contents", self.deb).splitlines()]
        self.assertEqual({(row[0], row[1], row[5].split("/")[1]) for row in rows},
                         {(mode, "root/root", "usr")
                          for mode in ("drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--")})
        fields = succeed("dpkg-deb", "--field", self.deb)
        self.assertIn(f"Version: {succeed(BINARY, '--version').split()[1]}\n", fields)
        self.assertRegex(fields, "Depends: .*libc6")

    def test_apparmor_4_gets_the_profile_until_removal(self):
        make(self.system / "etc/apparmor.d/abi/4.0")
        before = self.files()
        for _ in ("install", "upgrade"):
            self.dpkg("--install", self.deb)
            self.assertEqual(content(self.system / PROFILE), content(self.system / SHIPPED_PROFILE))
            make(self.system / PROFILE, text=content(self.system / PROFILE) + "# older\n")
        self.dpkg("--remove", "mapbox")
        self.assertEqual(self.files(), before)

    def test_an_administrators_own_profile_is_kept(self):
        make(self.system / "etc/apparmor.d/abi/4.0", self.system / PROFILE, text="mine")
        self.assertIn("left as it is", self.dpkg("--install", self.deb))
        self.dpkg("--purge", "mapbox")
        self.assertEqual(content(self.system / PROFILE), "mine")

    @unittest.skipUnless(PARSER, "apparmor_parser is not installed")
    def test_the_profile_compiles(self):
        succeed("dpkg-deb", "--extract", self.deb, self.system)
        profile = content(self.system / SHIPPED_PROFILE)
        check = [PARSER, "--skip-kernel-load", "--skip-cache", "--quiet"]
        older = re.sub(r"(?m)^ *userns,\n", "", profile).replace("abi/4.0", "abi/3.0")
        succeed(*check, input=older)
        self.assertRaises(AssertionError, succeed, *check, input=older.replace("flags=", "flag "))
        if not os.path.exists("/etc/apparmor.d/abi/4.0"):
            self.skipTest("AppArmor is older than 4, so the profile was compiled without `userns`")
        succeed(*check, input=profile)
