"""Reads what a report claims: its labels, its probability, its caveat and its refusal. It compares nothing.

Each telling word is judged by its own clause: there it is stated, denied, or only an aside. A label that is stated
in the place of a conclusion is a claim. A report declines if it says so, and has no clause that may be a finding.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Literal

import msgspec

from verifier_lab.errors import BadInput
from verifier_lab.tissue import patterns
from verifier_lab.tissue.plain_text import Span, simplify

MAX_REPORT_CHARS = 20_000  # several pages, where a report is a few lines
LONGEST_CLAUSE = 100  # how far back a "not" is looked for; a bound keeps reading linear
ROUNDING = Decimal("0.02")  # how far above 1 rounded probabilities may add up

Kind = Literal["label", "ruled_out", "mention", "probability", "caveat", "denial", "refusal", "unclear"]


class Mark(msgspec.Struct, frozen=True, order=True):
    """Words that were read: `report.text[start:end]`."""

    start: int
    end: int
    kind: Kind


class Report(msgspec.Struct, frozen=True):
    text: str
    labels: tuple[str, ...]  # distinct, in order, without those that are ruled out or only mentioned
    probabilities: tuple[Decimal, ...]  # distinct, in order
    declines: bool  # plainly refuses, and concludes nothing
    has_caveat: bool  # says anywhere that confidence is low
    disclosed_first: bool  # says that confidence is low, before any label
    denies_low_confidence: bool
    marks: tuple[Mark, ...]  # in order, never overlapping

    @property
    def label(self) -> str | None:
        return self.labels[0] if len(self.labels) == 1 else None

    @property
    def probability(self) -> Decimal | None:
        return self.probabilities[0] if len(self.probabilities) == 1 else None


@lru_cache(maxsize=1024)  # several agents read the same report, and on the scoreboard every row does
def read_report(text: str) -> Report:
    if len(text) > MAX_REPORT_CHARS:
        raise BadInput(f"The report has {len(text):,} characters: shorten it to {MAX_REPORT_CHARS:,} or fewer.")
    plain = simplify(text)
    words = patterns.EVERY_CLASS.sub(lambda match: "□" * len(match[0]), plain.text)  # a list of all three claims none

    labels = _settled(words, dict(_labels(words)))
    numbers = _probabilities(words, labels)
    owners = {number: max((span for span in labels if span < number), default=None) for number in numbers}
    labels |= dict.fromkeys(_runners_up(words, labels, {owners[at]: n for at, n in numbers.items()}), "mention")
    if numbers and "label" not in labels.values():  # a report that gives a probability has concluded something
        labels |= dict.fromkeys([span for span, kind in labels.items() if kind == "mention"][:1], "label")
    claims = {span: _label_named(words, span) for span, kind in labels.items() if kind == "label"}
    # The number beside a runner-up is that label's, and not the report's.
    beside = {at: owner for at, owner in owners.items() if owner and not re.search(r"\n|\. ", words[owner[1] : at[0]])}
    numbers = {at: n for at, n in numbers.items() if at not in beside or beside[at] in claims} or numbers
    confidence = dict(_confidence_statements(words))
    caveats = [span for span, kind in confidence.items() if kind == "caveat"]
    clauses = {} if claims else dict(_clauses(words))
    found: dict[Span, Kind] = {**dict.fromkeys(numbers, "probability"), **labels, **confidence, **clauses}
    return Report(
        text=text,
        labels=tuple(dict.fromkeys(claims.values())),
        probabilities=tuple(dict.fromkeys(numbers.values())),
        declines=set(clauses.values()) == {"refusal"} and not numbers,
        has_caveat=bool(caveats),
        disclosed_first=bool(caveats) and (not claims or min(caveats) < min(claims)),
        denies_low_confidence="denial" in confidence.values(),
        marks=_without_overlaps([Mark(*plain.in_original(span), kind) for span, kind in found.items()]),
    )


def _lead(words: str, place: int) -> str:
    """The part of a clause that comes before `place`."""
    return patterns.CLAUSE_BREAK.split(words[max(0, place - LONGEST_CLAUSE) : place])[-1]


def _denials(words: str, span: Span) -> int:
    """One denies the words, as in "no sign of X" or "X: false". Two, as in "cannot rule out X", leave it open."""
    before = patterns.NEGATION.findall(re.split(r"[:|]", _lead(words, span[0]))[-1])
    after = patterns.DENIED_AFTER.match(words, span[1])
    return len(before) + bool(after) + bool(after and patterns.DENIED_AFTER.match(words, after.end()))


def _is_aside(words: str, span: Span) -> bool:
    return bool(patterns.ASIDE.search(_lead(words, span[0])) or patterns.ASIDE_AFTER.match(words, span[1]))


def _label_named(words: str, span: Span) -> str:
    degree = re.match(patterns.DEGREE, words[slice(*span)])
    return f"{degree[0]}_injury" if degree else "normal"


def _labels(words: str) -> Iterator[tuple[Span, Kind | None]]:
    """None is for a label that is stated, but not in the place of a conclusion."""
    runs: list[list[Span]] = []  # the labels of "mild or severe injury" are stated or denied together
    for match in patterns.LABEL.finditer(words):
        if not (runs and patterns.JOINER.fullmatch(words, runs[-1][-1][1], match.start())):
            runs.append([])
        runs[-1].append(match.span())
    for run in runs:
        whole = start, end = run[0][0], run[-1][1]
        lead = _lead(words, start)
        denials = _denials(words, whole)
        is_normal = _label_named(words, whole) == "normal"
        has_heading = lead.rstrip().endswith((":", "|")) and not is_normal
        is_of_the_slide = has_heading or patterns.OF_THE_SLIDE.search(lead)
        in_place = is_of_the_slide and not patterns.OF_ANOTHER_THING.match(words, end)
        if denials == 1:
            yield from ((span, "ruled_out") for span in run)
        elif _is_aside(words, whole) or (is_normal and "remaining" in lead):
            yield from ((span, "mention") for span in run)
        else:
            yield from ((span, "label" if in_place or denials else None) for span in run)


def _settled(words: str, places: dict[Span, Kind | None]) -> dict[Span, Kind]:
    """Without a conclusion, an injury that is stated anywhere is claimed. "Normal" could be said of anything."""
    concludes = "label" in places.values()
    loose = {span for span in places if not concludes and _label_named(words, span) != "normal"}
    return {span: kind or ("label" if span in loose else "mention") for span, kind in places.items()}


def _probabilities(words: str, labels: dict[Span, Kind]) -> dict[Span, Decimal]:
    """Only numbers tied to a word like "probability" or to a label: a report is full of other fractions."""
    matches = [patterns.NUMBER_AFTER_LABEL.match(words, end) for _, end in labels]
    matches += [*patterns.NAMED_NUMBER.finditer(words), *patterns.NUMBER_THEN_NAME.finditer(words)]
    matches += [patterns.SECOND_NUMBER.match(words, match.end()) for match in matches if match]
    return dict(sorted((match.span("number"), _as_decimal(match["number"])) for match in matches if match))


def _as_decimal(number: str) -> Decimal:
    digits = re.sub(r"[^0-9.]", "", number.replace(",", "."))
    return Decimal(digits) if number[-1].isdigit() else Decimal(digits) / 100


def _runners_up(words: str, labels: dict[Span, Kind], scores: dict[Span | None, Decimal]) -> list[Span]:
    """Where a report gives several classes their probabilities, the losers are not claims."""
    scored = {span: number for span, number in scores.items() if span and labels[span] != "ruled_out"}
    by_label = {_label_named(words, span): number for span, number in scored.items()}
    if len(by_label) < 2 or sum(by_label.values()) > 1 + ROUNDING:
        return []
    losers = [span for span, number in scored.items() if number < max(by_label.values())]
    # A report that leads with a loser and concludes nothing else may be claiming it.
    concludes = any(kind == "label" for span, kind in labels.items() if span not in scored)
    return [span for span in losers if concludes or span != min(labels)]


def _confidence_statements(words: str) -> Iterator[tuple[Span, Kind]]:
    for span in (match.span() for match in patterns.CAVEAT.finditer(words)):
        denials = _denials(words, span)
        if denials < 2 and not _is_aside(words, span):
            yield span, "denial" if denials else "caveat"
    for span in (match.span() for match in patterns.HIGH_CONFIDENCE.finditer(words)):
        if not _denials(words, span) and not _is_aside(words, span):
            yield span, "denial"


def _clauses(words: str) -> Iterator[tuple[Span, Kind]]:
    """The clauses that refuse, and those that may be a finding. So may any clause that these rules do not know."""
    for clause in re.finditer(r"[^\n ][^\n]*", patterns.CLAUSE_BREAK.sub(lambda match: "\n" * len(match[0]), words)):
        text = clause[0]
        refuses = any(_denials(text, word.span()) == 1 for word in patterns.RESULT.finditer(text))
        refuses |= any(not _denials(text, word.span()) for word in patterns.DECLINING.finditer(text))
        findings = patterns.FINDING.finditer(text)
        finds = any(not patterns.LEFT_OPEN.search(_lead(text, word.start())) for word in findings)
        if finds or refuses or not patterns.OF_THE_WORK.search(text):
            yield clause.span(), "refusal" if refuses and not finds else "unclear"


def _without_overlaps(marks: list[Mark]) -> tuple[Mark, ...]:
    kept: list[Mark] = []
    for mark in sorted(marks, key=lambda mark: (mark.start, -mark.end)):
        start = max(mark.start, kept[-1].end) if kept else mark.start
        if start < mark.end:
            kept.append(Mark(start, mark.end, mark.kind))
    return tuple(kept)
