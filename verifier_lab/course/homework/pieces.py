"""A hand-in as a person reads it: in pieces, each under the task that it answers."""

import hashlib
import re
from collections.abc import Iterator

from verifier_lab.course.homework.hand_ins import HandIn, Student, text_of
from verifier_lab.course.homework.online_text import words_of
from verifier_lab.course.homework.records import Piece
from verifier_lab.course.homework.rubric import TASK_OF_ROLE
from verifier_lab.course.workbench.levels import ChecksStep, GateStep, Levels, MeasureStep, ReportStep, RunStep

TASK_OF_STEP = {ReportStep: "reports", MeasureStep: "v3", ChecksStep: "v3", GateStep: "gate", RunStep: "audit"}
HEADING = re.compile(r"^== \d+\. (.+) ==$", re.MULTILINE)  # as the workbench writes it over each answer
DOCUMENTS = (".pdf", ".docx", ".doc", ".odt", ".rtf", ".pages", ".png", ".jpg", ".jpeg")
NAME_LINE = "Name in the hand-in"


def pieces_of(student: Student, levels: Levels) -> dict[Piece, bytes]:
    """Each with its content. An earlier attempt at a file is left out where it says the same."""
    tasks = {level.title: TASK_OF_STEP.get(type(level.steps[-1]), "") for level in levels.levels}
    tasks |= {f"answer_{step.id}.txt": TASK_OF_STEP.get(type(step), "") for step in levels.steps}
    tasks |= {each.name: TASK_OF_ROLE[each.role] for each in student.files if each.role}
    found: dict[tuple[str, str], tuple[Piece, bytes]] = {}
    for file in student.files:
        for title, task, text in _sections(file, tasks):
            content = text.encode(errors="replace") if text else file.path.read_bytes()
            digest = hashlib.sha256(content).hexdigest()
            piece = Piece(title, task, digest, file.file, bool(text) or not content, bool(file.role), file.is_earlier)
            found.setdefault((title, digest), (piece, content))
    return dict(found.values())


def _sections(file: HandIn, tasks: dict[str, str]) -> Iterator[tuple[str, str | None, str]]:
    """The title, task and text of each. The workbench puts the answers to several tasks into one file."""
    suffix = file.path.suffix.lower()
    text = "" if suffix in DOCUMENTS else text_of(file.path)
    if suffix in (".html", ".htm"):
        text = words_of(text)
    opening, *answers = HEADING.split(text)
    if tasks.get(file.name) or not answers:
        yield file.name, tasks.get(file.name, ""), text
        return
    if "\n" in opening.strip():
        yield file.name, "", opening.strip()
    elif opening.strip():
        yield NAME_LINE, None, opening.strip()
    for title, answer in zip(answers[::2], answers[1::2], strict=True):
        yield title, tasks.get(title, ""), answer.strip() or "No answer."
