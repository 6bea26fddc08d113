"""A course site's own file of marks: a Canvas gradebook export or a Moodle grading worksheet."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from verifier_lab.common.tables import as_key, holds_number, read_table
from verifier_lab.errors import BadInput

NAME_COLUMNS = ("Student", "FirstName", "LastName", "Full name")
ASSIGNMENT = re.compile(r" \(\d+\)$")  # Canvas adds its number to the title


class Roster:
    def __init__(self, path: Path, column: str | None, out_of: float) -> None:
        moodle = read_table(path, "Identifier", "Grade", "Last modified (grade)")
        table = moodle or read_table(path, "ID", "Section")
        if not table:
            raise BadInput(f"{path} is neither a Canvas gradebook export nor a Moodle grading worksheet in English.")
        self.table, self.is_moodle = table, bool(moodle)
        self.rows: dict[str, list[str]] = {}  # by id
        self.names: dict[str, str] = {}
        self._ids_by_words: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for row in table.rows:
            if identifier := table.cell(row, "Identifier" if moodle else "ID"):
                number = as_key(identifier.split()[-1])  # Moodle writes "Participant 701"
                if not number.isdigit() or number in self.rows:
                    raise BadInput(f"{path} has {identifier!r} twice, or in place of an id. Download it again.")
                self.rows[number] = row
                self.names[number] = " ".join(table.cell(row, name) for name in NAME_COLUMNS).strip() or identifier
                self._ids_by_words[tuple(sorted(_words(self.names[number])))].append(number)
        if moodle:
            most = {"Grade": max((table.cell(row, "Maximum Grade") for row in table.rows), default="")}
        else:
            possible = next((row for row in table.rows if "points possible" in "".join(row).lower()), table.header)
            most = {name.strip(): table.cell(possible, name.strip()) for name in table.header}
            most = {name: points for name, points in most.items() if ASSIGNMENT.search(name)}
        self.title = self._choose(column, most, out_of, path)

    def _choose(self, wanted: str | None, most: dict[str, str], out_of: float, path: Path) -> str:
        """Unless it is named or is the only one, it must be the only one out of the rubric's points, and unmarked."""
        fits = [name for name in most if holds_number(most[name], out_of)]
        found = list(most)
        if not fits:
            raise BadInput(f"{path} has no assignment whose possible points are {out_of:g}, as the rubric's are.")
        if wanted:
            found = [name for name in most if wanted in (name, ASSIGNMENT.sub("", name))]
        elif len(most) > 1:
            is_marked = any(self.table.cell(row, name) for row in self.rows.values() for name in fits)
            found = [] if is_marked else fits
        if len(found) != 1:
            raise BadInput(f"Choose the homework's column of {path} with --column: {', '.join(most) or 'it has none'}.")
        if found[0] not in fits:
            raise BadInput(f"In {path}, {found[0]} is not out of the rubric's {out_of:g} points. Change either.")
        return found[0]

    def match(self, name: str, number: str) -> list[str]:
        """The id of a hand-in's student, or none. A number could be another site's, so the name has to agree too."""
        words = _words(name)
        number = as_key(number)
        if number:  # Canvas runs the words of a name together
            agrees = all(word in "".join(words) + number for word in _words(self.names.get(number, "")))
            return [number] if agrees else []
        same = self._ids_by_words.get(tuple(sorted(words)), [])
        return same if len(same) == 1 else []


def _words(name: str) -> list[str]:
    plain = "".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    return re.findall(r"[^\W_]+", plain.casefold())
