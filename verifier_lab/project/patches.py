"""A patch as the files that it changes, so that those which no run may see can be taken out of it."""

import os
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path

from verifier_lab.common.git import git
from verifier_lab.errors import BadInput

HUNK = re.compile(rb"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")


@lru_cache(maxsize=1_000)
def files_changed_by(patch: bytes) -> tuple[str, ...]:
    """As git reads it. Read backwards too, a patch gives the old name of a file that it moves."""
    names: list[str] = []
    for direction in ((), ("--reverse",)):
        no_repository = f"--git-dir={os.devnull}"
        listed = git(Path(Path.cwd().anchor), no_repository, "apply", "--numstat", "-z", *direction, stdin=patch)
        if listed is None:
            raise BadInput("The case's patch cannot be read. It must be a diff, and git must be installed.")
        names += [os.fsdecode(line.split(b"\t", 2)[-1]) for line in listed.split(b"\0") if line]
    return tuple(dict.fromkeys(names))


def without_files(patch: bytes, names: Collection[str]) -> bytes:
    return b"".join(part for part in _parts(patch) if not any(name in names for name in files_changed_by(part)))


def changed_lines(patch: bytes) -> set[tuple[str, str]]:
    """Each file's added and removed lines, with their sign and without their indent. A rebase leaves them the same."""
    found = set()
    for part in _parts(patch):
        heading, _, hunks = part.decode(errors="replace").partition("\n@@")
        names = re.findall(r"^(?:--- a|\+\+\+ b)/([^\t\n]*)", heading, re.MULTILINE)
        changed = [line for line in hunks.split("\n") if line.startswith(("+", "-"))]
        found |= {(name, line[0] + line[1:].strip()) for name in names for line in changed}
    return found


def lines_of(content: bytes) -> list[bytes]:
    """As git counts them, and with every byte kept."""
    return re.findall(rb"[^\n]*\n|[^\n]+", content)


def _parts(patch: bytes) -> Iterator[bytes]:
    """One for each file. A removed line can look like a file's heading, so the lines of each hunk are counted."""
    part: list[bytes] = []
    old = new = 0
    has_heading = False
    for line in lines_of(patch):
        if old > 0 or new > 0:
            old -= not line.startswith((b"+", b"\\"))
            new -= not line.startswith((b"-", b"\\"))
        elif hunk := HUNK.match(line):
            old, new = int(hunk[1] or 1), int(hunk[2] or 1)
        elif line.startswith(b"diff --git ") or (line.startswith(b"--- ") and (has_heading or not part)):
            if part:
                yield b"".join(part)
            part, has_heading = [], line.startswith(b"--- ")
        elif line.startswith(b"--- "):
            has_heading = True
        elif not part:  # words before the first file, as in an email
            continue
        part.append(line)
    if part:
        yield b"".join(part)
