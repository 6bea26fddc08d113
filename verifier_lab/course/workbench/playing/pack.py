"""What the page brings for its Python, beside the course's own files: the levels, and slides that are drawn already."""

import lzma
import math
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from verifier_lab.course.workbench.levels import BLOT, Levels
from verifier_lab.errors import BadInput
from verifier_lab.labs.lab import DEFAULT_SEED
from verifier_lab.tissue.scoreboard.cases import ANALYSTS, SlideCase, StoredSlide, draw_cases

if TYPE_CHECKING:
    from verifier_lab.tissue.images import Pixels

PACK_FILE = Path(__file__).resolve().with_name("pack.msgpack")  # only in the page
NO_SLIPS = (None,) * ANALYSTS


class PackedSlide(StoredSlide, frozen=True):
    """The browser has no Pillow to draw it with."""

    read_pixels: Callable[[], "Pixels"]

    def pixels(self) -> "Pixels":
        return self.read_pixels()


class Pack(Struct, dict=True):
    levels: Levels
    measured: list[StoredSlide]  # the lesson's slides and the blots, which are not in data/cases.json
    pixels: dict[str, bytes]  # by the slide's id
    lacked_pixels: bool = False  # a check has asked for some that are not here

    @cached_property
    def cases(self) -> list[SlideCase]:
        """The scoreboard's, and then the blots."""
        blots = [SlideCase(slide, NO_SLIPS) for slide in self.measured if slide.kind == BLOT]
        return [SlideCase(self._packed(case.slide), case.slips) for case in (*draw_cases(DEFAULT_SEED), *blots)]

    def known(self, kind: str) -> SlideCase:
        return SlideCase(next(slide for slide in self.measured if slide.kind == kind), NO_SLIPS)

    def _packed(self, slide: StoredSlide) -> PackedSlide:
        return PackedSlide(**asdict(slide), read_pixels=partial(self._read_pixels, slide.id))

    def _read_pixels(self, slide_id: str) -> "Pixels":
        if slide_id not in self.pixels:
            self.lacked_pixels = True
            raise BadInput("This file does not hold the pixels of this slide.")
        levels = np.frombuffer(lzma.decompress(self.pixels[slide_id]), np.uint8)
        return levels.reshape(math.isqrt(levels.size), -1).astype(np.float32) / np.float32(255)
