"""Drawing many slides on every core, with the progress shown."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from verifier_lab.common.parallel import in_parallel
from verifier_lab.tissue.extra_checks import may_read_pixels
from verifier_lab.tissue.scoreboard.cases import Recipe, draw_cases
from verifier_lab.tissue.scoreboard.drawn import is_drawn
from verifier_lab.tissue.scoreboard.measuring import measured


def draw_ahead(recipes: Sequence[Recipe]) -> None:
    missing = [recipe for recipe in recipes if not is_drawn(recipe)]
    if not missing:
        return
    label = "Drawing slides, which are kept for next time"
    with click.progressbar(length=len(missing), label=label, file=sys.stderr, show_pos=True) as bar:
        for _ in in_parallel(measured, missing):
            bar.update(1)


def draw_for_checks(check_files: Iterable[Path | None], seed: int) -> None:
    if may_read_pixels(check_files):
        draw_ahead([case.slide for case in draw_cases(seed)])
