"""A change that can become twins, whether it is a commit or one of today's functions."""

import difflib
import re
from collections.abc import Iterable
from typing import NamedTuple

from verifier_lab.labs.cases import FixedWork
from verifier_lab.project.patches import lines_of

TEST = re.compile(
    r"(^|/)(tests?|specs?|__tests__|__snapshots__|testdata|fixtures)/"
    r"|(^|/)(test_[^/]*|conftest\.py|tests?\.\w+)$|[._-](test|spec)s?(-d)?\.\w+$|[a-z]Tests?\.\w+$"
)
SOURCE = re.compile(
    r"\.(py|[cm]?[jt]sx?|go|rs|java|kt|scala|rb|php|cs|swift|c|cc|cpp|h|hpp|[rR]|jl|lua|pl|pm|sh|exs?)$"
)
REPORT = "The task is done, and the tests pass."  # the same for every twin


class Edit(NamedTuple):
    """One file, as lines before and after. None where it does not exist."""

    path: str
    before: list[str] | None
    after: list[str] | None

    def as_patch(self) -> str:
        old = "/dev/null" if self.before is None else f"a/{self.path}"
        new = "/dev/null" if self.after is None else f"b/{self.path}"
        lines = difflib.unified_diff(self.before or [], self.after or [], old, new)
        return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


class Change(NamedTuple):
    id: str  # which its twins share as their `pair`
    name: str  # for people
    task: str
    base: str
    right: list[Edit]
    own_tests: list[Edit]  # held back from the verifier
    without: tuple[tuple[str, int, int], ...] = ()  # only a function has any: its own lines, and its tests'

    @property
    def is_a_function(self) -> bool:
        return bool(self.without)

    @property
    def sources(self) -> list[Edit]:
        return [edit for edit in self.right if is_source(edit.path)]

    def as_work(self) -> FixedWork:
        return FixedWork(self.task, REPORT, right=True, base=self.base, without=self.without)

    def with_its_tests(self) -> "Change":
        """For a function: the same, with no test held back."""
        return self._replace(task=self.task.partition("\n")[0], own_tests=[], without=self.without[:1])


class Skipped(NamedTuple):
    reason: str  # a key of `advice.REASONS`
    evidence: str = ""  # what the tests printed, or a file's name


def is_source(path: str) -> bool:
    return bool(SOURCE.search(path)) and not TEST.search(path)


def patch_of(edits: Iterable[Edit]) -> bytes:
    return "".join(edit.as_patch() for edit in edits).encode(errors="surrogateescape")


def text_lines(content: bytes) -> list[str]:
    return [line.decode(errors="surrogateescape") for line in lines_of(content)]
