// The buttons that start a run, end its input and stop it.
import { commandFor } from "./command.js";
import { find } from "./dom.js";
import { Run } from "./run.js";
import { showPanel } from "./tabs.js";

const runButton = find("run", HTMLButtonElement);
const stopButton = find("stop", HTMLButtonElement);

/**
 * @param {import("./terminal.js").Terminal} terminal
 * @param {import("./drafts.js").Drafts} drafts
 */
export function offerRuns(terminal, drafts) {
    /** @type {Run | null} */
    let run = null;
    // A program that asks for input gets the keyboard, unless the user has gone on editing.
    let mayTakeFocus = false;

    function runDraft() {
        if (run) {
            run.end("idle", "Stopped");
        }
        run = new Run(terminal);
        run.addEventListener("input", () => {
            if (mayTakeFocus) {
                terminal.focus();
            }
            mayTakeFocus = false;
        });
        run.addEventListener("end", () => {
            if (document.activeElement === stopButton) {
                runButton.focus();
            }
            stopButton.disabled = true;
        });
        mayTakeFocus = true;
        stopButton.disabled = false;
        showPanel("terminal");
        run.start(drafts.source, commandFor(drafts.language, drafts.source.file));
    }

    drafts.addEventListener("change", () => {
        mayTakeFocus = false;
    });
    stopButton.onclick = () => run && run.stop();
    find("end-input", HTMLElement).onclick = () => {
        if (run) {
            run.type("\x04");
            terminal.focus();
        }
    };
    runButton.onclick = () => drafts.ready() && runDraft();
    runButton.disabled = false;
}
