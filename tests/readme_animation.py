"""Remake the README's animation from the two recorded runs: `.venv/bin/python -m tests.readme_animation`."""

import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.chromium import launch
from tests.support import ROOT
from verifier_lab.labs.replaying import replay
from verifier_lab.views.exporting import export_run

CAPTIONS = {"v1_fold": "Verifier v1 does the work again", "v2_fold": "Verifier v2 checks the report against the files"}
SIZE = {"width": 1180, "height": 500}
STEP_MS, ENDING_MS = 600, 3500
ADD_CAPTION = """words => {
  const caption = Object.assign(document.createElement("h1"), { textContent: words });
  caption.style.fontSize = "1.5em";
  document.querySelector(".lab").prepend(caption);
  document.querySelector(".controls").style.visibility = "hidden";
}"""


def draw(chromium, output):
    frames, durations = [], []
    with tempfile.TemporaryDirectory() as folder, chromium.new_page(viewport=SIZE, reduced_motion="reduce") as page:
        for name, caption in CAPTIONS.items():
            with (path := Path(folder, f"{name}.html")).open("wb") as file:
                export_run(file, replay(ROOT / f"traces/{name}.jsonl"), audits=[])
            page.goto(f"{path.as_uri()}#step=0")
            page.evaluate(ADD_CAPTION, caption)
            steps = int(page.locator("[aria-label=Step]").get_attribute("max"))
            for _ in range(steps):
                page.keyboard.press("ArrowRight")
                page.evaluate("Promise.all([...document.images].map(image => image.decode())).then(() => {})")
                frames.append(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))
            durations += [STEP_MS] * (steps - 1) + [ENDING_MS]
    first, *rest = frames
    first.save(
        output, save_all=True, append_images=rest, duration=durations, lossless=True, kmax=0
    )  # only what changes


if __name__ == "__main__":
    with sync_playwright() as playwright:
        draw(launch(playwright), ROOT / "docs/v1_and_v2.webp")
