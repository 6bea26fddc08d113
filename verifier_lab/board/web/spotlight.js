// What one step is about, large enough for the back row. The lanes beside it only say where the step belongs.

const LARGE_CHARS = 420; // a longer text has only its first line large
const LARGE_VALUE_CHARS = 130;
const NAMES_A_FILE = /^\w+_file: \S+\/\S+$/;

function largeField(name, value) {
  const list = /^\[".*"\]$/.test(value) ? parsed(`{"list": ${value}}`)?.list : value;
  const text = Array.isArray(list) ? list.join(", ") || "none" : typeof value === "string" ? value : JSON.stringify(value);
  return h(text.length > LARGE_VALUE_CHARS ? "span.pair-of.small" : "span.pair-of", h("span.key", name), " ", h("b", withoutHashes(text)));
}

function largeText(text) {
  const [first, ...others] = withoutHashes(text).trim().split("\n");
  const rest = others.filter(words => !NAMES_A_FILE.test(words));
  const line = words => h(text.length > LARGE_CHARS ? "p.small" : "p", words);
  const files = others.length > rest.length && h("p.small", `and ${count(others.length - rest.length, "file path")}`);
  return [h("p", h("b", first)), rest.length > 5 ? h("p.small", rest.join(" ")) : rest.map(line), files];
}

const largeArguments = item => h("p.fields", Object.entries(item.arguments ?? {}).map(([name, value]) => largeField(name, value)));

function largeResult(item, board) {
  const entries = Object.entries((!item.trouble && parsed(item.text)) || {});
  const key = entries.filter(([name]) => board.key_fields.includes(name));
  const shown = (key.length ? key : entries).map(([name, value]) => largeField(name, value));
  return h(".returned", shown.length ? h("p.fields", shown) : largeText(item.text ?? "no result"));
}

function spotBody(item, board) {
  if (item.kind === "covered") return h("p", "Hidden for now.");
  if (item.kind === "call") return [largeArguments(item), largeResult(item, board)];
  if (item.kind !== "handoff") return largeText(item.text ?? "");
  const prompt = item.arguments?.prompt ?? "";
  return item.files ? [item.files.map(path => h("p", h("b.file", withoutHashes(path)))), h("p.small.whole", withoutHashes(prompt).replace(/\n+/g, " "))] : largeText(prompt);
}

function spotlight(item, board, laneName) {
  const picture = item.kind === "answer" && laneName !== "main" && board.picture && h("img", { src: board.picture, alt: "What the agents worked on" });
  return [h("h2", describe(item, board, laneName)), picture, spotBody(item, board)];
}

/** For the end of a run in which one agent made another's very calls. */
function repeatedCalls(board) {
  const lane = board.lanes.find(each => each.repeats != null && each.repeats_how === "arguments");
  const call = item => [h("p.call", h("code", item.name)), largeArguments(item)];
  return lane && [h("h2", `${board.lanes[lane.repeats].name} and ${lane.name} both called`), lane.items.filter(item => item.kind === "call").map(call)];
}
