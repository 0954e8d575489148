// The results of a series of checks, as elements.
import { make } from "./dom.js";

/**
 * @typedef {import("./api.js").Fact} Fact
 * @typedef {import("./api.js").Result} Result
 * @typedef {import("./api.js").Step} Step
 */

const MARKED_LINES = 500;

const KINDS = new Map([
    ["exit", "exit code"],
    ["stdout", "output"],
    ["stderr", "error output"],
    ["stdin", "input"],
    ["exists", "file"],
    ["diff", "content"],
    ["limit", "ending: a limit"],
]);

const RECAPS = new Map([
    ["run", "Ran"],
    ["stdin", "Typed"],
    ["stdout", "Output"],
    ["stderr", "Errors"],
    ["exit", "Exit code"],
    ["exists", "Found"],
    ["diff", "Content"],
]);

/**
 * A value with a mark at the end of each line, since a missing newline is often all that is wrong.
 * @param {unknown} value
 */
function marked(value) {
    if (typeof value !== "string") {
        return value === null || value === undefined ? [] : [JSON.stringify(value)];
    }
    const lines = value.split("\n");
    const rest = lines.splice(Math.min(lines.length - 1, MARKED_LINES)).join("\n");
    return [...lines.flatMap(line => [line, make("span", "newline"), "\n"]), rest].filter(Boolean);
}

/**
 * @param {string} className
 * @param {string} label
 * @param {(Node | string)[]} content
 */
function box(className, label, content) {
    const value = make("pre", "", ...content);
    return make("div", className, make("dt", "", label), make("dd", "", value));
}

/**
 * @param {string} side
 * @param {Fact | undefined} fact
 */
function factBox(side, fact) {
    const label = fact ? `${side} ${KINDS.get(fact.type) || fact.type}` : side;
    return box(side.toLowerCase(), label, marked(fact && fact.value));
}

/** @param {Step} step */
function comparison({ expected, actual, note, output }) {
    const view = make("dl", "step", factBox("Expected", expected), factBox("Actual", actual));
    if (note) {
        view.append(make("div", "note", make("dt", "", "Note"), make("dd", "", note)));
    }
    if (output) {
        view.append(box("output", "Error output", [output]));
    }
    return view;
}

/**
 * A step that went well, in a line.
 * @param {Step} step
 */
function recap({ actual }) {
    const { type, value } = actual || { type: "", value: "" };
    return make("p", "recap", make("span", "", RECAPS.get(type) || type),
        make("code", "", ...marked(value)));
}

/**
 * One item for each check.
 * @param {Record<string, Result>} results
 */
export function resultViews(results) {
    /** @param {string} name */
    const title = name => (results[name] && results[name].description) || name;

    return Object.entries(results).map(([name, { result, script = [], dependencies }]) => {
        const [className, verdict] = result === null ? ["skipped", "– Skipped"]
            : result ? ["passed", "✓ Passed"] : ["failed", "✗ Failed"];
        const details = make("details", "", make("summary", "",
            make("span", "verdict", verdict), " ", make("span", "description", title(name))));
        details.open = !result;
        if (result === null) {
            const unmet = dependencies.filter(other => !(results[other] && results[other].result));
            details.append(make("p", "aside", "Must pass first: ", unmet.map(title).join("; ")));
        }
        const failing = result ? -1 : script.length - 1;
        details.append(...script.map((step, at) => (at === failing ? comparison : recap)(step)));
        return make("li", className, details);
    });
}
