"""How soon the app is there: `python benchmarks/startup.py`. Exits with 1 if a target is missed.

The baseline is a Streamlit app of one line. Every round starts a new server and a browser with an empty cache.
"""

import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from browser import chromium, running_app
from playwright.sync_api import Locator

ROUNDS = 5
TARGETS_S = {"answers": 2, "paints the lesson": 3, "scoreboard opens": 2, "edited verifier is scored": 2}
BARE = "import streamlit as st; st.title('Bare')"
BARE_OPTIONS = ("--server.address=127.0.0.1", "--server.headless=true", "--browser.gatherUsageStats=false")
READING_MS = 6000  # on the first page, before going to the workbench


def shown_after(target: Locator, since: float) -> float:
    while not target.count():  # Playwright's own waiting looks only twice a second
        if time.perf_counter() - since > 60:
            raise TimeoutError(target)
        time.sleep(0.03)
    return time.perf_counter() - since


def main() -> int:
    times: defaultdict[str, list[float]] = defaultdict(list)
    with chromium() as browser, TemporaryDirectory() as folder:
        (bare := Path(folder) / "bare.py").write_text(BARE)
        streamlit = (sys.executable, "-m", "streamlit", "run", str(bare), *BARE_OPTIONS, "--server.port")
        for _ in range(ROUNDS):
            with browser.new_page() as page, running_app(program=streamlit) as server:
                page.goto(server.url, wait_until="commit")
                times["bare Streamlit answers"].append(server.answered_s)
                times["bare Streamlit paints"].append(shown_after(page.locator("h1"), server.started))
            with browser.new_page() as page, running_app() as server:
                page.goto(server.url, wait_until="commit")
                times["answers"].append(server.answered_s)
                times["paints the lesson"].append(shown_after(page.locator(".lane"), server.started))
                page.wait_for_timeout(READING_MS)
                page.get_by_role("link", name="Workbench").click()
                page.get_by_role("tab", name="Scoreboard").click()
                times["scoreboard opens"].append(shown_after(page.locator(".scores button"), time.perf_counter()))
                page.get_by_role("tab", name="Edit a verifier").click()
                page.get_by_test_id("stCheckbox").get_by_text("check_report").click()
                page.get_by_text("Nothing to point out").wait_for()
                page.get_by_text("Score it").click()
                scored = page.locator(".scores h4", has_text="mine")
                times["edited verifier is scored"].append(shown_after(scored, time.perf_counter()))
            with browser.new_page() as page, running_app() as server:
                page.goto(f"{server.url}/workbench?tab=score", wait_until="commit")
                cold = shown_after(page.locator(".scores button"), server.started + server.answered_s)
                times["scoreboard as the very first page"].append(cold)

    medians = {name: statistics.median(each) for name, each in times.items()}
    for name, seconds in medians.items():
        baseline = medians["bare Streamlit answers" if "answers" in name else "bare Streamlit paints"]
        print(f"{name:36}{seconds:6.2f} s{seconds / baseline:6.2f} x baseline")
    return 0 if all(medians[name] <= target for name, target in TARGETS_S.items()) else 1


if __name__ == "__main__":
    sys.exit(main())
