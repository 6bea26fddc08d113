// The lanes at one step. Only a few lanes and cards are drawn at once, so a step costs the same in a run of any size.

const LANES_SHOWN = 5; // below the main lane
const ROW = 3; // cards
const UNFOLDED = 30;

/** How many of a lane's cards have appeared by this step. */
function shownBy(items, step) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].step <= step) low = middle + 1;
    else high = middle;
  }
  return low;
}

function callCount(lane, shown) {
  const noun = lane.is_code ? "call" : "tool call";
  const made = lane.all_calls == null ? count(shown, noun) : `${shown.toLocaleString("en")} of ${count(lane.all_calls, noun)}`;
  return [(shown || !lane.absent) && made, lane.absent].filter(Boolean).join("; ");
}

/** What a fold hides that went wrong. */
function troubleIn(lane, from, to) {
  lane.troubleBy ??= lane.items.reduce((totals, item) => (totals.push(totals.at(-1) + Boolean(item.trouble)), totals), [0]);
  const errors = lane.troubleBy[to] - lane.troubleBy[from];
  return errors ? `, ✕ ${count(errors, "error")}` : "";
}

class Lanes {
  constructor(board) {
    this.board = board;
    this.rows = h(board.lanes.length <= 3 && board.key_fields.length ? ".rows.roomy" : ".rows");
    this.svg = document.createElementNS(SVG, "svg");
    this.svg.setAttribute("aria-hidden", "true");
    this.element = h(".lanes", this.rows, this.svg);
    // A lesson's run must fit one screen; someone's own trace may as well use the page.
    this.folded = board.key_fields.length ? ROW : ROW * Math.max(1, Math.floor(6 / board.lanes.length));
    this.unfolded = new Set();
    this.drawn = new Map(); // a step changes one or two lanes, and the others stay as they are
    this.steps = [null]; // step number to its card and lane
    this.startedAt = board.lanes.map((lane, index) => (index && !lane.is_code ? (lane.items[0]?.step ?? Infinity) : 0));
    this.callsBy = board.lanes.map((lane, index) => {
      let calls = 0;
      const totals = lane.items.map(item => {
        this.steps[item.step] = { item, lane: index };
        if (item.to != null) this.startedAt[item.to] = item.step;
        return (calls += isCall(item));
      });
      return [0, ...totals];
    });
    new ResizeObserver(() => drawArrows(this.svg, this.element, board, this.step)).observe(this.element);
  }

  show(step) {
    this.step = step;
    this.cardOffsets = new Map();
    const now = this.steps[step];
    // The page follows the lane at work, except that a finished run opens on its first lanes.
    const opening = !this.firstLane && step >= this.steps.length - 1 && !this.board.running;
    const near = (!opening && (now?.lane || now?.item.to)) || this.firstLane || 1;
    this.firstLane = 1 + Math.floor((near - 1) / LANES_SHOWN) * LANES_SHOWN;
    this.draw();
  }

  draw() {
    const total = this.board.lanes.length;
    const last = Math.min(total, this.firstLane + LANES_SHOWN);
    const shown = [0, ...Array.from({ length: Math.max(0, last - this.firstLane) }, (_, index) => this.firstLane + index)];
    for (const index of this.drawn.keys()) if (!shown.includes(index)) this.drawn.delete(index);
    const turn = by => () => {
      this.firstLane += by * LANES_SHOWN;
      this.draw();
    };
    fill(
      this.rows,
      shown.map(index => [this.repeatBanner(index), this.lane(index)]),
      total - 1 > LANES_SHOWN &&
        h(
          ".pager",
          h("button.button", { onclick: turn(-1), disabled: this.firstLane === 1, "data-id": "lanes-up" }, "Earlier lanes"),
          `Subagent lanes ${this.firstLane} to ${last - 1} of ${(total - 1).toLocaleString("en")}`,
          h("button.button", { onclick: turn(1), disabled: last === total, "data-id": "lanes-down" }, "Later lanes"),
        ),
    );
    drawArrows(this.svg, this.element, this.board, this.step);
  }

  /** Whether this lane has by now been seen to make all the calls of an earlier one. */
  repeats(index) {
    const done = each => this.callsBy[each][shownBy(this.board.lanes[each].items, this.step)] === this.callsBy[each].at(-1);
    const original = this.board.lanes[index].repeats;
    return original != null && done(index) && done(original);
  }

  repeatBanner(index) {
    const { name, repeats, repeats_how } = this.board.lanes[index];
    const alike = this.board.lanes[index - 1]?.repeats === repeats; // one banner serves a row of copies
    if (!this.repeats(index) || (alike && this.repeats(index - 1))) return null;
    const calls = this.callsBy[index].at(-1);
    const original = this.board.lanes[repeats].name;
    const same = `= Same ${calls === 1 ? "call" : `${calls} calls`}`;
    return h(
      "p.repeat",
      h("b", { arguments: `${same}, same arguments`, calls: `${same}, spelled another way` }[repeats_how] ?? "= Nothing new"),
      original === name ? ` each ${name} repeats the first` : ` ${name} repeated ${original}`,
    );
  }

  lane(index) {
    const { board, step } = this;
    const lane = board.lanes[index];
    const seen = shownBy(lane.items, step);
    const end = seen - (this.cardOffsets.get(index) ?? 0);
    const room = this.unfolded.has(index) ? UNFOLDED : this.folded;
    const start = Math.max(0, end - room);
    const copied = board.lanes.slice(this.firstLane, this.firstLane + LANES_SHOWN).some((other, at) => other.repeats === index && other.repeats_how && this.repeats(this.firstLane + at));
    const waiting = step < this.startedAt[index];
    const current = lane.items[seen - 1]?.step === step;
    const state = [start, end, seen, room, copied, waiting, current].join();
    if (this.drawn.get(index)?.state === state) return this.drawn.get(index).element;
    const cards = lane.items.slice(start, end).map(item => {
      const same = item.kind === "call" && (item.same_as != null || copied);
      const element = card(item, board, lane.name, same && "same", item.step === step && "current");
      if (item.same_as != null) element.firstChild.append(h("span.badge.same", `= same as ${board.lanes[item.same_as].name}`));
      if (item.to != null) element.dataset.to = item.to;
      return element;
    });
    const move = (by, text) => {
      const onclick = () => {
        if (this.unfolded.has(index)) this.cardOffsets.set(index, clamp(seen - end + by * room, 0, seen - room));
        else this.unfolded.add(index);
        this.draw();
      };
      return h("button.link", { onclick, "data-id": `cards-${index}-${by}` }, text);
    };
    const fold = () => {
      this.unfolded.delete(index);
      this.cardOffsets.delete(index);
      this.draw();
    };
    const label = h(
      ".label",
      h("strong", lane.name),
      lane.task && h("span.task", { title: lane.task }, lane.task),
      h("span.count", waiting ? "not started" : callCount(lane, this.callsBy[index][seen])),
      lane.is_code && h("span.badge", "code, no model"),
      lane.played_by && h(`span.badge.${lane.played_by}`, lane.played_by),
      lane.depth > 1 && h("span.key", `↳ inside ${board.lanes[lane.parent]?.name ?? "another"}`),
      start > 0 && move(1, `‹ ${start.toLocaleString("en")} earlier${troubleIn(lane, 0, start)}`),
      this.unfolded.has(index) && h("button.link", { onclick: fold, "data-id": `cards-${index}-1` }, "show fewer"),
      end < seen && move(-1, `${(seen - end).toLocaleString("en")} later${troubleIn(lane, end, seen)} ›`),
    );
    const kind = lane.is_code ? "code" : index ? `hue${(index - 1) % 3}` : "main";
    const style = `--depth: ${clamp((lane.depth ?? 0) - 1, 0, 6)}`;
    const element = h(`section.lane.${kind}.${waiting ? "waiting" : ""}`, { "data-lane": index, "data-agent": lane.name, style }, label, h(".cards", cards));
    this.drawn.set(index, { state, element });
    return element;
  }
}
