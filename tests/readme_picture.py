"""Remake the README's picture from the running app: `.venv/bin/python -m tests.readme_picture`."""

import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.browsing import App, Browser
from tests.chromium import launch
from tests.support import ROOT

MARGIN = 24


def draw(chromium, url, output):
    shots = []
    for name in ("v1_fold", "v2_fold"):
        page = Browser(chromium).open(f"{url}/traces?trace={name}&tab=lanes", height=900, device_scale_factor=1.25)
        page.locator(".truth img").evaluate("image => image.decode().then(() => document.fonts.ready).then(() => {})")
        shots.append(Image.open(io.BytesIO(page.locator(".board").screenshot())))
    sheet = Image.new("RGB", (shots[0].width + 2 * MARGIN, sum(shot.height for shot in shots) + 4 * MARGIN), "white")
    sheet.paste(shots[0], (MARGIN, MARGIN))
    sheet.paste(shots[1], (MARGIN, shots[0].height + 3 * MARGIN))
    sheet.save(output, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, App(Path(folder)) as app, sync_playwright() as playwright:
        draw(launch(playwright), app.url, ROOT / "docs/v1_and_v2.png")
