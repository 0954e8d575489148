"""What the agent for Java does for any user and engine: Meter.run, and how programs end."""

import json
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import test_jvm
from support.case import OWN_ERROR, make
from support.host import BINARY, ENGINE
from support.java import AGENT, SOURCES, find_jdk
from support.process import PATIENCE
from support.service import Service

LIBRARIES = [Path("/usr/share/java/asm.jar"), Path("/usr/share/java/js.jar")]
REFUSED = "SecurityException metered code may not "
GRADED = {"instructions": 100000, "memory": "8M"}


@unittest.skipUnless(all(map(Path.exists, LIBRARIES)), "the host needs librhino-java")
class Runs(unittest.TestCase):
    """tests/jvm/Host.java makes all the runs in one JVM, and says how each ended."""

    version: int | None = None
    main = "Host"
    options: list[str] = []

    @classmethod
    def javac_words(cls) -> list[str | Path]:
        return []

    @classmethod
    def setUpClass(cls) -> None:
        cls.jdk = find_jdk(cls.version)
        work = cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.path = ":".join(map(str, [work, AGENT, *LIBRARIES]))
        cls.jdk.javac(work, "-cp", cls.path, *cls.javac_words(),
                      *set(SOURCES.glob("*.java")) - {SOURCES / "Whole.java"})
        cls.host = subprocess.run(
            [cls.jdk.java, *cls.options, f"-javaagent:{AGENT}", "-Xss256k", "-Xmx256m",
             "-XX:+UseSerialGC", "-Xlog:jit+compilation=debug,monitormismatch=info:file=jit.log",
             "-XX:CompileCommand=quiet",
             "-XX:CompileCommand=BackgroundCompilation,Loops::locking,false",
             "-cp", cls.path, cls.main], cwd=work, capture_output=True, text=True,
            timeout=2 * PATIENCE)
        cls.outcomes = dict(line.split(": ", 1) for line in cls.host.stdout.splitlines())
        cls.jit_log = Path(work, "jit.log").read_text()

    def expect(self, outcome: str, *names: str) -> None:
        self.assertEqual({name: self.outcomes.get(name) for name in names},
                         dict.fromkeys(names, outcome))

    def expect_only_short(self, *names: str) -> None:
        self.expect("ok", *(f"short {name}" for name in names))
        self.expect("INSTRUCTIONS", *names)

    def test_the_host_lives_on(self):
        # The JVM complains if it loads one of its own classes on a full stack.
        errors = re.sub(r"\*\*\* java.lang.instrument ASSERTION.*\n", "", self.host.stderr)
        self.assertEqual((self.host.returncode, errors), (0, ""))
        self.expect("alive", "host")
        self.expect("false", "host interrupted")
        self.expect(REFUSED + "end the JVM", "exit", "halt")
        self.expect('NumberFormatException For input string: "x"', "own exception")

    def test_without_the_agent_nothing_runs(self):
        host = subprocess.run([self.jdk.java, *self.options, "-cp", self.path, "Host"],
                              capture_output=True, text=True, timeout=PATIENCE)
        self.assertEqual((host.returncode, host.stdout), (1, ""))
        self.assertIn("start java with -javaagent", host.stderr)

    def test_the_count_is_exact(self):
        self.expect("13000", "cost of 1000 more turns")  # as javap shows Host.spin
        self.expect("true", "exact budget")
        self.expect("INSTRUCTIONS", "one instruction short")

    def test_loops(self):
        self.expect_only_short("catch loop", "finally loop", "synchronized loop", "initialiser")
        self.expect("INSTRUCTIONS", "loop", "caught recursion")
        self.expect("StackOverflowError null", "recursion")

    def test_monitors_are_released_and_compiled(self):
        self.expect("false", "monitors held")
        self.assertRegex(self.jit_log, r" 4 +Loops::locking ")
        self.assertNotRegex(self.jit_log, r"Monitor mismatch|Loops::.*SKIPPED")

    def test_a_run_within_a_run(self):
        self.expect("ok", "inner run is short")
        self.expect("INSTRUCTIONS", "inner run", "inner run asks for more", "many inner runs")
        self.expect("MEMORY", "inner run asks for more memory")
        self.expect("IllegalArgumentException a budget cannot be negative", "negative budget")

    def test_each_kind_of_allocation(self):
        for kind in ("array", "references", "arrays", "newInstance", "newInstances", "array clone",
                     "objects", "object clone", "constructor reference"):
            self.expect("ok", f"small {kind}")
            self.expect("MEMORY", f"large {kind}")
        self.expect("MEMORY", "enormous arrays", "negative rows")
        self.expect("NegativeArraySizeException -1", "negative array")

    def test_a_full_heap_in_a_future(self):
        self.expect("ok", "future's string of 1000")
        self.expect("MEMORY", f"future's string of {1 << 30}")

    def test_the_collected_is_given_back(self):
        self.expect("ok", "GC-pass", "large garbage", "small objects among garbage",
                    "failing constructors")
        self.expect("ok", "small objects of many runs")
        self.expect("MEMORY", "large objects of many runs")
        self.expect("MEMORY", "GC-fail", "large objects among garbage")

    def test_work_for_other_threads(self):
        self.expect_only_short("thread", "thread's thread", "own pool", "host's pool",
                               "host's pool, submitted", "host's timer", "common pool",
                               "parallel stream", "delayed future", "cleaner", "cloned task",
                               "cloned pool")
        self.expect(" ".join([str(sum(range(2_000_000)))] * 3), "host's pools afterwards")
        self.expect("ok", "3 threads of 312,000", "leaving work behind")
        self.expect("INSTRUCTIONS", "4 threads of 312,000")
        self.expect("true", "work left behind is stopped")
        self.expect("INSTRUCTIONS ok", "side by side")

    def test_a_stopped_run_leaves_nothing_to_wait_for(self):
        self.expect("ok true", "woken by its own thread")
        self.expect("INSTRUCTIONS false", "woken to be stopped")
        self.expect_only_short("join", "lock")
        self.expect("true false", "daemons in the pools of run and host")

    def test_generated_classes(self):
        self.expect_only_short("defineClass", "direct buffer", "Lookup.defineClass", "hidden class",
                               "JDK's name", "subroutine", "handler that covers itself",
                               "class defined on a full stack")
        self.expect("INSTRUCTIONS", "proxy")

    def test_classes_that_cannot_be_rewritten(self):
        self.expect("ok", "large method")
        for name, reason in {"too large method": "Big: its method go would be too large",
                             "unknown version": "version 99", "truncated": "it is malformed",
                             "undeclared variable": "a variable that it does not declare",
                             "stray jump": "does not lead to an instruction",
                             "agent's natives": "its package is the meter's",
                             "impostor": "its package is the meter's"}.items():
            self.assertRegex(self.outcomes[name], f"^ClassFormatError mapbox cannot .*{reason}$")

    def test_what_only_the_host_may_do(self):
        for name in ("Unsafe", "ReflectionFactory", "process", "native library",
                     "class in the JDK"):
            self.assertRegex(self.outcomes[name], f"^{REFUSED}")
        self.assertIn("may not give the JVM diagnostic", self.outcomes["diagnostic command"])
        self.expect("ok", "JDK's native library")
        self.expect("true false", "finalizers of host and run")

    def test_the_meter_is_closed_to_reflection(self):
        self.expect("SecurityException only the meter may keep a tab", "guessed key")
        for name in ("reflection", "private lookup", "hook"):
            self.assertIn("module mapbox.meter does not", self.outcomes[name])
        self.assertRegex(self.outcomes["hook by way of the JDK"], "^IllegalAccessException ")

    def test_javascript(self):
        for way in ("interpreted", "compiled"):
            self.expect('["TypeError",610,1,4,9,"a+b"]', f"{way} result")
            self.expect("ok", f"{way} script")
            self.expect("INSTRUCTIONS", f"{way} loop", f"{way} catch loop")
            self.expect("MEMORY", f"{way} allocation")


class Programs(test_jvm.JavaTest):
    def test_every_ending_is_counted(self):
        for ending, status in {"exit": 3, "halt": 4, "throw": 1, "hook": 0, "thread": 0}.items():
            with self.subTest(ending):
                self.assertIn(self.count("Whole", ending, "90000", status=status),
                              range(90000 * test_jvm.TURN, 90010 * test_jvm.TURN))

    def test_hooks_and_threads_are_limited(self):
        for ending in ("hook", "thread"):
            self.assertLimited("instructions", "Whole", ending, "110000")

    def test_the_compiler_is_not_charged(self):
        shutil.copy(SOURCES / "Whole.java", ".")
        self.assertEqual(self.count("Whole.java", "return", "9",
                                    limits=["instructions=200", "memory=1M"]),
                         self.count("Whole", "return", "9"))

    def test_the_heap_bounds_what_the_jdk_allocates(self):
        limits = ["instructions=100000000", "memory=8M"]
        self.count("Whole", "list", "7000", limits=limits)
        self.assertLimited("memory", "Whole", "list", "100000", limits=limits)
        self.assertLimited("memory", "Whole", "future", "100000", limits=limits)

    def test_the_smaller_heap_holds(self):
        for options, limit, mebibytes in ((["-Xmx64m"], "512M", range(56, 65)),
                                          (["-Xms1g", "-Xmx2G"], "8M", range(32, 41))):
            status, output, errors, _ = self.java(*options, "Whole", "heap", "0",
                                                  limits=[test_jvm.AMPLE, f"memory={limit}"])
            self.assertEqual((status, errors), (0, ""))
            self.assertIn(output, [f"{size}\n" for size in mebibytes])

    def test_a_recursion_that_fits_without_the_meter(self):
        self.assertEqual(self.java("Whole", "deep", "19000")[:3], (0, "19000\n", ""))
        status, _, errors, _ = self.java("-Xss256k", "Whole", "deep", "19000")
        self.assertEqual(status, 1)
        self.assertIn("StackOverflowError", errors)
        self.assertNotIn("mapbox", errors)

    def test_sets_and_maps_have_one_order(self):
        first, second = (self.java("Whole", "order", "500")[:3] for _ in range(2))
        self.assertEqual((first[0], first[2]), (0, ""))
        self.assertIn("499", first[1])
        self.assertEqual(first, second)

    def test_a_module(self):
        make("module-info.java", text="module m { }")
        make("p/Main.java", text="package p; public final class Main { private Main() { }"
             "public static void main(String[] a) { } }")
        self.jdk.javac("out", "module-info.java", "p/Main.java")
        self.assertEqual(self.count("-p", "out", "-m", "m/p.Main"), 1)

    def test_a_manifest_cannot_open_the_jdk(self):
        for name, value in {"Add-Opens": "java.base/java.lang",
                            "Launcher-Agent-Class": "Whole"}.items():
            status, output, errors, _ = self.java(*self.jar(f"{name}: {value}"), "return", "1")
            self.assertEqual((status, output), (OWN_ERROR, ""))
            self.assertIn(f"cannot count the instructions of a jar with {name}", errors)

    def test_without_the_agent_it_says_what_to_install(self):
        make("prefix/bin/", "prefix/libexec/mapbox/")
        shutil.copy(AGENT.parent / "mapbox-bytecode", "prefix/libexec/mapbox")
        Path("prefix/share").symlink_to(AGENT.parents[2] / "share")
        copy = shutil.copy(BINARY, "prefix/bin")
        status, output, errors = self.launch(
            [copy, "run", *self.box(), "--limit=instructions=9", self.jdk.java, "--version"]
        ).finish()
        self.assertEqual((status, output), (OWN_ERROR, ""))
        self.assertIn("install JDK 17, 21 or 25 and libasm-java", errors)

    def test_check_can_use_both_limits(self):
        shutil.copytree(self.classes, "pupil")
        steps = {"quick": {"run": "java Whole return 10 < Whole.class", "stdout": "45"},
                 "slow": {"run": "java Whole return 10000"},
                 "large": {"run": "java Whole array 8400000"}}
        make("checks.yaml", text=json.dumps({"checks": {
            name: {"steps": [step | {"limits": GRADED}]} for name, step in steps.items()}}))
        status, output, errors = self.launch(
            [BINARY, "check", "--json", "--engine", ENGINE, "checks.yaml", "pupil"]).finish()
        self.assertEqual((status, errors), (1, ""))
        results = json.loads(output)["results"]
        last = {name: check["script"][-1] for name, check in results.items()}
        self.assertEqual([name for name in results if results[name]["result"]], ["quick"])
        self.assertIn(last["quick"]["instructions"], range(10 * test_jvm.TURN, 20 * test_jvm.TURN))
        self.assertEqual([last[name]["actual"] for name in ("slow", "large")],
                         [{"type": "limit", "value": name} for name in ("instructions", "memory")])

    def test_the_service_can_too(self):
        service = Service(self)
        home = service.upload({path.name: path.read_bytes() for path in self.classes.iterdir()})
        ran = service.run("java Whole return 10", home, limits=GRADED)
        self.assertEqual((ran["code"], ran["script"]), (0, "45\n"))
        for words, limits, name in (
                ("return 10", {"instructions": ran["instructions"] - 1}, "instructions"),
                ("array 8400000", {}, "memory")):
            ended = service.run(f"java Whole {words}", home, limits=GRADED | limits)
            self.assertEqual((ended["code"], ended["limit"]), (test_jvm.LIMITED, name))
