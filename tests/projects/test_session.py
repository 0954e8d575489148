"""A developer at a terminal, and git with a remote. e2e/test_workspace.py has git without one."""

import os

from project import DEV, ProjectTest, write
from support.case import content, make
from support.terminal import PROMPT, SHELL, Terminal


class Git(ProjectTest):
    def test_clone_submodule_worktree_and_commit(self):
        registry = self.registry()
        library = registry.publish_git("library", {"part": "of the library\n"})
        program = registry.publish_git("program", {"main": "1\n"})
        make(self.home / ".config/git/ignore", text=".env\n")
        self.assertNotEqual(self.attempt(f"git clone {program} clone")[0], 0)
        self.dev(f"git clone {program} clone", registry)
        os.chdir("clone")
        self.dev(f"""
            git submodule add {library} library
            touch .env; git add -A; git commit -m library
            git worktree add -b topic linked""", registry)
        self.dev("echo 2 >main; git commit -am topic", cwd="linked")
        self.dev("echo more >>part; git commit -am more", cwd="library")
        self.dev("""
            git commit -am newer; git rebase topic
            git fetch; git pull --rebase=false origin master; git gc""", registry)
        self.assertEqual(self.shell("git fsck --no-dangling; git log --format='%an %s'"),
                         "Ann newer\nAnn topic\nAnn library\nPat published\n")
        self.assertEqual(self.shell("git ls-files --recurse-submodules"),
                         ".gitmodules\nlibrary/part\nmain\n")
        self.assertEqual(content("main"), "2\n")


class Shell(ProjectTest):
    def enter(self, line: str) -> str:
        self.terminal.type(f"{line}\n")
        return self.terminal.expect(PROMPT).removesuffix(PROMPT)

    def test_an_interactive_shell_started_from_another(self):
        self.terminal = terminal = Terminal()
        self.addCleanup(terminal.hang_up)
        self.env["SHELL"] = "/bin/bash"
        write({"job": "echo started; exec cat\n"})
        self.launch(["setsid", "--ctty", "--wait", *SHELL], stdin=terminal.slave,
                    stdout=terminal.slave, stderr=terminal.slave)
        terminal.expect(PROMPT)
        # The line is read by the outer shell, and what follows by the one in the box.
        terminal.type(f"{' '.join(DEV)}; echo status=$?\n")
        self.assertNotRegex(terminal.expect(r"\$ $"), "job control|denied|mapbox: ")
        self.enter(f"PS1='{PROMPT}'")
        self.assertNotIn("Ann", self.enter(f"cat {self.home}/.gitconfig"))
        terminal.resize(30, 100)
        self.assertEqual(self.enter("stty size </dev/tty"), "30 100\n")

        terminal.type("sh job\n")
        terminal.expect("started\n")
        terminal.type("\x1a")
        self.assertIn("Stopped", terminal.expect(PROMPT))
        terminal.type("fg\n")
        terminal.expect("sh job\n")
        terminal.type("resumed\n")
        terminal.expect("resumed\n")
        terminal.type("\x03")
        terminal.expect(PROMPT)
        self.assertEqual(self.enter("echo $?"), "130\n")

        terminal.type("git add job; GIT_EDITOR='ed -p editing:' git commit -q\n")
        terminal.expect("editing:")
        self.enter("1c\nTyped in an editor\n.\nwq")
        terminal.type("exit 7\n")
        self.assertIn("status=7\n", terminal.expect(PROMPT))
        self.assertEqual(self.shell("git log --format=%s"), "Typed in an editor\n")
        self.assertIn("sh job\n", self.dev("cat ~/.bash_history"))
