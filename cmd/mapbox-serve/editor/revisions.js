// The saved revisions of the current language, and the panel that lists them.
import { find, make } from "./dom.js";
import { tell } from "./news.js";
import { pack, same, unpack } from "./project.js";
import * as store from "./store.js";

/**
 * @typedef {import("./project.js").Project} Project
 * @typedef {{project: Project, key: string, time: number}} Revision
 */

const NO_ROOM = "this browser's storage is full or turned off";

const panel = find("revisions-panel", HTMLElement);
const list = find("revisions", HTMLElement);
const note = find("revisions-note", HTMLElement);

/** @param {number} time */
function when(time) {
    return new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
}

/**
 * @param {string} verb
 * @param {string} object
 * @param {() => void} action
 */
function button(verb, object, action) {
    const made = make("button", `quiet ${verb.toLowerCase()}`, verb);
    made.setAttribute("aria-label", `${verb} ${object}`);
    made.onclick = () => {
        action();
        panel.focus();
    };
    return made;
}

/** @param {import("./project.js").Source} source */
function describe({ file, text, base64 }) {
    const count = text.trimEnd().split("\n").length;
    return base64 ? `${file}, not text` : `${file}, ${count} ${count === 1 ? "line" : "lines"}`;
}

/**
 * @param {string} title
 * @param {Project} project
 * @param {HTMLElement[]} buttons
 */
function row(title, project, ...buttons) {
    const [main] = project;
    const several = project.length > 1;
    const about = several ? `${main.file} and ${project.length - 1} more` : describe(main);
    const details = make("details", "",
        make("summary", "", title, " ", make("span", "aside", about)));
    for (const source of project) {
        details.append(several ? make("p", "aside", describe(source)) : "",
            source.base64 ? "" : make("pre", "", source.text));
    }
    return make("li", "", details, make("div", "actions", ...buttons));
}

export class Revisions {
    /** @param {import("./drafts.js").Drafts} drafts */
    constructor(drafts) {
        this.drafts = drafts;
        drafts.addEventListener("switch", () => this.show());
        store.watch(key => {
            if (key.startsWith(this.folder)) {
                this.show();
            }
        });
        this.show();
    }

    get folder() {
        return `revision/${this.drafts.language.id}/`;
    }

    /** @returns {Revision[]} the newest first */
    all() {
        return store.keys(this.folder).flatMap(key => {
            const saved = store.read(key);
            const project = unpack(saved);
            return project ? [{ project, key, time: Number(saved.time) || 0 }] : [];
        }).sort((one, other) => other.time - one.time);
    }

    /** Makes a revision of the draft, and returns whether storage took it. */
    add() {
        const time = Date.now();
        const key = `${this.folder}${time}-${Math.random().toString(36).slice(2)}`;
        const stored = store.write(key, { ...pack(this.drafts.project), time });
        if (!stored) {
            store.remove(key);
        }
        this.show();
        return stored;
    }

    save() {
        const [newest] = this.all();
        this.drafts.store();
        if (newest && same(newest.project, this.drafts.project)) {
            tell("good", "Nothing has changed since the last revision.");
        } else if (this.add()) {
            tell("good", "Saved a revision.");
        } else {
            tell("error", `Not saved: ${NO_ROOM}. Download your files, or delete revisions.`);
        }
    }

    /**
     * Comes before a change that loses work. Saves the draft if it exists nowhere else.
     * @returns {string | null} a sentence to add to the news, or null if the user calls it off
     */
    safeguard() {
        const copies = [this.drafts.template, ...this.all().map(({ project }) => project)];
        if (copies.some(copy => same(copy, this.drafts.project))) {
            return "";
        }
        if (this.add()) {
            return " What you had is now the newest revision.";
        }
        return confirm(`What you have cannot be saved first: ${NO_ROOM}. Lose it?`) ? "" : null;
    }

    /** @param {Project} project */
    restore(project) {
        const kept = this.safeguard();
        if (kept !== null) {
            this.drafts.replace(project);
            this.show(`Restored.${kept}`);
        }
    }

    /** @param {Revision} revision */
    discard(revision) {
        if (confirm(`Delete the revision of ${when(revision.time)} for good?`)) {
            store.remove(revision.key);
            this.show("Deleted a revision.");
        }
    }

    /** @param {string} [news] */
    show(news) {
        const { language, template } = this.drafts;
        const rows = this.all().map(revision => {
            const title = when(revision.time);
            return row(title, revision.project,
                button("Delete", title, () => this.discard(revision)),
                button("Restore", title, () => this.restore(revision.project)));
        });
        note.textContent = news
            || (rows.length ? `Your ${language.name} revisions` : `No ${language.name} revisions`);
        list.replaceChildren(...rows, row("The starting text", template,
            button("Restore", "the starting text", () => this.restore(template))));
    }
}
