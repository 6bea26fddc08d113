// The marking page. The server draws each student, and this sends what is typed and moves the cursor on.

import { Outbox } from "./outbox.js";

const PAUSE_MS = 400; // in typing, after which a comment is saved
const TYPED_AHEAD = "You typed before this student was shown, so none of it was taken. Press Escape, or click, and type it again.";
const main = document.querySelector("main");
const byId = id => document.getElementById(id);
const outbox = new Outbox(answered, trouble => notify("connection", trouble));
const lastSent = new WeakMap(); // by input
let place = ""; // that is shown: a hand-in's key, or "summary"
let journeys = 0;
let missedKeys = false; // some were typed while the next student was on the way
let pause;

// Saving

function save(input) {
  if (input.value === (lastSent.get(input) ?? input.defaultValue)) return;
  send(input);
}

function send(input) {
  lastSent.set(input, input.value);
  const label = input.labels?.[0].innerText.split("\n")[0] ?? "The match";
  const about = `${label}, for ${byId("name").textContent}`;
  outbox.add({ place, field: input.name, text: input.value, seen: input.dataset.seen, about });
  showSaving();
}

function saveAll() {
  clearTimeout(pause);
  main.querySelectorAll("[data-seen]").forEach(save);
}

function answered(entry, answer) {
  showClass(answer);
  // A refusal stays in sight on every student's page, until it is mended or dismissed.
  const typed = answer.isOutOfDate && entry.text ? ` You had typed: ${entry.text}` : "";
  const kept = answer.text && !answer.isOutOfDate && entry.field !== "comment" ? ` It is still ${answer.text}.` : "";
  const refusal = answer.refusal && `Not saved: ${entry.about}. ${answer.refusal}${kept}${typed}`;
  notify(`${answer.isOutOfDate ? "out of date" : "refused"} ${entry.place} ${entry.field}`, refusal, { mayDismiss: true });
  showSaving();
  if (entry.place !== place) return;
  const input = inputFor(entry.field);
  if (answer.isOutOfDate) {
    if (!main.inert) go(place); // to show what is stored now
    return;
  }
  input.dataset.seen = answer.seen;
  input.ariaInvalid = answer.refusal ? "true" : null;
  for (const [id, html] of Object.entries(answer.parts)) redraw(byId(id), html);
}

function inputFor(field) {
  return main.querySelector(`[name="${field}"]`);
}

// Showing

// Only what has changed is drawn again, or a button could vanish under a click that has begun.
function redraw(element, html) {
  if (!element) return;
  const fresh = document.createElement("div");
  fresh.innerHTML = html;
  if (fresh.textContent !== element.textContent) element.replaceChildren(...fresh.childNodes);
}

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function showSaving() {
  const isRefused = byId("notices").querySelector("button");
  write(byId("saving"), outbox.size ? "Saving…" : isRefused ? "Something is not saved" : "All is saved");
}

function showClass({ students, progress, warnings }) {
  const list = byId("students");
  while (list.children.length > students.length) list.lastChild.remove();
  students.forEach(([key, name, state], at) => {
    if (!list.children[at]) list.insertAdjacentHTML("beforeend", "<li><a><span></span> <b></b></a></li>");
    const link = list.children[at].firstChild;
    if (link.getAttribute("href") !== `#${key}`) link.href = `#${key}`;
    link.ariaCurrent = String(key) === place ? "page" : null;
    write(link.firstChild, name);
    write(link.lastChild, state);
  });
  write(byId("progress"), progress);
  notify("files", warnings.join("\n"));
}

function notify(topic, text, { mayDismiss = false } = {}) {
  const old = [...byId("notices").children].find(notice => notice.dataset.topic === topic);
  if (old?.firstChild.textContent === text) return;
  old?.remove();
  if (!text) return;
  const notice = document.createElement("p");
  notice.className = "attention";
  notice.dataset.topic = topic;
  notice.append(text);
  if (mayDismiss) {
    const dismiss = Object.assign(document.createElement("button"), { textContent: "Dismiss" });
    dismiss.onclick = () => {
      notice.remove();
      showSaving();
    };
    notice.append(dismiss);
  }
  byId("notices").append(notice);
}

// Moving

async function go(wanted) {
  const journey = ++journeys;
  saveAll();
  main.inert = true; // a mark that is typed ahead must not go to the student who is being left
  await outbox.emptied();
  const answer = await outbox.ask(`views/${encodeURIComponent(wanted || "first")}`);
  if (journey !== journeys) return;
  const isAsked = location.hash === `#${wanted}` || !place;
  place = answer.place;
  if (isAsked) history.replaceState(null, "", `#${place}`);
  else history.pushState(null, "", `#${place}`);
  main.innerHTML = answer.html;
  main.inert = false;
  showClass(answer);
  showSaving();
  byId("students").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  main.scrollTo(0, 0);
  scrollTo(0, 0);
  if (missedKeys) notify("keys", TYPED_AHEAD);
  focusFirst();
}

function focusFirst() {
  const first = stops().find(input => input.matches("input") && !input.value) ?? stops()[0] ?? byId("name");
  first.focus({ preventScroll: first === stops()[0] });
}

function stops() {
  return [...main.querySelectorAll("[data-needed]")];
}

// The server decides what is a mark. This only keeps the cursor on one that it will refuse.
function looksWrong(input) {
  if (!input.matches("[data-most]")) return false;
  const number = Number(input.value.replace(",", "."));
  return !(number >= 0 && number <= Number(input.dataset.most));
}

function focusAfter(input) {
  const next = stops().find(stop => input.compareDocumentPosition(stop) & Node.DOCUMENT_POSITION_FOLLOWING);
  if (!next) return byId("next").focus();
  next.closest("section").scrollIntoView();
  next.focus();
  if (next.matches("input")) next.select();
  else next.setSelectionRange(next.value.length, next.value.length);
}

// If the start of "2.5" was missed, its end must not become a mark. So no key counts until the person has looked up.
function holdsBack(event) {
  const isCharacter = event.key.length === 1 && !event.ctrlKey && !event.metaKey;
  missedKeys ||= main.inert && isCharacter;
  if (missedKeys && event.key === "Escape" && !main.inert) {
    takeKeysAgain();
    focusFirst();
  }
  return missedKeys && (isCharacter || ["Enter", "Backspace", "Delete"].includes(event.key));
}

function takeKeysAgain() {
  if (main.inert) return;
  missedKeys = false;
  notify("keys", "");
}

addEventListener("click", takeKeysAgain);

addEventListener("keydown", event => {
  if (holdsBack(event)) return event.preventDefault();
  const input = event.target;
  const wantsNextStudent = event.ctrlKey || event.metaKey;
  if (event.key !== "Enter" || event.isComposing || !(wantsNextStudent || input.matches("[data-most]"))) return;
  event.preventDefault();
  if (main.inert || event.repeat) return;
  saveAll();
  if (looksWrong(input)) input.select();
  else if (wantsNextStudent) go(`after-${place}`);
  else focusAfter(input);
});

// A number is saved when it is complete. Key by key, the 1 of a mistyped 155 would pass.
main.addEventListener("change", event => {
  if (event.target.matches("[data-seen]")) save(event.target);
  else main.querySelectorAll("[data-with]").forEach(button => (button.disabled = !event.target.value));
});

main.addEventListener("input", event => {
  if (!event.target.matches("[data-seen]")) return;
  write(byId("saving"), "Typing…");
  clearTimeout(pause);
  if (event.target.matches("textarea")) pause = setTimeout(() => (save(event.target), showSaving()), PAUSE_MS);
});

main.addEventListener("focusout", showSaving);

main.addEventListener("click", event => {
  const button = event.target.closest("button");
  if (button?.id === "next") go(`after-${place}`);
  if (!button?.dataset.field) return;
  const input = inputFor(button.dataset.field);
  input.value = [button.value, button.dataset.with && byId(button.dataset.with).value].filter(Boolean).join(" ");
  send(input);
  if (input.matches("[data-most]")) input.focus();
});

byId("students").addEventListener("click", event => event.target.closest("[aria-current]") && setTimeout(focusFirst));
addEventListener("hashchange", () => go(location.hash.slice(1)));
document.addEventListener("visibilitychange", saveAll);
addEventListener("beforeunload", event => {
  saveAll();
  if (outbox.size) event.preventDefault();
});

go(location.hash.slice(1));
