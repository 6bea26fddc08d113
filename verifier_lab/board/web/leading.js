// The instructor's side of a class's votes. The server counts, and sends no tally until a vote is closed.

class Room {
  constructor(element, onChange) {
    Object.assign(this, { element, onChange, state: null, problem: "", unanswered: 0, presses: [] });
    this.counts = [h("b.counts"), h("b.counts")]; // one under the question, and one beside the large code
  }

  connect() {
    const onState = state => {
      const isFirst = state && !this.state;
      this.take(state, state ? "" : "No connection to the class. Trying again…");
      if (isFirst && !state.rounds.length && !remembered("invited")) this.invite();
    };
    follow("/class/projector", onState, () => this.element.isConnected);
  }

  take(told, problem) {
    const state = newer(this.state, told);
    Object.assign(this, { state, problem });
    const open = state?.rounds.find(round => round.state === "open");
    for (const counts of state ? this.counts : []) counts.textContent = `${state.joined} joined${open ? ` · ${open.answered} answered` : ""}`;
    this.onChange();
    this.catchUp();
  }

  /** What a press does depends on the order before it, so it waits for that answer. With no connection it goes ahead. */
  inTurn(press) {
    this.presses.push(press);
    this.catchUp();
  }

  catchUp() {
    while (this.presses.length && (!this.unanswered || this.problem)) this.presses.shift()();
  }

  roundsOf({ title, question, choices }) {
    const same = round => round.title === title && round.question === question && String(round.choices) === String(choices.map(each => each.label));
    return this.state?.rounds.filter(same) ?? [];
  }

  isOpen(chapter) {
    return this.roundsOf(chapter).at(-1)?.state === "open";
  }

  async order(action, { title, question }) {
    this.unanswered += 1;
    const answer = await post("/class/lead", { action, title, question }).catch(error => error);
    this.unanswered -= 1;
    if (answer instanceof Error) this.take(null, answer.refused ? answer.message : "No connection to the class.");
    else this.take(answer, "");
  }

  /** What each key of a clicker does at a question. Where it does nothing here, it moves the lesson. */
  actionOf(by, chapter) {
    if (!this.state || this.problem) return null;
    const rounds = this.roundsOf(chapter);
    if (this.isOpen(chapter)) return "close";
    return (by > 0 ? rounds.length === 0 : rounds.length === 1 && rounds[0].state === "closed") ? "open" : null;
  }

  invite() {
    remember("invited", true);
    const { url, code } = this.state;
    const download = h("a", { href: "/class/votes.csv", download: true }, "Download the votes (CSV)");
    openDetail(this.element, "Join to vote", h(".invitation", h("img", { src: code, alt: "QR code of the address" }), h("p", h("b", url)), h("p", this.counts[1], " · ", download)));
  }

  /** The footer while the question stands. */
  asking(chapter, goOn) {
    const [rounds, isOpen] = [this.roundsOf(chapter), this.isOpen(chapter)];
    const button = (style, text, press) => h(`button.button.${style}`, { onclick: () => this.inTurn(press), "data-id": style || "again" }, text);
    const open = () => this.order("open", chapter);
    const buttons = isOpen
      ? button("primary", "Close the vote ›", () => this.order("close", chapter))
      : rounds.length
        ? [button("", "‹ Vote again", open), button("primary", "See what happens ›", goOn)]
        : [button("primary", "Open the vote ›", open), button("", "Skip", goOn)];
    return [
      h(".question", h("h2", prose(chapter.question)), h("p.leading", buttons, this.problem ? h("b.bad", this.problem) : this.counts[0])),
      rounds.length && !isOpen ? tally(rounds) : h("ul.tally", chapter.choices.map(each => h("li", h("span", each.label)))),
      this.state && h("button.code", { onclick: () => this.invite(), title: "Show it large", "data-id": "code" }, h("img", { src: this.state.code, alt: "Join code" })),
    ];
  }
}
