"""A gradebook in which someone typed marks, as earlier releases asked, or whose store is lost. It is read once."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from verifier_lab.common.tables import as_cell, as_key, holds_number, number_in, read_table
from verifier_lab.course.homework.gradebook import VERSION, columns_of
from verifier_lab.course.homework.grading_again import work_digest
from verifier_lab.course.homework.hand_ins import Student
from verifier_lab.course.homework.records import Record, Result, Typed
from verifier_lab.course.homework.rubric import Rubric
from verifier_lab.course.homework.sheet import COMMENT, OWN_COLUMN, ROSTER_ID, UNKNOWN_WORK, Sheet
from verifier_lab.labs.verifiers import unused_name

COMPUTED = "computed"  # the column in which the program noted its own numbers, and a digest of the files
NO_EXPLANATION = "These points are from an earlier grading."

Line = dict[str, str]


@dataclass
class OldGradebook:
    rubric: Rubric
    students: Mapping[int, Student]  # by key
    lines_of: dict[int, list[Line]] = field(default_factory=lambda: defaultdict(list))
    others: list[Line] = field(default_factory=list)  # which are no hand-in's

    def read(self, path: Path) -> None:
        """A file that is no gradebook has no lines."""
        table = path.is_file() and read_table(path, "student", "id", "points")
        if not table:
            return
        known = [*columns_of(self.rubric), COMPUTED]
        columns: list[str] = []
        taken = [OWN_COLUMN + name for name in known]  # a second column `comment` must not be written over the first
        for name in table.header:
            plain = name.strip().lower().replace(" ", "_")
            is_ours = plain in known and plain not in columns
            columns.append(plain if is_ours else unused_name(OWN_COLUMN + name.strip(), [*taken, *columns]))
        files = {key: student.files_digest() for key, student in self.students.items()}
        for row in table.rows:
            line = {column: cell.strip() for column, cell in zip(columns, row, strict=True) if cell.strip()}
            key = self._owner(line, files)
            (self.others if key is None else self.lines_of[key]).append(line)

    def _owner(self, line: Line, files: Mapping[int, str]) -> int | None:
        """By id. A spreadsheet turns a letter that it cannot save into `?`, so a name is asked only after that."""
        number, name = as_key(line.get("id", "")), as_key(line.get("student", ""))
        is_rounded = "E+" in number  # as a spreadsheet saves a long id
        names = {
            key: as_key(str(as_cell(student.name)))
            for key, student in self.students.items()
            if as_key(student.id) == number or is_rounded
        }
        spoiled = re.compile(re.escape(name).replace(r"\?", r"[^\x00-\x7f]"))
        for keys in (
            list(names) if number and not is_rounded else [],
            [key for key in names if names[key] == name],
            [key for key in names if files[key] == _computed(line).get("files") and not names[key].isascii()],
            [key for key in names if spoiled.fullmatch(names[key])],
        ):
            if len(keys) == 1:
                return keys[0]
        return None

    def results(self, key: int) -> dict[str, Result]:
        """The program's points, where they were given for the files that the student has now."""
        student = self.students[key]
        results: dict[str, Result] = {}
        for line in self.lines_of.get(key, []):
            if _computed(line).get("files") == student.files_digest():
                results |= self._results_in(line)
        return {task: replace(each, work=work_digest(student, task, self.rubric)) for task, each in results.items()}

    def _results_in(self, line: Line) -> dict[str, Result]:
        results = {}
        for task, parts in self.rubric.tasks.items():
            points = {part: number_in(_computed(line).get(part, "")) for part in parts}
            fitting = {part: each for part, each in points.items() if each is not None and each <= parts[part].points}
            if len(fitting) == len(parts):
                results[task] = Result(fitting, {part: [NO_EXPLANATION] for part in parts})
        return results

    def entries(self, records: dict[int, Record]) -> dict[int, dict[str, Typed]]:
        """What a person had typed. A line that is no hand-in's is added to `records`."""
        found = {key: self._entries(key, records[key], lines) for key, lines in self.lines_of.items()}
        for key, line in enumerate(self.others, start=max(records) + 1):
            name = line.get("student", "No name")
            records[key] = Record(name, line.get("id", ""), results=self._results_in(line), is_absent=True)
            found[key] = self._entries(key, records[key], [line])
        return found

    def _entries(self, key: int, record: Record, lines: Sequence[Line]) -> dict[str, Typed]:
        """A spoiled name got a second line. Where two lines disagree, the entry names both marks and does not count."""
        sheet = Sheet(key, record, {}, self.rubric)
        files = self.students[key].files_digest() if key in self.students else ""
        texts: dict[str, list[str]] = defaultdict(list)
        of_other_work = set()
        for line in lines:
            for column, text in self._typed_in(line, record.points).items():
                texts[column].append(text)
                if files and _computed(line).get("files", files) != files and column in self.rubric.limits:
                    of_other_work.add(column)
        entries = {}
        for column, each in texts.items():
            text = (" or " if column in self.rubric.limits else "\n").join(dict.fromkeys(each))
            if column == ROSTER_ID:
                text = each[-1]
            work = UNKNOWN_WORK if column in of_other_work else sheet.work_for(column)
            entries[column] = Typed(text, work, self.rubric.limits.get(column))
        return entries

    def _typed_in(self, line: Line, todays_points: Mapping[str, float]) -> Line:
        """A number was the program's if it equals what the program had noted, or the sum of the cells that it adds."""
        computed = _computed(line)
        sums = {"points": list(self.rubric.in_use), "total": ["points", *self.rubric.read_columns]}
        typed = {
            name: text for name, text in line.items() if name in (COMMENT, ROSTER_ID) or name.startswith(OWN_COLUMN)
        }
        for column in self.rubric.limits.keys() & line.keys():
            programs = [number_in(computed[column]) if column in computed else todays_points.get(column)]
            if column in sums:
                programs.append(round(sum(number_in(line.get(each, "")) or 0 for each in sums[column]), 2))
            if not any(holds_number(line[column], number) for number in programs if number is not None):
                number = number_in(line[column])
                typed[column] = line[column] if number is None else f"{number:g}"
        return typed


def _computed(line: Line) -> dict[str, str]:
    return dict(re.findall(r"(\w+)=(\S+)", line.get(COMPUTED) or line.get(VERSION, "")))
