// What the browser keeps: one localStorage entry for each draft and each revision, so that two tabs
// never write over each other's revisions. What storage refuses is held in memory, with a warning.
import { find } from "./dom.js";

// The number is the version of the format. Entries of any other version are left alone.
const PREFIX = "mapbox/1/";

/** @type {Map<string, string>} */
const unsaved = new Map();

function flush() {
    for (const [key, json] of unsaved) {
        try {
            localStorage.setItem(PREFIX + key, json);
            unsaved.delete(key);
        } catch {
            // It is tried again with the next change.
        }
    }
    find("unsaved", HTMLElement).hidden = unsaved.size === 0;
}

/**
 * @param {string} key
 * @returns {any} null if the entry is absent or damaged
 */
export function read(key) {
    try {
        return JSON.parse(unsaved.get(key) || localStorage.getItem(PREFIX + key) || "null");
    } catch {
        return null;
    }
}

/**
 * @param {string} key
 * @param {unknown} value
 * @returns {boolean} whether storage took it
 */
export function write(key, value) {
    unsaved.set(key, JSON.stringify(value));
    flush();
    return !unsaved.has(key);
}

/** @param {string} key */
export function remove(key) {
    unsaved.delete(key);
    try {
        localStorage.removeItem(PREFIX + key);
    } catch {
        // Storage is turned off, so the entry was only in memory.
    }
    flush();
}

/**
 * The keys that begin with `start`.
 * @param {string} start
 */
export function keys(start) {
    const all = new Set(unsaved.keys());
    try {
        Object.keys(localStorage)
            .filter(key => key.startsWith(PREFIX))
            .forEach(key => all.add(key.slice(PREFIX.length)));
    } catch {
        // Storage is turned off.
    }
    return [...all].filter(key => key.startsWith(start));
}

/**
 * Calls `listener` with the key of each entry that another tab changes.
 * @param {(key: string) => void} listener
 */
export function watch(listener) {
    addEventListener("storage", ({ key, storageArea }) => {
        if (storageArea === localStorage && key && key.startsWith(PREFIX)) {
            listener(key.slice(PREFIX.length));
        }
    });
}

addEventListener("beforeunload", event => {
    if (unsaved.size > 0) {
        event.preventDefault();
    }
});
