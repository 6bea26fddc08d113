"""Imports run downward only."""

import ast
import re

import pytest

from tests.support import ROOT

PACKAGE = ROOT / "verifier_lab"
# Top first. A part may import those on later lines, and none on its own.
LAYERS = [
    ["__main__"],
    ["cli"],
    ["ui"],
    ["doctor"],
    ["classroom", "homework"],
    ["views"],
    ["scoring", "twins"],
    ["board", "tissue", "backfill", "models"],
    ["labs"],
    ["agents"],
    ["serving"],
    ["audit", "privacy", "editor"],
    ["trace"],
    ["common"],
    ["__init__"],
    ["errors"],
]
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts}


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
    names = {name for path in files for name in imports_of(path)}
    used = {name.split(".")[1] for name in names if name.startswith("verifier_lab.")} - {part}
    assert files
    assert [other for other in used if LEVEL[other] <= LEVEL[part]] == []
    assert part == "ui" or not any(name.startswith("streamlit") for name in names)


def test_every_part_has_a_place():
    assert {path.stem for path in PACKAGE.iterdir() if path.suffix == ".py" or (path / "__init__.py").exists()} == set(
        LEVEL
    )
