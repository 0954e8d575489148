// Asks the server what it offers, and puts the page together.
import { listLanguages, listSuites } from "./api.js";
import { offerChecks } from "./checking.js";
import { code } from "./code.js";
import { find, messageOf } from "./dom.js";
import { Drafts } from "./drafts.js";
import { offerFiles } from "./files.js";
import { keyOf } from "./keys.js";
import { offerOpening } from "./opening.js";
import { Revisions } from "./revisions.js";
import { offerRuns } from "./running.js";
import { Terminal } from "./terminal.js";

// The button that each key presses, with Ctrl or Cmd.
const SHORTCUTS = new Map([["Enter", "run"], ["s", "save"]]);

const terminal = new Terminal(() => code.focus());

/** @param {KeyboardEvent} event */
function shortcut(event) {
    const button = SHORTCUTS.get(keyOf(event));
    if (button && (event.ctrlKey || event.metaKey) && !event.altKey && !event.shiftKey) {
        event.preventDefault();
        event.stopPropagation();
        if (!event.repeat && !document.querySelector("dialog[open]")) {
            find(button, HTMLElement).click();
        }
    }
}

/**
 * @param {import("./api.js").Language[]} languages
 * @param {string[]} suites
 */
function assemble(languages, suites) {
    const drafts = new Drafts(languages);
    const revisions = new Revisions(drafts);
    offerFiles(drafts, revisions);
    offerOpening(drafts, revisions);
    offerRuns(terminal, drafts);
    if (suites.length > 0) {
        offerChecks(suites, drafts);
    }
    find("save", HTMLElement).onclick = () => revisions.save();
    addEventListener("keydown", shortcut, { capture: true });
    find("workspace", HTMLElement).removeAttribute("inert");
    if (matchMedia("not (pointer: coarse)").matches) {
        code.focus();
    }
}

async function start() {
    const notice = find("away", HTMLElement);
    notice.hidden = true;
    try {
        const languages = await listLanguages();
        if (languages.length === 0) {
            throw new Error("This server has none of its languages installed.");
        }
        assemble(languages, await listSuites());
    } catch (error) {
        find("away-text", HTMLElement).textContent = messageOf(error);
        notice.hidden = false;
    }
}

find("retry", HTMLElement).onclick = start;
start();
