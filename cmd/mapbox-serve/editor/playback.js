// The latest output of a run. It goes to the screen a slice at a time, so that the page answers
// the user in between, and can go there again, since xterm.js 3 does not wrap old lines anew.
import { QUESTIONS } from "./sequences.js";

const SLICE_COST = 8192;
const SLICES_KEPT = 48;
// Undoes what earlier output left: the other screen, mouse reports, modes, text.
const FRESH = "\x1b[?1049l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?2004l\x1b[!p"
    + "\x1b[H\x1b[2J\x1b[3J\x1b[?25h";
const CUT = "\x1b[90m[Earlier output is not kept.]\x1b[m\r\n";

export class Playback {
    /**
     * @param {(output: string) => void} show
     * @param {() => void} onRestart called when the screen is about to be cleared
     */
    constructor(show, onRestart) {
        this.show = show;
        this.onRestart = onRestart;
        /** @type {{seen: string, unseen: string, cost: number}[]} */
        this.slices = [];
        this.cut = false;
        /** The first slice that has not been begun; -1 if the screen must be cleared first. */
        this.next = -1;
        this.timer = 0;
    }

    clear() {
        this.slices = [];
        this.cut = false;
        this.rewind();
    }

    rewind() {
        this.next = -1;
        this.schedule();
    }

    /** @param {import("./sequences.js").Token[]} tokens */
    add(tokens) {
        for (const { text, cost } of tokens) {
            let last = this.slices[this.slices.length - 1];
            if (!last || last.cost >= SLICE_COST) {
                last = { seen: "", unseen: "", cost: 0 };
                this.slices.push(last);
            }
            last.unseen += text;
            last.cost += cost;
        }
        while (this.slices.length > SLICES_KEPT) {
            const lost = this.slices.splice(0, 1)[0].unseen;
            this.next = lost ? -1 : Math.max(-1, this.next - 1);
            this.cut = true;
        }
        this.schedule();
    }

    schedule() {
        this.timer = this.timer || setTimeout(() => this.step());
    }

    step() {
        this.timer = 0;
        if (this.next < 0) {
            this.onRestart();
            this.show(this.cut ? FRESH + CUT : FRESH);
            this.next = 0;
        }
        const begun = this.slices[this.next - 1];
        const goesOn = Boolean(begun && begun.unseen);
        const slice = goesOn ? begun : this.slices[this.next];
        if (slice) {
            this.show(goesOn ? slice.unseen : slice.seen + slice.unseen);
            // The program must not get a second answer when the slice is shown again.
            slice.seen += slice.unseen.replace(QUESTIONS, "");
            slice.unseen = "";
            this.next += goesOn ? 0 : 1;
            this.schedule();
        }
    }
}
