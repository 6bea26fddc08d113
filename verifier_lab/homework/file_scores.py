"""Scores of handed-in verifiers and checks, and the table with a line for each file."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from verifier_lab.agents.user_code import UserCode
from verifier_lab.errors import BadInput
from verifier_lab.homework.cases import graded_cases
from verifier_lab.homework.hand_ins import TYPES, HandIn, Student
from verifier_lab.labs import course_lab
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.scoring import ScoreJob
from verifier_lab.scoring.rows import Row, csv_text, totals
from verifier_lab.tissue.checks import Check
from verifier_lab.tissue.extra_checks import checks_in
from verifier_lab.tissue.scoreboard.cases import SlideCase, as_cases
from verifier_lab.tissue.scoreboard.checkers import NO_CHECK, WithChecks
from verifier_lab.tissue.scoreboard.words import CASES_PER_KIND, KINDS
from verifier_lab.tissue.verifiers import load_verifier

TIME_LIMIT_S = 60.0  # for all the cases together. A check that looks at pixels needs a few
LONGEST_PROBLEM = 300
NOT_RUN = "Not run: Python was not allowed."

Grade = list[Row] | str  # the rows, or why there are none


def score_on(
    cases: Sequence[SlideCase], verifier: Verifier, checks: Path | None = None, time_limit_s: float = TIME_LIMIT_S
) -> list[Row]:
    """With the five checks and this file's alone, so that what the instructor has switched on changes no grade."""
    with ExitStack() as running:
        own: tuple[Check, ...] = ()
        if checks:
            own = checks_in(running.enter_context(closing(UserCode(checks, total_limit_s=time_limit_s, quiet=True))))
            if not own:
                raise BadInput(NO_CHECK.format(checks.name))
        alone = WithChecks(verifier.name, verifier.text, verifier.definition, load=lambda: own)
        job = ScoreJob([alone], cases=as_cases(cases))
        for attempt in job.run():
            if attempt.judgement.problem:
                raise BadInput(attempt.judgement.problem)
    return job.rows()


def scorable(student: Student) -> list[HandIn]:
    """A student with nothing to score is listed all the same."""
    files = sorted((each for each in student.files if each.type in TYPES.values()), key=lambda each: each.file)
    return files or [HandIn(student.name, "", Path())]


def require_work(folder: Path, students: Sequence[Student]) -> None:
    if not any(student.files or student.problems for student in students):
        raise BadInput(f"{folder} holds no verifiers (*.md), no checks (*.py) and no other part of the homework.")


def grade_one(
    hand_in: HandIn, seed: int, *, run_python: bool, time_limit_s: float = TIME_LIMIT_S, per_kind: int = CASES_PER_KIND
) -> Grade:
    if not hand_in.type:
        return "There is no verifier (*.md) and no check (*.py) in this hand-in."
    try:
        verifier = course_lab().versions.read(hand_in.path) if hand_in.type == "verifier" else load_verifier("v2")
        if (checks := hand_in.path if hand_in.type == "check" else verifier.checks) and not run_python:
            return NOT_RUN
        return score_on(_known_cases(seed, per_kind), verifier, checks, time_limit_s)
    except BadInput as error:
        return str(error)


def _known_cases(seed: int, per_kind: int) -> list[SlideCase]:
    return [case for case in graded_cases(seed, per_kind) if case.slide.kind in KINDS]


def grades_csv(grades: Sequence[tuple[HandIn, Grade]], seed: int, per_kind: int = CASES_PER_KIND) -> str:
    """One line for each file, with how it differs from v2 on the same cases."""
    (v2,) = totals(score_on(_known_cases(seed, per_kind), load_verifier("v2")))
    counts = ("wrong_recorded", "right_rejected")
    header = ["student", "file", "type", "seed", "problem", "cases", *counts, "tool_calls"]
    header += [f"{count}_minus_v2" for count in counts] + [f"{kind}_{count}" for kind in KINDS for count in counts]
    lines: list[Sequence[object]] = [header]
    for hand_in, grade in grades:
        line: list[object] = [hand_in.student, hand_in.file, hand_in.type, seed, problem_of(grade)]
        if not isinstance(grade, str):
            (total,), by_kind = totals(grade), {row.kind: row for row in grade}
            line += [total.cases, total.wrong_recorded, total.right_rejected, total.tool_calls]
            line += [getattr(total, count) - getattr(v2, count) for count in counts]
            line += [getattr(by_kind[kind], count) for kind in KINDS for count in counts]
        lines.append(line + [""] * (len(header) - len(line)))
    return csv_text(lines)


def problem_of(grade: Grade) -> str:
    return grade[:LONGEST_PROBLEM] if isinstance(grade, str) else ""
