"""mapbox dev, and the class workspace: a developer's work succeeds, and a hostile build's fails."""

import os
import shutil
import socket
import textwrap
from pathlib import Path

from support.case import NOT_ACCEPTED, OWN_ERROR, BoxTest, content, make, tree
from support.host import BINARY, ENGINE

LATER = "mapbox: new or changed, and may run later outside the box: "
# `attempt WORDS` prints the command if it succeeds, so a guard expects no output.
ATTEMPT = 'attempt() { if (eval "$1") >/dev/null 2>&1; then echo "$1"; fi; }\n'


class WorkspaceTest(BoxTest):
    def setUp(self):
        super().setUp()
        make(self.home / ".gitconfig", text="[user]\nname = Ann\nemail = ann@example.org\n"
             "[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n")
        make(self.home / ".ssh/id", self.root / "other/source", text="SECRET\n")
        self.shell("git init -q; echo 1 >file; git add file; git commit -qm first")

    def dev(self, script, *options, **more):
        argv = [BINARY, "dev", "--engine", ENGINE, *map(str, options), "--", "sh", "-ec",
                ATTEMPT + textwrap.dedent(script)]
        return self.launch(argv, **more).finish()

    def works(self, script, *options, **more):
        status, output, errors = self.dev(script, *options, **more)
        self.assertEqual((status, errors), (0, ""), output)
        return output

    def assertAllFail(self, *commands, options=()):
        script = "".join(f"attempt '{command}'\n" for command in commands)
        self.assertEqual(self.works(script, *options), "")


class Roots(WorkspaceTest):
    def test_the_root_is_the_repository_and_home_lasts_outside_it(self):
        make("sub/")
        before = tree()
        home = self.works('cat ../file >"$HOME/cache"; echo "$HOME"', cwd="sub").strip()
        self.assertEqual(tree(), before)
        self.assertFalse(Path(home).is_relative_to(self.work))
        self.assertEqual(self.works("cat ~/cache"), "1\n")
        self.assertEqual(self.output("-t", "workspace(%g)", "sh", "-c", "cat ~/cache"), "1\n")
        self.assertEqual(self.works(f"attempt 'cat {home}/cache'; cat source",
                                    cwd=self.root / "other"), "SECRET\n")

    def test_wide_roots_are_refused_and_a_home_repository_is_passed_over(self):
        make(f"{self.home}/.git/", f"{self.home}/plain/", f"{self.root}/src/a/.git/",
             f"{self.root}/bin/")
        self.env["PATH"] += f":{self.root}/bin"
        for place in (self.home, self.root, self.home / ".ssh", "/tmp", "/usr/share",
                      self.root / "bin", self.root / "src"):
            status, output, errors = self.dev("echo ran", cwd=place)
            self.assertEqual((status, output), (NOT_ACCEPTED, ""), place)
            self.assertIn("cannot be a workspace", errors)
        self.works("touch here; ! cat ../.gitconfig 2>&-",
                   cwd=self.home / "plain")

    def test_a_provider_cannot_claim_a_workspace(self):
        make("tool", text="#!/bin/sh\n# MAP-type: workspace(%g)\necho ran\n", mode=0o755)
        self.assertIn("workspace(%g)", self.assertNotStarted(NOT_ACCEPTED, "./tool"))

    def test_the_shell_is_the_default_program(self):
        self.env["SHELL"] = "/bin/bash"
        shell = self.launch([BINARY, "dev", "--engine", ENGINE])
        self.assertEqual(shell.finish("echo ${BASH_VERSION:+bash}\n"), (0, "bash\n", ""))


class Git(WorkspaceTest):
    def test_everyday_commands_work(self):
        self.works("""
            echo 2 >file; git commit -qam second
            git remote add origin https://example.org/a.git
            git config user.name Bob
            git branch -q --track topic main
            git worktree add -q linked; git -C linked commit -q --allow-empty -m third
            git clone -q . copy
            git submodule -q add "$PWD/copy" module; git commit -qm module""")
        seen = self.shell("git log --format=%an; git remote; git config branch.topic.merge")
        self.assertEqual(seen, "Bob\nAnn\nAnn\norigin\nrefs/heads/main\n")
        self.assertAllFail("echo >.git/modules/module/hooks/post-checkout", "rm module/.git",
                           "git -C copy config core.pager x",
                           "echo >.git/worktrees/linked/commondir")

    def test_what_git_runs_cannot_be_written(self):
        make("scripts/check", "extra", "githooks/", text="")
        os.symlink("../../scripts/check", ".git/hooks/pre-push")
        self.shell("git config core.hooksPath githooks; git config include.path ../extra")
        config = content(".git/config")
        self.assertAllFail(
            "echo >.git/hooks/pre-commit", "mv .git/hooks .git/old", "mv .git moved",
            "echo >>.git/config", "rm .git/config", "ln .git/config alias && echo >>alias",
            "echo >.git/commondir", "echo >.git/config.worktree", "echo >githooks/pre-commit",
            "echo >extra", "echo >scripts/check", "git config core.fsmonitor x",
            "git config --unset core.hooksPath", "git config alias.a !x",
            "git config remote.a.uploadpack x", "git remote add a ext::x",
            "git config submodule.a.update !x", "echo >.git/config.mapbox-new",
            'cp .git/config .git/n; echo "[user] name = a" >>.git/n;'
            'echo "[core] pager = x" >>.git/n;'
            "perl -e \"rename q(.git/n), q(.git/config) or die\"")
        self.assertEqual(content(".git/config"), config)
        self.works("echo >.git/hooks/post-merge.txt", "--rw", ".git/hooks")
        self.assertAllFail("echo >.git/hooks/pre-commit", options=("--rw", "."))
        self.assertAllFail("git config user.name B", options=("-r", "path deny write .git/config"))

    def test_a_kept_descriptor_does_not_reach_an_accepted_config(self):
        self.works("""
            cp .git/config .git/n; exec 3>>.git/n; echo '[user] name = Cy' >&3
            perl -e 'rename ".git/n", ".git/config" or die'; echo '[core] pager = x' >&3""")
        self.assertEqual(self.shell("git config user.name; git config core.pager || :"), "Cy\n")

    def test_new_things_that_will_run_are_named_once(self):
        outcome = self.dev("""
            git init -q a; echo >a/.git/hooks/pre-commit
            git init -q b; git -C b config core.pager x
            mkdir .vscode .git/rebase-merge
            touch .envrc .vscode/tasks.json .git/rebase-merge/git-rebase-todo""")
        self.assertEqual(outcome, (0, "", LATER + ".envrc .git/rebase-merge/git-rebase-todo "
                                   ".vscode/tasks.json a/.git/hooks/pre-commit b/.git/config\n"))
        self.works("true")

    def test_a_closed_directory_does_not_hide_a_repository(self):
        self.shell("git init -q closed/inner")
        self.addCleanup(os.chmod, "closed", 0o755)
        self.dev("chmod 0 closed")
        self.assertAllFail("chmod 755 closed; echo >closed/inner/.git/hooks/pre-commit")

    def test_a_worktree_and_a_submodule_bring_only_their_git_directory(self):
        self.shell('git worktree add -q ../linked; git submodule -q add "$PWD" module')
        for place in (self.root / "linked", self.work / "module"):
            os.chdir(place)
            self.works("git commit -q --allow-empty -m more")
            self.assertAllFail(f"cat {self.work}/file", f"echo >{self.work}/.git/hooks/pre-commit",
                               "echo >.git", "rm .git")

    def test_a_root_that_is_typed_may_be_made(self):
        os.chdir(self.root)
        self.output("-t", "workspace(%l)", "git", "init", "-q", "fresh")
        self.assertEqual(content("fresh/.git/HEAD"), "ref: refs/heads/main\n")

    def test_planted_pointers_bring_nothing(self):
        self.shell("git worktree add -q ../linked")
        os.chdir(self.root / "other")
        for target in (".git", ".git/worktrees/linked"):
            make(".git", text=f"gitdir: {self.work}/{target}\n")
            self.assertAllFail(f"cat {self.work}/.git/HEAD")
        os.remove(".git")
        self.shell(f"git init -q; git config core.worktree {self.work}")
        make(".git/commondir", text=f"{self.work}/.git\n")
        self.assertAllFail(f"cat {self.work}/.git/HEAD", f"cat {self.work}/file")


class Planted(WorkspaceTest):
    """One run prepares what a later run, or git outside the box, would be misled by."""

    def test_a_remote_cannot_have_the_name_of_an_option(self):
        self.works('git remote add origin "$PWD"; git remote add a-b "$PWD"')
        self.dev("git config 'remote.--upload-pack=touch ran;false.url' x")
        self.shell("git fetch -q --all 2>/dev/null || :")
        self.assertFalse(os.path.exists("ran"))
        self.assertAllFail("git config branch.main.merge --upload-pack=x")

    def test_a_config_with_a_second_name_is_reported(self):
        self.dev("git init -q a; ln a/.git/config alias")
        self.assertEqual(self.dev("echo '[core] pager = x' >>alias; rm alias")[2],
                         LATER + "a/.git/config\n")
        self.works("git -C a config user.name B")

    def test_a_git_directory_among_the_objects_is_reported(self):
        errors = self.dev("git init -q --separate-git-dir .git/objects/a a;"
                          "git -C a config core.fsmonitor x")[2]
        self.assertEqual(errors, LATER + ".git/objects/a/config\n")
        self.assertAllFail("echo >.git/objects/a/hooks/pre-commit")

    def test_links_from_git_directories_into_home_are_reported(self):
        errors = self.dev("""
            git init -q a; rm -r a/.git/hooks; mkdir ~/h; echo >~/h/pre-commit; chmod 100 ~/h
            ln -s ~/h a/.git/hooks
            git init -q --bare ~/m; mkdir .git/modules; ln -s ~/m .git/modules/m""")[2]
        self.shell("chmod 700 a/.git/hooks")
        self.assertIn(LATER + ".git/modules/m a/.git/hooks", errors)

    def test_a_common_directory_outside_worktrees_is_reported(self):
        errors = self.dev("mkdir -p .git/a/b; cp .git/HEAD .git/a/b;"
                          "echo ../.. >.git/a/b/commondir")[2]
        self.assertEqual(errors, LATER + ".git/a/b/commondir\n")

    def test_an_inner_repository_does_not_lift_the_outer_one_s_protection(self):
        make("sub/.env", "sub/key", "sub/check", "sub/hooks/", text="")
        self.shell("git config core.hooksPath sub/hooks; ln -s ../../sub/check .git/hooks/pre-push")
        self.dev("git init -q sub", "--save", "--hide", ".env", "--hide", "sub/key",
                 "--ro", self.root / "other")
        os.chdir("sub")
        self.assertAllFail("cat .env", "cat key", "echo >check", "echo >hooks/pre-commit",
                           f"cat {self.root}/other/source")
        self.works("echo >plain")

    def test_an_inner_repository_does_not_make_the_outer_one_s_links_trusted(self):
        make(self.home / "private/bin/a", text="SECRET\n")
        self.env["PATH"] += f":{self.work}/.venv/bin"
        self.works(f"git init -q sub; ln -s {self.home}/private .venv")
        os.chdir("sub")
        self.assertAllFail(f"cat {self.home}/private/bin/a")
        self.assertEqual(self.dev("true", "--ro", "../.venv")[0], NOT_ACCEPTED)
        self.works("cat ../file", "--ro", "../file")

    def test_a_link_on_the_way_to_the_hooks_stays(self):
        make("tools/hooks/", "tools/lib/a")
        os.symlink("tools", "scripts")
        self.shell("git config core.hooksPath scripts/hooks")
        self.assertAllFail("rm scripts", "ln -sfn . scripts", "mv scripts old", "mv tools old",
                           "echo >tools/hooks/pre-commit", "echo >scripts/hooks/pre-commit")
        self.works("echo >scripts/new; echo >tools/.new; echo >tools/lib/a; rm -r scripts/lib")

    def test_the_program_is_not_a_link_to_a_private_one(self):
        private = self.home / "private/tool"
        make(private, "own", text="#!/bin/sh\necho ran\n", mode=0o755)
        self.works(f"ln -s {private} a; ln -s own b; ln -s /bin/true c")
        for words, outcome in ((["./a"], (NOT_ACCEPTED, "")), (["./b"], (0, "ran\n")),
                               (["./c"], (0, "")), ([str(private)], (0, "ran\n")),
                               (["--ro", str(private), "./a"], (0, "ran\n"))):
            run = self.launch([BINARY, "dev", "--engine", ENGINE, *words])
            self.assertEqual(run.finish()[:2], outcome, words)

    def test_the_program_is_not_a_link_to_a_system_one_outside_the_box(self):
        outside = next(path for tree in ("/etc/cron.daily", "/var/lib/dpkg/info", "/etc/X11")
                       for path in sorted(Path(tree).glob("*"))
                       if path.is_file() and not path.is_symlink() and os.access(path, os.X_OK))
        os.symlink(outside, "a")
        for words, status in ((["./a"], NOT_ACCEPTED), (["--ro", outside, "./a"], 0)):
            explain = self.launch([BINARY, "explain", "-t", "workspace(%g)", *words])
            self.assertEqual(explain.finish()[0], status, words)

    def test_the_interpreter_is_not_a_private_program(self):
        private = self.home / "private/sh"
        make(f"{private.parent}/")
        shutil.copy("/bin/sh", private)
        shutil.copy("/bin/sh", "own")
        os.symlink(private, "ls")

        def run(interpreter, *options):
            make("tool", text=f"#!{interpreter}\nhead -c4 {private} 2>&- | tail -c3\n", mode=0o755)
            return self.launch([BINARY, "dev", "--engine", ENGINE, *options, "./tool"]).finish()

        for interpreter in (private, f"/usr/bin/env {private}", "./ls", "ls"):
            status, output, errors = run(interpreter)
            self.assertEqual((status, output), (NOT_ACCEPTED, ""), interpreter)
            self.assertIn("is a program outside its box", errors)
        self.assertEqual(run(private, "--ro", private), (0, "ELF", ""))
        for interpreter in ("/bin/sh", "/usr/bin/env sh", "./own"):
            self.assertEqual(run(interpreter), (0, "", ""), interpreter)

    def test_too_many_includes_are_refused(self):
        self.shell("git init -q a")
        make("a/.git/config", text="[include]\n" + "path = config\n" * 100)
        status, output, errors = self.dev("echo ran")
        self.assertEqual((status, output), (NOT_ACCEPTED, ""))
        self.assertIn("a/.git/config", errors)
        make("a/.git/config", text="[include]\n" + "path = absent\n" * 10)
        self.works("true")


class Account(WorkspaceTest):
    def test_passwords_in_other_forms_stay_behind(self):
        make(self.home / ".config/pip/pip.conf", text="[global]\nproxy = ann:SECRET@p.example:80\n")
        make(self.home / ".cargo/config.toml", text='[http]\nproxy = "ann:SECRET@c.example:80"\n')
        self.env |= {"PIP_INDEX_URL": "https://a:SECRET/@i.example/", "CMAKE_DB_PASS": "SECRET",
                     "npm_config_registry": "https://n.example:8443/@scope/"}
        seen = self.works("env; find ~ -type f -exec cat {} +")
        self.assertNotIn("SECRET", seen)
        for wanted in ("proxy = p.example:80\n", 'proxy = "c.example:80"\n',
                       "=https://i.example/\n", "=https://n.example:8443/@scope/\n"):
            self.assertIn(wanted, seen)

    def test_settings_come_along_without_credentials(self):
        self.shell("""
            cd; git config --global http.extraHeader SECRET
            git config --global core.excludesFile '~/ig'
            git config --global 'includeIf.gitdir:work/.path' at-work
            printf '[user]\\nemail = ann@work.example\\n' >at-work; echo .env >ig""")
        make(self.home / ".npmrc", text="ignore-scripts=true\n//r.example/:_authToken=SECRET\n"
             "registry=https://ann:SECRET@r.example/\n")
        make(self.home / ".config/pip/pip.conf",
             text="[global]\nextra_index_url =\n  https://SECRET@p.example/\n"
                  "client-cert = SECRET\n")
        make(self.home / ".cargo/config.toml", text='[registries.a]\ntoken = "SECRET"\n'
             '[build]\nrustflags = [\n"-g", # ]\n]\n[env]\nA = """\n[term]\nb = SECRET\n"""\n')
        make(self.home / ".config/go/env", text="GOPROXY=https://a:SECRET@g.example,direct\n")
        make(".env")
        self.env |= {"CFLAGS": "-O1", "GITHUB_TOKEN": "SECRET", "CMAKE_API_TOKEN": "SECRET",
                     "PIP_INDEX_URL": "https://a:SECRET@i.example/", "MINE": "SECRET"}
        seen = self.works("git status -s; git config user.email; env;"
                          "find ~ -type f -exec cat {} +")
        self.assertNotIn("SECRET", seen)
        self.assertTrue(seen.startswith("ann@work.example\n"), seen)
        for wanted in ("CFLAGS=-O1\n", "=https://i.example/\n", "ignore-scripts=true\n",
                       "registry=https://r.example/\n", "=\n  https://p.example/\n",
                       '[build]\nrustflags = [\n"-g", # ]\n]\n', "=https://g.example,direct\n"):
            self.assertIn(wanted, seen)
        self.assertEqual(self.works('echo "$MINE"', "--env", "MINE"), "SECRET\n")

    def test_keys_and_other_projects_stay_closed_whatever_was_planted(self):
        self.env["PATH"] += f":{self.work}/.venv/bin:{self.work}/tools:{self.home}"
        self.works(f"""
            mkdir -p .venv/bin; ln -s {self.home}/.ssh/id .venv/bin/python
            ln -s {self.home}/.ssh tools
            echo 'home = {self.root}/other' >.venv/pyvenv.cfg
            rm -r ~/.config; ln -s {self.home}/.ssh ~/.config
            ln -s {self.home}/.ssh/id ~/.npmrc""")
        make(self.home / ".npmrc", text="fund=false\n")
        self.assertAllFail(f"cat {self.home}/.ssh/id", f"cat {self.root}/other/source",
                           "cat tools/id", "cat .venv/bin/python", f"echo >{self.home}/.mapcap")
        self.assertEqual((tree(self.home / ".ssh"), content(self.home / ".ssh/id")),
                         (["id"], "SECRET\n"))
        self.assertEqual(self.dev("cat tools/id", "--ro", "tools")[:2], (NOT_ACCEPTED, ""))

    def test_toolchains_on_path_run(self):
        node = self.home / ".nvm/versions/node/v1"
        make(node / "lib/data", self.home / ".rustup/toolchains/a/data", text="found\n")
        make(node / "etc/npmrc", self.home / ".cargo/credentials.toml",
             self.home / ".local/private")
        for program, line in ((node / "bin/n", f"cat {node}/lib/data"),
                              (self.home / ".cargo/bin/c", 'cat "$RUSTUP_HOME/toolchains/a/data"'),
                              (self.home / ".local/bin/l", "echo found")):
            make(program, text=f"#!/bin/sh\n{line}\n", mode=0o755)
            self.env["PATH"] += f":{program.parent}"
        self.assertEqual(self.works("n; c; l"), "found\n" * 3)
        self.assertAllFail(f"cat {node}/etc/npmrc", f"cat {self.home}/.cargo/credentials.toml",
                           f"cat {self.home}/.local/private", f"echo >{node}/bin/n")

    def test_saved_shorthands_last_and_are_refused_through_a_link(self):
        make(self.root / "data/file", "sub/", "sub/.env", text="data\n")
        read = f"cat {self.root}/data/file"
        self.assertEqual(self.dev("true", "--save", "--net", "a:b")[0], OWN_ERROR)
        self.assertEqual(self.dev("true", "--save", "--ro", "../../data", "--hide", ".env",
                                  cwd="sub")[0], 0)
        self.assertEqual(self.works(f"{read}; attempt 'cat sub/.env'"), "data\n")
        self.assertEqual(self.output("-t", "workspace(%g)", "sh", "-c", read), "data\n")
        self.assertEqual(self.works(f"attempt '{read}'", cwd=self.root / "other"), "")
        saved = next(path for path in (self.state / "workspaces").glob("work-*") if not path.suffix)
        self.assertEqual(content(saved), f"mapbox-workspace 1\nro {self.root}/data\nhide .env\n")
        self.assertAllFail(f"echo >>{saved}", options=("--rw", self.home / ".local"))
        shutil.rmtree(self.root / "data")
        os.symlink(self.home / ".ssh", self.root / "data")
        self.assertEqual(self.dev("true")[0], NOT_ACCEPTED)
        make(saved, text="mapbox-workspace 2\n")
        self.assertEqual(self.dev("true")[0], OWN_ERROR)


class Network(WorkspaceTest):
    def test_a_refused_connection_gives_the_option_that_allows_it(self):
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        peer = f"127.0.0.1:{server.getsockname()[1]}"
        script = f"bash -c ': >/dev/tcp/{peer.replace(':', '/')}' 2>/dev/null"
        # In a network namespace of its own, the box's connection would go to its own loopback.
        status, _, errors = self.dev(script, "--net", "127.0.0.1:1")
        self.assertEqual(status, 1)
        self.assertTrue(errors.endswith(f"to allow it: --net {peer}\n"), errors)
        self.works(script, "--net", peer)
        self.assertEqual(self.dev(script)[0], 1)
        self.works(f"{script} || true", "--net", "127.0.0.1:1")

    def test_a_refused_look_up_does_too(self):
        errors = self.dev("getent hosts registry.invalid")[2]
        self.assertTrue(errors.endswith("to allow it: --net registry.invalid\n"), errors)
