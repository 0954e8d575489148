// A sentence over the code about what was just done. It takes neither the focus nor a panel.
import { find, report } from "./dom.js";

const GOOD_NEWS_LASTS = 6000;

const line = find("news", HTMLElement);
let timer = 0;

export function clearNews() {
    report(line, "idle", "");
}

/**
 * @param {"good" | "error"} state an error stays until the user does something else
 * @param {string} text
 */
export function tell(state, text) {
    clearTimeout(timer);
    report(line, state, text);
    if (state === "good") {
        timer = setTimeout(clearNews, GOOD_NEWS_LASTS);
    }
}
