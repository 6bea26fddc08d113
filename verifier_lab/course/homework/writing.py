"""Where a marking's files go, and how they are written again and again with no loss of anyone's edits."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from verifier_lab.common.files import write_atomically
from verifier_lab.common.outputs import Outputs
from verifier_lab.course.homework.store import Store
from verifier_lab.errors import BadInput, LabError


class Places(NamedTuple):
    first: Path  # the table after which the folders are named
    gradebook: Path | None
    upload: Path | None

    @property
    def marking(self) -> Path:
        return self.first.with_name(f"{self.first.stem}-marking")

    @property
    def feedback(self) -> Path:
        return self.first.with_name(f"{self.first.stem}-feedback")

    @property
    def feedback_zip(self) -> Path:
        table = self.upload or self.first
        return table.with_name(f"{table.stem}-feedback.zip")

    def copy_of(self, path: Path) -> Path:
        """Where a file is kept that has to make way."""
        return self.marking / "earlier" / f"{path.stem}-{_digest(path.read_bytes())[:8]}{path.suffix}"

    def outputs(self, path: Path, store: Store | None, *, force: bool = False) -> Outputs:
        def is_safe(file: Path) -> bool:
            return bool(store and store.has_written(_digest(file.read_bytes()))) or self.copy_of(file).exists()

        job = f"grade --upload {self.first.resolve()}" if path == self.upload else "grade"  # as on stored receipts
        return Outputs(job, force, can_be_made_again=False, has_a_copy=is_safe)


class Writer:
    def __init__(self, places: Places, store: Store) -> None:
        self._places, self._store = places, store
        self._last: dict[Path, tuple[bytes, Path]] = {}

    def went_to(self, path: Path) -> Path:
        return self._last[path][1] if path in self._last else path

    def write(self, files: Mapping[Path, bytes], *, force: bool = False) -> list[str]:
        """Returns a sentence for each that could not be written. One that was edited gets a new one beside it."""
        changed = {path: content for path, content in files.items() if not self._is_written(path, content)}
        self._store.note_written(map(_digest, changed.values()))
        said = []
        for path, content in changed.items():
            try:
                self._last[path] = content, self._write(path, content, force=force)
            except LabError as error:  # as when a spreadsheet on Windows has the file open
                self._last.pop(path, None)
                said.append(f"{error} That file is out of date. Your marks are saved.")
        return said

    def _is_written(self, path: Path, content: bytes) -> bool:
        return path in self._last and self._last[path][0] == content and path.exists() and self.went_to(path).exists()

    def _write(self, path: Path, content: bytes, *, force: bool) -> Path:
        if path.is_file() and path.read_bytes() == content:
            return path
        try:
            self._places.outputs(path, self._store).write(path, content)
        except BadInput:
            if not (force and path.is_file()):
                return self._write(path.with_stem(f"{path.stem}.new"), content, force=False)
            write_atomically(self._places.copy_of(path), path.read_bytes())
            self._places.outputs(path, self._store).write(path, content)
        return path


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
