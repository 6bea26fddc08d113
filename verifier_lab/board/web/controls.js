// The keyboard and the address bar. Stepping never calls a server.

const KEYS = { ArrowRight: "next", PageDown: "next", ArrowLeft: "back", PageUp: "back", Home: "first", End: "last" };

/** One listener serves the page, however often this script is run, and it drives the view that was last used. */
function listenToKeys(view) {
  const shared = (window.verifierLabKeys ??= { views: new Set(), tabbed: false });
  const use = () => {
    shared.views = new Set([view, ...[...shared.views].filter(other => other.element.isConnected)]);
  };
  use();
  view.element.onpointerdown = use;
  if (shared.listening) return;
  shared.listening = true;
  document.addEventListener("pointerdown", () => (shared.tabbed = false), true);
  document.addEventListener("keydown", event => onKey(event, shared), true);
}

function onKey(event, shared) {
  if (event.key === "Tab") shared.tabbed = true;
  const view = [...shared.views].find(each => each.element.offsetParent);
  const target = event.composedPath()[0];
  if (!view || event.altKey || event.ctrlKey || event.metaKey) return;
  if (target.matches?.("textarea, select, [contenteditable], input:not([type=range], [type=radio], [type=checkbox])")) return;
  const [isClicker, dialog] = [event.key.startsWith("Page"), view.element.getRootNode().querySelector("dialog[open]")];
  // A slider of the page keeps the arrow keys. So does a radio or a tab for someone who tabbed to it.
  const isSlider = target.matches?.("[role=slider], [type=range]") && !view.element.contains(target);
  const ownsArrows = isSlider || (shared.tabbed && target.matches?.("[role=tab], [role=radio], [role=grid], canvas, input"));
  if (!isClicker && (dialog || ownsArrows)) return;
  dialog?.close();
  if (!dialog?.querySelector(".for-class") && !view.pressed?.(event.key)) {
    if (!KEYS[event.key]) return;
    view[KEYS[event.key]]();
  }
  event.preventDefault();
  event.stopPropagation();
}

function addressPart(part) {
  const read = () => new URLSearchParams(location[part].slice(1));
  let pending;
  const change = (values, how) => {
    const [url, parameters] = [new URL(location), read()];
    for (const [name, value] of Object.entries(values)) {
      if (value == null) parameters.delete(name);
      else parameters.set(name, value);
    }
    url[part] = parameters.toString();
    history[how](history.state, "", url);
  };
  const flush = () => {
    if (pending?.page === location.pathname) change(pending.values, "replaceState");
    pending = null;
  };
  addEventListener("popstate", () => (pending = null));
  return {
    read,
    /** The browser's Back button undoes a change that is written `asNewPage`. */
    write(values, { asNewPage } = {}) {
      if (asNewPage) return flush(), change(values, "pushState");
      if (!pending) setTimeout(flush, 100); // browsers refuse a flood of changes, and scrubbing would be one
      pending = { values, page: location.pathname };
    },
  };
}

/** What outlives a reload, in this tab alone. Where storage is forbidden, it lasts as long as the page. */
const memory = (window.verifierLabMemory ??= {});
function remembered(name) {
  try {
    return (memory[name] ??= JSON.parse(sessionStorage.getItem(`verifier-lab ${name}`)));
  } catch {
    return memory[name];
  }
}

function remember(name, value) {
  try {
    sessionStorage.setItem(`verifier-lab ${name}`, JSON.stringify((memory[name] = value)));
  } catch {
    memory[name] = value;
  }
}

const queryLink = addressPart("search");
const hashLink = addressPart("hash"); // a file opened from disk may change nothing else

/** A whole number from the address, or the fallback and a note on why. */
function numberFromLink(link, name, low, high, fallback, notes) {
  const text = link?.read().get(name);
  if (text == null) return fallback;
  if (/^\d+$/.test(text) && text >= low && text <= high) return Number(text);
  notes.push(`The link asks for ${name} ${shorten(text, 20)}, but it must be ${low} to ${high}. Showing ${name} ${fallback}.`);
  return fallback;
}
