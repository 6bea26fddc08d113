// The instructor's side of a class's votes. The server counts, and sends no tally until a vote is closed.
// Two rules hold, however the lesson is moved: no answer is shown while its vote is open, and leaving a chapter closes its vote.

const NO_CONNECTION = "No connection to the class. Trying again…";
const JOIN_PAGE = "/join";

function questionOf({ name, question, choices }) {
  const right_choices = choices.flatMap((each, at) => (each.right ? [at] : []));
  return { title: name, question, choices: choices.map(each => each.label), right_choices };
}

function isAbout(round, chapter) {
  const naming = ({ title, question, choices }) => JSON.stringify([title, question, choices]);
  return naming(round) === naming(questionOf(chapter));
}

const downloadLink = () => h("a", { href: "/class/votes.csv", download: true }, "Download the votes (CSV)");

class Room {
  constructor(lesson) {
    Object.assign(this, { lesson, state: null, problem: "", unanswered: 0, presses: [] });
    this.justClosed = null; // the chapter whose vote was closed, if the lesson has not moved since
    this.perhapsOpen = null; // a chapter whose order to open has had no answer
    this.counts = [h("b.counts"), h("b.counts")]; // one under the question, and one beside the large code
    this.menu = h("button.link", { onclick: () => this.state && this.invite(), "data-id": "class" }, "Join code and votes");
  }

  /** `isFresh` says that the lesson was opened at no particular place, as by the instructor's link. */
  connect(isFresh) {
    const onState = state => {
      const isFirst = state && !this.state;
      if (isFirst && isFresh && state.rounds.length) this.lesson.resumeAt(state.rounds.at(-1));
      this.take(state, state ? "" : NO_CONNECTION);
      if (isFirst) this.greet(isFresh);
      this.carryOn();
    };
    follow("/class/projector", onState, () => this.lesson.element.isConnected);
    this.closeOnLeaving();
  }

  /** The app's menu takes the lesson away without a word. A reload keeps the vote open, and so does the
   *  page with the join code, since it is shown to someone who wants to vote. */
  closeOnLeaving() {
    const page = location.pathname;
    const watch = setInterval(() => {
      // The lesson may go before the address changes, or before the server has said which round it opened.
      if (this.lesson.element.isConnected || [page, JOIN_PAGE].includes(location.pathname) || this.unanswered) return;
      clearInterval(watch);
      const round = remembered("round");
      if (round) post("/class/lead", { action: "close", round }).catch(() => {});
    }, 300);
  }

  /** A link to a chapter, as from slides, is part of the lecture. It asks only if nobody has led since the server started. */
  greet(isFresh) {
    const isNewWindow = !remembered("greeted");
    remember("greeted", true);
    if (this.state.rounds.length && (isFresh || (isNewWindow && this.state.waiting))) this.askWhichLecture();
    else if (isFresh && isNewWindow) this.invite();
  }

  /** A server that has just started shows newcomers no round until this. A window in mid-lecture says it unasked. */
  carryOn() {
    if (this.state?.waiting && !this.problem && !this.whichLecture?.open) this.order({ action: "carry on" });
  }

  take(told, problem, then) {
    const state = newer(this.state, told);
    if (this.state && this.state.lecture !== state.lecture) this.lesson.startAgain();
    Object.assign(this, { state, problem });
    if (told && !this.unanswered) this.perhapsOpen = null;
    if (state) {
      const answered = this.openRound ? ` · ${this.openRound.answered} answered` : "";
      for (const counts of this.counts) counts.textContent = `${state.joined} joined${answered}`;
      this.menu.textContent = `Lecture ${state.lecture}: join code and votes`;
    }
    then?.();
    this.lesson.arrived();
    this.catchUp();
  }

  /** What a press does depends on the order before it, so it waits for that answer. With no connection it goes ahead. */
  inTurn(press) {
    this.presses.push(press);
    this.catchUp();
  }

  catchUp() {
    while (this.presses.length && (this.problem || (this.state && !this.unanswered))) this.presses.shift()();
  }

  get openRound() { return this.state?.rounds.find(round => round.state === "open"); }
  roundsOf(chapter) { return this.state?.rounds.filter(round => isAbout(round, chapter)) ?? []; }
  isOpen(chapter) { return this.perhapsOpen === chapter || this.roundsOf(chapter).includes(this.openRound); }

  /** `then` is called only once the server has obeyed. */
  async order(order, then) {
    this.unanswered += 1;
    const answer = await post("/class/lead", order).catch(error => error);
    this.unanswered -= 1;
    if (answer.refused) this.perhapsOpen = null;
    if (answer instanceof Error) this.take(null, answer.refused ? answer.message : NO_CONNECTION);
    else this.take(answer, "", then);
  }

  open(chapter) {
    this.perhapsOpen = chapter;
    this.order({ action: "open", asked: questionOf(chapter) }, () => this.ownTheVote());
  }

  close(then) {
    this.order({ action: "close", round: this.openRound?.id }, then);
  }

  moved() {
    this.justClosed = null;
    this.ownTheVote();
  }

  /** A window closes only a vote that it has shown or moved away from. Opening a second window closes nothing. */
  ownTheVote() {
    if (this.openRound) remember("round", this.openRound.id);
  }

  /** Bring the server into line with the screen. This runs at every step and all news, so a lost order is sent again. */
  settle(chapter, hasEnded) {
    if (this.isOpen(chapter)) return this.ownTheVote();
    if (this.problem || this.unanswered) return;
    if (this.openRound && this.openRound.id === remembered("round")) this.close();
    else if (hasEnded && this.roundsOf(chapter).at(-1)?.state === "closed") this.order({ action: "reveal", asked: questionOf(chapter) });
  }

  /** What a clicker's key does at a question. Returns false where it should move the lesson. */
  press(by, chapter) {
    if (this.isOpen(chapter)) {
      this.close(() => (this.justClosed = by > 0 ? chapter : null));
      return true;
    }
    const [rounds, justClosed] = [this.roundsOf(chapter).length, this.justClosed === chapter];
    const opens = by > 0 ? rounds === 0 && !justClosed : rounds < 2 && justClosed;
    if (!opens || this.problem) return false;
    this.open(chapter);
    return true;
  }

  invite() {
    const { url, code } = this.state;
    const body = h(".for-class.invitation", h("img", { src: code, alt: "QR code of the address" }), h("p", h("b", url)), h("p", this.counts[1], " · ", downloadLink()));
    openDetail(this.lesson.element, "Join to vote", body);
  }

  askWhichLecture() {
    const { lecture, rounds } = this.state;
    const when = new Date(1000 * rounds.at(-1).opened).toLocaleString("en-GB", { dateStyle: "full", timeStyle: "short" });
    const problem = h("p.bad", { role: "alert" });
    const begin = async () => {
      await this.order({ action: "begin" }, () => {
        if (!dialog.open) return; // the second click of a double click
        dialog.close();
        this.lesson.startAgain();
        this.invite();
      });
      problem.textContent = this.problem;
    };
    const body = h(
      ".for-class.which-lecture",
      h("p", `Lecture ${lecture} had its last vote on ${when}.${this.openRound ? " That vote is still open." : ""}`),
      h("p.leading", h("button.button.primary", { onclick: begin }, "Begin a new lecture"), h("button.button", { onclick: () => dialog.close() }, `Carry on with lecture ${lecture}`)),
      problem,
      h("p.key", "A new lecture starts at chapter 1, with no votes on any screen. The students keep their work and their link, and earlier votes stay in the file."),
      h("p", downloadLink()),
    );
    const dialog = openDetail(this.lesson.element, "A new lecture, or the same one?", body);
    dialog.addEventListener("close", () => this.carryOn());
    this.whichLecture = dialog;
  }

  /** The footer while the question stands. */
  asking(chapter, goOn) {
    const [rounds, isOpen, justClosed] = [this.roundsOf(chapter), this.isOpen(chapter), this.justClosed === chapter];
    const open = () => this.open(chapter);
    const close = () => this.close(() => (this.justClosed = chapter));
    const button = (style, text, press) =>
      h(`button.button.${style}`, { onclick: () => this.inTurn(press), disabled: press === open && this.problem === NO_CONNECTION, "data-id": style || "again" }, text);
    let buttons = [button("primary", "Open the vote ›", open), button("", "Skip", goOn)];
    if (isOpen) buttons = button("primary", "Close the vote ›", close);
    else if (rounds.length || justClosed) buttons = [button("", "‹ Vote again", open), button("primary", "See what happens ›", goOn)];
    let status = this.counts[0];
    if (this.problem) status = h("b.bad", this.problem, isOpen && " The answer waits until the vote is closed.");
    else if (justClosed && !isOpen && !rounds.length) status = h("b", "Nobody voted.");
    return [
      h(".question", h("h2", prose(chapter.question)), h("p.leading", buttons, status)),
      h(
        ".ballot-box",
        rounds.length && !isOpen ? tally(rounds) : h("ul.tally.unopened", chapter.choices.map(each => h("li", h("span", each.label)))),
        this.state && h("button.code", { onclick: () => this.invite(), title: "Show it large", "data-id": "code" }, h("img", { src: this.state.code, alt: "Join code" })),
      ),
    ];
  }
}
