"""The table of `grade -o`: a line for each verifier and each file of checks, with how it differs from v2."""

from verifier_lab.course.homework.exam import Exam, NotRun, read_verifier
from verifier_lab.course.homework.hand_ins import HandIn, Student
from verifier_lab.errors import BadInput
from verifier_lab.tissue.scoreboard.words import KINDS
from verifier_lab.tissue.verifiers import load_verifier

COUNTS = ("wrong_recorded", "right_rejected")
HEADER = ["student", "file", "type", "seed", "problem", "cases", *COUNTS, "tool_calls"]
HEADER += [f"{count}_minus_v2" for count in COUNTS] + [f"{kind}_{count}" for kind in KINDS for count in COUNTS]


def lines_of(exam: Exam, student: Student) -> list[list[object]]:
    files = sorted(student.all_of("verifier", "check"))
    lines = [[student.name, each.file, each.role, exam.seed, *_figures(exam, student, each)] for each in files]
    lines = lines or [[student.name, "", "", exam.seed, "There is no verifier (*.md) and no check (*.py)."]]
    return [line + [""] * (len(HEADER) - len(line)) for line in lines]


def _figures(exam: Exam, student: Student, file: HandIn) -> list[object]:
    """The problem, and the figures if there is none."""
    try:
        verifier = read_verifier(file.path, student) if file.role == "verifier" else load_verifier("v2")
        series = exam.score(verifier, file.path if file.role == "check" else verifier.checks)
    except (BadInput, NotRun) as error:
        return [str(error)[:300]]
    total = series.total()
    v2 = exam.v2.total()
    by_kind = {row.kind: row for row in series.rows()}
    if total.problem:
        return [total.problem[:300]]
    figures: list[object] = ["", total.cases, total.wrong_recorded, total.right_rejected, total.tool_calls]
    figures += [getattr(total, count) - getattr(v2, count) for count in COUNTS]
    return figures + [getattr(by_kind[kind], count) for kind in KINDS for count in COUNTS]
