"""Counts, lists and excerpts in a sentence."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """`1 call`, `1,200 calls` or `2 misses`."""
    if count == 1:
        return f"1 {noun}"
    ending = "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending}"


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"


def listed(names: Sequence[str], most: int) -> str:
    """`a, b and 3 more`"""
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def time_in_words(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds > 90 else f"{seconds:.0f} s"
