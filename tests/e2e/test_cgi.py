"""mapbox cgi and mapbox-cgi, started as a web server starts them."""

import socket
import subprocess
from pathlib import Path

from support.case import NO_PROGRAM, NOT_ACCEPTED, OWN_ERROR, BoxTest, content, make
from support.host import BINARY, ENGINE

HANDLER = f"{BINARY}-cgi"
PAGES = {403: "403 Forbidden", 500: "500 Internal Server Error"}
SHOW = 'print "$_=$ENV{$_}\\n" for keys %ENV; print "ARGV=@ARGV\\nBODY=", <STDIN>, "\\n";'


class Cgi(BoxTest):
    def setUp(self) -> None:
        super().setUp()
        self.site, self.secret = self.root / "www/alice", self.root / "www/bob/secret"
        self.script = self.site / "page.cgi"
        make(self.secret)
        self.peek = f'print -r "{self.secret}" ? "seen" : "hidden";'
        self.write("maintainer(%h)", SHOW)
        del self.env["HOME"]
        self.env |= {"GATEWAY_INTERFACE": "CGI/1.1", "REQUEST_METHOD": "GET",
                     "DOCUMENT_ROOT": str(self.site), "SCRIPT_FILENAME": str(self.script),
                     "MAPBOX_ENGINE": ENGINE, "XDG_STATE_HOME": str(self.root / "state")}

    def write(self, claim: str | None, code: str) -> None:
        comment = f"# MAP-Type: {claim}\n" if claim else ""
        make(self.script, text=f"#!/usr/bin/perl\n{comment}{code}\n", mode=0o755)

    def page(self, *argv: str | Path, body: str = "", **options) -> str:
        status, output, errors = self.launch(list(argv), **options).finish(body)
        self.assertEqual((status, errors), (0, ""))
        return output

    def shown(self, *argv: str | Path, **options) -> dict[str, str]:
        return dict(line.split("=", 1) for line in self.page(*argv, **options).splitlines())

    def assertDeclines(self, code: int, wanted: int, reason: str, *argv: str | Path) -> None:
        status, output, errors = self.launch(list(argv)).finish()
        head, _, body = output.partition("\r\n\r\n")
        self.assertEqual((status, head.split("\r\n")[:2], body),
                         (wanted, [f"Status: {PAGES[code]}", "Content-Type: text/plain"],
                          "" if self.env["REQUEST_METHOD"] == "HEAD" else f"{PAGES[code]}\n"))
        self.assertRegex(errors, rf"(?s)\Amapbox: .*{reason}")

    def test_the_request_passes_as_data_and_nothing_else_does(self):
        request = {name: f"$HOME %a \"{name}\" ;*" for name in """
            AUTH_TYPE CONTENT_LENGTH CONTENT_TYPE GATEWAY_INTERFACE HTTPS HTTP_COOKIE HTTP_X_1
            PATH_INFO PATH_TRANSLATED QUERY_STRING REMOTE_ADDR REMOTE_HOST REMOTE_IDENT REMOTE_USER
            REQUEST_METHOD SCRIPT_NAME SERVER_NAME SERVER_PORT SERVER_PROTOCOL SERVER_SOFTWARE
            """.split()}
        self.env |= request | dict.fromkeys(
            ("HTTP_PROXY", "HTTP_proxy", "http_proxy", "PERL5OPT", "PASSWORD", "REQUEST_URI"), "x")
        for argv in ([HANDLER], [BINARY, "cgi"]):
            self.assertEqual(self.shown(*argv, body="a=1"), request | {
                "BODY": "a=1", "ARGV": "", "HOME": str(self.site), "LANG": "C.UTF-8",
                "PATH": self.env["PATH"], "TMPDIR": "/tmp"})

    def test_an_error_reaches_the_log_in_one_write(self):
        self.write("maintainer(%h", SHOW)
        log, errors = socket.socketpair(type=socket.SOCK_SEQPACKET)  # keeps writes apart
        with log, errors, subprocess.Popen([HANDLER], env=self.env, stdin=subprocess.DEVNULL,
                                           stdout=subprocess.DEVNULL, stderr=errors):
            errors.close()
            log.settimeout(60)
            writes = list(iter(lambda: log.recv(1 << 16), b""))
        self.assertEqual(len(writes), 1, writes)
        self.assertRegex(writes[0].decode(), r"(?s)\Amapbox: .*page\.cgi.*\n\Z")

    def test_a_box_can_pass_or_fix_a_variable(self):
        self.env |= {"REQUEST_URI": "/page.cgi", "HTTP_HOST": "forged"}
        shown = self.shown(BINARY, "cgi", "-r", "putenv REQUEST_URI HTTP_HOST=fixed")
        self.assertEqual((shown["REQUEST_URI"], shown["HTTP_HOST"]), ("/page.cgi", "fixed"))

    def test_the_script_starts_in_its_directory_and_keeps_its_status(self):
        self.write("maintainer(%h)", f'open F, ">data"; print F "kept"; {self.peek} exit 3;')
        del self.env["SCRIPT_FILENAME"]
        self.assertEqual(self.launch([BINARY, "cgi", "../www/alice/page.cgi"]).finish(),
                         (3, "hidden", ""))
        self.assertEqual(content(self.site / "data"), "kept")

    def test_the_handler_reads_no_options_under_any_name(self):
        self.write("filter()", self.peek)
        grant = ["--rule", f"path allow read {self.secret}"]
        self.assertEqual(self.page(BINARY, "cgi", *grant), "seen")
        for argv in ([HANDLER, *grant], ["mapbox", "cgi", *grant], [HANDLER, "--help"]):
            self.assertEqual(self.page(*argv, executable=HANDLER), "hidden")

    def test_arguments_reach_the_script_and_grant_nothing(self):
        self.write("reader({%a,%a1,%l})", f'print "@ARGV "; {self.peek}')
        self.assertEqual(self.page(BINARY, "cgi", self.script, self.secret, "-t"),
                         f"{self.secret} -t hidden")
        self.assertEqual(self.output(self.script, self.secret), f"{self.secret} seen")

    def test_a_wrapper_cannot_pass_the_query_on_as_options(self):
        for query, words in (("-t+filter", ["-t", "filter"]), ("%2dtfilter", ["-tfilter"]),
                             ("--help", ["--help"]), (str(self.script), [self.script])):
            self.env["QUERY_STRING"] = query
            self.assertDeclines(403, NOT_ACCEPTED, "query string", BINARY, "cgi", *words)
        self.env["QUERY_STRING"] = "filter"
        self.assertEqual(self.shown(BINARY, "cgi", "-t", "filter", self.script, "filter")["ARGV"],
                         "filter")

    def test_a_script_cannot_supply_the_box_or_the_mapcap(self):
        self.write("filter()", self.peek)
        make("filter.box", self.site / "filter.box", text=f"path allow read {self.secret}\n")
        make("own.mapcap", text="filter() ./filter.box\n")
        self.assertEqual(self.page(BINARY, "cgi", "-b", self.site / "filter.box"), "seen")
        self.assertEqual(self.page(BINARY, "cgi", "-b", "filter.box"), "hidden")
        self.assertDeclines(500, OWN_ERROR, "absolute path", BINARY, "cgi", "-b", "./filter.box")
        self.env["MAPBOX_MAPCAP"] = "own.mapcap"
        self.assertDeclines(500, OWN_ERROR, "absolute path", HANDLER)
        self.env["MAPBOX_MAPCAP"] = str(self.work / "own.mapcap")
        self.assertEqual(self.page(HANDLER), "seen")

    def test_a_neighbours_script_is_no_interpreter(self):
        own, other = self.site / "run", self.secret.with_name("run")
        make(own, other, text="#!/bin/sh\necho started\n", mode=0o755)
        for line in (other, f"/usr/bin/env {other}"):
            make(self.script, text=f"#!{line}\n# MAP-Type: maintainer(%h)\n", mode=0o755)
            self.assertDeclines(403, NOT_ACCEPTED, "outside its box", HANDLER)
            self.assertEqual(self.page(BINARY, "cgi", "-r", f"path allow read {other}"),
                             "started\n")
        make(self.script, text=f"#!{own}\n# MAP-Type: maintainer(%h)\n", mode=0o755)
        self.assertEqual(self.page(HANDLER), "started\n")

    def test_a_refusal_is_403(self):
        for claim, reason in ((None, "has no label"), (f"reader({self.secret})", "no entry"),
                              ("reader(%h/..)", r"'\.\.'"), ("reader(", "expected")):
            self.write(claim, SHOW)
            self.assertDeclines(403, NOT_ACCEPTED, reason, HANDLER)
        self.env["REQUEST_METHOD"] = "HEAD"
        self.script.chmod(0o644)
        self.assertDeclines(403, NOT_ACCEPTED, "Permission denied", HANDLER)

    def test_a_failure_is_500(self):
        self.assertDeclines(500, OWN_ERROR, "no option", BINARY, "cgi", "--wrong")
        with open(self.script, "a"):
            self.assertDeclines(500, NOT_ACCEPTED, "Text file busy", HANDLER)
        make(self.script, text="#!/no/interpreter\n# MAP-Type: filter()\n", mode=0o755)
        self.assertDeclines(500, NO_PROGRAM, "/no/interpreter", HANDLER)
        del self.env["SCRIPT_FILENAME"]
        self.assertDeclines(500, OWN_ERROR, "SCRIPT_FILENAME", HANDLER)

    def test_links_are_followed_only_down_to_the_document_root(self):
        (self.site / "link.cgi").symlink_to("page.cgi")
        (self.site / "way").symlink_to(".")
        for name, reason in (("link.cgi", "symbolic link"), ("way/page.cgi", "symbolic link"),
                             ("../alice/page.cgi", "absolute")):
            self.env["SCRIPT_FILENAME"] = f"{self.site}/{name}"
            self.assertDeclines(403, NOT_ACCEPTED, reason, HANDLER)
        self.env |= {"DOCUMENT_ROOT": f"{self.site}/way/",
                     "SCRIPT_FILENAME": f"{self.site}/way/page.cgi"}
        self.assertEqual(self.shown(HANDLER)["HOME"], str(self.site))

    def test_the_extra_path_names_the_script_only_for_an_action(self):
        self.env |= {"SCRIPT_FILENAME": HANDLER, "PATH_INFO": "/page.cgi/a/b",
                     "PATH_TRANSLATED": f"{self.script}/a/b", "SCRIPT_NAME": "/mapbox-cgi"}
        self.assertDeclines(403, NOT_ACCEPTED, "itself", HANDLER)
        self.env["REDIRECT_HANDLER"] = "mapbox"
        shown = self.shown(HANDLER)
        self.assertEqual([shown[name] for name in ("SCRIPT_NAME", "PATH_INFO", "PATH_TRANSLATED")],
                         ["/page.cgi", "/a/b", f"{self.site}/a/b"])

    def test_public_html_is_the_scripts_own(self):
        self.env["HOME"] = str(self.home)
        for name, wanted in (("public_html", "public_html"), ("Downloads", ".local")):
            script = self.home / name / "page.cgi"
            make(script, text=content(self.script), mode=0o755)
            own = Path(self.shown(BINARY, "cgi", script)["HOME"])
            self.assertEqual(own.relative_to(self.home).parts[0], wanted)
