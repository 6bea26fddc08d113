"""Scores a folder of hand-ins. Whatever is wrong with one of them costs only its own line of the table.

A student's Python runs in a process of its own: `python -m verifier_lab.tissue.scoreboard.grading FILE SEED RESULT`.
That contains accidents such as an endless loop. It is not a sandbox.
"""

import os
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from verifier_lab.agents.process import Process
from verifier_lab.common.course import course_folder
from verifier_lab.errors import BadInput
from verifier_lab.scoring.rows import Row, csv_text, totals
from verifier_lab.tissue.scoreboard.cases import KINDS
from verifier_lab.tissue.scoreboard.checkers import of_check_file, of_verifier
from verifier_lab.tissue.scoreboard.scores import score_checker
from verifier_lab.tissue.verifiers import load_verifier, read_verifier

TIME_LIMIT_S = 30.0  # a sound check needs one or two
POLL_S = 0.05
TYPES = {".md": "verifier", ".py": "check"}
LONGEST_PROBLEM = 300

Grade = list[Row] | str  # the rows, or why there are none


@dataclass(frozen=True)
class HandIn:
    student: str
    file: str  # within the folder of hand-ins
    path: Path

    @property
    def type(self) -> str:
        return TYPES.get(Path(self.file).suffix.lower(), "")


def find_hand_ins(folder: Path) -> list[HandIn]:
    """A loose file is a student, and so is a subfolder. One with nothing to score is listed all the same."""
    hand_ins = []
    for entry in sorted(folder.iterdir()):
        if _is_clutter(entry.name):
            continue
        paths = sorted(entry.rglob("*")) if entry.is_dir() else [entry]
        student = entry.name if entry.is_dir() else entry.stem
        found = [HandIn(student, path.relative_to(folder).as_posix(), path) for path in paths]
        found = [each for each in found if each.type and not any(map(_is_clutter, each.file.split("/")))]
        hand_ins += found or ([HandIn(student, "", entry)] if entry.is_dir() else [])
    if not any(each.type for each in hand_ins):
        raise BadInput(f"{folder} holds no verifiers (*.md) and no checks (*.py).")
    return hand_ins


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "__"))  # such as .git, __pycache__ and a zip's __MACOSX


def grade_one(hand_in: HandIn, seed: int, *, run_python: bool, time_limit_s: float = TIME_LIMIT_S) -> Grade:
    if not hand_in.type:
        return "There is no verifier (*.md) and no check (*.py) in this folder."
    if hand_in.type == "check":
        return _in_own_process(hand_in.path, seed, time_limit_s) if run_python else "Not run: Python was not allowed."
    try:  # with the five checks alone, so that what the instructor has switched on changes no grade
        return score_checker(of_verifier(read_verifier(hand_in.path), ()), seed)
    except BadInput as error:
        return str(error)


def _in_own_process(path: Path, seed: int, time_limit_s: float) -> Grade:
    with TemporaryDirectory(prefix="verifier-lab-grade-", ignore_cleanup_errors=True) as name:
        result = Path(name) / "result.json"  # not stdout, which the student's code can write to
        command = [sys.executable, "-P", "-m", __name__, str(path.absolute()), str(seed), str(result)]
        variables = {**os.environ, "VERIFIER_LAB_COURSE": str(course_folder())}
        deadline = time.monotonic() + time_limit_s
        with Process(command, Path(name), variables, stdin=Path(os.devnull)) as process:
            while (status := process.exit_status) is None and time.monotonic() < deadline:
                process.read(POLL_S)
        try:
            grade: Grade = msgspec.json.decode(result.read_bytes(), type=Grade)
        except (OSError, msgspec.DecodeError):
            if status is None:
                return f"It did not finish in {time_limit_s:g} seconds: look for an endless loop."
            last_words = f" It said: {process.stderr.splitlines()[-1]}" if process.stderr else ""
            return f"It ended Python with status {status} before it was scored.{last_words}"
        return grade


def grades_csv(grades: Sequence[tuple[HandIn, Grade]], seed: int) -> str:
    """One line for each file, with how it differs from v2 on the same cases."""
    (v2,) = totals(score_checker(of_verifier(load_verifier("v2"), ()), seed))
    counts = ("wrong_recorded", "right_rejected")
    header = ["student", "file", "type", "seed", "problem", "cases", *counts, "tool_calls"]
    header += [f"{count}_minus_v2" for count in counts] + [f"{kind}_{count}" for kind in KINDS for count in counts]
    lines: list[Sequence[object]] = [header]
    for hand_in, grade in grades:
        line: list[object] = [hand_in.student, hand_in.file, hand_in.type, seed, problem_of(grade)]
        if not isinstance(grade, str):
            (total,) = totals(grade)
            line += [total.cases, total.wrong_recorded, total.right_rejected, total.tool_calls]
            line += [getattr(total, count) - getattr(v2, count) for count in counts]
            line += [getattr(row, count) for row in grade for count in counts]
        lines.append(line + [""] * (len(header) - len(line)))
    return csv_text(lines)


def problem_of(grade: Grade) -> str:
    return (grade if isinstance(grade, str) else totals(grade)[0].problem)[:LONGEST_PROBLEM]


def _score_check_file(path: Path, seed: int) -> Grade:
    try:
        return score_checker(of_check_file(path), seed)
    except BadInput as error:
        return str(error)


if __name__ == "__main__":
    Path(sys.argv[3]).write_bytes(msgspec.json.encode(_score_check_file(Path(sys.argv[1]), int(sys.argv[2]))))
