// Python, in a worker that the page can end. It starts from a data: address, so it can reach none of the page's storage.

const NOWHERE = "http://in-the-page.invalid/";
const MOST_PRINTED = 20_000; // characters, in one try

let bench, python, printed;

async function unpacked(base64) {
  const bytes = Uint8Array.fromBase64?.(base64) ?? Uint8Array.from(atob(base64), letter => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

function asModule(buffer) {
  return import(new FileReaderSync().readAsDataURL(new Blob([buffer], { type: "text/javascript" })));
}

function printer() {
  const decoder = new TextDecoder();
  const write = bytes => {
    const room = MOST_PRINTED - printed;
    printed += bytes.length;
    if (room > 0) postMessage({ printed: decoder.decode(bytes.slice(0, room), { stream: true }) });
    if (room >= 0 && printed > MOST_PRINTED) postMessage({ printed: "\n… The rest is not shown.\n" });
    return bytes.length;
  };
  return { write, isatty: true }; // so that each line is sent at once, and is seen even if the code never ends
}

async function start(packed) {
  const files = Object.fromEntries(Object.entries(packed).map(([name, base64]) => [name, unpacked(base64)]));
  // Pyodide asks for its parts by address.
  self.fetch = async address =>
    new Response(await files[String(address).replace(NOWHERE, "")], { headers: { "content-type": "application/wasm" } });
  const { loadPyodide } = await asModule(await files["pyodide.mjs"]);
  python = await loadPyodide({
    indexURL: NOWHERE,
    packageBaseUrl: NOWHERE,
    createPyodideModule: (await asModule(await files["pyodide.asm.mjs"])).default,
    lockFileContents: new TextDecoder().decode(await files["pyodide-lock.json"]),
  });
  python.setStdin({ error: true });
  python.setStdout(printer());
  python.setStderr(printer());
  const extractDir = python.runPython("import site; site.getsitepackages()[0]");
  python.unpackArchive(await files["site-packages.zip"], "zip", { extractDir });
  bench = python.pyimport("verifier_lab.course.workbench.playing.bench").open_bench((done, of) => postMessage({ done, of }));
}

function answer(request) {
  printed = 0;
  const reply = JSON.parse(bench.answer(JSON.stringify(request)));
  python.runPython("import sys; sys.stdout.flush(); sys.stderr.flush()");
  return reply;
}

onmessage = async ({ data }) => {
  try {
    postMessage({ reply: data.files ? (await start(data.files), "ready") : answer(data) });
  } catch (error) {
    postMessage({ broke: String(error?.message ?? error).trim().split("\n").at(-1) });
  }
};
