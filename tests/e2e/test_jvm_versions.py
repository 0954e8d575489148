"""The agent under Java 21 and 25: what it does under any version, and what these add."""

import shutil
import subprocess
from pathlib import Path

import test_jvm
import test_jvm_library
from support.case import OWN_ERROR, make
from support.java import SOURCES
from test_jvm_library import REFUSED

SUM = sum(range(2_000_000))
SHAPES = """
import java.util.concurrent.Executors;

public class Shapes {
    sealed interface Shape { }
    record Square(int side) implements Shape { }
    record Pair(Shape left, Shape right) implements Shape { }

    static long area(Shape shape) {
        return switch (shape) {
            case Square(int side) when side < 0 -> 0;
            case Square(int side) -> side * side;
            case Pair(Shape left, Shape right) -> area(left) + area(right);
        };
    }

    void main(String[] arguments) throws Exception {
        int turns = Integer.parseInt(arguments[0]);
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            System.out.println("area " + threads.submit(() -> {
                long sum = 0;
                for (int i = 0; i < turns; i++) {
                    sum += area(new Pair(new Square(2), new Square(-1)));
                }
                return sum;
            }).get());
        }
    }
}
"""


class Runs21(test_jvm_library.Runs):
    version = 21
    main = "Modern"
    options = ["--enable-preview", "--enable-native-access=ALL-UNNAMED"]

    @classmethod
    def javac_words(cls) -> list[str | Path]:
        return ["--enable-preview", f"--source={cls.version}", "-Xlint:-preview",
                *(["-Xlint:-restricted"] if cls.version > 21 else []),
                *SOURCES.glob("modern/*.java")]

    def test_new_ways_to_start_a_thread(self):
        self.expect_only_short("virtual thread", "virtual thread that sleeps",
                               "virtual thread that reads", "virtual thread's thread",
                               "thread for each task", "closed executor", "host's virtual executor",
                               "carriers' pool", "delayed executor")

    def test_virtual_threads_have_their_own_accounts(self):
        self.expect(str(SUM), "virtual threads afterwards")
        self.expect(f"ok {SUM}", "host's virtual thread, woken by a run")
        self.expect("13000 INSTRUCTIONS", "run in a virtual thread")

    def test_a_waiting_virtual_thread_reserves_nothing(self):
        self.expect("ok", "crowd")
        self.expect("MEMORY", "crowd that holds much")

    def test_restricted_methods(self):
        for name in ("downcall", "reflected downcall", "upcall", "library lookup", "reinterpret",
                     "target layout"):
            self.assertRegex(self.outcomes[name], f"^{REFUSED}call a restricted method of java")

    def test_arenas(self):
        self.expect("ok", "small arena", "closed arenas")
        self.expect("MEMORY", "large arena")

    def test_a_proxy_for_a_method_handle(self):
        self.expect_only_short("handle's proxy")


class Runs25(Runs21):
    version = 25
    options = [*Runs21.options, "--sun-misc-unsafe-memory-access=allow"]

    def test_the_common_pool_as_a_timer(self):
        self.expect_only_short("common timer")
        self.expect(str(SUM), "common timer afterwards")

    def test_the_flight_recorder(self):
        self.expect(REFUSED + "use the flight recorder", "flight recorder")


class Programs21(test_jvm.JavaTest):
    version = 21
    preview = ["--enable-preview", "--source", "21"]  # for an instance main method

    test_the_budget_is_exact = test_jvm.InABox.test_the_budget_is_exact
    test_the_ledger = test_jvm.InABox.test_the_ledger_is_out_of_reach
    test_order = test_jvm_library.Programs.test_sets_and_maps_have_one_order
    test_manifests = test_jvm_library.Programs.test_a_manifest_cannot_open_the_jdk

    def test_a_source_file_in_the_new_language(self):
        make("Shapes.java", text=SHAPES)
        words = [*self.preview, "Shapes.java"]
        status, output, errors, report = self.java(*words, "100",
                                                   limits=[test_jvm.AMPLE, "memory=1M"])
        self.assertEqual((status, output), (0, "area 400\n"), errors)
        self.assertGreater(report["instructions"], 100 * 50)
        status, output, _, report = self.java(*words, "100000")
        self.assertEqual((status, output, report["limit"]), (test_jvm.LIMITED, "", "instructions"))


class Programs25(Programs21):
    version = 25
    preview = []

    def test_compact_source_files(self):
        make("Main.java", text="void main() { IO.println(new Half(8).value); }")
        make("Half.java", text="class Half { int value;"
             "Half(int whole) { value = new int[whole].length / 2; super(); } }")
        status, output, errors, report = self.java("Main.java")
        self.assertEqual((status, output, errors), (0, "4\n", ""))
        self.assertEqual(report["instructions"], 3 + 8 + 10)  # Main(), main() and Half(int)


class Refusals(test_jvm.JavaTest):
    def host(self, *options: str) -> tuple:
        ended = subprocess.run([self.jdk.java, *options, f"-javaagent:{test_jvm.AGENT}", "-cp",
                                self.classes, "Whole", "return", "1"], capture_output=True,
                               text=True, timeout=test_jvm_library.PATIENCE)
        return ended.returncode, ended.stdout, ended.stderr

    def test_an_unknown_version(self):
        make("Other.java", text="class Other { public static void premain(String version) {"
             'System.setProperty("java.specification.version", version); } }')
        self.jdk.javac("other", "Other.java")
        make("other/META-INF/MANIFEST.MF", text="Premain-Class: Other\n")
        other = shutil.make_archive("other", "zip", "other")
        self.assertEqual(self.host(f"-javaagent:{other}={self.jdk.version}"), (0, "0\n", ""))
        self.assertEqual(self.host(f"-javaagent:{other}=22"), (OWN_ERROR, "", (
            "mapbox: the instructions of Java 22 cannot be counted; use one of Java 17, 21, 25\n")))

    def test_a_method_that_cannot_be_patched(self):
        make("source/sun/misc/Signal.java", text="package sun.misc; final class Signal { }")
        self.jdk.javac("patch", "--patch-module=jdk.unsupported=source",
                       "source/sun/misc/Signal.java")
        status, output, errors = self.host("--patch-module=jdk.unsupported=patch")
        self.assertEqual((status, output), (OWN_ERROR, ""))
        self.assertIn("cannot change handle( of sun.misc.Signal", errors)


class Elsewhere(test_jvm.JavaTest):
    def test_a_runtime_outside_usr(self):
        home = self.root / "runtime"
        subprocess.run([self.jdk.home / "bin/jlink", "-J-XX:TieredStopAtLevel=1", "--add-modules",
                        "java.instrument", "--output", home], check=True)
        java = home / "bin/java"
        self.assertEqual(self.count("Whole", "return", "9", java=java),
                         self.count("Whole", "return", "9"))
        self.assertEqual(self.java("Whole", "return", "9", java=java, limits=())[:3],
                         (0, "36\n", ""))

        # A stranger's archive, unpacked in a project, can make that look like a runtime.
        make(home / "conf/key", text="x")
        for name, status in {"conf/security/java.security": 0, "conf/key": 1}.items():
            self.assertEqual(self.java("Whole", "read", "0", home / name, java=java)[0], status)

        secrets = self.root / "secrets"
        make(secrets / "security/key", home / "key", home / "lib/key", text="x")
        (home / "conf").rename(home / "unused")
        (home / "conf").symlink_to(secrets)
        for path, status in {home / "lib/key": 0, home / "key": 1,
                             secrets / "security/key": 1}.items():
            self.assertEqual(self.java("Whole", "read", "0", path, java=java)[0], status, path)
