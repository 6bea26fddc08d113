"""Asking git a question."""

import subprocess
from collections.abc import Collection
from pathlib import Path


def git(folder: Path, *arguments: str, stdin: bytes = b"", fine: Collection[int] = (0,)) -> bytes | None:
    """What git prints in `folder`. None if it is not installed, or ends with a status that is not `fine`."""
    command = ["git", "-c", "core.fsmonitor=false", *arguments]  # that setting would let the folder name a program
    try:
        done = subprocess.run(command, cwd=folder, input=stdin, capture_output=True)
    except OSError:
        return None
    return done.stdout if done.returncode in fine else None


def parents_in_the_repository(folder: Path) -> list[Path]:
    """The folders above this one, up to the top of its repository. None if it is that top, or is in none."""
    for height, each in enumerate((folder, *folder.parents)):
        if (each / ".git").exists():
            return list(folder.parents[:height])
    return []
