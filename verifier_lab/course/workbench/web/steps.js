// One step of a level: its goal, the student's work, and what came of the last try.

const TOOLS = {
  analyze_tissue: "Measures the slide.",
  classify_tissue: "Turns a measurement into a label.",
  check_report: "Puts the report and the analyst's files through the five checks.",
};
const TYPING_PAUSE_MS = 350;
const EXAMPLES_OF_A_KIND = 3;
let editorModule;

const textOf = step => work.get(`text/${step.id}`) ?? step.start;
const isSolved = step => work.get(`solved/${step.id}`) !== undefined;
const isStillSolved = step => work.get(`solved/${step.id}`) === textOf(step);

class StepView {
  /** `whenSolved` gives what follows a solved step's message. */
  constructor(step, whenSolved) {
    Object.assign(this, { step, whenSolved });
    this.isCode = ["checks", "measure", "gate"].includes(step.kind);
    this.message = h(".outcome-line", { role: "status" });
    this.found = h(".found");
    this.printed = h("pre.printed", { hidden: true, tabindex: 0, "aria-label": "What your code printed" });
    this.below = h(".below");
    this.hints = h(".hints");
    this.actions = h(".actions");
    const entry = { tools: () => this.toolBoxes(), run: () => this.mistakeBoxes() }[step.kind]?.() ?? this.editorBox();
    const reference = step.table.length > 0 && h("details.reference", { open: true }, h("summary", "What your code can read"), tableOf(step.table));
    const columns = h(
      ".columns",
      h(".doing", h("p.goal", h("b", "Goal: "), prose(step.goal)), entry, this.actions, this.printed, this.hints, reference),
      h(".seeing", this.message, this.found),
    );
    this.element = h(`.step.${step.kind}-step`, step.kind === "run" ? [this.below, columns] : [columns, this.below]);
    this.drawActions();
    this.drawHints();
    this.show(null);
  }

  /** Each time the step comes into view, and when its work was changed elsewhere. Code never runs by itself. */
  open() {
    const text = textOf(this.step);
    if (this.editor && this.editor.text !== text) this.editor.replace(text);
    for (const box of this.element.querySelectorAll(".choices input")) box.checked = text.split(" ").includes(box.value);
    if (this.step.kind === "run" || !this.tried) this.show(this.tried);
    if (["report", "tools"].includes(this.step.kind) && this.tried?.text !== text) this.run();
    this.drawHints();
  }

  edited(text) {
    if (text !== textOf(this.step)) {
      work.set(`text/${this.step.id}`, text);
      if (this.editor) work.set(`undo/${this.step.id}`, JSON.stringify(this.editor.save()));
    }
    this.drawActions();
    clearTimeout(this.typing);
    if (this.step.kind === "report") this.typing = setTimeout(() => this.run(), TYPING_PAUSE_MS);
    if (this.step.kind === "tools") this.run();
  }

  editorBox() {
    const onkeydown = event => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      event.stopPropagation();
      this.run();
    };
    const box = h(".editor", h("pre", textOf(this.step)));
    box.addEventListener("keydown", onkeydown, true);
    editorModule ??= scriptAddress("editor.js").then(address => import(address));
    editorModule.then(({ Editor }) => {
      fill(box);
      const [label, language] = this.isCode ? ["Your code", "python"] : ["Your report", "text"];
      this.editor = new Editor(box, { label, language, onChange: () => this.edited(this.editor.text) });
      const saved = JSON.parse(work.get(`undo/${this.step.id}`) ?? "null");
      this.editor.open({ text: textOf(this.step), earlier: saved ? [] : [this.step.start], saved });
      this.drawActions();
    }, () => {}); // the page's header names the cause
    return box;
  }

  boxes(legend, labels) {
    const onchange = () => this.edited([...list.querySelectorAll(":checked")].map(box => box.value).join(" "));
    const box = ([value, label]) => h("label", h("input", { type: "checkbox", value, onchange }), h("span", label));
    const list = h("fieldset.choices", h("legend", legend), labels.map(box));
    return list;
  }

  toolBoxes() {
    return this.boxes("The verifier's tools", Object.entries(TOOLS).map(([name, what]) => [name, [h("code", name), " ", what]]));
  }

  mistakeBoxes() {
    return this.boxes("It would let these through", this.step.mistakes.map((mistake, index) => [String(index), prose(mistake.label)]));
  }

  drawActions() {
    const button = (label, onclick, more = {}) => h("button.button", { onclick, "data-id": label.replace(/\W/g, ""), ...more }, label);
    const { editor, step } = this;
    this.element?.classList.toggle("outdated", Boolean(this.tried) && this.tried.text !== textOf(step));
    const runs = this.isCode || step.kind === "run";
    const label = step.kind === "run" ? "Check my answer" : "Run";
    fill(
      this.actions,
      runs && h("button.button.primary", { onclick: () => this.run(), "data-id": "run", title: this.isCode && "Ctrl+Enter" }, label),
      this.isCode && this.running && button("Stop", () => this.running?.abort()),
      editor && [
        button("Undo", () => editor.undo(), { disabled: !editor.canUndo }),
        button("Redo", () => editor.redo(), { disabled: !editor.canRedo }),
        button("Start again", () => editor.replace(step.start), { disabled: editor.text === step.start, title: "Undo brings your work back" }),
      ],
    );
  }

  drawHints() {
    const { hints, id } = this.step;
    const shown = Number(work.get(`hints/${id}`)) || 0;
    const next = () => (work.set(`hints/${id}`, String(shown + 1)), this.drawHints());
    fill(
      this.hints,
      hints.slice(0, shown).map((hint, index) => h("p.hint", h("b", `Hint ${index + 1}. `), prose(hint))),
      shown < hints.length && h("button.link", { onclick: next, "data-id": "hint" }, `${shown ? "Another hint" : "Show a hint"} (${hints.length - shown} left)`),
    );
  }

  /** A try that is asked for during another one follows it, with the newest text. */
  async run() {
    if (this.running) return void (this.isAskedAgain = true);
    const { step } = this;
    const text = textOf(step);
    this.running = new AbortController();
    this.element.setAttribute("aria-busy", "true");
    this.drawActions();
    Object.assign(this.printed, { textContent: "", hidden: true });
    const progress = h("progress", { "aria-label": "Cases done" });
    if (this.isCode || !this.tried) fill(this.message, h("p.waiting", pythonIsReady() ? "Running…" : "Python is starting…", progress));
    const listener = {
      signal: this.running.signal,
      onProgress: (value, max) => Object.assign(progress, { max, value }),
      onPrint: words => Object.assign(this.printed, { hidden: false }).append(words),
    };
    const result = step.kind === "run" ? this.judgeTicks(text) : await python.ask({ type: "try", step: step.id, text: text.toWellFormed() }, listener);
    const goesOn = this.isAskedAgain && !this.running.signal.aborted && textOf(step) !== text;
    this.running = this.isAskedAgain = null;
    if (goesOn) return this.run();
    if (result.finding === "solved") {
      work.set(`said/${step.id}`, result.message);
      work.set(`solved/${step.id}`, text);
    }
    this.element.removeAttribute("aria-busy");
    this.show((this.tried = { text, result }));
    this.drawActions();
    if (result.line && textOf(step) === text) this.editor?.markLine(result.line);
    if (this.isCode || step.kind === "run") this.message.scrollIntoView({ block: "nearest" });
  }

  judgeTicks(text) {
    const wrong = this.step.mistakes.filter((mistake, index) => mistake.gets_through !== text.split(" ").includes(String(index)));
    if (!wrong.length) return { finding: "solved", message: "It would let exactly those through." };
    return { finding: "wrong", message: `Not yet. Think again about: **${wrong[0].label}** ${wrong[0].reply}` };
  }

  show(tried) {
    const { step } = this;
    const { text, result } = tried ?? {};
    if (step.kind === "run") fill(this.below, lanesOf({ ...DATA.runs[step.id], ...(!isSolved(step) && { truth: null }) }));
    if (!result) {
      const earlier = isStillSolved(step) && this.solvedLine(work.get(`said/${step.id}`) ?? "");
      fill(this.message, earlier);
      return fill(this.found, this.slides());
    }
    const advice = step.advice[result.finding];
    const line = h(`p.${result.finding === "error" ? "fault" : "not-yet"}`, prose(result.message), advice && [" ", prose(advice)]);
    fill(this.message, result.finding === "solved" ? this.solvedLine(result.message) : line);
    const tiles = tileGroups(result.tiles ?? {}, text, step.kind === "gate");
    fill(this.found, step.kind === "report" && this.slides(), findings(result), this.plot(result, text), step.kind === "gate" && tiles, remarksOf(result));
    if (step.kind === "checks") fill(this.below, tiles, h("details", h("summary", "Look at some slides"), this.slides()));
    else if (step.kind !== "run") fill(this.below, result.board && lanesOf({ ...result.board, picture: DATA.slides[step.slide] }));
  }

  solvedLine(message) {
    return h(".solved-line", h("p", h("b", "✓ Solved. "), prose(`${message} ${this.step.advice.solved ?? ""}`)), this.whenSolved());
  }

  slides() {
    const { slide, look_at: kinds = [] } = this.step;
    if (slide) return h("img.the-slide", { src: DATA.slides[slide], alt: "The slide" });
    const row = ({ title, slides }) => [h("h3", title), h(".examples", slides.slice(0, EXAMPLES_OF_A_KIND).map(id => slidePicture(id, `A slide: ${title}`)))];
    return kinds.map(kind => row(DATA.kinds[kind]));
  }

  plot(result, text) {
    const name = this.step.plot?.name;
    const line = new RegExp(`^(${name}\\s*=\\s*)([-\\d.eE]+)(?=\\s*(#.*)?$)`, "m");
    if (!result.curve?.length || !line.test(text)) return null;
    return limitPlot(result, name, Number(text.match(line)[2]), limit => {
      this.editor.replace(this.editor.text.replace(line, (_, start) => start + limit));
      this.run();
    });
  }
}
