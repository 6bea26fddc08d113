"""Which hand-in is whose on the roster. A mark never goes to a doubtful match."""

import re
from collections import defaultdict
from collections.abc import Iterable

from verifier_lab.common.tables import as_key
from verifier_lab.course.homework.roster import Roster
from verifier_lab.course.homework.sheet import ROSTER_ID, Sheet

NOBODY = "nobody"  # in place of ids, for a hand-in that the instructor has set aside


def ids_in(text: str) -> list[str]:
    return list(dict.fromkeys(map(as_key, re.findall(r"[^\s,;]+", text))))


class Matching:
    def __init__(self, roster: Roster | None, sheets: Iterable[Sheet]) -> None:
        self.roster = roster
        self._people: dict[int, dict[str, str]] = {}
        self.sheets_of: dict[str, list[Sheet]] = defaultdict(list)  # by the roster's id
        for sheet in sheets:
            self._people[sheet.key] = _people_for(sheet, roster) if roster else {}
            for number in self._people[sheet.key]:
                self.sheets_of[number].append(sheet)

    def people(self, sheet: Sheet) -> dict[str, str]:
        """The roster's names by id. A group's hand-in has several."""
        return self._people[sheet.key]

    def name(self, sheet: Sheet) -> str:
        return "; ".join(self.people(sheet).values()) or sheet.record.name

    def label(self, sheet: Sheet) -> str:
        """With the id, which tells two students of one name apart."""
        ids = ", ".join(self.people(sheet)) or sheet.record.id
        return f"{self.name(sheet)} ({ids})" if ids else self.name(sheet)

    def is_set_aside(self, sheet: Sheet) -> bool:
        return sheet.text(ROSTER_ID) == NOBODY

    def trouble(self, sheet: Sheet) -> str:
        """Why the instructor has to say whose it is, if they have to."""
        if not self.roster or self.is_set_aside(sheet):
            return ""
        if not self.people(sheet):
            return "This hand-in matches nobody on the roster for certain."
        for number, name in self.people(sheet).items():
            if others := [each.record.name for each in self.sheets_of[number] if each.key != sheet.key]:
                return f"{name} also matches {' and '.join(others)}, and gets no mark until only one hand-in matches."
        return ""


def _people_for(sheet: Sheet, roster: Roster) -> dict[str, str]:
    record = sheet.record
    ids = ids_in(sheet.text(ROSTER_ID)) or ([] if record.doubt else roster.match(record.name, record.id))
    return {number: roster.names[number] for number in ids if number in roster.names}
