// The Check button: sends the draft to a series of checks, and fills the panel of results.
import { check, upload } from "./api.js";
import { find, messageOf, report } from "./dom.js";
import { same } from "./project.js";
import { resultViews, summaryOf } from "./results.js";
import { offerStop, withdrawStop } from "./stop.js";
import * as store from "./store.js";
import { showPanel } from "./tabs.js";

const menu = find("suite", HTMLSelectElement);
const button = find("check", HTMLElement);
const summary = find("summary", HTMLElement);
const list = find("results", HTMLElement);

/**
 * @param {string[]} suites at least one
 * @param {import("./drafts.js").Drafts} drafts
 */
export function offerChecks(suites, drafts) {
    let latest = new AbortController();
    /** @type {import("./project.js").Project | null} what the results on show are about */
    let checked = null;

    function markIfStale() {
        find("stale", HTMLElement).hidden = !checked || same(checked, drafts.project);
    }

    async function checkDraft() {
        latest.abort();
        latest = new AbortController();
        const { signal } = latest;
        const { project } = drafts;
        const suite = menu.value;
        checked = null;
        markIfStale();
        list.replaceChildren();
        showPanel("results");
        report(summary, "busy",
            `Checking ${project.length > 1 ? `${project.length} files` : project[0].file}…`);
        offerStop("results", stop);
        try {
            const grade = await check(suite, await upload(project, signal), signal);
            const { state, text } = summaryOf(grade);
            list.replaceChildren(...resultViews(grade));
            report(summary, state, `${suite}: ${text}`);
            checked = project;
            markIfStale();
        } catch (error) {
            if (!signal.aborted) {
                report(summary, "error", messageOf(error));
            }
        }
        if (!signal.aborted) {
            withdrawStop("results", button);
        }
    }

    // The server ends the commands of a client that has left.
    function stop() {
        latest.abort();
        report(summary, "idle", "The check was stopped.");
        withdrawStop("results", button);
    }

    menu.replaceChildren(...suites.map(suite => new Option(suite, suite)));
    menu.selectedIndex = Math.max(0, suites.indexOf(store.read("suite")));
    menu.onchange = () => store.write("suite", menu.value);
    button.onclick = () => drafts.ready() && checkDraft();
    drafts.addEventListener("change", markIfStale);
    find("checking", HTMLElement).hidden = find("results-tab", HTMLElement).hidden = false;
}
