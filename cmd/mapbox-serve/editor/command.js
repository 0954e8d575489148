// A language's command for a file that the user has named.

/** @typedef {import("./api.js").Language} Language */

/**
 * The file's name without its extension, and the extension.
 * @param {Language} language
 */
function partsOfName({ file }) {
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
    const [stem] = partsOfName(language);
    return words.includes(language.file) && !/["'`\\]/.test(language.cmd)
        && words.every(word => word === language.file || !word.includes(stem));
}

/**
 * What is wrong with a name, or "".
 * @param {Language} language
 * @param {string} name
 */
export function problemWithName(language, name) {
    const [, extension] = partsOfName(language);
    if (name === language.file) {
        return "";
    }
    if (!name) {
        return "The file needs a name.";
    }
    if (!name.endsWith(extension)) {
        return `The name of a ${language.name} file ends in ${extension}`;
    }
    if (/^[-.@ ]/.test(name)) {
        return "A file name cannot begin with a dash, a dot, an @ or a space.";
    }
    if (/[/\\"\p{Cc}]/u.test(name)) {
        return "A file name cannot hold a slash, a double quote or a control character.";
    }
    return "";
}

/**
 * @param {Language} language
 * @param {string} name
 */
export function commandFor(language, name) {
    if (name === language.file) {
        return language.cmd;
    }
    const quoted = /^[\w.+-]+$/.test(name) ? name : `'${name.replace(/'/g, "'\\''")}'`;
    return language.cmd.replace(/\S+/g, word => (word === language.file ? quoted : word));
}
