"""Find a browser for the tests. Run as a program, it fetches one if there is none."""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

NAMES = (
    "chromium-headless-shell",  # it has no windows or toolbars to draw, and so is the quickest
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
LOOPBACK_ONLY = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
NO_OPTIMISING = ["--js-flags=--no-maglev --no-turbofan"]  # a page is gone before that would pay off
FETCH_TIMEOUT_S = 600


def find_chromium(playwright):
    names = [os.environ.get("VERIFIER_LAB_BROWSER", ""), *NAMES]
    own = playwright.chromium.executable_path
    return next(filter(None, map(shutil.which, names)), own if Path(own).exists() else None)


def launch(playwright):
    program = find_chromium(playwright)
    return program and playwright.chromium.launch(executable_path=program, args=QUIET + LOOPBACK_ONLY + NO_OPTIMISING)


def fetch(playwright):
    ways = [[sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]]
    if shutil.which("apt-get") and os.geteuid() == 0:
        ways.insert(0, ["sh", "-c", "apt-get update -qq && apt-get install -y -qq chromium-headless-shell"])
    for command in ways:
        if find_chromium(playwright):
            return
        print(f"No browser was found. Trying: {' '.join(command)}", flush=True)
        with contextlib.suppress(subprocess.TimeoutExpired):
            subprocess.run(command, stdin=subprocess.DEVNULL, timeout=FETCH_TIMEOUT_S, check=False)
    if not find_chromium(playwright):
        print("No browser could be fetched, so the browser tests will be skipped. Install Chromium or Chrome.")


if __name__ == "__main__":
    from playwright.sync_api import sync_playwright

    with sync_playwright() as running:
        fetch(running)
