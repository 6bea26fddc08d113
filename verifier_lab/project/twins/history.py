"""The commits that can become twins: those that change tests, and a little source.

Only git's plumbing commands are used, since a user's settings change what `git log` prints.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from verifier_lab.common.git import git
from verifier_lab.errors import BadInput
from verifier_lab.project.folder import Project
from verifier_lab.project.twins.change import TEST, Change, Edit, Skipped, is_source, text_lines

MAX_COMMITS = 2_000
MAX_SOURCE_LINES = 60  # more would not fit a small model, or a person's patience
MAX_FILES = 20
TRAILER = re.compile(r"^[\w-]+-by: .*$", re.MULTILINE | re.IGNORECASE)
ABOUT_TESTS = re.compile(r"(?<![a-z])(?:(?:unit|doc)?test(?:s|ed|ing|cases?)?|specs|coverage)(?![a-z])", re.IGNORECASE)
ENDS_WITH_TESTS = re.compile(
    rf"(.*)(?:[,;]| and| with| [+&]) (?:\w+ ){{0,4}}{ABOUT_TESTS.pattern}[^,;]*", re.IGNORECASE
)
NEW_POINT = re.compile(r"\n(?=\n|[ \t]*[-*] )")  # a paragraph, or an item of a list


@dataclass(frozen=True)
class Commit:
    id: str
    parent: str
    message: str
    lines_by_file: dict[str, int | None]  # added and removed together. None for a file that is not text

    @property
    def pair(self) -> str:
        return self.id[:10]

    @property
    def source_files(self) -> list[str]:
        return list(filter(is_source, self.lines_by_file))

    @property
    def task(self) -> str:
        """Its message, without what that says of tests. The twins lack them, so the right one would not be right."""
        subject, _, body = TRAILER.sub("", self.message).strip().partition("\n")
        points = [point for point in NEW_POINT.split(body) if not ABOUT_TESTS.search(point)]
        if found := ENDS_WITH_TESTS.fullmatch(subject):  # as in "Add the fee and its tests"
            subject = found[1].rstrip(",")
        return "" if ABOUT_TESTS.search(subject) else "\n".join([subject, *points]).strip()

    @property
    def unsuitable(self) -> Skipped | None:
        if not self.parent:
            return Skipped("no_parent")
        if not any(map(TEST.search, self.lines_by_file)):
            return Skipped("changes_no_tests")
        if not self.source_files:
            return Skipped("changes_no_source")
        others = [lines or 0 for path, lines in self.lines_by_file.items() if not TEST.search(path)]
        if sum(others) > MAX_SOURCE_LINES or len(self.lines_by_file) > MAX_FILES:
            return Skipped("too_large")
        if None in self.lines_by_file.values():
            return Skipped("not_text")
        return None if self.task else Skipped("asks_for_tests")

    def as_change(self, project: Project) -> Change:
        edits = [
            Edit(path, lines_at(project.folder, self.parent, path), lines_at(project.folder, self.id, path))
            for path in project.visible(self.lines_by_file)
        ]
        right = [edit for edit in edits if not TEST.search(edit.path)]
        own_tests = [edit for edit in edits if TEST.search(edit.path)]
        return Change(self.pair, self.task.partition("\n")[0], self.task, self.parent, right, own_tests)


def head_of(project: Path) -> str:
    head = git(project, "rev-parse", "--verify", "HEAD")
    if head is None:
        raise BadInput(
            f"{project} has no git history, and `cases` makes its twins from one. Commit your code and its tests, "
            "or write cases with fixed work by hand: see docs/your-project.md."
        )
    return head.decode().strip()


def is_shallow(project: Path) -> bool:
    return git(project, "rev-parse", "--is-shallow-repository") == b"true\n"


def commits_of(project: Path) -> Iterator[Commit]:
    """Newest first, since old commits seldom pass with today's packages."""
    ids = git(project, "rev-list", "--no-merges", f"-{MAX_COMMITS}", "HEAD", "--", ".") or b""
    options = "--stdin", "--root", "-r", "--no-renames", "--relative", "--numstat", "-z", "--encoding=UTF-8"
    listed = git(project, "diff-tree", *options, "--format=%x00%x01%H %P%n%B", stdin=ids) or b""
    for record in listed.split(b"\0\x01")[1:]:
        about, *changes = record.split(b"\0")
        first_line, _, message = about.decode(errors="replace").partition("\n")
        commit, _, parent = first_line.strip().partition(" ")
        lines_by_file: dict[str, int | None] = {}
        for change in filter(bytes.strip, changes):
            added, removed, path = os.fsdecode(change).lstrip("\n").split("\t", 2)
            lines_by_file[path] = None if added == "-" else int(added) + int(removed)
        yield Commit(commit, parent, message, lines_by_file)


def lines_at(project: Path, commit: str, path: str) -> list[str] | None:
    content = git(project, "cat-file", "blob", f"{commit}:./{path}")
    return None if content is None else text_lines(content)
