"""What a trace keeps of fixed work once the verifier is done, so that a replay can show the task and the defect."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec import to_builtins

from verifier_lab.common.git import git
from verifier_lab.labs.cases import Case, FixedWork
from verifier_lab.labs.review_card import MARK, Judged
from verifier_lab.project.fixed_work import twin_of, without_lines
from verifier_lab.project.folder import Project
from verifier_lab.project.repository import apply_to_one_file

MAX_DIFF_LINES = 150
LINES_AROUND = 2
MAX_ROWS = 30
HUNK = re.compile(r"@@ -\S+ \+(\d+)")


def facts_of(project: Project, case: Case, work: FixedWork, patch: bytes) -> dict[str, Any]:
    twin = twin_of(project, case)
    other = twin.work if twin and twin.work and twin.work.right != work.right else None
    planted = work.planted or (other.planted if other else None)
    twins: list[tuple[str, str]] = []
    at_the_defect = ""
    if planted and patch:
        file, line = planted
        own = _file_after(project, work, file)
        at_the_defect = "" if work.right else _line_near(own, line)
        if other and other.patch:
            others = _file_after(project, other, file)
            twins = list(_side_by_side(own, others) if work.right else _side_by_side(others, own))
    judged = Judged(
        right=work.right,
        why=work.why,
        report=work.report,
        task=work.task,
        diff=tuple(marked_diff(patch.decode(errors="replace"), work.planted)) if patch else (),
        planted_in=planted[0] if planted else None,
        at_the_defect=at_the_defect,
        twins=tuple(twins[:MAX_ROWS]),
    )
    return dict(to_builtins(judged))


def marked_diff(patch: str, planted: tuple[str, int] | None) -> list[str]:
    """The patch's lines, each behind a margin that marks the planted line. A long patch is cut around that line."""
    lines: list[str] = []
    file, number, marked_at = "", 0, 0
    for line in patch.rstrip("\n").split("\n"):
        margin = " "
        if line.startswith("+++ "):
            file = line[4:].rstrip("\t").removeprefix("b/")
        elif hunk := HUNK.match(line):
            number = int(hunk[1])
        elif line.startswith(("+", " ")):
            if (file, number) == planted:
                margin = MARK
                marked_at = len(lines)
            number += 1
        lines.append(f"{margin} {line}")
    if planted and not marked_at:  # as when a part of the change is left out
        lines.insert(0, f"{MARK} {planted[0]}, line {planted[1]}: the defect is outside this diff")
    start = max(0, min(marked_at - MAX_DIFF_LINES // 2, len(lines) - MAX_DIFF_LINES))
    return lines[start : start + MAX_DIFF_LINES]


def _file_after(project: Project, work: FixedWork, name: str) -> list[str]:
    """From the history and the patch, since the verifier may have changed its copy."""
    if not project.visible([name], from_history=bool(work.base)) or ".." in Path(name).parts or Path(name).anchor:
        return []
    if work.base:
        before = git(project.folder, "cat-file", "blob", f"{work.base}:./{name}")
    else:
        before = project.files[name].read_bytes() if name in project.files else None
    with TemporaryDirectory(prefix="verifier-lab-") as folder:
        before = before and without_lines(work, name, before)
        after = apply_to_one_file(Path(folder), name, before, work.read_patch())
    return [line.rstrip("\r") for line in after.decode(errors="replace").removesuffix("\n").split("\n")]


def _line_near(lines: list[str], number: int) -> str:
    """The planted line. Where a part was left out, it is the nearest line of code."""
    nearest_first = [*lines[number - 1 : number], *reversed(lines[: number - 1]), *lines[number:]]
    return next((line.strip() for line in nearest_first if re.search(r"\w", line)), "")


def _side_by_side(right: list[str], wrong: list[str]) -> Iterator[tuple[str, str]]:
    """Rows of the right twin's line and the wrong twin's. The margin marks those that differ."""
    for group in SequenceMatcher(None, right, wrong, autojunk=False).get_grouped_opcodes(LINES_AROUND):
        for kind, right_start, right_end, wrong_start, wrong_end in group:
            margin = " " if kind == "equal" else MARK
            left_side = [f"{margin} {line}" for line in right[right_start:right_end]]
            right_side = [f"{margin} {line}" for line in wrong[wrong_start:wrong_end]]
            yield from zip_longest(left_side, right_side, fillvalue=margin)
