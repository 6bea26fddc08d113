"""Uploaded traces on disk, so that one outlives a reload. Each is a folder named by a hash of its first files."""

import hashlib
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from verifier_lab.common.files import explain_write_errors, write_atomically
from verifier_lab.errors import BadInput
from verifier_lab.trace.model import Trace
from verifier_lab.trace.sources import read_uploads
from verifier_lab.trace.subagent_files import agent_id_of, bare_name, is_subagent_file

AGENT_ID = re.compile(rb'"agentId": ?"([^"]+)"')


class Upload(NamedTuple):
    title: str  # the name of its main file
    time: float  # when it was last added to
    size: int


@dataclass(frozen=True)
class UploadedTraces:
    folder: Path
    max_unpacked: int

    def keep(self, files: Mapping[str, bytes]) -> str:
        """Returns the name to read it by. Files that are no trace are refused, and are not kept."""
        read_uploads(files, self.max_unpacked)
        plain = _with_plain_names(files)
        digest = hashlib.sha256()
        for file_name, data in sorted(plain.items()):
            digest.update(file_name.encode() + hashlib.sha256(data).digest())
        name = digest.hexdigest()[:16]
        if name in self.listed():  # it keeps the files that were added to it
            self.add(name, files)
            return name
        draft = self.folder / f".{name}"
        for file_name, data in plain.items():
            write_atomically(draft / file_name, data)
        with explain_write_errors(self.folder):
            draft.rename(self.folder / name)
        return name

    def add(self, name: str, files: Mapping[str, bytes]) -> None:
        """A transcript and its subagents' files lie in different folders, so they may come in two goes."""
        plain = _with_plain_names(files)
        read_uploads(self._files(name) | plain, self.max_unpacked)
        for file_name, data in plain.items():
            write_atomically(self.folder / name / file_name, data)

    def owner_of(self, file_names: list[str]) -> str | None:
        """For subagents' files alone: the newest upload whose transcript names one of those agents."""
        names = [bare_name(name) for name in file_names]
        if not all(map(is_subagent_file, names)):
            return None
        agent_ids = {agent_id_of(name).encode(errors="replace") for name in names}
        for name, upload in self.listed().items():
            transcript = (self.folder / name / upload.title).read_bytes()
            if not is_subagent_file(upload.title) and agent_ids & set(AGENT_ID.findall(transcript)):
                return name
        return None

    def listed(self) -> dict[str, Upload]:
        """By name, the newest first."""
        uploads = {}
        for folder in self.folder.glob("[!.]*/"):
            sizes = {path.name: path.stat().st_size for path in folder.iterdir()}
            if sizes:
                title = min(sorted(sizes), key=is_subagent_file)
                uploads[folder.name] = Upload(title, folder.stat().st_mtime, sum(sizes.values()))
        return dict(sorted(uploads.items(), key=lambda item: -item[1].time))

    def titles(self) -> dict[str, str]:
        return {name: upload.title for name, upload in self.listed().items()}

    def read(self, name: str) -> Trace:
        return read_uploads(self._files(name), self.max_unpacked)

    def remove(self, name: str) -> None:
        if name in self.listed():
            shutil.rmtree(self.folder / name, ignore_errors=True)

    def _files(self, name: str) -> dict[str, bytes]:
        if name not in self.listed():
            raise BadInput("That upload is not here. Drop its files again.")
        return {path.name: path.read_bytes() for path in (self.folder / name).iterdir()}


def _with_plain_names(files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {
        re.sub(r"[^\w .-]", "_", bare_name(name))[-100:].strip(". ") or "trace": data for name, data in files.items()
    }
