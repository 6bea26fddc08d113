"""What a file that holds no messages most likely is, and what to give instead."""

import codecs
import re
from pathlib import PureWindowsPath

from verifier_lab.trace.model import Trace

HOW_TO_RECORD = "record it with `claude -p --output-format stream-json --verbose`"
GIVE_THE_TRACE = "give the run's .jsonl file"
OTHER_FILES = {
    rb"\x1f\x8b|PK\x03\x04|\x28\xb5\x2f\xfd|\xfd7zXZ": "It is compressed: unpack it first",
    rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF.{4}WEBP|II\*\0|MM\0\*|P[25]\s+[\d#]": "It is an image. A slide goes to `run`",
    rb"%PDF": f"It is a PDF: {GIVE_THE_TRACE}",
    rb"SQLite format": f"It is a SQLite database: {GIVE_THE_TRACE}",
    rb"<!doctype html.*Verifier Lab</title>": "It is a page that Verifier Lab exported: open it in a browser",
    rb"<!doctype html|<html": f"It is a web page: {GIVE_THE_TRACE}",
}
OUTPUT_ENDINGS = ("", ".jsonl", ".json", ".ndjson", ".txt", ".log", ".out")  # what people redirect output to
# A reply opens with a sentence. A document opens with a title, and code with a keyword or a sign.
OPENS_WITH_A_SENTENCE = re.compile(r"[*_`]*(?![a-z])[^\W\d_][^\n]*(?:[.!?:](?:\s|$)|(?: \S+){7})(?!\s*[=~-]{3})")
CONTROL_CODE = re.compile("[\0-\x08\x0e-\x1a]")


def likely_cause(name: str, start: bytes, trace: Trace) -> str:
    """`start` is the first bytes of the file."""
    opening = start.removeprefix(codecs.BOM_UTF8).strip()
    if not opening:
        return f"It is empty, so Claude Code may have stopped with an error on stderr: {HOW_TO_RECORD}"
    for pattern, what in OTHER_FILES.items():
        if re.match(pattern, opening, re.DOTALL | re.IGNORECASE):
            return what
    if trace.status == "finished":
        return f"It has only the final result, which is what `--output-format json` prints: {HOW_TO_RECORD}"
    text = _as_text(start)
    if text is None:
        return f"It is not text: {GIVE_THE_TRACE}"
    if re.match(r'\{|\[\s*(?:[\[\]{"\d]|$)', text):
        return f"It looks like JSON that is damaged or from another program: {GIVE_THE_TRACE}"
    if _is_a_table(text):
        return f"It looks like a table, such as CSV: {GIVE_THE_TRACE}"
    if _looks_like_a_reply(name, text):
        return "Most likely `--output-format stream-json --verbose` was missing from the `claude -p` command"
    return f"It is text of another kind: {GIVE_THE_TRACE}"


def _as_text(start: bytes) -> str | None:
    is_utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = start.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")
    is_binary = CONTROL_CODE.search(text) or text.count("\ufffd") > len(text) / 10
    return None if is_binary else text.strip()


def _is_a_table(text: str) -> bool:
    """Several lines with the same number of separators, and no space after them as prose has."""
    lines = text.splitlines()[:3]
    counts = ({line.count(sign) - line.count(sign + " ") for line in lines} for sign in ",;\t")
    return len(lines) > 1 and any(len(each) == 1 and 0 not in each for each in counts)


def _looks_like_a_reply(name: str, text: str) -> bool:
    file = PureWindowsPath(name.lower())
    if file.suffix not in OUTPUT_ENDINGS or file.stem in ("readme", "license", "licence", "changelog"):
        return False
    return "\n" not in text or bool(OPENS_WITH_A_SENTENCE.match(text))
