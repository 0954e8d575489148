"""The terminal under much output, in a narrow window, and by keyboard alone."""

from page import PageTest
from selenium.webdriver import Keys

PYTHON = "$ python3 hello.py"


class Output(PageTest):
    def test_an_endless_line_can_be_stopped(self):
        self.open(config="limits: {output: 64M}")
        self.write(r"""
            #include <stdio.h>
            #include <unistd.h>
            int main(void)
            {
                for (int i = 0; i < 500000; i++)
                    printf("%d ", i);
                fflush(stdout);
                sleep(100);
            }
        """)
        self.click("#run")
        self.until(self.screen, lambda rows: "".join(rows).endswith("499999"))
        self.click("#stop")
        self.assertIn("SIGINT", self.await_ending())
        self.await_text("#transcript", "Some output is left out")
        self.assertLess(len(self.text("#transcript")), 110_000)

    def test_no_output_costs_more_than_its_share(self):
        """Left to xterm.js, each of these would hold the page for minutes."""
        self.open(config="limits: {output: 8M}")
        self.run_python(r"""
            for final in "@ILMPSTZb":
                print(f"\x1b[2000000000{final}\x9b2000000000{final}\x1b[20000\x000000{final}")
            print("\x1b[2J\x1b[Hz" + "\u0301\x1b[m" * 30000 + "\u0301" * 200000)
            print("\x1b]0;a title\x07\x1b[31mred\x1b[m", input())
        """)
        self.await_screen("z" + "\u0301" * 16)
        self.type("typed", Keys.ENTER)
        self.await_screen("z" + "\u0301" * 16, "typed", "red typed")

    def test_it_outlives_a_sequence_that_xterm_throws_at(self):
        self.expected_complaints.append(r"xterm\.js .*TypeError")
        self.open()
        self.run_python(r"print(input('\x1b[2r\x1bMabove the top').upper())")
        self.await_screen("[Some output could not be shown.]")
        self.type("alive", Keys.ENTER)
        self.await_screen("[Some output could not be shown.]", "alive", "ALIVE")

    def test_a_sequence_may_come_in_parts(self):
        self.open()
        self.run_python(r"""
            import termios
            modes = termios.tcgetattr(0)
            modes[3] &= ~termios.ECHO
            termios.tcsetattr(0, termios.TCSANOW, modes)
            input("plain \x1b[3")
            print("1mred")
        """)
        self.await_screen(PYTHON, "plain")
        self.type(Keys.ENTER)
        self.await_screen(PYTHON, "plain red")
        self.assertEqual(self.text(".xterm-rows .xterm-fg-1"), "red")
        self.await_text("#transcript[role=log]", r"^\$ python3 hello.py\nplain red\n$")

    def test_lines_are_wrapped_anew_and_no_question_is_answered_twice(self):
        self.open()
        line = "0123456789" * 6
        self.run_python(rf"""
            import sys, tty
            tty.setcbreak(0)
            print("{line}\x1b[5n")
            print(ascii(sys.stdin.read(4)))
            print(ascii(sys.stdin.read(1)))
        """)
        answer = r"'\x1b[0n'"
        self.await_screen(PYTHON, line, answer)
        self.resize(360, 640)
        self.until(self.screen, lambda rows: len(rows) == 4 and rows[1] + rows[2] == line)
        self.assertFalse(self.element(".CodeMirror-hscrollbar").is_displayed())
        self.type("k")
        self.await_ending()
        self.resize(1280, 800)
        self.await_screen(PYTHON, line, answer, "'k'")


class Keyboard(PageTest):
    def test_it_scrolls_and_leaves_long_output(self):
        self.open()
        self.resize(360, 640)
        self.run_python("print(*range(300), sep='\\n'); input('end')")
        bottom = self.until(self.screen, lambda rows: rows[-1] == "end")
        self.assertIn("Shift-PgUp", self.element("#terminal-keys").text)
        self.chord(Keys.PAGE_UP, Keys.SHIFT)
        self.until(self.screen, lambda rows: rows[-1] == bottom[0])
        self.chord(Keys.HOME, Keys.SHIFT)
        self.until(self.screen, lambda rows: rows[0] == PYTHON)
        self.chord(Keys.END, Keys.SHIFT)
        self.await_screen(*bottom)
        self.chord(Keys.TAB, Keys.SHIFT)
        self.assertEqual(self.focused(), "terminal-tab")

        self.type(Keys.TAB, Keys.ENTER)
        self.assertEqual(self.await_ending(), "Exited with code 0")
        self.type(Keys.HOME, Keys.ARROW_DOWN)
        self.until(self.screen, lambda rows: rows[0] == "0")
        self.chord(Keys.TAB, Keys.SHIFT)
        self.assertEqual(self.focused(), "terminal-tab")
        self.type(Keys.TAB, Keys.ESCAPE)
        self.assertEqual(self.focused(), "code")

    def test_what_is_typed_before_the_program_starts_is_its_input(self):
        self.open(config="{running: 1}")
        other = self.service.talk("read line")
        other.until("stdin")
        self.choose("python")
        code = "print(input().upper())"
        self.write(code)
        self.click("#code")
        self.chord(Keys.ENTER)
        self.type("early bird", Keys.ENTER)
        other.send("EOF")
        self.await_screen(PYTHON, "early bird", "EARLY BIRD")
        self.await_ending()
        self.type("late")
        self.assertEqual(self.code(), code)

    def test_saving_leaves_the_terminal_alone_whatever_the_letters_case(self):
        self.open()
        self.run_python("print(input())")
        self.await_text("#status", "^Waiting for input")
        self.chord("s")
        self.assertEqual(self.element("#news").text, "Saved a revision.")
        self.assertEqual(self.focused(), "terminal")
        # WebDriver has no Caps Lock, nor a Russian keyboard.
        for count, letter in enumerate("Sы", 2):
            self.write(f"# {letter}")
            self.script("""document.activeElement.dispatchEvent(new KeyboardEvent("keydown",
                {key: arguments[0], code: "KeyS", ctrlKey: true, bubbles: true}))""", letter)
            self.assertEqual(len(self.texts("#revisions .delete")), count)
        self.type("still here", Keys.ENTER)
        self.await_screen(PYTHON, "still here", "still here")
        self.assertTrue(self.element("#terminal").is_displayed())
