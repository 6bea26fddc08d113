"""Reading files as people save them, and writing files whole or not at all."""

import errno
import hashlib
import json
import math
import os
import shutil
import stat
import tempfile
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from verifier_lab.errors import BadInput, LabError

MAX_SETTINGS_BYTES = 5_000_000


def decode_text(data: bytes, name: str = "The file") -> str:
    """Read UTF-8, Windows-1252 or Windows's UTF-16, and make every line end in a plain newline."""
    from charset_normalizer import from_bytes  # here, so that `lanes` starts without it

    # No threshold, and Windows-1252 last: by its looks alone, "x²" in UTF-8 can pass for "xÂ²".
    matches = from_bytes(data, cp_isolation=["utf_8", "cp1252", "utf_16"], threshold=math.inf)
    match = min(matches, key=lambda each: each.encoding == "cp1252", default=None)
    if match is None or "\0" in str(match):
        raise BadInput(f"{name} cannot be read as text. Save it again as UTF-8.")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int, shown_as: str | None = None) -> str:
    return decode_text(read_bytes(path, limit, shown_as), shown_as or str(path))


def parse_json_object(text: str, name: str) -> dict[str, Any]:
    """A file of settings. An empty one holds none."""
    try:
        value = json.loads(text if text.strip() else "{}")
    except json.JSONDecodeError as error:
        raise BadInput(f"{name}, line {error.lineno}: not valid JSON ({error.msg}). Mend it, and try again.") from None
    except (ValueError, RecursionError):
        raise BadInput(f"{name} holds a number that is too long, or is nested too deeply.") from None
    if not isinstance(value, dict):
        raise BadInput(f"{name} must be a JSON object.")
    return value


def read_json_object(path: Path, shown_as: str | None = None, limit: int = MAX_SETTINGS_BYTES) -> dict[str, Any]:
    """A file of settings that need not exist."""
    text = read_text(path, limit, shown_as) if path.exists() else ""
    return parse_json_object(text, shown_as or str(path))


def encodable(text: str) -> str:
    """With `?` for what UTF-8 cannot hold: half of a character, or a byte of a file name in another encoding."""
    return text.encode(errors="replace").decode()


def read_bytes(path: Path, limit: int, shown_as: str | None = None) -> bytes:
    """Read a user's file, refusing one of more than `limit` bytes before any of it is read."""
    name = shown_as or str(path)
    try:
        if path.is_dir():
            raise BadInput(f"{name} is a folder, not a file.")
        if path.stat().st_size <= limit:
            with path.open("rb") as file:
                data = file.read(limit + 1)  # a pipe or a device states no size
            if len(data) <= limit:
                return data
    except FileNotFoundError:
        raise BadInput(f"{name} does not exist.") from None
    except OSError as error:
        raise BadInput(f"{name} cannot be read: {error.strerror}.") from None
    raise BadInput(f"{name} is larger than the limit of {size_in_words(limit)}.")


def version_of(*paths: Path) -> Hashable:
    """A key for a cache, which changes whenever one of the files is changed, made or removed. None is read."""
    stats = {path: path.stat() for path in paths if path.exists()}
    return tuple((path, each.st_ctime_ns, each.st_mtime_ns, each.st_size) for path, each in stats.items())


def size_in_words(size: int) -> str:
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if size >= scale:
            return f"{size / scale:.3g} {unit}"
    return f"{size} bytes"


@contextmanager
def explain_write_errors(target: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise LabError(f"Could not write {target}: the disk is full. Free some space and try again.") from None
        raise LabError(f"Could not write {target}: {error.strerror or error}.") from None


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a draft that takes the place of `path` only once it is complete."""
    draft = path.with_name(f".{os.urandom(6).hex()}.draft")
    with explain_write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("w+b") as file:
                _keep_permissions(path, draft)  # first, so that a private file's content is never open to others
                yield file
            draft.replace(path)
        finally:
            with suppress(FileNotFoundError):
                draft.unlink()


def _keep_permissions(old: Path, new: Path) -> None:
    if not old.is_file():
        return
    wanted, given = old.stat(), new.stat()
    if (wanted.st_uid, wanted.st_gid) != (given.st_uid, given.st_gid):
        with suppress(PermissionError):  # only a member can give a file to a group, and only root to another user
            shutil.chown(new, group=wanted.st_gid)
            shutil.chown(new, user=wanted.st_uid)
    if wanted.st_mode != given.st_mode:  # some drives have one mode for all files, and refuse to set it
        new.chmod(stat.S_IMODE(wanted.st_mode))


@contextmanager
def output_file(path: Path) -> Iterator[BinaryIO]:
    """As `replacing`, for a name that the user gave: a link, a pipe or a device is written through.

    This replaces whatever is there. A command uses `Outputs`, which first asks whether it may.
    """
    if path.is_file() or not path.exists():
        with replacing(Path(os.path.realpath(path)) if path.is_symlink() else path) as file:
            yield file
        return
    with explain_write_errors(path), tempfile.TemporaryFile() as draft:
        yield draft
        draft.seek(0)
        with path.open("wb") as target:
            shutil.copyfileobj(draft, target)


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def digest_of(files: Mapping[str, Path]) -> str:
    digest = hashlib.sha256()
    for name, path in sorted(files.items()):
        if path.is_file():
            digest.update(encodable(name).encode() + b"\0" + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def tag_of(folder: Path) -> str:
    """A name for what is kept about this folder somewhere else."""
    return hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
