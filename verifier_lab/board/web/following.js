// What a phone and the projector share in a class: the line to the server, and the bars of a closed vote.

const SILENCE_MS = 25_000; // the server speaks at least every ten seconds
const ANSWER_MS = 10_000; // a request that hangs would hold up all that waits behind it

/** Calls `onState` with the class's state at every change, and with null while there is no connection. */
function follow(path, onState, isWanted = () => true) {
  let socket, timer;
  const retryIn = wait => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (isWanted()) onState(null);
      connect();
    }, wait);
  };
  function connect() {
    if (socket) Object.assign(socket, { onclose: null, onmessage: null }).close();
    if (!isWanted()) return;
    socket = new WebSocket(`ws://${location.host}${path}`);
    retryIn(SILENCE_MS / 5);
    socket.onmessage = ({ data }) => {
      if (!isWanted()) return socket.close();
      retryIn(SILENCE_MS);
      onState(JSON.parse(data));
    };
    socket.onclose = () => {
      retryIn(500 + 1500 * Math.random()); // so that a whole room does not come back in the same instant
      if (isWanted()) onState(null);
    };
  }
  // After a phone sleeps its socket can look open and be dead.
  document.addEventListener("visibilitychange", () => document.hidden || connect());
  addEventListener("online", connect);
  connect();
}

/** The answer to a request and the socket's news can overtake each other. */
function newer(held, told) {
  return !told || (held?.server === told.server && held.serial > told.serial) ? held : told;
}

/** Returns the class's state afterwards. Throws the server's own sentence if it refuses. */
async function post(path, body) {
  const response = await fetch(path, { method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout?.(ANSWER_MS) });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { refused: true });
  return response.json();
}

/** The last round, and how the room moved since the one before it. */
function tally(rounds) {
  const [now, before] = [rounds.at(-1), rounds.at(-2)];
  const share = (round, at) => Math.round((100 * round.tally[at]) / (round.answered || 1));
  const row = (label, at) =>
    h(
      `li.${now.right.includes(at) ? "right" : ""}`,
      h("span", now.right.includes(at) && "✓ ", label),
      h("span.bars", [before, now].map(round => round && h(round === now ? "i" : "i.before", { style: `width: ${share(round, at)}%` }))),
      h("b", before && `${before.tally[at]} → `, now.tally[at]),
    );
  return h("ul.tally", { "aria-label": "Votes" }, now.choices.map(row));
}
