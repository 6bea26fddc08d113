"""Where one user's runs, verifiers, drafts and uploads are kept, and how much a classroom visitor may keep."""

import re
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from verifier_lab.agents.recording import Opening
from verifier_lab.agents.saved_runs import TRACE_FILE
from verifier_lab.common.files import decode_text, size_in_words, version_of, write_atomically
from verifier_lab.course.classroom.uploads import UploadedTraces
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs import Lab, summarize
from verifier_lab.labs.finding import course_lab
from verifier_lab.labs.keeping import save_verifier
from verifier_lab.labs.replaying import replay
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.trace.limits import MAX_UNPACKED_BYTES

UNPACKS_TO = 4  # how many times the limit on uploads a visitor's zip may hold


class Limits(NamedTuple):
    """What one visitor to a classroom may keep."""

    runs: int = 100
    runs_at_once: int = 2
    verifiers: int = 20  # in each lab
    slides: int = 3
    upload_bytes: int = 5_000_000
    pixels: int = 4_000_000  # a small file can hold a huge image, and measuring takes 20 bytes a pixel
    traces: int = 3
    room_is_full: bool = False


class SavedRun(NamedTuple):
    id: str
    path: Path  # of its trace
    title: str = ""
    opening: Opening | None = None  # None if it cannot be read


@dataclass(frozen=True)
class SavedWork:
    """Where a method takes a `lab`, None is the course's own."""

    folder: Path
    limits: Limits | None = None  # None for the owner of this machine

    def run_folders(self) -> list[Path]:
        """Newest first."""
        return sorted(self.folder.glob("runs/[!.]*/"), reverse=True)

    def saved_runs(self, most: int | None = None) -> Iterator[SavedRun]:
        """Newest first. Each is read only when it is asked for."""
        for folder in self.run_folders()[:most]:
            try:
                yield _read_run(folder, version_of(folder / TRACE_FILE))
            except (OSError, LabError):  # a failure is not cached, since its cause may pass
                yield SavedRun(folder.name, folder / TRACE_FILE)

    def verifiers(self, lab: Lab | None = None) -> tuple[dict[str, Verifier], list[str]]:
        """The lab's versions and this user's own by name, and a sentence for each that could not be read."""
        versions = (lab or course_lab()).versions
        shipped, broken = versions.read_all(versions.shipped_files)
        saved, damaged = versions.saved(self.folder)
        return shipped | {name: each for name, each in saved.items() if name not in shipped}, broken + damaged

    def save_verifier(self, name: str, text: str, *, overwrite: bool = False, lab: Lab | None = None) -> Verifier:
        self.check_upload(len(text))
        versions = (lab or course_lab()).versions
        folder = self.folder / versions.saved_in
        names = {path.stem.casefold() for path in folder.glob("*.md")} | {name.strip().casefold()}
        if self.limits and len(names) > self.limits.verifiers:
            raise LabError(f"A visitor can keep {self.limits.verifiers} verifiers: replace one of yours.")
        return save_verifier(versions, folder, name, text, overwrite=overwrite)

    def draft(self, lab: Lab | None = None) -> str | None:
        """The last text of the editor, for a browser that does not hold its own."""
        path = self._draft_file(lab)
        return decode_text(path.read_bytes()) if path.is_file() else None

    def keep_draft(self, text: str, lab: Lab | None = None) -> None:
        self.check_upload(len(text))
        write_atomically(self._draft_file(lab), text.encode(errors="replace"))

    def uploads(self) -> dict[str, Path]:
        return {path.name: path for path in sorted((self.folder / "uploads").glob("[!.]*")) if path.is_file()}

    def keep_upload(self, name: str, data: bytes) -> str:
        """Keep an input for a run, under another name if this one is taken. Returns the name."""
        self.check_upload(len(data))
        path = first_choice = self.folder / "uploads" / Path(name).name
        number = 1
        while path.exists() and path.read_bytes() != data:
            number += 1
            path = first_choice.with_stem(f"{first_choice.stem}_{number}")
        if self.limits and len({*self.uploads(), path.name}) > self.limits.slides:
            raise LabError(f"A visitor can keep {self.limits.slides} slides: choose one of yours, and remove it.")
        write_atomically(path, data)
        return path.name

    def uploaded_traces(self) -> UploadedTraces:
        most = self.limits.upload_bytes * UNPACKS_TO if self.limits else MAX_UNPACKED_BYTES
        return UploadedTraces(self.folder / "uploads/.traces", most)

    def keep_trace(self, files: Mapping[str, bytes]) -> str:
        self.check_upload(sum(map(len, files.values())))
        store = self.uploaded_traces()
        if self.limits and len(store.titles()) >= self.limits.traces:
            raise LabError(f"A visitor can keep {self.limits.traces} traces: remove one below.")
        return store.keep(files)

    def check_upload(self, size: int) -> None:
        if self.limits and self.limits.room_is_full:
            raise LabError("The class's folder is full, so nothing more can be kept. Tell the instructor.")
        if self.limits and size > self.limits.upload_bytes:
            raise BadInput(f"In a classroom an upload is limited to {size_in_words(self.limits.upload_bytes)}.")

    def _draft_file(self, lab: Lab | None) -> Path:
        return self.folder / (lab or course_lab()).versions.saved_in / ".verifier.draft"


@lru_cache(maxsize=4096)
def _read_run(folder: Path, _version: Hashable) -> SavedRun:
    """Its title gives its time, verdict, settings and player. `_version` tells the cache when the file has changed."""
    recording = replay(folder / TRACE_FILE)
    if recording.opening is None:
        raise BadInput(f"The run {folder.name} has lost its first line.")
    summary = summarize(recording)
    began = re.match(r"\d{4}(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d)", folder.name)
    when = "{}-{} {}:{}:{}".format(*began.groups()) if began else folder.name
    player = recording.casting.model if recording.casting else recording.opening.source
    about = [summary.verdict.headline if summary.verdict else None, summary.title, player]
    title = f"Yours, {when}: {' · '.join(filter(None, about))}"
    return SavedRun(folder.name, folder / TRACE_FILE, title, recording.opening)
