// The text being edited. Each language has a draft of its own, which is stored at every change.
import { code } from "./code.js";
import { canRename, problemWithName } from "./command.js";
import { find } from "./dom.js";
import * as store from "./store.js";

/**
 * @typedef {import("./api.js").Language} Language
 * @typedef {import("./api.js").Source} Source
 */

const menu = find("language", HTMLSelectElement);
const name = find("file", HTMLInputElement);
const problem = find("file-problem", HTMLElement);

/** Sends "change" when the text, its name or the language changes, and "switch" for the last. */
export class Drafts extends EventTarget {
    /** @param {Language[]} languages at least one */
    constructor(languages) {
        super();
        this.language = languages.find(({ id }) => id === store.read("language")) || languages[0];
        /** @type {Map<Language, CodeMirror.Doc>} each with its own history for Undo */
        this.documents = new Map();
        this.loading = false;

        menu.replaceChildren(...languages.map(({ id, name }) => new Option(name, id)));
        menu.value = this.language.id;
        menu.disabled = false;
        menu.onchange = () => {
            this.language = languages[menu.selectedIndex];
            store.write("language", this.language.id);
            this.load();
            this.dispatchEvent(new Event("switch"));
        };
        name.oninput = () => this.changed();
        code.on("changes", () => this.changed());
        store.watch(key => {
            if (key === this.key) {
                this.load();
            }
        });
        this.load();
    }

    get key() {
        return `draft/${this.language.id}`;
    }

    /** @returns {Source} */
    get source() {
        return { file: name.value, text: code.getValue() };
    }

    /** @returns {Source} */
    get template() {
        return { file: this.language.file, text: this.language.template };
    }

    /** Shows the language's stored draft, which another tab may have changed. */
    load() {
        const source = store.readSource(this.key) || this.template;
        const doc = this.documents.get(this.language)
            || CodeMirror.Doc(source.text, this.language.mode);
        this.documents.set(this.language, doc);
        this.loading = true;
        if (code.getDoc() !== doc) {
            code.swapDoc(doc);
        }
        this.replace(source);
        this.loading = false;
    }

    /** @param {Source} source */
    replace(source) {
        name.readOnly = !canRename(this.language);
        name.value = name.readOnly ? this.language.file : source.file;
        if (code.getValue() === source.text) {
            this.changed();
        } else {
            code.setValue(source.text);
        }
    }

    changed() {
        if (!this.loading) {
            store.write(this.key, this.source);
        }
        if (!problem.hidden) {
            this.judgeName();
        }
        this.dispatchEvent(new Event("change"));
    }

    /** Says beside the file's name what is wrong with it, and returns whether it will do. */
    judgeName() {
        problem.textContent = problemWithName(this.language, name.value);
        problem.hidden = !problem.textContent;
        name.setAttribute("aria-invalid", String(!problem.hidden));
        return problem.hidden;
    }

    /** Whether the draft can be sent to the server. If not, the user is led to the reason. */
    ready() {
        if (!this.judgeName()) {
            name.focus();
        }
        return problem.hidden;
    }

    download() {
        const link = document.createElement("a");
        link.href = URL.createObjectURL(
            new Blob([this.source.text], { type: "application/octet-stream" }));
        link.download = this.source.file || this.language.file;
        link.click();
        URL.revokeObjectURL(link.href);
    }
}

/**
 * @param {Source} one
 * @param {Source} other
 */
export function same(one, other) {
    return one.file === other.file && one.text === other.text;
}
