// Entries on their way to the server, one at a time and in order. None is dropped until the server has answered it.

const KEPT_AS = `unsent ${location.pathname}`;
const RETRY_MS = 1000;
const NO_SERVER = "The page cannot reach grade. Run the same command again, and the page carries on.";

// Half of a character could not be stored, and would hold up every entry behind it.
const wellFormed = text => new TextDecoder().decode(new TextEncoder().encode(text));

export class Outbox {
  #entries = JSON.parse(sessionStorage.getItem(KEPT_AS) ?? "[]"); // so a reload loses none
  #sending = Promise.resolve();

  constructor(onAnswer, onTrouble) {
    this.onAnswer = onAnswer;
    this.onTrouble = onTrouble;
  }

  get size() {
    return this.#entries.length;
  }

  add(entry) {
    this.#entries.push(entry);
    this.#keep();
    this.emptied();
  }

  emptied() {
    this.#sending = this.#sending.then(() => this.#sendAll());
    return this.#sending;
  }

  // Asks again and again until there is an answer.
  async ask(address, options) {
    for (;;) {
      try {
        const response = await fetch(address, options);
        if (response.ok) {
          const answer = await response.json();
          this.onTrouble("");
          return answer;
        }
        this.onTrouble(await response.text());
      } catch {
        this.onTrouble(NO_SERVER);
      }
      await new Promise(resolve => setTimeout(resolve, RETRY_MS));
    }
  }

  async #sendAll() {
    while (this.#entries.length) {
      const entry = this.#entries[0];
      const body = JSON.stringify({ field: entry.field, text: wellFormed(entry.text), seen: entry.seen });
      const answer = await this.ask(`hand-ins/${entry.place}/entries`, { method: "POST", body });
      this.#entries.shift();
      for (const later of this.#entries) {
        const isSameField = later.place === entry.place && later.field === entry.field;
        if (isSameField && later.seen === entry.seen && !answer.isOutOfDate) later.seen = answer.seen;
      }
      this.#keep();
      this.onAnswer(entry, answer);
    }
  }

  #keep() {
    sessionStorage.setItem(KEPT_AS, JSON.stringify(this.#entries));
  }
}
