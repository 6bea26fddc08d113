// A text box whose text belongs to the browser. The server is told what is in it, and may offer other text.

const PAUSE_MS = 300;
const RETRY_MS = 2000;

/**
 * What localStorage holds for a box. A `text` of `null` stands for whatever the page suggests.
 * `suggested` has what the page has suggested so far. `saved` is the editor's own history, and `earlier` has
 * texts that are not in that history yet.
 */
function readDraft(name) {
  try {
    const stored = JSON.parse(localStorage.getItem(name));
    if (!stored.texts) return stored;
    // An earlier release kept a list of texts, and a place in it.
    return { text: stored.texts[stored.at], earlier: stored.texts.filter((_, at) => at !== stored.at) };
  } catch {
    return null; // there is none, or storage is switched off
  }
}

/** If storage is too full for the history, the text is kept alone. An older text must never come back in its place. */
function writeDraft(name, draft) {
  for (const each of [draft, { text: draft.text }, null]) {
    try {
      return each ? localStorage.setItem(name, JSON.stringify(each)) : localStorage.removeItem(name);
    } catch {}
  }
}

/** Stands in for the editor while that is missing. Its Undo is the browser's, and it keeps what the editor will need. */
class PlainBox {
  canUndo = true;
  canRedo = true;

  constructor(parent, { label, onChange }) {
    this.area = parent.appendChild(Object.assign(document.createElement("textarea"), { spellcheck: false }));
    this.area.setAttribute("aria-label", label);
    this.area.oninput = onChange;
  }

  open({ text, earlier, saved }) {
    Object.assign(this, { earlier: saved || earlier.length ? earlier : [text], saved });
    this.area.value = text;
  }

  get text() {
    return this.area.value;
  }

  replace(text) {
    this.earlier.push(this.text);
    this.area.select();
    this.command("insertText", text); // unlike setting the value, this can be undone
  }

  command(name, value) {
    const focused = document.activeElement;
    this.focus();
    document.execCommand(name, false, value);
    focused.focus({ preventScroll: true });
  }

  save = () => this.saved;
  undo = () => this.command("undo");
  redo = () => this.command("redo");
  focus = () => this.area.focus({ preventScroll: true });
  close = () => this.area.remove();
}

/** Streamlit reports a lost connection in a dialog, which takes the keys from whoever is typing. So it is closed again. */
function keepFocusWhenCutOff(signal) {
  let left = null;
  addEventListener("focusout", event => (left = event.composedPath()[0]), { capture: true, signal });
  const dialogs = new MutationObserver(() => {
    const dialog = document.querySelector("[data-testid=stDialog]");
    if (dialog?.querySelector("h2")?.textContent !== "Connection error") return;
    const active = document.activeElement;
    const field = dialog.contains(active) ? left : (active.shadowRoot?.activeElement ?? active);
    if (!field?.matches("textarea, [contenteditable]")) return;
    dialog.querySelector("button[aria-label=Close]").click();
    // The page takes no focus until the dialog has gone.
    const page = new MutationObserver(() => {
      page.disconnect();
      field.focus({ preventScroll: true });
    });
    page.observe(document.getElementById("root"), { attributeFilter: ["inert"] });
  });
  dialogs.observe(document.body, { childList: true });
  signal.addEventListener("abort", () => dialogs.disconnect());
}

class Box {
  constructor(parent, data, setStateValue) {
    Object.assign(this, { parent, data, setStateValue, stamp: null, editor: null });
    this.draft = readDraft(data.name) ?? (data.draft ? { text: data.draft, earlier: [null] } : { text: null });
    this.part("frame").style.setProperty("--rows", data.rows);
    this.part("undo").onclick = () => this.editor?.undo();
    this.part("redo").onclick = () => this.editor?.redo();
    this.part("download").onclick = () => this.saveAsFile();

    // Streamlit sends the box's last value with every action. So it must be up to date before any click is handled.
    const sendIfDue = () => this.timer && this.send();
    this.listening = new AbortController();
    const options = { capture: true, signal: this.listening.signal };
    this.part("frame").addEventListener("focusout", sendIfDue, options);
    addEventListener("click", sendIfDue, options);
    addEventListener("storage", event => event.key === data.name && this.followOtherTab(), options);
    addEventListener(`offer to ${data.name}`, event => this.take(event.detail), options);
    // What was sent while the connection was down never arrived.
    this.app = document.querySelector(".stApp");
    this.connection = new MutationObserver(() => this.send());
    this.connection.observe(this.app, { attributeFilter: ["data-test-connection-state"] });
    keepFocusWhenCutOff(this.listening.signal);
    this.ready = this.loadEditor();
  }

  part(name) {
    return this.parent.querySelector(`.${name}`);
  }

  get text() {
    return this.draft.text ?? this.data.suggestion;
  }

  /** If the app does not have the editor, it answers with the reason. Then there is a plain box until it does. */
  async loadEditor() {
    let [Editor, note] = [PlainBox, ""];
    try {
      const answer = await fetch(this.data.script);
      if (answer.ok) ({ Editor } = await import(answer.url));
      else note = await answer.text();
    } catch {
      note = "The editor did not load, so this is a plain box. Your text is kept.";
    }
    if (this.listening.signal.aborted) return;
    if (this.part("note").textContent !== note) this.part("note").textContent = note;
    if (!(this.editor instanceof Editor)) this.use(Editor);
    if (Editor === PlainBox) this.retry = setTimeout(() => this.loadEditor(), RETRY_MS);
  }

  use(Editor) {
    const plain = this.part("frame textarea:focus");
    const { label, language } = this.data;
    this.editor?.close();
    this.editor = new Editor(this.part("frame"), { label, language, onChange: () => this.noteChange() });
    this.open();
    if (plain) this.editor.focus(plain.selectionEnd);
  }

  open() {
    const earlier = (this.draft.earlier ?? []).map(text => text ?? this.data.suggestion);
    this.editor?.open({ text: this.text, earlier, saved: this.draft.saved });
    this.show();
  }

  noteChange() {
    const { editor, data } = this;
    const text = editor.text === data.suggestion ? null : editor.text;
    const suggested = [...new Set(this.draft.suggested).add(data.suggestion)];
    this.draft = { text, suggested, earlier: editor.earlier, saved: editor.save() };
    writeDraft(data.name, this.draft);
    this.sendSoon();
  }

  followOtherTab() {
    this.draft = readDraft(this.data.name) ?? this.draft;
    this.open();
    this.sendSoon();
  }

  /** An offer that was made from an older text would undo the typing since, so it is left. */
  async take({ text, made_from }) {
    await this.ready;
    if (!this.editor || text === this.text || (made_from !== null && made_from !== this.text)) return;
    this.editor.replace(text);
    this.send();
  }

  update(data) {
    const isNewSuggestion = data.suggestion !== this.data.suggestion;
    this.data = data;
    if (isNewSuggestion && this.draft.suggested?.includes(this.draft.text)) {
      this.draft.text = null; // Undo went back to an older suggestion, so nothing of the user's is in the box
      writeDraft(data.name, this.draft);
      this.send();
    }
    if (isNewSuggestion && this.draft.text === null) this.open();
    this.show();
  }

  sendSoon() {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.send(), PAUSE_MS);
    this.show();
  }

  send() {
    this.timer = clearTimeout(this.timer);
    this.stamp = Math.random().toString(); // the server repeats it, to say which text it has read
    this.setStateValue("box", { text: this.draft.text, stamp: this.stamp });
    this.show();
  }

  show() {
    // A button that is `disabled` would drop the focus of someone who pressed it with the keyboard.
    this.part("undo").setAttribute("aria-disabled", !this.editor?.canUndo);
    this.part("redo").setAttribute("aria-disabled", !this.editor?.canRedo);
    this.part("download").hidden = !this.data.file_name;
    this.part("waiting").hidden = this.stamp === null || this.stamp === this.data.stamp;
    this.part("cut-off").hidden = this.app.dataset.testConnectionState === "CONNECTED";
  }

  saveAsFile() {
    const link = document.createElement("a");
    link.download = this.data.file_name;
    link.href = URL.createObjectURL(new Blob([this.text]));
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }

  close() {
    clearTimeout(this.timer);
    clearTimeout(this.retry);
    this.listening.abort();
    this.connection.disconnect();
    this.editor?.close();
  }
}

export default function ({ data, parentElement, setStateValue }) {
  data = JSON.parse(new TextDecoder().decode(data));
  const isNew = !parentElement.box;
  const box = (parentElement.box ??= new Box(parentElement, data, setStateValue));
  box.update(data);
  const serverHasText = data.stamp !== null;
  const browserHasText = box.draft.text !== null;
  if (isNew ? serverHasText || browserHasText : !serverHasText && browserHasText) box.send();
  return () => box.close();
}
