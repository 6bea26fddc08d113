"""Scores: any lab's verifiers, run on its cases by any player."""

from verifier_lab.common.exports import exported_from
from verifier_lab.scoring.attempts import Attempt, Series
from verifier_lab.scoring.job import ScoreJob
from verifier_lab.scoring.rows import Row, to_csv, to_dataframe, totals

__all__ = ["Attempt", "Row", "ScoreJob", "Series", "to_csv", "to_dataframe", "totals"]

# It is the tissue lab's own, and the manual shows it here.
__getattr__ = exported_from({"verifier_lab.tissue.scoreboard.voters": "error_by_voters"})
