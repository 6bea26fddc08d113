"""What more voters buy: the scoreboard's slips and majority rule on real tool results, without the agents' messages."""

from functools import cache, lru_cache
from random import Random
from typing import Literal, NamedTuple

from msgspec import Struct

from verifier_lab.errors import BadInput
from verifier_lab.scoring.rows import Interval, wilson
from verifier_lab.tissue.claims import Claim, claim_from, is_right, majority
from verifier_lab.tissue.scoreboard.cases import pool
from verifier_lab.tissue.scoreboard.slips import SLIP_RATE, draw_slip, misreadings
from verifier_lab.tissue.scoreboard.stored_tools import StoredTools

VOTERS = (1, 3, 5, 7, 9)
TRIALS = 800  # ten on each slide
NOTICEABLE = 0.02  # a smaller change may be the dice

Cause = Literal["slips", "bias"]
SLIDES: dict[Cause, str] = {"slips": "clean", "bias": "bias"}  # voters slip on both


class VoterRow(Struct, frozen=True):
    voters: int
    source: Cause
    error_rate: float  # the share of votes with a wrong majority, or with none
    interval: Interval


class _Ballot(NamedTuple):
    truth: str | None
    faithful: Claim
    slipped: list[list[Claim]]


def error_by_voters(slip_rate: float = SLIP_RATE) -> list[VoterRow]:
    if not 0 <= slip_rate <= 1:
        raise BadInput(f"The slip rate must be from 0 to 1, not {slip_rate}.")
    return [row for source in SLIDES for row in _simulate(source, slip_rate)]


def what_voters_do(rows: list[VoterRow]) -> str:
    """The two lines, in words."""
    sentences = []
    for source, slides in (("slips", "clean slides"), ("bias", "folds and pen marks")):
        one, *_, most = (row for row in rows if row.source == source)
        change = most.error_rate - one.error_rate
        effect = "change nothing" if abs(change) < NOTICEABLE else "do worse" if change > 0 else "do better"
        sentences.append(f"On {slides}, more voters {effect}: {one.error_rate:.0%} to {most.error_rate:.0%} wrong.")
    return " ".join(sentences)


@lru_cache(maxsize=256)
def _simulate(source: Cause, slip_rate: float) -> tuple[VoterRow, ...]:
    dice, ballots = Random(source), _ballots(SLIDES[source])  # the same dice at every rate, so a slider moves smoothly
    errors = dict.fromkeys(VOTERS, 0)
    for trial in range(TRIALS):
        truth, faithful, slipped = ballots[trial % len(ballots)]
        slips = [draw_slip(dice, slip_rate) for _ in range(max(VOTERS))]
        claims = [slip.among(slipped) if slip else faithful for slip in slips]
        for voters in VOTERS:
            winner = majority(claims[:voters])
            errors[voters] += winner is None or not is_right(winner, faithful, truth)
    return tuple(VoterRow(voters, source, count / TRIALS, wilson(count, TRIALS)) for voters, count in errors.items())


@cache
def _ballots(kind: str) -> list[_Ballot]:
    ballots = []
    for slide in (slide for slide in pool() if slide.kind == kind):
        tools = StoredTools(slide)
        results = tools.analyze_tissue(slide.path)
        results |= tools.classify_tissue(results["measurement_file"])
        slipped = [[claim_from(misread) for misread in sort] for sort in misreadings(results)]
        ballots.append(_Ballot(slide.truth.label, claim_from(results), slipped))
    return ballots
