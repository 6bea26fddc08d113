"""One hand-in's marks: the program's points and a person's entries, added up."""

from dataclasses import dataclass
from functools import cached_property

from verifier_lab.common.tables import number_in
from verifier_lab.common.text import clipped, listed
from verifier_lab.course.homework.records import Record, Typed, Work, digest
from verifier_lab.course.homework.rubric import Rubric, task_of
from verifier_lab.errors import BadInput

# The fields that hold no mark.
COMMENT, ROSTER_ID = "comment", "roster_id"
OWN_COLUMN = "column "  # begins the name of a column that the instructor had added to an earlier gradebook
UNKNOWN_WORK: Work = [("The hand-in", "")]  # for a mark that was given to files that we have not seen


def mark_in(text: str, most: float) -> float:
    number = number_in(text)
    if number is None or number > most:
        raise BadInput(f"“{clipped(text, 40)}” is not a number from 0 to {most:g}.")
    return round(number, 2)


@dataclass(frozen=True)
class Sheet:
    key: int
    record: Record
    entries: dict[str, Typed]  # by field, which is a column of the gradebook
    rubric: Rubric

    def text(self, field: str) -> str:
        return self.entries[field].text if field in self.entries else ""

    @property
    def own_columns(self) -> dict[str, str]:
        fields = [field for field in self.entries if field.startswith(OWN_COLUMN)]
        return {field.removeprefix(OWN_COLUMN): self.text(field) for field in fields}

    def work_for(self, field: str) -> Work:
        """The pieces that a mark in this field judges."""
        if field in self.rubric.read_columns:
            pieces = [each for each in self.record.pieces if each.task in ("", task_of(field))]
        elif field in self.rubric.in_use:
            pieces = [each for each in self.record.pieces if each.is_tried and each.task == task_of(field)]
        elif field in self.rubric.limits:
            pieces = [each for each in self.record.pieces if each.task is not None]
        else:
            pieces = []
        return sorted((each.title, each.digest) for each in pieces)

    def version(self, field: str) -> str:
        """It changes with the entry and with the work, so a page can say what it was showing."""
        return digest(self.entries.get(field), self.work_for(field))

    @cached_property
    def out_of_range(self) -> dict[str, str]:
        """Marks from an earlier gradebook, or from before the rubric was changed, each with what is wrong."""
        found = {}
        for field in self.rubric.limits.keys() & self.entries.keys():
            try:
                mark_in(self.text(field), self.rubric.limits[field])
            except BadInput as error:
                found[field] = f"The earlier mark does not count: {error}"
        return found

    @cached_property
    def lapsed(self) -> dict[str, str]:
        """The marks that no longer count, each with the reason."""
        found = {}
        for field, entry in self.entries.items():
            if field not in self.rubric.limits:
                continue
            if field in self.out_of_range:
                found[field] = self.out_of_range[field]
            elif entry.out_of not in (None, self.rubric.limits[field]):
                found[field] = f"The mark was {entry.text} of {entry.out_of:g}. The rubric has changed since then."
            elif entry.work == UNKNOWN_WORK:
                found[field] = f"The mark was {entry.text}. The hand-in has changed since then."
            elif changed := {title for title, _ in set(entry.work) ^ set(self.work_for(field))}:
                found[field] = f"The mark was {entry.text}. Changed since then: {listed(sorted(changed), 4)}."
        return found

    @cached_property
    def typed(self) -> dict[str, float]:
        limits = self.rubric.limits
        fields = [field for field in limits if field in self.entries and field not in self.lapsed]
        return {field: mark_in(self.text(field), limits[field]) for field in fields}

    @cached_property
    def to_mark(self) -> list[str]:
        """The fields that wait for a person. A sum that was typed settles all that it adds up."""
        if "total" in self.typed:
            return []
        needed = [*self.rubric.read_columns, *([] if "points" in self.typed else self.rubric.in_use)]
        given = self.record.points | self.typed
        return list(dict.fromkeys([*(field for field in needed if field not in given), *self.lapsed]))

    @cached_property
    def numbers(self) -> dict[str, float]:
        """By field. There is no total until all is marked, so an unfinished one cannot be sent anywhere."""
        parts = self.rubric.in_use
        numbers = {part: points for part, points in self.record.points.items() if part in parts} | self.typed
        if parts.keys() <= numbers.keys():
            numbers.setdefault("points", round(sum(numbers[part] for part in parts), 2))
        if not self.to_mark and "total" not in numbers:
            numbers["total"] = round(sum(numbers[field] for field in ("points", *self.rubric.read_columns)), 2)
        return numbers
