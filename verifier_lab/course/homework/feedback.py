"""What a student reads about their marks."""

import re
from collections.abc import Iterable

from verifier_lab.common.files import encodable
from verifier_lab.course.homework.records import Record
from verifier_lab.course.homework.sheet import COMMENT, Sheet
from verifier_lab.labs.verifiers import unused_name

TITLES = {"reports": "Misleading reports", "v3": "Your checks", "v3_unseen": "Your checks, on blots"}
TITLES |= {"gate": "Your gate", "gate_unseen": "Your gate, on the unseen fault"}
TITLES |= {"audit": "Reading a run", "model": "On a model"}
OPENING = "Feedback on the homework of"  # by this and the total, we find our own words in a comment on the site


def feedback(sheet: Sheet, name: str) -> str:
    """It names no other student, no flag, and not the seed."""
    record, rubric, numbers = sheet.record, sheet.rubric, sheet.numbers
    lines = [f"{OPENING} {name}", *record.unreadable, ""]
    if sheet.text(COMMENT).strip():
        lines += [sheet.text(COMMENT).strip(), ""]
    if record.results:  # work that came on paper has none
        lines += _parts(sheet)
        if not record.prose:
            lines.append("Not handed in: answers.txt.")
        elif sheet.to_mark:
            lines.append(f"For a person to read: {', '.join(record.prose)}.")
        lines += [*(f"Not used: {each}" for each in record.unused), ""]
        tried = {name: part.points for name, part in rubric.in_use.items() if name in numbers}
        source = "With a person's corrections" if sheet.typed.keys() & tried.keys() else "From the program"
        lines.append(f"{source}: {round(sum(numbers[name] for name in tried), 2):g} of {sum(tried.values()):g}.")
    if "total" in numbers:
        if sheet.typed.keys() & {"points", "total"}:
            lines.append("A person has set the total.")
        lines.append(f"Total: {numbers['total']:g} of {rubric.out_of:g}.")
    return encodable("\n".join(lines).strip()) + "\n"


def _parts(sheet: Sheet) -> list[str]:
    numbers, points, notes = sheet.numbers, sheet.record.points, sheet.record.notes
    lines = []
    for name, part in sheet.rubric.in_use.items():
        given = f"{numbers[name]:g} of {part.points:g}." if name in numbers else f"not tried (worth {part.points:g})."
        if name in points and points[name] != numbers[name]:
            given += f" A person changed this from {points[name]:g}."
        if f"{name}_read" in numbers:
            given += f" From a person: {numbers[f'{name}_read']:g} of {part.read:g}."
        elif part.read and "total" not in numbers:
            given += f" A person gives up to {part.read:g}."
        lines += [f"{TITLES[name]}: {given}", *(f"  {note}" for note in notes.get(name, []))]
    return lines


def file_names(records: Iterable[Record]) -> list[str]:
    names: list[str] = []
    for record in records:
        plain = re.sub(r"\W+", "_", f"{record.name[:60]} {record.id}".lower()).strip("_")
        names.append(unused_name(plain or "student", names))
    return names
