"""What `cases` costs beside its test runs: `python benchmarks/twins.py`. Exits with 1 if a target is missed.

The baseline of a search is the time of its own test runs, and that of preparing a run is `git clone`.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import measure, report_targets

from verifier_lab.agents.run_folder import run_folder
from verifier_lab.project.opening import load_lab
from verifier_lab.project.starting import start_lab

FILES = 5_000
REPEATS = 3
TEST_SECONDS = 1.0  # a quick suite. A slower one hides more of the cost
RUNNER = """\
import glob, sys, time
time.sleep(float(sys.argv[1]))
for name in glob.glob("tests/*.py"):
    exec(open(name).read())
"""


def write_project(folder: Path, commits: int, other_files: int = 0) -> Path:
    """Each commit after the first adds a function and its test."""
    changes = [{"run.py": RUNNER} | {f"data/{n // 100}/{n}.txt": f"line {n}\n" * 200 for n in range(other_files)}]
    for n in range(commits):
        test = f"from rule{n} import holds\nassert holds({n})\n"
        changes.append({f"rule{n}.py": f"def holds(x):\n    return x >= {n}\n", f"tests/test_{n}.py": test})
    stream = ""
    for files in changes:
        stream += "commit refs/heads/main\ncommitter A <a@example.invalid> 0 +0000\ndata 10\nAdd a rule\n"
        stream += "".join(f"M 644 inline {name}\ndata {len(text)}\n{text}\n" for name, text in files.items())
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=stream, text=True, check=True)
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=folder, check=True)
    start_lab(folder)
    return folder


def search(folder: Path, pairs: int, jobs: int, test_seconds: float) -> tuple[float, float]:
    """The seconds of the whole command, and of its test runs."""
    command = [sys.executable, "-m", "verifier_lab", "cases", "--json", "--pairs", str(pairs), "--jobs", str(jobs)]
    command += ["--", sys.executable, "-S", "run.py", str(test_seconds)]
    started = time.perf_counter()
    printed = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
    assert printed["pairs"] == pairs
    return time.perf_counter() - started, printed["test_seconds"]


def seconds_to_prepare(folder: Path) -> float:
    lab = load_lab(folder)
    started = time.perf_counter()
    with run_folder(lab.scenario(lab.case(None), lab.versions.load("v2"))):
        return time.perf_counter() - started


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        os.environ |= {"VERIFIER_LAB_HOME": name, "VERIFIER_LAB_CLAUDE": "off"}
        alone, its_tests = search(write_project(top / "one", 4), 4, 1, TEST_SECONDS)
        together, _ = search(write_project(top / "two", 4), 4, 2, TEST_SECONDS)
        few, _ = search(write_project(top / "few", 3), 3, 2, 0)
        many, _ = search(write_project(top / "many", 30), 30, 2, 0)
        large = write_project(top / "large", 1, FILES - 10)
        search(large, 1, 1, 0)
        prepared, clones = [], []
        for _ in range(REPEATS):
            prepared.append(seconds_to_prepare(large))
            clones.append(measure(["git", "clone", "-q", "--no-local", large, top / "clone"]))
            shutil.rmtree(top / "clone")
    clone = min(clones, key=lambda each: each.wall_s)
    print(f"Preparing a run takes {min(prepared) / clone.wall_s:.2f} times as long as a clone.")
    targets = [
        ("a search against its test runs", alone / its_tests, 1.2),
        ("two jobs against one", together / alone, 0.7),
        ("30 commits against 3", many / few, 12),
        (f"seconds to prepare a run of {FILES:,} files", min(prepared), 1),
    ]
    return report_targets({"git clone": clone}, targets)


if __name__ == "__main__":
    sys.exit(main())
