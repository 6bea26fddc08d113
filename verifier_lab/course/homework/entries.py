"""The files in a folder or a zip. A zip is read in memory, so none of its paths is ever written to."""

import io
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from verifier_lab.common.files import size_in_words
from verifier_lab.errors import BadInput

CLUTTER = re.compile(r"\..*|__MACOSX|__pycache__|venv|site-packages|node_modules|Thumbs\.db|desktop\.ini")
MAX_EXPORT_BYTES = 10**9
MAX_EXPORT_FILES = 50_000
NOT_WORK = "it is hidden, or was made by a tool"


class Entry(NamedTuple):
    path: PurePosixPath  # as it was handed in. A zip counts as a folder
    size: int = 0
    read: Callable[[], bytes] = bytes
    skipped: str = ""  # why, if it is

    @property
    def is_zip(self) -> bool:
        return not self.skipped and self.path.suffix.lower() == ".zip"


def entries_in(source: Path) -> list[Entry]:
    return list(_walk(source, PurePosixPath())) if source.is_dir() else [_on_disk(source, PurePosixPath(source.name))]


def _walk(folder: Path, shown: PurePosixPath) -> Iterator[Entry]:
    children = sorted(folder.iterdir())
    if not children and shown.parts:
        yield Entry(shown, skipped="it is empty")
    for path in children:
        name = shown / os.fsencode(path.name).decode(errors="replace")
        if CLUTTER.fullmatch(path.name) or (path / "pyvenv.cfg").exists():
            yield Entry(name, skipped=NOT_WORK)
        elif path.is_dir() and not (path.is_symlink() and shown.parts):  # the instructor may link whole hand-ins
            yield from _walk(path, name)
        else:
            yield _on_disk(path, name)


def _on_disk(path: Path, shown: PurePosixPath) -> Entry:
    if not path.is_file() or (path.is_symlink() and shown.parent.parts):
        return Entry(shown, skipped="it is a link, or not an ordinary file")
    return Entry(shown, path.stat().st_size, path.read_bytes)


def unzip(entry: Entry, max_bytes: int = MAX_EXPORT_BYTES, max_files: int = MAX_EXPORT_FILES) -> list[Entry]:
    """Its members, none of which is unpacked until it is read."""
    too_large = BadInput(f"{entry.path.name} is past the limit of {size_in_words(max_bytes)} or {max_files:,} files.")
    if entry.size > max_bytes:
        raise too_large
    archive = _unpacking(entry.path.name, partial(zipfile.ZipFile, io.BytesIO(entry.read())))
    members: dict[PurePosixPath, Entry] = {}
    for member in archive.infolist():
        parts = [part for part in _name_of(member).replace("\\", "/").split("/") if part not in ("", ".", "..")]
        if clutter := next((at for at, part in enumerate(parts, start=1) if CLUTTER.fullmatch(part)), None):
            path = entry.path.joinpath(*parts[:clutter])
            members[path] = Entry(path, skipped=NOT_WORK)
        elif parts and not member.is_dir():
            path = entry.path.joinpath(*parts)
            read = partial(_unpacking, parts[-1], partial(archive.read, member))
            members[path] = Entry(path, member.file_size, read)
    if len(members) > max_files or sum(each.size for each in members.values()) > max_bytes:
        raise too_large
    return list(members.values()) or [Entry(entry.path, skipped="it is empty")]


def _unpacking(name: str, step: Callable[[], Any]) -> Any:
    try:
        return step()
    except Exception as error:  # zipfile and its decompressors raise a dozen kinds
        why = "it has a password" if "password" in str(error) else "it is damaged, or is not a zip"
        raise BadInput(f"{name} cannot be unpacked: {why}.") from None


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 and does not say so."""
    try:
        return member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename
