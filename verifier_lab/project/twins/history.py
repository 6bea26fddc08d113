"""The commits that can become twins: those that change tests, and a little source."""

import difflib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from verifier_lab.common.git import git
from verifier_lab.errors import BadInput

MAX_COMMITS = 2_000
MAX_SOURCE_LINES = 60  # more would not fit a small model, or a person's patience
MAX_FILES = 20
TEST = re.compile(
    r"(^|/)(tests?|specs?|__tests__|__snapshots__|testdata|fixtures)/"
    r"|(^|/)(test_[^/]*|conftest\.py|tests?\.\w+)$|[._-](test|spec)s?(-d)?\.\w+$|[a-z]Tests?\.\w+$"
)
SOURCE = re.compile(
    r"\.(py|[cm]?[jt]sx?|go|rs|java|kt|scala|rb|php|cs|swift|c|cc|cpp|h|hpp|[rR]|jl|lua|pl|pm|sh|exs?)$"
)
TRAILER = re.compile(r"^[\w-]+-by: .*$", re.MULTILINE | re.IGNORECASE)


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


@dataclass(frozen=True)
class Commit:
    id: str
    parent: str
    lines_by_file: dict[str, int | None]  # added and removed together. None for a file that is not text

    @property
    def source_files(self) -> list[str]:
        return [path for path in self.lines_by_file if SOURCE.search(path) and not TEST.search(path)]

    @property
    def why_unsuitable(self) -> str | None:
        if not self.parent:
            return "no_parent"
        if not any(map(TEST.search, self.lines_by_file)):
            return "changes_no_tests"
        if not self.source_files:
            return "changes_no_source"
        others = [lines or 0 for path, lines in self.lines_by_file.items() if not TEST.search(path)]
        if sum(others) > MAX_SOURCE_LINES or len(self.lines_by_file) > MAX_FILES:
            return "too_large"
        return "not_text" if None in self.lines_by_file.values() else None

    def message(self, project: Path) -> str:
        text = (git(project, "log", "-1", "--format=%B", self.id) or b"").decode(errors="replace")
        return TRAILER.sub("", text).strip()

    def edits(self, project: Path) -> list[Edit]:
        return [
            Edit(path, _lines_at(project, self.parent, path), _lines_at(project, self.id, path))
            for path in self.lines_by_file
        ]


def head_of(project: Path) -> str:
    head = git(project, "rev-parse", "--verify", "HEAD")
    if head is None:
        raise BadInput(
            f"{project} has no git history, and `cases` makes its twins from one. Run it in a clone of your project, "
            "or write cases with fixed work by hand: see docs/your-project.md."
        )
    return head.decode().strip()


def is_shallow(project: Path) -> bool:
    return git(project, "rev-parse", "--is-shallow-repository") == b"true\n"


def commits_of(project: Path) -> Iterator[Commit]:
    """Newest first, since old commits seldom pass with today's packages."""
    options = "--no-merges", "--no-renames", "--relative", "--numstat", "-z", "--format=%x01%H %P", f"-{MAX_COMMITS}"
    for record in os.fsdecode(git(project, "log", *options, "--", ".") or b"").split("\x01")[1:]:
        ids, *changes = record.split("\0")
        commit, _, parent = ids.strip().partition(" ")
        lines_by_file: dict[str, int | None] = {}
        for change in filter(str.strip, changes):
            added, removed, path = change.lstrip("\n").split("\t", 2)
            lines_by_file[path] = None if added == "-" else int(added) + int(removed)
        yield Commit(commit, parent, lines_by_file)


def patch_of(edits: list[Edit]) -> bytes:
    return "".join(edit.as_patch() for edit in edits).encode(errors="surrogateescape")


def _lines_at(project: Path, commit: str, path: str) -> list[str] | None:
    content = git(project, "cat-file", "blob", f"{commit}:./{path}")
    if content is None:
        return None
    return re.findall(r"[^\n]*\n|[^\n]+", content.decode(errors="surrogateescape"))  # every byte is kept as it is
