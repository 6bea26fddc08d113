"""The gradebook, with a line for each student, and the feedback that each of them gets."""

import re
from collections import defaultdict
from collections.abc import Sequence

from verifier_lab.homework.hand_ins import Student
from verifier_lab.homework.marking import Marks
from verifier_lab.homework.rubric import Rubric
from verifier_lab.labs.verifiers import unused_name
from verifier_lab.scoring.rows import csv_text

TITLES = {
    "reports": "1. Misleading reports",
    "v3": "2. Your v3",
    "v3_unseen": "2. Your v3, on blots",
    "gate": "3. Your gate",
    "gate_unseen": "3. Your gate, on the unseen fault",
    "audit": "4. Your audit",
    "model": "5. On a model",
}
MOST_NAMED = 5


def gradebook_csv(marked: Sequence[Marks], rubric: Rubric) -> str:
    parts = rubric.in_use
    header = [
        "student",
        "id",
        "points",
        "out_of",
        "problem",
        *parts,
        "to_read",
        "flags",
        "late",
        "missing",
        "used",
        "unused",
    ]
    lines: list[Sequence[object]] = [header]
    out_of = sum(part.points + part.read for part in parts.values())
    for marks, shared in zip(marked, _shared_files(marked), strict=True):
        student, points = marks.student, [marks.points.get(name, 0.0) for name in parts]
        to_read = [f"{name} ({part.read:g})" for name, part in parts.items() if part.read and name not in marks.missing]
        lines.append(
            [
                *(student.name, student.id, _number(sum(points)), _number(out_of), " ".join(marks.problems)[:600]),
                *map(_number, points),
                *(
                    ", ".join(to_read + [each.file for each in student.all_of("answers")]),
                    " ".join(marks.flags + shared),
                ),
                "late" if student.late else "",
                *(", ".join(marks.missing), "; ".join(marks.used), "; ".join(marks.unused)),
            ]
        )
    return csv_text(lines)


def feedback(marks: Marks, rubric: Rubric) -> str:
    """It names no other student, and not the seed."""
    parts, lines = rubric.in_use, [marks.student.name, *marks.student.problems, ""]
    for name, part in parts.items():
        given = f" {marks.points.get(name, 0):g} of {part.points:g}." if part.points else ""
        to_come = f" A person gives up to {part.read:g}." if part.read else ""
        lines += [f"{TITLES[name]}:{given}{to_come}"]
        lines += [f"  {note}" for note in marks.notes[name]]
    most = sum(part.points for part in parts.values())
    lines += ["", f"From the program: {sum(marks.points.values()):g} of {most:g}."]
    if not marks.student.file("answers"):
        lines.append("Not handed in: answers.txt.")
    return "\n".join([*lines, *(f"Not used: {each}" for each in marks.unused), ""])


def feedback_names(students: Sequence[Student]) -> list[str]:
    names: list[str] = []
    for student in students:
        plain = re.sub(r"\W+", "_", f"{student.name[:60]} {student.id}".lower()).strip("_")
        names.append(unused_name(plain or "student", names))
    return [f"{name}.txt" for name in names]


def _shared_files(marked: Sequence[Marks]) -> list[list[str]]:
    """For each student, a sentence for each file that another has handed in word for word."""
    owners = defaultdict(list)
    for marks in marked:
        for words in set(marks.used.values()) - {""}:
            owners[words].append(marks)

    def others(words: str, marks: Marks) -> str:
        return ", ".join(each.student.name for each in owners.get(words, [])[: MOST_NAMED + 1] if each is not marks)

    return [
        [
            f"{file} was also handed in by {names}."
            for file, words in marks.used.items()
            if (names := others(words, marks))
        ]
        for marks in marked
    ]


def _number(points: float) -> float:
    return int(points) if (points := round(points, 1)) == int(points) else points
