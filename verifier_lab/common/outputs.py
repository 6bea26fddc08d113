"""The one rule for a command's output: a file is replaced only if its content shows that nothing of the user's is lost.

A name, a date or a "made by Verifier Lab" line cannot show that, because an edited file has them too. So a command
keeps a receipt for what it writes: a digest of the job and of every byte. A file with a receipt is untouched, and the
job that made it is about to make it again.
"""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from verifier_lab.common.course import home_folder
from verifier_lab.common.files import explain_write_errors, output_file
from verifier_lab.errors import BadInput, LabError

RECEIPTS = "runs/.written"
CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Outputs:
    """The files of one command. Call `check` before any slow work or question, and later `write` or `open`."""

    job: str  # the command and what it reads, such as "export /home/ada/run.jsonl"
    force: bool
    can_be_made_again: bool = True  # a class's votes and a model's run cannot, so they get no receipt
    has_a_copy: Callable[[Path], bool] | None = None  # whether the same bytes are safe somewhere else

    def check(self, *paths: Path) -> None:
        """Refuse unless all of these files may be written. This changes nothing."""
        for path in paths:
            _require_a_place(path)
        if self.force:
            return
        in_the_way = [path for path in paths if not self._loses_nothing(path)]
        if not in_the_way:
            return
        which = str(in_the_way[0])
        if len(in_the_way) > 1:
            which += f" (and {len(in_the_way) - 1} more)"
        raise BadInput(f"{which} exists, and may hold work of yours. Move it away, or add --force to replace it.")

    @contextmanager
    def open(self, path: Path) -> Iterator[BinaryIO]:
        """Open a draft that takes the place of `path` once it is complete."""
        with output_file(path) as draft:
            yield draft
            self.check(path)  # again, because the user may have saved the file while the command worked
            draft.seek(0)
            receipt = self._receipt(draft)
        if self.can_be_made_again:
            with suppress(OSError):  # without its receipt, the file is only refused next time
                receipt.parent.mkdir(parents=True, exist_ok=True)
                receipt.touch()

    def write(self, path: Path, content: bytes) -> None:
        with self.open(path) as draft:
            draft.write(content)

    def write_all(self, files: Mapping[Path, bytes]) -> None:
        """Write files that belong together. If one is in the way, none is written."""
        self.check(*files)
        for path, content in files.items():
            self.write(path, content)

    def _loses_nothing(self, path: Path) -> bool:
        if not path.is_file() or path.stat().st_size == 0:  # a pipe or a device keeps nothing either
            return True
        try:
            with path.open("rb") as file:
                receipt = self._receipt(file)
            if receipt.exists():
                return True
            return self.has_a_copy is not None and self.has_a_copy(path)
        except OSError:
            return False

    def _receipt(self, file: BinaryIO) -> Path:
        digest = hashlib.sha256(os.fsencode(self.job) + b"\0")
        while chunk := file.read(CHUNK_BYTES):
            digest.update(chunk)
        return home_folder() / RECEIPTS / digest.hexdigest()


def _require_a_place(path: Path) -> None:
    with explain_write_errors(path):
        if path.is_dir():
            raise BadInput(f"{path} is a folder, not a file.")
        if path.exists() and not path.is_file():
            return  # a pipe or a device is written through
        folder = next(parent for parent in Path(os.path.realpath(path)).parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise LabError(f"Could not write {path}: {folder} is not a folder that you can write in.")
