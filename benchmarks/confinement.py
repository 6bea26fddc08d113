"""What confinement costs: `python benchmarks/confinement.py`. Exits with 1 if a target is missed.

The baseline is the same command with nono-py hidden, as on a system that cannot confine.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from grading import write_class
from measuring import Command, measure, measure_in_turns, report_targets

from verifier_lab.common.course import shipped_course

STUDENTS = 8
SDK = "import mcp.server"  # which each of a score's runs would do, if its server were started anew


def example_that_is_not_forked(folder: Path) -> Path:
    """A confined server is forked from one import of the SDK, which saves more time than confinement costs."""
    shutil.copytree(shipped_course() / "labs/all_tests_pass", folder)
    server = folder / "server.py"
    server.write_text(server.read_text("utf-8").replace("\nfrom mcp", "\npass; from mcp"), "utf-8")
    return folder


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        os.environ |= {"VERIFIER_LAB_HOME": name, "VERIFIER_LAB_CLAUDE": "off"}
        (hidden := Path(name, "hidden/nono_py")).mkdir(parents=True)
        (hidden / "__init__.py").touch()
        program = [sys.executable, "-m", "verifier_lab"]
        run: Command = [*program, "run", "--lab", "all_tests_pass"]
        unforked: Command = [*program, "run", "--lab", example_that_is_not_forked(Path(name, "lab"))]
        grade: Command = [*program, "grade", write_class(Path(name, "class"), STUDENTS), "--seed", "1", "--yes"]
        afresh = ["sh", "-c", 'rm -rf "$0"; exec "$@"', f"{name}/book"]  # or nothing would be tried a second time
        grade = [*afresh, *grade, "--unconfined", "--gradebook", f"{name}/book/book.csv"]
        os.environ["VERIFIER_LAB_UNCONFINED"] = "1"
        loose = ["env", f"PYTHONPATH={hidden.parent}"]
        measure(grade)  # draws the slides
        results = measure_in_turns({"run": run, "run, unconfined": [*loose, *run]}, 7)
        results |= measure_in_turns({"unforked": unforked, "unforked, unconfined": [*loose, *unforked]}, 7)
        results |= measure_in_turns({"grade": grade, "grade, unconfined": [*loose, *grade]}, 3)
        score = [*program, "score", "--lab", "all_tests_pass"]
        results |= measure_in_turns({"score, 28 runs": score, "import of the SDK": [sys.executable, "-c", SDK]}, 3)
    imports = results["score, 28 runs"].cpu_s / results["import of the SDK"].cpu_s
    targets = [
        ("scoring the example lab, in imports of the SDK", imports, 14),
        ("seconds added to a run", results["run"].wall_s - results["run, unconfined"].wall_s, 0.2),
        ("the same, unforked", results["unforked"].wall_s - results["unforked, unconfined"].wall_s, 0.2),
        ("grading against unconfined", results["grade"].wall_s / results["grade, unconfined"].wall_s, 1.1),
    ]
    return report_targets(results, targets)


if __name__ == "__main__":
    sys.exit(main())
