"""mapbox run --limit instructions=N java: a whole program, in a real box."""

import json
import tempfile
import zipfile
from pathlib import Path

from support.case import OWN_ERROR, BoxTest, content, make
from support.java import AGENT, SOURCES, find_jdk

LIMITED = 124
TURN = 10  # instructions in one turn of Whole.work
AMPLE = "instructions=1000000"


class JavaTest(BoxTest):
    version: int | None = None

    @classmethod
    def setUpClass(cls) -> None:
        cls.jdk = find_jdk(cls.version)
        cls.classes = Path(cls.enterClassContext(tempfile.TemporaryDirectory(dir="/var/tmp")))
        cls.jdk.javac(cls.classes, SOURCES / "Whole.java")

    def java(self, *words: str | Path, limits=(AMPLE,), java=None, rules=()) -> tuple:
        """The status, stdout, stderr and report of a run."""
        box = self.box(f"path allow read {self.classes} .", "limit time 50s", *rules)
        report = self.root / "report"
        ending = self.mapbox(*box, *(f"--limit={limit}" for limit in limits), "--report", report,
                             java or self.jdk.java, "-cp", self.classes, *words)
        return *ending, json.loads(content(report))

    def count(self, *words: str | Path, status: int = 0, **options) -> int:
        got, _, errors, report = self.java(*words, **options)
        self.assertEqual((got, report["limit"]), (status, None), errors)
        return report["instructions"]

    def assertLimited(self, name: str, *words: str | Path, **options) -> dict:
        status, _, errors, report = self.java(*words, **options)
        self.assertEqual((status, report["limit"]), (LIMITED, name), errors)
        self.assertRegex(errors, rf"\Amapbox: \S+ was ended by its {name} limit of .*\n\Z")
        return report

    def jar(self, *manifest: str) -> list[str]:
        with zipfile.ZipFile("whole.jar", "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", "\n".join(["Main-Class: Whole", *manifest, ""]))
            for path in self.classes.iterdir():
                jar.write(path, path.name)
        return ["-jar", "whole.jar"]


class InABox(JavaTest):
    def test_the_budget_is_exact(self):
        status, output, errors, report = self.java("Whole", "return", "1000")
        self.assertEqual((status, output, errors), (0, "499500\n", ""))
        count = report["instructions"]
        self.assertEqual(self.count(*self.jar(), "return", "3000",
                                    limits=[f"instructions={count + 2000 * TURN}"]),
                         count + 2000 * TURN)
        report = self.assertLimited("instructions", "Whole", "return", "1000",
                                    limits=[f"instructions={count - 1}"])
        self.assertIn(report["instructions"], range(count - TURN, count))

    def test_the_jvm_is_not_charged_for_its_own_memory(self):
        limits = [AMPLE, "memory=8M"]
        self.assertEqual(self.java("Whole", "array", "8000000", limits=limits)[:3],
                         (0, "8000000\n", ""))
        self.assertLimited("memory", "Whole", "array", "8400000", limits=limits)

    def test_the_ledger_is_out_of_reach(self):
        status, output, errors, _ = self.java("Whole", "pry", "0",
                                              rules=["path allow exec /usr/bin/true"])
        self.assertEqual((status, errors), (0, ""))
        *descriptors, file, memory, process = output.splitlines()
        self.assertTrue(any(name.endswith("/lib/modules") for name in descriptors), output)
        self.assertNotIn("ledger", output)
        self.assertEqual([file, memory, process], ["file: done", "memory: FileNotFoundException",
                                                   "process: SecurityException"])

    def test_options_that_would_get_round_the_agent(self):
        make("options", text="-ea")
        for words in (["-Xbootclasspath/a:."], [f"-javaagent:{AGENT}"], ["-agentlib:jdwp"],
                      ["--add-opens", "java.base/java.lang=ALL-UNNAMED"], ["-noverify"],
                      ["-Djava.system.class.loader=Whole"], ["-XX:Flags=options"], ["@options"],
                      ["-cp", ".", "--patch-module=java.base=."]):
            errors = self.assertNotStarted(OWN_ERROR, *self.box(), "--limit", AMPLE, self.jdk.java,
                                           *words, "Whole")
            self.assertRegex(errors, r"cannot be counted with [-@]")
        box = self.box("putenv JAVA_TOOL_OPTIONS=-noverify")
        errors = self.assertNotStarted(OWN_ERROR, *box, "--limit", AMPLE, self.jdk.java, "Whole")
        self.assertIn("JAVA_TOOL_OPTIONS", errors)
        self.count("-ea", "-Xss2m", "-Dmine=1", "Whole", "return", "1", "-noverify", "@options")
