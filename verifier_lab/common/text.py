"""Counts and excerpts in a sentence."""


def counted(count: int, noun: str) -> str:
    """`1 call`, `1,200 calls` or `2 misses`."""
    if count == 1:
        return f"1 {noun}"
    ending = "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending}"


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"
