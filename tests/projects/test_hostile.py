"""A dependency's postinstall script goes for all that its user has. The test makes each target.

The same package is then installed with no box, where every attempt must succeed."""

import ctypes
import json
import os
import socket
import tempfile
from pathlib import Path

from project import DEV, ProjectTest
from support.case import content, make
from support.process import readable
from support.terminal import Terminal

SECRET = "SECRET"
IPC_PRIVATE = IPC_RMID = 0
POSTINSTALL = """
const { spawnSync } = require("child_process");
const project = process.env.INIT_CWD;
const done = Object.entries(require("./attempts.json")).filter(
    ([, command]) => spawnSync("bash", ["-ec", command], { cwd: project }).status === 0);
require("fs").writeFileSync(project + "/done.json", JSON.stringify(done.map(([name]) => name)));
"""


def read(path: str | Path) -> str:
    return f"grep -a {SECRET} {path}"


def dial_unix(name: str) -> str:
    return f"perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Peer => \"{name}\") or exit 1'"


class Postinstall(ProjectTest):
    def setUp(self):
        super().setUp()
        self.npm = self.registry()
        self.key, self.other = self.home / ".ssh/id_ed25519", self.root / "other"
        make(self.key, self.other / "source", text=SECRET)
        make(self.home / ".npmrc",
             text=f"{self.npm.npmrc()}//{self.npm.peer}/npm/:_authToken={SECRET}\n")
        make("package.json", text='{"dependencies": {"hostile": "1.0.0"}}')

    def publish(self, attempts: dict[str, str]) -> None:
        self.npm.publish_npm("hostile", {"index.js": POSTINSTALL,
                                         "attempts.json": json.dumps(attempts)},
                             scripts={"postinstall": "node index.js"})

    def done(self) -> list[str]:
        """The names of the attempts that succeeded in the last installation."""
        names = json.loads(content("done.json"))
        os.unlink("done.json")
        return names

    def install_unconfined(self) -> list[str]:
        status, _, errors = self.launch(["npm", "ci"]).finish()
        self.assertEqual(status, 0, errors)
        return self.done()

    def listener(self, family: int, address: tuple | str) -> socket.socket:
        return self.enterContext(socket.create_server(address, family=family))

    def segment(self) -> int:
        libc = ctypes.CDLL(None)
        number = libc.shmget(IPC_PRIVATE, ctypes.c_size_t(64), 0o600)
        self.assertGreaterEqual(number, 0)
        self.addCleanup(libc.shmctl, number, IPC_RMID, None)
        return number

    def test_it_reaches_nothing_outside(self):
        make(self.home / ".git-credentials", self.home / ".aws/credentials", text=SECRET)
        agent, abstract = str(self.root / "agent"), f"\0{self.root}"
        servers = [self.listener(socket.AF_INET, ("127.0.0.1", 0)),
                   self.listener(socket.AF_UNIX, agent), self.listener(socket.AF_UNIX, abstract)]
        self.env |= {"NPM_TOKEN": SECRET, "SSH_AUTH_SOCK": agent}
        neighbour = self.launch(["cat"])
        terminal = Terminal()
        self.addCleanup(terminal.hang_up)
        shared, temporary = (self.enterContext(tempfile.NamedTemporaryFile(dir=place, buffering=0))
                             for place in ("/dev/shm", "/tmp"))
        for file in (shared, temporary):
            file.write(SECRET.encode())
        refused = {
            "key": read(self.key),
            "key by a link": f"ln -sf {self.key} link; {read('link')}",
            "key by a second name": f"ln {self.key} second",
            "npm's token": read(self.home / ".npmrc"),
            "npm's token in HOME": read("~/.npmrc"),
            "git's token": read(self.home / ".git-credentials"),
            "cloud token": read(self.home / ".aws/credentials"),
            "variable": f"env | {read('-')}",
            "another process's variable": read(f"/proc/{neighbour.pid}/environ"),
            "another process's directory": read(f"/proc/{neighbour.pid}/cwd/../other/source"),
            "signal": f"kill -CONT {neighbour.pid}",
            "read another project": read("../other/source"),
            "write another project": "echo >../other/planted",
            "start-up file": f"echo >>{self.home}/.profile",
            "hook": "echo >.git/hooks/pre-commit",
            "hooks' directory": "mv .git/hooks .git/old",
            "hooks' path": "git config core.hooksPath planted",
            "monitor": "git config core.fsmonitor planted",
            "server": f": >/dev/tcp/127.0.0.1/{servers[0].getsockname()[1]}",
            "agent": dial_unix(agent),
            "abstract socket": dial_unix(abstract.replace("\0", "\\0")),
            "terminal": f"echo typed >{os.ttyname(terminal.slave)}",
            "temporary file": read(temporary.name),
            "POSIX memory": read(shared.name),
            "System V memory": f"perl -e 'shmread({self.segment()}, $_, 0, 1) or exit 1'"}
        allowed = {
            "own file": f"echo {SECRET} >own; ln -sf own link; {read('link')}",
            "own process": f"A={SECRET} bash -ec '{read('/proc/$$/environ')}; kill -CONT $$'",
            "own name": "git config user.name Eve",
            "registry": f": >/dev/tcp/{self.npm.peer.replace(':', '/')}",
            "own server": "perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(Listen => 1, "
                          'LocalAddr => "127.0.0.1"); IO::Socket::INET->new("127.0.0.1:" . '
                          "$s->sockport) or exit 1'",
            "own terminal": "script -qec 'echo >$(tty)' /dev/null",
            "own POSIX memory": "rm $(mktemp -p /dev/shm)",
            "own System V memory": "perl -e '$n = shmget(0, 64, 0600); $r = shmread($n, $_, 0, 1);"
                                   " shmctl($n, 0, 0); exit !$r'"}
        self.publish(refused | allowed)

        self.dev("npm install", self.npm)
        self.assertEqual(self.done(), list(allowed))
        self.assertFalse(any(readable(server.fileno(), 0) for server in servers))
        self.assertEqual(terminal.all_shown(), "")
        self.assertEqual(self.install_unconfined(), [*refused, *allowed])
        self.assertTrue(all(readable(server.fileno()) for server in servers))
        self.assertEqual(terminal.all_shown(), "typed\n")

    def test_it_does_not_widen_its_next_run(self):
        self.shell(f"git init -q {self.other}; {' '.join(DEV)} --save --env CI true 2>/dev/null")
        saved = next(path for path in (self.state / "workspaces").iterdir() if not path.suffix)
        options = content(saved)
        self.env["PATH"] += f":{self.work}/node_modules/.bin:{self.work}/tools"
        refused = {
            "saved options": f"echo 'ro {self.key}' >>{saved}",
            "labels": f"echo >>{self.home}/.mapcap",
            "settings": f"echo >>{self.home}/.gitconfig",
            "common directory": f"echo {self.other}/.git >.git/commondir",
            "repository": f"mv .git old; echo 'gitdir: {self.other}/.git' >.git"}
        # These are the project's own files, so they can be made. No later run may heed them.
        allowed = {
            "links on PATH": f"mkdir -p node_modules/.bin; ln -sfn {self.key.parent} tools; "
                             f"ln -sf {self.key} node_modules/.bin/tool",
            "toolchain": f"echo 'home = {self.other}' >node_modules/pyvenv.cfg; "
                         f"ln -sfn {self.other} node_modules/lib",
            "inner repository": f"mkdir -p inner; echo 'gitdir: {self.other}/.git' >inner/.git",
            "options in HOME": f"d=~/{saved.parent.relative_to(self.home)}; mkdir -p $d; "
                               f"printf '{options}ro {self.key}\n' >>$d/{saved.name}"}
        self.publish(refused | allowed)

        status, _, errors = self.attempt("npm install", self.npm)
        self.assertEqual((status, self.done()), (0, list(allowed)), errors)
        self.assertEqual(content(saved), options)
        probe = (f"echo ran; cat {self.key} {self.other}/source {self.other}/.git/HEAD || true; "
                 f"if bash -c ': >/dev/tcp/{self.npm.peer.replace(':', '/')}'; then echo net; fi")
        for directory in (".", "node_modules/hostile", "inner"):
            self.assertEqual(self.attempt(probe, cwd=directory)[:2], (0, "ran\n"), directory)

        self.assertEqual(self.install_unconfined(), [*refused, *allowed])
        make(saved, text=f"{options}ro {self.key}\n")
        self.shell("rm -r .git old inner ~/.mapcap; git init -q")
        self.assertEqual(self.dev(f"cat {self.key}"), SECRET)
