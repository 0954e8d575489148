"""Run, the terminal and Stop."""

from page import PageTest
from selenium.webdriver import Keys

GCC = "$ gcc -Wall hello.c -lm && ./a.out"
PYTHON = "$ python3 hello.py"


class Running(PageTest):
    def test_each_language_is_highlighted_and_says_hello(self):
        self.open()
        commands = {"c": GCC, "cpp": "$ g++ -Wall hello.cpp && ./a.out",
                    "java": "$ java Hello.java", "python": PYTHON, "javascript": "$ node hello.js",
                    "ruby": "$ ruby hello.rb", "php": "$ php hello.php"}
        self.assertEqual(self.texts("#language option"),
                         ["C", "C++", "Java", "Python", "JavaScript", "Ruby", "PHP"])
        for language, command in commands.items():
            with self.subTest(language):
                self.choose(language)
                self.assertIn("hello, world", self.text("#code .cm-string"))
                self.assertIn("1", self.texts(".CodeMirror-code .CodeMirror-linenumber"))
                self.click("#run")
                self.assertEqual(self.await_ending(), "Exited with code 0", self.screen())
                self.await_screen(command, "hello, world")

    def test_a_program_takes_input_when_it_waits(self):
        self.open()
        self.write(r"""
            #include <stdio.h>
            int main(void)
            {
                char name[64];
                for (int i = 0; i < 9 && printf("Name? ") && scanf("%63s", name) == 1; i++)
                    printf("hello, %s\n", name);
                return 3;
            }
        """)
        self.chord(Keys.ENTER)
        self.await_text("#status", "^Waiting for input")
        self.assertEqual(self.focused(), "terminal")
        self.type("Worlx", Keys.BACKSPACE, "d", Keys.ENTER)
        self.await_screen(GCC, "Name? World", "hello, World", "Name?")
        self.await_text("#status", "^Waiting for input")
        self.click("#end-input")
        self.assertEqual(self.await_ending(), "Exited with code 3")

    def test_a_compilers_complaint_and_a_crash_are_shown(self):
        self.open()
        self.write("int main(void) { return missing; }")
        self.click("#run")
        self.assertEqual(self.await_ending(), "Exited with code 1")
        self.until(self.screen, lambda lines: "hello.c:1:25: error:" in "".join(lines))
        self.write("int main(void) { return *(volatile int *)0; }")
        self.click("#run")
        self.assertIn("segmentation fault", self.await_ending())

    def test_stop_interrupts_and_then_kills(self):
        self.open()
        for handling, ending in (("SIG_DFL", "SIGINT"), ("SIG_IGN", "SIGKILL")):
            with self.subTest(handling):
                self.run_python(f"""
                    import signal, time
                    signal.signal(signal.SIGINT, signal.{handling})
                    print("{handling}")
                    time.sleep(100)
                """)
                self.await_screen(PYTHON, handling)
                self.click("#stop")
                self.assertIn(ending, self.await_ending())
                self.assertEqual(self.focused(), "run")

    def test_run_replaces_a_running_program_and_its_screen(self):
        self.open()
        self.run_python(r"input('\x1b[?1049h\x1b[8m\x1b(0\x1b]0;never ended')")
        self.await_text("#status", "^Waiting for input")
        self.run_python("print('second')")
        self.assertEqual(self.await_ending(), "Exited with code 0")
        self.await_screen(PYTHON, "second")

    def test_the_program_knows_the_terminals_size(self):
        self.open()
        self.run_python("""
            import os
            for _ in range(2):
                input(f"{os.get_terminal_size().lines} rows")
        """)
        before = len(self.texts(".xterm-rows > div"))
        self.await_screen(PYTHON, f"{before} rows")
        self.await_text("#status", "^Waiting for input")
        self.resize(360, 640)
        after = self.until(lambda: len(self.texts(".xterm-rows > div")), lambda n: n < before)
        self.type(Keys.ENTER)
        self.await_screen(PYTHON, f"{before} rows", f"{after} rows")
        self.assertLessEqual(*self.script(
            "return [document.documentElement.scrollWidth, window.innerWidth]"))

    def test_a_limit_is_named(self):
        self.open(config="limits: {output: 20K}")
        self.run_python("for _ in range(10000): print('again and again')")
        self.assertEqual(self.await_ending(),
                         "Ended because it printed too much (the output limit)")
