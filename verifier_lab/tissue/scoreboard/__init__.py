"""The tissue lab's scoreboard: ways of checking an analyst, on hundreds of slides whose truth is known."""

from verifier_lab.tissue.scoreboard.assumptions import ASSUMPTIONS
from verifier_lab.tissue.scoreboard.cases import KINDS
from verifier_lab.tissue.scoreboard.checkers import CHECKERS, EXAMPLE, SCENARIO, checker_names, panel
from verifier_lab.tissue.scoreboard.scores import example, score
from verifier_lab.tissue.scoreboard.slips import SLIP_RATE
from verifier_lab.tissue.scoreboard.summary import summarize
from verifier_lab.tissue.scoreboard.voters import VoterRow, error_by_voters

__all__ = [
    "ASSUMPTIONS",
    "CHECKERS",
    "EXAMPLE",
    "KINDS",
    "SCENARIO",
    "SLIP_RATE",
    "VoterRow",
    "checker_names",
    "error_by_voters",
    "example",
    "panel",
    "score",
    "summarize",
]
