"""What ordinary programs ask of their host, beyond the files that they are given."""

import errno
import functools
import http.server
import os
import threading
from pathlib import Path

from support.case import BoxTest, content, make, python

BUILD = "path allow read,write,exec ."
COPY_AND_RUN = """
    import os, sys
    fd = os.memfd_create("m") if sys.argv[1] == "memory" else os.open(
        sys.argv[1], os.O_CREAT | os.O_WRONLY, 0o755)
    os.write(fd, open("/usr/bin/echo", "rb").read())
    copy = os.open(f"/proc/self/fd/{fd}", os.O_RDONLY)
    os.close(fd)
    try:
        os.execve(copy if sys.argv[1] == "memory" else sys.argv[1], ["echo", "ran"], {})
    except PermissionError:
        print("refused")
"""


class QuietFiles(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class PublicFiles(BoxTest):
    def test_programs_give_their_unconfined_results(self):
        for kind in ("filter()", "reader()", "compiler(%c)"):
            self.shell(f"""
                same() {{ diff <("$@") <(boxed -t '{kind}' "$@"); }}
                same php -r 'print_r([get_loaded_extensions(), ini_get("memory_limit")]);'
                same getent services http
                same getent protocols tcp
                boxed -t '{kind}' openssl req -x509 -newkey ed25519 -nodes -keyout - \\
                    -subj /CN=test 2>/dev/null | openssl x509 -noout -text | grep -c CA:TRUE
            """)

    def test_what_holds_secrets_stays_hidden(self):
        box = self.agent_with(["-t", "compiler(%c)"])
        self.assertEqual(len(box.read("/proc/uptime").split()), 2)
        self.assertEqual(len(box.read("/proc/loadavg").split()), 5)
        self.assertAbsent(box, "/etc/ssl/private", "/etc/maven/settings.xml", "/etc/shadow")


class Builds(BoxTest):
    def test_only_a_box_that_runs_what_it_writes_does_so_elsewhere(self):
        for rules, outcome in [([BUILD], "ran"), (["path allow read,write ."], "refused"),
                               ([BUILD, "path deny exec ."], "refused"),
                               ([BUILD, "path deny exec /tmp"], "refused")]:
            for place in ("/tmp/copy", "memory"):
                with self.subTest(rules=rules, place=place):
                    self.assertEqual(self.output(*self.box(*rules), *python(COPY_AND_RUN), place),
                                     f"{outcome}\n")

    def test_ancestors_list_only_what_is_granted(self):
        make(self.root / "secret")
        box = self.agent(BUILD)
        self.assertEqual(box.names(".."), ["work"])
        self.assertIn("var", box.names("/"))
        self.assertNotIn("shadow", box.names("/etc"))
        self.assertAbsent(box, "../secret", self.home)
        self.assertFails(errno.EACCES, self.agent("path allow read,write .").names, "..")

    def test_var_tmp_is_private(self):
        os.chdir(self.directory_in("/tmp"))
        box = self.agent_with(["-t", "compiler(%c)"])
        name = f"{self.root}.new"
        box.write(name, "text")
        self.assertEqual(box.read(name), "text")
        self.assertAbsent(box, self.root)
        self.assertFalse(os.path.lexists(name))

    def test_a_box_beneath_the_real_var_tmp_keeps_it(self):
        box = self.agent(BUILD)
        box.write("made", "text")
        self.assertEqual(content("made"), "text")
        self.assertFails((errno.ENOENT, errno.EACCES, errno.EROFS), box.write,
                         f"{self.root}.new", "text")


class Settings(BoxTest):
    def vim(self, *commands: str) -> str:
        make("notes", text="")
        words = [word for command in (*commands, "wq") for word in ("-c", command)]
        self.mapbox("vim", "--not-a-term", *words, "notes", text="\r:q!\r")
        return content("notes")

    def test_vim_reads_the_users_settings_and_no_more(self):
        make(self.home / "dotfiles/vimrc", text="set tabstop=3\n")
        (self.home / ".vimrc").symlink_to("dotfiles/vimrc")
        make(self.home / ".vim/plugin/own.vim", text="let g:own = 'plugin'\n")
        make(self.home / ".vim/undo/secret")
        undo = "filereadable(expand('~/.vim/undo/secret'))"
        self.assertEqual(self.vim(f"call setline(1, [&tabstop, g:own, {undo}])"), "3\nplugin\n0\n")
        self.vim("silent! call writefile(['x'], expand('~/.vimrc'))",
                 "silent! call writefile(['x'], expand('~/.vim/plugin/new.vim'))")
        self.assertEqual(content(self.home / ".vimrc"), "set tabstop=3\n")
        self.assertEqual(os.listdir(self.home / ".vim/plugin"), ["own.vim"])

    def test_vim_can_edit_its_settings(self):
        make(self.home / ".vimrc", text="set tabstop=3\n")
        self.mapbox("vim", "--not-a-term", "-c", "s/3/4/", "-c", "wq", self.home / ".vimrc",
                    text="\r:q!\r")
        self.assertEqual(content(self.home / ".vimrc"), "set tabstop=4\n")

    def test_rg_obeys_the_ignore_files_above_it_and_in_the_home(self):
        make(self.root / ".git/HEAD", "kept", "built.o", "token.env")
        make(self.root / ".gitignore", text="*.o\n")
        make(self.home / ".config/git/ignore", text="*.env\n")
        self.assertEqual(self.output("rg", "--files"), "kept\n")

    def test_a_planted_ignore_file_grants_nothing(self):
        make(self.home / "secret", text="needle\n")
        Path(".ignore").symlink_to(self.home / "secret")
        make("tree/file", text="hay\n")
        Path("tree/link").symlink_to(self.home / "secret")
        self.assertNotIn("needle", self.mapbox("rg", "-L", "needle", "tree")[1])


class Remotes(BoxTest):
    def test_git_reaches_a_typed_url_but_not_a_named_remote(self):
        self.shell("""
            git init -q -b main source
            git -C source -c user.name=A -c user.email=a@example.com commit -qm first --allow-empty
            git -C source update-server-info
        """)
        handler = functools.partial(QuietFiles, directory=self.work)
        server = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self.addCleanup(server.shutdown)
        url = f"http://127.0.0.1:{server.server_port}/source/.git"
        os.chdir(self.home)
        self.output("git", "clone", "-q", url)
        os.chdir("source")
        self.assertEqual(self.output("git", "log", "--format=%s"), "first\n")
        self.output("git", "fetch", "-q", url)
        self.assertNotEqual(self.mapbox("git", "fetch", "-q", "origin")[0], 0)
        self.output("--net", f"127.0.0.1:{server.server_port}", "git", "fetch", "-q", "origin")
