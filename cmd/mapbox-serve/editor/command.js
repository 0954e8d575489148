// The command that runs a project.

/**
 * @typedef {import("./api.js").Language} Language
 * @typedef {import("./project.js").Source} Source
 */

// The compilers of these must be given every source file. Other languages find theirs.
const LINKED = [".c", ".cc", ".cpp", ".cxx"];

/**
 * A file's name without its extension, and the extension.
 * @param {string} file
 */
export function partsOfName(file) {
    const dot = file.lastIndexOf(".");
    return dot > 0 ? [file.slice(0, dot), file.slice(dot)] : [file, ""];
}

/**
 * Whether the command stays right under another name. That of `javac A.java && java A` does not,
 * and within quotes a word cannot be replaced safely.
 * @param {Language} language
 */
export function canRename(language) {
    const words = language.cmd.split(/\s+/);
    const [stem] = partsOfName(language.file);
    return words.includes(language.file) && !/["'`\\]/.test(language.cmd)
        && words.every(word => word === language.file || !word.includes(stem));
}

/** @param {string} name */
function quoted(name) {
    return /^[\w./+-]+$/.test(name) ? name : `'${name.replace(/'/g, "'\\''")}'`;
}

/**
 * Whether a C or C++ file is a program of its own.
 * @param {Source} source
 */
export function definesMain({ text }) {
    return /^[ \t]*int\s+main\s*\(/m.test(text);
}

/**
 * The other files of the main file's kind, less those that a linker would meet twice.
 * @param {Source[]} project
 */
function companions(project) {
    const [main, ...others] = project;
    const [, extension] = partsOfName(main.file);
    const included = new Set(project.flatMap(({ text }) => (
        [...text.matchAll(/^[ \t]*#[ \t]*include[ \t]*"(.*?)"/gm)].map(([, name]) => name))));
    return others.filter(other => (
        partsOfName(other.file)[1] === extension && !definesMain(other)
        && !included.has(other.file)));
}

/**
 * @param {Language} language
 * @param {Source[]} project
 */
export function commandFor(language, project) {
    const [stem, extension] = partsOfName(project[0].file);
    const sources = [project[0], ...companions(project)].map(({ file }) => quoted(file));
    if (!canRename(language)) {
        return language.cmd;
    }
    // Until version 22, java compiles only the one file that it is given.
    if (sources.length > 1 && language.cmd.trim() === `java ${language.file}`) {
        return `javac -d . ${sources.join(" ")} && java ${quoted(stem)}`;
    }
    const named = LINKED.includes(extension) ? sources.join(" ") : sources[0];
    return language.cmd.replace(/\S+/g, word => (word === language.file ? named : word));
}
