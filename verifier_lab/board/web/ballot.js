// The page on a student's phone. It shows a vote as counted only once the server has said so.

const ballot = { state: null, online: false, wanted: null, sending: false, problem: "" };

function drawBallot() {
  const { state, online, wanted, problem } = ballot;
  const round = state?.rounds.at(-1);
  const chosen = wanted?.choice ?? state?.mine;
  const choice = (label, at) =>
    h("button.button", { "aria-pressed": String(at === chosen), "data-id": `choice-${at}`, onclick: () => cast({ round: round.id, choice: at }) }, label);
  const view = [
    round ? [h("p.key", round.title, state.rounds.length > 1 && ` · round ${state.rounds.length}`), h("h1", prose(round.question))] : h("h1", state ? "You have joined" : "Joining…"),
    round && (round.tally ? tally(state.rounds) : h(".choices", round.choices.map(choice))),
    h("p.status", { role: "status" }, problem || (online ? status(round) : navigator.cookieEnabled ? "Connecting…" : "Voting needs cookies.")),
    h("nav", round?.state === "open" ? h("span.key", "The lesson opens after the vote.") : h("a", { href: "/class/lesson" }, "The lesson"), h("a", { href: "/workbench" }, "The whole app")),
  ];
  const drawn = JSON.stringify([state?.rounds, state?.mine, online, wanted, problem]);
  if (drawn !== ballot.drawn) fill(document.querySelector("main"), view); // or a heartbeat could swallow a tap
  ballot.drawn = drawn;
}

function status(round) {
  const mine = round?.choices[ballot.state.mine];
  if (!round) return "The question will appear here. Votes are anonymous.";
  if (round.tally) return `This vote is closed. ${mine ? `You chose: ${mine}.` : "You did not vote."}`;
  if (ballot.wanted) return "Sending…";
  return mine ? `✓ Counted: ${mine}. You can change it until the vote closes.` : "Choose one.";
}

/** One request at a time, so that the last tap is the one that counts. */
async function cast(vote) {
  Object.assign(ballot, { wanted: vote, problem: "" });
  drawBallot();
  if (ballot.sending) return;
  ballot.sending = true;
  for (let sent; (sent = ballot.wanted); drawBallot()) {
    try {
      hear(await post("/class/vote", sent));
    } catch (error) {
      if (!error.refused) {
        await new Promise(resume => setTimeout(resume, 1000));
        continue;
      }
      ballot.problem = `Not counted. ${error.message}`;
    }
    if (ballot.wanted === sent) ballot.wanted = null;
  }
  ballot.sending = false;
}

function hear(told) {
  // A server that has just started may hold last week's rounds. They are shown only to a phone that had them already.
  if (told?.waiting && !ballot.state?.rounds.length) told.rounds = [];
  const state = newer(ballot.state, told);
  if (state?.rounds.at(-1)?.id !== ballot.state?.rounds.at(-1)?.id) Object.assign(ballot, { wanted: null, problem: "" });
  ballot.state = state;
}

follow("/class/phone", told => {
  hear(told);
  ballot.online = Boolean(told);
  drawBallot();
});
drawBallot();
