// Asking Python. One question is answered at a time, and code that does not end costs only the worker.

const STUCK_S = 10; // for one case, as in grading
const PYTHON_FILES = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json", "python_stdlib.zip", "site-packages.zip"];

/** An element of this file, once all of it has arrived. */
async function embedded(id) {
  while (!document.getElementById(id)?.nextSibling) {
    if (document.readyState !== "loading") throw new Error("This file is incomplete. Download it again.");
    await new Promise(resolve => setTimeout(resolve, 30));
  }
  return document.getElementById(id).textContent;
}

/** An embedded script, as an address that can be imported or started. */
async function scriptAddress(id) {
  const bytes = Uint8Array.from(atob(await embedded(id)), letter => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const script = await new Response(stream, { headers: { "content-type": "text/javascript" } }).blob();
  return new Promise(resolve => Object.assign(new FileReader(), { onload: event => resolve(event.target.result) }).readAsDataURL(script));
}

class Python {
  /** `onState` hears "starting", "ready", or "broken" with the cause. */
  constructor(onState) {
    this.onState = onState;
    this.queue = Promise.resolve();
    this.start();
  }

  start() {
    this.worker?.terminate();
    this.onState("starting");
    this.ready = this.load();
    this.ready.then(() => this.onState("ready"), error => this.onState("broken", error.message));
  }

  async load() {
    const files = {};
    for (const name of PYTHON_FILES) files[name] = await embedded(name);
    const worker = (this.worker = new Worker(await scriptAddress("worker.js"), { type: "module" }));
    await new Promise((resolve, reject) => {
      worker.onmessage = ({ data }) => (data.broke ? reject(new Error(data.broke)) : data.reply && resolve());
      worker.onerror = () => reject(new Error("This browser could not start it. Try a current Chrome, Edge or Firefox."));
      worker.postMessage({ files });
    });
  }

  /** Always gives a reply. `listener` may have `onPrint`, `onProgress` and a `signal` that stops the code. */
  ask(request, listener = {}) {
    const reply = this.queue
      .then(() => this.ready)
      .then(() => this.send(request, listener), error => ({ finding: "error", message: `Python could not start. ${error.message}` }));
    return (this.queue = reply);
  }

  send(request, { onPrint, onProgress, signal }) {
    const stopped = { finding: "error", message: "You stopped it. Your code is kept." };
    if (signal?.aborted) return stopped;
    return new Promise(resolve => {
      let timer;
      const end = reply => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", stop);
        resolve(reply);
      };
      const startAnew = reply => (this.start(), end(reply));
      const stop = () => startAnew(stopped);
      const watch = () => {
        clearTimeout(timer);
        const message = `Your code ran for ${STUCK_S} seconds without an answer, so it was stopped. Does a loop never end? Your code is kept.`;
        timer = setTimeout(() => startAnew({ finding: "error", message }), STUCK_S * 1000);
      };
      this.worker.onmessage = ({ data }) => {
        if (data.reply) end(data.reply);
        else if (data.broke) startAnew({ finding: "error", message: `Python broke off: ${data.broke} Your code is kept.` });
        else if (data.of) watch(), onProgress?.(data.done, data.of);
        else onPrint?.(data.printed);
      };
      signal?.addEventListener("abort", stop);
      watch();
      this.worker.postMessage(request);
    });
  }
}
