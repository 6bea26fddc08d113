// Two runs side by side, and two definitions side by side.

const PAIRS_SHOWN = 60;

function differenceView({ titles, lines }) {
  const cell = (text, changed, sign) =>
    h(`td.${changed && text ? (sign === "−" ? "removed" : "added") : ""}`, h("span.sign", changed && text ? sign : ""), h("span", text ?? ""));
  const row = ({ left, right }) => h("tr", cell(left, left !== right, "−"), cell(right, left !== right, "+"));
  const rows = lines.filter(line => line.left || line.right).map(row);
  return { element: h("table.difference", h("thead", h("tr", titles.map(title => h("th", title)))), h("tbody", rows)) };
}

function comparisonView({ sides, looked_at, identical, lanes, definitions }) {
  const head = (side, index) =>
    h(
      `section.panel.side.${side.truth?.tone ?? "neutral"}`,
      h("span.title", side.title),
      h(
        ".ending",
        side.truth && rightness(side.truth),
        side.verdict && h("span.stated", h("span.key", side.verdict.title), " ", h("strong.headline", side.verdict.headline)),
        side.truth && h("span.line", `${side.truth.title}: ${side.truth.headline}. ${side.truth.lines.at(-1) ?? ""}`),
      ),
      outlineNotice(side),
      alarm(side),
      looked_at[index] && h("p.looked", looked_at[index]),
      side.fault && h("p.fault", side.fault.cause),
      side.remarks.map(note),
      h("span.source", side.source),
    );
  const all = lanes.flatMap(lane => lane.pairs.map(pair => ({ lane, pair })));
  const parting = all.findIndex(({ pair }) => pair.parts_here);
  const body = h(".pairs");
  const draw = start => {
    const page = all.slice(start, start + PAIRS_SHOWN);
    const half = (item, index, lane) => (item ? card(item, sides[index], lane.name) : h("span.absent", "no such step"));
    const row = ({ lane, pair }, at) => [
      pair.parts_here && h("p.parting", "The runs part here"),
      h(
        `.pair.${pair.same ? "alike" : "unlike"}.${page[at - 1]?.lane === lane ? "" : "opening"}`,
        h("strong.who", page[at - 1]?.lane !== lane && lane.name),
        half(pair.left, 0, lane),
        h("span.match", { role: "img", "aria-label": pair.same ? "same" : "different" }, pair.same ? "=" : "≠"),
        half(pair.right, 1, lane),
      ),
    ];
    const turn = (text, to) => h("button.button", { onclick: () => draw(to), disabled: to < 0 || to >= all.length, "data-id": text }, text);
    fill(
      body,
      identical && note("The two runs made the same calls, with the same results."),
      page.map(row),
      all.length > PAIRS_SHOWN &&
        h(".pager", turn("Earlier", start - PAIRS_SHOWN), `Steps ${start + 1} to ${start + page.length} of ${all.length}`, turn("Later", start + PAIRS_SHOWN)),
    );
  };
  draw(Math.floor(Math.max(parting, 0) / PAIRS_SHOWN) * PAIRS_SHOWN);
  const differences = definitions.length > 0 && [h("h2", "How the definitions differ"), definitions.map(each => differenceView(each).element)];
  return { element: h(".comparison", h(".heads", sides.map(head)), body, differences) };
}
