// Building elements. Strings only ever become text nodes, so nothing in a trace can become markup.

/** h("button.primary", { onclick }, "Next"). The attributes are optional; empty children are skipped. */
function h(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      // As a listener, because an `onclick` property that happens to return false cancels the click.
      if (name.startsWith("on")) element.addEventListener(name.slice(2), value || null);
      else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
    }
  }
  element.append(...present(children));
  return element;
}

const present = children => children.flat(Infinity).filter(child => child || child === 0);

/** Replace an element's children, keeping the keyboard focus on the control of the same `data-id`. */
function fill(element, ...children) {
  const focused = element.getRootNode().activeElement;
  const id = element.contains(focused) && focused.dataset.id;
  const wanted = present(children);
  for (const old of [...element.childNodes]) if (!wanted.includes(old)) old.remove();
  // A child that is already in its place is left alone, and need not be laid out again.
  wanted.forEach((child, at) => child !== element.childNodes[at] && element.insertBefore(child, element.childNodes[at] ?? null));
  if (id) element.querySelector(`[data-id="${id}"]`)?.focus({ preventScroll: true });
}

/** An instructor's prose: `code` and **bold** are its only markup. */
function prose(text) {
  return text.split(/(`[^`]+`|\*\*[^*]+\*\*)/).map((part, index) => {
    if (index % 2 === 0) return part;
    return part.startsWith("`") ? h("code", part.slice(1, -1)) : h("strong", part.slice(2, -2));
  });
}

const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const shorten = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);
/** The hash in a result file's name means nothing to a reader. A click on the card shows it. */
const withoutHashes = text => text.replace(/(results\/[a-z]+)_[0-9a-f]{8}\.json/g, "$1…");
const note = text => h("p.note", { role: "note" }, text);

/** Show the whole of something over the page, until Escape or a click outside. */
function openDetail(anchor, title, ...body) {
  const dialog = h(
    "dialog.detail",
    { "aria-label": title, onclose: () => dialog.remove(), onclick: event => event.target === dialog && dialog.close() },
    h("div", h("header", h("h2", title), h("button.button", { onclick: () => dialog.close() }, "Close")), body),
  );
  anchor.closest(".lab").append(dialog);
  dialog.showModal();
  return dialog;
}
