"""`tolerate metadata` and --exact, and denies that the monitor enforces within a view."""

import json
import os
import pwd
import subprocess

from support import host
from support.case import BoxTest, content, make
from test_debug import can_debug, needs

TOLERATE = "tolerate metadata"


class Script(BoxTest):
    def setUp(self) -> None:
        super().setUp()
        make("tree/a", "tree/sub/.env", "tree/.env.example", "tree/hooks/h", "secret", text="text")

    def choice(self, *rules: str) -> list[str]:
        return self.box("path allow exec /usr /bin", "path allow read,write tree", *rules)

    def succeeds(self, choice: list[str], script: str) -> bool:
        status, _, errors = self.mapbox(*choice, "sh", "-c", script, stdin=subprocess.DEVNULL)
        self.assertNotEqual(status, 125, errors)
        return status == 0


class Denies(Script):
    def test_no_way_leads_round_a_deny_of_reading(self):
        box = self.agent("path allow read,write,exec tree",
                         "path deny read,exec tree/**/.env* except tree/.env.example")
        box.do("""
            def works(call, *args, **options):
                try:
                    return call(*args, **options) is not False
                except OSError:
                    return False
            def ways(directory, name):
                path, held = f"{directory}/{name}", os.open(directory, os.O_PATH)
                return [works(read, path), works(os.access, path, os.R_OK),
                        works(os.open, path, os.O_RDWR), works(os.open, name, 0, dir_fd=held),
                        works(read, f"/proc/self/fd/{held}/{name}"),
                        works(read, f"/proc/self/fd/{os.open(path, os.O_PATH)}"),
                        works(read, f"/proc/self/fd/{os.open(path, os.O_WRONLY)}"),
                        works(os.link, path, "tree/linked"), works(os.rename, path, "tree/moved")]
            write("tree/found", str([set(ways("tree/sub", ".env")),
                                     set(ways("tree", ".env.example"))]))
        """)
        self.assertEqual(content("tree/found"), "[{False}, {True}]")

    def test_a_deleted_file_gains_nothing_when_its_directory_is_renamed(self):
        make("tree/x/keys/key", "tree/x/keys/plain", "tree/y/keys/key", "tree/y/other/", "free/",
             text="text")
        box = self.agent("path allow read,write tree free", "path deny read tree/**/keys/key")
        box.do("""
            import ctypes
            def reopens(fd):
                try:
                    return read(f"/proc/self/fd/{fd}") == "text"
                except PermissionError:
                    return False
            names = ["tree/x/keys/key", "tree/y/keys/key", "tree/x/keys/plain"]
            held = [os.open(name, os.O_PATH) for name in names]
            for name in names:
                os.unlink(name)
            os.rename("tree/x/keys", "tree/x/renamed")
            AT_FDCWD, RENAME_EXCHANGE = -100, 2
            assert ctypes.CDLL(None).renameat2(AT_FDCWD, b"tree/y/other", AT_FDCWD, b"tree/y/keys",
                                               RENAME_EXCHANGE) == 0
            found = [list(map(reopens, held))]
            os.rename("tree/x", "free/x")
            os.rename("free/x", "free/again")
            os.mkdir("free/empty")
            os.rename("free/empty", "free/again/renamed")
            write("tree/found", str(found + [list(map(reopens, held))]))
        """)
        self.assertEqual(content("tree/found"), str([[False, False, True]] * 2))

    def test_access_still_goes_by_the_mode(self):
        os.chmod("tree/a", 0o200)
        box = self.choice("path deny read tree/**/.env")
        self.assertFalse(self.succeeds(box, "test -r tree/a"))
        self.assertTrue(self.succeeds(box, "test -w tree/a && test -r tree/hooks/h"))

    def test_a_denied_directory_stays_denied_when_it_is_replaced_from_outside(self):
        box = self.agent("path allow read,write tree", "path deny write tree/hooks")
        box.write("tree/b", "new")
        os.rename("tree/hooks", "tree/old")
        make("tree/hooks/")
        self.assertRaises(OSError, box.write, "tree/hooks/h", "planted")
        self.assertEqual(os.listdir("tree/hooks"), [])


class Tolerate(Script):
    def explained(self, *choice: str) -> tuple[bool, str]:
        words = [host.BINARY, "explain", "--engine", host.ENGINE, *choice]
        shown = [subprocess.run([*words, *more, "sh"], env=self.env, text=True, check=True,
                                capture_output=True).stdout for more in (["--json"], [])]
        return json.loads(shown[0])["metadata_shows"], shown[1]

    def test_contents_stay_closed(self):
        box = self.choice(TOLERATE)
        self.assertTrue(self.succeeds(box, "cat tree/a && echo x >tree/b && ls tree ."))
        for script in ("cat secret", "echo x >>secret", "echo x >new",
                       "chmod 600 secret", "ln secret tree/s", "rm secret",
                       f"cat /proc/{os.getpid()}/environ", f"cat /proc/{os.getpid()}/cwd/secret"):
            self.assertFalse(self.succeeds(box, script), script)

    def test_explain_says_whether_names_show(self):
        effective = (host.ENGINE != "trace" and not host.view_expected()
                     and host.landlock_abi() >= host.ABI_REFER)
        box = self.choice(TOLERATE)
        self.assertEqual(self.succeeds(box, "test -s secret"), effective)
        shows, text = self.explained(*box)
        self.assertEqual(shows, effective)
        self.assertIn(f"{TOLERATE} {'takes' if effective else 'has no'} effect", text)

    def test_exact_removes_the_line(self):
        box = ["--exact", *self.choice(TOLERATE)]
        self.assertFalse(self.succeeds(box, "test -s secret"))
        self.assertTrue(self.succeeds(box, "test -s tree/a"))
        shows, text = self.explained(*box)
        self.assertFalse(shows)
        self.assertNotIn(TOLERATE, text)

    def test_a_deny_still_holds(self):
        box = self.choice(TOLERATE, "path deny stat tree/**/.env")
        self.assertFalse(self.succeeds(box, "test -e tree/sub/.env"))
        box = self.choice(TOLERATE, "path deny read,write tree/**/.env")
        self.assertFalse(self.succeeds(box, "cat tree/sub/.env"))
        self.assertTrue(self.succeeds(box, 'cp tree/a "$TMPDIR" && test -s "$TMPDIR/a"'))

    def test_children_have_their_own_proc(self):
        script = "grep ^Name /proc/self/status; echo piped | cat /dev/stdin"
        self.assertEqual(self.output(*self.choice(TOLERATE), "sh", "-c", script),
                         "Name:\tgrep\npiped\n")

    def test_temporary_files_are_private(self):
        name = f"mapbox-{os.urandom(8).hex()}"
        for place in ("$TMPDIR", "$HOME", "/tmp", "/dev/shm"):
            script = f"cd {place} && cp $OLDPWD/tree/a {name} && test -s {name} && cat {name}"
            self.assertEqual(self.output(*self.choice(TOLERATE), "sh", "-c", script), "text", place)
        self.assertFalse(os.path.exists(f"/tmp/{name}") or os.path.exists(f"/dev/shm/{name}"))

    def test_explain_agrees_with_a_run_that_may_debug(self):
        box = self.choice(TOLERATE, "feature allow debug")
        self.assertEqual(self.explained(*box)[0], self.succeeds(box, "test -s secret"))

    @can_debug
    @needs("strace")
    def test_a_debugged_program_finds_its_temporary_files(self):
        name = f"/tmp/mapbox-{os.urandom(8).hex()}"
        script = (f"strace -fo /dev/null sh -c 'cp tree/a {name} && cat {name}' && "
                  f"strace -o /dev/null cat {name}")
        box = self.choice(TOLERATE, "feature allow debug")
        self.assertEqual(self.output(*box, "sh", "-c", script), "texttext")

    def test_the_account_files_are_the_boxs_own(self):
        script = 'id -un; getent passwd | wc -l; test -d $(getent passwd $(id -u) | cut -d: -f6)'
        self.assertEqual(self.output(*self.choice(TOLERATE), "sh", "-c", script).split(),
                         [pwd.getpwuid(os.getuid()).pw_name, "2" if os.getuid() else "1"])
        self.assertFalse(self.succeeds(self.choice(TOLERATE), "grep ^daemon: /etc/passwd"))

    def test_nothing_else_can_be_tolerated(self):
        self.assertIn("metadata", self.assertNotStarted(125, *self.choice("tolerate all"), "true"))
