"""What more voters buy, on the tissue lab's slides."""

from typing import Literal

from msgspec import Struct

from verifier_lab.errors import BadInput
from verifier_lab.scoring.rows import Interval, wilson
from verifier_lab.tissue.scoreboard.votes import wrong_votes
from verifier_lab.tissue.scoreboard.words import TRIALS

NOTICEABLE = 0.02  # a smaller change may be the dice

Cause = Literal["slips", "bias"]


class VoterRow(Struct, frozen=True):
    voters: int
    source: Cause
    error_rate: float  # the share of votes with a wrong majority, or with none
    interval: Interval


def error_by_voters(slip_rate: float) -> list[VoterRow]:
    if not 0 <= slip_rate <= 1:
        raise BadInput(f"The slip rate must be from 0 to 1, not {slip_rate}.")
    causes: tuple[Cause, ...] = ("slips", "bias")
    return [
        VoterRow(voters, cause, count / TRIALS, wilson(count, TRIALS))
        for cause in causes
        for voters, count in wrong_votes(cause, slip_rate).items()
    ]


def what_voters_do(rows: list[VoterRow]) -> str:
    """The two lines, in words."""
    sentences = []
    for source, slides in (("slips", "clean slides"), ("bias", "folds and pen marks")):
        one, *_, most = (row for row in rows if row.source == source)
        change = most.error_rate - one.error_rate
        effect = "do worse" if change > 0 else "do better"
        if abs(change) < NOTICEABLE:
            effect = "change nothing"
        sentences.append(f"On {slides}, more voters {effect}: {one.error_rate:.0%} to {most.error_rate:.0%} wrong.")
    return " ".join(sentences)
