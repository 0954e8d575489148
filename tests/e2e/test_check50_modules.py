"""The modules of check50 for C, Python and Flask, as a problem's checks use them."""

import json
import os
import textwrap
import venv

from support.case import OWN_ERROR, BoxTest, make
from support.host import BINARY, ENGINE


class Problem(BoxTest):
    def grade(self, checks: str, files: dict[str, str], *options: str) -> dict:
        """Each function in `checks` whose name starts with no underscore becomes a check."""
        source = textwrap.dedent(checks).replace("\ndef ", "\n@check50.check()\ndef ")
        make("problem/.cs50.yml", text="check50: true\n")
        make("problem/__init__.py", text="import check50, os, sys\n" + source.replace(
            "@check50.check()\ndef _", "def _"))
        for name, text in files.items():
            make(f"sub/{name}", text=textwrap.dedent(text))
        self.status, output, errors = self.launch(
            [BINARY, "check", "--engine", ENGINE, "--json", *options, "problem", "sub"]).finish()
        self.assertTrue(output, errors)
        return json.loads(output)["results"]

    def bare_python(self) -> list[str]:
        """The options for a Python with no libraries."""
        venv.create("bare", symlinks=True)
        return ["--ro", "bare", "--env", f"PATH={os.path.abspath('bare/bin')}:/usr/bin:/bin"]

    def assert_passes(self, check: dict):
        self.assertIs(check["result"], True, check)

    def assert_fails(self, check: dict, *said: str):
        self.assertIs(check["result"], False, check)
        for text in said:
            self.assertIn(text, json.dumps(check))

    def assert_error(self, check: dict, said: str):
        self.assertEqual((self.status, check["result"]), (OWN_ERROR, None), check)
        self.assertIn(said, check["error"])


class C(Problem):
    def test_compile_takes_flags_and_logs_the_compiler(self):
        results = self.grade("""
            import check50.c
            def flags():
                check50.c.compile("root.c", "two.c", DSQUARE=49)
                check50.run("./root").exit(9)
                check50.c.compile("root.c", "two.c", exe_name="other", cc="gcc", DSQUARE=4)
                check50.run("./other").exit(4)
            def without_libm():
                check50.c.compile("root.c", "two.c", lm=False, DSQUARE=49)
            def broken():
                check50.c.compile("broken.c", max_log_lines=4)
            """, {"root.c": "#include <math.h>\nextern int two;\n"
                            "int main(int n, char **v) { return sqrt(SQUARE * n) + two; }\n",
                  "two.c": "int two = 2;\n",
                  "broken.c": "#error first\n" + "#error more\n" * 9})
        self.assert_passes(results["flags"])
        self.assert_fails(results["without_libm"], "code failed to compile", "sqrt")
        self.assert_fails(results["broken"], "error: first")
        self.assertEqual(len(results["broken"]["log"]), 6)

    def test_what_the_machine_lacks_is_an_error_unless_the_student_chose_it(self):
        results = self.grade("""
            import check50.c
            def compiler():
                check50.c.compile("fine.c", cc="absent-cc")
            def library():
                check50.c.compile("fine.c", labsent=True)
            def header():
                check50.c.compile("odd.c")
            """, {"fine.c": "int main(void) {}\n", "odd.c": "#include <absent.h>\n"})
        self.assert_error(results["compiler"], "absent-cc")
        self.assert_error(results["library"], "libabsent")
        self.assert_fails(results["header"], "absent.h")

    def test_a_library_that_cs50_takes_for_granted_is_an_error(self):
        results = self.grade("""
            import check50.py
            def command(): check50.run("python3 uses.py").stdin("1").exit(0)
            def module(): check50.py.import_("uses.py")
            def header(): check50.run("cc uses.c").exit(0)
            def pretence(): check50.run("python3 pretends.py").exit(0)
            """, {"uses.py": "import cs50", "uses.c": "#include <cs50.h>\n",
                  "pretends.py": "exit('gcc: not found')"},
            *self.bare_python())
        self.assert_error(results["command"], "Python library cs50")
        self.assert_error(results["module"], "Python library cs50")
        if any(os.path.exists(f"{top}/include/cs50.h") for top in ("/usr", "/usr/local")):
            self.assert_fails(results["header"], "expected exit code 0")  # it has no main
        else:
            self.assert_error(results["header"], "libcs50")
        self.assert_fails(results["pretence"], "expected exit code 0")

    def test_valgrind_fails_a_leak_whatever_the_student_configures(self):
        results = self.grade("""
            import check50.c
            def clean():
                check50.c.compile("heap.c")
                check50.c.valgrind("./heap free").stdout("done", timeout=60).exit(0, timeout=60)
            def leak():
                check50.c.compile("heap.c")
                check50.c.valgrind("./heap").stdout("done", timeout=60)
            """, {"heap.c": """\
                      #include <stdio.h>
                      #include <stdlib.h>
                      int main(int n, char **v) {
                          char *p = malloc(24);
                          if (n > 1) free(p);
                          puts("done");
                      }""",
                  ".valgrindrc": "--suppressions=all\n",
                  "all": "{\nall\nMemcheck:Leak\nfun:malloc\n}\n"})
        self.assert_passes(results["clean"])
        self.assert_fails(results["leak"], "valgrind tests failed", "24 bytes",
                          "(file: heap.c, line: 4)")


class Regex(Problem):
    def test_decimal_matches_no_part_of_another_number(self):
        self.assert_passes(self.grade(r"""
            import re
            def numbers():
                for number, found, missed in [
                        (42, ["42", "is 42.", "$42,"], ["420", "142", "-42", "42.5"]),
                        (-1.5, ["-1.5", "3-1.5"], ["1.5", "-1.55", "-105"])]:
                    pattern = check50.regex.decimal(number)
                    assert [text for text in found + missed if re.search(pattern, text)] == found
            """, {"any": ""})["numbers"])


SHAPES = """
    import collections, os
    from helper import double
    Pair = collections.namedtuple("Pair", "name size")
    class TooBig(ValueError):
        def __init__(self, size):
            super().__init__(f"{size} is too big")
            self.size = size
    class Cell:
        def __init__(self, name):
            self.name, self.marks = name, {"seen": []}
        def __eq__(self, other):
            return isinstance(other, Cell) and self.name == other.name
        def __hash__(self):
            return len(self.name)
        def __add__(self, more):
            return Cell(self.name + more)
        def count(self):
            return len(self.marks["seen"])
    def same(value): return value
    def sort(items): items.sort()
    def apply(function, value): return function(value)
    def squares(n): yield from (i * i for i in range(n))
    def tally(text): return collections.Counter(text)
    def greet(): print("hello,", input("Name: "))
    def refuse(size): raise TooBig(size)
    def divide(n): return 1 / n
    def read(path): return open(path).read()
    def vanish(): os._exit(0)
    """


class Python(Problem):
    def shapes(self, checks: str, **files: str) -> dict:
        return self.grade("import check50.py\n_load = lambda: check50.py.import_('shapes.py')\n"
                          + textwrap.dedent(checks),
                          {"shapes.py": SHAPES, "helper.py": "def double(n): return 2 * n\n",
                           **{f"{name}.py": text for name, text in files.items()}})

    def test_a_module_acts_as_if_it_were_here(self):
        results = self.shapes("""
            def values():
                import datetime, decimal, fractions
                m = _load()
                for value in [None, True, -1, 7 ** 9000, 1e-300, float("inf"), 2j, "é\\0\\udc80",
                              b"\\xff", (1, (2,)), frozenset("ab"), range(3), int,
                              decimal.Decimal("1.10"), fractions.Fraction(1, 3),
                              datetime.date(2020, 2, 29), datetime.timedelta(1, 2, 3)]:
                    assert m.same(value) == value and type(m.same(value)) is type(value), value
                assert m.double([{1: {2}}]) == [{1: {2}}] * 2
                items = [3, 1, 2]
                m.sort(items)
                assert items == [1, 2, 3] and m.same(items) is items
                items.append(items)
                assert m.double(items)[7] is items
                assert [m.double([i]) for i in range(300)][-1] == [299, 299]
            def objects():
                import copy
                m = _load()
                cell = m.Cell("a")
                assert isinstance(cell, m.Cell) and type(cell).__name__ == "Cell"
                assert callable(m.Cell) and not callable(cell) and not hasattr(cell, "absent")
                cell.marks["seen"].append(1)
                twin = copy.deepcopy(cell)
                twin.marks["seen"].append(2)
                assert (cell.count(), twin.count()) == (1, 2)
                cell.name = "b"
                assert cell + "c" == m.Cell("bc") != cell
                assert m.double([{m.Cell("x"): 1, m.Cell("y"): 2}])[0][m.Cell("y")] == 2
                assert list(m.squares(4)) == [0, 1, 4, 9]
                assert isinstance(m.tally("aab"), dict) and m.tally("aab") == {"a": 2, "b": 1}
                assert m.Pair("a", 1) in {("a", 1)} and m.Pair("a", 1).size == 1
                assert m.apply(lambda n: m.double(n) + 1, 4) == 9
                try:
                    m.refuse(5)
                except m.TooBig as error:
                    assert isinstance(error, ValueError)
                    assert (str(error), error.size) == ("5 is too big", 5)
                else:
                    assert False
            def streams():
                import contextlib, io, unittest.mock
                m, printed = _load(), io.StringIO()
                with unittest.mock.patch("builtins.input", return_value="Ada"):
                    with contextlib.redirect_stdout(printed):
                        m.greet()
                assert printed.getvalue() == "hello, Ada\\n"
            def import_statement():
                sys.path.insert(0, "")
                import colorsys
                from helper import double
                assert double(2) == 4 and colorsys.ONE_THIRD
            """, json="raise SystemExit", colorsys="raise SystemExit")
        for check in results.values():
            self.assert_passes(check)

    def test_the_students_faults_fail_and_the_teachers_are_errors(self):
        results = self.shapes("""
            def raises(): _load().divide(0)
            def lacks(): _load().multiply(2)
            def asks(): _load().greet()
            def vanishes(): _load().vanish()
            def exits(): check50.py.import_("leaves.py")
            def imports(): check50.py.import_("needy.py")
            def syntax(): check50.py.compile("broken.py")
            def compiles(): check50.py.compile("leaves.py")
            @check50.check(timeout=0.5)
            def _hangs(): check50.py.import_("slow.py")
            def own(): 1 / _load().same(0)
            def foreign(): _load().sort(os.environ)
            """, leaves="raise SystemExit(3)", needy="import absent", broken="def f(:\n",
                              slow="import time; time.sleep(600)")
        self.assert_fails(results["raises"], "ZeroDivisionError", "shapes.py, line 27")
        self.assert_fails(results["lacks"], "no attribute 'multiply'")
        self.assert_fails(results["asks"], "EOFError")
        self.assert_fails(results["vanishes"], "ended in the middle")
        self.assert_fails(results["exits"], "SystemExit: 3")
        self.assert_fails(results["imports"], "No module named 'absent'")
        self.assert_fails(results["syntax"], "SyntaxError")
        self.assert_fails(results["_hangs"], "timed out")
        self.assert_passes(results["compiles"])
        self.assert_error(results["own"], "ZeroDivisionError")
        self.assert_error(results["foreign"], "only plain data")

    def test_a_module_reads_the_home_but_not_the_problem(self):
        make("problem/extra.py", text="def double(n): return 'replaced'")
        results = self.shapes("""
            def home():
                check50.include("extra.py")
                check50.py.append_code("helper.py", "extra.py")
                assert "replaced" in _load().read("extra.py") and _load().double(1) == "replaced"
            def problem():
                assert "def problem" in open(__file__).read()
                _load().read(__file__)
            def garbled():
                check50.py.import_("noisy.py")
            """, noisy="import sys\nsys.stdin.host.send('', 'open')\n")
        self.assert_passes(results["home"])
        self.assert_fails(results["problem"], "Error: [Errno")
        self.assert_fails(results["garbled"], "answer cannot be read")


class Flask(Problem):
    def test_requests_keep_cookies_and_pages_are_searched(self):
        results = self.grade("""
            import check50.flask, io
            class Site(check50.flask.app):
                def __init__(self):
                    super().__init__("app.py")
            def visit():
                site = Site().post("/login", data={"name": "Zoë"}).status(200)
                site.content("Zoë", name="p").raw_content("<title>")
                assert site.content().find("p").attrs["id"] == "who"
                assert b"nobody" in Site().get("/").raw_content()
                assert site.post("/login", {"name": "x"}, follow_redirects=False).status() == 302
                assert site.response.headers["Location"] == "/"
                assert site.get("/api", params={"n": 4}).response.get_json() == {"half": 2}
                site.post("/size", data={"file": (io.BytesIO(b"abc"), "a")}).raw_content("^3$")
            def status(): Site().get("/absent").status(200)
            def element(): Site().get("/").content("nobody", "a name", name="title")
            def not_html(): Site().get("/api?n=2").content()
            def raises(): Site().get("/api")
            def no_app(): check50.flask.app("app.py", "other")
            """, {"templates/page.html": "<title>Hi</title><p id=who>{{ name }}</p>", "app.py": """
                from flask import Flask, redirect, render_template, request, session
                app = Flask(__name__)
                app.secret_key = "key"
                @app.get("/")
                def index():
                    return render_template("page.html", name=session.get("name", "nobody"))
                @app.post("/login")
                def login():
                    session["name"] = request.form["name"]
                    return redirect("/")
                @app.get("/api")
                def api():
                    return {"half": int(request.args.get("n")) / 2}
                @app.post("/size")
                def size():
                    return str(len(request.files["file"].read()))
                """})
        self.assert_passes(results["visit"])
        self.assert_fails(results["status"], "expected status code 200, but got 404")
        self.assert_fails(results["element"], "a name")
        self.assert_fails(results["not_html"], "application/json")
        self.assert_fails(results["raises"], "TypeError", "app.py, line 14")
        self.assert_fails(results["no_app"], "named other")

    def test_a_machine_without_flask_is_an_error(self):
        check = self.grade("\ndef starts(): check50.flask.app('app.py')",
                           {"app.py": ""}, *self.bare_python())["starts"]
        self.assert_error(check, "Python library flask")
