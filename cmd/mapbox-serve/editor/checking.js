// The Check button: sends the draft to a series of checks, and fills the panel of results.
import { check, upload } from "./api.js";
import { find, messageOf, report } from "./dom.js";
import { same } from "./drafts.js";
import { resultViews } from "./results.js";
import * as store from "./store.js";
import { showPanel } from "./tabs.js";

const menu = find("suite", HTMLSelectElement);
const summary = find("summary", HTMLElement);
const list = find("results", HTMLElement);

/**
 * @param {string[]} suites at least one
 * @param {import("./drafts.js").Drafts} drafts
 */
export function offerChecks(suites, drafts) {
    let latest = new AbortController();
    /** @type {import("./api.js").Source | null} what the results on show are about */
    let checked = null;

    function markIfStale() {
        find("stale", HTMLElement).hidden = !checked || same(checked, drafts.source);
    }

    async function checkDraft() {
        latest.abort();
        latest = new AbortController();
        const { signal } = latest;
        const { source } = drafts;
        const suite = menu.value;
        checked = null;
        markIfStale();
        list.replaceChildren();
        showPanel("results");
        report(summary, "busy", `Checking ${source.file}…`);
        try {
            const results = await check(suite, await upload(source, signal), signal);
            const all = Object.values(results);
            const passed = all.filter(({ result }) => result).length;
            list.replaceChildren(...resultViews(results));
            report(summary, passed === all.length ? "good" : "bad",
                `${suite}: ${passed} of ${all.length} passed`);
            checked = source;
            markIfStale();
        } catch (error) {
            if (!signal.aborted) {
                report(summary, "error", messageOf(error));
            }
        }
    }

    menu.replaceChildren(...suites.map(suite => new Option(suite, suite)));
    menu.selectedIndex = Math.max(0, suites.indexOf(store.read("suite")));
    menu.onchange = () => store.write("suite", menu.value);
    find("check", HTMLElement).onclick = () => drafts.ready() && checkDraft();
    drafts.addEventListener("change", markIfStale);
    find("checking", HTMLElement).hidden = find("results-tab", HTMLElement).hidden = false;
}
