// How a run ended, in words.

/** @typedef {{code: number | null, signal: number | string | null, limit: string | null}} Exit */

/** @type {Map<unknown, string>} */
const LIMITS = new Map([
    ["cpu", "it used too much processor time"],
    ["time", "it ran for too long"],
    ["memory", "it used too much memory"],
    ["disk", "it wrote too much to its files"],
    ["processes", "it started too many processes or threads"],
    ["output", "it printed too much"],
]);

/** @type {Map<unknown, string>} */
const SIGNALS = new Map([
    [2, "Interrupted (SIGINT)"],
    [4, "Crashed: illegal instruction (SIGILL)"],
    [6, "Aborted (SIGABRT)"],
    [8, "Crashed: arithmetic error (SIGFPE)"],
    [9, "Killed (SIGKILL)"],
    [11, "Crashed: segmentation fault (SIGSEGV)"],
]);

/** @param {Exit} exit */
export function describeEnding({ code, signal, limit }) {
    if (limit) {
        return LIMITS.has(limit)
            ? `Ended because ${LIMITS.get(limit)} (the ${limit} limit)`
            : `Ended by the ${limit} limit`;
    }
    if (signal) {
        return SIGNALS.get(signal) || `Ended by signal ${signal}`;
    }
    // A shell that outlives its program can tell of a signal only by its own exit code.
    const likely = SIGNALS.get(Number(code) - 128);
    return likely ? `${likely}, to judge by exit code ${code}` : `Exited with code ${code}`;
}
