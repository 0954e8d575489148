// The server's token: taken from the address or asked for, and kept while the tab is open.
import { find } from "./dom.js";

const KEY = "mapbox/1/token";
const dialog = find("token-dialog", HTMLDialogElement);
const field = find("token", HTMLInputElement);

let token = "";
/** @type {Promise<boolean> | null} */
let question = null;

/** @param {string} text */
function keep(text) {
    if (!/^[A-Za-z0-9._~-]+$/.test(text)) {
        return;
    }
    token = text;
    try {
        sessionStorage.setItem(KEY, text);
    } catch {
        // Without storage, it lasts until the page is left.
    }
}

function takeFromAddress() {
    const given = new URLSearchParams(location.hash.slice(1)).get("token");
    if (given !== null) {
        history.replaceState(null, "", location.pathname + location.search);
        keep(given);
    }
}

/** The token, or "" if there is none. */
export function currentToken() {
    return token;
}

/**
 * Asks the user for a token, once for all who wait for one.
 * @returns {Promise<boolean>} whether one was given
 */
export function askForToken() {
    question = question || new Promise(resolve => {
        find("token-reason", HTMLElement).textContent = token
            ? "The server did not accept that token. Please enter it again."
            : "Whoever runs the server can give it to you.";
        dialog.returnValue = "";
        dialog.onclose = () => {
            const given = dialog.returnValue === "use";
            if (given) {
                keep(field.value.trim());
            }
            field.value = "";
            question = null;
            resolve(given);
        };
        dialog.showModal();
    });
    return question;
}

try {
    keep(sessionStorage.getItem(KEY) || "");
} catch {
    // Storage is turned off.
}
takeFromAddress();
addEventListener("hashchange", () => {
    const before = token;
    takeFromAddress();
    if (dialog.open && token !== before) {
        field.value = token;
        dialog.close("use");
    }
});
