// The way in, for the app and for an exported file alike.

const VIEWS = {
  run: runView,
  comparison: comparisonView,
  difference: differenceView,
  lesson: (...given) => new Lesson(...given),
};

/** Draw `data` in `parent`, replacing what was there. With a `link`, the position is kept in the address.
 *  In a class, a lesson's `role` is "leads" or "follows". With `hasApp`, the app's pages can be linked to. */
function mount(parent, data, { link, ...setting } = {}) {
  const notes = [];
  const view = VIEWS[data.view](data, link, notes, setting);
  const lab = parent.querySelector(".lab") ?? parent.appendChild(h(".lab"));
  // An open detail outlives the refreshes of a live run.
  for (const old of lab.querySelectorAll(":scope > :not(dialog)")) old.remove();
  lab.prepend(...notes.map(note), view.element);
  view.open?.();
  if (view.next) listenToKeys(view);
}
