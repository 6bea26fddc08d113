"""The pixels and measurements of cases. Drawing a slide is slow, so each is kept under `runs/.slides/`."""

import hashlib
import io
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from verifier_lab.common.course import PACKAGE, home_folder
from verifier_lab.common.files import write_atomically
from verifier_lab.errors import LabError
from verifier_lab.tissue.scoreboard.cases import Recipe


def image_of(recipe: Recipe) -> bytes:
    def draw() -> bytes:
        file = io.BytesIO()
        recipe.draw().convert("L").save(file, "PPM")
        return file.getvalue()

    return kept(recipe, "pgm", draw)


def as_png(recipe: Recipe) -> bytes:
    """In grey, as a check sees it."""
    from verifier_lab.tissue.images import read_image  # here, because a score needs no Pillow

    file = io.BytesIO()
    read_image(image_of(recipe), recipe.path).save(file, "PNG")
    return file.getvalue()


def is_drawn(recipe: Recipe) -> bool:
    return _file(recipe, "json").exists()


def kept(recipe: Recipe, suffix: str, make: Callable[[], bytes]) -> bytes:
    """A file starts with the digest of the rest, so a damaged one is made again."""
    path = _file(recipe, suffix)
    with suppress(OSError):
        digest, _, data = path.read_bytes().partition(b"\n")
        if digest == _digest(data).encode():
            return data
    data = make()
    with suppress(LabError):  # on a full disk it is only slower
        write_atomically(path, _digest(data).encode() + b"\n" + data)
    return data


def name_of(recipe: Recipe) -> str:
    """For a file that is made from the slide. It changes with the code that draws and measures."""
    return _digest(repr((_drawing_code(), recipe.seed, recipe.tissue, recipe.artifact)).encode())


def _file(recipe: Recipe, suffix: str) -> Path:
    return home_folder() / f"runs/.slides/{name_of(recipe)}.{suffix}.kept"


@cache
def _drawing_code() -> str:
    return _digest(
        b"".join(
            (PACKAGE / f"tissue/{name}.py").read_bytes() for name in ("making/anatomy", "making/generator", "measuring")
        )
    )


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]
