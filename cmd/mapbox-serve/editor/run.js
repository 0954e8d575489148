// One run of a program: the upload, then a WebSocket between the program and the terminal.
import { STOPPING, checkHealth, refusal, upload } from "./api.js";
import { find, messageOf, report } from "./dom.js";
import { describeEnding } from "./ending.js";
import { currentToken } from "./token.js";

// How many milliseconds a signal is given to work before something stronger is tried.
const PATIENCE = 2000;
// An upload that takes longer is remarked on.
const SLOW = 1000;
// The code with which a server that stops closes a WebSocket.
const GOING_AWAY = 1001;

const status = find("status", HTMLElement);

function openSocket() {
    const url = new URL("run", location.href);
    url.protocol = url.protocol.replace("http", "ws");
    return new WebSocket(url, currentToken() ? ["mapbox", `bearer.${currentToken()}`] : ["mapbox"]);
}

/** Sends "input" when the program waits for input, and "end" once. */
export class Run extends EventTarget {
    /** @param {import("./terminal.js").Terminal} terminal */
    constructor(terminal) {
        super();
        this.terminal = terminal;
        this.over = new AbortController();
        /** @type {WebSocket | null} */
        this.socket = null;
        this.started = false;
        this.typedAhead = "";
        /** @type {string[]} what Stop has yet to try */
        this.signals = ["SIGINT", "SIGKILL"];
        this.timer = 0;
    }

    get ended() {
        return this.over.signal.aborted;
    }

    /**
     * @param {import("./project.js").Project} project
     * @param {string} cmd
     */
    async start(project, cmd) {
        this.terminal.begin(cmd);
        this.terminal.onKeys = keys => this.type(keys);
        this.progress("busy", "Starting…");
        setTimeout(() => {
            if (!this.socket && !this.ended) {
                this.progress("busy", "Waiting for the server, which may be busy…");
            }
        }, SLOW);
        try {
            const homedir = await upload(project, this.over.signal);
            if (!this.ended) {
                this.connect(cmd, homedir);
            }
        } catch (error) {
            this.end("error", messageOf(error));
        }
    }

    /**
     * @param {string} cmd
     * @param {string} homedir
     */
    connect(cmd, homedir) {
        const socket = this.socket = openSocket();
        socket.onopen = () => {
            this.send("run", { cmd, sandbox: { homedir }, terminal: this.terminal.size });
        };
        socket.onmessage = message => this.receive(JSON.parse(message.data));
        socket.onclose = ({ code }) => this.explainClose(code);
    }

    /** @param {number} code */
    async explainClose(code) {
        if (this.ended) {
            return;
        }
        if (code === GOING_AWAY) {
            this.end("error", STOPPING);
        } else if (this.started) {
            this.end("error", "The connection to the server was lost, which ended the program.");
        } else {
            // A browser does not tell a page why its WebSocket was refused.
            this.end("error", await checkHealth().then(
                () => "The server did not take the run. It may be busy, or behind a proxy that "
                    + "does not pass WebSockets.", messageOf));
        }
    }

    /**
     * @param {string} event
     * @param {unknown} [data]
     */
    send(event, data) {
        if (this.socket && this.socket.readyState === WebSocket.OPEN) {
            this.socket.send(JSON.stringify({ event, data }));
        }
    }

    /** @param {{event: string, data: any}} message */
    receive({ event, data }) {
        switch (event) {
        case "queued":
            this.progress("busy", "The server is busy. Waiting for a turn…");
            break;
        case "start":
            this.started = true;
            this.progress("busy", "Running…");
            this.terminal.onResize = () => this.send("resize", this.terminal.size);
            this.terminal.onResize();
            this.type(this.typedAhead);
            break;
        case "stdout":
        case "stderr":
            this.terminal.write(data);
            break;
        case "stdin":
            this.progress("input", "Waiting for input");
            this.dispatchEvent(new Event("input"));
            break;
        case "exit":
            this.end(data.code === 0 && !data.limit ? "good" : "bad", describeEnding(data));
            break;
        case "error":
            this.end("error", refusal(data.status, data));
            break;
        }
    }

    /** @param {string} keys */
    type(keys) {
        if (!this.started) {
            this.typedAhead += keys;
            return;
        }
        // A long paste goes in pieces, cut between characters, to stay within a message's limit.
        for (const piece of keys.match(/.{1,2000}/gsu) || []) {
            this.send("stdin", piece);
        }
        if (["\r", "\x03", "\x04"].some(key => keys.includes(key))) {
            this.progress("busy", "Running…");
        }
    }

    /** Interrupts the program, then kills it, then hangs up. Each call takes the next step now. */
    stop() {
        clearTimeout(this.timer);
        const signal = this.started && this.signals.shift();
        if (!signal) {
            this.end("idle", "Stopped");
            return;
        }
        report(status, "busy", "Stopping…");
        this.send(signal);
        this.timer = setTimeout(() => this.stop(), PATIENCE);
    }

    /**
     * @param {"busy" | "input"} state
     * @param {string} text
     */
    progress(state, text) {
        if (!this.timer) {
            report(status, state, text);
        }
    }

    /**
     * @param {"idle" | "good" | "bad" | "error"} state
     * @param {string} text
     */
    end(state, text) {
        if (this.ended) {
            return;
        }
        this.over.abort();
        clearTimeout(this.timer);
        if (this.socket) {
            this.socket.close();
        }
        this.terminal.end();
        report(status, state, text);
        this.dispatchEvent(new Event("end"));
    }
}
