"""What the page shows. The templates escape everything, so a student's text stays text."""

from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from verifier_lab.common.course import course_file
from verifier_lab.common.files import read_text
from verifier_lab.common.text import counted
from verifier_lab.course.homework.desk import Desk
from verifier_lab.course.homework.feedback import TITLES
from verifier_lab.course.homework.matching import NOBODY
from verifier_lab.course.homework.records import Piece
from verifier_lab.course.homework.sheet import Sheet

GUIDE = "instructor/marking-guide.md"
MAX_GUIDE_BYTES = 1_000_000
SUMMARY = "summary"  # the place after the last student
PART_TITLES = {part: title.removeprefix("Your ").capitalize() for part, title in TITLES.items()}


class GuideSection(NamedTuple):
    heading: str
    points: list[str]


def read_guide() -> list[GuideSection]:
    _, *sections = ("\n" + read_text(course_file(GUIDE), MAX_GUIDE_BYTES).replace("`", "")).split("\n## ")
    lines = [section.split("\n") for section in sections]
    return [GuideSection(head, [line.removeprefix("- ") for line in rest if line.strip()]) for head, *rest in lines]


class View:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        guide = read_guide()
        by_field = {field: [each for each in guide if field in each.heading] for field in desk.rubric.read_columns}
        general = [each for each in guide if not any(each in sections for sections in by_field.values())]
        templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__), autoescape=True, auto_reload=False)
        templates.globals |= {"desk": desk, "rubric": desk.rubric, "titles": PART_TITLES, "NOBODY": NOBODY}
        templates.globals |= {"guide": by_field, "general_guide": general, "counted": counted}
        templates.globals |= {"text_of": self._text_of, "as_marked": _as_marked}
        templates.filters["number"] = "{:g}".format
        self._templates = templates

    def frame(self) -> str:
        return self._templates.get_template("frame.html").render()

    def place(self, place: str) -> dict[str, Any]:
        """A place is a hand-in's key, the summary, or `after-KEY` for the next hand-in that is not done."""
        keys = [str(key) for key in self.desk.sheets]
        if place != SUMMARY and place not in keys:
            current = place.removeprefix("after-")
            start = keys.index(current) + 1 if current in keys else 0
            waiting = [key for key in keys[start:] + keys[:start] if not self.desk.is_done(self.desk.sheets[int(key)])]
            place = next((key for key in waiting if key != current), SUMMARY)
        if place == SUMMARY:
            html = self._templates.get_template("summary.html").render(folder=Path.cwd())
        else:
            before, _, after = [SUMMARY, *keys, SUMMARY][keys.index(place) : keys.index(place) + 3]
            sheet = self.desk.sheets[int(place)]
            html = self._templates.get_template("student.html").render(sheet=sheet, before=before, after=after)
        return self._of_the_class() | {"place": place, "html": html}

    def after_entry(self, sheet: Sheet, field: str) -> dict[str, Any]:
        """With the parts of the student's page that an entry can change, by their elements' ids."""
        macros: Any = self._templates.get_template("changing.html").module
        parts = {f"lapsed-{each}": macros.lapsed(sheet, each) for each in sheet.rubric.limits}
        parts |= {"whose": macros.whose(sheet), "sum": macros.sum(sheet), "name": macros.name(sheet)}
        saved = "" if field in sheet.lapsed else sheet.text(field)
        return self._of_the_class() | {"parts": parts, "text": saved, "seen": sheet.version(field)}

    def _of_the_class(self) -> dict[str, Any]:
        desk = self.desk
        students = [[key, desk.matching.label(sheet), self._state(sheet)] for key, sheet in desk.sheets.items()]
        return {"students": students, "progress": desk.progress(), "warnings": desk.warnings}

    def _state(self, sheet: Sheet) -> str:
        if self.desk.matching.is_set_aside(sheet):
            return "set aside"
        if self.desk.matching.trouble(sheet):
            return "whose?"
        if sheet.to_mark:
            return "mark again" if sheet.lapsed else ""
        return f"✓ {sheet.numbers['total']:g}"

    def _text_of(self, digest: str) -> str:
        return (self.desk.store.content(digest) or b"").decode(errors="replace")


def _as_marked(sheet: Sheet, piece: Piece) -> str | None:
    """For a piece that has changed since a mark was given, its digest then. That is empty if the piece is new."""
    for field in sheet.lapsed:
        then = sheet.entries[field].work
        now = piece.title, piece.digest
        if now in sheet.work_for(field) and now not in then and all(digest for _, digest in then):
            return dict(then).get(piece.title, "")
    return None
