"""Strips a report of what does not change its meaning: case, Markdown, invisible characters and file names.

Every character that is left remembers where it came from, so what is read can be highlighted in the original.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import chain, pairwise, repeat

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
TABLE_RULE = re.compile(r"[ :|]*-[ :|-]*\|[ :|-]*\n?")  # the |---|---| under a table's headings
TABLE_CELL = re.compile(r"[^|]+|(?<=\|)(?=\|)")  # an empty cell still takes up a column
RESULT_HEADING = re.compile(r"label|class|probab|confiden")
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

    def without_tables(self) -> "PlainText":
        """Write each cell of a table of results as `heading: cell`. A table of names and values needs no change."""
        text = ""
        origins = []
        headings: list[str] = []
        for line, below in pairwise([*re.finditer(r".*\n?", self.text), None]):
            assert line
            cells = list(TABLE_CELL.finditer(line[0].rstrip("\n")))
            headings = headings if "|" in line[0] else []
            if below and TABLE_RULE.fullmatch(below[0]) and (cells[2:] or RESULT_HEADING.search(line[0])):
                headings = [cell[0].strip()[:LONGEST_HEADING] for cell in cells]
            elif not headings:
                text += line[0]
                origins += self.origins[slice(*line.span())]
            elif not TABLE_RULE.fullmatch(line[0]):
                for heading, cell in zip(chain(headings, repeat("")), cells, strict=False):
                    own = self.origins[line.start() + cell.start() : line.start() + cell.end()]
                    text += f"{heading}:{cell[0]};" if own else ""
                    origins += own[:1] * (len(heading) + 1) + own + own[-1:]
        return PlainText(text, origins)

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
        .without_tables()
    )


@lru_cache(maxsize=4096)
def _plain_letters(character: str) -> str:
    letters = unicodedata.normalize("NFKD", character).lower().translate(LOOKALIKES)
    if len(letters) > 3:  # one character can stand for a whole phrase, which would defeat the length limit
        return "□"
    return "".join(letter for letter in letters if unicodedata.category(letter) not in ("Cf", "Mn"))
