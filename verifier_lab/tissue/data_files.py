"""Reading what `rebuild-data` writes. A program that is running notices when one of these files changes."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

import msgspec

from verifier_lab.common.course import course_file
from verifier_lab.common.files import read_text, version_of
from verifier_lab.errors import LabError

MODEL_FILE = "data/model.json"
CASES_FILE = "data/cases.json"
GROUND_TRUTH_FILE = "data/ground_truth.json"
MAX_BYTES = 10_000_000

Shape = TypeVar("Shape")
Function = TypeVar("Function", bound=Callable[..., Any])


def read_data(name: str, shape: type[Shape]) -> Shape:
    try:
        return msgspec.json.decode(read_text(course_file(name), MAX_BYTES), type=shape)
    except (LabError, msgspec.DecodeError):
        raise LabError(f"{name} is missing or damaged. The setup check says how to get it back.") from None


def data_version() -> object:
    """Changes whenever one of the files does."""
    return version_of(course_file(MODEL_FILE), course_file(CASES_FILE), course_file(GROUND_TRUTH_FILE))


def cached_until_the_data_changes(function: Function) -> Function:
    @lru_cache(maxsize=256)
    def for_version(version: object, *arguments: object) -> object:
        return function(*arguments)

    @wraps(function)
    def cached(*arguments: object) -> object:
        return for_version(data_version(), *arguments)

    return cast(Function, cached)
