// The guided lesson. Each chapter asks for a prediction, shows a run, and answers the prediction that was made.

function figureTable([headings, ...rows]) {
  const row = cells => h("tr", cells.map((cell, at) => h("td", { "data-heading": headings[at] }, prose(cell))));
  return h("table.figures", h("thead", h("tr", headings.map(heading => h("th", heading)))), h("tbody", rows.map(row)));
}

/** A chapter with no run has one step if it asks nothing, and two if it does. */
class NoRun {
  constructor(chapter, onStep) {
    Object.assign(this, { onStep, lastStep: Number(chapter.choices.length > 0) });
  }
  show(step) { this.step = clamp(step, 0, this.lastStep); }
  jump(step) { this.show(step); this.onStep(); }
  play() { this.jump(this.lastStep); }
  pause() {}
}

class Lesson {
  constructor({ chapters }, link, notes, leads) {
    Object.assign(this, { chapters, link });
    [this.header, this.stage, this.footer] = [h("header"), h(".scene"), h(".prompt", { "aria-live": "polite" })];
    this.element = h(".lesson", this.header, this.stage, this.footer);
    this.room = leads && new Room(this.element, () => this.drawFooter());
    const linked = notes => {
      const index = numberFromLink(link, "chapter", 1, chapters.length, 1, notes) - 1;
      return { index, step: numberFromLink(link, "step", 0, this.playerOf(chapters[index]).lastStep, chapters[index].opens_at, notes) };
    };
    // Coming back from another page of the app, the address is bare: carry on where the lesson was left.
    const left = !link?.read().has("chapter") && window.verifierLabLesson?.title === chapters[0].title && window.verifierLabLesson;
    const { index, step } = left || linked(notes);
    const page = location.pathname;
    this.open = () => {
      this.show(Math.min(index, chapters.length - 1), step);
      if (left) this.stepped();
      if (leads) this.room.connect();
      addEventListener("popstate", () => link && this.element.isConnected && location.pathname === page && this.show(...Object.values(linked([]))));
    };
  }

  playerOf(chapter) {
    const onStep = () => this.stepped();
    return chapter.board ? new Player(chapter.board, { onStep, onEdge: by => this.turn(by), large: true, evidenceAt: chapter.evidence_at }) : new NoRun(chapter, onStep);
  }

  show(index, step) {
    const chapter = (this.chapter = this.chapters[(this.index = index)]);
    this.player?.pause();
    this.player = this.playerOf(chapter);
    const tab = ({ title }, at) =>
      h("button", { "aria-label": `Chapter ${at + 1}: ${title}`, title, "aria-current": at === index && "step", "data-id": `chapter-${at}`, onclick: () => this.turn(at - index, true) }, at + 1);
    fill(this.header, h("h1", chapter.title), h("nav", { "aria-label": "Chapters" }, this.chapters.map(tab)), h("p.intro", prose(chapter.text)));
    const topic = ({ question, answer }, at) => h("li", h("span.number", at + 1), h("h2", prose(question)), h("p", prose(answer)));
    fill(this.stage, this.player.element, chapter.topics.length > 0 && h("ol.topics", chapter.topics.map(topic)), chapter.table.length > 0 && figureTable(chapter.table));
    this.player.show(step ?? chapter.opens_at);
    this.arrived();
  }

  turn(by, fromStart = by > 0) {
    if (!this.chapters[this.index + by]) return;
    this.show(this.index + by, fromStart ? null : Infinity);
    this.link?.write({ chapter: this.index + 1, step: this.player.step }, { asNewPage: by !== 0 });
    if (NARROW.matches) this.header.scrollIntoView({ block: "nearest" });
  }

  stepped() {
    this.arrived();
    this.link?.write({ chapter: this.index + 1, step: this.player.step });
  }

  arrived() {
    const { chapter, player, room } = this;
    window.verifierLabLesson = { title: this.chapters[0].title, index: this.index, step: player.step };
    if (player.step > chapter.opens_at) this.note({ seen: true });
    const last = room && room.roundsOf(chapter).at(-1);
    if (last && player.step === player.lastStep && last.state !== "revealed") room.order("reveal", chapter);
    else if (last?.state === "open" && player.step > chapter.opens_at) room.order("close", chapter);
    this.drawFooter();
  }

  /** This chapter's `bet`, and whether its run has been `seen`. After that, a bet would be no prediction. */
  note(changes) {
    const name = `${this.chapter.title}\n${this.chapter.question}`;
    return changes ? remember(name, { ...remembered(name), ...changes }) : (remembered(name) ?? {});
  }

  get isAsking() { return this.chapter.choices.length > 0 && this.player.step === this.chapter.opens_at && this.player.step < this.player.lastStep; }
  get takesBets() { return !this.room && this.chapter.choices.length > 0 && this.player.step <= this.chapter.opens_at && !this.note().seen; }

  inTurn(press) { this.room ? this.room.inTurn(press) : press(); }
  next() { this.inTurn(() => this.move(1)); }
  back() { this.inTurn(() => this.move(-1)); }
  first() { this.inTurn(() => this.player.jump(0)); }
  last() { this.inTurn(() => this.player.jump(this.player.lastStep)); }

  move(by) {
    const { chapter, player, room } = this;
    const action = room && this.isAsking && room.actionOf(by, chapter);
    const leaves = by > 0 ? player.step === player.lastStep : player.step === 0 || (this.index > 0 && player.step === chapter.opens_at);
    if (action) room.order(action, chapter);
    else if (leaves) this.turn(by);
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
    this.note({ bet: choice });
    this.drawFooter();
  }

  drawFooter() {
    const { chapter, player, room } = this;
    const hasEnded = player.step === player.lastStep;
    const rounds = room ? room.roundsOf(chapter) : [];
    const ofRoom = room && [Boolean(room.state), room.problem, this.isAsking, rounds.map(round => [round.state, round.tally])];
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
    const again = () => {
      this.note({ bet: null, seen: false });
      this.drawFooter();
    };
    const choice = (each, at) =>
      h("button.button.choice", { "aria-pressed": String(at === this.note().bet), disabled: !takesBets, onclick: betAndPlay(at), "data-id": `choice-${at}` }, h("kbd", at + 1), each.label);
    const hint = takesBets && chapter.choices.length > 0 && h("p.hint", "PageUp chooses, and PageDown goes on.");
    const link = (text, onclick) => h("button.link", { onclick, "data-id": "skip" }, text);
    const other = takesBets ? link("Skip", betAndPlay(null)) : this.isAsking && link("Ask again", again);
    return [h(".question", h("h2", prose(chapter.question)), hint), h(".choices", chapter.choices.map(choice), other)];
  }

  answer(votes) {
    const { choices, takeaway } = this.chapter;
    const [bet, right] = [!this.room && choices[this.note().bet], choices.find(each => each.right)];
    const mark = !right ? "" : bet?.right ? "good" : "bad";
    const reply = bet
      ? [h(`b.${mark}`, `${SIGNS[mark] ?? ""} You said: ${bet.label}. `), prose(bet.reply)]
      : right && [h("b", `The answer: ${right.label}. `), prose(right.reply)];
    return [
      h(".answer", reply && h("p.reply", reply), takeaway && h("p.takeaway", prose(takeaway))),
      votes,
      !votes && this.chapters[this.index + 1] && h("button.button.primary", { onclick: () => this.turn(1), "data-id": "next" }, "Next chapter ›"),
    ];
  }
}
