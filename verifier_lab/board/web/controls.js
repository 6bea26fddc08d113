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
  if (!view || event.altKey || event.ctrlKey || event.metaKey || view.element.getRootNode().querySelector("dialog[open]")) return;
  if (target.matches?.("textarea, select, [contenteditable], input:not([type=range], [type=radio], [type=checkbox])")) return;
  // A radio or a tab keeps the arrow keys for someone who tabbed to it, but not after a mere click.
  const ownsArrows = "[role=tab], [role=radio], [role=slider], [role=grid], canvas, input";
  if (shared.tabbed && !event.key.startsWith("Page") && target.matches?.(ownsArrows)) return;
  if (KEYS[event.key]) view[KEYS[event.key]]();
  else if (!view.pressed?.(event.key)) return;
  event.preventDefault();
  event.stopPropagation();
}

function addressPart(part) {
  const read = () => new URLSearchParams(location[part].slice(1));
  let pending;
  return {
    read,
    write(values) {
      const page = location.pathname;
      clearTimeout(pending); // browsers refuse a flood of changes, and scrubbing would be one
      pending = setTimeout(() => {
        if (location.pathname !== page) return;
        const [url, parameters] = [new URL(location), read()];
        for (const [name, value] of Object.entries(values)) {
          if (value == null) parameters.delete(name);
          else parameters.set(name, value);
        }
        url[part] = parameters.toString();
        history.replaceState(history.state, "", url);
      }, 100);
    },
  };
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
