// A project: the files that Run and Check send. The first is the main file, which Run starts.
import { canRename, partsOfName } from "./command.js";

/**
 * @typedef {import("./api.js").Language} Language
 * @typedef {{file: string, text: string, base64?: string}} Source
 *     One that is not UTF-8 text has its bytes in `base64`, and an empty `text`.
 * @typedef {Source[]} Project
 */

// The server takes no more in one upload.
export const MOST_FILES = 256;

/**
 * @param {Project} one
 * @param {Project} other
 */
export function same(one, other) {
    return one.length === other.length && one.every(({ file, text, base64 }, at) => (
        file === other[at].file && text === other[at].text && base64 === other[at].base64));
}

/** @param {Source} source */
export function blobOf({ text, base64 }) {
    const bytes = base64 ? Uint8Array.from(atob(base64), byte => byte.charCodeAt(0)) : text;
    return new Blob([bytes], { type: "application/octet-stream" });
}

/**
 * A project as it is stored: the main file, with the rest in `others`, which may be absent.
 * @param {Project} project
 */
export function pack([main, ...others]) {
    return { ...main, others };
}

/**
 * @param {any} stored
 * @returns {Project | null} null if it is absent or damaged
 */
export function unpack(stored) {
    const all = stored && [stored].concat(stored.others || []);
    /** @param {any} one */
    const whole = one => one && typeof one.file === "string" && typeof one.text === "string";
    return all && all.every(whole) ? all.map(sourceOf) : null;
}

/**
 * A copy without any other members.
 * @param {Source} source
 * @returns {Source}
 */
export function sourceOf({ file, text, base64 }) {
    return { file, text, base64 };
}

/**
 * What is wrong with a name for any file, or "".
 * @param {string} name
 */
export function problemWithName(name) {
    if (!name) {
        return "The file needs a name.";
    }
    if (/^[-@ ]/.test(name)) {
        return "A file name cannot begin with a dash, an @ or a space.";
    }
    if (/[\\"\p{Cc}]/u.test(name)) {
        return "A file name cannot hold a backslash, a double quote or a control character.";
    }
    return name.split("/").some(part => /^\.{0,2}$/.test(part))
        ? "A slash goes between a folder and a name, and neither can be . or .." : "";
}

/**
 * What is wrong with a name for the main file, or "".
 * @param {Language} language
 * @param {string} name
 */
export function problemWithMainName(language, name) {
    const [, extension] = partsOfName(language.file);
    if (name === language.file) {
        return "";
    }
    if (!canRename(language)) {
        return `The main file must be named ${language.file}`;
    }
    if (name && !name.endsWith(extension)) {
        return `The name of the main ${language.name} file ends in ${extension}`;
    }
    return /^\.|\//.test(name)
        ? "The name of the main file cannot begin with a dot, or hold a slash."
        : problemWithName(name);
}

/**
 * Why a file of this name cannot join `others`, or "".
 * @param {string} name
 * @param {Source[]} others
 */
export function clashOf(name, others) {
    if (others.some(({ file }) => file === name)) {
        return `Another file is named ${name}`;
    }
    const other = others.find(({ file }) => (
        file.startsWith(`${name}/`) || name.startsWith(`${file}/`)));
    return other ? `One name cannot be both a file and a folder: see ${other.file}` : "";
}
