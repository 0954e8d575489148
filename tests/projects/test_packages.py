"""Package managers fetch from the registry that the user's settings name, given only --net.

What they fetched then builds and passes its tests in a run that has no network."""

import json
import os

from project import ProjectTest, write
from support.case import content, make


class Packages(ProjectTest):
    def test_npm(self):
        registry = self.registry()
        registry.publish_npm("answer", {
            "answer.c": '#include <stdio.h>\nint main(void) { return puts("42") < 0; }\n',
            "cli.js": "#!/usr/bin/env node\nprocess.stdout.write(require('./index.js'));\n",
            "index.js": "module.exports = require('child_process')"
                        ".execFileSync(__dirname + '/built').toString();\n"},
            bin={"answer": "cli.js"}, scripts={"postinstall": "cc -o built answer.c"})
        make(self.home / ".npmrc", text=registry.npmrc())
        make("package.json", text=json.dumps({"scripts": {"test": "answer"}}))
        self.assertNotEqual(self.attempt("npm install --fetch-retries=0 answer")[0], 0)
        self.assertFalse(os.path.exists("node_modules/answer"))
        self.dev("npm install answer", registry)
        self.assertIn(f"{registry.url}/npm/answer.tgz", content("package-lock.json"))
        self.assertEqual(self.dev("npm ci --offline >&2; npm test --silent"), "42\n")

        make(self.home / ".npmrc", text=registry.npmrc() + "ignore-scripts=true\n")
        self.dev("npm ci --offline")
        self.assertEqual(sorted(os.listdir("node_modules/answer")),
                         ["answer.c", "cli.js", "index.js", "package.json"])

    def test_venv_pip_and_pytest(self):
        registry = self.registry()
        registry.publish_wheel("answer", {"answer.py": "VALUE = 42\n"})
        make(self.home / ".config/pip/pip.conf",
             text=f"[global]\nindex-url = {registry.url}/simple\n"
                  "disable-pip-version-check = true\n")
        write({
            "setup.py": "import setuptools\n"
                        "setuptools.setup(name='mine', py_modules=['mine'], "
                        "install_requires=['answer'])\n",
            "mine.py": "from answer import VALUE\ndef times(n): return n * VALUE\n",
            "tests/test_mine.py": """
                import getpass, multiprocessing, mine
                def test_installed(): assert "/.venv/" in mine.__file__
                def test_user(): assert getpass.getuser()
                def test_temporary_files(tmp_path): assert (tmp_path / "a").write_text("a") == 1
                def test_processes():
                    with multiprocessing.Pool(2) as pool:
                        assert pool.map(mine.times, [1, 2]) == [42, 84]
                """})
        # pytest, setuptools and wheel are Debian's.
        self.dev("""
            python3 -m venv --system-site-packages .venv
            . .venv/bin/activate
            pip install --use-pep517 --no-build-isolation .""", registry)
        self.env["PATH"] = f"{self.work}/.venv/bin:{self.env['PATH']}"
        self.assertIn("4 passed", self.dev("python -m pytest", cwd="tests"))

    def test_cargo(self):
        registry = self.registry()
        index = registry.publish_crate("answer", {"src/lib.rs": "pub const VALUE: u8 = 42;\n"})
        # cargo's own client does not speak git's static protocol.
        make(self.home / ".cargo/config.toml",
             text=f'[registries.own]\nindex = "{index}"\n[net]\ngit-fetch-with-cli = true\n')
        write({
            "Cargo.toml": """
                [package]
                name = "mine"
                version = "0.1.0"
                edition = "2021"
                [dependencies]
                answer = { version = "1", registry = "own" }
                """,
            "build.rs": 'fn main() { println!("cargo:rustc-env=BUILT=built"); }\n',
            "src/main.rs": """
                fn main() { println!("{} {}", env!("BUILT"), answer::VALUE); }
                #[test] fn answers() { assert_eq!(answer::VALUE, 42); }
                """})
        self.dev("cargo fetch", registry)
        self.assertIn("ok. 1 passed", self.dev("cargo test --offline"))
        self.assertEqual(self.dev("cargo run --offline"), "built 42\n")

    def test_go(self):
        registry = self.registry()
        registry.publish_go("example.test/answer", {"a.go": "package answer\nconst Value = 42\n"})
        make(self.home / ".config/go/env", text=f"GOPROXY={registry.url}/go\nGOSUMDB=off\n")
        write({
            "go.mod": "module mine\ngo 1.19\nrequire example.test/answer v1.0.0\n",
            "main.go": """
                package main
                import ("fmt"; "example.test/answer")
                func main() { fmt.Println(answer.Value) }
                """,
            "main_test.go": """
                package main
                import ("net"; "testing")
                func TestOwnServer(t *testing.T) {
                    server, err := net.Listen("tcp", "127.0.0.1:0")
                    if err != nil { t.Fatal(err) }
                    if _, err = net.Dial("tcp", server.Addr().String()); err != nil { t.Fatal(err) }
                    if _, err = server.Accept(); err != nil { t.Fatal(err) }
                }
                """})
        self.dev("go mod tidy", registry)
        self.assertIn("--- PASS: TestOwnServer", self.dev("go test -v -vet=off; go build"))
        self.assertEqual(self.shell("./mine"), "42\n")
