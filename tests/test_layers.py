"""Imports run downward only, so a student can read the lecture's code and skip what stands around it."""

import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, bare_environment

PACKAGE = ROOT / "verifier_lab"
# Top first. A part may import those on later lines, and none on its own.
FRAMES = [["__main__"], ["cli"], ["ui"], ["doctor"]]
AROUND_THE_LECTURE = [["course", "project"]]
THE_LECTURE = [
    ["views"],
    ["tissue", "backfill"],
    ["scoring", "board", "models"],
    ["labs"],
    ["agents"],
    ["serving", "confining"],
    ["audit", "privacy", "editor"],
    ["trace"],
    ["common"],
    ["__init__"],
    ["errors"],
]
LEVEL = {part: level for level, parts in enumerate(FRAMES + AROUND_THE_LECTURE + THE_LECTURE) for part in parts}
# Two names that users have written down. Nothing of ours reaches the higher part through either.
SIGNPOSTS = {
    ("agents/gate.py", "verifier_lab.project.gates.gate.main"),
    ("scoring/__init__.py", "verifier_lab.tissue.scoreboard.voters"),
}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.Constant) and re.match(r"verifier_lab\.\w+(\.\w*)*(:\w+)?$", str(node.value)):
            yield node.value  # a module that is imported late, or started as a program, by its name
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("part", LEVEL)
def test_a_part_imports_only_what_is_below_it(part):
    files = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    imports = {(path.relative_to(PACKAGE).as_posix(), name) for path in files for name in imports_of(path)} - SIGNPOSTS
    ours = [(file, name.split(".")[1]) for file, name in imports if name.startswith("verifier_lab.")]
    assert files
    assert [(file, other) for file, other in ours if other != part and LEVEL[other] <= LEVEL[part]] == []
    assert part == "ui" or not any(name.startswith("streamlit") for _, name in imports)
    assert part == "project" or not any(name.startswith("verifier_lab.agents.gate") for _, name in imports)


def test_every_part_has_a_place():
    parts = {path.stem for path in PACKAGE.iterdir() if path.suffix == ".py" or (path / "__init__.py").exists()}
    assert parts == set(LEVEL)


def test_a_scripted_score_needs_nothing_that_a_browser_lacks(home):
    program = """
import sys
sys.modules.update(dict.fromkeys(["psutil", "PIL", "pydantic", "streamlit", "pathspec", "mcp"]))
import verifier_lab.agents.loop, verifier_lab.tissue.checks
from verifier_lab.scoring import ScoreJob, totals
from verifier_lab.tissue.verifiers import load_verifier
print([row.wrong_recorded for row in totals(ScoreJob([load_verifier("v1"), load_verifier("v2")]).finish().rows())])
"""
    done = subprocess.run([sys.executable, "-c", program], env=bare_environment(home), capture_output=True, text=True)
    assert done.stdout == "[90, 36]\n", done.stderr


def test_a_fold_run_loads_few_lines_and_nothing_from_around_the_lecture(home):
    """They are counted when the run is over and its card is made, so a late import counts too."""
    program = """
import json, sys
from verifier_lab.agents.runs import Run
from verifier_lab.labs.finding import course_lab
from verifier_lab.tissue.scenario import known_slide, slide_case
lab = course_lab()
recording = Run(lab.scenario(slide_case(known_slide("fold_artifact")), lab.versions.load("v2"))).finish()
assert lab.card(recording).verdict.headline == "REJECTED"
ours = [module for name, module in sys.modules.items() if name.startswith(("verifier_lab", "users_file"))]
print(json.dumps([module.__file__ for module in ours]))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], env=bare_environment(home))
    files = list(map(Path, json.loads(printed)))
    assert [file for file in files if {"course", "project"} & set(file.relative_to(ROOT).parts)] == []
    assert sum(len(file.read_bytes().splitlines()) for file in files) <= 7_000
