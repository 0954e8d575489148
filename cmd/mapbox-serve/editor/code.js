// CodeMirror, set up for writing programs.
import { find } from "./dom.js";

/** @param {CodeMirror.Editor} editor */
function indent(editor) {
    const insert = editor.getOption("indentWithTabs") ? "insertTab" : "insertSoftTab";
    editor.execCommand(editor.somethingSelected() ? "indentMore" : insert);
}

export const code = CodeMirror(find("code", HTMLElement), {
    autoCloseBrackets: true,
    extraKeys: {
        "Tab": indent,
        "Shift-Tab": "indentLess",
        "Ctrl-/": editor => editor.toggleComment({ indent: true }),
        "Cmd-/": editor => editor.toggleComment({ indent: true }),
    },
    indentUnit: 4,
    lineNumbers: true,
    lineWrapping: true,
    matchBrackets: true,
    screenReaderLabel: "Code",
    styleActiveLine: true,
});
code.getInputField().setAttribute("aria-describedby", "keys");

// Tab indents, except straight after Escape, so that the keyboard is never trapped here.
let escaped = false;
code.getWrapperElement().addEventListener("keydown", event => {
    if (escaped && event.key === "Tab") {
        event.stopPropagation();
    }
    escaped = event.key === "Escape" || (escaped && event.key === "Shift");
}, { capture: true });

new ResizeObserver(() => code.refresh()).observe(code.getWrapperElement());
