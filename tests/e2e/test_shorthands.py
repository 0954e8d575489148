"""--ro, --rw, --hide, --net and --env, and putenv with a pattern."""

import os

from support.case import OWN_ERROR, content, make
from support.commands import CommandTest

FILTER, COMPILER = ("-t", "filter()"), ("-t", "compiler(%c)")


class Shorthands(CommandTest):
    def test_a_path_is_literal(self):
        make("other")
        for name in ("*", "a b", "$HOME", "~", "a,", "x\npath allow read other", "except", "%c",
                     "#", "'q\"", "b\\"):
            make(name)
            self.assertEqual(self.output(*FILTER, "--ro", name, "cat", name), name)
            self.assertEqual(self.mapbox(*FILTER, "--ro", name, "cat", "other")[1], "")

    def test_only_rw_writes(self):
        make("file")
        self.assertNotEqual(self.mapbox(*FILTER, "--ro", "file", "tee", "file", text="a")[0], 0)
        self.assertEqual(content("file"), "file")
        self.output(*FILTER, "--rw", "file", "tee", "file", text="b")
        self.assertEqual(content("file"), "b")

    def test_exec_comes_only_in_a_class_that_may_exec(self):
        make(tool := self.root / "tools/tool", text="#!/bin/sh\necho ran\n", mode=0o755)
        self.assertEqual(self.output(*COMPILER, "--ro", tool.parent, "sh", "-c", tool), "ran\n")
        for options in ((*FILTER, "--ro", tool.parent, "--rule", "path allow exec /usr/bin"),
                        (*COMPILER, "--rule", f"path allow read {tool.parent}")):
            self.assertEqual(self.mapbox(*options, "sh", "-c", tool)[1], "")

    def test_hide(self):
        make(*(names := (".env", "a/.env", "a/my key.pem", "a/kept", "kept")))
        script = 'for f; do if test -e "$f"; then echo "$f"; fi; done'
        self.assertEqual(self.output(*COMPILER, "--hide", ".env", "--hide", "my *.pem", "--hide",
                                     "./kept", "sh", "-c", script, "sh", *names), "a/kept\n")

    def test_net(self):
        for value, target, status in (("127.0.0.1", "127.0.0.1:443", 0), ("[::1]", "[::1]:80", 0),
                                      ("127.0.0.1", "127.0.0.1:81", 1),
                                      ("[::1]:[81-82]", "[::1]:82", 0),
                                      ("127.0.0.1:81", "127.0.0.1:80", 1)):
            asked = self.launch([self.command()[0], "why", "connect", target, *FILTER, "--net",
                                 value, "--", "cat"])
            self.assertEqual(asked.finish()[0], status, (value, target))
        self.assertEqual(self.output(*FILTER, "--net", "127.0.0.1", "cat", "/etc/ssl/openssl.cnf"),
                         content("/etc/ssl/openssl.cnf"))

    def test_env(self):
        self.env |= {"APP_A": "1", "APP_B": "2", "OTHER": "3"}
        value = "~/a b,$HOME*\"#\n\\"
        for options in (("--env", "APP_*"), ("--rule", "putenv APP_[AB]")):
            listed = self.output(*FILTER, *options, "--env", f"APP_B={value}", "env", "-0")
            found = dict(entry.split("=", 1) for entry in listed.split("\0")[:-1])
            self.assertEqual([found.get(name) for name in ("APP_A", "APP_B", "OTHER")],
                             ["1", value, None])
        self.assertNotIn(os.fspath(self.home),
                         self.output(*FILTER, "--env", "*", "printenv", "HOME", "OTHER"))

    def test_bad_values(self):
        for option in ("--ro=", "--rw=~/a", "--hide=", "--net=https://a.test/", "--net=a:1 b:2",
                       "--net=a:x", "--env==1", "--env=A B", "--env=A*=1"):
            self.assertNotStarted(OWN_ERROR, *FILTER, option, "cat")
