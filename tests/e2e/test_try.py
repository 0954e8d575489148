"""mapbox try: an installer sees little of the home, and changes nothing until it is committed."""

import os
import re

from support.case import content, make
from support.host import ENGINE, view_expected
from support.worlds import WorldTest, needs_worlds, snapshot

INSTALLER = """
    mkdir -p ~/.local/bin ~/.config/tool; echo 'echo tool' > ~/.local/bin/tool
    chmod +x ~/.local/bin/tool; ~/.local/bin/tool; echo set > ~/.config/tool/settings
    echo 'PATH=more' >> ~/.bashrc; cat input; echo made > output
"""


@needs_worlds
class Try(WorldTest):
    def setUp(self):
        super().setUp()
        os.chdir(self.home)
        make(".bashrc", ".netrc", ".ssh/id", ".config/other/token", "src/other/a", "src/app/input")
        os.chmod(".config", 0o700)
        os.chdir("src/app")

    def tried(self, script: str, *options: str) -> tuple[str, str]:
        status, output, errors = self.ask("try", "--world", "w", *options, "sh", "-ec", script)
        self.assertEqual(status, 0, errors)
        return output, errors

    def files(self) -> dict:
        return {name: found for name, found in snapshot(self.home).items()
                if name != ".local" and not name.startswith(".local/state")}

    def test_an_installer_on_standard_input(self):
        before = self.files()
        status, output, errors = self.launch([self.command()[0], "try", "sh", "-e"]).finish(
            INSTALLER)
        self.assertEqual((status, output, self.files()), (0, "tool\nsrc/app/input", before), errors)
        self.assertRegex(errors, r"modified .*/\.bashrc .*each new shell")
        self.assertRegex(errors, r"added .*/bin/tool .*PATH")
        diff, commit, discard = map(self.pasted, re.findall(r"mapbox (world .*)", errors))
        self.assertIn("+made", self.answer(*diff))
        self.answer(*commit)
        self.answer(*discard)
        after = self.files()
        self.assertEqual({name for name in before | after if before.get(name) != after.get(name)},
                         {".local/bin", ".local/bin/tool", ".config/tool", ".config/tool/settings",
                          ".bashrc", "src/app/output"})
        self.assertEqual(content(self.home / ".bashrc"), ".bashrcPATH=more\n")

    def test_directories_keep_their_attributes(self):
        places = [self.home, self.home / "src", self.home / "src/app"]
        for place in places:
            os.setxattr(place, "user.tag", b"1")
        self.tried("touch new ../new ~/new")
        self.commit()
        self.assertEqual([os.listxattr(place) for place in places], [["user.tag"]] * 3)

    def test_what_it_sees(self):
        script = "echo $HOME; cd; find . -type f | sort"
        self.assertEqual(self.tried(script)[0], f"{self.home}\n./.bashrc\n./src/app/input\n")
        self.answer("world", "discard", "w")
        os.chdir(self.home)
        self.assertEqual(self.tried(script, "--ro", "src/other", "--ro", ".netrc")[0],
                         f"{self.home}\n./.bashrc\n./.netrc\n./src/other/a\n")

    def test_a_home_with_an_odd_name(self):
        make(f"{(home := self.root / 'h [a], %c*')}/")
        self.env["HOME"] = str(home)
        self.assertEqual(self.tried('echo "$HOME"; echo a > ~/new')[0], f"{home}\n")
        self.commit()
        self.assertEqual(content(home / "new"), "a\n")

    def test_a_start_up_file_that_is_a_link(self):
        make(self.home / "dotfiles/zshrc", self.home / "dotfiles/secret", text="old\n")
        os.symlink("dotfiles/zshrc", self.home / ".zshrc")
        self.assertEqual(self.tried("echo new >> ~/.zshrc; ls ~/dotfiles")[0], "zshrc\n")
        self.commit()
        self.assertEqual(content(self.home / "dotfiles/zshrc"), "old\nnew\n")

    def test_a_file_that_it_could_not_see_is_never_replaced(self):
        before = self.files()
        _, errors = self.tried("echo mine > ~/.netrc; ln -s /tmp ~/.ssh; echo a > ~/new")
        self.assertRegex(errors, r"\.netrc .*could not see")
        for paths in ((), (self.home / ".netrc",), (self.home / ".ssh",)):
            self.assertIn("could not see", self.complaint("world", "commit", "w", *paths))
        self.assertEqual(self.files(), before)
        self.commit(self.home / "new")
        self.assertEqual(content(self.home / "new"), "a\n")

    def test_a_directory_that_it_could_not_see_keeps_its_files_and_mode(self):
        make(self.home / ".config/fish/config.fish", self.home / ".config/fish/secret")
        before = self.files()
        self.tried("cd; rm -r .config; mkdir -m 777 a; echo new > a/new; mv a .config")
        self.assertEqual(self.tried("ls ~/.config")[0], "new\n")
        self.commit()
        del before[".config/fish/config.fish"]
        self.assertEqual(content(self.home / ".config/new"), "new\n")
        os.unlink(self.home / ".config/new")
        self.assertEqual(self.files(), before)

    def test_access_and_login_files_are_committed_only_when_named(self):
        held = [self.home / name for name in (".ssh/authorized_keys", ".config/systemd/user/a",
                                              ".config/autostart/a.desktop")]
        self.tried("".join(f"mkdir -p {path.parent}; echo a > {path}; " for path in held) +
                   "echo a > ~/plain")
        for paths in ((), (self.home,), (self.home / ".ssh",)):
            status, _, errors = self.ask("world", "commit", "w", *paths)
            self.assertEqual((status, [path.exists() for path in held]), (0, [False] * 3))
        self.assertEqual(content(self.home / "plain"), "a\n")
        self.answer(*self.pasted(re.search("mapbox (world commit .*)", errors)[1]))
        self.commit(held[1])
        self.assertEqual([path.exists() for path in held], [True, True, False])

    def test_so_are_those_that_the_home_links_to(self):
        make(self.home / "dotfiles/start/old")
        os.symlink("../dotfiles/start", self.home / ".config/autostart")
        held = self.home / "dotfiles/start/a.desktop"
        self.tried(f"mkdir -p {held.parent}; echo a > {held}; echo a > ~/dotfiles/plain")
        self.assertIn("runs at login", self.ask("world", "commit", "w")[2])
        self.assertEqual((held.exists(), content(self.home / "dotfiles/plain")), (False, "a\n"))
        self.commit(held)
        self.assertEqual(content(held), "a\n")

    def test_a_world_keeps_what_it_shows(self):
        self.tried("echo a > ~/new")
        self.assertIn("does not show", self.complaint("try", "--world", "w", "--ro",
                                                      self.home / ".ssh", "true"))
        self.assertIn("holds the home", self.complaint("try", "--rw", self.root, "--world", "w2",
                                                       "true"))
        self.output("--world", "plain", "-t", "compiler(%c)", "touch", "a")
        self.assertIn("mapbox run", self.complaint("try", "--world", "plain", "true"))

    def test_no_change_leaves_no_world(self):
        self.assertEqual(self.ask("try", "sh", "-c", "exit 3"),
                         (3, "", "mapbox: sh changed nothing\n"))
        self.assertEqual(self.answer("world", "list"), "")


class Refusals(WorldTest):
    def test_it_says_that_it_needs_namespaces(self):
        engine = "trace" if view_expected() else ENGINE
        self.assertIn("needs namespaces", self.complaint("try", "--engine", engine, "touch", "a"))
        self.assertEqual((os.listdir(), self.answer("world", "list")), ([], ""))
