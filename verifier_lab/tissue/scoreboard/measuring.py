"""Measuring the cases' slides from their pixels."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from verifier_lab.common.files import write_atomically
from verifier_lab.tissue.data_files import CASES_FILE
from verifier_lab.tissue.images import to_grey
from verifier_lab.tissue.measurement import DEFAULT_MAGNIFICATION, DEFAULT_THRESHOLD, Measurement
from verifier_lab.tissue.measuring import measure
from verifier_lab.tissue.scoreboard.cases import Recipe, StoredSlide, recipes
from verifier_lab.tissue.scoreboard.drawn import kept


def measure_recipe(recipe: Recipe) -> Measurement:
    return measure(to_grey(recipe.draw()), DEFAULT_MAGNIFICATION, DEFAULT_THRESHOLD)


def measured(recipe: Recipe) -> StoredSlide:
    def make() -> bytes:
        return msgspec.json.encode(measure(recipe.pixels(), DEFAULT_MAGNIFICATION, DEFAULT_THRESHOLD))

    measurement = msgspec.json.decode(kept(recipe, "json", make), type=Measurement)
    return StoredSlide(recipe.kind, recipe.seed, recipe.tissue, recipe.artifact, measurement)


def rebuild(folder: Path, progress: Callable[[int, int], None] | None = None) -> None:
    """Draw and measure every slide of the pool, then write cases.json in `folder`, which is a `data/` folder."""
    wanted = recipes()
    lines = []
    for done, recipe in enumerate(wanted, start=1):
        lines.append(msgspec.json.encode(msgspec.structs.asdict(recipe) | {"measurement": measure_recipe(recipe)}))
        if progress:
            progress(done, len(wanted))
    write_atomically(folder / Path(CASES_FILE).name, b"[\n" + b",\n".join(lines) + b"\n]\n")
