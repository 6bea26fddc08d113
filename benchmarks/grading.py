"""Grading 20 and 200 hand-ins: `python benchmarks/grading.py`. Exits with 1 if a target is missed.

Each hand-in is the reference in ../shared/homework with limits of its own: a verifier, checks that read pixels, a gate
and reports.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from measuring import measure, report_targets

KEY = Path(__file__).resolve().parents[2] / "shared/homework/hand_in"


def write_class(folder: Path, students: int) -> Path:
    if not KEY.is_dir():
        sys.exit(f"This needs a hand-in that has every part, in {KEY}.")
    for number in range(students):
        check = shutil.copytree(KEY, folder / f"student{number}") / "check.py"
        check.write_text(check.read_text(encoding="utf-8").replace("0.78", f"0.7{number:03}"), encoding="utf-8")
    return folder


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        os.environ |= {"VERIFIER_LAB_HOME": name, "VERIFIER_LAB_CLAUDE": "off"}
        grade = [sys.executable, "-m", "verifier_lab", "grade", "--seed", "1", "--yes", "--gradebook"]
        classes = {"1, drawing the slides": 1, "20": 20, "200": 200}
        results = {  # each has its own gradebook, because a hand-in that is graded already is not tried again
            title: measure([*grade, f"{name}/book{n}.csv", write_class(Path(name, f"class{n}"), n)])
            for title, n in classes.items()
        }
    few, many = results["20"], results["200"]
    targets = [
        ("200 against 20", many.wall_s / few.wall_s, 12),
        ("wall against CPU time", many.wall_s / many.cpu_s, 0.6),
    ]
    return report_targets(results, targets)


if __name__ == "__main__":
    sys.exit(main())
