"""A run's folder as a git repository: the base as `main`, and the work as one commit on a branch.

It is made anew, with no history, and with the same author and time for every run. So nothing tells twins apart.
"""

import glob
import os
import subprocess
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from verifier_lab.agents.run_folder import REQUEST_FILE
from verifier_lab.common.git import git
from verifier_lab.confining import toolchain
from verifier_lab.confining.confinement import SCRATCH
from verifier_lab.errors import BadInput
from verifier_lab.project.ignoring import PACKAGES

BRANCH = "change"
FILE_MODE, PROGRAM_MODE, SUBMODULE_MODE = "100644", "100755", "160000"
APPLY = ("apply", "--whitespace=nowarn", "--ignore-whitespace")  # git may have changed the ends of a patch's lines
NOT_THE_PROJECTS = (f"/{REQUEST_FILE}", "/.claude/", SCRATCH, "__pycache__/", *PACKAGES)
PLAIN_GIT = {
    "GIT_CONFIG_GLOBAL": os.devnull,  # the user's own settings can name programs, and change files as they are written
    "GIT_CONFIG_NOSYSTEM": "1",
    **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "Worker"),
    **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "worker@example.invalid"),
    **dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2025-01-01T12:00:00Z"),
}


class _Entry(NamedTuple):
    mode: str
    id: str


def start_from_files(folder: Path) -> None:
    """Commit what the folder holds as `main`."""
    _init(folder)
    _git(folder, "add", "--all")
    _commit(folder, "main", "The project")


def start_from_commit(
    folder: Path,
    project: Path,
    base: str,
    keep: Callable[[Iterable[str]], Collection[str]],
    edits: Mapping[str, Callable[[bytes], bytes]],
    added: Mapping[str, Path],
) -> None:
    """Make `main` of the project as it was at `base`. `keep` chooses the files. The project is only read."""
    _init(folder)
    entries = _borrow_files(folder, project, f"{base}:./")
    if entries is None:
        raise BadInput(
            f"The project's history has no commit {base}. In a shallow clone, run `git fetch --unshallow`. "
            "After a rebase, run `cases` again."
        )
    kept = {name: entries[name] for name in keep(entries)}
    for name in edits.keys() & kept.keys():
        content = _git(folder, "cat-file", "blob", kept[name].id)
        if (edited := edits[name](content)) != content:
            kept[name] = _stored(folder, kept[name].mode, edited)
    for name, path in added.items():
        kept[name] = _stored(folder, PROGRAM_MODE if os.access(path, os.X_OK) else FILE_MODE, path.read_bytes())
    index = b"".join(os.fsencode(f"{mode} {blob}\t{name}\0") for name, (mode, blob) in kept.items())
    _git(folder, "update-index", "-z", "--index-info", stdin=index)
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
        _git(folder, *APPLY, "--index", stdin=patch)
    except BadInput as error:
        raise BadInput(f"The case's patch does not fit its base. {error}") from None
    if commit:
        _commit(folder, BRANCH, message, "-p", "main")
    else:
        _git(folder, "reset", "--quiet", "--intent-to-add")  # so that plain `git diff` shows new files too


def apply_to_one_file(folder: Path, name: str, before: bytes | None, patch: bytes) -> bytes:
    """What the patch makes of that file. `folder` is empty."""
    path = folder / name
    if before is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(before)
    _git(folder, f"--git-dir={os.devnull}", *APPLY, f"--include={glob.escape(name)}", stdin=patch)
    return path.read_bytes() if path.is_file() and not path.is_symlink() else b""


def tree_of(project: Path, base: str) -> str | None:
    """The id of all that `base` holds now. A branch can move."""
    found = git(project, "rev-parse", "--verify", f"{base}:./")
    return found.decode().strip() if found else None


def where_the_work_is(*, committed: bool) -> str:
    if committed:
        return f"The work is one commit on the branch `{BRANCH}`, which is checked out. `git diff main` shows it."
    return "The work is in the files, and is not committed. `git diff` shows it."


def _borrow_files(folder: Path, project: Path, tree: str) -> dict[str, _Entry] | None:
    """Let `folder` use the project's objects, and list a tree's files. A submodule's count as the project's own."""
    places = git(project, "rev-parse", "--path-format=absolute", "--git-path", "objects", tree)
    if places is None:
        return None
    objects, tree_id = places.splitlines()
    with (folder / ".git/objects/info/alternates").open("ab") as alternates:
        alternates.write(objects + b"\n")
    entries: dict[str, _Entry] = {}
    for line in os.fsdecode(_git(folder, "ls-tree", "-r", "-z", tree_id.decode())).split("\0")[:-1]:
        about, _, name = line.partition("\t")
        mode, _, object_id = about.split()
        is_checked_out = mode == SUBMODULE_MODE and (project / name / ".git").exists()
        inner = _borrow_files(folder, project / name, f"{object_id}^{{tree}}") if is_checked_out else None
        if inner:
            entries |= {f"{name}/{each}": entry for each, entry in inner.items()}
        else:
            entries[name] = _Entry(mode, object_id)
    return entries


def _stored(folder: Path, mode: str, content: bytes) -> _Entry:
    return _Entry(mode, _git(folder, "hash-object", "-w", "--stdin", stdin=content).decode().strip())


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
