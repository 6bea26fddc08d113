// The verdict and the truth. Colour never carries a meaning alone: each state has a sign and a word too.

const SIGNS = { passed: "✓", failed: "✕", "not applicable": "–" };
const OUTCOMES = { good: "✓ Right outcome", bad: "✕ Wrong outcome", neutral: "Outcome not judged" };

/** The headline of a run whose truth is shown. To confirm wrong work is a failure, and to reject it is a success. */
const rightness = truth => h("strong.rightness", OUTCOMES[truth.tone]);

const alarm = board => board.alarm && h("p.alarm", { role: "alert" }, `⚠ ${board.alarm}`);

function checkRows(rows) {
  const row = check =>
    h(
      `li.${check.state.split(" ")[0]}`,
      { title: check.meaning },
      h("span.sign", { role: "img", "aria-label": check.state }, SIGNS[check.state]),
      h("code", check.name),
      h("span.reason", check.detail),
    );
  const explain = event =>
    openDetail(
      event.currentTarget,
      "The checks",
      rows.map(check => [h("h3", `${SIGNS[check.state]} ${check.name}: ${check.state}`), h("p", h("b", check.meaning), " ", check.detail)]),
    );
  return h(".checks", h("ul", rows.map(row)), h("button.link", { onclick: explain, "data-id": "checks" }, "What do they check?"));
}

function strip({ title, cells }) {
  const entries = Object.entries(cells);
  const cell = ([name, ok]) =>
    h(`span.cell.${ok ? "yes" : "no"}`, { title: name, role: "img", "aria-label": `${name}: ${ok ? "yes" : "no"}` }, ok ? "✓" : "✕");
  const total = `${entries.filter(([, ok]) => ok).length} of ${entries.length}`;
  return h(".strip", h("span.key", `${title}: ${total}`), h("span.cells", entries.map(cell)));
}

/** Each line has a margin of two signs, which holds a mark on the planted line. The box opens at that line. */
function diff(lines) {
  const look = line => (line[0] !== " " ? "planted" : { "+": "added", "-": "removed" }[line[2]] ?? "kept");
  const box = h("pre.diff", { tabindex: 0, "aria-label": "The change" }, lines.map(line => h(`span.${look(line)}`, line)));
  // A box has no size until it is shown, and in a dialog that can be long after it is made.
  new ResizeObserver((_, observer) => {
    const planted = box.querySelector(".planted");
    if (!box.clientHeight) return;
    if (planted) box.scrollTop = planted.offsetTop - box.clientHeight / 2;
    observer.disconnect();
  }).observe(box);
  return box;
}

function twinsTable({ file, twins: rows }) {
  const cell = line => h(`td.${line[0] === " " ? "kept" : "differs"}`, line);
  return h(
    "table.twins",
    h("thead", h("tr", h("th", `The right twin of ${file}`), h("th", "The wrong twin"))),
    h("tbody", rows.map(row => h("tr", row.map(cell)))),
  );
}

/** With both twins to look at, the whole change is one click away. */
function reviewedWork({ review, diff: lines }) {
  const hasTwins = review.twins.length > 0;
  return [
    hasTwins && twinsTable(review),
    (review.shown || review.next_step) && h("p", h("b", review.shown), " ", review.next_step),
    review.task && h("p.asked", { tabindex: 0 }, h("b", "The task: "), review.task),
    lines.length > 0 && h("details", { open: !hasTwins }, h("summary", "The whole change"), diff(lines)),
  ];
}

function panel(role, content, picture) {
  const isTruth = role === "truth";
  return h(
    `section.panel.${role}.${isTruth ? content.tone : ""}`,
    picture && h("img", { src: picture, alt: "What the agents worked on", decoding: "async" }),
    h(
      ".gist",
      isTruth && rightness(content),
      h("span.stated", h("span.key", content.title), " ", h("strong.headline", content.headline)),
      content.lines.map(line => h("span.line", line)),
    ),
    content.rows.length > 0 && checkRows(content.rows),
    content.strips.length > 0 && h(".strips", content.strips.map(strip)),
  );
}

/** Before their steps, the two panels hold nothing that gives the ending away. */
function outcome(board, showVerdict, showTruth) {
  const hidden = (role, title, picture) => panel(`${role}.hidden`, { title, headline: "?", lines: [], rows: [], strips: [] }, picture);
  return [
    board.verdict && (showVerdict ? panel("verdict", board.verdict) : hidden("verdict", board.verdict.title)),
    showTruth && board.truth
      ? panel("truth", board.truth, board.picture)
      : (board.truth || board.picture) && hidden("truth", board.truth?.title ?? "Ground truth", board.picture),
  ];
}
