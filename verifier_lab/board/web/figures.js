// What a chapter with no run shows: a table, a plot, or places to go on to.

const VEIL = /^\?\? */; // marks a cell that would give the answer away
const unveiled = (cell, isAnswered) => (!VEIL.test(cell) || isAnswered ? cell.replace(VEIL, "") : null);

function chapterTable([headings, ...rows], isAnswered) {
  const cell = (text, at) => h(VEIL.test(text) ? "td.asked" : "td", { "data-heading": headings[at] }, prose(unveiled(text, isAnswered) ?? "?"));
  const shape = [rows.length > 4 ? "long" : "", headings.length > 4 ? "wide" : ""];
  return h(`table.figures.${shape.join(".")}`, h("thead", h("tr", headings.map(heading => h("th", heading)))), h("tbody", rows.map(cells => h("tr", cells.map(cell)))));
}

/** A line of percentages for each column but the first. Only the lines are SVG, so the type keeps its size on a phone. */
function chapterPlot([[across, ...names], ...rows], isAnswered) {
  const left = at => (100 * (at + 0.5)) / rows.length;
  const series = (name, column) => {
    const points = rows.map((row, at) => ({ at, text: unveiled(row[column + 1], isAnswered) })).filter(point => point.text);
    const [svg, line] = ["svg", "polyline"].map(tag => document.createElementNS(SVG, tag));
    svg.setAttribute("viewBox", "0 0 100 100");
    svg.setAttribute("preserveAspectRatio", "none");
    line.setAttribute("points", points.map(({ at, text }) => `${left(at)},${100 - parseFloat(text)}`).join(" "));
    svg.append(line);
    const inWords = points.map(({ at, text }) => `${text} at ${rows[at][0]}`).join(", ");
    const point = ({ at, text }) => h("b.point", { style: `left: ${left(at)}%; bottom: ${text}` }, text);
    return h(`.series.series${column % 3}`, { role: "img", "aria-label": `${name}: ${inWords}` }, svg, points.map(point));
  };
  const veiled = (row, at) => !isAnswered && row.some(cell => VEIL.test(cell)) && h("span.unknown", { style: `left: ${left(at)}%` }, "?");
  return h(
    ".plot",
    h("p.legend", names.map((name, column) => h(`b.series${column % 3}`, name))),
    h(".area", names.map(series), rows.map(veiled)),
    h("p.ticks", rows.map(([tick]) => h("span", tick))),
    h("p.key", across),
  );
}

/** `addressOf` gives nothing for a page of the app that an exported file cannot reach. Then it says how to get there. */
function placesToGo(links, addressOf) {
  const place = ({ label, page, text }) => h("li", h("h2", addressOf(page) ? h("a", { href: addressOf(page) }, label, " ›") : label), h("p", prose(text)));
  const elsewhere = links.filter(link => !addressOf(link.page)).map(link => `**${link.label}**`);
  const where = `You will find ${new Intl.ListFormat("en-GB").format(elsewhere)} in the Verifier Lab app. To open it, run \`./run.sh\` in your copy of the course.`;
  return [h("ul.places", links.map(place)), elsewhere.length > 0 && h("p.intro", prose(where))];
}
