// What an export adds to a run: the notice that it is an outline, and its audit.

const OUTLINE = "It shows agents, tool names, relative paths and outcomes. Prompts, commands, results and answers are left out.";
const outlineNotice = board => board.outline && h("p.note.outline", { role: "note" }, h("b", "This is an outline. "), OUTLINE);

function auditSection(reviews) {
  const look = ({ tool, path, saw, reason }) => h("li", h("code", tool), path && ` ${path}`, " · ", h("b", saw), reason && h("span.key", ` ${reason}`));
  const review = ({ verifier, worker, finding, facts, looks }) =>
    h(
      "details.panel.review",
      { open: reviews.length === 1 },
      h("summary", h("b.finding", finding), " ", h("span", h("b", verifier), " checked ", h("b", worker))),
      h("p", facts.join(" ")),
      h("ol", looks.map(look)),
    );
  return h(
    "section.reviews",
    h("h2", "Audit: did each verifier see anything that its worker had not?"),
    reviews.map(review),
    h("p.key", "An audit says what was looked at, never that the check was good."),
  );
}
