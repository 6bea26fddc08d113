// Drawing what Python answered. playing/result.py has the fields.

const FIRST_TILES = 6;
let pictures;

function slidePicture(id, alt) {
  const image = h("img", { alt, width: 224, height: 224 });
  pictureOf(id).then(address => (image.src = address), () => {});
  return image;
}

const pictureOf = async id => (await (pictures ??= embedded("pictures").then(JSON.parse)))[id];

function tableOf([headings, ...rows]) {
  const table = h("table", h("thead", h("tr", headings.map(text => h("th", prose(text))))), h("tbody", rows.map(row => h("tr", row.map(text => h("td", prose(text)))))));
  return h(".sheet", table);
}

/** A finished run. It takes no keys, which here belong to the editor and to scrolling. */
function lanesOf(board) {
  const player = new Player(board);
  queueMicrotask(() => player.show(player.lastStep)); // once it is in the page, where its arrows can be placed
  return h(".lab.run-lanes", player.element);
}

function wordsRead(words) {
  const piece = ([text, kind]) => (kind ? h("mark", text, h("small", kind)) : h("span.unread", text));
  return h(".words-read", h("p.key", "The checks read the marked words. No rule read the ", h("span.unread", "underlined"), " ones."), h("p.as-read", words.map(piece)));
}

function checkList(rows) {
  const sign = { passed: "✓", failed: "✕", "not applicable": "–" };
  const row = check =>
    h(`li.${check.state.split(" ")[0]}`, h("b", { role: "img", "aria-label": check.state }, sign[check.state]), h("div", h("code", check.name), " ", h("span.key", check.meaning), h("p", check.detail)));
  return h("ul.gate-checks", rows.map(row));
}

function figureTable(figures) {
  const hasGoals = figures.some(figure => figure.most !== null);
  const goal = ({ count, most }) => (most === null ? h("td") : h(`td.${count <= most ? "met" : "unmet"}`, `${count <= most ? "✓" : "✕"} at most ${most}`));
  const row = figure => h("tr", h("th", { scope: "row" }, figure.title), h("td", h("b", String(figure.count)), ` of ${figure.of}`), h("td", String(figure.usual)), hasGoals && goal(figure));
  return h(".sheet", h("table.figures", h("thead", h("tr", h("td"), h("th", "Yours"), h("th", "v2 alone"), hasGoals && h("th", "Goal"))), h("tbody", figures.map(row))));
}

/** `text` is the code that gave these results, which may since have been edited. */
function tileGroups(groups, text, isGate) {
  const open = async (event, tile) => {
    const body = h("div", h("p", "Running this case…"));
    openDetail(document.getElementById("page"), tile.title, body).classList.add("wide");
    const reply = await python.ask({ type: "open", text, case: tile.case, is_gate: isGate });
    const picture = !isGate && h(".opened-slide", slidePicture(tile.case, "The slide"), h("p", tile.reason));
    fill(body, picture, reply.board ? lanesOf(reply.board) : h("p.fault", reply.message));
  };
  const tileButton = tile =>
    isGate
      ? h(`button.fault-row.${tile.is_right ? "met" : "unmet"}`, { onclick: event => open(event, tile) }, h("b", `${tile.is_right ? "✓" : "✕"} ${tile.title}`), h("span", tile.reason))
      : h("button.tile", { onclick: event => open(event, tile) }, slidePicture(tile.case, ""), h("b", tile.title), h("span", tile.reason));
  const group = ([heading, tiles]) => {
    const list = h(isGate ? ".fault-rows" : ".tiles", tiles.slice(0, FIRST_TILES).map(tileButton));
    const more = h("button.link", { onclick: () => (list.append(...tiles.slice(FIRST_TILES).map(tileButton)), more.remove()) }, `Show all ${tiles.length}`);
    return tiles.length > 0 && h("section.tile-group", h("h3", heading, h("span.key", " Click one to see its run.")), list, tiles.length > FIRST_TILES && more);
  };
  return Object.entries(groups).map(group);
}

/** All of a result but its message, its plot and its lanes. */
function findings(result) {
  return [
    result.table?.length > 0 && tableOf(result.table),
    result.words?.length > 0 && wordsRead(result.words),
    result.checks?.length > 0 && checkList(result.checks),
    result.figures?.length > 0 && figureTable(result.figures),
  ];
}

const remarksOf = result => (result.remarks ?? []).map(text => h("p.key.remark", prose(text)));
