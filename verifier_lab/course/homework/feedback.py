"""What people read: each student's feedback, and the page that a person marks by."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2

from verifier_lab.common.course import course_file
from verifier_lab.common.files import read_text
from verifier_lab.course.homework.gradebook import Gradebook
from verifier_lab.course.homework.hand_ins import Student, text_of
from verifier_lab.course.homework.marking import Marks
from verifier_lab.course.homework.rubric import Rubric
from verifier_lab.labs.verifiers import unused_name

MAX_GUIDE_BYTES = 1_000_000
GUIDE = "instructor/marking-guide.md"
DOCUMENTS = (".pdf", ".docx", ".doc", ".odt", ".rtf", ".pages", ".png", ".jpg", ".jpeg")  # the page links to these
TITLES = {"reports": "Misleading reports", "v3": "Your checks", "v3_unseen": "Your checks, on blots"}
TITLES |= {"gate": "Your gate", "gate_unseen": "Your gate, on the unseen fault"}
TITLES |= {"audit": "Reading a run", "model": "On a model"}


def feedback(marks: Marks, rubric: Rubric, numbers: Mapping[str, float], comment: str = "") -> str:
    """`numbers` are by the gradebook's columns. It names no other student, no flag, and not the seed."""
    lines = [marks.student.name, *marks.student.problems, ""]
    for name, part in rubric.in_use.items():
        given = f"{numbers[name]:g} of {part.points:g}." if name in numbers else f"not tried (worth {part.points:g})."
        if f"{name}_read" in numbers:
            given += f" From a person: {numbers[f'{name}_read']:g} of {part.read:g}."
        elif part.read:
            given += f" A person gives up to {part.read:g}."
        lines += [f"{TITLES[name]}: {given}", *(f"  {note}" for note in marks.notes[name])]
    tried = {name: part.points for name, part in rubric.in_use.items() if name in numbers}
    lines += ["", f"From the program: {sum(numbers[name] for name in tried):g} of {sum(tried.values()):g}."]
    if "total" in numbers:
        so_far = "" if rubric.read_columns.keys() <= numbers.keys() else " so far"
        lines.append(f"Total{so_far}: {numbers['total']:g} of {rubric.out_of:g}.")
        if round(sum(numbers.get(name, 0) for name in ("points", *rubric.read_columns)), 2) != numbers["total"]:
            lines.append("A person has set this total.")
    prose = ", ".join(each.file for each in marks.student.all_of(""))
    lines.append(f"For a person to read: {prose}." if prose else "Not handed in: answers.txt.")
    lines += [f"Not used: {each}" for each in marks.student.unused]
    return "\n".join([*lines, "", comment]).strip() + "\n"


def file_names(students: Sequence[Student]) -> list[str]:
    names: list[str] = []
    for student in students:
        plain = re.sub(r"\W+", "_", f"{student.name[:60]} {student.id}".lower()).strip("_")
        names.append(unused_name(plain or "student", names))
    return names


def marking_page(marked: Sequence[Marks], book: Gradebook) -> dict[str, bytes]:
    """`index.html`, and the documents that it links to. Every other file is shown as text, so none can run."""
    sheets = list(zip(file_names([marks.student for marks in marked]), marked, strict=True))
    files = {f"{name}/{each.path.name}": each.path for name, marks in sheets for each in marks.student.files}
    documents = {name: path.read_bytes() for name, path in files.items() if path.suffix.lower() in DOCUMENTS}
    guide = [
        section.strip().split("\n") for section in read_text(course_file(GUIDE), MAX_GUIDE_BYTES).split("\n## ")[1:]
    ]
    template = jinja2.Template(text_of(Path(__file__).with_name("marking.html")), autoescape=True)
    page = template.render(sheets=sheets, book=book, guide=guide, documents=documents, titles=TITLES, text_of=text_of)
    return {"index.html": page.encode(errors="replace"), **documents}
