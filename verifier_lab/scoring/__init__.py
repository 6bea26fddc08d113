"""The scoreboard: ways of checking an analyst, run on hundreds of slides whose truth is known."""

from verifier_lab.scoring.assumptions import ASSUMPTIONS, SCRIPTED_NOTICE
from verifier_lab.scoring.attempts import Attempt, Series, attempts_frame
from verifier_lab.scoring.cases import DEFAULT_SEED, KINDS
from verifier_lab.scoring.checkers import CHECKERS, EXAMPLE, SCENARIO, checker_names, panel
from verifier_lab.scoring.measured import measured_table
from verifier_lab.scoring.model_score import ModelScore
from verifier_lab.scoring.rows import Row, to_csv, to_dataframe, totals
from verifier_lab.scoring.scoreboard import example, score
from verifier_lab.scoring.slips import SLIP_RATE
from verifier_lab.scoring.summary import summarize
from verifier_lab.scoring.voters import VoterRow, error_by_voters

__all__ = [
    "ASSUMPTIONS",
    "CHECKERS",
    "DEFAULT_SEED",
    "EXAMPLE",
    "KINDS",
    "SCENARIO",
    "SCRIPTED_NOTICE",
    "SLIP_RATE",
    "Attempt",
    "ModelScore",
    "Row",
    "Series",
    "VoterRow",
    "attempts_frame",
    "checker_names",
    "error_by_voters",
    "example",
    "measured_table",
    "panel",
    "score",
    "summarize",
    "to_csv",
    "to_dataframe",
    "totals",
]
