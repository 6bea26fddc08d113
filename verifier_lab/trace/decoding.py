"""JSON to typed records, keeping as much as can be kept of JSON that is not quite right.

msgspec is quick and strict. What it refuses is mended here with Python's own, more forgiving parser.
"""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any, TypeVar, get_args, get_origin

import msgspec
from msgspec import Raw, Struct

from verifier_lab.trace.limits import MAX_JSON_DEPTH

Shape = TypeVar("Shape", bound=Struct)

REFUSED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)  # what msgspec raises for JSON it will not take

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)
_OPENING = re.compile(rb'\{"(?:parentUuid"|type": ?"(?:assistant|user|system|result)")')
MAX_OPENINGS = 20  # each try reads the rest of the line
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")  # what JavaScript leaves when it cuts a string inside an emoji
_PADDING = re.compile(r"(?:[\s\0\ufeff]++|\x1b\[[0-9;?]*+[A-Za-z])*")  # also a stray BOM, or a terminal's codes


class Unreadable(ValueError):
    """A line is not a message. The text says why."""


def mend(line: bytes) -> Iterator[bytes]:
    """The JSON objects on a line, as strict JSON. There are none on a blank line, and two if a newline was lost."""
    text = _without_deep_nesting(line.decode(errors="replace"))
    at = 0
    while (padding := _PADDING.match(text, at)) and (at := padding.end()) < len(text):
        if text[at] != "{":
            raise Unreadable(f"not a JSON object: {' '.join(text[at : at + 60].split())}")
        try:
            value, at = _FORGIVING.raw_decode(text, at)
        except json.JSONDecodeError as error:
            cut_off = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
            raise Unreadable(
                "cut off before its end" if cut_off else f"broken JSON at character {error.pos + 1}"
            ) from None
        yield _LONE_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)).encode()


def whole_tail(line: bytes) -> bytes | None:
    """The message that follows a cut one on the same line, as when a program was killed and its log carried on."""
    for start in islice(_OPENING.finditer(line, 1), MAX_OPENINGS):
        with suppress(*REFUSED):
            if {"message", "subtype"} & msgspec.json.decode(line[start.start() :], type=dict[str, Raw]).keys():
                return line[start.start() :]
    return None


_decode_text = msgspec.json.Decoder(str).decode


def decode(data: bytes | Raw, shape: type[Shape]) -> Shape:
    """Read JSON as `shape`. A field of the wrong type is left at its default."""
    try:
        return msgspec.json.decode(data, type=shape)
    except REFUSED:
        return msgspec.json.decode(msgspec.json.encode(_fit(value_of(data), shape) or {}), type=shape)


def value_of(data: bytes | Raw) -> Any:
    """Any JSON value, nested no deeper than the limit. None if it is not JSON."""
    text = bytes(data)
    if text.startswith(b'"') or text.count(b"{") + text.count(b"[") <= MAX_JSON_DEPTH:
        try:
            return msgspec.json.decode(text)
        except REFUSED:
            pass
    try:
        return msgspec.json.decode(next(mend(b'{"value": %b}' % text)))["value"]
    except Unreadable:
        return None


def text_in(data: Raw) -> str:
    """The words in a field that is still JSON. Most are one string, which needs none of the care of `value_of`."""
    try:
        return _decode_text(data)
    except REFUSED:
        return text_of(value_of(data))


def text_of(content: Any) -> str:
    """The words in a `content` field, which is a string or a list of blocks."""
    match content:
        case str(text) | {"type": str(), "text": str(text)}:
            return text
        case list(blocks):
            return "\n".join(map(text_of, blocks))
        case {"type": "image" | "document" as kind}:
            return f"[{kind}]"
        case None:
            return ""
    return json.dumps(content, ensure_ascii=False)


def _fit(value: Any, kind: Any) -> Any:
    """As much of `value` as fits the annotation `kind`, or None."""
    if kind is Raw or kind is Any:
        return value
    if get_origin(kind) is list:
        items = [value] if isinstance(value, dict) else value
        if not isinstance(items, list):
            return None
        fitted = [_fit(item, get_args(kind)[0]) for item in items]
        return [item for item in fitted if item is not None]
    if options := get_args(kind):
        return next((fit for option in options if (fit := _fit(value, option)) is not None), None)
    if issubclass(kind, Struct):
        if not isinstance(value, dict):
            return None
        fields = ((name, _fit(value[name], inner)) for name, inner in _fields(kind) if name in value)
        return {name: fit for name, fit in fields if fit is not None}
    if type(value) is int and kind in (str, float, bool):
        return kind(value)
    return value if type(value) is kind else None


@cache
def _fields(shape: type[Struct]) -> list[tuple[str, Any]]:
    return [(field.name, field.type) for field in msgspec.structs.fields(shape)]


def _without_deep_nesting(text: str) -> str:
    if text.count("{") + text.count("[") <= MAX_JSON_DEPTH:
        return text
    kept, start, depth = [], 0, 0
    for token in _STRING_OR_BRACKET.finditer(text):
        mark = text[token.start()]
        if mark in "[{":
            depth += 1
            if depth == MAX_JSON_DEPTH + 1:
                kept += [text[start : token.start()], '"…"']
        elif mark in "]}":
            depth -= 1
            if depth == MAX_JSON_DEPTH:
                start = token.end()
    return "".join(kept) + (text[start:] if depth <= MAX_JSON_DEPTH else "")


def _number(digits: str) -> int | float | str:
    """NaN, infinity and numbers too long to compute with are kept as text."""
    if len(digits) > 100 or not math.isfinite(float(digits)):
        return digits
    return int(digits) if digits.lstrip("-").isdigit() else float(digits)


_FORGIVING = json.JSONDecoder(parse_constant=_number, parse_float=_number, parse_int=_number)
