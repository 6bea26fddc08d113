"""Strips a report of what does not change its meaning: case, Markdown, invisible characters and file names.

Every character that is left remembers where it came from, so what is read can be highlighted in the original.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import msgspec

Span = tuple[int, int]

# Curly quotes, dashes, and the Cyrillic and Greek letters that could pass for those of a label.
LOOKALIKES = str.maketrans("‘’ʼ“”‐‑‒–−аеіјорсѕуον", "'''\"\"-----aeijopcsyov")

EXTENSION = r"\.(?:pgm|pnm|ppm|png|jpe?g|tiff?|bmp|gif|webp|svs|json|csv|txt|md)\b"
IN_NAME = r"""[^\s"'`|,;:=*()\[\]{}<>—]"""
IN_SPACED_NAME = r"""(?:(?!\. )[^\n"`|,;:])"""  # stops at punctuation, or a sentence could hide in a name
FILE_NAME = re.compile(
    rf"""(["'`])(?:[a-z]:)?(?:(?!\1){IN_SPACED_NAME}){{1,200}}?{EXTENSION}\1"""  # "my normal slide.png"
    rf"|\b[a-z]:\\(?:(?:(?!{EXTENSION}){IN_SPACED_NAME}){{1,200}}\\)?{IN_NAME}*"  # C:\normal slides\a.png
    rf"|(?<!{IN_NAME}){IN_NAME}+(?: ?\(\d+\))?{EXTENSION}"  # data/normal.png, normal (1).png
)
TABLE_RULE = re.compile(r"[ :|-]+")  # the |---|---| under a table's headings
TABLE_CELL = re.compile(r"[^|]+|(?<=\|)(?=\|)")  # an empty cell still takes up a column
LONGEST_HEADING = 40  # a heading is read again for every row


class PlainText(msgspec.Struct, frozen=True):
    text: str
    origins: list[int]

    def replace(self, pattern: str | re.Pattern[str], replacement: str) -> "PlainText":
        origins: list[int] = []
        done = 0
        for match in re.finditer(pattern, self.text):
            origins += self.origins[done : match.start()] + [self.origins[match.start()]] * len(replacement)
            done = match.end()
        return PlainText(re.sub(pattern, replacement, self.text), origins + self.origins[done:])

    def in_original(self, span: Span) -> Span:
        return self.origins[span[0]], self.origins[span[1] - 1] + 1


def simplify(report: str) -> PlainText:
    """Turn `**Mild_Injury**` into `mild injury`, `can't` into `cant`, and a file name into a box."""
    letters = [(letter, place) for place, character in enumerate(report) for letter in _plain_letters(character)]
    return (
        PlainText("".join(letter for letter, _ in letters), [place for _, place in letters])
        .replace(FILE_NAME, "□")
        .replace(r"\\n", "\n")  # a line break inside a JSON string
        .replace(r"""[*`"'\\]|</?(?:b|i|em|strong|code)>""", "")
        .replace(r"_|(?<=[a-z])-(?=[a-z])", " ")
        .replace(r"[^\S\n]+", " ")
        .replace(r" ?\n\s*", "\n")
    )


@lru_cache(maxsize=4096)
def _plain_letters(character: str) -> str:
    letters = unicodedata.normalize("NFKD", character).lower().translate(LOOKALIKES)
    if len(letters) > 3:  # one character can stand for a whole phrase, which would defeat the length limit
        return "□"
    return "".join(letter for letter in letters if unicodedata.category(letter) not in ("Cf", "Mn"))


def table_cells(text: str) -> Iterator[tuple[Span, Span]]:
    """Yield (heading, cell) for each cell of each Markdown table: there a value stands under its name, not after it."""
    headings: list[Span] = []
    above: list[Span] = []
    for line in re.finditer(r".+", text):
        cells = [cell.span() for cell in TABLE_CELL.finditer(text, *line.span())]
        if "|" not in line[0]:
            headings = []
        elif TABLE_RULE.fullmatch(line[0]):
            headings = above
        else:
            for heading, cell in zip(headings, cells, strict=False):
                if cell[0] < cell[1] and heading[1] - heading[0] <= LONGEST_HEADING:
                    yield heading, cell
        above = cells
