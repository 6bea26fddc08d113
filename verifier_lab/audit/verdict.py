"""A review's verdict. The reader is the one that runs use; this picks the lines of a long review that it may read.

A review also says PASS of single items, and quotes tests and code. So only a line that gives the verdict counts.
"""

import re
from typing import Literal, NamedTuple

from verifier_lab.trace.verdicts import CLAUSE_BREAK, MARKUP, SENTENCE_BREAK, words_in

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
WITH_REMARKS = re.compile(r" with\b")  # "Approved with suggestions" is an approval
PHRASE = re.compile("|".join(word for word in REJECTIONS if "[ _]" in word), re.IGNORECASE)  # a verdict in any case
ANY_WORD = re.compile("|".join(ALL_WORDS))
ONLY_A_WORD = re.compile(rf"\W*(?:{'|'.join(ALL_WORDS)})\W*", re.IGNORECASE)


class Announcement(NamedTuple):
    line: int
    said: str


def verdict_in(answer: str) -> str | None:
    """The verifier's own word. None if it gave none that is known, or several."""
    if not ANY_WORD.search(answer.upper()):
        return None
    own_words = QUOTED.sub("", answer).strip() or answer.strip("`\n ").removeprefix("json")  # it may all be one block
    lines = [
        "" if LIST_ITEM.match(line) else MARKUP.sub("", line).strip() for line in own_words.split("\n") if line.strip()
    ]
    announced = _announcements(lines)
    if announced:
        verdict = _agreed(announced, lines)
        given_at = announced[0].line
    else:
        verdict = _unannounced(lines)
        given_at = 0
    if verdict is None or any(_goes_against(verdict, line) for line in lines[given_at:]):
        return None
    return verdict


def _agreed(announced: list[Announcement], lines: list[str]) -> str | None:
    heard = [_word_of(each.said) for each in announced]
    if ONLY_A_WORD.fullmatch(lines[-1]):  # it may have changed its mind
        heard.append(_word_of(lines[-1]))
    if STARTS_WITH_A_WORD.match(lines[0]):
        heard += words_in(lines[0], VERDICT_WORDS)
    return heard[0] if len({stance_of(word) for word in heard}) == 1 else None


def stance_of(verdict: str | None) -> Stance:
    if verdict is None or verdict == "NO VERDICT":
        return "not stated"
    return "approves" if re.fullmatch("|".join([*APPROVALS, "PASS(?:ED)?"]), verdict) else "rejects"


def _goes_against(verdict: str, line: str) -> bool:
    """Whether a later line gives another verdict, whatever words lead up to it."""
    if not ANY_WORD.search(line.upper()):
        return False
    # After REJECTED, "Tests: PASS" is no change of mind.
    counts_everyday_words = stance_of(verdict) == "approves" or verdict.startswith("FAIL")
    for sentence in SENTENCE_BREAK.split(line):
        heard = words_in(PHRASE.sub(lambda phrase: phrase[0].upper(), sentence), VERDICT_WORDS)
        last_clause = CLAUSE_BREAK.split(sentence)[-1].upper()
        if ONLY_A_WORD.fullmatch(last_clause):
            heard += words_in(last_clause, ALL_WORDS if counts_everyday_words else VERDICT_WORDS)
        if last_clause.strip(".! ") == f"NOT {verdict}" or any(stance_of(word) != stance_of(verdict) for word in heard):
            return True
    return False


def _announcements(lines: list[str]) -> list[Announcement]:
    """What follows each label such as "Verdict:". An overall one outranks those of single sections."""
    overall, verdicts, others = [], [], []
    sums_up_in_other_words = False
    for number, line in enumerate(lines):
        label = LABEL.match(line)
        if label is None:
            continue
        name = label["name"].lower()
        said = label["said"] or "".join(lines[number + 1 : number + 2])
        is_overall = bool(label["overall"]) or name == "overall"
        if is_overall and (name == "verdict" or _word_of(said)):
            overall.append(Announcement(number, said))
        elif is_overall:
            sums_up_in_other_words = True
        elif name in ("verdict", "review result"):
            verdicts.append(Announcement(number, said))
        elif _word_of(said) and (number == 0 or words_in(said, VERDICT_WORDS)):  # "Status: PASS" may be of a test
            others.append(Announcement(number, said))
    if sums_up_in_other_words:  # then a PASS was that of a section
        verdicts = [each for each in verdicts if words_in(each.said, VERDICT_WORDS) or not _word_of(each.said)]
    return overall or verdicts or others


def _word_of(said: str) -> str | None:
    if not STARTS_WITH_A_WORD.match(said):
        return None
    heard = words_in(WITH_REMARKS.sub(",", said, count=1), ALL_WORDS)
    return heard[0] if len(heard) == 1 else None


def _unannounced(lines: list[str]) -> str | None:
    """Without a label, a verdict begins a sentence in the first or the last line, or it ends a one-line answer."""
    heard = words_in("\n".join(lines), VERDICT_WORDS)
    if heard:
        sentences = SENTENCE_BREAK.split(f"{lines[0]}\n{lines[-1]}")
        opens = any(STARTS_WITH_A_WORD.match(each) and words_in(each, VERDICT_WORDS) == heard for each in sentences)
        ends = len(lines) == 1 and lines[0].upper().rstrip(".! ").endswith(heard[0])
        return heard[0] if len(heard) == 1 and (opens or ends) else None
    items = [number for number, line in enumerate(lines) if _word_of(line)]
    is_one_of_many = len(lines) > 1 and ":" in lines[0]  # as in "PASS: the names are clear"
    return _word_of(lines[0]) if items == [0] and not is_one_of_many else None
