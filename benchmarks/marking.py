"""Moving to the next student in a class of 300: `python benchmarks/marking.py`. Exits with 1 if a target is missed.

The time runs from Ctrl+Enter, with a comment still unsaved, until the next student is painted. So it includes saving,
and writing the gradebook, the site's table and the zip. All but 20 students are marked already, which makes those
files large. The baseline is a class of 20. Every hand-in comes from the workbench, and none of its Python is run.
"""

import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from browser import chromium
from measuring import report_targets
from playwright.sync_api import Browser

from verifier_lab.course.homework.records import Typed
from verifier_lab.course.homework.rubric import read_rubric
from verifier_lab.course.homework.sheet import Sheet
from verifier_lab.course.homework.store import Store
from verifier_lab.course.workbench.levels import read_levels
from verifier_lab.course.workbench.playing.hand_in import hand_in

MOVES = 19
GRADE = [sys.executable, "-m", "verifier_lab", "grade", "in", "--seed", "1", "--no-python", "--gradebook", "grades.csv"]
GRADE += ["--roster", "site.csv", "--upload", "upload.csv"]
TIME_A_MOVE = """() => new Promise(resolve => {
  const comment = document.querySelector("textarea");
  comment.value = "A fair answer.";
  const started = performance.now();
  const painted = () => requestAnimationFrame(() => setTimeout(() => resolve((performance.now() - started) / 1000)));
  new MutationObserver(painted).observe(document.querySelector("main"), { childList: true });
  comment.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", ctrlKey: true, bubbles: true }));
})"""


def write_class(folder: Path, students: int) -> None:
    levels, dice = read_levels(), random.Random(0)
    words = " ".join(level.question for level in levels.levels).split()
    roster = ["Student,ID,Section,Homework (1)", "Points Possible,,,20"]
    (folder / "in").mkdir(parents=True)
    for number in range(1000, 1000 + students):
        work = {f"answer/{level.id}": " ".join(dice.choices(words, k=150)) for level in levels.levels}
        work |= {f"text/{step.id}": f"{step.start}\n# {number}" for step in levels.steps}
        (folder / f"in/student{number}_{number}_9{number}_work.zip").write_bytes(hand_in(levels, work).as_zip())
        roster.append(f"Student {number},{number},A,")
    (folder / "site.csv").write_text("\n".join(roster))


def mark_all_but_the_first(folder: Path, left: int) -> None:
    with closing(Store(folder / "grades-marking")) as store:
        sheets = [Sheet(key, record, {}, read_rubric()) for key, record in store.records().items()]
        store.save({}, {sheet.key: {"total": Typed("12", sheet.work_for("total"))} for sheet in sheets[left:]})


def time_the_moves(browser: Browser, folder: Path, students: int) -> list[float]:
    write_class(folder, students)
    subprocess.run([*GRADE, "--no-mark"], cwd=folder, check=True, capture_output=True)
    mark_all_but_the_first(folder, MOVES + 1)
    with subprocess.Popen(
        [*GRADE, "--mark"], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as grade:
        try:
            started = time.perf_counter()
            link = next(found[1] for line in grade.stdout or () if (found := re.match(r"Mark at (\S+)", line)))
            print(f"A class of {students} was open again after {time.perf_counter() - started:.1f} s.")
            page = browser.new_page()
            page.goto(link)
            times = []
            for _ in range(MOVES):
                page.get_by_text("Set the total yourself").click()
                page.locator("[name=total]").fill("15")  # so that each move changes the site's files
                times.append(page.evaluate(TIME_A_MOVE))
            page.get_by_text(f"{students - 1} of {students} done").wait_for()
        finally:
            grade.terminate()
            grade.communicate()
    return times


def main() -> int:
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        os.environ |= {"VERIFIER_LAB_HOME": name, "VERIFIER_LAB_CLAUDE": "off"}
        few, many = (time_the_moves(browser, Path(name, str(students)), students) for students in (20, 300))
    targets = [
        ("seconds to the next student of 300, median", statistics.median(many), 0.5),
        ("the same, slowest", max(many), 0.5),
        ("300 against 20", statistics.median(many) / statistics.median(few), 5),
    ]
    return report_targets({}, targets)


if __name__ == "__main__":
    sys.exit(main())
