// The student's work: texts by name, kept in this browser, and saved to a file for another.
// The names are text/STEP, solved/STEP (the text that solved it), said/STEP, hints/STEP, answer/LEVEL and name.
// The editor's history is undo/STEP. It stays in this browser.

const STORED_AS = "verifier-lab workbench ";
const WORK_FILE = { kind: "Verifier Lab workbench", format: 1 };
const MOST_WORK_BYTES = 5_000_000;

const isPortable = ([name]) => !name.startsWith("undo/");

class Work {
  /** `onChange` hears of every change, and whether it came from elsewhere: another tab, or a file. */
  constructor(onChange) {
    this.onChange = onChange;
    this.entries = new Map();
    this.isKept = true;
    this.storing(() => {
      for (const key of Object.keys(localStorage)) this.take(key, localStorage.getItem(key));
    });
    // Each text is stored by itself, so two tabs on two levels cannot overwrite each other.
    addEventListener("storage", ({ key, newValue }) => key && this.take(key, newValue) && onChange(true));
  }

  take(key, value) {
    if (!key.startsWith(STORED_AS)) return false;
    if (value === null) this.entries.delete(key.slice(STORED_AS.length));
    else this.entries.set(key.slice(STORED_AS.length), value);
    return true;
  }

  storing(action) {
    try {
      action();
    } catch {
      this.isKept = false; // as in a course site's frame, or with a full disk
    }
  }

  get(name) {
    return this.entries.get(name);
  }

  set(name, value) {
    this.entries.set(name, value);
    this.storing(() => localStorage.setItem(STORED_AS + name, value));
    this.onChange(false);
  }

  all() {
    // Half of a character, which cutting and pasting can leave, cannot be written as UTF-8.
    return Object.fromEntries([...this.entries].filter(isPortable).map(([name, text]) => [name, text.toWellFormed()]));
  }

  replace(entries) {
    for (const name of this.entries.keys()) this.storing(() => localStorage.removeItem(STORED_AS + name));
    this.entries = new Map(Object.entries(entries).filter(isPortable));
    for (const [name, value] of this.entries) this.storing(() => localStorage.setItem(STORED_AS + name, value));
    this.onChange(true);
  }

  wouldLose(entries) {
    return [...this.entries].some(([name, text]) => /^(text|answer)\//.test(name) && text.trim() && text !== entries[name]);
  }

  save() {
    download(`${fileName(this.get("name"), "my")} workbench.json`, JSON.stringify({ ...WORK_FILE, entries: this.all() }, null, 1));
  }
}

/** The entries in a saved file. */
async function readWork(file) {
  const refusal = `${file.name} is not saved work. Choose the .json file that "Save to a file" gave you.`;
  let saved;
  try {
    saved = file.size <= MOST_WORK_BYTES && JSON.parse(await file.text());
  } catch {
    throw new Error(refusal);
  }
  if (saved?.kind !== WORK_FILE.kind) throw new Error(refusal);
  if (saved.format > WORK_FILE.format) throw new Error(`${file.name} comes from a newer workbench. Open it there.`);
  if (saved.entries?.constructor !== Object || Object.values(saved.entries).some(text => typeof text !== "string")) throw new Error(refusal);
  return saved.entries;
}

const fileName = (name, otherwise) => name?.replace(/[^\p{L}\p{M}\p{N}'-]+/gu, " ").trim().slice(0, 60) || otherwise;

function download(name, content) {
  const address = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}
