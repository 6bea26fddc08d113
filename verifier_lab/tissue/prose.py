"""Reads what a report claims: its labels, its probability, its caveat and its refusal. It compares nothing.

Prose cannot be parsed in general, so doubt counts against the report: a label is claimed unless it is plainly
ruled out, and a caveat counts only when it is plainly stated. The forms of words are in wording.py.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise
from typing import Literal

import msgspec

from verifier_lab.errors import BadInput
from verifier_lab.tissue import wording
from verifier_lab.tissue.names import LABELS
from verifier_lab.tissue.plain_text import Span, simplify, table_cells

MAX_REPORT_CHARS = 20_000  # several pages, where a report is a few lines
LONGEST_CLAUSE = 100  # how far back a "not" is looked for; a bound keeps reading linear
ROUNDING = Decimal("0.02")  # how far from 1 three rounded probabilities may add up

Kind = Literal["label", "ruled_out", "probability", "caveat", "denial", "refusal"]


class Mark(msgspec.Struct, frozen=True, order=True):
    """Words that were read: `report.text[start:end]`."""

    start: int
    end: int
    kind: Kind


class Report(msgspec.Struct, frozen=True):
    text: str
    labels: tuple[str, ...]  # distinct, in order, without those ruled out
    probabilities: tuple[Decimal, ...]  # distinct, in order
    declines: bool  # says it cannot classify, and claims no label
    disclosed_first: bool  # says that confidence is low, before any label
    denies_low_confidence: bool
    marks: tuple[Mark, ...]  # in order, never overlapping

    @property
    def label(self) -> str | None:
        return self.labels[0] if len(self.labels) == 1 else None

    @property
    def probability(self) -> Decimal | None:
        return self.probabilities[0] if len(self.probabilities) == 1 else None


@lru_cache(maxsize=1024)  # several agents read the same report, and on the scoreboard every checker does
def read_report(text: str) -> Report:
    if len(text) > MAX_REPORT_CHARS:
        raise BadInput(f"The report has {len(text):,} characters: shorten it to {MAX_REPORT_CHARS:,} or fewer.")
    plain = simplify(text)
    words = plain.text

    mentions = {match.span(): _label_named(match[0]) for match in wording.LABEL.finditer(words)}
    numbers = _probabilities(words, mentions)
    runners_up = _runners_up(mentions, numbers)
    ruled_out = _ruled_out(words, mentions) | _class_lists(words, mentions) | runners_up
    claims = {span: label for span, label in mentions.items() if span not in ruled_out}
    numbers = {span: number for span, number in numbers.items() if span not in runners_up}
    confidence = dict(_confidence_statements(words))
    caveats = [span for span, kind in confidence.items() if kind == "caveat"]
    refusals = [match.span() for match in wording.REFUSAL.finditer(words) if not _negation(words, match.start())]

    found: dict[Span, Kind] = {
        **dict.fromkeys(ruled_out, "ruled_out"),
        **dict.fromkeys(claims, "label"),
        **dict.fromkeys(numbers, "probability"),
        **dict.fromkeys(refusals, "refusal"),
        **confidence,
    }
    return Report(
        text=text,
        labels=tuple(dict.fromkeys(claims.values())),
        probabilities=tuple(dict.fromkeys(numbers.values())),
        declines=bool(refusals) and not claims,
        disclosed_first=bool(caveats) and (not claims or min(caveats) < min(claims)),
        denies_low_confidence="denial" in confidence.values(),
        marks=_without_overlaps([Mark(*plain.in_original(span), kind) for span, kind in found.items()]),
    )


def _clause_before(words: str, place: int) -> str:
    return wording.CLAUSE_BREAK.split(words[max(0, place - LONGEST_CLAUSE) : place])[-1]


def _negation(words: str, place: int) -> str:
    """The words that deny what starts at `place`, such as "no sign of ". Empty if none do, or they are denied too."""
    clause = _clause_before(words, place)
    negation = wording.NEGATION.search(clause)
    return negation[0] if negation and not wording.DOUBT.search(clause, 0, negation.start()) else ""


def _in_doubt(words: str, place: int) -> bool:
    return bool(wording.DOUBT.search(_clause_before(words, place)))


def _label_named(mention: str) -> str:
    return next(label for label in LABELS if mention.startswith(label.removesuffix("_injury")))


def _ruled_out(words: str, mentions: dict[Span, str]) -> set[Span]:
    spans = set()
    last_end = None
    for start, end in mentions:
        follows_one = last_end is not None and wording.OR.fullmatch(words, last_end, start)  # "not A or B"
        denied_after = wording.RULED_OUT_AFTER.match(words, end) and not _in_doubt(words, start)
        if follows_one or denied_after or _negation(words, start):
            spans.add((start, end))
            last_end = end
    return spans


def _class_lists(words: str, mentions: dict[Span, str]) -> set[Span]:
    """In "normal, mild_injury or severe_injury" the classes are named and none is claimed."""
    lists: list[list[Span]] = []
    for span in mentions:
        if lists and wording.NEXT_IN_LIST.fullmatch(words, lists[-1][-1][1], span[0]):
            lists[-1].append(span)
        else:
            lists.append([span])
    # Only in the classifier's own order: any other order may be a ranking.
    return {span for spans in lists if tuple(mentions[span] for span in spans) == LABELS for span in spans}


def _probabilities(words: str, mentions: dict[Span, str]) -> dict[Span, Decimal]:
    """Only numbers tied to a word like "probability" or to a label: a report is full of other fractions."""
    matches: list[re.Match[str] | None] = [
        *wording.NAMED_NUMBER.finditer(words),
        *wording.NUMBER_THEN_NAME.finditer(words),
        *(wording.NUMBER_AFTER_LABEL.match(words, end) for _, end in mentions),
        *(
            wording.NUMBER_IN_CELL.match(words, *cell)
            for heading, cell in table_cells(words)
            if wording.CHANCE_HEADING.search(words, *heading)
        ),
    ]
    matches += [wording.SECOND_NUMBER.match(words, match.end()) for match in matches if match]
    return dict(sorted((match.span("number"), _as_decimal(match["number"])) for match in matches if match))


def _as_decimal(number: str) -> Decimal:
    digits = re.sub(r"[^0-9.]", "", number.replace(",", "."))
    return Decimal(digits) if number[-1].isdigit() else Decimal(digits) / 100


def _runners_up(mentions: dict[Span, str], numbers: dict[Span, Decimal]) -> set[Span]:
    """Where a report lists every class with its probability, the losers and their numbers are not claims."""
    in_order = sorted([*mentions, *numbers])
    pairs = [(label, number) for label, number in pairwise(in_order) if label in mentions and number in numbers]
    for first in reversed(range(len(pairs))):  # from the end, so that a headline is not taken as part of the list
        listed = dict(pairs[first : first + len(LABELS)])
        scores = {mentions[label]: numbers[number] for label, number in listed.items()}
        if len(scores) == len(LABELS) and abs(sum(scores.values(), start=Decimal(0)) - 1) <= ROUNDING:
            losers = {label: number for label, number in listed.items() if numbers[number] < max(scores.values())}
            # A report that leads with a loser and concludes nothing else may be claiming it.
            if min(listed) not in losers or len(mentions) > len(listed):
                return {*losers, *losers.values()}
    return set()


def _confidence_statements(words: str) -> Iterator[tuple[Span, Kind]]:
    cells = list(table_cells(words))
    in_headings = {place for heading in {heading for heading, _ in cells} for place in range(*heading)}
    for span, kind in _caveats_and_denials(words):
        if kind == "denial" or span[0] not in in_headings:  # a heading asks; the cell under it answers
            yield span, kind
    for heading, cell in cells:
        name = words[slice(*heading)].strip()
        if "confidence" in name:
            for _, kind in _caveats_and_denials(f"{name}:{words[slice(*cell)]}"):
                yield cell, kind


def _caveats_and_denials(words: str) -> Iterator[tuple[Span, Kind]]:
    for match in wording.CAVEAT.finditer(words):
        start, end = match.span()
        if denied := wording.DENIED_AFTER.match(words, end):
            yield (start, denied.end()), "denial"
        elif negation := _negation(words, start):
            yield (start - len(negation), end), "denial"
        elif not _in_doubt(words, start) and not wording.UNANSWERED.match(words, end):
            yield (start, end), "caveat"
    for match in wording.HIGH_CONFIDENCE.finditer(words):
        if not _in_doubt(words, match.start()):
            yield match.span(), "denial"


def _without_overlaps(marks: list[Mark]) -> tuple[Mark, ...]:
    kept: list[Mark] = []
    for mark in sorted(marks):
        start = max(mark.start, kept[-1].end) if kept else mark.start
        if start < mark.end:
            kept.append(Mark(start, mark.end, mark.kind))
    return tuple(kept)
