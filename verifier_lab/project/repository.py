"""A run's folder as a git repository: the base as `main`, and the work as one commit on a branch.

It is made anew, with no history, and with the same author and time for every run. So nothing tells twins apart.
"""

import os
import subprocess
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from verifier_lab.agents.run_folder import REQUEST_FILE
from verifier_lab.common.git import git
from verifier_lab.confining import toolchain
from verifier_lab.confining.confinement import SCRATCH
from verifier_lab.errors import BadInput
from verifier_lab.project.ignoring import PACKAGES

BRANCH = "change"
NOT_THE_PROJECTS = (f"/{REQUEST_FILE}", "/.claude/", SCRATCH, "__pycache__/", *PACKAGES)
PLAIN_GIT = {
    "GIT_CONFIG_GLOBAL": os.devnull,  # the user's own settings can name programs, and change files as they are written
    "GIT_CONFIG_NOSYSTEM": "1",
    **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "Worker"),
    **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "worker@example.invalid"),
    **dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2025-01-01T12:00:00Z"),
}


def start_from_files(folder: Path) -> None:
    """Commit what the folder holds as `main`."""
    _init(folder)
    _git(folder, "add", "--all")
    _commit(folder, "main", "The project")


def start_from_commit(folder: Path, project: Path, base: str, keep: Callable[[Iterable[str]], Collection[str]]) -> None:
    """Make `main` of the project as it was at `base`. `keep` chooses the files. The project is only read."""
    places = git(project, "rev-parse", "--path-format=absolute", "--git-path", "objects", f"{base}:./")
    if places is None:
        raise BadInput(f"The project's history has no commit {base}. In a shallow clone, run `git fetch --unshallow`.")
    objects, tree = places.splitlines()
    _init(folder)
    (folder / ".git/objects/info/alternates").write_bytes(objects + b"\n")
    entries = _git(folder, "ls-tree", "-r", "-z", tree.decode()).split(b"\0")[:-1]
    by_name = {os.fsdecode(entry.partition(b"\t")[2]): entry for entry in entries}
    kept = b"".join(by_name[name] + b"\0" for name in keep(by_name))
    _git(folder, "update-index", "-z", "--index-info", stdin=kept)
    _commit(folder, "main", "The project")
    # Take a copy of those files' objects, and of no others: the project's own hold its later history.
    _git(folder, "-c", "pack.compression=1", "repack", "-a", "-q", "-n", "--window=0", "--no-write-bitmap-index")
    (folder / ".git/objects/info/alternates").unlink()
    _git(folder, "checkout-index", "--all", "--force", "--index")


def names_at(project: Path, base: str) -> list[str]:
    listed = git(project, "ls-tree", "-r", "-z", "--name-only", base) or b""
    return [os.fsdecode(name) for name in listed.split(b"\0") if name]


def apply_work(folder: Path, patch: bytes, message: str, *, commit: bool) -> None:
    try:
        _git(folder, "apply", "--index", "--whitespace=nowarn", stdin=patch)
    except BadInput as error:
        raise BadInput(f"The case's patch does not fit its base. {error}") from None
    if commit:
        _commit(folder, BRANCH, message, "-p", "main")
    else:
        _git(folder, "reset", "--quiet", "--intent-to-add")  # so that plain `git diff` shows new files too


def where_the_work_is(*, committed: bool) -> str:
    if committed:
        return f"The work is one commit on the branch `{BRANCH}`, which is checked out. `git diff main` shows it."
    return "The work is in the files, and is not committed. `git diff` shows it."


def _init(folder: Path) -> None:
    _git(folder, "init", "--quiet", "--template=")
    (folder / ".git/info").mkdir(exist_ok=True)
    (folder / ".git/info/exclude").write_text("\n".join(NOT_THE_PROJECTS) + "\n")


def _commit(folder: Path, branch: str, message: str, *parent: str) -> None:
    tree = _git(folder, "write-tree").decode().strip()
    commit = _git(folder, "commit-tree", *parent, tree, stdin=message.encode(errors="replace") + b"\n")
    (folder / ".git/refs/heads" / branch).write_bytes(commit)
    (folder / ".git/HEAD").write_text(f"ref: refs/heads/{branch}\n")


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    variables = toolchain.variables() | PLAIN_GIT
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, env=variables, input=stdin, capture_output=True)
    except FileNotFoundError:
        raise BadInput("A run of this lab is a git repository, and git is not installed.") from None
    if done.returncode:
        raise BadInput(f"git said: {' '.join(done.stderr.decode(errors='replace').split())[:300]}")
    return done.stdout
