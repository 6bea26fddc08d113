// The last page: what is done, what the checks do together, and the zip.

function stateOf(level) {
  const solved = level.steps.filter(isSolved);
  if (!solved.every(isStillSolved)) return "Changed since you solved it. Try it again.";
  if (solved.length === level.steps.length) return "✓ Solved";
  if (solved.length) return `${solved.length} of ${level.steps.length} steps solved`;
  return level.steps.some(step => textOf(step) !== step.start) ? "Not solved yet" : "Not begun";
}

function handInPage() {
  const files = h(".hand-in-files", { role: "status" });
  const together = h(".together");
  const answered = level => (!level.question ? "" : work.get(`answer/${level.id}`)?.trim() ? "✓ Written" : "Missing");
  const row = (level, index) => h("tr", h("th", { scope: "row" }, h("a", { href: addressOf(index, level.steps.length - 1) }, `${index + 1}. ${level.title}`)), h("td", stateOf(level)), h("td", answered(level)));
  const name = h("input", { value: work.get("name") ?? "", autocomplete: "name", maxlength: 100, oninput: () => work.set("name", name.value) });

  async function zipped() {
    const reply = await python.ask({ type: "zip", work: work.all() });
    if (!reply.files) fill(files, h("p.fault", prose(reply.message)));
    else fill(files, h("p", `Upload the zip where your instructor has asked for it. It holds ${Object.keys(reply.files).join(", ")}.`), reply.remarks.map(note));
    return reply;
  }

  async function downloadIt(event) {
    event.preventDefault();
    const reply = await zipped();
    if (reply.zip) download(`${fileName(name.value, "student")}.zip`, Uint8Array.from(atob(reply.zip), letter => letter.charCodeAt(0)));
  }

  async function scoreTogether() {
    fill(together, h("p.waiting", "Running…"));
    const text = (await zipped()).files?.["check.py"];
    if (!text) return fill(together, h("p", "There are no checks to score yet."));
    const result = await python.ask({ type: "together", text });
    fill(together, result.message && h("p.fault", prose(result.message)), findings(result), remarksOf(result), tileGroups(result.tiles ?? {}, text, false));
  }

  fill(files, h("p.waiting", "Python is starting…"));
  zipped();
  name.required = true;
  return [
    h("h2", { tabindex: -1 }, "Hand in"),
    h("p.story", "Your work is graded on slides that nobody has seen, and a person reads your reports and answers. You can hand in before every level is solved."),
    h(".sheet", h("table", h("thead", h("tr", h("th", "Level"), h("th", "Work"), h("th", "Written answer"))), h("tbody", DATA.levels.map(row)))),
    h("form.actions", { onsubmit: downloadIt }, h("label", "Your name ", name), h("button.button.primary", "Download my hand-in")),
    files,
    h("h3", "Your checks together"),
    h("p.story", "Your checks from all the levels are graded as one verifier. One may reject what another lets through. Try to miss fewer than v2 alone, and to reject fewer."),
    h(".actions", h("button.button", { onclick: scoreTogether }, "Score them together")),
    together,
    h("p.story", "On a shared computer, save your work to a file, and then ", h("button.link", { onclick: () => replaceWork({}, "Remove your work from this browser?", "Remove it") }, "remove it from this browser"), "."),
  ];
}
