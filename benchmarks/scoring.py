"""The scoreboard in a fresh process: `python benchmarks/scoring.py`. Exits with 1 if a target is missed.

The baseline draws and measures ten slides from pixels, which is what ten cases would cost if nothing were stored.
Targets are ratios to it, so that they hold on a slow machine as on a fast one.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import Command, measure_in_turns

BASELINE = "ten slides from pixels"
EDITED = """---
name: mine
description: Uses every tool.
---
Redo the work, then check the files.
"""
SET_UP = """
import sys
from verifier_lab.labs.finding import course_lab
from verifier_lab.scoring import ScoreJob, error_by_voters
from verifier_lab.tissue.scoreboard.cases import recipes
from verifier_lab.tissue.scoreboard.measuring import measure_recipe
from verifier_lab.tissue.scoreboard.words import WAYS_OF_CHECKING

def score(*names):
    stock = course_lab().score_sheet.stock_verifiers()
    return ScoreJob([stock[name] for name in names]).finish().rows()
"""
PROGRAMS = {
    BASELINE: "for recipe in recipes()[:10]: measure_recipe(recipe)",
    "imports alone": "",
    "none, v1 and v2": "score('none', 'v1', 'v2')",
    "the same, 60 students": (
        "from concurrent.futures import ThreadPoolExecutor\n"
        "list(ThreadPoolExecutor(60).map(lambda _: score('none', 'v1', 'v2'), range(60)))"
    ),
    "an edited verifier": "ScoreJob([course_lab().versions.load(sys.argv[1])]).finish().rows()",
    "error by voters": "error_by_voters(0.3)",
    "every way of checking": "score(*WAYS_OF_CHECKING)",
}
MOST_TIMES_THE_BASELINE = {
    "none, v1 and v2": 0.9,
    "the same, 60 students": 1.25,
    "an edited verifier": 0.7,
    "error by voters": 0.35,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats

    with TemporaryDirectory() as folder:
        verifier = Path(folder) / "mine.md"
        verifier.write_text(EDITED, encoding="utf-8")
        commands: dict[str, Command] = {
            name: [sys.executable, "-c", SET_UP + program, verifier] for name, program in PROGRAMS.items()
        }
        results = measure_in_turns(commands, repeats)

    ratios = {name: result.cpu_s / results[BASELINE].cpu_s for name, result in results.items()}
    print(f"{f'best of {repeats}':24}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}{'x baseline':>12}")
    for name, result in results.items():
        limit = MOST_TIMES_THE_BASELINE.get(name)
        target = f"  target at most {limit}: {'met' if ratios[name] <= limit else 'MISSED'}" if limit else ""
        print(f"{name:24}{result.wall_s:8.2f}{result.cpu_s:8.2f}{result.peak_mb:9.0f}{ratios[name]:12.2f}{target}")
    return int(any(ratios[name] > limit for name, limit in MOST_TIMES_THE_BASELINE.items()))


if __name__ == "__main__":
    sys.exit(main())
