"""A CGI script, started as a web server starts it, and lighttpd on loopback under `ab`."""

import contextlib
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import boxed, bubblewrap, compare
from benchmarks.workloads import prose

ENGINES = ("auto", "trace")
CGI_VARIABLES = {"GATEWAY_INTERFACE": "CGI/1.1", "REQUEST_METHOD": "GET", "QUERY_STRING": "",
                 "SCRIPT_NAME": "/count.pl", "REMOTE_ADDR": "127.0.0.1", "HTTP_HOST": "localhost"}
COUNTER = r"""#!/usr/bin/perl
# MAP-Type: maintainer(%h)
use strict;
use warnings;
open my $file, "+<", $0 =~ s/\.pl$/.txt/r or die $!;
flock $file, 2;
my $count = <$file> + 1;
seek $file, 0, 0;
print $file $count;
print "Content-Type: text/plain\r\n\r\nvisit $count from $ENV{REMOTE_ADDR}\n";
"""


def make_site() -> None:
    os.mkdir("site")
    Path("site/index.html").write_text(prose(4096, 0))
    Path("site/count.txt").write_text("0")
    Path("site/count.pl").write_text(COUNTER)
    Path("site/count.pl").chmod(0o755)


@contextlib.contextmanager
def lighttpd(tool: str, mapbox: str, env: dict[str, str]) -> Iterator[str]:
    """Runs a server natively or on an engine, and gives the URL of its page."""
    with socket.create_server(("127.0.0.1", 0)) as trial:
        port = trial.getsockname()[1]
    Path(f"{tool}.conf").write_text(f"""
        server.bind = "127.0.0.1"
        server.port = {port}
        server.document-root = var.CWD + "/site"
        server.upload-dirs = (var.CWD)
    """)
    wrapper = boxed(mapbox, f"netserver(%c,*,{port})", "--engine", tool) if tool in ENGINES else []
    argv = [*wrapper, "/usr/sbin/lighttpd", "-D", "-f", f"{tool}.conf"]
    with subprocess.Popen(argv, env=env, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE,
                          text=True) as server:
        try:
            if "server started" not in (line := server.stderr.readline()):
                sys.exit(f"bench: lighttpd does not start ({tool}): {line.strip()}")
            yield f"http://127.0.0.1:{port}/index.html"
        finally:
            server.terminate()


def measure_server(mapbox: str, env: dict[str, str], rounds: int) -> None:
    make_site()
    with contextlib.ExitStack() as servers:
        urls = {tool: servers.enter_context(lighttpd(tool, mapbox, env))
                for tool in ("native", *ENGINES)}
        for title, options in (("20,000 requests with keep-alive", ["-k", "-n20000"]),
                               ("4,000 connections", ["-n4000"])):
            compare(title, {tool: ["ab", "-q", "-c4", *options, url]
                            for tool, url in urls.items()}, env, rounds)


def measure_cgi(mapbox: str, env: dict[str, str], rounds: int) -> None:
    make_site()
    wrappers = {"native": [], "bwrap": bubblewrap()} | {
        engine: [mapbox, "cgi", "--engine", engine] for engine in ENGINES}
    compare("a Perl counter", {name: [*words, "site/count.pl"] for name, words in wrappers.items()},
            env | CGI_VARIABLES, rounds)
