"""A verifier as a named agent file, and the folder in which a user's own are saved."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from verifier_lab.agents.definition import MAX_DEFINITION_BYTES, AgentDefinition, parse_definition
from verifier_lab.common.files import decode_text, encodable, read_bytes, write_atomically
from verifier_lab.common.loading import MAX_SOURCE_BYTES
from verifier_lab.errors import BadInput

AGENTS = ".claude/agents"
FORMAT = 1
FORMAT_LINE = re.compile(r"^# verifier-lab format: (\d{1,9})\n", re.MULTILINE)  # a comment, which Claude Code skips
SAVED_NAME = re.compile(r"\w[\w -]{0,39}")
# Names that already mean something in a menu, on the scoreboard, or to Windows.
RESERVED = re.compile(
    r"v1|v2|installed|none|self_check|transcript_reader|vote|referee|con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE
)


class NameTaken(BadInput):
    """Saving would overwrite another verifier."""


@dataclass(frozen=True)
class Verifier:
    name: str  # `v1`, `v2`, `installed`, or what a student called it
    text: str
    definition: AgentDefinition
    checks: Path | None = None  # the file that its `checks:` line names

    def files(self) -> dict[str, bytes]:
        """What it brings to a run, or to the folder where it is installed."""
        if not self.checks:
            return {}
        return {f"{AGENTS}/{self.checks.name}": read_bytes(self.checks, MAX_SOURCE_BYTES)}


@dataclass(frozen=True)
class VerifierFiles:
    runnable: Callable[[AgentDefinition, str], AgentDefinition]  # refuses one that names a tool which the lab lacks

    def parse(self, name: str, source: str | bytes, origin: str, folder: Path | None = None) -> Verifier:
        """`folder` is where the verifier is kept. Without one, it cannot bring checks."""
        definition = self.runnable(parse_definition(source, origin), origin)
        checks = folder / definition.checks if folder and definition.checks else None
        if definition.checks and not (checks and checks.is_file()):
            raise BadInput(f"{origin} has `checks: {definition.checks}`, and no such file is kept beside it.")
        text = decode_text(source) if isinstance(source, bytes) else source
        if (stamp := FORMAT_LINE.search(text)) and int(stamp[1]) > FORMAT:
            raise BadInput(f"{origin} was saved in format {stamp[1]}: open it with a newer Verifier Lab.")
        return Verifier(name, FORMAT_LINE.sub("", text), definition, checks)

    def read(self, path: Path, name: str | None = None) -> Verifier:
        return self.parse(
            name or encodable(path.stem), read_bytes(path, MAX_DEFINITION_BYTES), path.name, path.absolute().parent
        )

    def read_all(self, folder: Path) -> tuple[list[Verifier], list[str]]:
        """The verifiers in a folder, and a sentence for each file that could not be read."""
        whole, damaged = [], []
        for path in sorted(folder.glob("[!.]*.md")):
            try:
                whole.append(self.read(path))
            except BadInput as error:
                damaged.append(str(error))
        return whole, damaged

    def save(self, folder: Path, name: str, text: str, *, overwrite: bool = False) -> Verifier:
        name = name.strip()
        if not SAVED_NAME.fullmatch(name):
            raise BadInput("A verifier's name must be 1 to 40 letters, digits, spaces, dashes or underscores.")
        if RESERVED.fullmatch(name):
            raise BadInput(f"The name {name} is reserved: choose another.")
        verifier = self.parse(name, text, "This verifier", folder)
        # Some file systems ignore case, so everywhere `Mine` is the same name as `mine`.
        taken = next((path for path in folder.glob("*.md") if path.stem.casefold() == name.casefold()), None)
        if taken and not overwrite:
            raise NameTaken(f"There is already a verifier named {taken.stem}.")
        path = taken or folder / f"{name}.md"
        first_line, _, rest = verifier.text.lstrip().partition("\n")
        write_atomically(path, f"{first_line}\n# verifier-lab format: {FORMAT}\n{rest}")
        return self.read(path)


def unused_name(name: str, taken: Sequence[str]) -> str:
    candidates = (name, *(f"{name} ({number})" for number in range(2, len(taken) + 2)))
    return next(candidate for candidate in candidates if candidate not in taken)
