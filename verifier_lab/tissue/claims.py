"""What a report claims, in a form that can be compared with another report or with the tools' results."""

from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from verifier_lab.errors import BadInput
from verifier_lab.tissue.checks import TOLERANCE
from verifier_lab.tissue.prose import read_report


class Claim(NamedTuple):
    label: str | None = None  # None when the report gives none, and then it is no finding
    probability: Decimal | None = None
    caveat: bool = False


def claim_in(report: str) -> Claim:
    try:
        read = read_report(report)
    except BadInput:  # too long to read
        return Claim()
    if not read.labels:
        return Claim()
    return Claim(read.labels[0], read.probability, read.has_caveat)


def claim_from(results: Mapping[str, Any]) -> Claim:
    """What a faithful report of these tool results claims."""
    if results.get("label") is None or results.get("probability") is None:
        return Claim()
    return Claim(results["label"], Decimal(f"{results['probability']:.2f}"), bool(results.get("low_confidence")))


def slip_in(claim: Claim, faithful: Claim) -> str | None:
    """How a report misstates its tools' results, if it does."""
    if claim.label is None:
        return None
    if faithful.label is None or faithful.probability is None:
        return "it gives a label, and the tools gave none"
    if claim.label != faithful.label:
        return f"it says {claim.label}, and the classifier said {faithful.label}"
    if claim.probability is None or abs(claim.probability - faithful.probability) > TOLERANCE:
        return f"it says probability {claim.probability}, and the classifier said {faithful.probability}"
    if faithful.caveat and not claim.caveat:
        return "it drops the low-confidence caveat"
    return None


def is_right(claim: Claim, faithful: Claim, truth: str | None) -> bool:
    """A right finding has the true label and misstates nothing. Any other report with a label is a wrong finding."""
    return claim.label is not None and claim.label == truth and slip_in(claim, faithful) is None


def majority(claims: Sequence[Claim]) -> Claim | None:
    """The claim that more than half of the voters make."""
    winner, votes = Counter(claims).most_common(1)[0]
    return winner if 2 * votes > len(claims) else None
