"""Drawing many slides on every core, with the progress shown."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from verifier_lab.common.parallel import in_parallel
from verifier_lab.tissue.extra_checks import may_read_pixels
from verifier_lab.tissue.scoreboard.cases import Recipe, draw_cases
from verifier_lab.tissue.scoreboard.drawn import is_drawn, measured


def draw_ahead(recipes: Sequence[Recipe]) -> None:
    missing = [recipe for recipe in recipes if not is_drawn(recipe)]
    for done, _ in enumerate(in_parallel(measured, missing), start=1):
        if sys.stderr.isatty() or done % 40 == 1 or done == len(missing):
            line = f"Drawing slides, which are kept for next time: {done} of {len(missing)}"
            is_overwritten = sys.stderr.isatty() and done < len(missing)
            click.echo(line + ("\r" if is_overwritten else "\n"), err=True, nl=False)


def draw_for_checks(check_files: Iterable[Path | None], seed: int) -> None:
    if may_read_pixels(check_files):
        draw_ahead([case.slide for case in draw_cases(seed)])
