"""Uploaded traces on disk, so that one outlives a reload. Each is a folder named by a hash of its files."""

import hashlib
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from verifier_lab.common.files import explain_write_errors, write_atomically
from verifier_lab.errors import BadInput
from verifier_lab.trace.model import Trace
from verifier_lab.trace.sources import read_uploads
from verifier_lab.trace.subagent_files import bare_name, is_subagent_file


@dataclass(frozen=True)
class UploadedTraces:
    folder: Path
    max_unpacked: int

    def keep(self, files: Mapping[str, bytes]) -> str:
        """Returns the name to read it by. Files that are no trace are refused, and are not kept."""
        read_uploads(files, self.max_unpacked)
        plain = {
            re.sub(r"[^\w .-]", "_", bare_name(name))[-100:].strip(". ") or "trace": data
            for name, data in files.items()
        }
        digest = hashlib.sha256()
        for file_name, data in sorted(plain.items()):
            digest.update(file_name.encode() + hashlib.sha256(data).digest())
        name = digest.hexdigest()[:16]
        draft = self.folder / f".{name}"
        for file_name, data in plain.items():
            write_atomically(draft / file_name, data)
        self.remove(name)
        with explain_write_errors(self.folder):
            draft.rename(self.folder / name)
        return name

    def titles(self) -> dict[str, str]:
        """The name of each one's main file, the newest first."""
        folders = sorted(self.folder.glob("[!.]*/"), key=lambda path: -path.stat().st_mtime_ns)
        names = {folder.name: [path.name for path in folder.iterdir()] for folder in folders}
        return {name: min(files, key=is_subagent_file) for name, files in names.items() if files}

    def read(self, name: str) -> Trace:
        if name not in self.titles():
            raise BadInput("That upload is not here. Drop its files again.")
        return read_uploads(
            {path.name: path.read_bytes() for path in (self.folder / name).iterdir()}, self.max_unpacked
        )

    def remove(self, name: str) -> None:
        if name in self.titles():
            shutil.rmtree(self.folder / name, ignore_errors=True)
