// The guided lesson. Each chapter asks for a prediction, shows a run, and answers the prediction that was made.

/** The footer's buttons change under the pointer, so the second click of a double click would press another one. */
function ignoreSecondClick(event) {
  if (event.detail > 1 && !event.target.closest(".steps")) event.stopPropagation();
}

const noteName = chapter => `${chapter.name}\n${chapter.question}`;

/** Bets and votes are kept by a chapter's `name`. It is the title, with a number if an earlier chapter asks the same. */
function withNames(chapters) {
  const taken = new Set();
  return chapters.map(each => {
    const chapter = { ...each, name: each.title };
    for (let number = 2; taken.has(noteName(chapter)); number++) chapter.name = `${each.title} (${number})`;
    taken.add(noteName(chapter));
    return chapter;
  });
}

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
  constructor({ chapters, about, addresses }, link, notes, { role, hasApp }) {
    Object.assign(this, { chapters: withNames(chapters), about, link, role });
    this.addressOf = page => (hasApp ? page : addresses[page]);
    this.hasShortRoute = chapters.some(each => each.short_route);
    [this.header, this.stage, this.footer] = [h("header"), h(".scene"), h(".prompt", { "aria-live": "polite" })];
    this.footer.addEventListener("click", ignoreSecondClick, true);
    this.element = h(".lesson", this.header, this.stage, this.footer);
    this.room = role === "leads" ? new Room(this) : null;
    const linked = notes => {
      const index = numberFromLink(link, "chapter", 1, chapters.length, 1, notes) - 1;
      const step = numberFromLink(link, "step", 0, this.playerOf(chapters[index]).lastStep, chapters[index].opens_at, notes);
      // A newcomer starts on the short route. A link to a chapter is to the whole lesson, unless it says otherwise.
      return { index, step, isShort: link?.read().has("route") ? link.read().get("route") === "short" : !link?.read().has("chapter") };
    };
    // Coming back from another page of the app, or from a vote, the address is bare: carry on where the lesson was left.
    const isBare = !link?.read().has("chapter");
    const place = role === "follows" ? remembered("place") : memory.place;
    const left = isBare && place?.title === chapters[0].title && place;
    const start = left || linked(notes);
    const goTo = ({ index, step, isShort }) => {
      this.isShort = isShort;
      this.show(Math.min(index, chapters.length - 1), step);
    };
    const page = location.pathname;
    this.open = () => {
      goTo(start);
      if (left) this.stepped();
      this.room?.connect(isBare && !left);
      if (role === "follows") putAwayDuringVotes(this);
      addEventListener("popstate", () => link && this.element.isConnected && location.pathname === page && goTo(linked([])));
    };
  }

  playerOf(chapter) {
    const hooks = { onStep: () => this.stepped(), mustWait: step => this.mustWait(step) };
    if (!chapter.board) return new NoRun(chapter, hooks);
    return new Player(chapter.board, { ...hooks, onEdge: by => this.leave(by), large: true, evidenceAt: chapter.evidence_at });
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
    const route = (text, isShort) => h("button", { "aria-pressed": String(isShort === this.isShort), onclick: () => this.takeRoute(isShort), "data-id": `route-${isShort}` }, text);
    return h(
      ".masthead",
      h(about ? "p.opening" : "p", h("b", "Verifier Lab"), about && ` · ${about}`),
      this.hasShortRoute && h("span.routes", { role: "group", "aria-label": "Route" }, route("Ten minutes", true), route("All chapters", false)),
      room?.menu,
      this.role === "follows" && voteLink("link", "Back to the vote"),
      h("button.link", { onclick: again, "data-id": "start-again" }, "Start the lesson again"),
    );
  }

  startAgain() {
    for (const chapter of this.chapters) remember(noteName(chapter), {});
    this.turnTo(0);
  }

  /** The chapter stays, unless the new route leaves it out. */
  takeRoute(isShort) {
    this.isShort = isShort;
    if (!this.isOnRoute(this.chapter)) return this.turnTo(this.neighbour(1) ?? this.neighbour(-1));
    this.drawHeader();
    this.stepped();
  }

  isOnRoute(chapter) { return chapter.short_route || !this.isShort; }

  /** The index of the route's next chapter, or with -1 of the one before. */
  neighbour(by) {
    for (let index = this.index + by; this.chapters[index]; index += by) if (this.isOnRoute(this.chapters[index])) return index;
  }

  resumeAt(round) {
    const index = this.chapters.findIndex(chapter => isAbout(round, chapter));
    if (index >= 0) this.turnTo(index);
  }

  show(index, step) {
    const chapter = (this.chapter = this.chapters[(this.index = index)]);
    this.isShort = Boolean(this.isShort && chapter.short_route); // whoever opens another chapter has left the short route
    this.player?.pause();
    this.player = this.playerOf(chapter);
    this.figure = h(".figure");
    this.drawHeader();
    const topic = ({ question, answer }, at) => h("li", h("span.number", at + 1), h("h2", prose(question)), h("p", prose(answer)));
    fill(
      this.stage,
      this.player.element,
      chapter.topics.length > 0 && h("ol.topics", chapter.topics.map(topic)),
      chapter.table.length > 0 && this.figure,
      chapter.links.length > 0 && placesToGo(chapter.links, this.addressOf),
      chapter.footnote && h("p.footnote", prose(chapter.footnote)),
    );
    this.player.show(step ?? chapter.opens_at);
    this.arrived();
  }

  drawHeader() {
    const { chapter, index } = this;
    const tab = (each, at) =>
      h(
        `button.${this.isOnRoute(each) ? "" : "aside"}`,
        { "aria-label": `Chapter ${at + 1}: ${each.title}`, title: each.title, "aria-current": at === index && "step", "data-id": `chapter-${at}`, onclick: () => this.turnTo(at) },
        at + 1,
      );
    fill(this.header, this.masthead(), h("h1", chapter.title), h("nav", { "aria-label": "Chapters" }, this.chapters.map(tab)), h("p.intro", prose(chapter.text)));
  }

  /** On to the start of the route's next chapter, or back to the end of the one before. */
  leave(by) {
    const index = this.neighbour(by);
    if (index != null) this.turnTo(index, by > 0 ? null : Infinity);
  }

  turnTo(index, step = null) {
    const asNewPage = index !== this.index;
    this.room?.moved();
    this.show(index, step);
    this.writeAddress({ asNewPage });
    if (NARROW.matches) this.header.scrollIntoView({ block: "nearest" });
  }

  stepped() {
    this.room?.moved();
    this.arrived();
    this.writeAddress();
    if (NARROW.matches && this.player.step > 0) this.uncoverFigure();
  }

  /** On a phone, the figures that answer the question may lie behind the footer. The last of them moves to just above it. */
  uncoverFigure() {
    const last = [...this.figure.querySelectorAll(".asked, .plot")].at(-1);
    if (!last) return;
    last.style.scrollMarginBottom = `calc(${this.footer.offsetHeight}px + 1em)`;
    last.scrollIntoView({ block: "end", behavior: "smooth" });
  }

  writeAddress(how) {
    this.link?.write({ chapter: this.index + 1, step: this.player.step, route: this.isShort ? "short" : null }, how);
  }

  arrived() {
    const { chapter, player, room } = this;
    if (room?.isOpen(chapter) && player.step > chapter.opens_at) {
      // A link, or the way back from the next chapter, has led past an open vote.
      player.pause();
      player.show(chapter.opens_at);
    }
    remember("place", { title: this.chapters[0].title, index: this.index, step: player.step, isShort: this.isShort });
    const hasEnded = player.step === player.lastStep;
    this.pageUps = 0;
    if (chapter.table.length > 0) fill(this.figure, (chapter.plot ? chapterPlot : chapterTable)(chapter.table, hasEnded));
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
    if (leaves) this.leave(by);
    else player.jump(player.step + by);
  }

  /** A number key places a bet. A clicker has none, so there PageUp goes round the choices.
   *  Someone who has gone round twice wants to go back, and the next press does that. The bet stays. */
  pressed(key) {
    const { choices } = this.chapter;
    const isClicker = key === "PageUp" && this.isAsking;
    if (!this.takesBets || (isClicker ? this.hasGoneRound : !choices[key - 1])) return false;
    this.pageUps = isClicker ? this.pageUps + 1 : 0;
    this.bet(isClicker ? ((this.note().bet ?? -1) + 1) % choices.length : key - 1);
    return true;
  }

  get hasGoneRound() { return this.pageUps >= 2 * this.chapter.choices.length && this.neighbour(-1) != null; }

  bet(choice) {
    this.note({ bet: choice, seen: false });
    this.drawFooter();
  }

  drawFooter() {
    const { chapter, player, room } = this;
    const hasEnded = player.step === player.lastStep;
    const rounds = room ? room.roundsOf(chapter) : [];
    const ofRoom = room && [Boolean(room.state), room.problem, room.justClosed === chapter, room.isOpen(chapter), rounds.map(round => [round.state, round.tally])];
    const state = JSON.stringify([this.index, this.note(), hasEnded, this.takesBets, this.isAsking, this.hasGoneRound, this.isShort, ofRoom]);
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
    const hint = takesBets && chapter.choices.length > 0 && h("p.hint", `${this.hasGoneRound ? "PageUp now goes back a chapter" : "PageUp chooses"}, and PageDown goes on.`);
    const link = (text, onclick) => h("button.link", { onclick, "data-id": "skip" }, text);
    const other = takesBets ? link("Skip", betAndPlay(null)) : this.isAsking && link("Ask again", () => this.bet(null));
    return [h(".question", h("h2", prose(chapter.question)), hint), h(".choices", chapter.choices.map(choice), other)];
  }

  answer(votes) {
    const { question, choices, takeaway } = this.chapter;
    const [bet, rights] = [!this.room && choices[this.note().bet], choices.filter(each => each.right)];
    const [right] = rights;
    const sign = !right ? "" : bet?.right ? "✓" : "✕";
    const reply = bet
      ? [h("b", `${sign} You said: ${bet.label}. `), prose(bet.reply)]
      : right && [h("b", `The answer: ${rights.map(each => each.label).join(", or ")}. `), prose(right.reply)];
    return [
      h(".answer", votes && !right && h("h2", prose(question)), reply && h("p.reply", reply), takeaway && h("p.takeaway", prose(takeaway))),
      votes,
      !votes && this.neighbour(1) != null && h("button.button.primary", { onclick: () => this.leave(1), "data-id": "next" }, "Next chapter ›"),
    ];
  }
}
