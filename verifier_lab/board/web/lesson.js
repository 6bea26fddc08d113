// The guided lesson. Each chapter asks for a prediction, shows a run, and answers the prediction that was made.

function figureTable([headings, ...rows]) {
  const row = cells => h("tr", cells.map((cell, at) => h("td", { "data-heading": headings[at] }, prose(cell))));
  return h("table.figures", h("thead", h("tr", headings.map(heading => h("th", heading)))), h("tbody", rows.map(row)));
}

/** In an exported file there is no app to link to, so it says how to start one. */
function placesToGo(links, hasApp) {
  const place = ({ label, page, text }) => h("li", h("h2", hasApp ? h("a", { href: page }, label, " ›") : label), h("p", prose(text)));
  const howToStart = "These are pages of the Verifier Lab app, which this file does not hold. To open it, run `./run.sh` in your copy of the course.";
  return [h("ul.places", links.map(place)), !hasApp && h("p.intro", prose(howToStart))];
}

/** The footer's buttons change under the pointer, so the second click of a double click would press another one. */
function ignoreSecondClick(event) {
  if (event.detail > 1 && !event.target.closest(".steps")) event.stopPropagation();
}

const noteName = chapter => `${chapter.title}\n${chapter.question}`;

/** A chapter with no run has one step if it asks nothing, and two if it does. */
class NoRun {
  constructor(chapter, { onStep, mustWait }) {
    Object.assign(this, { onStep, mustWait, lastStep: Number(chapter.choices.length > 0) });
  }
  show(step) { this.step = clamp(step, 0, this.lastStep); }
  jump(step) {
    if (this.mustWait(step)) return;
    this.show(step);
    this.onStep();
  }
  play() { this.jump(this.lastStep); }
  pause() {}
}

class Lesson {
  constructor({ chapters, about }, link, notes, { role, hasApp }) {
    Object.assign(this, { chapters, about, link, role, hasApp });
    [this.header, this.stage, this.footer] = [h("header"), h(".scene"), h(".prompt", { "aria-live": "polite" })];
    this.footer.addEventListener("click", ignoreSecondClick, true);
    this.element = h(".lesson", this.header, this.stage, this.footer);
    this.room = role === "leads" ? new Room(this) : null;
    const linked = notes => {
      const index = numberFromLink(link, "chapter", 1, chapters.length, 1, notes) - 1;
      return { index, step: numberFromLink(link, "step", 0, this.playerOf(chapters[index]).lastStep, chapters[index].opens_at, notes) };
    };
    // Coming back from another page of the app, or from a vote, the address is bare: carry on where the lesson was left.
    const isBare = !link?.read().has("chapter");
    const place = role === "follows" ? remembered("place") : memory.place;
    const left = isBare && place?.title === chapters[0].title && place;
    const { index, step } = left || linked(notes);
    const page = location.pathname;
    this.open = () => {
      this.show(Math.min(index, chapters.length - 1), step);
      if (left) this.stepped();
      this.room?.connect(isBare && !left);
      if (role === "follows") putAwayDuringVotes(this);
      addEventListener("popstate", () => link && this.element.isConnected && location.pathname === page && this.show(...Object.values(linked([]))));
    };
  }

  playerOf(chapter) {
    const hooks = { onStep: () => this.stepped(), mustWait: step => this.mustWait(step) };
    if (!chapter.board) return new NoRun(chapter, hooks);
    return new Player(chapter.board, { ...hooks, onEdge: by => this.turn(by), large: true, evidenceAt: chapter.evidence_at });
  }

  /** A step past an open vote is taken only when the server has said that the vote is closed. */
  mustWait(step) {
    const { chapter, player, room } = this;
    if (!room?.isOpen(chapter) || step <= chapter.opens_at) return false;
    room.close(() => this.player === player && player.jump(step));
    return true;
  }

  masthead() {
    const { room } = this;
    const about = this.index === 0 && this.about;
    const again = () => (room?.state?.rounds.length ? room.askWhichLecture() : this.startAgain());
    return h(
      ".masthead",
      h(about ? "p.opening" : "p", h("b", "Verifier Lab"), about && ` · ${about}`),
      room?.menu,
      this.role === "follows" && voteLink("link", "Back to the vote"),
      h("button.link", { onclick: again, "data-id": "start-again" }, "Start the lesson again"),
    );
  }

  startAgain() {
    for (const chapter of this.chapters) remember(noteName(chapter), {});
    this.turn(-this.index, true);
  }

  resumeAt(round) {
    const index = this.chapters.findIndex(chapter => isAbout(round, chapter));
    if (index >= 0) this.turn(index - this.index, true);
  }

  show(index, step) {
    const chapter = (this.chapter = this.chapters[(this.index = index)]);
    this.player?.pause();
    this.player = this.playerOf(chapter);
    const tab = ({ title }, at) =>
      h("button", { "aria-label": `Chapter ${at + 1}: ${title}`, title, "aria-current": at === index && "step", "data-id": `chapter-${at}`, onclick: () => this.turn(at - index, true) }, at + 1);
    fill(this.header, this.masthead(), h("h1", chapter.title), h("nav", { "aria-label": "Chapters" }, this.chapters.map(tab)), h("p.intro", prose(chapter.text)));
    const topic = ({ question, answer }, at) => h("li", h("span.number", at + 1), h("h2", prose(question)), h("p", prose(answer)));
    fill(
      this.stage,
      this.player.element,
      chapter.topics.length > 0 && h("ol.topics", chapter.topics.map(topic)),
      chapter.table.length > 0 && figureTable(chapter.table),
      chapter.links.length > 0 && placesToGo(chapter.links, this.hasApp),
    );
    this.player.show(step ?? chapter.opens_at);
    this.arrived();
  }

  turn(by, fromStart = by > 0) {
    if (!this.chapters[this.index + by]) return;
    this.room?.moved();
    this.show(this.index + by, fromStart ? null : Infinity);
    this.link?.write({ chapter: this.index + 1, step: this.player.step }, { asNewPage: by !== 0 });
    if (NARROW.matches) this.header.scrollIntoView({ block: "nearest" });
  }

  stepped() {
    this.room?.moved();
    this.arrived();
    this.link?.write({ chapter: this.index + 1, step: this.player.step });
  }

  arrived() {
    const { chapter, player, room } = this;
    if (room?.isOpen(chapter) && player.step > chapter.opens_at) {
      // A link, or the way back from the next chapter, has led past an open vote.
      player.pause();
      player.show(chapter.opens_at);
    }
    remember("place", { title: this.chapters[0].title, index: this.index, step: player.step });
    const hasEnded = player.step === player.lastStep;
    if (hasEnded) this.note({ seen: true });
    room?.settle(chapter, hasEnded);
    this.drawFooter();
  }

  /** This chapter's `bet`, and whether its answer has been `seen`. */
  note(changes) {
    const name = noteName(this.chapter);
    return changes ? remember(name, { ...remembered(name), ...changes }) : (remembered(name) ?? {});
  }

  get isAsking() { return this.chapter.choices.length > 0 && this.player.step === this.chapter.opens_at && this.player.step < this.player.lastStep; }

  /** A bet that has had its answer stands. A question that was only stepped past is asked again on the way back. */
  get takesBets() {
    if (this.room || this.chapter.choices.length === 0 || this.player.step > this.chapter.opens_at) return false;
    const { seen, bet } = this.note();
    return !seen || (this.isAsking && bet == null);
  }

  inTurn(press) { this.room ? this.room.inTurn(press) : press(); }
  next() { this.inTurn(() => this.move(1)); }
  back() { this.inTurn(() => this.move(-1)); }
  first() { this.inTurn(() => this.player.jump(0)); }
  last() { this.inTurn(() => this.player.jump(this.player.lastStep)); }

  move(by) {
    const { chapter, player, room } = this;
    if (this.isAsking && room?.press(by, chapter)) return;
    const leaves = by > 0 ? player.step === player.lastStep : player.step === 0 || (this.index > 0 && player.step === chapter.opens_at);
    if (leaves) this.turn(by);
    else player.jump(player.step + by);
  }

  /** A number key places a bet. A clicker has none, so there PageUp goes through the choices before it goes back. */
  pressed(key) {
    const choice = key === "PageUp" && this.isAsking ? (this.note().bet ?? -1) + 1 : key - 1;
    if (!this.takesBets || !(key === "PageUp" ? this.isAsking : this.chapter.choices[choice])) return false;
    this.bet(this.chapter.choices[choice] ? choice : null);
    return Boolean(this.chapter.choices[choice]);
  }

  bet(choice) {
    this.note({ bet: choice, seen: false });
    this.drawFooter();
  }

  drawFooter() {
    const { chapter, player, room } = this;
    const hasEnded = player.step === player.lastStep;
    const rounds = room ? room.roundsOf(chapter) : [];
    const ofRoom = room && [Boolean(room.state), room.problem, room.justClosed === chapter, room.isOpen(chapter), rounds.map(round => [round.state, round.tally])];
    const state = JSON.stringify([this.index, this.note(), hasEnded, this.takesBets, this.isAsking, ofRoom]);
    if (state === this.footerState) return; // or a screen reader would read the question at every step
    this.footerState = state;
    const votes = rounds.at(-1)?.tally && tally(rounds);
    const step = (label, text, by) => h("button.button", { "aria-label": label, onclick: () => this.inTurn(() => this.move(by)), "data-id": `step-${by}` }, text);
    const question = h("h2", prose(chapter.question));
    const content = hasEnded ? this.answer(votes) : !room ? this.asking() : this.isAsking ? room.asking(chapter, () => player.jump(player.step + 1)) : [question, votes];
    fill(this.footer, content, h(".steps", step("Back", "‹", -1), step("On", "›", 1)));
  }

  asking() {
    const { chapter, player, takesBets } = this;
    const betAndPlay = choice => () => {
      this.bet(choice);
      player.play();
    };
    const choice = (each, at) =>
      h("button.button.choice", { "aria-pressed": String(at === this.note().bet), disabled: !takesBets, onclick: betAndPlay(at), "data-id": `choice-${at}` }, h("kbd", at + 1), each.label);
    const hint = takesBets && chapter.choices.length > 0 && h("p.hint", "PageUp chooses, and PageDown goes on.");
    const link = (text, onclick) => h("button.link", { onclick, "data-id": "skip" }, text);
    const other = takesBets ? link("Skip", betAndPlay(null)) : this.isAsking && link("Ask again", () => this.bet(null));
    return [h(".question", h("h2", prose(chapter.question)), hint), h(".choices", chapter.choices.map(choice), other)];
  }

  answer(votes) {
    const { question, choices, takeaway } = this.chapter;
    const [bet, right] = [!this.room && choices[this.note().bet], choices.find(each => each.right)];
    const mark = !right ? "" : bet?.right ? "good" : "bad";
    const reply = bet
      ? [h(`b.${mark}`, `${SIGNS[mark] ?? ""} You said: ${bet.label}. `), prose(bet.reply)]
      : right && [h("b", `The answer: ${right.label}. `), prose(right.reply)];
    return [
      h(".answer", votes && !right && h("h2", prose(question)), reply && h("p.reply", reply), takeaway && h("p.takeaway", prose(takeaway))),
      votes,
      !votes && this.chapters[this.index + 1] && h("button.button.primary", { onclick: () => this.turn(1), "data-id": "next" }, "Next chapter ›"),
    ];
  }
}
