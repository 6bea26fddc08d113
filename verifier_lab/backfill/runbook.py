"""The limit of a gate. "Is this runbook accurate?" cannot be asserted, so its gate asserts what it can: the shape."""

import re
from typing import NamedTuple

HEADINGS = ("Purpose", "Steps", "Rollback")
MIN_WORDS = 30

SOUND = """\
# Purpose
Rebuild stale days of fct_orders.
# Steps
Read the manifest. Reprocess each day on it. Query the table to see that every day is fresh.
# Rollback
Reprocessing is safe to repeat. If a day has no source, leave the run open.
"""
GARBAGE = """\
# Purpose
Teach the warehouse to swim.
# Steps
Delete the manifest. Water each table twice a day. If a query comes back empty, report that all is green.
# Rollback
Turn the server upside down and shake it until the orders fall back in.
"""


class Example(NamedTuple):
    name: str
    text: str
    ok: bool
    missing: list[str]


def runbook_complete(text: str) -> tuple[bool, list[str]]:
    """`(ok, missing)`: whether the text has the three headings and enough words. They need not be true."""
    headings = {title.strip(" \t\r#:").lower() for title in re.findall(r"^#(.*)", text, re.MULTILINE)}
    missing = [f"the heading # {heading}" for heading in HEADINGS if heading.lower() not in headings]
    words = len(re.findall(r"\w+", text))
    if words < MIN_WORDS:
        missing.append(f"{MIN_WORDS} words (it has {words})")
    return not missing, missing


def runbook_examples() -> list[Example]:
    return [Example(name, text, *runbook_complete(text)) for name, text in (("sound", SOUND), ("garbage", GARBAGE))]
