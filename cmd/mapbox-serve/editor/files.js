// The controls that switch between a project's files, and add, rename, remove and download one.
import { code } from "./code.js";
import { canRename, partsOfName } from "./command.js";
import { find, make } from "./dom.js";
import { clearNews, tell } from "./news.js";
import { MOST_FILES, blobOf, clashOf, problemWithMainName } from "./project.js";

/** @typedef {import("./drafts.js").Drafts} Drafts */

const list = find("files", HTMLElement);
const name = find("file", HTMLInputElement);
const problem = find("file-problem", HTMLElement);
const makeMainButton = find("make-main", HTMLElement);
const removeButton = find("remove", HTMLElement);

/**
 * The files that could take the main file's place.
 * @param {Drafts} drafts
 */
function heirs({ entries, language }) {
    return entries.slice(1)
        .filter(({ file, base64 }) => !base64 && !problemWithMainName(language, file));
}

/**
 * Says beside the file's name what is wrong with it.
 * @param {Drafts} drafts
 */
function judgeName(drafts) {
    problem.textContent = drafts.problemWith(drafts.shown);
    problem.hidden = !problem.textContent;
    name.setAttribute("aria-invalid", String(!problem.hidden));
}

/**
 * One button for each file. They are kept from call to call, so that one keeps the focus.
 * @param {Drafts} drafts
 */
function listFiles(drafts) {
    const { entries, shown } = drafts;
    [...list.children].slice(entries.length).forEach(spare => spare.remove());
    entries.forEach((entry, at) => {
        const button = /** @type {HTMLElement} */ (
            list.children[at] || list.appendChild(make("button", "")));
        const [label, mark] = [entry.file || "(no name)", at === 0 && entries[1] ? " main" : ""];
        if (button.textContent !== label + mark) {
            button.replaceChildren(make("span", "", label), mark && make("small", "", mark));
            button.title = entry.file;
        }
        if (entry === shown && button.getAttribute("aria-current") !== "true") {
            button.scrollIntoView({ block: "nearest", inline: "nearest" });
        }
        button.setAttribute("aria-current", String(entry === shown));
        button.onclick = () => drafts.show(entry);
    });
}

/** @param {Drafts} drafts */
function showFile(drafts) {
    const { shown, entries, language } = drafts;
    const others = heirs(drafts);
    if (name.value !== shown.file) {
        name.value = shown.file;
    }
    name.readOnly = shown === entries[0] && !canRename(language);
    makeMainButton.hidden = !others.includes(shown);
    removeButton.hidden = shown === entries[0] && others.length === 0;
    find("code", HTMLElement).hidden = Boolean(shown.base64);
    find("not-text", HTMLElement).hidden = !shown.base64;
    if (!problem.hidden) {
        judgeName(drafts);
    }
}

/** @param {Drafts} drafts */
function add(drafts) {
    const { entries, language } = drafts;
    if (entries.length >= MOST_FILES) {
        tell("error", `A project has at most ${MOST_FILES} files.`);
        return;
    }
    const [, extension] = partsOfName(language.file);
    let file = `new${extension}`;
    for (let number = 2; clashOf(file, entries); number++) {
        file = `new${number}${extension}`;
    }
    drafts.replace([...entries, { file, text: "" }]);
    drafts.show(drafts.entries[entries.length]);
    name.focus();
    name.select();
}

/**
 * @param {Drafts} drafts
 * @param {import("./revisions.js").Revisions} revisions
 */
function remove(drafts, revisions) {
    const { entries, shown } = drafts;
    const kept = shown.text || shown.base64 ? revisions.safeguard() : "";
    if (kept !== null) {
        const main = shown === entries[0] ? heirs(drafts)[0] : entries[0];
        drafts.replace([main, ...entries.filter(entry => entry !== main && entry !== shown)]);
        code.focus();
        tell("good", `Removed ${shown.file}.${kept}`);
    }
}

/** @param {Drafts} drafts */
function makeMain(drafts) {
    const { entries, shown } = drafts;
    drafts.replace([shown, ...entries.filter(entry => entry !== shown)]);
    code.focus();
    tell("good", `Run now starts ${shown.file}.`);
}

/** @param {Drafts} drafts */
function download({ shown, language }) {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(blobOf(shown));
    link.download = shown.file.split("/").pop() || language.file;
    link.click();
    URL.revokeObjectURL(link.href);
}

/**
 * @param {Drafts} drafts
 * @param {import("./revisions.js").Revisions} revisions
 */
export function offerFiles(drafts, revisions) {
    function update() {
        clearNews();
        listFiles(drafts);
        showFile(drafts);
    }

    drafts.addEventListener("change", update);
    drafts.addEventListener("misnamed", () => {
        judgeName(drafts);
        name.focus();
    });
    name.oninput = () => drafts.rename(name.value);
    name.onchange = () => judgeName(drafts);
    name.onkeydown = event => {
        if (event.key === "Enter" && !event.isComposing) {
            event.preventDefault();
            judgeName(drafts);
            (problem.hidden ? code : name).focus();
        }
    };
    find("new", HTMLElement).onclick = () => add(drafts);
    removeButton.onclick = () => remove(drafts, revisions);
    makeMainButton.onclick = () => makeMain(drafts);
    find("download", HTMLElement).onclick = () => download(drafts);
    update();
}
