// A run that can be played, paused, stepped and scrubbed. Its last two steps reveal the verdict and the truth.

// Playing shows each step for about as long as it takes to read, at the pace of a film's subtitles.
const PLAY_MS = { least: 2500, perCharacter: 60, most: 12_000 };
const NARROW = matchMedia("(max-width: 46em)"); // the lanes are stacked, and longer than the screen

class Player {
  /** `onStep` hears of every move; `onEdge` of a step off either end. A `large` run has a spotlight,
   *  which at the end goes back to the step `evidenceAt`. A step that `mustWait` is not shown. */
  constructor(board, { onStep, onEdge, mustWait, large, evidenceAt } = {}) {
    Object.assign(this, { board, onStep, onEdge, mustWait, evidenceAt });
    this.lanes = new Lanes(board);
    const cards = this.lanes.steps.length - 1;
    this.verdictStep = cards + Boolean(board.verdict);
    this.lastStep = this.verdictStep + Boolean(board.truth);

    const button = (label, text, action) => h("button.button.icon", { "aria-label": label, title: label, onclick: action }, text);
    this.playButton = h("button.button.play", { onclick: () => (this.timer ? this.pause() : this.play()) }, "Play");
    this.slider = h("input", { type: "range", min: 0, max: this.lastStep, "aria-label": "Step", oninput: () => this.jump(Number(this.slider.value)) });
    this.counter = h("span.counter");
    this.caption = h("span.caption", { "aria-live": "polite" });
    this.outcome = h(".outcome");
    this.remarks = h(".remarks");
    this.work = h(".reviewed");
    this.spot = large && h(".spot");
    const controls = [button("Step back", "‹", () => this.back()), this.playButton, button("Step forward", "›", () => this.next()), this.slider, this.counter];
    this.element = h(
      ".board",
      h(".bar", h(".about", h("span.source", board.source), h("span.title", [board.title, ...board.figures].filter(Boolean).join(" · "))), h(".controls", board.running ? h("span.running", "Running…") : controls)),
      outlineNotice(board),
      board.fault && h("p.fault", { role: "alert" }, h("b", board.fault.cause), " ", prose(board.fault.next_step)),
      this.remarks,
      h(".stage", this.lanes.element, large ? h(".side-of", this.spot, this.outcome) : this.outcome),
      this.work,
      board.reviews.length > 0 && auditSection(board.reviews),
      this.caption,
    );
  }

  show(step) {
    const { board } = this;
    this.step = clamp(step, 0, this.lastStep);
    const now = this.lanes.steps[this.step];
    this.caption.textContent = now ? describe(now.item, board, board.lanes[now.lane].name) : this.endingInWords();
    this.slider.value = this.step;
    this.counter.textContent = `${this.step.toLocaleString("en")}/${this.lastStep.toLocaleString("en")}`;
    const revealed = [this.step >= this.verdictStep, this.step === this.lastStep];
    if (String(revealed) !== this.revealed) {
      this.revealed = String(revealed);
      fill(this.outcome, outcome(board, ...revealed));
      fill(this.work, revealed[1] && board.truth?.review && reviewedWork(board.truth));
      fill(this.remarks, revealed[0] && [alarm(board), board.remarks.map(note)]);
    }
    this.lanes.show(this.step);
    const lit = now ?? (revealed[1] && this.lanes.steps[this.evidenceAt]);
    if (this.spot) fill(this.spot, lit ? spotlight(lit.item, board, board.lanes[lit.lane].name) : revealed[1] && repeatedCalls(board));
  }

  endingInWords() {
    const { verdict, truth } = this.board;
    if (verdict && this.step === this.verdictStep) return `${verdict.title}: ${verdict.headline}`;
    return truth && this.step === this.lastStep ? `${OUTCOMES[truth.tone]}. ${truth.title}: ${truth.headline}` : "";
  }

  go(step) {
    if (this.mustWait?.(step)) {
      this.slider.value = this.step;
      return;
    }
    this.show(step);
    this.onStep?.(this.step);
    const latest = NARROW.matches && [...this.element.querySelectorAll(".card.current, .panel:not(.hidden)")].at(-1);
    if (latest) (this.spot?.parentElement ?? latest).scrollIntoView({ block: "center", behavior: "smooth" });
  }

  jump(step) {
    this.pause();
    this.go(step);
  }

  move(by) {
    const beyond = this.step + by < 0 || this.step + by > this.lastStep;
    this.pause();
    if (beyond) this.onEdge?.(by);
    else this.go(this.step + by);
  }

  next() { this.move(1); }
  back() { this.move(-1); }
  first() { this.jump(0); }
  last() { this.jump(this.lastStep); }

  play() {
    this.pause();
    const step = this.step === this.lastStep ? 0 : this.step + 1;
    this.go(step);
    if (this.step !== step || step === this.lastStep) return;
    this.playButton.textContent = "Pause";
    this.timer = setTimeout(() => (this.element.isConnected ? this.play() : this.pause()), this.readingTime());
  }

  readingTime() {
    const shown = this.lanes.steps[this.step] ? this.spot || this.element.querySelector(".card.current") : this.outcome;
    if (!shown) return PLAY_MS.least;
    const smallPrint = [...shown.querySelectorAll("p.small")].reduce((total, each) => total + each.innerText.length, 0);
    return clamp((shown.innerText.length - smallPrint) * PLAY_MS.perCharacter, PLAY_MS.least, PLAY_MS.most);
  }

  pause() {
    clearTimeout(this.timer);
    this.timer = null;
    this.playButton.textContent = "Play";
  }
}

/** A run on its own opens finished, unless the link names a step. */
function runView(board, link, notes) {
  const player = new Player(board, { onStep: step => link?.write({ step: step === player.lastStep ? null : step }) });
  const step = board.running ? player.lastStep : numberFromLink(link, "step", 0, player.lastStep, player.lastStep, notes);
  player.open = () => player.show(step);
  return player;
}
