// The page around the steps: the list of levels, the address, and saving and opening work.

const DATA = JSON.parse(document.getElementById("levels").textContent);
const HAND_IN = "#hand-in";
const page = document.getElementById("page");
const [levelList, stepList, body, warnings] = [h("nav.level-list", { "aria-label": "Levels" }), h("nav.step-list", { "aria-label": "Steps" }), h("main"), h("div")];
const pythonState = h("span.key.python-state", { role: "status" });
const views = new Map(); // each keeps its editor's Undo, and its last result

const addressOf = (level, step) => `#level=${level + 1}&step=${step + 1}`;
const firstUnsolved = level => Math.max(0, level.steps.findIndex(step => !isSolved(step)));
const isOpen = (level, index) => !level.in_order || level.steps.slice(0, index).every(isSolved);
const pythonIsReady = () => page.dataset.python === "ready";

/** The level and step in the address, or else the first that is not solved. */
function place() {
  if (location.hash === HAND_IN) return null;
  const asked = new URLSearchParams(location.hash.slice(1));
  const fromAddress = (name, list, otherwise) => (list[asked.get(name) - 1] ? asked.get(name) - 1 : otherwise);
  const level = fromAddress("level", DATA.levels, Math.max(0, DATA.levels.findIndex(each => !each.steps.every(isSolved))));
  const { steps } = DATA.levels[level];
  const step = fromAddress("step", steps, firstUnsolved(DATA.levels[level]));
  return { level, step: isOpen(DATA.levels[level], step) ? step : firstUnsolved(DATA.levels[level]) };
}

let here;

function drawLists() {
  const link = (href, isHere, isDone, label, ...words) => h(`a${isDone ? ".done" : ""}`, { href, "aria-current": isHere && "page", "aria-label": `${label}${isDone ? ", solved" : ""}`, "data-id": href.replace(/\W/g, "") }, words, isDone && " ✓");
  fill(
    levelList,
    DATA.levels.map((level, index) => link(addressOf(index, firstUnsolved(level)), here?.level === index, level.steps.every(isStillSolved), `Level ${index + 1}: ${level.title}`, String(index + 1))),
    link(HAND_IN, !here, false, "Hand in", "Hand in"),
  );
  const level = here && DATA.levels[here.level];
  const stepLink = (step, index) => (isOpen(level, index) ? link(addressOf(here.level, index), here.step === index, isStillSolved(step), `Step ${index + 1}`, `Step ${index + 1}`) : h("span.key", `Step ${index + 1}`));
  fill(stepList, level?.steps.length > 1 && level.steps.map(stepLink));
  const notKept = "This browser does not let the page keep your work. Save it to a file before you leave.";
  fill(warnings, !work.isKept && note(notKept), page.dataset.python === "broken" && h("p.fault", `Python could not start. ${pythonState.title}`));
}

/** What follows a solved step: the next one, or what the level taught. */
function wayOn(levelIndex, stepIndex) {
  const level = DATA.levels[levelIndex];
  if (stepIndex + 1 < level.steps.length) return h("a.button.primary", { href: addressOf(levelIndex, stepIndex + 1) }, "Next step");
  const next = DATA.levels[levelIndex + 1];
  const toQuestion = () => body.querySelector("textarea").focus();
  return [
    h("p.learned", h("b", "What you learned: "), prose(level.learned)),
    h(
      ".actions",
      level.question && h("button.button", { onclick: toQuestion }, "Answer the question"),
      h("a.button.primary", { href: next ? addressOf(levelIndex + 1, firstUnsolved(next)) : HAND_IN }, next ? "Next level" : "Hand in"),
    ),
  ];
}

function question(level) {
  const name = `answer/${level.id}`;
  const box = h("textarea", { rows: 4, maxlength: 20_000, oninput: () => work.set(name, box.value) }, work.get(name) ?? "");
  return h("label.question", h("span", h("b", "For your hand-in: "), prose(level.question)), box);
}

function drawPlace() {
  here = place();
  drawLists();
  if (!here) return fill(body, handInPage());
  // Or a reload would open another step, once this one is solved.
  history.replaceState(null, "", addressOf(here.level, here.step));
  const { level: levelIndex, step: stepIndex } = here;
  const level = DATA.levels[levelIndex];
  const step = level.steps[stepIndex];
  if (!views.has(step)) views.set(step, new StepView(step, () => wayOn(levelIndex, stepIndex)));
  const established = level.in_order && stepIndex > 0 && work.get(`said/${level.steps[stepIndex - 1].id}`);
  fill(
    body,
    h(".level-head", h("h2", { tabindex: -1 }, `${levelIndex + 1}. ${level.title}`), stepList),
    h("p.story", prose(level.text), established && [" ", h("b", established)]),
    views.get(step).element,
    level.question && stepIndex === level.steps.length - 1 && question(level),
  );
  views.get(step).open();
}

function replaceWork(entries, asking, yes) {
  const replace = () => (views.clear(), work.replace(entries));
  if (!work.wouldLose(entries)) return replace();
  const dialog = openDetail(
    page,
    asking,
    h("p.story", "This browser holds work that would be lost."),
    h(".actions", h("button.button", { onclick: () => work.save() }, "First save it to a file"), h("button.button.primary", { onclick: () => (dialog.close(), replace()) }, yes)),
  );
}

async function openWork({ target }) {
  const [file] = target.files;
  try {
    replaceWork(await readWork(file), `Open ${file.name}?`, "Open it");
  } catch (error) {
    openDetail(page, "It could not be opened", h("p.story", error.message));
  }
  target.value = ""; // so that the same file can be chosen again
}

const work = new Work(isFromElsewhere => (isFromElsewhere ? drawPlace() : drawLists()));
const python = new Python((state, cause = "") => {
  page.dataset.python = state;
  Object.assign(pythonState, { textContent: state === "starting" ? "Python is starting…" : "", title: cause });
  drawLists();
});
const chooser = h("input", { type: "file", accept: ".json", hidden: true, onchange: openWork });
const keeping = [h("button.link", { onclick: () => work.save() }, "Save to a file"), h("button.link", { onclick: () => chooser.click() }, "Open a file"), chooser];
fill(page, h("header.top", h("h1", "Workbench"), levelList, pythonState, h(".keeping", keeping)), warnings, body);
drawPlace();
addEventListener("hashchange", () => {
  page.querySelector("dialog")?.close();
  drawPlace();
  body.querySelector("h2").focus({ preventScroll: true });
  scrollTo(0, 0);
});
addEventListener("beforeunload", event => !work.isKept && work.wouldLose({}) && event.preventDefault());
