"""Showing that a command which succeeds in a worktree has tested that worktree, and not the project.

A full path, a link, a `cd` in a script and an installed package can all lead back to the project, so the text of the
command cannot tell. What the command does can: which files it opens, and whether it fails when the work is spoiled.
"""

import math
import re
import shutil
import time
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from verifier_lab.confining.process import Finished
from verifier_lab.errors import LabError
from verifier_lab.project.gates.opened_files import Watch
from verifier_lab.project.gates.worktrees import Checkout, checkouts_of

TEST = re.compile(r"(?<![a-z])(conftest|tests?|specs?)(?![a-z])", re.IGNORECASE)
SETTINGS_FILE = re.compile(r"(^|/)\.[^/]*$|\.(toml|ini|cfg|json|ya?ml)$")
PROSE = (".md", ".rst")
NOT_CODE = "This is not code. )(\n"
SLOWER_BY = 3  # a whole copy that runs this many times as long as the spoiled one did has passed the point of failure
SHORTEST_TRIAL_S = 5.0
ADVICE = (
    "Name files by paths from the project's folder, in scripts too. For an editable install, set PYTHONPATH. "
    "If the command does not use the changed files at all, merge the work, and run `gate check` in the project."
)

Command = Callable[[Path, float], Finished]  # runs in a folder, for at most that many seconds


class NotShown(LabError):
    """The command succeeded, but perhaps not on this work. The message says why."""


def run_on_the_work(command: Command, project: Path, folder: Path) -> Finished:
    """Run the command in `folder`. A success is returned only if it was a success on the files there."""
    own, *others = checkouts_of(project)
    worktree = next((each for each in others if each.project == folder), None)
    if worktree is None:
        return _run_in_an_unknown_copy(command, own, folder)
    work = worktree.changed_since(project)
    if not work:
        return command(folder, math.inf)
    with Watch(worktree.top, worktree.files()) as here, Watch(own.top, own.files()) as there:
        finished = command(folder, math.inf)
        opened_here, opened_there = here.opened(), there.opened()
    if finished.status != 0:
        return finished
    if opened_here and opened_there and worktree.top.is_relative_to(own.top):
        # pytest, ruff and others read their settings here, and then look for more in the folders above.
        opened_there -= {name for name in opened_here if SETTINGS_FILE.search(name)}
    if old_versions := _opened_again(command, folder, own.top, _among(opened_there or set(), work)):
        raise NotShown(f"it opened {own.top / min(old_versions)}, and the work is in another version of that file.")
    used_only_the_worktree = bool(opened_here) and opened_there == set()
    if not used_only_the_worktree:
        _require_failure_when_spoiled(command, worktree, work)
    return finished


def _run_in_an_unknown_copy(command: Command, own: Checkout, folder: Path) -> Finished:
    with Watch(own.top, own.files()) as there:
        finished = command(folder, math.inf)
        if finished.status == 0 and there.opened() != set():
            raise NotShown("it may have used the project's files, and git does not know this folder as a worktree.")
    return finished


def _among(names: set[str], work: set[str]) -> set[str]:
    """Git names a changed submodule by its folder."""
    return {name for name in names if name in work or work & set(map(str, PurePosixPath(name).parents))}


def _opened_again(command: Command, folder: Path, top: Path, names: set[str]) -> set[str]:
    """An editor or another agent may have opened these files just then. The command would do so every time."""
    if not names:
        return names
    with Watch(top, names) as watch:
        status = command(folder, math.inf).status
        again = watch.opened()
    return again if status == 0 and again is not None else names


def _require_failure_when_spoiled(command: Command, worktree: Checkout, work: set[str]) -> None:
    # A spoiled test or setting would stop even a command that takes its code from the project.
    code = {name for name in work if not (TEST.search(name) or SETTINGS_FILE.search(name) or name.endswith(PROSE))}
    names = sorted(code or work)
    for content in (NOT_CODE, None):  # a command may only ask whether a file is there
        status, seconds = _run_in_a_copy(command, worktree, dict.fromkeys(names, content), math.inf)
        if status != 0:
            break
    else:
        raise NotShown(f"it also succeeds in a copy where {names[0]} is spoiled, or missing.")
    enough_s = SHORTEST_TRIAL_S + SLOWER_BY * seconds
    whole_status, whole_seconds = _run_in_a_copy(command, worktree, {}, enough_s)
    if whole_status not in (0, None):
        raise NotShown("it fails in a copy of the worktree, where the gate tries whether it notices spoiled work.")
    if status is None or (whole_status is None and whole_seconds < enough_s):
        raise NotShown("no time was left to try it on spoiled work. Add the gate again with a longer --timeout.")


def _run_in_a_copy(
    command: Command, worktree: Checkout, contents: dict[str, str | None], limit_s: float
) -> tuple[int | None, float]:
    """The status and the seconds of a run in which some files have other contents, or none."""
    try:
        # The copy lies beside the worktree, so it finds the same things above it, such as `node_modules`.
        with TemporaryDirectory(prefix=".gate-trial-", dir=worktree.top.parent, ignore_cleanup_errors=True) as scratch:
            top = Path(scratch)
            worktree.copy_to(top)
            for name, content in contents.items():
                _replace(top / name, content)
            started = time.monotonic()
            status = command(top / worktree.project.relative_to(worktree.top), limit_s).status
            return status, time.monotonic() - started
    except OSError as error:
        raise NotShown(f"it could not be tried in a copy of the worktree ({error}).") from None


def _replace(path: Path, content: str | None) -> None:
    """A link may lead to the user's own files, so nothing is written through one."""
    if path.parent.resolve() != path.parent or path.parent.is_file():
        return
    if path.is_dir() and not path.is_symlink():  # a submodule
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    if content is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, "utf-8")
