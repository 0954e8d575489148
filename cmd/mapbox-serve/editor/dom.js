// Finding and making elements. A string always becomes text, never markup.

/**
 * The page's element with this id.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function find(id, kind) {
    const found = document.getElementById(id);
    if (!(found instanceof kind)) {
        throw new TypeError(`The page has no ${kind.name} named ${id}.`);
    }
    return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} className
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function make(tag, className, ...children) {
    const made = document.createElement(tag);
    if (className) {
        made.className = className;
    }
    made.append(...children);
    return made;
}

/**
 * Puts a sentence in a line of status. The style sheets colour it by its state.
 * @param {HTMLElement} line
 * @param {"idle" | "busy" | "input" | "good" | "bad" | "error"} state
 * @param {string} text
 */
export function report(line, state, text) {
    line.dataset.state = state;
    line.textContent = text;
}

/** @param {unknown} error */
export function messageOf(error) {
    return error instanceof Error ? error.message : String(error);
}
