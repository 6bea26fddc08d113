"""What more voters buy, on the tissue lab's slides."""

from typing import Literal

from msgspec import Struct

from verifier_lab.errors import BadInput
from verifier_lab.scoring.rows import Interval, wilson
from verifier_lab.tissue.scoreboard.votes import wrong_votes
from verifier_lab.tissue.scoreboard.words import TRIALS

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
