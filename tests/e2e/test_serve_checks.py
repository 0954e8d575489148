"""mapbox serve: each kind of checks, and what a student learns of them."""

import json
import os
import unittest
from concurrent.futures import ThreadPoolExecutor

from support.process import PATIENCE, wait_until
from support.service import Service

DOUBLE = "read n; echo $((2 * n))"
TELLTALE = "read n; echo $n; echo $n >&2"
SECRETS = "7654321|15308642"
YAML = """
checks:
  shown: {points: 0.1, steps: [{run: sh a.sh, stdin: "1111", stdout: "2222"}]}
  secret: {points: 2, hidden: true, steps: [{run: sh a.sh, stdin: "7654321", stdout: "15308642"}]}
"""
PYTHON = '''
import check50

@check50.check()
def shown():
    """doubles"""
    check50.run("sh a.sh").stdin("1111", prompt=False).stdout("2222")

@check50.check()
@check50.hidden("it is wrong")
def secret():
    """doubles more"""
    check50.run("sh a.sh").stdin("7654321", prompt=False).stdout("15308642")
'''
VALIDATOR = """#!/bin/sh
read got; read wanted < "$2"
[ "$got" = "$wanted" ] && exit 42
echo "$got is not $wanted" | tee "$3judgemessage.txt" "$3teammessage.txt" >&2; exit 43
"""
PACKAGE = {"problem.yaml": "validation: custom", ".timelimit": "300",
           "data/sample/1.in": "1111\n", "data/sample/1.ans": "2222\n",
           "data/secret/1.in": "7654321\n", "data/secret/1.ans": "15308642\n",
           "output_validators/same.sh": VALIDATOR}


class Kinds(unittest.TestCase):
    def setUp(self):
        self.service = Service(self, checks={"own": YAML})

    def add(self, top, files):
        for name, text in files.items():
            path = self.service.root / "checks" / top / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    def check(self, name, script):
        return self.service.ask("/check", {"checks": name,
                                           "sandbox": self.service.upload({"a.sh": script})})

    def count(self, event):
        return [entry["event"] for entry in self.service.log()].count(event)

    def test_files_may_come_with_the_request(self):
        self.add("python", {".cs50.yml": "check50: true", "__init__.py": PYTHON})
        self.add("package", PACKAGE)
        for name, score in ("own", 2.1), ("python", 2), ("package", 1):
            reply = self.service.ask("/check", {"checks": name, "files": {"a.sh": DOUBLE}})
            self.assertEqual(reply["score"], score, reply)
        self.assertEqual(list(self.service.data.glob("*/*/a.sh")), [])

    def test_each_kind_is_scored_and_keeps_its_secrets(self):
        self.add("course/python", {".cs50.yml": "check50: true", "__init__.py": PYTHON})
        self.add("package", PACKAGE)
        self.assertEqual(self.service.ask("/checks")["checks"], ["course/python", "own", "package"])
        sly = f"read n; [ $n = 1111 ] && echo 2222 || echo $n | ({TELLTALE})"
        for name, hidden, scores, verdicts in (("own", "secret", [2.1, 0.1], [None, None]),
                                               ("course/python", "secret", [2, 1], [None, None]),
                                               ("package", "secret/1", [1, 0], ["AC", "WA"])):
            with self.subTest(name):
                right, wrong = self.check(name, DOUBLE), self.check(name, sly)
                self.assertEqual([right["score"], wrong["score"]], scores, (right, wrong))
                self.assertEqual([right.get("verdict"), wrong.get("verdict")], verdicts)
                self.assertEqual((wrong["points"], wrong["order"][-1]), (scores[0], hidden))
                outcome = wrong["results"][hidden]
                self.assertEqual((outcome["result"], outcome["hidden"]), (False, True))
                self.assertNotRegex(json.dumps([right, wrong]), SECRETS)
                self.assertIn("2222", json.dumps(self.check(name, TELLTALE)))

    def test_a_package_is_prepared_once_and_again_when_it_changes(self):
        self.add("package", PACKAGE)
        with ThreadPoolExecutor() as pool:
            replies = pool.map(self.check, ["package"] * 3, [DOUBLE, TELLTALE, DOUBLE])
            self.assertEqual([reply["verdict"] for reply in replies], ["AC", "WA", "AC"])
        home = self.service.upload({"a.sh": DOUBLE})
        self.assertEqual(self.count("prepared"), 1)
        self.add("package", {"output_validators/same.sh": "#!/bin/sh\nexit 7"})
        reply = self.service.ask("/check", {"checks": "package", "sandbox": home})
        self.assertEqual((reply["verdict"], self.count("prepared")), ("JE", 2))
        self.assertIn("validator", reply["error"])
        self.assertEqual(self.count("error"), 1)
        connection = self.service.connect()
        connection.request("DELETE", f"/upload/{home}")
        self.assertEqual(connection.getresponse().status, 200)
        self.service.process.terminate()
        self.assertEqual(self.service.process.wait(PATIENCE), 0)
        self.assertEqual(os.listdir(self.service.data / "work"), [])

    def test_judging_ends_when_its_client_leaves(self):
        self.add("package", PACKAGE)

        def is_judging():
            return any(names.count("a.sh") for _, _, names in os.walk(self.service.data / "work"))
        connection = self.service.connect()
        connection.request("POST", "/check", json.dumps(
            {"checks": "package", "sandbox": self.service.upload({"a.sh": "sleep 250"})}))
        wait_until(is_judging, "the submission is copied")
        connection.close()
        wait_until(lambda: not is_judging(), "its copies are removed")
        self.assertEqual(self.check("package", DOUBLE)["verdict"], "AC")
        self.assertEqual(self.count("prepared"), 1)
