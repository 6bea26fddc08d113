"""CSV: reading what a spreadsheet may have saved, and writing what is safe to open in one."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from verifier_lab.common.files import encodable, read_text
from verifier_lab.common.terminal import printable
from verifier_lab.errors import BadInput

FORMULA_STARTS = ("=", "+", "-", "@")
MAX_TABLE_BYTES = 50_000_000
NUMBER = re.compile(r"\d*[.,]?\d+(E[+-]\d\d)?")


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]  # each as long as the header

    def column(self, name: str) -> int | None:
        names = [each.strip().casefold() for each in self.header]
        return names.index(name.casefold()) if name.casefold() in names else None

    def cell(self, row: list[str], name: str) -> str:
        column = self.column(name)
        return "" if column is None else row[column].strip()

    def encode(self) -> bytes:
        """Every cell exactly as it is. Text from a stranger must first be made safe for a spreadsheet."""
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([self.header, *self.rows])
        return text.getvalue().encode()


def read_table(path: Path, *headings: str, limit: int = MAX_TABLE_BYTES, shown_as: str | None = None) -> Table | None:
    """The table below the first row that has all these headings. None if no row has them."""
    file_name = shown_as or str(path)
    text = read_text(path, limit, file_name)
    for delimiter in ",;\t":  # a spreadsheet chooses by the computer's language
        try:
            rows = list(csv.reader(io.StringIO(text), delimiter=delimiter))
        except csv.Error as error:
            raise BadInput(f"{file_name} cannot be read as CSV: {error}.") from None
        for number, header in enumerate(rows):
            if all(Table(header, []).column(name) is not None for name in headings):
                body = [_as_wide_as(header, row, file_name) for row in rows[number + 1 :] if "".join(row).strip()]
                return Table(header, body)
    return None


def _as_wide_as(header: list[str], row: list[str], file_name: str) -> list[str]:
    if "".join(row[len(header) :]).strip():
        raise BadInput(f"In {file_name}, the line that begins with {row[0]!r} has more cells than there are headings.")
    return (row + [""] * len(header))[: len(header)]


def as_key(cell: str) -> str:
    """A name or an id, without what a spreadsheet may add or drop: an apostrophe, leading zeros or `.0`."""
    return re.sub(r"^['0]+|[.,]0+$", "", unicodedata.normalize("NFC", cell.strip()))


def holds_number(cell: str, number: float) -> bool:
    return number_in(cell) == number


def number_in(cell: str) -> float | None:
    """A mark, with a decimal point or a decimal comma. None for anything else."""
    return float(cell.replace(",", ".")) if NUMBER.fullmatch(cell.strip()) else None


def csv_text(lines: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([as_cell(value) for value in line] for line in lines)
    return text.getvalue()


def as_cell(value: object) -> object:
    """A spreadsheet would run a name such as `=cmd|...` as a formula. An apostrophe keeps it text.

    A terminal would obey a control code, so those are spelled out.
    """
    if not isinstance(value, str):
        return value
    text = printable(" ".join(encodable(value).split()))
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text
