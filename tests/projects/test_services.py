"""A project's tests start a database or a browser of their own, with no option."""

import glob
import os

from project import ProjectTest, write
from support.network import NetworkTest


class Services(ProjectTest, NetworkTest):
    def test_postgresql(self):
        programs = os.path.dirname(max(glob.glob("/usr/lib/postgresql/*/bin/initdb")))
        port = self.free_port()
        # A parallel query passes its rows between processes through shared memory.
        write({"query.sql": """
            create table numbers as select generate_series(1, 1000) as n;
            set parallel_setup_cost = 0; set parallel_tuple_cost = 0;
            set min_parallel_table_scan_size = 0;
            explain (analyze) select sum(n) from numbers;
            """})
        output = self.dev(f"""
            PATH={programs}:$PATH
            export PGDATA=data PGPORT={port} PGDATABASE=postgres PGCTLTIMEOUT=300
            initdb --no-sync --auth-local=peer --auth-host=trust
            pg_ctl start -o '-k /tmp -h 127.0.0.1 -F'
            psql -h /tmp -v ON_ERROR_STOP=1 -f query.sql
            pg_ctl restart
            psql -h localhost -Atc "select 'sum=' || sum(n) from numbers"
            pg_ctl stop""")
        self.assertRegex(output, "Workers Launched: [1-9]")
        self.assertIn("\nsum=500500\n", output)
        self.assertRegex(self.shell(f"{programs}/pg_controldata data"), "state: +shut down\n")

    def test_redis(self):
        port = self.free_port()
        self.assertEqual(self.dev(f"""
            await() {{
                for _ in $(seq 3000); do if "$@" >/dev/null 2>&1; then return; fi; sleep 0.1; done
                return 1
            }}
            loaded() {{ redis-cli -s /tmp/redis info persistence | grep '^loading:0'; }}
            start() {{
                redis-server --bind 127.0.0.1 --port {port} --unixsocket /tmp/redis --save '' >log &
                await loaded
            }}
            start
            redis-cli -p {port} set answer 42
            redis-cli -p {port} bgsave
            await test -e dump.rdb
            redis-cli -p {port} shutdown; wait $!
            start
            redis-cli -s /tmp/redis get answer
            redis-cli -s /tmp/redis shutdown; wait $!"""), "OK\nBackground saving started\n42\n")

    def test_chromium(self):
        # Chromium's own sandbox needs namespaces, which no box may make; see mapbox-dev(1).
        write({
            "index.html": '<p id="answer"></p><script src="page.js"></script>\n',
            "page.js": """
                const pen = document.createElement("canvas").getContext("2d");
                pen.fillText("text", 0, 20);
                const drawn = pen.getImageData(0, 0, 40, 40).data.some(Boolean);
                answer.textContent = `${6 * 7} ${drawn}`;
                """,
            "browse.py": """
                import http.server, subprocess, tempfile, threading
                server = http.server.ThreadingHTTPServer(("127.0.0.1", 0),
                                                         http.server.SimpleHTTPRequestHandler)
                threading.Thread(target=server.serve_forever, daemon=True).start()
                subprocess.run(["chromium", "--headless", "--disable-gpu", "--disable-quic",
                                "--no-first-run", "--disable-background-networking",
                                "--disable-component-update", "--disable-sync", "--no-sandbox",
                                f"--user-data-dir={tempfile.mkdtemp()}", "--dump-dom",
                                f"http://localhost:{server.server_port}/"], check=True)
                """})
        status, output, errors = self.attempt("python3 browse.py")
        self.assertEqual(status, 0, errors)
        self.assertIn('<p id="answer">42 true</p>', output, errors)
