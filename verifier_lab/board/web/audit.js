// What an export adds to a run: the notice that it is an outline, and its audit.

const OUTLINE = "It shows agents, tool names, relative paths and outcomes. Prompts, commands, results and answers are left out.";
const outlineNotice = board => board.outline && h("p.note.outline", { role: "note" }, h("b", "This is an outline. "), OUTLINE);

function auditSection(reviews) {
  const look = ({ tool, path, saw, reason }) => h("li", h("code", tool), path && ` ${path}`, " · ", h("b", saw), reason && h("span.key", ` ${reason}`));
  const review = ({ verifier, worker, finding, concerns, facts, looks }) =>
    h(
      "details.panel.review",
      { open: reviews.length === 1 || concerns.length > 0 },
      h("summary", h("b.finding", finding), " ", h("span", h("b", verifier), " checked ", h("b", worker))),
      concerns.map(concern => h("p.concern", concern)),
      h("p", facts.join(" ")),
      h("ol", looks.map(look)),
    );
  return h(
    "section.reviews",
    h("h2", "Audit: which reviews deserve a look?"),
    reviews.map(review),
    h("p.key", "An audit says what was looked at, never that the review was good."),
  );
}
