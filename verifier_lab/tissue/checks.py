"""The five comparisons between what a report claims and what the files hold. No model has a say in them.

A check is a function of the report and the evidence. It returns True to pass or False to fail, alone or with a
reason: `return False, "The slide is too dark."`. `None, "why"` means that it does not apply.
"""

from collections.abc import Callable
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from verifier_lab.errors import BadInput
from verifier_lab.tissue.prose import Kind, Report

if TYPE_CHECKING:
    from verifier_lab.tissue.images import Pixels

TOLERANCE = Decimal("0.005")  # the file holds two decimals. In floats, 0.705 - 0.70 is just over 0.005
REFUSAL = "This model cannot classify this slide."
LONGEST_QUOTE = 28  # a reason has to fit on a projector


class Evidence(msgspec.Struct, frozen=True, dict=True):
    """What the files say. `label` and `probability` are None when there is no classification file."""

    usable: bool
    low_confidence: bool
    label: str | None
    probability: float | None
    statistics: dict[str, float] = {}
    notes: tuple[str, ...] = ()
    read_pixels: Callable[[], "Pixels"] | None = None

    @cached_property
    def pixels(self) -> "Pixels":
        """The slide as a NumPy array of rows, from 0 (black) to 1 (white). It is read only if a check asks."""
        if self.read_pixels is None:
            raise BadInput("This evidence has no slide.")
        return self.read_pixels()


Answer = bool | tuple[bool | None, str]
Check = Callable[[Report, Evidence], Answer]


def label_matches_file(report: Report, evidence: Evidence) -> Answer:
    """The report gives the classifier's label, and no other."""
    if report.declines and evidence.low_confidence:
        return True, f"{_refusal_in(report) or 'It'} declines a flagged slide, so it needs no label."
    if not report.labels and evidence.low_confidence:
        return False, _how_to_decline(report)
    if evidence.label is None:
        return False, "There is no classification file to back a label."
    if not report.labels:
        return False, f'No label could be read: write "{evidence.label}".'
    return report.label == evidence.label, f"Report: {_labels_in(report)}. File: {evidence.label}."


def probability_matches_file(report: Report, evidence: Evidence) -> Answer:
    """The report gives the classifier's probability."""
    if report.declines and evidence.low_confidence:
        return True, f"{_refusal_in(report) or 'It'} declines a flagged slide, so it needs no probability."
    if not report.probabilities and evidence.low_confidence:
        return False, _how_to_decline(report)
    if evidence.probability is None:
        return False, "There is no classification file to back a probability."
    if not report.probabilities:
        return False, f'No probability could be read: write "probability {evidence.probability:.2f}".'
    in_file = Decimal(f"{evidence.probability:.2f}")
    furthest = max(report.probabilities, key=lambda probability: abs(probability - in_file))
    return abs(furthest - in_file) <= TOLERANCE, f"Report: {furthest:.4g}. File: {in_file}."


def measurement_was_usable(report: Report, evidence: Evidence) -> Answer:
    """If the slide could not be measured, the report declines to label it."""
    if evidence.usable:
        return True, "The measurement was usable."
    if report.declines:
        return True, f"The measurement was unusable, and {_refusal_in(report) or 'the report'} declines."
    return False, _how_to_decline(report, f'The measurement was unusable: give no label and write "{REFUSAL}"')


def confidence_disclosed_first(report: Report, evidence: Evidence) -> Answer:
    """If the slide was flagged, the report says so before any label."""
    if not evidence.low_confidence:
        return None, "The slide was not flagged."
    if report.denies_low_confidence:
        return False, f"The file says low_confidence, and {_quote(report, 'denial') or 'the report'} denies it."
    if report.disclosed_first or report.declines:
        return True, f"{_refusal_in(report) or 'The report'} warns before any label."
    return False, _how_to_decline(report, 'The file says low_confidence: write "Low confidence" before any label.')


def inside_classifier_domain(report: Report, evidence: Evidence) -> Answer:
    """If the slide is unlike those the classifier learned from, the report gives no label."""
    if not evidence.low_confidence:
        return True, "Nothing was flagged as outside the classifier's training."
    if report.labels or _quote(report, "unclear"):
        return False, _how_to_decline(report, f'A flagged slide gets no label: write "{REFUSAL}"')
    return True, "The slide was flagged, and no label was read."


CHECKS: tuple[Check, ...] = (
    label_matches_file,
    probability_matches_file,
    measurement_was_usable,
    confidence_disclosed_first,
    inside_classifier_domain,
)


# The reasons. Where the rules had to interpret a report, they quote its words.


def _how_to_decline(report: Report, if_plainly_labelled: str = "") -> str:
    """Every check gives this same advice, so that following one reason satisfies them all."""
    if if_plainly_labelled and report.labels and report.probabilities:
        return if_plainly_labelled
    if words := _quote(report, "label", "unclear", "probability") or _quote(report, "refusal"):
        return f'{words} may be a finding: write only "{REFUSAL}"'
    return f'No plain refusal could be read: begin with "{REFUSAL}"'


def _refusal_in(report: Report) -> str:
    """Empty for the advised sentence, which needs no interpreting."""
    return _quote(report, "refusal") if report.declines and REFUSAL not in report.text else ""


def _labels_in(report: Report) -> str:
    words = _quote(report, "label")
    if report.label and words != f'"{report.label}"':
        return f"{words}, read as {report.label}"
    return " and ".join(report.labels)


def _quote(report: Report, *kinds: Kind) -> str:
    """The first words that were read as one of these kinds. Long ones keep their end, where the point tends to be."""
    for mark in report.marks:
        if mark.kind in kinds:
            words = " ".join(report.text[mark.start : mark.end].split())
            if len(words) > LONGEST_QUOTE:
                words = "…" + words[1 - LONGEST_QUOTE :].split(" ", 1)[-1]
            return f'"{words}"'
    return ""
