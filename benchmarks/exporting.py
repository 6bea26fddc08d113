"""The exported file: `python benchmarks/exporting.py [--peer PROGRAM]`. Exits with 1 if a target is missed.

The peer is `claude-replay` (`npm install claude-replay`), run in turns with `export` on the same 100,000 lines.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from big_trace import write_big_trace
from browser import chromium
from measuring import Command, measure_in_turns
from playwright.sync_api import Browser

EXPORT = [sys.executable, "-m", "verifier_lab", "export"]
FRAME_MS = 16
# From the key press to the end of the paint: a message posted from a frame's callback arrives just after it.
TIME_STEPS = """async ([key, count]) => {
  const times = { steps: [], turns: [] };
  while (count--) {
    const title = document.querySelector("h1");
    const time = await new Promise(done => requestAnimationFrame(() => {
      const [start, channel] = [performance.now(), new MessageChannel()];
      document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
      channel.port1.onmessage = () => done(performance.now() - start);
      channel.port2.postMessage(0);
    }));
    times[title === document.querySelector("h1") ? "steps" : "turns"].push(time);
  }
  return times;
}"""


def step_through(browser: Browser, file: Path, key: str, steps: int) -> float:
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    started = time.perf_counter()
    page.goto(file.as_uri())
    page.wait_for_selector(".lane")
    opened_s = time.perf_counter() - started
    page.wait_for_timeout(1000)  # a browser that has just started is busy with itself
    times, turns = page.evaluate(TIME_STEPS, [key, steps]).values()
    p95: float = statistics.quantiles(times, n=20)[-1]
    print(
        f"{file.name}: {file.stat().st_size / 1e6:.2f} MB, opens in {opened_s:.2f} s; {len(times)} steps paint in "
        f"{statistics.median(times):.1f} ms (median), {p95:.1f} ms (95%), {max(times):.1f} ms (worst)"
    )
    if turns:
        print(f"  {len(turns)} new chapters: {statistics.median(turns):.1f} ms (median), {max(turns):.1f} ms (worst)")
    return p95


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default=shutil.which("claude-replay"))
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    if not options.peer:
        parser.error("claude-replay is not on PATH: name it with --peer")

    with TemporaryDirectory() as name:
        trace, long_run, lesson = (Path(name) / file for file in ("big.jsonl", "long_run.html", "lesson.html"))
        write_big_trace(trace, 100_000)
        commands: dict[str, Command] = {
            "export": [*EXPORT, trace, "-o", long_run, "--with-text"],  # as the peer keeps it
            "claude-replay": [options.peer, trace, "-o", Path(name) / "peer.html"],
        }
        ours, peer = measure_in_turns(commands, options.repeats).values()
        for label, result in (("export", ours), ("claude-replay", peer)):
            print(f"{label}: {result.wall_s:.2f} s, {result.cpu_s:.2f} s of processor, {result.peak_mb:.0f} MB")
        print(
            f"ratios: {ours.wall_s / peer.wall_s:.2f} in time, {ours.cpu_s / peer.cpu_s:.2f} in processor time, "
            f"{ours.peak_mb / peer.peak_mb:.2f} in memory"
        )
        subprocess.run([*EXPORT, "--lesson", "-o", lesson], check=True, stdout=subprocess.DEVNULL)
        with chromium() as browser:
            lesson_ms = step_through(browser, lesson, "ArrowRight", 60)
            step_through(browser, long_run, "ArrowLeft", 200)
        met = ours.wall_s < peer.wall_s and ours.peak_mb < peer.peak_mb and lesson_ms <= FRAME_MS
        return 0 if met and lesson.stat().st_size < 2e6 else 1


if __name__ == "__main__":
    sys.exit(main())
