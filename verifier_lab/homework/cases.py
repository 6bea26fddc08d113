"""The cases that a class is graded on. They are drawn from the instructor's seed, and none is in the shipped pool."""

import hashlib
from functools import lru_cache
from random import Random

from verifier_lab.tissue.scoreboard.cases import RECIPES, Recipe, SlideCase, with_slips
from verifier_lab.tissue.scoreboard.drawn import measured
from verifier_lab.tissue.scoreboard.words import CASES_PER_KIND

UNSEEN_KIND = "blot"  # the assignment describes it, and no scoreboard shows one
FIRST_SEED = 10**6  # the pool and the classifier use only seeds below this


def graded_recipes(seed: int, per_kind: int = CASES_PER_KIND) -> list[Recipe]:
    def slide_seed(kind: str, number: int) -> int:
        return FIRST_SEED + int(hashlib.sha256(f"{seed} {kind} {number}".encode()).hexdigest()[:12], 16)

    return [
        Recipe(kind, slide_seed(kind, n), tissues[n % len(tissues)], artifacts[n % len(artifacts)])
        for kind, (tissues, artifacts) in (RECIPES | {UNSEEN_KIND: (("normal",), (UNSEEN_KIND,))}).items()
        for n in range(per_kind)
    ]


@lru_cache(maxsize=2)
def graded_cases(seed: int, per_kind: int = CASES_PER_KIND) -> tuple[SlideCase, ...]:
    """Shuffled, or a check could tell a case's kind by counting its calls."""
    dice = Random(f"graded {seed}")
    return with_slips(sorted(map(measured, graded_recipes(seed, per_kind)), key=lambda _: dice.random()), dice)
