// The Stop button, which a run and a check share. If both are under way, it stops the one on show.
import { find } from "./dom.js";
import { isShown } from "./tabs.js";

const button = find("stop", HTMLButtonElement);
/** @type {Map<string, () => void>} by the panel that shows the work */
const underWay = new Map();

/**
 * @param {"terminal" | "results"} panel
 * @param {() => void} stop
 */
export function offerStop(panel, stop) {
    underWay.set(panel, stop);
    button.disabled = false;
}

/**
 * @param {"terminal" | "results"} panel
 * @param {HTMLElement} heir takes the keyboard, if the button has it and is left with no work
 */
export function withdrawStop(panel, heir) {
    underWay.delete(panel);
    if (underWay.size === 0 && document.activeElement === button) {
        heir.focus();
    }
    button.disabled = underWay.size === 0;
}

button.onclick = () => {
    const all = [...underWay];
    const [, stop] = all.find(([panel]) => isShown(panel)) || all[0];
    stop();
};
