"""Build systems configure, build, test and install a project, with no network."""

import os
from pathlib import Path

from project import ProjectTest, write
from support.case import content

LIBRARY = {"answer.c": "int answer(void) { return 42; }\n",
           "main.c": """
               #include <stdio.h>
               #include "config.h"
               int answer(void);
               int main(void) { return printf("%d %d\\n", answer(), SIZEOF_INT) < 0; }
               """}
MAVEN_REPOSITORY = Path("/usr/share/maven-repo")


def maven_plugin(name: str) -> str:
    """Maven's default versions are not those that Debian has."""
    version = max(os.listdir(MAVEN_REPOSITORY / f"org/apache/maven/plugins/maven-{name}-plugin"))
    return (f"<plugin><artifactId>maven-{name}-plugin</artifactId>"
            f"<version>{version}</version></plugin>")


class Builds(ProjectTest):
    def test_autotools(self):
        write(LIBRARY | {
            "configure.ac": """
                AC_INIT([answer], [1.0])
                AM_INIT_AUTOMAKE([foreign])
                AC_PROG_CC
                AC_CHECK_SIZEOF([int])
                AC_FUNC_FORK
                AC_FUNC_MMAP
                AC_CONFIG_HEADERS([config.h])
                AC_CONFIG_FILES([Makefile])
                AC_OUTPUT
                """,
            "Makefile.am": """
                bin_PROGRAMS = answer
                answer_SOURCES = main.c answer.c
                TESTS = answer
                """})
        self.assertIn("PASS: answer", self.dev("""
            autoreconf --install
            ./configure --prefix="$PWD/installed"
            make -j2 check install dist"""))
        # A probe that a box breaks does not stop configure: it changes what is built.
        for found in ("HAVE_WORKING_FORK", "HAVE_MMAP"):
            self.assertIn(f"#define {found} 1", content("config.h"))
        self.assertEqual(self.shell("installed/bin/answer"), "42 4\n")
        self.assertIn("answer-1.0/configure\n", self.shell("tar tf answer-1.0.tar.gz"))

    def test_cmake(self):
        write(LIBRARY | {
            "config.h.in": "#define SIZEOF_INT @SIZEOF_INT@\n",
            "CMakeLists.txt": """
                cmake_minimum_required(VERSION 3.16)
                project(answer C)
                include(CheckTypeSize)
                check_type_size(int SIZEOF_INT BUILTIN_TYPES_ONLY)
                configure_file(config.h.in config.h)
                add_library(shared SHARED answer.c)
                add_executable(answer main.c)
                target_include_directories(answer PRIVATE ${PROJECT_BINARY_DIR})
                target_link_libraries(answer shared)
                set_target_properties(answer PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
                install(TARGETS answer shared)
                enable_testing()
                add_test(NAME answer COMMAND answer)
                """})
        self.assertIn("0 tests failed out of 1", self.dev("""
            cmake -G Ninja -B build
            cmake --build build
            ctest --test-dir build
            cmake --install build --prefix installed"""))
        self.assertEqual(self.dev("ninja -C build | tail -n 1"), "ninja: no work to do.\n")
        self.assertEqual(self.shell("rm -r build; installed/bin/answer"), "42 4\n")

    def test_maven(self):
        plugins = "".join(map(maven_plugin, ("resources", "compiler", "surefire", "jar")))
        write({
            "pom.xml": f"""
                <project>
                  <modelVersion>4.0.0</modelVersion>
                  <groupId>example</groupId><artifactId>answer</artifactId><version>1</version>
                  <properties>
                    <maven.compiler.source>11</maven.compiler.source>
                    <maven.compiler.target>11</maven.compiler.target>
                  </properties>
                  <dependencies><dependency>
                    <groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>
                    <scope>test</scope>
                  </dependency></dependencies>
                  <build><plugins>{plugins}</plugins></build>
                </project>
                """,
            ".mvn/jvm.config": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n",
            "src/main/java/Answer.java": "class Answer { static int get() { return 42; } }\n",
            "src/test/java/AnswerTest.java": """
                import java.nio.file.Files;
                public class AnswerTest {
                    @org.junit.Test public void answers() throws Exception {
                        Files.delete(Files.createTempFile("answer", null));
                        java.net.InetAddress.getLocalHost();
                        org.junit.Assert.assertEquals(42, Answer.get());
                    }
                }
                """})
        self.assertIn("Tests run: 1, Failures: 0, Errors: 0, Skipped: 0", self.dev(
            f"mvn --offline --batch-mode -Dmaven.repo.local={MAVEN_REPOSITORY} package"))
        self.assertIn("Answer.class\n", self.shell("unzip -Z1 target/answer-1.jar"))
