// The saved revisions of the current language, and the panel that lists them.
import { find, make } from "./dom.js";
import { same } from "./drafts.js";
import * as store from "./store.js";

/**
 * @typedef {import("./api.js").Source} Source
 * @typedef {Source & {key: string, time: number}} Revision
 */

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

/**
 * @param {string} title
 * @param {Source} source
 * @param {HTMLElement[]} buttons
 */
function row(title, { file, text }, ...buttons) {
    const count = text.trimEnd().split("\n").length;
    const about = make("span", "aside", `${file}, ${count} ${count === 1 ? "line" : "lines"}`);
    const details = make("details", "", make("summary", "", title, " ", about),
        make("pre", "", text));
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
            const saved = store.readSource(key);
            return saved ? [{ ...saved, key, time: Number(saved.time) || 0 }] : [];
        }).sort((one, other) => other.time - one.time);
    }

    add() {
        const time = Date.now();
        const unique = `${time}-${Math.random().toString(36).slice(2)}`;
        store.write(this.folder + unique, { ...this.drafts.source, time });
    }

    save() {
        const [newest] = this.all();
        if (newest && same(newest, this.drafts.source)) {
            this.show("Nothing has changed since the last revision.");
        } else {
            this.add();
            this.show("Saved a revision.");
        }
    }

    /**
     * Puts `source` in the editor, after saving the draft if it exists nowhere else.
     * @param {Source} source
     */
    restore(source) {
        const draft = this.drafts.source;
        const kept = [this.drafts.template, ...this.all()].some(other => same(other, draft));
        if (!kept) {
            this.add();
        }
        this.drafts.replace(source);
        this.show(kept ? "Restored." : "Restored. What you had is now the newest revision.");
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
            return row(title, revision,
                button("Delete", title, () => this.discard(revision)),
                button("Restore", title, () => this.restore(revision)));
        });
        note.textContent = news
            || (rows.length ? `Your ${language.name} revisions` : `No ${language.name} revisions`);
        list.replaceChildren(...rows, row("The starting text", template,
            button("Restore", "the starting text", () => this.restore(template))));
    }
}
