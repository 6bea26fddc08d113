// The guided lesson. Each chapter asks for a prediction, shows a run, and answers the prediction that was made.

function figureTable([headings, ...rows]) {
  const row = cells => h("tr", cells.map(cell => h("td", prose(cell))));
  const table = h("table.figures", h("thead", h("tr", headings.map(heading => h("th", heading)))), h("tbody", rows.map(row)));
  return h(".scrolls", { tabindex: 0, role: "region", "aria-label": "Measured figures" }, table);
}

class Lesson {
  constructor({ chapters }, link, notes) {
    Object.assign(this, { chapters, link, bets: new Map() });
    [this.header, this.stage, this.footer] = [h("header"), h(".scene"), h(".prompt", { "aria-live": "polite" })];
    this.element = h(".lesson", this.header, this.stage, this.footer);
    // Coming back from another page of the app, the address is bare: carry on where the lesson was left.
    const left = !link?.read().has("chapter") && window.verifierLabLesson;
    const index = left ? Math.min(left.index, chapters.length - 1) : numberFromLink(link, "chapter", 1, chapters.length, 1, notes) - 1;
    const { board, opens_at } = chapters[index];
    const step = left ? left.step : board && numberFromLink(link, "step", 0, new Player(board).lastStep, opens_at, notes);
    this.open = () => {
      this.show(index, step);
      if (left) this.stepped();
    };
  }

  show(index, step) {
    const chapter = (this.chapter = this.chapters[(this.index = index)]);
    this.player?.pause();
    this.player = chapter.board && new Player(chapter.board, { onStep: () => this.stepped(), onEdge: by => this.turn(by) });
    const tab = ({ title }, at) =>
      h("button", { "aria-label": `Chapter ${at + 1}: ${title}`, title, "aria-current": at === index && "step", "data-id": `chapter-${at}`, onclick: () => this.turn(at - index, true) }, at + 1);
    fill(this.header, h("h1", chapter.title), h("nav", { "aria-label": "Chapters" }, this.chapters.map(tab)), h("p.intro", prose(chapter.text)));
    const topic = ({ question, answer }, at) => h("li", h("span.number", at + 1), h("h2", prose(question)), h("p", prose(answer)));
    fill(this.stage, this.player?.element, chapter.topics.length > 0 && h("ol.topics", chapter.topics.map(topic)), chapter.table.length > 0 && figureTable(chapter.table));
    this.player?.show(step ?? chapter.opens_at);
    this.drawFooter();
    window.verifierLabLesson = { index, step: this.player?.step };
  }

  turn(by, fromStart = by > 0) {
    if (!this.chapters[this.index + by]) return;
    this.show(this.index + by, fromStart ? null : Infinity);
    this.stepped();
    if (NARROW.matches) this.header.scrollIntoView({ block: "nearest" });
  }

  stepped() {
    this.drawFooter();
    window.verifierLabLesson.step = this.player?.step;
    this.link?.write({ chapter: this.index + 1, step: this.player?.step });
  }

  next() { this.player ? this.player.next() : this.turn(1); }
  back() { !this.player || (this.index > 0 && this.player.step === this.chapter.opens_at) ? this.turn(-1) : this.player.back(); }
  first() { this.player?.first(); }
  last() { this.player?.last(); }

  /** The number keys place a bet. */
  pressed(key) {
    const open = this.player && this.player.step < this.player.lastStep && this.chapter.choices[key - 1];
    if (open) this.bet(key - 1, false);
    return Boolean(open);
  }

  bet(choice, thenPlay) {
    this.bets.set(this.index, choice);
    if (thenPlay) this.player.play();
    else this.drawFooter();
  }

  drawFooter() {
    const { chapter, player } = this;
    const state = `${this.index} ${this.bets.get(this.index)} ${!player || player.step === player.lastStep}`;
    if (state === this.footerState) return; // or a screen reader would read the question at every step
    this.footerState = state;
    const bet = chapter.choices[this.bets.get(this.index)];
    if (player && player.step < player.lastStep) {
      const choice = (each, at) =>
        h("button.button.choice", { "aria-pressed": String(each === bet), onclick: () => this.bet(at, true), "data-id": `choice-${at}` }, h("kbd", at + 1), each.label);
      const skip = h("button.link", { onclick: () => this.bet(null, true), "data-id": "skip" }, "Skip");
      fill(this.footer, h("h2", prose(chapter.question)), h(".choices", chapter.choices.map(choice), skip));
      return;
    }
    const right = chapter.choices.find(each => each.right);
    const reply = bet
      ? [h(`b.${bet.right ? "good" : "bad"}`, `${bet.right ? "✓" : "✕"} You said: ${bet.label}. `), prose(bet.reply)]
      : right && [h("b", `The answer: ${right.label}. `), prose(right.reply)];
    fill(
      this.footer,
      h(".answer", reply && h("p.reply", reply), chapter.takeaway && h("p.takeaway", prose(chapter.takeaway))),
      this.chapters[this.index + 1] && h("button.button.primary", { onclick: () => this.turn(1), "data-id": "next" }, "Next chapter ›"),
    );
  }
}
