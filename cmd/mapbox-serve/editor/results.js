// The results of a series of checks, as elements.
import { make } from "./dom.js";

/**
 * @typedef {import("./api.js").Fact} Fact
 * @typedef {import("./api.js").Grade} Grade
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
    ["build", "result of compiling"],
]);

const VERDICTS = new Map([
    ["AC", "Accepted"],
    ["WA", "Wrong answer"],
    ["TLE", "Time limit exceeded"],
    ["RTE", "Run-time error"],
    ["MLE", "Memory limit exceeded"],
    ["OLE", "Output limit exceeded"],
    ["CE", "Compile error"],
    ["JE", "Judge error"],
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
    const view = make("dl", "step");
    // A Python check that compared nothing says all in its rationale.
    if (!actual || actual.type !== "failure") {
        view.append(factBox("Expected", expected), factBox("Actual", actual));
    }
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

/** @param {string} verdict */
function inWords(verdict) {
    const words = VERDICTS.get(verdict) || verdict.replace(/_/g, " ");
    return words.charAt(0).toUpperCase() + words.slice(1);
}

/**
 * Such as "1.5 of 2 points". A package's score may have no upper bound.
 * @param {Grade | Result} scored
 */
function scoreOf({ score = 0, points }) {
    const [earned, worth] = [score, points].map(number => Number(Number(number).toFixed(4)));
    return points === null
        ? `score ${earned}` : `${earned} of ${worth} ${worth === 1 ? "point" : "points"}`;
}

/**
 * Whether the points say more than a count of the checks that passed.
 * @param {Grade} grade
 */
function isScored({ results, points, score }) {
    const all = Object.values(results);
    return points !== undefined && (points !== all.length
        || score !== all.filter(({ result }) => result).length
        || all.some(one => one.points !== 1));
}

/**
 * The whole grade in a line.
 * @param {Grade} grade
 * @returns {{state: "good" | "bad" | "error", text: string}}
 */
export function summaryOf(grade) {
    const all = Object.values(grade.results);
    const passed = all.filter(({ result }) => result).length;
    const count = `${passed} of ${all.length} passed`;
    if (grade.error || all.some(({ error }) => error)) {
        return { state: "error",
            text: `${count}. Not all could be checked, through no fault of your code.` };
    }
    const text = [grade.verdict && inWords(grade.verdict), count, isScored(grade) && scoreOf(grade)]
        .filter(Boolean).join(", ");
    return { state: passed === all.length ? "good" : "bad", text };
}

/**
 * A class for the style sheet, and a label.
 * @param {Result} check
 */
function outcomeOf({ result, error }) {
    if (error) {
        return ["unjudged", "! Error"];
    }
    return result === null ? ["skipped", "– Skipped"]
        : result ? ["passed", "✓ Passed"] : ["failed", "✗ Failed"];
}

/**
 * What a check written in Python adds to its steps.
 * @param {Result} check
 */
function remarks({ help, log = [], data }) {
    const view = make("dl", "step");
    if (help) {
        view.append(make("div", "note help", make("dt", "", "Hint"), make("dd", "", help)));
    }
    if (log.length > 0) {
        view.append(box("output log", "Log", [log.join("\n")]));
    }
    if (data && Object.keys(data).length > 0) {
        view.append(box("output data", "Data", [JSON.stringify(data, null, 2)]));
    }
    return view.children.length > 0 ? view : "";
}

/**
 * Why a check has no result or shows no steps, or "".
 * @param {Result} check
 * @param {Grade} grade
 */
function reasonOf({ error, result, hidden, dependencies = [] }, { results }) {
    if (error) {
        return `Tell your teacher: ${error}`;
    }
    if (result === null) {
        const unmet = dependencies.filter(other => !(results[other] && results[other].result))
            .map(other => (results[other] && results[other].description) || other);
        return unmet.length > 0 ? `Must pass first: ${unmet.join("; ")}` : "It was not run.";
    }
    return hidden ? "This check is hidden, so its details are not shown." : "";
}

/**
 * @param {string} name
 * @param {Grade} grade
 * @param {boolean} scored
 */
function resultView(name, grade, scored) {
    const check = grade.results[name];
    const { result, script = [] } = check;
    const [className, label] = outcomeOf(check);
    const tags = [check.verdict && inWords(check.verdict), check.hidden && "hidden",
        scored && !check.error && check.points && scoreOf(check)].filter(Boolean);
    const details = make("details", "", make("summary", "",
        make("span", "verdict", label), " ", make("span", "description", check.description || name),
        " ", make("span", "tags", tags.join(" · "))));
    const reason = reasonOf(check, grade);
    const failing = result === false ? script.length - 1 : -1;
    details.open = !result;
    details.append(reason && make("p", "aside", reason),
        check.rationale ? make("p", "rationale", check.rationale) : "",
        ...script.map((step, at) => (at === failing ? comparison : recap)(step)), remarks(check));
    return make("li", className, details);
}

/**
 * One item for each check. A JavaScript object puts keys that are numbers first, hence `order`.
 * @param {Grade} grade
 */
export function resultViews(grade) {
    const scored = isScored(grade);
    return (grade.order || Object.keys(grade.results)).map(name => resultView(name, grade, scored));
}
