"""Bytes in, one numbered piece of JSON for each message out, however the bytes were chunked.

Most traces hold one message a line. An array, or JSON that has been indented, is split by counting brackets instead.
"""

import codecs
import json
import re
from collections.abc import Iterable, Iterator

from verifier_lab.common.files import size_in_words
from verifier_lab.errors import BadInput
from verifier_lab.trace import limits

NumberedLine = tuple[int, bytes]  # the line it starts on, and its text as UTF-8

_OPENS_ARRAY_OR_INDENTED_OBJECT = re.compile(rb"[ \t]*+(\[[ \t]*+[{\r\n]|\{[ \t]*+[\r\n])")
_BETWEEN_MESSAGES = re.compile(rb"[\s\[\],]*+")
_OTHER_TEXT = re.compile(rb"[^{\n]*+")
_REST_OF_STRING = re.compile(rb'(?:[^"\\\n]++|\\.)*')
_UP_TO_BRACKET = re.compile(rb'(?:[^"{}]++|"(?:[^"\\\n]++|\\.)*")*')


class Splitter:
    def __init__(self) -> None:
        self._encoding = _ToUtf8()
        self._rest = bytearray()  # the line that has not ended yet
        self._line = 1
        self._one_message_a_line = False
        self._brackets: _BracketCounter | None = None

    def feed(self, chunk: bytes, final: bool = False) -> Iterable[NumberedLine]:
        data = self._encoding.convert(chunk, final)
        if final:
            data += b"\n"
        if self._brackets:
            return self._brackets.feed(data, final)
        if self._one_message_a_line:
            return self._split_lines(data)
        return self._look_for_the_layout(data, final)

    def _split_lines(self, data: bytes) -> Iterable[NumberedLine]:
        *lines, rest = data.split(b"\n")  # not splitlines(): only a newline ends a message
        if lines:
            lines[0] = b"".join((self._rest, lines[0]))
            self._rest.clear()
            _check_length(len(lines[0]), self._line)  # the others are shorter than a chunk
        self._rest += rest
        first = self._line
        self._line += len(lines)
        _check_length(len(self._rest), self._line)
        return enumerate(lines, first)

    def _look_for_the_layout(self, data: bytes, final: bool) -> Iterator[NumberedLine]:
        """Go line by line past any banner, until one line shows how the messages are laid out."""
        start = 0
        while start < len(data):
            end = data.find(b"\n", start) + 1 or len(data)
            if _OPENS_ARRAY_OR_INDENTED_OBJECT.match(self._rest[:200] + data[start : min(end, start + 200)]):
                self._brackets = _BracketCounter(self._line)
                yield from self._brackets.feed(bytes(self._rest) + data[start:], final)
                return
            for number, line in self._split_lines(data[start:end]):
                self._one_message_a_line = line.startswith(b"{") and b'"type"' in line
                yield number, line
            if self._one_message_a_line:
                yield from self._split_lines(data[end:])
                return
            start = end


class _BracketCounter:
    """Finds each outermost `{...}`, without ever holding more than one of them."""

    def __init__(self, line: int) -> None:
        self._text = bytearray()  # starts at the open message, if there is one
        self._at = 0
        self._line = line
        self._depth = 0
        self._in_string = False
        self._margin = b"\n"  # what came before the open message

    def feed(self, data: bytes, final: bool) -> Iterator[NumberedLine]:
        self._text += data
        while self._depth or self._skip_separators():
            end = self._end_of_message() if self._text.startswith(b"{") else self._end_of_other_text()
            _check_length(end or len(self._text), self._line)
            if not end and not final:
                return
            line = self._line
            piece = self._take(end or len(self._text))
            self._at, self._depth, self._in_string = 0, 0, False
            self._margin = b"\n" if piece.endswith(b"\n") else b""
            yield line, piece

    def _skip_separators(self) -> bool:
        before = self._margin + self._take(_end_of(_BETWEEN_MESSAGES, self._text, 0))
        self._margin = before[before.rfind(b"\n") :][:200] if b"\n" in before else b""
        return bool(self._text)

    def _end_of_other_text(self) -> int:
        self._at = _end_of(_OTHER_TEXT, self._text, self._at)
        return self._at if self._at < len(self._text) else 0

    def _end_of_message(self) -> int:
        """Where the open message ends, or 0 if that has not arrived."""
        text = self._text
        while True:
            self._at = at = _end_of(_REST_OF_STRING if self._in_string else _UP_TO_BRACKET, text, self._at)
            mark = text[at : at + 1]
            if not mark or (mark == b"\\" and at + 1 == len(text)):
                return 0
            self._at += 1
            if self._in_string or mark == b'"':
                self._in_string = not self._in_string
            elif mark == b"}":
                self._depth -= 1
                if not self._depth:
                    return at + 1
            elif self._depth and self._starts_the_next_message(at):
                return at - len(self._margin) + 1
            else:
                self._depth += 1

    def _starts_the_next_message(self, at: int) -> bool:
        """A `{` directly under the open message's own means that one was damaged, unless nothing is indented."""
        return (
            bool(self._margin)
            and self._text.endswith(self._margin, 0, at)
            and not self._text.startswith((b'{\n"', b'{\r\n"'))
        )

    def _take(self, size: int) -> bytes:
        taken = bytes(self._text[:size])
        del self._text[:size]
        self._line += taken.count(b"\n")
        return taken


class _ToUtf8:
    """Drops a byte order mark, and converts the UTF-16 that PowerShell's `>` writes."""

    def __init__(self) -> None:
        self._start: bytes | None = b""  # held until it is long enough to show the encoding
        self._utf16: codecs.IncrementalDecoder | None = None

    def convert(self, chunk: bytes, final: bool) -> bytes:
        if self._start is not None:
            self._start += chunk
            chunk = self._start
            if len(chunk) < 4 and not final:
                return b""
            self._start = None
            encoding = json.detect_encoding(chunk)
            if encoding.startswith("utf-16"):
                self._utf16 = codecs.getincrementaldecoder(encoding)("replace")
            chunk = chunk.removeprefix(codecs.BOM_UTF8)
        return self._utf16.decode(chunk, final).encode() if self._utf16 else chunk


def _end_of(pattern: re.Pattern[bytes], text: bytearray, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def _check_length(size: int, line: int) -> None:
    if size > limits.MAX_LINE_BYTES:
        raise BadInput(
            f"Line {line} is longer than the limit of {size_in_words(limits.MAX_LINE_BYTES)}: "
            "remove that line and try again."
        )
