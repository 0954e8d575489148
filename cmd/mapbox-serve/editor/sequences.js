// Cuts a program's output into text and whole escape sequences, each of which is cheap to show.
/* eslint-disable no-control-regex */

// A control sequence; a string, such as a window's title; another escape sequence; text; an ESC.
const TOKEN = new RegExp([
    /\x1b\[[0-?]{0,128}[ -/]{0,2}[@-~]/u,
    /\x1b[\]PX^_][^\x07\x1b]{0,2048}(?:\x07|\x1b\\)/u,
    /\x1b(?:[ -/]{1,2}[0-~]|(?![[\]PX^_])[0-~])/u,
    /[^\x1b]{1,1024}/u,
    /\x1b/u,
].map(({ source }) => source).join("|"), "gu");
const UNFINISHED = /\x1b(?:\[[0-?]{0,128}[ -/]{0,2}|[\]PX^_][^\x07\x1b]{0,2048}\x1b?|[ -/]{0,2})$/u;
const UNWANTED = /^\x1b(?:[\]PX^_]|$)/;
// xterm.js 3 repeats these as often as they say, though no screen has so many rows or columns.
const REPEATED = /^\x1b\[(.*)([@ILMPSTZb])$/;
const MOST_REPEATS = 500;
// A browser takes very long to draw a character that has thousands of accents.
const ZERO_WIDTH = /[\p{Mn}\p{Me}\p{Cf}\u1160-\u11ff]+/gu;
const MOST_ZERO_WIDTH = 16;

/** The sequences to which a terminal types an answer. */
export const QUESTIONS = /\x1b\[[0-?]*[ -/]*[cn]/g;

/**
 * `cost` estimates the work of showing it, where a character is 1.
 * @typedef {{text: string, cost: number, printable: boolean}} Token
 */

/**
 * @param {string} text
 * @returns {Token}
 */
function sequence(text) {
    const [, parameters, final] = REPEATED.exec(text) || [];
    if (final) {
        const count = Math.min(parseInt(parameters, 10) || 1, MOST_REPEATS);
        return { text: `\x1b[${count}${final}`, cost: 32 + 8 * count, printable: false };
    }
    return { text, cost: text.length + (text.endsWith("m") ? 0 : 32), printable: false };
}

export class Tokenizer {
    constructor() {
        this.unfinished = "";
        /** How many characters without a width the text so far ends with. */
        this.zeroWidth = 0;
    }

    /**
     * @param {string} output the next part, which may end within a sequence
     * @returns {Token[]}
     */
    split(output) {
        // A C1 control would begin a sequence without an ESC.
        const all = this.unfinished + output.replace(/[\x80-\x9f]/g, "");
        this.unfinished = (UNFINISHED.exec(all) || [""])[0];
        return (all.slice(0, all.length - this.unfinished.length).match(TOKEN) || [])
            .filter(text => !UNWANTED.test(text))
            .map(text => (text.startsWith("\x1b") ? sequence(text) : this.printable(text)));
    }

    /**
     * @param {string} whole
     * @returns {Token}
     */
    printable(whole) {
        const before = this.zeroWidth;
        this.zeroWidth = 0;
        const text = whole.replace(ZERO_WIDTH, (run, at) => {
            const earlier = at === 0 ? before : 0;
            this.zeroWidth = at + run.length === whole.length ? earlier + run.length : 0;
            return [...run].slice(0, Math.max(0, MOST_ZERO_WIDTH - earlier)).join("");
        });
        return { text, cost: text.length + 4 * (text.split("\n").length - 1), printable: true };
    }
}
