"""What is kept about a hand-in: what the program found, and what a person typed. These are stored as JSON."""

import hashlib
from collections.abc import Iterable

import msgspec
from msgspec import Struct

from verifier_lab.course.homework.hand_ins import Student

Work = list[tuple[str, str]]  # the title and the digest of each piece


class Piece(Struct, frozen=True):
    title: str
    task: str | None  # empty if it may answer any task, and None if it answers none
    digest: str  # of its content
    file: str  # within the folder of hand-ins
    is_text: bool
    is_tried: bool  # by the program
    is_earlier: bool  # a later file has the same name


class Result(Struct):
    """What the program made of one task. The points and the notes are by part of the rubric."""

    points: dict[str, float] = {}  # a part that was not tried is absent
    notes: dict[str, list[str]] = {}
    problems: list[str] = []
    flags: list[str] = []
    is_missing: bool = False
    had_trouble: bool = False  # the grader had, not the student
    work: str = ""  # digests of what was tried, and of what it was tried on
    exam: str = ""


class Record(Struct):
    name: str
    id: str = ""
    late: bool = False
    doubt: str = ""
    canvas_files: list[str] = []
    used: list[str] = []
    prose: list[str] = []
    unused: list[str] = []
    unreadable: list[str] = []
    pieces: list[Piece] = []
    results: dict[str, Result] = {}  # by task
    copying: list[str] = []
    compared: str = ""  # a digest of all that was compared to find those signs
    files_digest: str = ""
    is_absent: bool = False  # from the folder that was graded last

    @classmethod
    def of(cls, student: Student, results: dict[str, Result], pieces: Iterable[Piece] = ()) -> "Record":
        return cls(
            name=student.name,
            id=student.id,
            late=student.late,
            doubt=student.doubt,
            canvas_files=student.canvas_files,
            used=[each.file for each in student.files],
            prose=[each.file for each in student.all_of("")],
            unused=student.unused,
            unreadable=student.problems,
            pieces=list(pieces),
            results=results,
            files_digest=student.files_digest(),
        )

    @property
    def points(self) -> dict[str, float]:
        return {part: points for result in self.results.values() for part, points in result.points.items()}

    @property
    def notes(self) -> dict[str, list[str]]:
        return {part: notes for result in self.results.values() for part, notes in result.notes.items()}

    @property
    def problems(self) -> list[str]:
        of_tasks = [each for result in self.results.values() for each in result.problems]
        return list(dict.fromkeys([*self.unreadable, *of_tasks]))

    @property
    def flags(self) -> list[str]:
        return [*(each for result in self.results.values() for each in result.flags), *self.copying]


class Typed(Struct, frozen=True):
    """One entry of a person's, with the work that they had before them. It holds only for that work."""

    text: str
    work: Work = []
    out_of: float | None = None  # for a mark: what the rubric allowed then


def digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values)).hexdigest()
