"""The slides that the page holds. Drawing them all takes a minute of one core, so each is kept beside the runtime."""

import io
import lzma
from pathlib import Path

import msgspec
from msgspec import Struct

from verifier_lab.common.fetching import store
from verifier_lab.common.files import write_atomically
from verifier_lab.course.workbench.levels import BLOT
from verifier_lab.errors import LabError
from verifier_lab.labs.lab import DEFAULT_SEED
from verifier_lab.tissue.measurement import DEFAULT_MAGNIFICATION, DEFAULT_THRESHOLD, Measurement
from verifier_lab.tissue.scoreboard.cases import Recipe, StoredSlide, draw_cases
from verifier_lab.tissue.scoreboard.drawn import name_of
from verifier_lab.tissue.slides import known_slides

# One slide's pixels take a quarter of a megabyte in the page, and the page must stay under 30.
WITH_PIXELS = {BLOT: 15, "clean": 24, "tear": 5, "hidden": 6}
FIRST_BLOT_SEED = 20_000  # above the pool's seeds, and below those that are graded on
PICTURE_SIDE, PICTURE_QUALITY = 224, 50


class Drawn(Struct, frozen=True):
    picture: bytes  # small and in colour, for people
    pixels: bytes  # the grey levels, row by row and compressed, for checks. Most slides have none
    measurement: Measurement | None  # unless data/cases.json has it


class Wanted(Struct, frozen=True):
    recipe: Recipe
    with_pixels: bool = False

    @property
    def file(self) -> Path:
        details = f"{PICTURE_SIDE}-{PICTURE_QUALITY}{'-pixels' if self.with_pixels else ''}"
        return store() / f"slides/{name_of(self.recipe)}-{details}.msgpack"

    def draw(self) -> None:
        from verifier_lab.tissue.images import to_grey  # here, so that the app can list the slides without NumPy
        from verifier_lab.tissue.measuring import measure

        image = self.recipe.draw()
        picture = io.BytesIO()
        image.resize((PICTURE_SIDE, PICTURE_SIDE)).save(picture, "WEBP", quality=PICTURE_QUALITY)
        pixels = lzma.compress(image.convert("L").tobytes()) if self.with_pixels else b""
        measurement = None
        if not isinstance(self.recipe, StoredSlide):
            measurement = measure(to_grey(image), DEFAULT_MAGNIFICATION, DEFAULT_THRESHOLD)
        write_atomically(self.file, msgspec.msgpack.encode(Drawn(picture.getvalue(), pixels, measurement)))

    def read(self) -> Drawn:
        try:
            return msgspec.msgpack.decode(self.file.read_bytes(), type=Drawn)
        except msgspec.DecodeError:
            self.file.unlink()
            raise LabError("A slide of the workbench was damaged, and must be drawn again.") from None


def wanted_slides() -> list[Wanted]:
    """The lesson's own, the scoreboard's, and blots to practise on."""
    known = [Recipe(each.kind, each.seed, each.truth or "normal", each.artifact) for each in known_slides()]
    blots = [Recipe(BLOT, FIRST_BLOT_SEED + n, "normal", BLOT) for n in range(WITH_PIXELS[BLOT])]
    scored = [*(case.slide for case in draw_cases(DEFAULT_SEED)), *blots]
    firsts = {each for kind, count in WITH_PIXELS.items() for each in [s.id for s in scored if s.kind == kind][:count]}
    return [*map(Wanted, known), *(Wanted(recipe, recipe.id in firsts) for recipe in scored)]


def read_slides() -> list[tuple[Recipe, Drawn]]:
    return [(each.recipe, each.read()) for each in wanted_slides()]


def undrawn() -> list[Wanted]:
    return [each for each in wanted_slides() if not each.file.is_file()]
