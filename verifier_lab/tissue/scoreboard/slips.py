"""How a scripted analyst slips."""

from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple, TypeVar

from verifier_lab.tissue.names import LABELS
from verifier_lab.tissue.policies import write_report
from verifier_lab.tissue.scoreboard.words import MISCOPIED_BY, SELF_CHECK_NOTICES

Results = dict[str, Any]  # an analyst's settings and the fields of its tool results
Option = TypeVar("Option")


class Slip(NamedTuple):
    """Dice that are thrown before a run, so that every row meets the same slip and no policy needs a state."""

    sort: float
    variant: float
    noticed: bool  # by the analyst itself, if it is told to check its work

    def among(self, sorts: Sequence[Sequence[Option]]) -> Option:
        variants = sorts[int(self.sort * len(sorts))]
        return variants[int(self.variant * len(variants))]


def draw_slip(dice: Random, rate: float) -> Slip | None:
    # Always four throws, so that changing the rate changes only whether a slip happens.
    happens, sort, variant, noticed = dice.random(), dice.random(), dice.random(), dice.random()
    return Slip(sort, variant, noticed < SELF_CHECK_NOTICES) if happens < rate else None


def misreadings(results: Results) -> list[list[Results]]:
    """Every way of getting these results wrong, grouped by sort of slip."""
    if "label" not in results:  # the slide is unusable, and its damage fraction of 0 looks like good news
        return [[results | {"label": "normal", "low_confidence": False}]]
    miscopied = (round(results["probability"] + error, 2) for error in MISCOPIED_BY)
    sorts = [
        [results | {"label": label} for label in LABELS if label != results["label"]],
        [results | {"probability": probability} for probability in miscopied if 0 < probability <= 1],
    ]
    if results["low_confidence"]:
        sorts.append([results | {"low_confidence": False}])
    return sorts


def report_with(slip: Slip | None, results: Results) -> str:
    read = slip.among(misreadings(results)) if slip else results
    if "label" in read and "probability" not in read:
        return "{label}.\nDamage fraction {damage_fraction}.\nmeasurement_file: {measurement_file}".format(**read)
    return write_report(read)
