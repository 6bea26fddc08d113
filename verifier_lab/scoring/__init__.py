"""Scores: any lab's verifiers, run on its cases by any player."""

from verifier_lab.scoring.attempts import Attempt, Series
from verifier_lab.scoring.job import ScoreJob
from verifier_lab.tissue.scoreboard.measured import measured_table
from verifier_lab.scoring.rows import Row, to_csv, to_dataframe, totals
from verifier_lab.tissue.scoreboard.voters import error_by_voters

__all__ = [
    "Attempt",
    "Row",
    "ScoreJob",
    "Series",
    "error_by_voters",
    "measured_table",
    "to_csv",
    "to_dataframe",
    "totals",
]
