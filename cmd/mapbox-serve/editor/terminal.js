// xterm.js, of version 3 or later, as a terminal that fills its panel.
import { find } from "./dom.js";
import { keyOf } from "./keys.js";
import { Playback } from "./playback.js";
import { Tokenizer } from "./sequences.js";
import { clearTranscript, transcribe } from "./transcript.js";

const SCROLL_BAR = 18;

/** @type {Map<string, (screen: xterm.Terminal) => void>} */
const SCROLLS = new Map([
    ["PageUp", screen => screen.scrollPages(-1)],
    ["PageDown", screen => screen.scrollPages(1)],
    ["ArrowUp", screen => screen.scrollLines(-1)],
    ["ArrowDown", screen => screen.scrollLines(1)],
    ["Home", screen => screen.scrollToTop()],
    ["End", screen => screen.scrollToBottom()],
]);

const THEME = {
    background: "#12161a", foreground: "#dfe4ea", cursor: "#5cc9ab",
    red: "#ff8f94", green: "#6fd48e", yellow: "#f0c864", blue: "#8ab8ff",
    magenta: "#d6a1f5", cyan: "#6fd3df", brightBlack: "#9ba6b2",
    brightRed: "#ff8f94", brightGreen: "#6fd48e", brightYellow: "#f0c864", brightBlue: "#8ab8ff",
    brightMagenta: "#d6a1f5", brightCyan: "#6fd3df",
};

const host = find("terminal", HTMLElement);

export class Terminal {
    /** @param {() => void} leave what Escape does when no program runs */
    constructor(leave) {
        this.leave = leave;
        /** @type {((keys: string) => void) | null} who takes the keyboard, while a program runs */
        this.onKeys = null;
        /** @type {(() => void) | null} */
        this.onResize = null;
        /** Whether the view stays at the last line, as it does until the user scrolls. */
        this.following = true;
        this.tokenizer = new Tokenizer();
        this.playback = new Playback(output => this.screen.write(output), () => {
            this.following = true;
            this.screen.scrollToBottom();
        });
        this.screen = this.openScreen();

        for (const gesture of ["wheel", "pointerdown"]) {
            host.addEventListener(gesture, () => {
                this.following = false;
            }, { capture: true, passive: true });
        }
        addEventListener("error", ({ error }) => {
            if (error instanceof Error && String(error.stack).includes("_innerWrite")) {
                this.replaceScreen();
            }
        });
        this.fit();
        new ResizeObserver(() => this.fit()).observe(host);
        this.write("\x1b[90mPress Run to see your program here.\x1b[m");
    }

    /** @param {{cols?: number, rows?: number}} size */
    openScreen(size = {}) {
        const screen = new xterm.Terminal({
            ...size,
            fontFamily: getComputedStyle(host).getPropertyValue("--mono"),
            fontSize: 14,
            rendererType: "dom",
            scrollback: 5000,
            theme: THEME,
        });
        screen.open(host);
        const viewport = /** @type {HTMLElement} */ (host.querySelector(".xterm-viewport"));
        // Version 3 makes its frame a second stop for Tab, and browsers make one of what scrolls.
        screen.element.tabIndex = viewport.tabIndex = -1;
        // When old lines are erased the browser scrolls, which version 3 takes for the user's wish.
        viewport.addEventListener("scroll", () => this.following && screen.scrollToBottom());
        screen.textarea.setAttribute("aria-describedby", "terminal-keys");
        screen.attachCustomKeyEventHandler(event => this.takes(event));
        /** @param {string} keys */
        const typed = keys => {
            this.following = true;
            return this.onKeys && this.onKeys(keys);
        };
        if (screen.onData) {
            screen.onData(typed);
        } else {
            screen.on("data", typed);
        }
        return screen;
    }

    /** Version 3 throws at some odd sequences, and after that shows nothing ever again. */
    replaceScreen() {
        const { cols, rows } = this.screen;
        const focused = host.contains(document.activeElement);
        this.screen.dispose();
        host.replaceChildren();
        this.screen = this.openScreen({ cols, rows });
        this.screen.write("\x1b[90m[Some output could not be shown.]\x1b[m\r\n");
        if (focused) {
            this.focus();
        }
    }

    get size() {
        return { rows: this.screen.rows, columns: this.screen.cols };
    }

    /**
     * Whether a key is the program's. Those that leave, scroll, paste or copy a selection are not.
     * @param {KeyboardEvent} event
     */
    takes(event) {
        if (this.navigate(event) || !this.onKeys) {
            return false;
        }
        const key = keyOf(event);
        return !(key === "Tab" && event.shiftKey)
            && !(event.ctrlKey && (key === "v" || (key === "c" && this.screen.hasSelection())));
    }

    /**
     * Acts on a key that scrolls or leaves, and returns whether it was one.
     * @param {KeyboardEvent} event
     */
    navigate(event) {
        const idle = !this.onKeys;
        const action = event.key === "Escape"
            ? idle && this.leave : (idle || event.shiftKey) && SCROLLS.get(event.key);
        if (action && event.type === "keydown") {
            event.preventDefault();
            this.following = false;
            action(this.screen);
        }
        return Boolean(action);
    }

    fit() {
        const { element, cols, rows } = this.screen;
        const row = element.querySelector(".xterm-rows > div");
        const line = row && row.getBoundingClientRect();
        if (!line || !line.width || !line.height) {
            return;
        }
        const across = Math.floor((element.clientWidth - SCROLL_BAR) / (line.width / cols));
        const down = Math.floor(element.clientHeight / line.height);
        if (across > 1 && down > 1 && (across !== cols || down !== rows)) {
            this.screen.resize(across, down);
            if (across !== cols) {
                this.playback.rewind();
            }
            if (this.onResize) {
                this.onResize();
            }
        }
    }

    /**
     * Clears the screen, and shows a command as a shell would.
     * @param {string} command
     */
    begin(command) {
        const lines = command.trimEnd().split("\n").map(line => line.replace(/\p{Cc}/gu, " "));
        host.classList.add("live");
        this.screen.clearSelection();
        // The last program may have asked for another width.
        this.fit();
        this.tokenizer = new Tokenizer();
        this.playback.clear();
        clearTranscript();
        this.write(`\x1b[32m$\x1b[m \x1b[1m${lines.join("\r\n  ")}\x1b[m\r\n`);
    }

    /** @param {string} output */
    write(output) {
        const tokens = this.tokenizer.split(output);
        this.playback.add(tokens);
        transcribe(tokens);
    }

    end() {
        this.onKeys = this.onResize = null;
        host.classList.remove("live");
    }

    focus() {
        this.screen.focus();
    }
}
