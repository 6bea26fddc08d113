"""A class that is being marked. Each entry is checked and stored, and then every file is brought up to date."""

from dataclasses import replace

from verifier_lab.common.text import counted
from verifier_lab.course.homework.feedback import feedback, file_names
from verifier_lab.course.homework.gradebook import gradebook_csv
from verifier_lab.course.homework.matching import NOBODY, Matching, ids_in
from verifier_lab.course.homework.records import Typed
from verifier_lab.course.homework.roster import Roster
from verifier_lab.course.homework.rubric import Rubric
from verifier_lab.course.homework.sheet import COMMENT, ROSTER_ID, Sheet, mark_in
from verifier_lab.course.homework.site_files import COMMENTS, Remarks, SiteFiles, site_files
from verifier_lab.course.homework.store import Store
from verifier_lab.course.homework.writing import Places, Writer
from verifier_lab.errors import BadInput

MAX_COMMENT = 20_000  # characters. A spreadsheet's cell holds about 32,000
MOST_WARNINGS = 5  # a full disk would give one for every student


class OutOfDate(BadInput):
    """The page did not show what is stored now."""


class Desk:
    def __init__(self, store: Store, rubric: Rubric, roster: Roster | None, places: Places) -> None:
        self.store, self.rubric, self.roster, self.places = store, rubric, roster, places
        records, entries = store.records(), store.entries()
        sheets = [Sheet(key, record, entries[key], rubric) for key, record in records.items()]
        self.matching = Matching(roster, sheets)
        sheets.sort(key=lambda sheet: self.matching.name(sheet).casefold())
        self.sheets = {sheet.key: sheet for sheet in sheets}
        self.warnings: list[str] = []  # about the files
        self.unwritten: list[str] = []  # the worse ones among them
        self._file_names = dict(zip(records, file_names(records.values()), strict=True))
        self._writer = Writer(places, store)
        self._site: SiteFiles | None = None

    def enter(self, key: int, field: str, text: str, seen: str) -> None:
        """`seen` is the field's version on the page. An empty text removes the entry."""
        sheet = self.sheets[key]
        typed = Typed(self._checked(field, text.strip()), sheet.work_for(field), self.rubric.limits.get(field))
        nothing = Typed("", typed.work, typed.out_of)
        if typed == sheet.entries.get(field, nothing):  # as when a request is sent again
            return
        if seen != sheet.version(field):
            raise OutOfDate("The entry or the hand-in was changed after this page showed it.")
        self.store.save({}, {key: {field: typed}})
        entries = {name: each for name, each in (sheet.entries | {field: typed}).items() if each.text}
        self.sheets[key] = replace(sheet, entries=entries)
        self.matching = Matching(self.roster, self.sheets.values())
        self.write_files()

    def _checked(self, field: str, text: str) -> str:
        if field in self.rubric.limits:
            return text and f"{mark_in(text, self.rubric.limits[field]):g}"
        if field == COMMENT:
            if len(text) > MAX_COMMENT:
                raise BadInput(f"A comment may have {MAX_COMMENT:,} characters.")
            return text
        if field == ROSTER_ID:
            if text != NOBODY and not all(self.roster and each in self.roster.names for each in ids_in(text)):
                raise BadInput("The roster has no such id.")
            return " ".join(ids_in(text))
        raise BadInput("The rubric has no such part.")

    def write_files(self, *, force: bool = False) -> None:
        places, sheets = self.places, list(self.sheets.values())
        texts = {sheet.key: feedback(sheet, self.matching.name(sheet)) for sheet in sheets}
        files = {places.feedback / f"{self._file_names[key]}.txt": text.encode() for key, text in texts.items()}
        if places.gradebook:
            files[places.gradebook] = gradebook_csv(sheets, self.rubric, self.matching)
        if self.roster:
            self._site = site_files(self.roster, self.matching, texts)
        if self._site and places.upload:
            files |= {places.upload: self._site.table, places.feedback_zip: self._site.feedback_zip}
        self.unwritten = self._writer.write(files, force=force)
        moved = {path: self._writer.went_to(path) for path in files}
        edited = [
            f"{path} was edited, so it is left as it is, and is not read. Use {new.name}."
            for path, new in moved.items()
            if new != path
        ]
        self.warnings = [*self.unwritten[:MOST_WARNINGS], *edited]

    def is_done(self, sheet: Sheet) -> bool:
        return self.matching.is_set_aside(sheet) or not (sheet.to_mark or self.matching.trouble(sheet))

    def progress(self) -> str:
        return f"{sum(map(self.is_done, self.sheets.values()))} of {len(self.sheets)} done"

    def files_in_words(self) -> list[str]:
        places, went_to = self.places, self._writer.went_to
        said = [f"The gradebook is {went_to(places.gradebook)}."] if places.gradebook else []
        said.append(f"Each student's feedback is in {places.feedback}.")
        if self.roster and self._site and places.upload:
            table, packed = went_to(places.upload), went_to(places.feedback_zip)
            said.append(f"{table} has the marks of {counted(self._site.students, 'student')}, for {self.roster.title}.")
            if not self.roster.is_moodle:
                said.append(f"In Canvas, import it under Grades. Give {packed} to Re-Upload Submissions.")
                return said
            said.append(f"In Moodle, upload it as the grading worksheet, and {packed} as the zip of feedback files.")
            if self.roster.table.column(COMMENTS) is None:
                said.append(f"The worksheet has no column {COMMENTS}. Switch them on in Moodle, and download it again.")
        return said

    def remarks(self) -> Remarks:
        """Everyone whose mark is not simply on its way."""
        matching = self.matching
        sheets = [sheet for sheet in self.sheets.values() if not matching.is_set_aside(sheet)]
        groups = {
            "Still to mark": [sheet for sheet in sheets if sheet.to_mark],
            "Marked before, and needs a new look": [sheet for sheet in sheets if sheet.to_mark and sheet.lapsed],
            "Two hand-ins bear one name": [sheet for sheet in sheets if sheet.record.doubt],
            "Say whose hand-in this is": [sheet for sheet in sheets if matching.trouble(sheet)],
            "Set aside": [sheet for sheet in self.sheets.values() if matching.is_set_aside(sheet)],
            "Signs of copying, for you to judge": [sheet for sheet in sheets if sheet.record.flags],
        }
        ours = {heading: list(map(matching.label, group)) for heading, group in groups.items() if group}
        return ours | (self._site.remarks if self._site else {})
