"""What a run gets of a lab's folder: the project as git sees it, without its secrets and without the truth."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from fnmatch import translate
from functools import cache
from pathlib import Path, PurePosixPath

from verifier_lab.common.files import size_in_words
from verifier_lab.errors import BadInput
from verifier_lab.project.ignoring import PACKAGES, shared_names

# History and compiled files can hold the truth too, and so can an editor's backup of a lab's file.
NEVER_COPIED = (".git", ".hg", ".env", "__pycache__", "*~", "*.swp", "*.bak", "*.orig")
NEVER = re.compile("|".join(map(translate, (*NEVER_COPIED, *PACKAGES))))
MAX_FILES = 5_000
MAX_BYTES = 200_000_000


def project_files(folder: Path, also: Sequence[str] = ()) -> dict[str, Path]:
    """The files to copy and the folders of packages to link, by name. `also` names paths that git ignores."""
    names = {name for name in shared_names(folder) if not is_never_copied(name)}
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
