"""The gradebook: a line for each hand-in. It is only written."""

import codecs
from collections.abc import Sequence
from functools import lru_cache

from verifier_lab.common.tables import csv_text
from verifier_lab.course.homework.matching import Matching
from verifier_lab.course.homework.rubric import Rubric
from verifier_lab.course.homework.sheet import COMMENT, ROSTER_ID, Sheet

VERSION = "version"  # of the hand-in. If the store is lost, this shows which marks were given to other files


def columns_of(rubric: Rubric) -> list[str]:
    first = ["student", "id", *rubric.read_columns, COMMENT, "total", "out_of", "points", "problem"]
    last = ["to_read", "flags", "late", "missing", "used", "unused", ROSTER_ID, "roster_name", VERSION]
    return [*first, *rubric.in_use, *last]


def gradebook_csv(sheets: Sequence[Sheet], rubric: Rubric, matching: Matching) -> bytes:
    columns = list(dict.fromkeys([*columns_of(rubric), *(name for sheet in sheets for name in sheet.own_columns)]))
    lines = [_line(sheet, matching) for sheet in sheets]
    rows = [tuple(columns), *(tuple(line.get(column, "") for column in columns) for line in lines)]
    return codecs.BOM_UTF8 + b"".join(map(_encoded, rows))  # without the mark, Excel garbles accents


@lru_cache(maxsize=4096)  # an entry changes one line, and the instructor waits for all of them
def _encoded(row: tuple[str, ...]) -> bytes:
    return csv_text([row]).encode()


def _line(sheet: Sheet, matching: Matching) -> dict[str, str]:
    record = sheet.record
    numbers = sheet.numbers | {"out_of": sheet.rubric.out_of}
    return {
        **sheet.own_columns,
        **{column: f"{number:g}" for column, number in numbers.items()},
        "student": record.name,
        "id": record.id,
        COMMENT: sheet.text(COMMENT),
        "problem": " ".join([record.doubt, *record.problems])[:600],
        "to_read": ", ".join(sheet.to_mark),
        "flags": " ".join(record.flags),
        "late": "late" if record.late else "",
        "missing": ", ".join(task for task, result in record.results.items() if result.is_missing),
        "used": "; ".join(record.used),
        "unused": "; ".join(record.unused)[:10_000],
        ROSTER_ID: sheet.text(ROSTER_ID) or " ".join(matching.people(sheet)),
        "roster_name": "; ".join(matching.people(sheet).values()),
        VERSION: record.files_digest and f"files={record.files_digest}",
    }
