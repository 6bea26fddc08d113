"""The backfill lesson: a worker says "all green", and two partitions are stale. Where should the check live?"""

from verifier_lab.backfill.chooser import QUESTIONS, Choice, choose_placement
from verifier_lab.backfill.gate import Retry, backfill_complete
from verifier_lab.backfill.options import ASSUMPTIONS, FAULTS, PLACEMENTS

__all__ = [
    "ASSUMPTIONS",
    "FAULTS",
    "PLACEMENTS",
    "QUESTIONS",
    "Choice",
    "Retry",
    "backfill_complete",
    "choose_placement",
]
