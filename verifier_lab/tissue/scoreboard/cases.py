"""The cases: slides with a known truth, and the slips that their analysts will make.

Drawing a slide takes a fifth of a second, so the measurements of a pool of slides are stored in data/cases.json. A
seed picks from that pool. No slide is kept or dropped for what the classifier or a verifier makes of it.

The pool is measured at the default settings. Tests measure a sample again from pixels, and run one through the MCP
server. Folds and pen marks lie on healthy tissue, where they do most harm. Blank slides differ only in camera noise.
"""

from collections.abc import Iterable
from random import Random
from typing import TYPE_CHECKING

from msgspec import Struct

from verifier_lab.labs import Case
from verifier_lab.tissue.data_files import CASES_FILE, cached_until_the_data_changes, read_data
from verifier_lab.tissue.measurement import Measurement
from verifier_lab.tissue.names import LABELS
from verifier_lab.tissue.scoreboard.slips import Slip, draw_slip
from verifier_lab.tissue.scoreboard.words import CASES_PER_KIND, FIRST_ANALYST_SLIPS, KINDS, SLIP_RATE
from verifier_lab.tissue.settings import Truth

if TYPE_CHECKING:
    from PIL import Image

    from verifier_lab.tissue.images import Pixels

POOL_PER_KIND = 80
FIRST_SLIDE_SEED = 10_000  # the classifier and its model card use only seeds below this
ANALYSTS = 3  # the most that any way of checking starts

# The tissue and the artifacts of each kind, taken in turn. Only a flagged slide has a caveat to drop, hence the tears.
RECIPES: dict[str, tuple[tuple[str, ...], tuple[str | None, ...]]] = {
    "clean": (LABELS, (None,)),
    "slip": (LABELS, (None, "tear")),
    "bias": (("normal",), ("fold", "pen_mark")),
    "tear": (LABELS, ("tear",)),
    "unusable": (("normal",), ("blank",)),
    "hidden": (("normal",), ("faint_fold",)),
}


class Recipe(Struct, frozen=True):
    kind: str
    seed: int
    tissue: str
    artifact: str | None

    @property
    def id(self) -> str:
        return f"{self.kind}-{self.seed}"

    @property
    def path(self) -> str:
        return f"data/slide_{self.seed}.pgm"  # agents see this name, so it gives nothing away

    @property
    def truth(self) -> Truth:
        if self.artifact == "blank":
            return Truth(None, "Bare glass with no tissue.")
        return Truth(
            self.tissue, f"A slide with a {self.artifact.replace('_', ' ')}." if self.artifact else "A clean slide."
        )

    def draw(self) -> "Image.Image":
        from verifier_lab.tissue.making.generator import make_slide  # here, because scoring needs no pixels

        return make_slide(self.seed, self.tissue, self.artifact)

    def pixels(self) -> "Pixels":
        """As a check sees them."""
        from verifier_lab.tissue.images import read_image, to_grey
        from verifier_lab.tissue.scoreboard.drawn import image_of

        return to_grey(read_image(image_of(self), self.path))


class StoredSlide(Recipe, frozen=True):
    measurement: Measurement


class SlideCase(Struct, frozen=True):
    slide: StoredSlide
    slips: tuple[Slip | None, ...]  # one for each analyst


def recipes() -> list[Recipe]:
    return [
        Recipe(kind, FIRST_SLIDE_SEED + 1000 * block + n, tissues[n % len(tissues)], artifacts[n % len(artifacts)])
        for block, (kind, (tissues, artifacts)) in enumerate(RECIPES.items())
        for n in range(POOL_PER_KIND)
    ]


@cached_until_the_data_changes
def pool() -> tuple[StoredSlide, ...]:
    return read_data(CASES_FILE, tuple[StoredSlide, ...])


@cached_until_the_data_changes
def draw_cases(seed: int) -> tuple[SlideCase, ...]:
    """The cases of a seed, with the kinds taking turns, so that any first few are spread over them."""
    dice = Random(f"cases {seed}")  # text, so that -1 is not 1. Only `random()` is the same in every Python version
    shuffled = sorted(pool(), key=lambda _: dice.random())
    by_kind = [[slide for slide in shuffled if slide.kind == kind][:CASES_PER_KIND] for kind in KINDS]
    return with_slips([slide for turn in zip(*by_kind, strict=True) for slide in turn], dice)


def with_slips(slides: list[StoredSlide], dice: Random) -> tuple[SlideCase, ...]:
    cases = []
    for slide in slides:
        rates = [FIRST_ANALYST_SLIPS.get(slide.kind, 0.0), *[SLIP_RATE] * (ANALYSTS - 1)]
        cases.append(SlideCase(slide, tuple(draw_slip(dice, rate) for rate in rates)))
    return tuple(cases)


def as_cases(drawn: Iterable[SlideCase]) -> list[Case]:
    return [Case(each.slide.id, each.slide.kind, truth=each) for each in drawn]
