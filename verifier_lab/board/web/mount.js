// The way in, for the app and for an exported file alike.

const VIEWS = {
  run: runView,
  comparison: comparisonView,
  difference: differenceView,
  lesson: (...given) => new Lesson(...given),
};

/** Draw `data` in `parent`, replacing what was there. With a `link`, the position is kept in the address.
 *  A lesson that `leads` opens and closes the class's votes. */
function mount(parent, data, { link, leads } = {}) {
  const notes = [];
  const view = VIEWS[data.view](data, link, notes, leads);
  const lab = parent.querySelector(".lab") ?? parent.appendChild(h(".lab"));
  // An open detail outlives the refreshes of a live run.
  for (const old of lab.querySelectorAll(":scope > :not(dialog)")) old.remove();
  lab.prepend(...notes.map(note), view.element);
  view.open?.();
  if (view.next) listenToKeys(view);
}
