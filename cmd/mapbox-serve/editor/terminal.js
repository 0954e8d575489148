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

export class Terminal {
    /** @param {() => void} leave what Escape does when no program runs */
    constructor(leave) {
        this.leave = leave;
        this.tokenizer = new Tokenizer();
        this.playback = new Playback(output => this.screen.write(output));
        /** @type {((keys: string) => void) | null} who takes the keyboard, while a program runs */
        this.onKeys = null;
        /** @type {(() => void) | null} */
        this.onResize = null;

        const host = find("terminal", HTMLElement);
        this.screen = new xterm.Terminal({
            fontFamily: getComputedStyle(host).getPropertyValue("--mono"),
            fontSize: 14,
            // A program's output must not become a link.
            linkHandler: { activate: () => undefined },
            rendererType: "dom",
            scrollback: 5000,
            theme: THEME,
        });
        this.screen.open(host);
        // Version 3 makes its frame a second stop for Tab, and browsers make one of what scrolls.
        for (const part of host.querySelectorAll(".xterm, .xterm-viewport")) {
            part.setAttribute("tabindex", "-1");
        }
        this.screen.textarea.setAttribute("aria-describedby", "terminal-keys");
        this.screen.attachCustomKeyEventHandler(event => this.takes(event));
        /** @param {string} keys */
        const typed = keys => this.onKeys && this.onKeys(keys);
        if (this.screen.onData) {
            this.screen.onData(typed);
        } else {
            this.screen.on("data", typed);
        }
        this.fit();
        new ResizeObserver(() => this.fit()).observe(host);
        this.write("\x1b[90mPress Run to see your program here.\x1b[m");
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
                this.screen.scrollToBottom();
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
        this.screen.element.classList.add("live");
        this.screen.clearSelection();
        this.screen.scrollToBottom();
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
        this.screen.element.classList.remove("live");
    }

    focus() {
        this.screen.focus();
    }
}
