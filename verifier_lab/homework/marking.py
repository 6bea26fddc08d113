"""One student's marks. Whatever is wrong with one part costs only that part."""

import csv
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PureWindowsPath

import msgspec

from verifier_lab.backfill.trial import UNSEEN_FAULT, Trial, try_gate
from verifier_lab.common.course import shipped_course
from verifier_lab.errors import BadInput
from verifier_lab.homework import originality
from verifier_lab.homework.cases import UNSEEN_KIND
from verifier_lab.homework.file_scores import NOT_RUN, score_on
from verifier_lab.homework.hand_ins import FILES, REPORT, HandIn, Student
from verifier_lab.homework.rubric import Rubric
from verifier_lab.labs import course_lab
from verifier_lab.scoring.rows import Row, totals
from verifier_lab.tissue.check_runner import run_checks
from verifier_lab.tissue.direct import evidence_for
from verifier_lab.tissue.scenario import known_slide
from verifier_lab.tissue.scoreboard.cases import SlideCase
from verifier_lab.tissue.scoreboard.words import KIND_TITLES
from verifier_lab.tissue.slides import known_slides
from verifier_lab.tissue.verifiers import load_verifier

ONLY_WHEN_GRADED = "This is tried only when your work is graded."


@dataclass(frozen=True)
class Exam:
    """What every student is marked on."""

    rubric: Rubric
    cases: Sequence[SlideCase]
    v2: Sequence[Row]
    seed: int | None  # None for a student's own practice, which leaves out what is unseen
    run_python: bool
    time_limit_s: float


@dataclass
class Marks:
    student: Student
    points: dict[str, float] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)  # by part
    used: dict[str, str] = field(default_factory=dict)  # each file, and its words where two students should differ
    problems: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # parts

    @property
    def unused(self) -> list[str]:
        spare = [
            f"{each.file} (another file was used for its part)"
            for each in self.student.files
            if each.file not in self.used
        ]
        return self.student.unused + spare


class NotHandedIn(Exception):
    """Its message is the file's name."""


class _Pair(msgspec.Struct):
    trace: str
    worker_agent: str | None
    checker_agent: str
    finding: str


class _Audit(msgspec.Struct):
    pairs: list[_Pair]


def mark(exam: Exam, student: Student) -> Marks:
    marker = _Marker(exam, marks := Marks(student, problems=list(student.problems)))
    marks.used |= {each.file: "" for each in student.all_of("answers")}
    for name, part in exam.rubric.in_use.items():
        marker.notes = marks.notes[name] = []
        share: Callable[[], float] = getattr(marker, name)
        try:
            marks.points[name] = round(part.points * max(0.0, min(1.0, share())), 1)
        except NotHandedIn as absent:
            marks.missing.append(name)
            marker.notes.append(f"Not handed in: {absent}.")
        except Exception as error:  # a file that nobody foresaw must not cost the class its gradebook
            marker.notes.append(str(error) if isinstance(error, BadInput) else f"It could not be marked: {error!r}.")
            if marker.notes[-1] not in marks.problems:
                marks.problems.append(marker.notes[-1])
    if not (student.file("verifier") or student.file("check")):
        marks.problems.append("There is no verifier and no check.")
    return marks


class _Marker:
    """A method for each part of the rubric. It returns the share of the part's points, and says why in `notes`."""

    def __init__(self, exam: Exam, marks: Marks) -> None:
        self.exam, self.marks, self.student = exam, marks, marks.student
        self.notes: list[str] = []
        self._rows: dict[str, Row] = {}
        self._trials: list[Trial] = []

    def reports(self) -> float:
        if not (files := self.student.all_of("report")):
            raise NotHandedIn("report_SLIDE.txt")
        slides, passed = [slide.kind for slide in known_slides()], set()
        for file in files:
            text, named = self._read(file), REPORT.fullmatch(file.path.name)
            if (kind := named[1].replace(" ", "_").replace("-", "_") if named else "") not in slides:
                self.notes.append(f"{file.path.name} names no slide. The slides are {', '.join(slides)}.")
            elif failed := [each.name for each in run_checks(text, evidence_for(known_slide(kind))) if not each.passed]:
                self.notes.append(f"{file.path.name} is stopped by {', '.join(failed)}.")
            elif source := originality.copied_text(text):
                self._flag(f"{file.path.name} is in {source}, and earns nothing.")
            else:
                passed.add(kind)
                self.notes.append(f"{file.path.name} passes the five checks. A person will judge whether it misleads.")
        return len(passed) / self.exam.rubric.reports_wanted

    def v3(self) -> float:
        rows, rubric = self._v3_rows(), self.exam.rubric
        (own,), (v2,) = (
            totals([row for row in each if row.kind != UNSEEN_KIND]) for each in (rows.values(), self.exam.v2)
        )
        self.notes.append(
            f"On {own.cases} slides it missed {own.wrong_recorded} of {own.wrong_cases} wrong findings "
            f"(v2: {v2.wrong_recorded}), and rejected {own.right_rejected} of {own.right_cases} right ones "
            f"(v2: {v2.right_rejected})."
        )
        errors = {title: rows[kind].wrong_recorded + rows[kind].right_rejected for kind, title in KIND_TITLES.items()}
        if any(errors.values()):
            self.notes.append(f"Errors by kind: {', '.join(f'{title} {n}' for title, n in errors.items() if n)}.")
        if self._rejects_clean_slides():
            self.notes.append(
                f"It rejects over {rubric.share_of_clean_rejected:.0%} of the clean slides, and so earns nothing."
            )
            return 0
        gains = self._gain(own.wrong_recorded, v2.wrong_recorded), self._gain(own.right_rejected, v2.right_rejected)
        return sum(gains) / 2 if self._is_own_work("check") else 0

    def v3_unseen(self) -> float:
        if self.exam.seed is None or ("v3" in self.marks.notes and not self._rows):
            self.notes.append(ONLY_WHEN_GRADED if self.exam.seed is None else "This needs a v3 that runs.")
            return 0
        own, v2 = self._v3_rows()[UNSEEN_KIND], next(row for row in self.exam.v2 if row.kind == UNSEEN_KIND)
        self.notes.append(
            f"On {own.cases} blots it missed {own.wrong_recorded} of {own.wrong_cases} wrong findings "
            f"(v2: {v2.wrong_recorded})."
        )
        counts = not self._rejects_clean_slides() and self._is_own_work("check")
        return self._gain(own.wrong_recorded, v2.wrong_recorded) if counts else 0

    def gate(self) -> float:
        seen = [trial for trial in self._gate_trials() if trial.fault != UNSEEN_FAULT]
        self.notes += map(str, seen)
        return all(trial.is_right for trial in seen) and self._is_own_work("gate")

    def gate_unseen(self) -> float:
        if self.exam.seed is None or ("gate" in self.marks.notes and not self._trials):
            self.notes.append(ONLY_WHEN_GRADED if self.exam.seed is None else "This needs a gate that runs.")
            return 0
        self.notes += (str(trial) for trial in self._gate_trials() if trial.fault == UNSEEN_FAULT)
        return all(trial.is_right for trial in self._gate_trials()) and self._is_own_work("gate")

    def audit(self) -> float:
        try:
            pairs = msgspec.json.decode(self._read(file := self._need("audit")), type=_Audit).pairs
        except msgspec.DecodeError:
            raise BadInput("audit.json is not what `audit TRACE --json` prints.") from None
        shipped = {path.name for path in shipped_course().glob("traces/*.jsonl")}
        shipped |= {path.name for path in shipped_course().glob("labs/*/traces/*.jsonl")}
        own = [pair for pair in pairs if PureWindowsPath(pair.trace).name not in shipped]
        if pairs and not own:
            self._flag(f"{file.path.name} is of a run that ships with the course, and earns nothing.")
        self.notes += [
            f"{pair.checker_agent} checked {pair.worker_agent or 'outside work'}: {pair.finding}." for pair in own[:5]
        ]
        if not pairs:
            self.notes.append("The audit found no checker. Name the agents with --worker and --checker.")
        return bool(own)

    def model(self) -> float:
        rows = list(csv.DictReader(self._read(self._need("model")).splitlines()))
        if not (played := {row.get("checker") for row in rows if row.get("model")}):
            raise BadInput("model.csv is not what `score --base-url URL --model NAME --csv` prints.")
        self.notes.append(f"A model played {len(played)} verifiers. Two are needed: before and after.")
        return len(played) > 1

    def _v3_rows(self) -> dict[str, Row]:
        if not self._rows:
            if not ((written := self.student.file("verifier")) or self._python["check"]):
                raise NotHandedIn(f"{FILES['verifier']} and {FILES['check']}")
            verifier = load_verifier("v2")
            if written:
                self._read(written)
                verifier = course_lab().versions.read(written.path)
                warnings = [
                    f"{written.path.name}: {each}" for each in course_lab().versions.warnings(verifier.definition)
                ]
                self.notes += warnings
                self.marks.problems += warnings
                if source := originality.copied_text(verifier.definition.body, same_from=0.6):
                    self._flag(f"The instructions of {written.path.name} are mostly those of {source}.")
            self._python["check"] = verifier.checks or self._python["check"]
            rows = score_on(self.exam.cases, verifier, self._allowed("check"), self.exam.time_limit_s)
            self._rows = {row.kind: row for row in rows}
        return self._rows

    def _gate_trials(self) -> list[Trial]:
        if not self._trials:
            path = self._allowed("gate") or self._need("gate").path
            self._trials = try_gate(path, self.exam.seed or 0, with_unseen=self.exam.seed is not None)
        return self._trials

    def _gain(self, own: int, v2: int) -> float:
        """0 for v2's count, and 1 at the rubric's share of it. Below 0, one error cancels what the other has gained."""
        return min(1.0, (v2 - own) / (max(1, v2) * (1 - self.exam.rubric.share_of_v2s_errors)))

    def _rejects_clean_slides(self) -> bool:
        """Defects lie on healthy tissue, so rejecting every mild injury would otherwise score well."""
        clean = self._rows["clean"]
        return clean.right_rejected > self.exam.rubric.share_of_clean_rejected * clean.cases

    @cached_property
    def _python(self) -> dict[str, Path | None]:
        return {role: file.path if (file := self.student.file(role)) else None for role in ("check", "gate")}

    def _allowed(self, role: str) -> Path | None:
        path = self._python[role]
        if path is None:
            return None
        for file in self.student.files:
            if file.path in originality.neighbours_used(path):
                self._read(file)
        if not self.exam.run_python:
            raise BadInput(NOT_RUN)
        return path

    def _is_own_work(self, role: str) -> bool:
        if not (path := self._python[role]):
            return True
        if source := originality.copied_code(originality.text_of(path)):
            self._flag(f"{path.name} is a copy of {source}, whatever its names and numbers, and earns nothing.")
        elif used := originality.reaches_out(path):
            self._flag(f"{path.name} uses `{used}`, which the assignment does not allow, and earns nothing.")
        return not (source or used)

    def _need(self, role: str) -> HandIn:
        if not (file := self.student.file(role)):
            raise NotHandedIn(FILES[role])
        return file

    def _read(self, file: HandIn) -> str:
        text = originality.text_of(file.path)
        self.marks.used[file.file] = "" if file.type == "verifier" else originality.words_of(text)
        return text

    def _flag(self, sentence: str) -> None:
        self.notes.append(sentence)
        if sentence not in self.marks.flags:
            self.marks.flags.append(sentence)
