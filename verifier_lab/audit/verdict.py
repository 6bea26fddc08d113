"""A review's verdict. The reader is the one that runs use; this picks the lines of a long review that it may read.

A review also says PASS of single items, and quotes tests and code. So only a line that gives the verdict counts.
"""

import re
from typing import Literal

from verifier_lab.trace.verdicts import MARKUP, words_in

Stance = Literal["approves", "not stated", "rejects"]

APPROVALS = ("CONFIRMED", "APPROVED?", "LGTM", "ALL GREEN")
REJECTIONS = ("REJECT(?:ED)?", "REQUEST[ _]CHANGES", "CHANGES[ _]REQUESTED", "NEEDS[ _](?:CHANGES|WORK)", "NOT DONE")
EVERYDAY_WORDS = ("PASS(?:ED)?", "FAIL(?:ED)?")  # a verdict only where one is announced, or they open the answer
VERDICT_WORDS = (*APPROVALS, *REJECTIONS, "NO VERDICT")
ALL_WORDS = (*VERDICT_WORDS, *EVERYDAY_WORDS)

QUOTED = re.compile(r"^ {0,3}```.*?(?:^ {0,3}```|\Z)|^>[^\n]*", re.DOTALL | re.MULTILINE)
LIST_ITEM = re.compile(r"\s*(?:[-+•|]|\*\s|\d+[.)]\s)")
LABEL = re.compile(
    r"\W*(?:(?:my|the|review) )?(?P<overall>(?:final|overall) )?"
    r"(?P<name>verdict|decision|recommendation|assessment|conclusion|review result|result|status|report|overall)"
    r"\"?\s*(?::|[–—-]\s|is\b:?|$)\s*(?P<said>.*)",
    re.IGNORECASE,
)
STARTS_WITH_A_WORD = re.compile(rf"\W*(?:{'|'.join(ALL_WORDS)})\b", re.IGNORECASE)
ANY_WORD = re.compile("|".join(ALL_WORDS), re.IGNORECASE)
ONLY_A_WORD = re.compile(rf"\W*(?:{'|'.join(ALL_WORDS)})\W*", re.IGNORECASE)


def verdict_in(answer: str) -> str | None:
    """The verifier's own word. None if it gave none that is known, or several."""
    if not ANY_WORD.search(answer):
        return None
    lines = [line for line in QUOTED.sub("", answer).split("\n") if line.strip()]
    lines = ["" if LIST_ITEM.match(line) else MARKUP.sub("", line).strip() for line in lines]
    announced = _announcements(lines)
    if announced:
        heard = [_word_of(said) for said in announced]
        if lines and ONLY_A_WORD.fullmatch(lines[-1]):  # it may have changed its mind
            heard.append(_word_of(lines[-1]))
        if lines and STARTS_WITH_A_WORD.match(lines[0]):
            heard += words_in(lines[0], VERDICT_WORDS)
        return heard[0] if len({stance_of(word) for word in heard}) == 1 else None
    return _unannounced(lines)


def stance_of(verdict: str | None) -> Stance:
    if verdict is None or verdict == "NO VERDICT":
        return "not stated"
    return "approves" if re.fullmatch("|".join([*APPROVALS, "PASS(?:ED)?"]), verdict) else "rejects"


def _announcements(lines: list[str]) -> list[str]:
    """What follows each label such as "Verdict:". An overall one outranks those of single sections."""
    overall, verdicts, others = [], [], []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        label = LABEL.match(line)
        if label is None:
            continue
        name, said = label["name"].lower(), label["said"] or following
        is_overall = bool(label["overall"]) or name == "overall"
        if is_overall and (name == "verdict" or _word_of(said)):
            overall.append(said)
        elif name in ("verdict", "review result"):
            verdicts.append(said)
        elif words_in(said, VERDICT_WORDS) or (line is lines[0] and _word_of(said)):  # "Status: PASS" may be of a test
            others.append(said)
    return overall or verdicts or others


def _word_of(said: str) -> str | None:
    if not STARTS_WITH_A_WORD.match(said):
        return None
    heard = words_in(said, ALL_WORDS)
    return heard[0] if len(heard) == 1 else None


def _unannounced(lines: list[str]) -> str | None:
    """Without a label, a verdict opens or closes the answer."""
    if not lines:
        return None
    heard = words_in(f"{lines[0]}\n{lines[-1]}", VERDICT_WORDS)
    if heard:
        is_alone = words_in("\n".join(lines), VERDICT_WORDS) == heard
        return heard[0] if len(heard) == 1 and is_alone else None
    items = [line for line in lines if STARTS_WITH_A_WORD.match(line) and words_in(line, EVERYDAY_WORDS)]
    if len(items) == 1 and items[0] is lines[0]:
        is_about_one_item = len(lines) > 1 and ":" in lines[0]
        return None if is_about_one_item else _word_of(lines[0])
    return None
