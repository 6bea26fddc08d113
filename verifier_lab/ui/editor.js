// A text box whose text and history belong to the browser. The server is told what is in it, and may offer other text.

const PAUSE_MS = 300;
const MAX_VERSIONS = 100;

/** Every text that the box has held, kept in localStorage. `null` stands for whatever the page suggests. */
class Versions {
  constructor(name, draft) {
    this.name = name;
    this.texts = draft ? [null, draft] : [null];
    this.at = this.texts.length - 1;
    this.load();
  }

  get text() {
    return this.texts[this.at];
  }

  /** The old text moves to the end, so that Undo finds it first, and nothing that was undone is dropped. */
  add(text) {
    const [old] = this.texts.splice(this.at, 1);
    this.texts = [...this.texts, old, text].slice(-MAX_VERSIONS);
    this.go(this.texts.length - 1);
  }

  /** A stretch of typing is one version. */
  type(text) {
    if (!this.isTyping) this.add(text);
    this.texts[this.at] = text;
    this.isTyping = true;
    this.store();
  }

  go(at) {
    this.at = at;
    this.isTyping = false;
    this.store();
  }

  load() {
    this.isTyping = false;
    try {
      Object.assign(this, JSON.parse(localStorage.getItem(this.name)));
    } catch {} // storage is switched off, so the history lasts as long as the box does
  }

  store() {
    try {
      try {
        localStorage.setItem(this.name, JSON.stringify({ texts: this.texts, at: this.at }));
      } catch {
        localStorage.removeItem(this.name); // it is full, and an older text must not come back
      }
    } catch {}
  }
}

class Box {
  constructor(parent, data, setStateValue) {
    Object.assign(this, { data, setStateValue, versions: new Versions(data.name, data.draft), stamp: null });
    for (const name of ["textarea", ".undo", ".redo", ".download", ".waiting"]) this[name.replace(".", "")] = parent.querySelector(name);
    const { textarea, versions } = this;
    Object.assign(textarea, { rows: data.rows, ariaLabel: data.label });
    textarea.oninput = () => this.change(() => versions.type(textarea.value));
    this.undo.onclick = () => this.change(() => versions.go(versions.at - 1));
    this.redo.onclick = () => this.change(() => versions.go(versions.at + 1));
    this.download.onclick = () => this.saveAsFile();

    // Streamlit sends the box's last value with every action. So it must be up to date before any click is handled.
    const sendIfDue = () => this.timer && this.send();
    textarea.onblur = sendIfDue;
    this.listening = new AbortController();
    const options = { capture: true, signal: this.listening.signal };
    addEventListener("click", sendIfDue, options);
    addEventListener("storage", event => event.key === data.name && this.change(() => versions.load()), options);
    addEventListener(`offer to ${data.name}`, event => this.take(event.detail), options);
    // What was sent while the connection was down never arrived.
    this.connection = new MutationObserver(() => this.send());
    this.connection.observe(document.querySelector(".stApp"), { attributeFilter: ["data-test-connection-state"] });
  }

  change(edit) {
    edit();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.send(), PAUSE_MS);
    this.show();
  }

  /** An offer that was made from an older text would undo the typing since, so it is left. */
  take({ text, made_from }) {
    if (text === this.textarea.value || (made_from !== null && made_from !== this.textarea.value)) return;
    this.versions.add(text);
    this.send();
  }

  send() {
    this.timer = clearTimeout(this.timer);
    this.stamp = Math.random().toString(); // the server repeats it, to say which text it has read
    this.setStateValue("box", { text: this.versions.text, stamp: this.stamp });
    this.show();
  }

  show() {
    const { textarea, versions, data } = this;
    const text = versions.text ?? data.suggestion;
    if (textarea.value !== text) textarea.value = text;
    this.undo.disabled = versions.at === 0;
    this.redo.disabled = versions.at === versions.texts.length - 1;
    this.download.hidden = !data.file_name;
    this.waiting.hidden = this.stamp === null || this.stamp === data.stamp;
  }

  saveAsFile() {
    const link = document.createElement("a");
    link.download = this.data.file_name;
    link.href = URL.createObjectURL(new Blob([this.textarea.value]));
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }

  close() {
    clearTimeout(this.timer);
    this.listening.abort();
    this.connection.disconnect();
  }
}

export default function ({ data, parentElement, setStateValue }) {
  data = JSON.parse(new TextDecoder().decode(data));
  const isNew = !parentElement.box;
  const box = (parentElement.box ??= new Box(parentElement, data, setStateValue));
  box.data = data;
  const serverHasText = data.stamp !== null;
  const browserHasText = box.versions.text !== null;
  if (isNew ? serverHasText || browserHasText : !serverHasText && browserHasText) box.send();
  box.show();
  return () => box.close();
}
