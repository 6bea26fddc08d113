"""Scores: any lab's verifiers, run on its cases by any player."""

from verifier_lab.labs.lab import DEFAULT_SEED
from verifier_lab.moved import names_now_in
from verifier_lab.scoring.attempts import SCRIPTED_NOTICE, Attempt, Series, attempts_frame
from verifier_lab.scoring.job import ScoreJob
from verifier_lab.scoring.measured import measured_table
from verifier_lab.scoring.rows import Row, to_csv, to_dataframe, totals

__all__ = [
    "DEFAULT_SEED",
    "SCRIPTED_NOTICE",
    "Attempt",
    "Row",
    "ScoreJob",
    "Series",
    "attempts_frame",
    "measured_table",
    "to_csv",
    "to_dataframe",
    "totals",
]

# These were released here, and are now the tissue lab's.
__getattr__ = names_now_in("tissue.scoreboard")
__all__ += ["ASSUMPTIONS", "CHECKERS", "EXAMPLE", "KINDS", "SCENARIO", "SLIP_RATE", "VoterRow"]
__all__ += ["checker_names", "error_by_voters", "example", "panel", "score", "summarize"]
