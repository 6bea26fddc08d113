"""What goes back to the course site: its table of marks, and the feedback in a zip that it hands out.

Both hold only the students whose marking is finished. Canvas takes every cell that differs from its own as a change,
and an empty one as the removal of a mark. So a line or a column that we have nothing to say about is left out.
"""

import html
import io
import re
import zipfile
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from verifier_lab.common.tables import Table, as_cell, holds_number
from verifier_lab.course.homework.feedback import OPENING
from verifier_lab.course.homework.matching import Matching
from verifier_lab.course.homework.roster import NAME_COLUMNS, Roster
from verifier_lab.course.homework.sheet import Sheet

COMMENTS = "Feedback comments"
# Canvas wants these in this order. Moodle needs the date, to skip a mark that was changed after the download.
CANVAS_COLUMNS = ("Student", "LastName", "FirstName", "ID", "Section")
MOODLE_COLUMNS = ("Identifier", "Full name", "Grade", "Last modified (grade)", COMMENTS)
OUR_COMMENT = re.compile(rf"{re.escape(OPENING)}.*Total: [\d.]+ of [\d.]+\.", re.DOTALL)
TEXT_FILES = (".txt", ".md", ".py", ".csv", ".json")
FEEDBACK_FILE = "feedback.txt"

Remarks = dict[str, list[str]]  # under each heading, the students whom it concerns


class SiteFiles(NamedTuple):
    table: bytes
    feedback_zip: bytes
    students: int
    remarks: Remarks


def site_files(roster: Roster, matching: Matching, feedback: Mapping[int, str]) -> SiteFiles:
    """`feedback` is by the sheets' keys."""
    columns = MOODLE_COLUMNS if roster.is_moodle else (*CANVAS_COLUMNS, roster.title)
    header = [name for name in columns if roster.table.column(name) is not None]
    remarks: Remarks = {}
    rows = []
    packed: dict[str, bytes] = {}

    def remark(heading: str, number: str, more: str = "") -> None:
        remarks.setdefault(heading, []).append(f"{roster.names[number]} ({number}){more}")

    for number, row in roster.rows.items():
        sheets = matching.sheets_of[number]
        before = roster.table.cell(row, roster.title)
        if not sheets:
            remark("No hand-in matches, so no mark is sent", number)
        elif before.upper() == "EX":
            remark("Excused on the site, so no mark is sent", number)
        elif len(sheets) == 1 and not sheets[0].to_mark:
            total = sheets[0].numbers["total"]
            text = feedback[sheets[0].key]
            if before and not holds_number(before, total):
                remark("The site's mark is replaced", number, f" had {before} and gets {total:g}")
            if roster.table.cell(row, "Grade can be changed") == "No":
                remark("Moodle has locked the mark, and will skip ours", number)
            cells = {name: str(as_cell(roster.table.cell(row, name))) for name in ("Section", *NAME_COLUMNS)}
            cells |= {"ID": number, roster.title: f"{total:g}"}
            if roster.is_moodle:
                cells[COMMENTS] = _moodle_comment(roster.table.cell(row, COMMENTS), text)
                packed[_moodle_name(roster.names[number], number)] = text.encode()
            elif file := _canvas_file(sheets[0], text):
                packed |= file
            else:
                remark("Canvas cannot take the feedback back, so send the file yourself", number)
            rows.append([cells.get(name, roster.table.cell(row, name)) for name in header])
    return SiteFiles(Table(header, rows).encode(), _zipped(packed), len(rows), remarks)


def _moodle_comment(before: str, feedback: str) -> str:
    """What was typed on the site stays, and our own earlier feedback is replaced."""
    ours = html.escape(feedback.strip(), quote=False).replace("\n", "<br>")  # Moodle shows a comment as HTML
    if OUR_COMMENT.search(before):
        return OUR_COMMENT.sub(lambda _: ours, before)
    return f"{before}<br><br>{ours}" if before else ours


def _moodle_name(name: str, number: str) -> str:
    """Moodle splits it at each `_`, and takes the second part for the participant."""
    plain = re.sub(r"[\W_]+", " ", name).strip()[:60]
    return f"{plain or 'Participant'}_{number}_assignsubmission_file_{FEEDBACK_FILE}"


def _canvas_file(sheet: Sheet, feedback: str) -> dict[str, bytes]:
    """Canvas takes a file back only in place of one that the student uploaded, and gives it that file's name.

    So the feedback has to be of the same type, or it would not open.
    """
    for name in sheet.record.canvas_files:
        if name.lower().endswith(TEXT_FILES):
            return {name: feedback.encode()}
        if name.lower().endswith(".zip"):
            return {name: _alone_in_a_zip(feedback)}
    return {}


@lru_cache(maxsize=4096)  # an entry changes one student's
def _alone_in_a_zip(feedback: str) -> bytes:
    return _zipped({FEEDBACK_FILE: feedback.encode()})


def _zipped(files: Mapping[str, bytes]) -> bytes:
    """With no dates, so that the same files give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()
