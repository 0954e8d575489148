// The project being edited. Each language has a draft of its own, which is stored at every change.
import { code } from "./code.js";
import { canRename, partsOfName } from "./command.js";
import { find } from "./dom.js";
import {
    clashOf, pack, problemWithMainName, problemWithName, sourceOf, unpack,
} from "./project.js";
import * as store from "./store.js";

/**
 * @typedef {import("./api.js").Language} Language
 * @typedef {import("./project.js").Project} Project
 * @typedef {import("./project.js").Source & {doc?: CodeMirror.Doc}} Entry
 *     Once it has been shown, `doc` has its cursor and its history for Undo.
 */

const menu = find("language", HTMLSelectElement);

/**
 * Sends "change" when a file or the choice of one changes, "switch" when the language does, and
 * "misnamed" when the name of the file on show keeps the draft from being sent.
 */
export class Drafts extends EventTarget {
    /** @param {Language[]} languages at least one */
    constructor(languages) {
        super();
        this.language = languages.find(({ id }) => id === store.read("language")) || languages[0];
        /** @type {Entry[]} the main file first */
        this.entries = this.template;
        this.shown = this.entries[0];
        /** @type {Map<Language, [Entry[], Entry]>} `entries` and `shown`, as each was left */
        const parked = new Map();

        menu.replaceChildren(...languages.map(({ id, name }) => new Option(name, id)));
        menu.value = this.language.id;
        menu.disabled = false;
        menu.onchange = () => {
            parked.set(this.language, [this.entries, this.shown]);
            this.language = languages[menu.selectedIndex];
            store.write("language", this.language.id);
            const { template } = this;
            [this.entries, this.shown] = parked.get(this.language) || [template, template[0]];
            this.load();
            this.dispatchEvent(new Event("switch"));
        };
        code.on("changes", (_, changes) => {
            if (changes.some(({ origin }) => origin !== "load")) {
                this.shown.text = code.getValue();
                this.changed();
            }
        });
        store.watch(key => key === this.key && this.follow());
        this.load();
    }

    get key() {
        return `draft/${this.language.id}`;
    }

    /** @returns {Project} */
    get project() {
        return this.entries.map(sourceOf);
    }

    /** @returns {Project} */
    get template() {
        return [{ file: this.language.file, text: this.language.template }];
    }

    load() {
        this.adopt(unpack(store.read(this.key)) || this.template);
    }

    /** Takes another tab's change. A tab whose editor holds only one file drops the others. */
    follow() {
        const stored = store.read(this.key);
        if (stored && !stored.others && this.entries.length > 1) {
            store.write(this.key, { ...stored, others: this.project.slice(1) });
        }
        this.load();
    }

    /** @param {Project} project */
    adopt(project) {
        const known = new Map(this.entries.map(entry => [entry.file, entry]));
        this.entries = project.map(sourceOf).map((source, at) => {
            const file = at === 0 && !canRename(this.language) ? this.language.file : source.file;
            const entry = Object.assign(known.get(file) || {}, source, { file });
            known.delete(file);
            return entry;
        });
        this.show(this.entries.includes(this.shown) ? this.shown : this.entries[0]);
    }

    /** @param {Project} project */
    replace(project) {
        this.adopt(project);
        this.store();
    }

    /** @param {Entry} entry */
    show(entry) {
        this.shown = entry;
        const doc = entry.doc = entry.doc || CodeMirror.Doc(entry.text);
        if (doc.getValue() !== entry.text) {
            const [start, end] = [{ line: 0, ch: 0 }, { line: doc.lineCount(), ch: 0 }];
            doc.replaceRange(entry.text, start, end, "load");
            doc.setCursor(start);
        }
        if (code.getDoc() !== doc) {
            code.swapDoc(doc);
        }
        this.highlight();
        this.dispatchEvent(new Event("change"));
    }

    highlight() {
        const { file } = this.shown;
        const own = this.shown === this.entries[0]
            || partsOfName(file)[1] === partsOfName(this.language.file)[1];
        const known = CodeMirror.findModeByFileName(file);
        code.setOption("mode", own ? this.language.mode : (known && known.mime) || "text/plain");
        code.setOption("indentWithTabs", /(^|\/)(GNUm|M|m)akefile$/.test(file));
    }

    /** @param {string} name */
    rename(name) {
        this.shown.file = name;
        this.highlight();
        this.changed();
    }

    store() {
        store.write(this.key, pack(this.project));
    }

    changed() {
        this.store();
        this.dispatchEvent(new Event("change"));
    }

    /**
     * What is wrong with a file's name, or "".
     * @param {Entry} entry
     */
    problemWith(entry) {
        return (entry === this.entries[0]
            ? problemWithMainName(this.language, entry.file) : problemWithName(entry.file))
            || clashOf(entry.file, this.entries.filter(other => other !== entry));
    }

    /** Whether the draft can be sent to the server. If not, the user is led to the reason. */
    ready() {
        const misnamed = [this.shown, ...this.entries].find(entry => this.problemWith(entry));
        if (misnamed) {
            this.show(misnamed);
            this.dispatchEvent(new Event("misnamed"));
        }
        return !misnamed;
    }
}
