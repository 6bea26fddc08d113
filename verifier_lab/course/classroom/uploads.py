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
from verifier_lab.trace.sources import read_uploads, unpack
from verifier_lab.trace.subagent_files import agent_id_of, bare_name, is_subagent_file, of_other_sessions

AGENT_ID = re.compile(rb'"agentId": ?"([^"]+)"')
NOTHING_CHANGED = "Nothing was added or replaced."
ONE_SESSION = "Give only the files of one session."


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
        self._new_among(files, kept={})
        plain = {_plain(file_name): data for file_name, data in files.items()}
        digest = hashlib.sha256()
        for file_name, data in sorted(plain.items()):
            digest.update(file_name.encode() + hashlib.sha256(data).digest())
        name = digest.hexdigest()[:16]
        if name in self.listed():  # it keeps the files that were added to it
            (self.folder / name).touch()  # so that it is listed first
            return name
        draft = self.folder / f".{name}"
        for file_name, data in plain.items():
            write_atomically(draft / file_name, data)
        with explain_write_errors(self.folder):
            draft.rename(self.folder / name)
        return name

    def add(self, name: str, files: Mapping[str, bytes]) -> None:
        """A transcript and its subagents' files lie in different folders, so they may come in two goes."""
        new = self._new_among(files, kept=self._files(name))
        for file_name, data in new.items():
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

    def _new_among(self, files: Mapping[str, bytes], kept: Mapping[str, bytes]) -> dict[str, bytes]:
        """The files, unpacked, that are not kept yet. All are refused unless they make one session with the rest."""
        before = {_plain(file_name): data for file_name, data in unpack(kept, self.max_unpacked)}
        after = dict(before)
        for file_name, data in unpack(files, self.max_unpacked):
            if after.setdefault(_plain(file_name), data) != data:
                raise BadInput(f"Two different files are named {file_name}. {NOTHING_CHANGED} {ONE_SESSION}")
        read_uploads(after, self.max_unpacked)
        if strangers := of_other_sessions(after) - of_other_sessions(before):
            raise BadInput(f"{min(strangers)} is not from the same session as the transcript. {NOTHING_CHANGED}")
        return {file_name: data for file_name, data in after.items() if file_name not in before}

    def _files(self, name: str) -> dict[str, bytes]:
        if name not in self.listed():
            raise BadInput("That upload is not here. Drop its files again.")
        return {path.name: path.read_bytes() for path in (self.folder / name).iterdir()}


def _plain(name: str) -> str:
    return re.sub(r"[^\w .-]", "_", bare_name(name))[-100:].strip(". ") or "trace"
