// xterm.js, of version 3 or later, as a terminal that fills its panel.
import { find } from "./dom.js";

const SCROLL_BAR = 18;
// Undoes what the last program left: half a sequence, the other screen, mouse reports, modes, text.
const FRESH = "\x18\x1b[?1049l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?2004l\x1b[!p"
    + "\x1b[H\x1b[2J\x1b[3J\x1b[?25h";

const THEME = {
    background: "#12161a", foreground: "#dfe4ea", cursor: "#5cc9ab",
    red: "#ff8f94", green: "#6fd48e", yellow: "#f0c864", blue: "#8ab8ff",
    magenta: "#d6a1f5", cyan: "#6fd3df", brightBlack: "#9ba6b2",
    brightRed: "#ff8f94", brightGreen: "#6fd48e", brightYellow: "#f0c864", brightBlue: "#8ab8ff",
    brightMagenta: "#d6a1f5", brightCyan: "#6fd3df",
};

export class Terminal {
    constructor() {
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
            screenReaderMode: true,
            scrollback: 5000,
            theme: THEME,
        });
        this.screen.open(host);
        // Version 3 makes its frame a second stop for Tab.
        this.screen.element.tabIndex = -1;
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
     * Whether a key is the program's. Shift-Tab, paste and the copying of a selection are not.
     * @param {KeyboardEvent} event
     */
    takes({ key, ctrlKey, shiftKey }) {
        if (!this.onKeys) {
            return shiftKey && key.startsWith("Page");
        }
        return !(key === "Tab" && shiftKey)
            && !(ctrlKey && (key === "v" || (key === "c" && this.screen.hasSelection())));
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
        this.write(`${FRESH}\x1b[32m$\x1b[m \x1b[1m${lines.join("\r\n  ")}\x1b[m\r\n`);
    }

    /** @param {string} output */
    write(output) {
        this.screen.write(output);
    }

    end() {
        this.onKeys = this.onResize = null;
        this.screen.element.classList.remove("live");
    }

    focus() {
        this.screen.focus();
    }
}
