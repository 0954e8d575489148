// The tabs that choose the panel beside the code.
import { find } from "./dom.js";

const NAMES = ["terminal", "results", "revisions"];

/** @param {string} name */
function tab(name) {
    return find(`${name}-tab`, HTMLButtonElement);
}

/** @param {string} name */
export function isShown(name) {
    return tab(name).getAttribute("aria-selected") === "true";
}

/** @param {string} chosen */
export function showPanel(chosen) {
    for (const name of NAMES) {
        tab(name).setAttribute("aria-selected", String(name === chosen));
        tab(name).tabIndex = name === chosen ? 0 : -1;
        find(`${name}-panel`, HTMLElement).classList.toggle("chosen", name === chosen);
    }
}

for (const name of NAMES) {
    tab(name).onclick = () => showPanel(name);
    tab(name).onkeydown = ({ key }) => {
        if (key === "ArrowLeft" || key === "ArrowRight") {
            const offered = NAMES.filter(other => !tab(other).hidden);
            const step = key === "ArrowRight" ? 1 : offered.length - 1;
            const next = offered[(offered.indexOf(name) + step) % offered.length];
            showPanel(next);
            tab(next).focus();
        }
    };
}
showPanel("terminal");
