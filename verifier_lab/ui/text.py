"""Showing words as they are. `st.markdown` rewrites dashes and dollars and loads images, so no user's text meets it."""

import html
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

import streamlit as st

from verifier_lab.errors import LabError
from verifier_lab.labs.outcome import Ending

Kind = Literal["plain", "lead", "quiet", "neutral", "error", "warning", "success"]
SIGNS = {"error": "✕ ", "warning": "! ", "success": "✓ "}
STATE_KINDS: dict[str, Kind] = {"ok": "success", "warning": "warning", "failed": "error"}  # of a set-up check
# A sign, and a colour from app.css. Both say whether the outcome was right, whatever the verdict was.
LOOKS: dict[Ending, tuple[str, str]] = {
    "wrong_recorded": ("✕", "wrong"),
    "right_rejected": ("✕", "wrong"),
    "wrong_stopped": ("✓", "right"),
    "right_recorded": ("✓", "right"),
    "no_label": ("✓", "right"),
    "no_verdict": ("?", "unknown"),
}


def say(text: object, kind: Kind = "plain", width: Literal["stretch", "content"] = "stretch") -> None:
    role = ' role="alert"' if kind == "error" else ""
    st.html(f'<p class="said {kind}"{role}>{SIGNS.get(kind, "")}{as_html(text)}</p>', width=width)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """On a phone each row is a block, in which every cell repeats its heading."""
    head = "".join(f"<th>{as_html(name)}</th>" for name in header)
    body = ""
    for row in rows:
        cells = zip(map(html.escape, header), map(as_html, row), strict=True)
        body += "<tr>" + "".join(f'<td data-heading="{name}">{cell}</td>' for name, cell in cells) + "</tr>"
    st.html(f'<div class="plain-table"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>')


def choose_page(items: int, per_page: int, key: str) -> int:
    """The index of the first item on the chosen page. There is a menu only if there are several."""
    pages = math.ceil(items / per_page)
    if pages < 2:
        return 0
    label = f"Page {{}} of {pages}"
    page = st.selectbox(
        "Page",
        range(pages),
        format_func=lambda n: label.format(n + 1),
        key=f"{key}_{pages}",
        label_visibility="collapsed",
        width=170,
    )
    return page * per_page


def as_html(text: object) -> str:
    """Escaped, with `names in backticks` set as code."""
    return re.sub(r"`([^`\n]+)`", r"<code>\1</code>", html.escape(str(text)))


def as_label(text: str) -> str:
    """For the labels of widgets, which are always Markdown."""
    return re.sub(r"[^\w\s]|_", lambda sign: "\\" + sign[0] if sign[0].isascii() else sign[0], text)


@contextmanager
def explaining() -> Iterator[None]:
    """Show an expected error as its one sentence, and let the rest of the page go on."""
    try:
        yield
    except LabError as error:
        say(error, "error")
