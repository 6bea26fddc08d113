"""The slides that come with the course, and what is really on them. For display only: no tool reads this."""

import hashlib

import msgspec

from verifier_lab.tissue.data_files import GROUND_TRUTH_FILE, cached_until_the_data_changes, read_data

MAX_IMAGE_BYTES = 50_000_000


class KnownSlide(msgspec.Struct, frozen=True):
    kind: str
    file: str  # this and the preview are relative to the course folder
    preview: str
    title: str
    truth: str | None  # None when there is no tissue
    description: str
    seed: int
    artifact: str | None
    fingerprint: str


def known_slides() -> list[KnownSlide]:
    return list(_load())


def identify(data: bytes, name: str = "The slide") -> KnownSlide | None:
    """The course slide that has exactly these pixels, whatever the file's name or format. Refuses a bad image."""
    found = fingerprint(data, name)
    return next((slide for slide in _load() if slide.fingerprint == found), None)


def fingerprint(data: bytes, name: str = "The slide") -> str:
    from verifier_lab.tissue.images import read_image  # here, so that listing the slides needs no Pillow

    grey = read_image(data, name).convert("L")
    return hashlib.sha256(f"{grey.width}x{grey.height}".encode() + grey.tobytes()).hexdigest()


@cached_until_the_data_changes
def _load() -> list[KnownSlide]:
    return read_data(GROUND_TRUTH_FILE, list[KnownSlide])
