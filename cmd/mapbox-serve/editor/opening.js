// Adds files from the user's disk to the project: all that were chosen, or none.
import { definesMain } from "./command.js";
import { find, messageOf } from "./dom.js";
import { tell } from "./news.js";
import {
    MOST_FILES, blobOf, clashOf, problemWithMainName, problemWithName, same,
} from "./project.js";

/**
 * @typedef {import("./drafts.js").Drafts} Drafts
 * @typedef {import("./project.js").Source} Source
 */

// Browsers store about 5 million characters for a site, and base64 takes 4 for 3 bytes.
const MOST_MEBIBYTES = 3;

/**
 * Its path within the folder that was chosen, if one was.
 * @param {File} file
 */
function nameOf({ name, webkitRelativePath }) {
    return (webkitRelativePath.replace(/^[^/]*\//, "") || name).normalize();
}

/**
 * Text loses a byte order mark and the CR of each CRLF. Anything else keeps every byte.
 * @param {File} chosen
 * @returns {Promise<Source>}
 */
async function read(chosen) {
    const file = nameOf(chosen);
    const bytes = new Uint8Array(await chosen.arrayBuffer().catch(() => {
        throw new Error(`${file} cannot be read.`);
    }));
    try {
        if (!bytes.includes(0)) {
            const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
            return { file, text: text.replace(/\r\n/g, "\n") };
        }
    } catch {
        // It is not UTF-8.
    }
    const base64 = btoa(Array.from(bytes, byte => String.fromCharCode(byte)).join(""));
    return { file, text: "", base64 };
}

/** @param {Blob[]} all */
function checkSize(all) {
    if (all.length > MOST_FILES) {
        throw new Error(`A project has at most ${MOST_FILES} files.`);
    }
    if (all.reduce((sum, { size }) => sum + size, 0) > MOST_MEBIBYTES << 20) {
        throw new Error(`A project holds at most ${MOST_MEBIBYTES} MiB.`);
    }
}

/**
 * The project with `opened` in it. One of them takes the place of an untouched starting text.
 * @param {Drafts} drafts
 * @param {Source[]} opened
 */
function merge({ project, template, language }, opened) {
    const fit = opened
        .filter(({ file, base64 }) => !base64 && !problemWithMainName(language, file));
    const merged = same(project, template) && fit.length > 0
        ? [fit.find(definesMain) || fit[0]] : project;
    for (const source of opened) {
        const at = merged.findIndex(({ file }) => file === source.file);
        const problem = problemWithName(source.file) || (at < 0 && clashOf(source.file, merged));
        if (problem) {
            throw new Error(`${source.file}: ${problem}`);
        }
        merged[at < 0 ? merged.length : at] = source;
    }
    checkSize(merged.map(blobOf));
    return merged;
}

/**
 * @param {Drafts} drafts
 * @param {import("./revisions.js").Revisions} revisions
 * @param {File[]} all
 */
async function open(drafts, revisions, all) {
    // A folder may hold a repository, and what a desktop keeps for itself.
    const chosen = all.filter(file => !file.webkitRelativePath || !/(^|\/)\./.test(nameOf(file)))
        .sort((one, other) => nameOf(one).localeCompare(nameOf(other), [], { numeric: true }));
    if (chosen.length === 0) {
        throw new Error("There is no file whose name does not begin with a dot.");
    }
    checkSize(chosen);
    const opened = await Promise.all(chosen.map(read));
    const merged = merge(drafts, opened);
    const loses = drafts.project.some(old => !merged.some(source => same([source], [old])));
    const kept = loses ? revisions.safeguard() : "";
    if (kept !== null) {
        drafts.replace(merged);
        drafts.show(drafts.entries[merged.findIndex(source => opened.includes(source))]);
        const what = opened.length > 1 ? `${opened.length} files` : opened[0].file;
        const left = chosen.length < all.length ? ", but no names that begin with a dot" : "";
        tell("good", `Opened ${what}${left}.${kept}`);
    }
}

/**
 * @param {Drafts} drafts
 * @param {import("./revisions.js").Revisions} revisions
 */
export function offerOpening(drafts, revisions) {
    for (const [button, id] of [["open", "chosen-files"], ["open-folder", "chosen-folder"]]) {
        const input = find(id, HTMLInputElement);
        find(button, HTMLElement).onclick = () => input.click();
        input.onchange = () => {
            const chosen = [...input.files || []];
            input.value = "";
            if (chosen.length > 0) {
                open(drafts, revisions, chosen)
                    .catch(error => tell("error", `Nothing was opened. ${messageOf(error)}`));
            }
        };
    }
}
