"""A student's checker against v2, and the cases that it gets wrong."""

import io
from typing import NamedTuple

from verifier_lab.labs.judging import ENDINGS, Ending
from verifier_lab.scoring.rows import totals
from verifier_lab.tissue.images import read_image
from verifier_lab.tissue.scoreboard.cases import KIND_TITLES, SlideCase
from verifier_lab.tissue.scoreboard.checkers import Checker, built_in
from verifier_lab.tissue.scoreboard.drawn import image_of
from verifier_lab.tissue.scoreboard.scores import judged_cases, score_checker

ERRORS: tuple[Ending, ...] = ("wrong_recorded", "right_rejected")


class Mistake(NamedTuple):
    case: SlideCase
    ending: Ending

    def picture(self, form: str) -> bytes:
        """In grey, as a check sees it."""
        read_image(image_of(self.case.slide), self.case.slide.path).save(file := io.BytesIO(), form)
        return file.getvalue()

    def __str__(self) -> str:
        slide = self.case.slide
        truth = (slide.truth.label or "no tissue").replace("_", " ")
        return f"{KIND_TITLES[slide.kind]}, truly {truth}. {ENDINGS[self.ending][0].format('finding')}"


def mistakes(checker: Checker, seed: int) -> list[Mistake]:
    judged = judged_cases(checker, seed)
    return [Mistake(case, ending) for ending in ERRORS for case, judgement in judged if judgement.ending == ending]


def against_v2(checker: Checker, seed: int) -> str:
    (own,), (v2,) = (totals(score_checker(each, seed)) for each in (checker, built_in("v2")))
    wrong = f"{own.wrong_recorded} wrong findings (v2: {v2.wrong_recorded})"
    return f"{checker.name} records {wrong} and rejects {own.right_rejected} right ones (v2: {v2.right_rejected})."
