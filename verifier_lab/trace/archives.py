"""A zip of a session: the transcript and the folder of its subagents."""

import io
import zipfile
import zlib

from verifier_lab.common.files import size_in_words
from verifier_lab.errors import BadInput

MAX_MEMBERS = 5_000
ZIP_START = b"PK\x03\x04"


def is_zip(data: bytes) -> bool:
    return data.startswith(ZIP_START)


def unzip(data: bytes, name: str, max_bytes: int) -> dict[str, bytes]:
    """The files in it that can be part of a trace. Nothing is written to disk."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [member for member in archive.infolist() if _is_wanted(member.filename.replace("\\", "/"))]
            if len(members) > MAX_MEMBERS:
                raise BadInput(f"{name} holds more than the limit of {MAX_MEMBERS:,} files.")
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
