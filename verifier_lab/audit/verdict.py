"""The lines of a review that hold its verdict. They are quoted, and a word is read from them only where it is plain."""

import re
from typing import Literal, NamedTuple

from verifier_lab.common.text import clipped
from verifier_lab.trace.verdicts import CLAUSE_BREAK, MARKUP, SENTENCE_BREAK, words_in

Stance = Literal["approves", "not read", "rejects"]

APPROVALS = ("CONFIRMED", "APPROVED?", "LGTM", "ALL GREEN")
PHRASES = ("REQUEST[ _]CHANGES", "CHANGES[ _]REQUESTED", "NEEDS[ _](?:CHANGES|WORK)")  # a verdict in any case
VERDICT_WORDS = (*APPROVALS, *PHRASES, "REJECT(?:ED)?", "NOT DONE", "NO VERDICT")
ALL_WORDS = (*VERDICT_WORDS, "PASS(?:ED)?", "FAIL(?:ED)?")  # a review also says these of single items
QUOTE_CHARS = 300

QUOTED = re.compile(r"^ {0,3}```.*?(?:^ {0,3}```|\Z)|^>[^\n]*", re.DOTALL | re.MULTILINE)
LIST_ITEM = re.compile(r"\s*(?:[-+•|]|\*\s|\d+[.)]\s)")
LABEL = re.compile(
    r"\W*(?:(?:my|the|review) )?(?P<overall>(?:final|overall) ?)?"
    r"(?:(?P<verdict>(?P<whose>\w+ ){0,2}?verdict|(?<=review )result)"
    r"|decision|recommendation|assessment|conclusion|result|status|report|(?<=overall))"
    r"\s*(?::|[–—-]\s|is\b:?|$)\s*(?P<said>.*)",
    re.IGNORECASE,
)
ANY_WORD = re.compile("|".join(ALL_WORDS))
STARTS_WITH_A_WORD = re.compile(rf"\W*(?:{ANY_WORD.pattern})\b", re.IGNORECASE)
ONLY_A_WORD = re.compile(rf"\W*(?:{ANY_WORD.pattern})\W*", re.IGNORECASE)
PHRASE = re.compile("|".join(PHRASES), re.IGNORECASE)


class Verdict(NamedTuple):
    word: str | None  # None if it gave none that is known, or several
    lines: list[str]  # in its own words, less their Markdown


class Statement(NamedTuple):
    line: int
    quote: str
    word: str | None


def verdict_in(answer: str) -> Verdict:
    own_words = QUOTED.sub("", answer).strip() or answer.strip("`\n ").removeprefix("json")  # it may all be one block
    written = [line for line in own_words.split("\n") if line.strip()]
    lines = ["" if LIST_ITEM.match(line) else MARKUP.sub("", line).strip() for line in written]
    stated = _statements(written, lines)
    quotes = [each.quote for each in stated] or (lines if len(lines) == 1 and lines[0] else [])  # one line says it all
    word = stated[0].word if len({stance_of(each.word) for each in stated}) == 1 else None
    if word and (against := [line for line in lines[stated[0].line :] if _goes_against(word, line)]):
        word, quotes = None, quotes + against
    return Verdict(word, [clipped(quote, QUOTE_CHARS) for quote in dict.fromkeys(quotes)])


def stance_of(verdict: str | None) -> Stance:
    if verdict is None or verdict == "NO VERDICT":
        return "not read"
    return "approves" if re.fullmatch("|".join([*APPROVALS, "PASS(?:ED)?"]), verdict) else "rejects"


def _statements(written: list[str], lines: list[str]) -> list[Statement]:
    """The lines with a label such as "Verdict:". An overall verdict outranks those of single sections."""
    overall, verdicts, summaries = [], [], []
    for number, line in enumerate(lines):
        label = LABEL.match(line)
        if label is None:
            continue
        said = label["said"] or "".join(lines[number + 1 : number + 2])
        if not said:
            continue
        word = None if label["whose"] else _word_of(said)  # "Previous verdict: PASS" may not be its own
        statement = Statement(number, line if label["said"] else f"{line.rstrip(':')}: {said}", word)
        if label["overall"] and (label["verdict"] or statement.word):
            overall.append(statement)
        elif label["verdict"] or (statement.word and words_in(said, VERDICT_WORDS)):
            verdicts.append(statement)
        elif label["overall"] or written[number].startswith("#") or number in (0, len(lines) - 1):
            summaries.append(statement)  # elsewhere, "Status: PASS" may be that of a test
    if overall or not verdicts:
        return overall or _unlabelled(lines) or summaries[-1:]
    # A PASS that is followed by a summary in other words was that of a section.
    is_of_a_section = not words_in(verdicts[-1].word or "", VERDICT_WORDS)
    return verdicts + [each for each in summaries[-1:] if is_of_a_section and each.line > verdicts[-1].line]


def _unlabelled(lines: list[str]) -> list[Statement]:
    """Without a label, a verdict begins a sentence in the first or the last line, or it ends a one-line answer."""
    stated = []
    for number in sorted({0, len(lines) - 1}) if lines else ():
        line = lines[number]
        if not ANY_WORD.search(line.upper()):
            continue
        heard = words_in(line, VERDICT_WORDS)
        ends_the_answer = len(lines) == 1 and heard and line.upper().rstrip(".! ").endswith(heard[0])
        if heard and (ends_the_answer or any(map(_word_of, SENTENCE_BREAK.split(line)))):
            stated.append(Statement(number, line, heard[0] if len(heard) == 1 else None))
        elif number == 0 and _word_of(line) and (len(lines) == 1 or ":" not in line):  # not "PASS: the names are clear"
            stated.append(Statement(number, line, _word_of(line)))
    return stated


def _word_of(said: str) -> str | None:
    if not STARTS_WITH_A_WORD.match(said):
        return None
    heard = words_in(re.sub(r" with\b", ",", said, count=1), ALL_WORDS)  # "Approved with suggestions" is an approval
    return heard[0] if len(heard) == 1 else None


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
