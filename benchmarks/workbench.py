"""The workbench's size and speed: `python benchmarks/workbench.py`. Exits with 1 if a target is missed.

Each round opens the file from disk in a browser with an empty cache. The baselines are the first paint of a Streamlit
app of one line, from the start of its server, and the same check scored by the same code in CPython. Then a class
fetches the page from a classroom, all at once and twice.
"""

import asyncio
import json
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import psutil
from browser import chromium, running_app
from measuring import report_targets
from playwright.sync_api import Browser
from startup import BARE, BARE_OPTIONS, shown_after

from verifier_lab.course.workbench.levels import read_levels
from verifier_lab.course.workbench.page import pack_of
from verifier_lab.course.workbench.playing.bench import Bench
from verifier_lab.course.workbench.slides import read_slides

ROUNDS = 5
STUDENTS = 300
CHECK = "def sure(report, evidence):\n    return evidence.probability > 0.55"
REQUEST = {"type": "together", "text": CHECK}  # on the 240 cases
IN_THE_PAGE = """async request => {
  const began = performance.now();
  const { figures } = await python.ask(request);
  return [(performance.now() - began) / 1000, figures];
}"""


def open_and_score(browser: Browser, file: Path, bare: Path) -> dict[str, float]:
    times: defaultdict[str, list[float]] = defaultdict(list)
    streamlit = (sys.executable, "-m", "streamlit", "run", str(bare), *BARE_OPTIONS, "--server.port")
    bench = Bench(pack_of(read_levels(), read_slides()), lambda done, of: None)
    bench.answer(json.dumps(REQUEST))  # the first try also scores v2 alone, here and in the page
    for _ in range(ROUNDS):
        with browser.new_page() as page, running_app(program=streamlit) as server:
            page.goto(server.url, wait_until="commit")
            times["bare Streamlit paints"].append(shown_after(page.locator("h1"), server.started))
        began = time.perf_counter()
        figures = json.loads(bench.answer(json.dumps(REQUEST)))["figures"]
        times["scored in CPython"].append(time.perf_counter() - began)
        with browser.new_page() as page:
            began = time.perf_counter()
            page.goto(file.as_uri(), wait_until="commit")
            times["the first level can be read"].append(shown_after(page.locator(".goal"), began))
            times["Python is ready"].append(shown_after(page.locator("[data-python=ready]"), began))
            for name in ("first try in the page", "scored in the page"):
                seconds, in_the_page = page.evaluate(IN_THE_PAGE, REQUEST)
                assert in_the_page == figures
                times[name].append(seconds)
    return {name: statistics.median(each) for name, each in times.items()}


async def visit(address: str, tag: str = "") -> tuple[int, str]:
    """The bytes that came, and the page's tag. Any error ends the benchmark."""
    client = httpx2.AsyncClient(trust_env=False, verify=False, timeout=300)  # loading certificates would take longest
    async with client, client.stream("GET", address, headers={"If-None-Match": tag}) as reply:
        size = sum([len(chunk) async for chunk in reply.aiter_raw()])
    assert (reply.status_code, size) == ((304, 0) if tag else (200, int(reply.headers["content-length"])))
    return size + sum(len(name) + len(value) for name, value in reply.headers.raw), reply.headers["etag"]


async def serve_a_class() -> int:
    """Returns the bytes of a second visit."""
    with running_app("--classroom", "--address", "127.0.0.1") as server:
        address, tag = f"{server.url}/workbench.html", ""
        for name in ("first", "second"):
            began = time.perf_counter()
            [(size, tag)] = set(await asyncio.gather(*(visit(address, tag) for _ in range(STUDENTS))))
            seconds = time.perf_counter() - began
            megabytes = psutil.Process(server.pid).memory_info().rss / 1e6
            print(f"{STUDENTS} {name} visits of {size:,} bytes: {seconds:.1f} s, server {megabytes:.0f} MB")
    return size


def main() -> int:
    with chromium() as browser, TemporaryDirectory() as folder:
        file, bare = Path(folder, "workbench.html"), Path(folder, "bare.py")
        bare.write_text(BARE)
        subprocess.run([sys.executable, "-m", "verifier_lab", "export", "--workbench", "-o", file], check=True)
        megabytes = file.stat().st_size / 1e6
        times = open_and_score(browser, file, bare)
    for name, seconds in times.items():
        print(f"{name:30}{seconds:6.2f} s")
    targets = [
        ("the file, in MB", megabytes, 30),
        ("seconds until the first level can be read", times["the first level can be read"], 1),
        ("Python is ready, against bare Streamlit", times["Python is ready"] / times["bare Streamlit paints"], 5),
        ("a score, against CPython", times["scored in the page"] / times["scored in CPython"], 3),
        ("bytes of a second visit", asyncio.run(serve_a_class()), 1000),
    ]
    return report_targets({}, targets)


if __name__ == "__main__":
    sys.exit(main())
