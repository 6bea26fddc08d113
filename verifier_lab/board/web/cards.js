// One card: a tool call, a hand-off, or words. It shows the gist, and a click shows all of it.

const GIST_CHARS = 240;
const DRAFT_CHARS = 110;
const WORD_TITLES = { answer: "answers", say: "says", user: "is told", hook: "is sent back by a hook", system: "is told by Claude Code", thought: "thinks", draft: "is writing…" };
const isCall = item => ["call", "handoff", "covered"].includes(item.kind);
const baseName = path => path.slice(path.lastIndexOf("/") + 1);
const agentOf = (item, board) => board.lanes[item.to]?.name ?? item.arguments?.subagent_type ?? "a subagent";

function parsed(text) {
  try {
    const value = JSON.parse(text);
    return value?.constructor === Object ? value : null;
  } catch {
    return null;
  }
}

function field(name, value, wholePath = false) {
  const text = Array.isArray(value) && value.every(each => typeof each === "string") ? value.join(", ") : value;
  const shown = typeof text === "string" ? text : JSON.stringify(text);
  // The end of a path says more than its start.
  const gist = !wholePath && /^\S+\/\S+\.\w+$/.test(shown) ? baseName(shown) : shorten(shown, GIST_CHARS);
  return h("span.field", h("span.key", name), " ", h("span.value", gist));
}

function resultGist(item, board) {
  if (item.text == null) return h("span.result.waiting", board.running ? "working…" : "no result");
  const fields = item.trouble ? null : parsed(item.text);
  if (!fields) return h("span.result", h("span.words", shorten(item.text, GIST_CHARS) || "(empty)"));
  const entries = Object.entries(fields).filter(([, value]) => !(Array.isArray(value) && value.length === 0));
  const key = entries.filter(([name]) => board.key_fields.includes(name));
  return h("span.result", (key.length ? key : entries).slice(0, 3).map(([name, value]) => field(name, value)));
}

function cardBody(item, board) {
  const badge = item.trouble && h("span.badge.bad", `✕ ${item.trouble}`);
  switch (item.kind) {
    case "covered":
      return [h("span.name", "a tool call"), h("span.words", "hidden for now")];
    case "call":
      return [
        h("span.name", h("code", item.name), badge),
        h("span.arguments", Object.entries(item.arguments ?? {}).slice(0, 3).map(([name, value]) => field(name, value, board.outline))),
        resultGist(item, board),
      ];
    case "handoff":
      return [
        h("span.name", `starts ${agentOf(item, board)}`, badge),
        item.files && !item.trouble
          ? h("span.files", item.files.map(path => h("span.file", baseName(path))))
          : h("span.words", shorten(item.text ?? item.arguments?.prompt ?? "", GIST_CHARS)),
      ];
    case "draft": // its end, which is where the words appear
      return [h("span.key", item.text ? WORD_TITLES.draft : "is reading…"), h("span.words", h("b", (item.text ?? "").slice(-DRAFT_CHARS)))];
    default: {
      const [first, ...rest] = shorten(withoutHashes(item.text.trim()), GIST_CHARS).split("\n");
      return [
        (item.kind !== "answer" || board.outline) && h("span.key", WORD_TITLES[item.kind]),
        h("span.words", h("b", first || "(nothing)"), rest.length > 0 && `\n${rest.join("\n")}`),
      ];
    }
  }
}

function card(item, board, laneName, ...classes) {
  const open = event => openDetail(event.currentTarget, describe(item, board, laneName), cardDetail(item));
  const attributes = { "data-step": item.step, "data-id": `card-${item.step}`, onclick: open };
  return h(["button.card", item.kind, item.trouble, ...classes].filter(Boolean).join("."), attributes, cardBody(item, board));
}

function cardDetail(item) {
  const section = (title, text) => [h("h3", title), h("pre", { tabindex: 0 }, text)];
  const fields = item.kind === "call" && parsed(item.text);
  return [
    item.full_name && section("Tool", item.full_name),
    item.said && section("Said first", item.said),
    Object.entries(item.arguments ?? {}).map(([name, value]) => section(name, value)),
    item.text != null && section(isCall(item) ? "Result" : "Text", fields ? JSON.stringify(fields, null, 2) : item.text),
  ];
}

/** What happens at this step, in a sentence. */
function describe(item, board, laneName) {
  if (item.kind === "covered") return `${laneName} calls a tool`;
  if (item.kind === "call") return `${laneName} calls ${item.name}`;
  if (item.kind !== "handoff") return `${laneName} ${WORD_TITLES[item.kind]}`;
  const files = item.files ? ` and passes on ${count(item.files.length, "file path")}` : "";
  return `${laneName} starts ${agentOf(item, board)}${files}`;
}
