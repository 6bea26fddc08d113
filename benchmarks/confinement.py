"""What confinement costs: `python benchmarks/confinement.py`. Exits with 1 if a target is missed.

The baseline is the same command with nono-py hidden, as on a system that cannot confine.
"""

import os
import sys
import tempfile
from pathlib import Path

from grading import write_class
from measuring import Command, measure, measure_in_turns, report_targets

STUDENTS = 8


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        os.environ |= {"VERIFIER_LAB_HOME": name, "VERIFIER_LAB_CLAUDE": "off"}
        (hidden := Path(name, "hidden/nono_py")).mkdir(parents=True)
        (hidden / "__init__.py").touch()
        program = [sys.executable, "-m", "verifier_lab"]
        run = [*program, "run", "--lab", "all_tests_pass"]
        grade: Command = [*program, "grade", write_class(Path(name, "class"), STUDENTS), "--seed", "1", "--yes"]
        grade = [*grade, "--unconfined", "--gradebook", f"{name}/book.csv"]
        loose = ["env", f"PYTHONPATH={hidden.parent}"]
        measure(grade)  # draws the slides
        results = measure_in_turns({"run": run, "run, unconfined": [*loose, *run]}, 7)
        results |= measure_in_turns({"grade": grade, "grade, unconfined": [*loose, *grade]}, 3)
    targets = [
        ("seconds added to a run", results["run"].wall_s - results["run, unconfined"].wall_s, 0.2),
        ("grading against unconfined", results["grade"].wall_s / results["grade, unconfined"].wall_s, 1.1),
    ]
    return report_targets(results, targets)


if __name__ == "__main__":
    sys.exit(main())
