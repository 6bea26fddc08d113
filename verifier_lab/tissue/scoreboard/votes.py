"""Simulated votes: the scoreboard's slips and majority rule on real tool results, without the agents' messages.

The error on clean slides cannot fall below the classifier's own, and it rises when most voters slip.
"""

from random import Random
from typing import NamedTuple

from verifier_lab.tissue.claims import Claim, claim_from, is_right, majority
from verifier_lab.tissue.classifier import load_model
from verifier_lab.tissue.data_files import cached_until_the_data_changes
from verifier_lab.tissue.scoreboard.cases import pool
from verifier_lab.tissue.scoreboard.slips import draw_slip, misreadings
from verifier_lab.tissue.scoreboard.stored_tools import StoredTools
from verifier_lab.tissue.scoreboard.words import TRIALS

VOTERS = (1, 3, 5, 7, 9)
SLIDES = {"slips": "clean", "bias": "bias"}  # the kind of case for each cause of error. Voters slip on both


class _Ballot(NamedTuple):
    truth: str | None
    faithful: Claim
    slipped: list[list[Claim]]


@cached_until_the_data_changes
def wrong_votes(source: str, slip_rate: float) -> dict[int, int]:
    """How many of `TRIALS` votes go wrong, by the number of voters."""
    ballots = _ballots(SLIDES[source])
    dice = Random(source)  # the same dice at every rate, so a slider moves smoothly
    errors = dict.fromkeys(VOTERS, 0)
    for trial in range(TRIALS):
        truth, faithful, slipped = ballots[trial % len(ballots)]
        slips = [draw_slip(dice, slip_rate) for _ in range(max(VOTERS))]
        claims = [slip.among(slipped) if slip else faithful for slip in slips]
        for voters in VOTERS:
            winner = majority(claims[:voters])
            errors[voters] += winner is None or not is_right(winner, faithful, truth)
    return errors


@cached_until_the_data_changes
def _ballots(kind: str) -> list[_Ballot]:
    ballots = []
    for slide in (slide for slide in pool() if slide.kind == kind):
        tools = StoredTools(slide, load_model())
        results = tools.analyze_tissue(slide.path)
        results |= tools.classify_tissue(results["measurement_file"])
        slipped = [[claim_from(misread) for misread in sort] for sort in misreadings(results)]
        ballots.append(_Ballot(slide.truth.label, claim_from(results), slipped))
    return ballots
