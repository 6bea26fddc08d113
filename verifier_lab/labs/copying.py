"""What a run gets of a lab's folder: the project as git sees it, without its secrets and without the truth."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from fnmatch import translate
from functools import cache
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from verifier_lab.common.files import size_in_words
from verifier_lab.common.git import git, parents_in_the_repository
from verifier_lab.errors import BadInput

# History and compiled files can hold the truth too, and so can an editor's backup of a lab's file.
NEVER_COPIED = (".git", ".hg", ".env", "__pycache__", "*~", "*.swp", "*.bak", "*.orig")
PACKAGES = (".venv", "venv", "node_modules")  # too many files to copy, so they are linked
NEVER = re.compile("|".join(map(translate, (*NEVER_COPIED, *PACKAGES))))
MAX_FILES = 5_000
MAX_BYTES = 200_000_000


def project_files(folder: Path, also: Sequence[str] = ()) -> dict[str, Path]:
    """The files to copy and the folders of packages to link, by name. `also` names paths that git ignores."""
    names = set(_shared_names(folder))
    files = {name: folder / name for name in sorted(names)}
    for name, path in list(files.items()):
        if path.is_symlink():  # it counts only for what it leads to within the project
            del files[name]
            files |= _behind_link(name, path.resolve(), folder, names)
    for name in also:
        if not (folder / name).exists():
            raise BadInput(f"lab.toml has {name} under `copy`, and it does not exist.")
        found = [folder / name, *(folder / name).rglob("*")]
        files |= {path.relative_to(folder).as_posix(): path for path in found}
    files = {name: path for name, path in files.items() if path.is_file()}
    for parent in sorted({PurePosixPath(name).parent for name in files} | {PurePosixPath()}):
        files |= {str(parent / name): folder / parent / name for name in PACKAGES if (folder / parent / name).is_dir()}
    return files


def without(files: dict[str, Path], folder: Path, patterns: Iterable[str], paths: Collection[Path]) -> dict[str, Path]:
    """Leave out what matches a pattern or is one of `paths`, with all that it holds and every link to it."""
    is_hidden = hiding(folder, patterns, paths)
    return {name: path for name, path in files.items() if not is_hidden(name) and not is_hidden(_name_in(folder, path))}


def hiding(folder: Path, patterns: Iterable[str], paths: Collection[Path]) -> Callable[[str], bool]:
    """Whether a name, or a folder that it lies in, matches a pattern or is one of `paths`."""
    tidy = [pattern.replace("\\", "/").removeprefix("./").strip("/") for pattern in patterns]
    matches = re.compile("|".join(map(translate, tidy)) or "(?!)").match
    private = {_name_in(folder, path.resolve()) for path in paths}

    @cache
    def is_hidden(name: str) -> bool:
        parent = name.rpartition("/")[0]
        return name in private or bool(matches(name)) or (bool(parent) and is_hidden(parent))

    return is_hidden


def is_small(files: dict[str, Path]) -> bool:
    return len(files) <= MAX_FILES and sum(path.stat().st_size for path in files.values()) <= MAX_BYTES


def require_small(files: dict[str, Path]) -> dict[str, Path]:
    if not is_small(files):
        limit = f"{MAX_FILES:,} files or {size_in_words(MAX_BYTES)}"
        raise BadInput(f"A run copies the lab, which has more than {limit}. List some under `hidden` in lab.toml.")
    return files


def is_never_copied(name: str) -> bool:
    return any(NEVER.match(part) for part in name.split("/"))


def _name_in(folder: Path, path: Path) -> str:
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else str(path)


def _behind_link(link: str, target: Path, folder: Path, names: set[str]) -> dict[str, Path]:
    start = _name_in(folder, target)
    inside = [name for name in names if name == start or name.startswith(f"{start}/")]
    return {link + name.removeprefix(start): folder / name for name in inside if not (folder / name).is_symlink()}


def _shared_names(folder: Path) -> Iterator[str]:
    """What git tracks, and what it would. A name that starts with a dot often holds a key, so git must track it."""
    if _is_in_a_repository(folder):
        tracked = _git_files(folder, "--cached")
        untracked = _git_files(folder, "--others", "--exclude-standard", *(f"--exclude={name}" for name in PACKAGES))
    else:
        tracked = []
        untracked = list(_walk(folder, folder, [(folder, _ignored_around(folder))]))
    for name in (*tracked, *(name for name in untracked if not re.search(r"(^|/)\.", name))):
        if is_never_copied(name):
            continue
        if (folder / name / ".git").exists() and not (folder / name).is_symlink():  # a repository within this one
            yield from (f"{name.rstrip('/')}/{inner}" for inner in _shared_names(folder / name))
        else:
            yield name


def _is_in_a_repository(folder: Path) -> bool:
    """A folder that the repository around it ignores is no part of it."""
    if not any((each / ".git").exists() for each in (folder, *folder.parents)):
        return False
    return (folder / ".git").exists() or git(folder, "check-ignore", ".") is None


def _ignored_around(folder: Path) -> GitIgnoreSpec:
    """The names, such as `*.pem`, that a repository ignores wherever they lie. Not a pattern that ignores all."""
    lines = [line for parent in reversed(parents_in_the_repository(folder)) for line in _ignore_lines(parent)]
    anywhere = [line for line in lines if "/" not in line.strip().removeprefix("**/").removesuffix("/")]
    return GitIgnoreSpec.from_lines(line for line in anywhere if line.strip(" */"))


def _ignore_lines(folder: Path) -> list[str]:
    path = folder / ".gitignore"
    return path.read_text("utf-8-sig", errors="replace").splitlines() if path.is_file() else []


def _git_files(folder: Path, *options: str) -> list[str]:
    listed = git(folder, "ls-files", "-z", *options)
    if listed is None:
        raise BadInput(f"A run needs git to say which files of {folder} are ignored. Does `git status` work there?")
    return [os.fsdecode(name) for name in listed.split(b"\0") if name]


def _walk(here: Path, folder: Path, ignoring: list[tuple[Path, GitIgnoreSpec]]) -> Iterator[str]:
    """With no repository, the folder's `.gitignore` files still count."""
    if lines := _ignore_lines(here):
        ignoring = [*ignoring, (here, GitIgnoreSpec.from_lines(lines))]
    for path in here.iterdir():
        is_folder = path.is_dir() and not path.is_symlink()
        ending = "/" if is_folder else ""
        if any(spec.match_file(path.relative_to(base).as_posix() + ending) for base, spec in ignoring):
            continue
        if is_folder and not (path.name in PACKAGES or path.name.startswith(".") or (path / ".git").exists()):
            yield from _walk(path, folder, ignoring)
        else:
            yield path.relative_to(folder).as_posix()
