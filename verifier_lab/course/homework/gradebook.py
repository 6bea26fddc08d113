"""The gradebook, which a person and the program both write in. Grading again keeps what the person wrote."""

import codecs
import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path

from verifier_lab.common.tables import Table, as_cell, as_key, number_in, read_table
from verifier_lab.course.homework.hand_ins import Student
from verifier_lab.course.homework.marking import Marks
from verifier_lab.course.homework.rubric import Rubric
from verifier_lab.errors import BadInput
from verifier_lab.labs.verifiers import unused_name

Line = dict[str, str]


@dataclass
class Gradebook:
    rubric: Rubric
    columns: list[str] = field(default_factory=list)  # in the instructor's order
    lines: list[Line] = field(default_factory=list)
    delimiter: str = ","

    @property
    def own_columns(self) -> list[str]:
        first = ["student", "id", *self.rubric.read_columns, "comment", "total", "out_of", "points", "problem"]
        last = ["to_read", "flags", "late", "missing", "used", "unused", "roster_id", "computed"]
        return [*first, *self.rubric.in_use, *last]

    def read(self, path: Path) -> None:
        """Take the lines of an earlier gradebook, if the file is one."""
        if table := path.is_file() and read_table(path, "student", "id", "points"):
            self.delimiter = table.delimiter
            for name in table.header:
                plain = name.strip().lower().replace(" ", "_")
                self.columns.append(unused_name(plain if plain in self.own_columns else name, self.columns))
            self.lines = [dict(zip(self.columns, row, strict=True)) for row in table.rows]

    def line_of(self, student: Student) -> Line:
        wanted = as_key(str(as_cell(student.name))), as_key(student.id)
        found = [line for line in self.lines if (as_key(line["student"]), as_key(line["id"])) == wanted]
        if len(found) > 1:
            raise BadInput(f"The gradebook has {len(found)} lines for {student.name}. Keep one.")
        return found[0] if found else {}

    def numbers_in(self, line: Line) -> dict[str, float]:
        found = {}
        for column in (*self.rubric.in_use, *self.rubric.read_columns, "points", "total"):
            place = f"In the gradebook, {column} of {line.get('student')}"
            number = number_in(line.get(column, ""), place)
            if number is not None:
                found[column] = number
                most = self.rubric.read_columns.get(column, number)
                if number > most:
                    raise BadInput(f"{place} is {number:g}, and the rubric allows {most:g}.")
        return found

    def enter(self, marks: Marks) -> list[str]:
        """Fill in a student's line. Returns a sentence for each thing that the instructor should know."""
        student = marks.student
        parts = list(self.rubric.in_use)
        by_person = self.rubric.read_columns
        line = self.line_of(student)
        if not line:
            self.lines.append(line)
        # `computed` holds what the program last worked out. A number that differs from it was typed by a person.
        computed = dict(re.findall(r"(\w+)=(\S+)", line.get("computed", "")))
        old = self.numbers_in(line)
        said = []
        new = dict(old)
        sums = {"points": parts, "total": ["points", *by_person]}
        for column in (*parts, *sums):
            value = marks.points.get(column)
            as_left = [computed.get(column)]
            if column in sums and all(part in new for part in parts):
                value = round(sum(new.get(each, 0) for each in sums[column]), 2)
                as_left.append(f"{sum(old.get(each, 0) for each in sums[column]):g}")
            if value is None:
                continue
            if column in old and f"{old[column]:g}" not in (*as_left, f"{value:g}"):
                said.append(f"{column} stays {old[column]:g}. Empty that cell to take the program's {value:g}.")
            else:
                if column in parts and old.get(column, value) != value:
                    said.append(f"{column} was {old[column]:g}, and is now {value:g}.")
                new[column] = value
            computed[column] = f"{value:g}"
        files = hashlib.sha256(b"".join(sorted(each.path.read_bytes() for each in student.files))).hexdigest()[:8]
        if computed.get("files", files) != files and old.keys() & by_person.keys():
            said.append("The hand-in has changed since you marked it. Your marks are kept.")
        texts = {
            "student": student.name,
            "id": student.id,
            "problem": " ".join(dict.fromkeys(marks.problems))[:600],
            "to_read": ", ".join(column for column in (*by_person, *parts) if column not in new),
            "flags": " ".join(marks.flags),
            "late": "late" if student.late else "",
            "missing": ", ".join(marks.missing),
            "used": "; ".join(each.file for each in student.files),
            "unused": "; ".join(student.unused)[:10_000],
            "computed": " ".join(f"{name}={value}" for name, value in (computed | {"files": files}).items()),
        }
        line |= {column: str(as_cell(text)) for column, text in texts.items()}
        point = "," if self.delimiter == ";" else "."  # such a spreadsheet would read 8.5 as a date
        for column, number in (new | {"out_of": self.rubric.out_of}).items():
            line[column] = f"{number:g}".replace(".", point)
        return [f"{student.name}: {each}" for each in said]

    def encode(self) -> bytes:
        columns = list(dict.fromkeys([*self.columns, *self.own_columns]))
        rows = [[line.get(column, "") for column in columns] for line in self.lines]
        return codecs.BOM_UTF8 + Table(columns, rows, self.delimiter).encode()  # or Excel garbles accents
