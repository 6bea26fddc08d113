"""A view as one HTML file that opens from disk and asks for nothing over the network."""

import base64
import hashlib
import html
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import BinaryIO

import msgspec
from msgspec import Struct

from verifier_lab.board.assets import script, styles
from verifier_lab.common.text import counted
from verifier_lab.privacy.scrubbing import Scrubber
from verifier_lab.trace import Trace

START = """
mount(document.querySelector("main"), JSON.parse(document.getElementById("data").textContent), {options});
"""
AS_A_FILE = "{ link: hashLink }"
IN_CLASS = '{ link: hashLink, role: "follows", hasApp: true }'
PAGE_STYLE = """
html { color-scheme: light dark; background: var(--paper); }
body { margin: 0 auto; max-width: 1800px; padding: 16px clamp(12px, 2.5vw, 32px); }
body { font-family: "Source Sans 3", "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif; }
body { font-size-adjust: 0.48; } /* whichever font is found takes about the room of the app's own */
"""
HEAD = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="Verifier Lab">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'{connect}">
<link rel="icon" href="data:,">
<title>{title} · Verifier Lab</title>
<style>{styles}</style>
</head>
<body>
<main><noscript>This page needs JavaScript to draw its runs.</noscript></main>
<script type="application/json" id="data">"""


@dataclass(frozen=True)
class Removal:
    """What was taken out of a page. As text, it says that and what the page still holds."""

    sentence: str
    found: list[tuple[str, str, int]]  # each sort, the text with most of a key hidden, and how often it stood

    def __str__(self) -> str:
        return self.sentence


def write_page(
    file: BinaryIO,
    view: Struct,
    title: str,
    traces: Iterable[Trace],
    also: Iterable[str],
    contents: str,
    *,
    in_class: bool = False,
) -> Removal:
    """Write the page, less what looks private and the texts in `also`. `contents` tells the user what it holds.

    A page that is served `in_class` listens to the class's votes. Any other may connect to nothing.
    """
    traces = list(traces)
    # The only connector of a run made here is the course's own server.
    connectors = {name for trace in traces if not trace.annotations for name in trace.servers}
    skills = {name for trace in traces for name in trace.skills}
    scrubber = Scrubber(connectors, also)
    code = script() + START.format(options=IN_CLASS if in_class else AS_A_FILE)
    connect = "; connect-src ws:" if in_class else ""
    folders = (folder for trace in traces for folder in trace.folders)
    scrubber.learn_names(chain(folders, (piece.decode() for piece in _json_pieces(view, lambda piece: piece))))
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    file.write(
        HEAD.format(digest=digest, connect=connect, title=html.escape(title), styles=styles() + PAGE_STYLE).encode()
    )
    for piece in _json_pieces(view, scrubber.clean_json):
        file.write(piece.replace(b"<", b"\\u003c"))  # so that no text can end the script element
    file.write(f"</script>\n<script>{code}</script>\n</body>\n</html>\n".encode())
    counts = {**scrubber.removed, "listed connector": len(connectors), "listed skill": len(skills)}
    found = [(what, _shown(what, text), count) for (what, text), count in sorted(scrubber.found.items())]
    return Removal(_removal_note(counts) + contents, found)


def _json_pieces(view: Struct, clean: Callable[[bytes], bytes]) -> Iterator[bytes]:
    """One lane or chapter at a time, so that a long run is never in memory twice."""
    yield b'{"view":' + msgspec.json.encode(view.__struct_config__.tag)
    for name, value in msgspec.structs.asdict(view).items():
        yield f',"{name}":'.encode()
        if isinstance(value, list):
            yield b"["
            for index, element in enumerate(value):
                if index > 0:
                    yield b","
                yield clean(msgspec.json.encode(element))
            yield b"]"
        else:
            yield clean(msgspec.json.encode(value))
    yield b"}"


def _shown(what: str, text: str) -> str:
    """The list may be on a projector, so a key is only hinted at."""
    line = " ".join(text.split())
    return f"{line[: min(4, len(line) // 4)]}… ({len(text)} characters)" if what == "key" else line[:80]


def _removal_note(counts: dict[str, int]) -> str:
    """Finding nothing does not show that nothing is there, so then it says nothing."""
    removed = [counted(count, what) for what, count in counts.items() if count]
    return f"Removed: {', '.join(removed)}. " if removed else ""
