"""What a student typed into a course site, which exports it as HTML."""

import re
from html.parser import HTMLParser

BLOCKS = {"p", "div", "pre", "blockquote", "ul", "ol", "table", "h1", "h2", "h3", "h4", "h5", "h6"}
OPENINGS = {"br": "\n", "tr": "\n", "td": "\t", "th": "\t", "li": "\n- ", "sup": "^", "img": "[a picture]"}
UNSEEN = {"script", "style", "title"}


def words_of(html: str) -> str:
    """Its words, lines and links, with no tags."""
    reader = _Reader()
    reader.feed(html)
    reader.close()
    lines = [line.rstrip() for line in "".join(reader.written).split("\n")]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.written = ["\n"]
        self.inside: set[str] = set()
        self.link = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.inside.add(tag)
        if tag in BLOCKS or tag in OPENINGS:
            self.written.append(OPENINGS.get(tag, "\n\n"))
        if tag == "a":
            self.link = dict(attrs).get("href") or ""

    def handle_endtag(self, tag: str) -> None:
        self.inside.discard(tag)
        if tag in BLOCKS:
            self.written.append("\n\n")
        if tag == "a" and self.link not in ("", self.written[-1]):
            self.written.append(f" ({self.link})")

    def handle_data(self, data: str) -> None:
        if "pre" not in self.inside:
            data = re.sub(r"[ \t\n]+", " ", data)
            if self.written[-1][-1].isspace():
                data = data.lstrip(" ")
        if data and not self.inside & UNSEEN:
            self.written.append(data.replace("\xa0", " "))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Text pasted from Word has `<![if ...]>`. Older Pythons raise an error for the kinds that they do not know."""
        return self.parse_bogus_comment(i)
