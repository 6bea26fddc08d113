"""A case: one piece of work to be done and checked, and its truth."""

import json
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec import Struct

from verifier_lab.common.files import read_bytes

MAX_PATCH_BYTES = 20_000_000
MAX_TITLE_CHARS = 60
FIELD = re.compile(r"\{([A-Za-z_]\w*)\}")  # other braces, as in code or JSON, are only text
USUAL_KIND = "case"
MISSED, CAUGHT = "tests miss it", "tests catch it"  # the two kinds of twins


class FixedWork(Struct, frozen=True):
    """Work that a case brings with it, so that no worker runs."""

    task: str
    report: str
    right: bool
    why: str = ""
    base: str | None = None  # a commit of the project. Without one, a patch applies to its files as they are
    patch: Path | None = None
    pair: str | None = None  # shared by two twins
    planted: tuple[str, int] | None = None  # the file and the line of the defect
    without: tuple[tuple[str, int, int], ...] = ()  # taken out of `base` before the patch: file, first and last line

    @property
    def title(self) -> str:
        return textwrap.shorten(self.task.partition("\n")[0], MAX_TITLE_CHARS, placeholder="…")

    def read_patch(self) -> bytes:
        patch = read_bytes(self.patch, MAX_PATCH_BYTES) if self.patch else b""
        # git ends a heading with a line feed alone. So these ends are from a checkout on Windows, not from the work.
        return patch.replace(b"\r\n", b"\n") if patch.partition(b"\n")[0].endswith(b"\r") else patch


@dataclass(frozen=True)
class Case:
    id: str
    kind: str = USUAL_KIND
    fields: Mapping[str, Any] = field(default_factory=dict)  # an agent sees only those that the request names
    files: Mapping[str, Path] = field(default_factory=dict)  # by their path in the run's folder
    truth: Any = None  # only the judge sees this
    work: FixedWork | None = None

    def fill(self, template: str) -> str:
        values = {"id": self.id, **self.fields}
        return FIELD.sub(lambda name: _as_text(values[name[1]]), template).strip()


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
