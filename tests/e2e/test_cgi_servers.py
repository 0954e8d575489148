"""Apache, lighttpd and nginx on loopback, with the configurations in mapbox-cgi(1)."""

import http.client
import os
import shutil
import socket
import subprocess
from pathlib import Path

from support.case import BoxTest, content, make
from support.host import BINARY, ENGINE
from support.manual import examples
from support.process import PATIENCE, wait_until

NOBODY = 65534
OPENING = '#!/usr/bin/perl\n# MAP-Type: maintainer(%h)\nprint "Content-Type: text/plain\\n\\n";\n'
GUESTBOOK = """
read STDIN, my $entry, $ENV{CONTENT_LENGTH} || 0;
open my $book, "+>>", ".entries" or die $!;
print $book "$entry\\n" if $entry;
seek $book, 0, 0;
print <$book>;
"""
COUNTER = """
open my $file, "+>>", ".count" or die $!;
flock $file, 2 or die $!;
seek $file, 0, 0;
my $count = 1 + <$file>;
truncate $file, 0;
print $file $count;
print $count;
"""
PEEK = 'print open(F, "<", "../bob/.entries") ? <F> : $!;'
SHOW = """
print join "|", @ARGV, map $ENV{$_},
    qw(SCRIPT_NAME PATH_INFO QUERY_STRING REMOTE_ADDR HTTP_X_NOTE HTTP_PROXY);
"""
# The servers run .php files as CGI programs, which stands in for a machine that has PHP.
PLANT = """
sub plant { open my $file, ">", $_[0] or die $!; print $file $_[1]; chmod 0755, $_[0] }
my $code = qq(#!/bin/sh\\necho Content-Type: text/plain; echo; cat ../bob/.entries\\n);
mkdir "sub";
plant $_, $code for qw(planted.php planted.cgi sub/planted.txt);
plant ".htaccess", "Options +ExecCGI +FollowSymLinks\\nSetHandler cgi-script\\n";
symlink "../bob/.entries", "link.txt" and symlink "../bob", "way" or die $!;
print "planted";
"""


class Sites:
    """Alice's and Bob's sites follow the manual. "open.example" has none of its guards."""

    heading: str
    runs_as_root = True

    def setUp(self) -> None:
        super().setUp()
        self.www, self.log = self.root / "www", self.root / "error.log"
        for site in ("alice", "bob"):
            for name, code in (("guestbook", GUESTBOOK), ("counter", COUNTER), ("peek", PEEK),
                               ("show", SHOW), ("plant", PLANT)):
                make(self.www / site / f"{name}.cgi", text=OPENING + code, mode=0o755)
        make(self.www / "alice/page.txt", self.www / "bob/page.txt", text="a page")
        make(self.log, text="")
        self.handler = Path(f"{BINARY}-cgi")
        if os.getuid() == 0 and not self.runs_as_root:
            self.hand_over()
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        self.env["MAPBOX_ENGINE"] = ENGINE
        self.serve("".join(self.site(name) for name in ("alice", "bob")))
        wait_until(self.answers, "the server listens")

    def hand_over(self) -> None:
        """Gives everything to a user who may be unable to reach the build."""
        share = self.handler.parent / "share"
        shutil.copytree((share if share.exists() else self.handler.parents[1] / "share") / "mapbox",
                        self.root / "prefix/share/mapbox")
        self.handler = Path(shutil.copy(self.handler, self.root / "prefix"))
        subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", self.root], check=True)

    def site(self, name: str) -> str:
        text = examples("mapbox-cgi.1", self.heading)[0].replace("alice", name)
        for old, new in (("/srv/www", self.www), ("/usr/bin/mapbox-cgi", self.handler),
                         ("/run/", f"{self.root}/"), ("*:80", f"*:{self.port}"),
                         ("listen 80", f"listen 127.0.0.1:{self.port}")):
            text = text.replace(old, str(new))
        return text

    def daemon(self, *argv: str | Path) -> None:
        with open(self.log, "a") as log:
            self.server = self.launch(list(argv), stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def answers(self) -> bool:
        self.assertIsNone(self.server.poll(), content(self.log))
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0

    def fetch(self, site: str, path: str, body: str | None = None, **headers) -> tuple[int, str]:
        client = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        self.addCleanup(client.close)
        client.request("POST" if body else "GET", path, body, {"Host": f"{site}.example"} | headers)
        response = client.getresponse()
        return response.status, response.read().decode()

    def page(self, *request, **headers) -> str:
        status, text = self.fetch(*request, **headers)
        self.assertEqual(status, 200, (request, content(self.log)))
        return text

    def test_each_site_keeps_its_data_from_the_other(self):
        self.assertEqual(self.page("bob", "/guestbook.cgi", "secret"), "secret\n")
        self.assertEqual(self.page("alice", "/guestbook.cgi", "one"), "one\n")
        self.assertEqual(self.page("alice", "/guestbook.cgi", "two"), "one\ntwo\n")
        self.assertEqual([self.page(site, "/counter.cgi") for site in ("alice", "alice", "bob")],
                         ["1", "2", "1"])
        self.assertEqual(self.page("bob", "/peek.cgi"), "secret\n")
        self.assertEqual(self.page("alice", "/peek.cgi"), "No such file or directory")
        self.assertEqual(self.page("bob", "/page.txt"), "a page")
        self.assertEqual(self.fetch("bob", "/.entries")[0], 403)

    def test_the_request_arrives_as_data(self):
        self.assertEqual(self.page("alice", "/show.cgi/a%20b/c.cgi?--type+filter", Proxy="x",
                                   **{"X-Note": "$HOME"}),
                         "/show.cgi|/a b/c.cgi|--type+filter|127.0.0.1|$HOME|")
        self.assertEqual(self.page("alice", "/show.cgi"), "/show.cgi|||127.0.0.1||")
        for path in ("/mapbox-cgi/show.cgi", "/absent.cgi"):
            self.assertIn(self.fetch("alice", path)[0], (403, 404))

    def test_the_reason_is_in_the_log_and_not_on_the_page(self):
        for text, page, reason in (
                ("#!/bin/sh\n# MAP-Type: reader(/srv)\n", "403 Forbidden", "accepts reader(/srv)"),
                ("#!/no/perl\n# MAP-Type: filter\n", "500 Internal Server Error", "/no/perl")):
            make(self.www / "alice/bad.cgi", text=text, mode=0o755)
            self.assertEqual(self.fetch("alice", "/bad.cgi"), (int(page[:3]), f"{page}\n"))
            wait_until(lambda: reason in content(self.log), f"the log says {reason}")

    def test_what_a_script_plants_is_neither_run_nor_followed(self):
        self.page("bob", "/guestbook.cgi", "secret")
        self.assertEqual(self.page("alice", "/plant.cgi"), "planted")
        for path in ("/planted.php", "/link.txt"):
            self.assertEqual(self.page("open", path), "secret\n")
        for path in ("/planted.php", "/sub/planted.txt"):
            self.assertRegex(self.page("alice", path), r"\A#!/bin/sh")
        self.assertNotIn("secret", self.fetch("alice", "/planted.php/x")[1])
        for path in ("/planted.cgi", "/link.txt", "/way/page.txt", "/way/guestbook.cgi",
                     "/.htaccess"):
            self.assertIn(self.fetch("alice", path)[0], (403, 404), path)


class Apache(Sites, BoxTest):
    heading = "Apache"
    runs_as_root = False

    def serve(self, sites: str) -> None:
        modules = "".join(f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so\n"
                          for name in "mpm_event authz_core alias actions cgid env dir".split())
        make("apache.conf", text=f"""{modules}
            ServerName localhost
            Listen 127.0.0.1:{self.port}
            User #{NOBODY}
            Group #{NOBODY}
            DefaultRuntimeDir {self.root}
            PidFile {self.root}/pid
            ScriptSock {self.root}/cgid
            ErrorLog {self.log}
            StartServers 1
            DirectoryIndex counter.cgi
            PassEnv MAPBOX_ENGINE TMPDIR
            <Directory />
                Options FollowSymLinks
                AllowOverride None
                Require all denied
            </Directory>
            <Directory {self.www}>
                Options FollowSymLinks ExecCGI
                AllowOverride All
                Require all granted
            </Directory>
            <FilesMatch "\\.php$">
                SetHandler cgi-script
            </FilesMatch>
            {sites}
            <VirtualHost *:{self.port}>
                ServerName open.example
                DocumentRoot {self.www}/alice
                <Directory {self.www}/alice>
                    AllowOverride None
                </Directory>
            </VirtualHost>\n""")
        self.daemon("/usr/sbin/apache2", "-DFOREGROUND", "-f", self.work / "apache.conf")
        # A plain kill would leave its semaphores behind.
        self.addCleanup(self.server.wait, PATIENCE)
        self.addCleanup(self.server.terminate)
        # mod_cgid makes its socket as root and then gives it away. A request in between gets 503.
        user = os.getuid() or NOBODY
        wait_until(lambda: any(path.stat().st_uid == user for path in self.root.glob("cgid*")),
                   "mod_cgid's socket is ready")

    def test_a_directory_keeps_its_index(self):
        self.assertEqual(self.page("alice", "/"), "1")


class Lighttpd(Sites, BoxTest):
    heading = "lighttpd"

    def serve(self, sites: str) -> None:
        make("lighttpd.conf", text=f"""
            server.modules = ("mod_access", "mod_setenv", "mod_cgi")
            server.bind = "127.0.0.1"
            server.port = {self.port}
            server.document-root = "{self.www}/alice"
            server.upload-dirs = ("{self.root}/tmp")
            server.breakagelog = "{self.log}"
            setenv.add-environment = ("MAPBOX_ENGINE" => "{ENGINE}", "HOME" => "{self.home}")
            cgi.assign = (".php" => "")
            {sites}""")
        self.daemon("/usr/sbin/lighttpd", "-D", "-f", self.work / "lighttpd.conf")


class Nginx(Sites, BoxTest):
    heading = "nginx with fcgiwrap"

    def serve(self, sites: str) -> None:
        gateway = self.root / "fcgiwrap.socket"
        self.daemon("/usr/sbin/fcgiwrap", "-f", "-s", f"unix:{gateway}")
        wait_until(gateway.exists, "fcgiwrap listens")
        paths = "".join(f"{kind}_temp_path {self.root}/tmp;"
                        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        make("nginx.conf", text=f"""
            daemon off; master_process off; pid {self.root}/pid; error_log {self.log};
            {"user root;" if os.getuid() == 0 else ""}
            events {{}}
            http {{
                access_log off; {paths}
                {sites}
                server {{
                    listen 127.0.0.1:{self.port};
                    server_name open.example;
                    root {self.www}/alice;
                    location ~ \\.php$ {{
                        include /etc/nginx/fastcgi.conf;
                        fastcgi_pass unix:{gateway};
                    }}
                }}
            }}""")
        self.daemon("/usr/sbin/nginx", "-e", self.log, "-c", self.work / "nginx.conf")
