// A run's output as plain text, for screen readers. The screen-reader mode of xterm.js takes time
// that grows with the square of a line's length, so it stays off.
import { find, make } from "./dom.js";

// What comes within this many milliseconds is announced together, and only the end of it if long.
const PAUSE = 300;
const MOST_CHARACTERS = 2000;
const MOST_PARAGRAPHS = 50;

const log = find("transcript", HTMLElement);
let waiting = "";
let cut = false;
let timer = 0;

function announce() {
    const text = waiting.replace(/[^\P{Cc}\n\t]/gu, "");
    if (text.trim()) {
        log.append(make("p", "", cut ? "(Some output is left out.) " : "", text));
    }
    if (log.children.length > MOST_PARAGRAPHS) {
        log.children[0].remove();
    }
    [waiting, cut, timer] = ["", false, 0];
}

/** @param {import("./sequences.js").Token[]} tokens */
export function transcribe(tokens) {
    waiting += tokens.map(({ text, printable }) => (printable ? text : "")).join("");
    cut = cut || waiting.length > MOST_CHARACTERS;
    waiting = waiting.slice(-MOST_CHARACTERS);
    timer = timer || setTimeout(announce, PAUSE);
}

export function clearTranscript() {
    [waiting, cut] = ["", false];
    log.replaceChildren();
}
