"""Where an agent's work lies: in the project, or in a git worktree, which is a second checkout of it."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from verifier_lab.common.git import git
from verifier_lab.errors import LabError

MARK = "verifier-lab-agent"  # kept in git's own folder for a worktree, so it goes when the worktree does


@dataclass(frozen=True)
class Checkout:
    top: Path
    project: Path  # the project's place in it, which may be a subfolder

    def is_an_agents(self) -> bool:
        """Whether it lies where Claude Code makes worktrees, or a gate has seen an agent stop in it."""
        return "/.claude/worktrees/" in self.top.as_posix() or self._mark().exists()

    def mark_as_an_agents(self) -> None:
        with suppress(OSError):  # then `gate check` names it as not tested
            self._mark().touch()

    def has_work_missing_from(self, project: Path) -> bool:
        if _ask(self.top, "status", "--porcelain", "--untracked-files=normal"):
            return True
        commit = _ask(self.top, "rev-parse", "HEAD")
        return git(project, "merge-base", "--is-ancestor", commit, "HEAD") is None

    def files(self) -> set[str]:
        """The names, from the top, of all that git does not ignore."""
        if not (self.top / ".git").exists():
            found = (path.relative_to(self.top) for path in self.top.rglob("*"))
            return {path.as_posix() for path in found if not path.parts[0].startswith(".")}
        return _names(self.top, "ls-files", "--recurse-submodules") | self._new_files()

    def changed_since(self, project: Path) -> set[str]:
        """The files that were changed, added or deleted here, since this checkout and the project parted."""
        parting = _ask(self.top, "merge-base", "HEAD", _ask(project, "rev-parse", "HEAD"))
        return _names(self.top, "diff", "--name-only", "--no-renames", parting) | self._new_files()

    def copy_to(self, folder: Path) -> None:
        """The copy has a repository of its own, so that a git command there changes nothing here."""
        _ask(self.top, "clone", "--shared", "--no-checkout", ".", str(folder))
        _ask(folder, "reset", _ask(self.top, "rev-parse", "HEAD"), "--")
        shutil.copytree(self.top, folder, symlinks=True, ignore=shutil.ignore_patterns(".git"), dirs_exist_ok=True)

    def _new_files(self) -> set[str]:
        return _names(self.top, "ls-files", "--others", "--exclude-standard")

    def _mark(self) -> Path:
        return Path(_ask(self.top, "rev-parse", "--absolute-git-dir")) / MARK


def checkouts_of(project: Path) -> list[Checkout]:
    """The project's own checkout first, and then the other worktrees of its repository."""
    project = project.resolve()
    if not any((folder / ".git").exists() for folder in (project, *project.parents)):
        return [Checkout(project, project)]
    own_top = Path(_ask(project, "rev-parse", "--show-toplevel")).resolve()
    subfolder = _ask(project, "rev-parse", "--show-prefix")
    checkouts = [Checkout(own_top, project)]
    for line in _ask(project, "worktree", "list", "--porcelain").splitlines():
        if line.startswith("worktree "):
            top = Path(line.removeprefix("worktree ")).resolve()
            if top != own_top and (top / ".git").exists():  # git also lists those whose folder has been deleted
                checkouts.append(Checkout(top, top / subfolder))
    return checkouts


def folder_of_the_work(project: Path, agents_folder: Path) -> Path:
    """The project's folder in the checkout where an agent stopped, even if the agent had gone into a subfolder."""
    agents_folder = agents_folder.resolve()
    if agents_folder == project.resolve():
        return agents_folder
    own, *others = checkouts_of(project)
    around = [checkout for checkout in (own, *others) if agents_folder.is_relative_to(checkout.top)]
    if not around:
        return agents_folder  # a copy that git does not know
    nearest = max(around, key=lambda checkout: len(checkout.top.parts))  # a worktree may lie inside the project
    if nearest != own:
        nearest.mark_as_an_agents()
    return nearest.project


def _names(folder: Path, command: str, *arguments: str) -> set[str]:
    return set(_ask(folder, command, "-z", *arguments).split("\0")) - {""}


def _ask(folder: Path, *arguments: str) -> str:
    answer = git(folder, *arguments)
    if answer is None:
        raise LabError(f"The gate cannot tell where the work is: `git {' '.join(arguments)}` fails in {folder}.")
    return os.fsdecode(answer).rstrip("\r\n")
