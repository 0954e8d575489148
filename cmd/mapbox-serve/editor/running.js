// The buttons that start a run, end its input and stop it.
import { commandFor } from "./command.js";
import { find } from "./dom.js";
import { Run } from "./run.js";
import { offerStop, withdrawStop } from "./stop.js";
import { showPanel } from "./tabs.js";

const runButton = find("run", HTMLButtonElement);

/**
 * @param {import("./terminal.js").Terminal} terminal
 * @param {import("./drafts.js").Drafts} drafts
 */
export function offerRuns(terminal, drafts) {
    /** @type {Run | null} */
    let run = null;

    /** @param {boolean} tapped a phone's keyboard should not open until the program needs it */
    function runDraft(tapped) {
        if (run) {
            run.end("idle", "Stopped");
        }
        const started = run = new Run(terminal);
        run.addEventListener("input", () => {
            if (document.activeElement === runButton || document.activeElement === document.body) {
                terminal.focus();
            }
        }, { once: true });
        run.addEventListener("end", () => withdrawStop("terminal", runButton));
        offerStop("terminal", () => started.stop());
        showPanel("terminal");
        run.start(drafts.project, commandFor(drafts.language, drafts.project));
        // What is typed from now on is the program's, though it has yet to start. The focus stays
        // when it ends, or input for a program that did not compile would land in the code.
        if (!tapped) {
            terminal.focus();
        }
    }

    find("end-input", HTMLElement).onclick = () => {
        if (run) {
            run.type("\x04");
            terminal.focus();
        }
    };
    runButton.onclick = ({ detail }) => drafts.ready()
        && runDraft(detail > 0 && matchMedia("(pointer: coarse)").matches);
    runButton.disabled = false;
}
