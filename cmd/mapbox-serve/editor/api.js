// The server's HTTP endpoints. Each failure is an Error whose message is meant for the user.
import { blobOf } from "./project.js";
import { askForToken, currentToken } from "./token.js";

/**
 * @typedef {{id: string, name: string, file: string, cmd: string, mode: string,
 *            template: string}} Language
 * @typedef {{type: string, value: unknown}} Fact
 * @typedef {{expected?: Fact, actual?: Fact, note?: string, output?: string}} Step
 * @typedef {{dependencies?: string[], description: string, result: boolean | null,
 *            script?: Step[], points?: number, score?: number, hidden?: boolean, error?: string,
 *            verdict?: string, rationale?: string, log?: string[], help?: string,
 *            data?: object}} Result
 * @typedef {{results: Record<string, Result>, order?: string[], points?: number | null,
 *            score?: number, verdict?: string, error?: unknown}} Grade
 */

const AWAY = "The server does not answer. Check that it is running, and try again.";
export const STOPPING = "The server is shutting down. Try again when it is back.";

/**
 * What to tell the user when a request is refused.
 * @param {number} status
 * @param {{error?: unknown, stopping?: unknown} | null} reply null if a proxy gave its own
 */
export function refusal(status, reply) {
    if (reply && reply.stopping) {
        return STOPPING;
    }
    const reason = reply && typeof reply.error === "string" ? reply.error : "";
    if (!reason && [502, 503, 504].includes(status)) {
        return AWAY;
    }
    const said = reason || `status ${status}`;
    return status === 429 || status === 503
        ? `The server is busy or full. Try again in a moment. (${said})`
        : `The server refused: ${said}`;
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
        throw new Error(refusal(response.status, reply));
    }
    if (!reply) {
        throw new Error("The server's reply could not be read. Try again.");
    }
    return reply;
}

/** Fails, with the reason, if the server takes no requests. */
export async function checkHealth() {
    await request("healthz");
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
 * @param {import("./project.js").Project} project
 * @param {AbortSignal} signal
 * @returns {Promise<string>} the id of a sandbox that holds its files
 */
export async function upload(project, signal) {
    const body = new FormData();
    project.forEach(source => body.append("file", blobOf(source), source.file));
    return (await request("upload", { method: "POST", body, signal })).id;
}

/**
 * @param {string} suite
 * @param {string} homedir
 * @param {AbortSignal} signal
 * @returns {Promise<Grade>}
 */
export function check(suite, homedir, signal) {
    const body = JSON.stringify({ checks: suite, sandbox: { homedir } });
    const headers = { "Content-Type": "application/json" };
    return request("check", { method: "POST", headers, body, signal });
}
