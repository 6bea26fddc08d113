"""Reading what `rebuild-data` writes."""

from typing import TypeVar

import msgspec

from verifier_lab.common.course import course_file
from verifier_lab.common.files import read_text
from verifier_lab.errors import LabError

MAX_BYTES = 10_000_000
Shape = TypeVar("Shape")


def read_data(name: str, shape: type[Shape]) -> Shape:
    try:
        return msgspec.json.decode(read_text(course_file(name), MAX_BYTES), type=shape)
    except (LabError, msgspec.DecodeError):
        raise LabError(f"{name} is missing or damaged: remake it with `./run.sh rebuild-data`.") from None
