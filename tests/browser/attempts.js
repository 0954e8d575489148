// Asks a server to run a command in each way that a page has. Each command leaves a file named
// after `prefix` and the way. Selenium runs this as the body of a function.
/* global arguments */
const [server, homedir, prefix, done] = arguments;

function order(way) {
    return { cmd: `touch ${prefix}-${way}`, sandbox: { homedir } };
}

function post(way, options) {
    const body = JSON.stringify(order(way));
    return fetch(new URL("/run", server), { method: "POST", body, ...options });
}

function overSocket() {
    return new Promise(resolve => {
        const socket = new WebSocket(new URL("/run", server.replace("http", "ws")), "mapbox");
        socket.onopen = () => socket.send(JSON.stringify({ event: "run", data: order("socket") }));
        socket.onmessage = ({ data }) => {
            if (["exit", "error"].includes(JSON.parse(data).event)) {
                socket.close();
            }
        };
        socket.onclose = resolve;
    });
}

Promise.allSettled([
    post("json", { headers: { "Content-Type": "application/json" } }),
    post("plain", { mode: "no-cors" }),
    post("unreferred", { mode: "no-cors", referrerPolicy: "no-referrer" }),
    overSocket(),
]).then(() => done());
