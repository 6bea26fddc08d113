"""Which of a project's files git shares, and which it ignores. Where git cannot be asked, its rules are read here."""

import os
import re
import shutil
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from verifier_lab.common.git import git, parents_in_the_repository
from verifier_lab.errors import BadInput

PACKAGES = (".venv", "venv", "node_modules")  # too many files to copy, so they are linked
DOT_NAME = re.compile(r"(^|/)\.")  # such a file often holds a key, so it is shared only if git tracks it
USERS_IGNORE_FILES = (".config/git/ignore", ".gitignore_global")


def shared_names(folder: Path) -> Iterator[str]:
    """What git tracks, and what it would."""
    tracked = tracked_names(folder)
    if _can_ask_git(folder):
        untracked = _ask(folder, "ls-files", "--others", "--exclude-standard", *(f"-x{name}" for name in PACKAGES))
    else:
        untracked = list(_IgnoreFiles(folder).walk(folder))
    for name in (*tracked, *(name for name in untracked if not DOT_NAME.search(name))):
        if (folder / name / ".git").exists() and not (folder / name).is_symlink():  # a repository within this one
            yield from (f"{name.rstrip('/')}/{inner}" for inner in shared_names(folder / name))
        else:
            yield name


def tracked_names(folder: Path) -> list[str]:
    return _ask(folder, "ls-files", "--cached") if _can_ask_git(folder) else []


def ignored_among(folder: Path, names: Collection[str]) -> set[str]:
    """Those that today's rules ignore. They need not exist any more."""
    if not names or not _can_ask_git(folder):
        rules = _IgnoreFiles(folder)
        return {name for name in names if rules.cover(name)}
    questions = {name: f"./{_up_to_a_link(folder, name)}" for name in names}  # or a leading colon would be an option
    asked = b"".join(os.fsencode(question) + b"\0" for question in questions.values())
    ignored = set(_ask(folder, "check-ignore", "--no-index", "--stdin", stdin=asked, fine=(0, 1)))
    return {name for name, question in questions.items() if question in ignored}


def _up_to_a_link(folder: Path, name: str) -> str:
    """git answers for nothing that lies behind a link."""
    return next((str(parent) for parent in PurePosixPath(name).parents[-2::-1] if (folder / parent).is_symlink()), name)


def _can_ask_git(folder: Path) -> bool:
    """A folder that the repository around it ignores is no part of it."""
    if not shutil.which("git") or not any((each / ".git").exists() for each in (folder, *folder.parents)):
        return False
    return (folder / ".git").exists() or git(folder, "check-ignore", ".") is None


def _ask(folder: Path, command: str, *options: str, stdin: bytes = b"", fine: Collection[int] = (0,)) -> list[str]:
    listed = git(folder, command, "-z", *options, stdin=stdin, fine=fine)
    if listed is None:
        raise BadInput(f"A run needs git to say which files of {folder} are ignored. Does `git status` work there?")
    return [os.fsdecode(name) for name in listed.split(b"\0") if name]


class _IgnoreFiles:
    """The `.gitignore` files in a folder, and the rules of the repository around it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._rules_in = cache(lambda base: GitIgnoreSpec.from_lines(_lines_of(base / ".gitignore")))
        above = parents_in_the_repository(folder)
        top = above[-1] if above else folder
        files = [(base, base / ".gitignore") for base in reversed(above)]
        if (top / ".git").exists():
            files[:0] = [(top, Path.home() / name) for name in USERS_IGNORE_FILES] + [(top, top / ".git/info/exclude")]
        self._around = [(base, GitIgnoreSpec.from_lines(_lines_of(path))) for base, path in files]
        if _match(self._around, folder, "/"):
            # The whole folder is ignored. What still counts are names, such as `*.pem`, that are ignored anywhere.
            lines = [line for _, path in files for line in _lines_of(path) if line.strip(" */")]
            anywhere = [line for line in lines if "/" not in line.strip().removeprefix("**/").removesuffix("/")]
            self._around = [(folder, GitIgnoreSpec.from_lines(anywhere))]

    def cover(self, name: str, ending: str = "") -> bool:
        bases = [self._folder / parent for parent in PurePosixPath(name).parents]
        return _match([*self._around, *((base, self._rules_in(base)) for base in bases)], self._folder / name, ending)

    def walk(self, here: Path) -> Iterator[str]:
        for path in here.iterdir():
            name = path.relative_to(self._folder).as_posix()
            is_folder = path.is_dir() and not path.is_symlink()
            if self.cover(name, "/" if is_folder else "") or path.name in PACKAGES or path.name.startswith("."):
                continue
            if is_folder and not (path / ".git").exists():
                yield from self.walk(path)
            else:
                yield name


def _match(rules: list[tuple[Path, GitIgnoreSpec]], path: Path, ending: str) -> bool:
    return any(spec.match_file(path.relative_to(base).as_posix() + ending) for base, spec in rules if base != path)


def _lines_of(path: Path) -> list[str]:
    return path.read_text("utf-8-sig", errors="replace").splitlines() if path.is_file() else []
