"""Someone else's text stays text in a terminal."""

import re

# Control codes except tab and newline, the marks that reverse the direction of text, and halves of a character.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable_json(encoded: bytes) -> bytes:
    r"""The same JSON, with anything a terminal would obey as an escape, such as `\u009b`."""
    if encoded.isascii() and b"\x7f" not in encoded:  # an encoder escapes the other control codes of ASCII
        return encoded
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", encoded.decode()).encode()


def printable(text: str) -> str:
    r"""Spell out anything a terminal would obey: the escape code becomes the four characters `\x1b`."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
