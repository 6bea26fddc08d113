"""The scoreboard: each verifier against each kind of case."""

from verifier_lab.labs import course_lab
from verifier_lab.labs.lab import DEFAULT_SEED
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.scoring import ScoreJob
from verifier_lab.ui.score_grid import show_grid


def show() -> None:
    show_scores(list(course_lab().stock_verifiers().values()), DEFAULT_SEED)


def first_figures() -> None:
    ScoreJob(list(course_lab().versions.shipped().values())).finish()


def show_scores(verifiers: list[Verifier], seed: int) -> None:
    lab = course_lab()
    rows = ScoreJob(verifiers, seed=seed).finish().rows()
    show_grid(rows, lab.kinds(), lab.wording.kind_titles, lab.wording.verifier_titles)
