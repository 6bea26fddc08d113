"""Reads a whole run from a path, a zip, bytes, an open file, lines, decoded messages or uploaded files."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

from verifier_lab.common.files import encodable, read_bytes, size_in_words
from verifier_lab.errors import BadInput
from verifier_lab.trace import limits
from verifier_lab.trace.model import Trace
from verifier_lab.trace.reader import CHUNK_BYTES, TraceReader
from verifier_lab.trace.refusals import likely_cause
from verifier_lab.trace.subagent_files import (
    META_SUFFIX,
    agent_id_of,
    bare_name,
    files_beside,
    is_subagent_file,
    read_subagents,
)

Source = str | os.PathLike[str] | bytes | IO[bytes] | IO[str] | Iterable[str | bytes | Mapping[str, Any]]
ZIP_START = b"PK\x03\x04"


def read_trace(source: Source, *, keep_text: bool = True) -> Trace:
    """Read a run. With `keep_text=False`, arguments, results and messages are left empty, but for answers and hooks.

    Raises `BadInput` if it cannot be opened, holds no messages or is past a limit.
    """
    if isinstance(source, str | os.PathLike):
        return _read_path(Path(source), keep_text)
    try:
        return _read(_chunks(source), "The input", keep_text).trace
    except UnicodeDecodeError as error:
        raise BadInput(f"The input is not {error.encoding} text: open it in binary mode.") from None


def read_uploads(files: Mapping[str, bytes], max_unpacked: int = limits.MAX_UNPACKED_BYTES) -> Trace:
    """Read one stream, or one transcript with its subagents' files, from names and contents. A zip is unpacked."""
    by_name = dict(unpack(files, max_unpacked))
    traces = [name for name in by_name if not name.endswith(META_SUFFIX)]
    runs = [name for name in traces if not is_subagent_file(name)] or traces
    if not runs:
        raise BadInput("There is no trace among these files: add the run's own .jsonl file.")
    if len(runs) > 1 and is_subagent_file(runs[0]):
        raise BadInput("These are all subagents' files: add the session's own .jsonl file, which lies two folders up.")
    if len(runs) > 1:
        raise BadInput(
            f"Both {min(runs)} and {max(runs)} could be the run: "
            "give one trace or transcript, with only its agent-*.jsonl and .meta.json files."
        )
    reader = _read(_chunks(by_name.pop(runs[0])), runs[0], True, set(map(agent_id_of, by_name)))
    if reader.is_transcript:
        read_subagents(reader, {name: partial(_chunks, data) for name, data in by_name.items()})
    return reader.trace


def unpack(files: Mapping[str, bytes], max_unpacked: int) -> Iterator[tuple[str, bytes]]:
    """Each file by its name without folders, and in place of a zip the files in it."""
    for name, data in files.items():
        inside = _unzip(data, bare_name(name), max_unpacked) if data.startswith(ZIP_START) else {name: data}
        yield from ((encodable(bare_name(path)), content) for path, content in inside.items())


def _read_path(path: Path, keep_text: bool) -> Trace:
    try:
        if path.is_dir():
            raise BadInput(f"{path} is a folder: give the trace file itself.")
        if path.stat().st_size > limits.MAX_TRACE_BYTES:
            raise BadInput(f"{path} is larger than the limit of {size_in_words(limits.MAX_TRACE_BYTES)}.")
        if path.is_file() and _starts_as_zip(path):
            return read_uploads({path.name: read_bytes(path, limits.MAX_UNPACKED_BYTES)})
        own_files = {agent_id_of(file.name) for file in files_beside(path, None)}
        reader = _read(_file_chunks(path), str(path), keep_text, own_files)
        if reader.is_transcript:
            beside = files_beside(path, reader.builder.subagents.lane_ids)
            read_subagents(reader, {_name(file): partial(_file_chunks, file) for file in beside})
    except FileNotFoundError:
        raise BadInput(f"{path} does not exist.") from None
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    return reader.trace


def _starts_as_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(ZIP_START)) == ZIP_START


def _read(chunks: Iterable[bytes], name: str, keep_text: bool, own_files: Collection[str] = ()) -> TraceReader:
    reader = TraceReader(keep_text=keep_text, own_files=own_files)
    start = b""
    for chunk in chunks:
        start = start if start.strip() else chunk[:1000]
        reader.feed(chunk)
        if not reader.saw_a_message and reader.trace.unlisted_problems > limits.MAX_LINES_BEFORE_A_MESSAGE:
            break
    reader.finish()
    # A failed result is worth showing even alone. A successful one alone would pass for a run that called no tool.
    if not reader.saw_a_message and reader.trace.status != "failed":
        raise BadInput(f"{name} holds no Claude Code messages. {likely_cause(name, start, reader.trace)}.")
    return reader


def _name(file: Path) -> str:
    return encodable(file.name)


def _file_chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from _chunks(file)


def _chunks(source: Any) -> Iterator[bytes]:
    if isinstance(source, bytes | bytearray | memoryview):
        source = io.BytesIO(source)
    if hasattr(source, "read"):
        file = _bytes_under(source)
        while chunk := file.read(CHUNK_BYTES):
            yield _encoded(chunk)
    else:
        items = [source] if isinstance(source, Mapping) else source
        for item in items:
            line = _encoded(item)
            yield line if line.endswith(b"\n") else line + b"\n"


def _bytes_under(file: Any) -> Any:
    """A text file may not be in the encoding it was opened with, so its bytes are read where none has been yet."""
    with suppress(AttributeError, OSError):
        if file.tell() == 0:
            return file.buffer
    return file


def _encoded(item: object) -> bytes:
    if isinstance(item, bytes | bytearray):
        return bytes(item)
    if not isinstance(item, str):
        try:
            item = json.dumps(dict(item) if isinstance(item, Mapping) else item, default=str, skipkeys=True)
        except (RecursionError, ValueError):
            item = "a message that cannot be written as JSON"
    return item.encode(errors="surrogatepass")


def _unzip(data: bytes, name: str, max_bytes: int) -> dict[str, bytes]:
    """The files in it that can be part of a trace. Nothing is written to disk."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [member for member in archive.infolist() if _is_wanted(member.filename.replace("\\", "/"))]
            if len(members) > limits.MAX_ZIPPED_FILES:
                raise BadInput(f"{name} holds more than the limit of {limits.MAX_ZIPPED_FILES:,} files.")
            if sum(member.file_size for member in members) > max_bytes:
                raise BadInput(f"Unpacked, {name} is larger than the limit of {size_in_words(max_bytes)}.")
            return {member.filename: archive.read(member) for member in members}
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        why = (
            "it has a password" if "password" in str(error) else "it is cut off or damaged, or packed in an unusual way"
        )
        raise BadInput(f"{name} cannot be unpacked: {why}.") from None


def _is_wanted(path: str) -> bool:
    *folders, name = path.split("/")
    beside_the_trace = (
        {"__MACOSX", "tool-results"} & set(folders) or name.startswith(".") or name == "sessions-index.json"
    )
    return name.endswith((".jsonl", ".json")) and not beside_the_trace
