// The server's HTTP endpoints. Each failure is an Error whose message is meant for the user.
import { askForToken, currentToken } from "./token.js";

/**
 * @typedef {{id: string, name: string, file: string, cmd: string, mode: string,
 *            template: string}} Language
 * @typedef {{file: string, text: string}} Source
 * @typedef {{type: string, value: unknown}} Fact
 * @typedef {{expected?: Fact, actual?: Fact, note?: string, output?: string}} Step
 * @typedef {{dependencies: string[], description: string, result: boolean | null,
 *            script?: Step[]}} Result
 */

const AWAY = "The server does not answer. Check that it is running, and try again.";

/**
 * What to tell the user when the server refuses a request.
 * @param {number} status
 * @param {unknown} reason the server's own sentence, if it gave one
 */
export function refusal(status, reason) {
    const said = typeof reason === "string" ? reason : `status ${status}`;
    if (status === 429 || status === 503) {
        return `The server is busy. Try again in a moment. (${said})`;
    }
    return status === 502 || status === 504 ? AWAY : `The server refused: ${said}`;
}

/**
 * Makes a request, and makes it again for as long as it needs a token and the user offers one.
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<any>} the reply's JSON
 */
async function request(path, options = {}) {
    const headers = new Headers(options.headers);
    if (currentToken()) {
        headers.set("Authorization", `Bearer ${currentToken()}`);
    }
    const response = await fetch(path, { ...options, headers, cache: "no-store" }).catch(() => {
        throw new Error(AWAY);
    });
    const reply = await response.json().catch(() => null);
    if (response.status === 401) {
        if (await askForToken()) {
            return request(path, options);
        }
        throw new Error("This server needs a token.");
    }
    if (!response.ok) {
        throw new Error(refusal(response.status, reply && reply.error));
    }
    if (!reply) {
        throw new Error("The server's reply could not be read. Try again.");
    }
    return reply;
}

/** @returns {Promise<Language[]>} */
export async function listLanguages() {
    return (await request("languages")).languages;
}

/** @returns {Promise<string[]>} */
export async function listSuites() {
    return (await request("checks")).checks;
}

/**
 * @param {Source} source
 * @param {AbortSignal} signal
 * @returns {Promise<string>} the id of a sandbox that holds the file
 */
export async function upload(source, signal) {
    const body = new FormData();
    body.append("file", new Blob([source.text]), source.file);
    return (await request("upload", { method: "POST", body, signal })).id;
}

/**
 * @param {string} suite
 * @param {string} homedir
 * @param {AbortSignal} signal
 * @returns {Promise<Record<string, Result>>}
 */
export async function check(suite, homedir, signal) {
    const body = JSON.stringify({ checks: suite, sandbox: { homedir } });
    const headers = { "Content-Type": "application/json" };
    return (await request("check", { method: "POST", headers, body, signal })).results;
}
