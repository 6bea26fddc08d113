"""A measurement of a slide, and its two settings. `measuring.py` makes one from pixels."""

import math
import re
import reprlib

import msgspec

from verifier_lab.errors import BadInput

MAGNIFICATIONS = (10, 20, 40)
DEFAULT_MAGNIFICATION = 20
DEFAULT_THRESHOLD = 0.45


class Measurement(msgspec.Struct, frozen=True):
    """What the pixels say. Whether the classifier can be trusted with it is for `Classifier.doubts` to say."""

    magnification: int
    threshold: float
    damage_fraction: float
    tissue_fraction: float
    usable: bool
    unusable_because: str | None
    statistics: dict[str, float]


def parse_magnification(value: object) -> int:
    number = _number(re.sub(r"^[x×]|[x×]$", "", value.strip().lower()) if isinstance(value, str) else value)
    if number not in MAGNIFICATIONS:
        raise BadInput(f"magnification must be 10, 20 or 40, not {reprlib.repr(value)}.")
    return int(number)


def parse_threshold(value: object) -> float:
    number = _number(value)
    if 0 <= number <= 1:
        return abs(number)  # -0.0 would name a different result file
    problem = f"damage_threshold_fraction must be a number from 0 to 1, not {reprlib.repr(value)}"
    percent = _number(value.strip().removesuffix("%")) if isinstance(value, str) else number
    raise BadInput(f"{problem}: did you mean {percent / 100:g}?" if 0 <= percent <= 100 else f"{problem}.")


def _number(value: object) -> float:
    """The number in `value`, or NaN, which fails every comparison."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return math.nan
    try:
        return float(value.replace(",", ".") if isinstance(value, str) else value)
    except (ValueError, OverflowError):
        return math.nan
