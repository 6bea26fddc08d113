"""The verifiers a run can use: the two shipped ones, the installed one, and those that students have saved."""

import hashlib
import os
import re
import time
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from verifier_lab.agents.definition import (
    MAX_DEFINITION_BYTES,
    AgentDefinition,
    Remark,
    parse_definition,
    read_definition,
    require_runnable,
    review,
)
from verifier_lab.course import course_folder, home_folder, writable_course
from verifier_lab.errors import BadInput
from verifier_lab.files import decode_text, read_bytes, write_atomically
from verifier_lab.tissue.names import ANALYST, ANALYZE, CHECK, CLASSIFY, TOOLS, VERIFIER

SHIPPED = {
    "v1": "docs/verifier_versions/v1_reruns_the_work.md",
    "v2": "docs/verifier_versions/v2_checks_the_file.md",
}
INSTALLED = ".claude/agents/tissue-verifier.md"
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


def parse_verifier(name: str, source: str | bytes, origin: str) -> Verifier:
    """Read a definition, refusing one that Claude Code could not run."""
    definition = require_runnable(parse_definition(source, origin), TOOLS, origin)
    text = decode_text(source) if isinstance(source, bytes) else source
    if (stamp := FORMAT_LINE.search(text)) and int(stamp[1]) > FORMAT:
        raise BadInput(f"{origin} was saved in format {stamp[1]}: open it with a newer Verifier Lab.")
    return Verifier(name, FORMAT_LINE.sub("", text), definition)


def read_verifier(path: Path, name: str | None = None) -> Verifier:
    return parse_verifier(name or path.stem, read_bytes(path, MAX_DEFINITION_BYTES), path.name)


def load_verifier(choice: str | Path | None = None) -> Verifier:
    """`v1`, `v2`, a file, or the name of a saved verifier; with no choice, the installed one."""
    if choice is None or choice == "installed":
        return installed_verifier()
    if choice in SHIPPED:
        return read_verifier(course_folder() / SHIPPED[str(choice)], str(choice))
    for path in (Path(choice), verifiers_folder() / f"{choice}.md"):
        if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long
            return read_verifier(path)
    raise BadInput(f"The verifier must be v1, v2, a saved verifier or a file, and there is no {choice}.")


def installed_verifier() -> Verifier:
    """What plain `claude` would use. It is read afresh each time, and named v1 or v2 if it is a copy of one."""
    installed = read_verifier(course_folder() / INSTALLED, "installed")
    return next((shipped for shipped in _shipped() if shipped.text.strip() == installed.text.strip()), installed)


def install(verifier: Verifier) -> Path | None:
    """Make this the verifier of plain `claude`. Returns where an edited one that it replaced was kept."""
    target, kept = writable_course() / INSTALLED, None
    # An uploaded file may hold keys, such as hooks, that must not reach Claude Code.
    passed_on = replace(verifier.definition, name=VERIFIER, dropped_keys=())
    text = verifier.text if passed_on == verifier.definition else passed_on.to_markdown()
    if target.is_file():
        current = target.read_bytes()
        if decode_text(current).strip() not in [text.strip(), *(shipped.text.strip() for shipped in _shipped())]:
            digest = hashlib.sha256(current).hexdigest()[:6]
            kept = verifiers_folder() / f"was-installed-{time.strftime('%Y%m%d')}-{digest}.md"
            write_atomically(kept, current)
    write_atomically(target, text)
    return kept


def _shipped() -> list[Verifier]:
    return [load_verifier(name) for name in SHIPPED]


def load_analyst() -> AgentDefinition:
    path = course_folder() / f".claude/agents/{ANALYST}.md"
    return require_runnable(read_definition(path), TOOLS, path.name)


def review_verifier(definition: AgentDefinition) -> list[Remark]:
    """Everything worth saying about a verifier, the most important first."""
    remarks = review(definition, TOOLS)
    if {ANALYZE, CLASSIFY} & set(definition.tools or ()) and CHECK not in (definition.tools or ()):
        text = "These are the analyst's tools: this verifier can only repeat the analyst's work, mistakes included."
        remarks.insert(0, Remark("warning", text))
    return sorted(remarks, key=lambda remark: remark.level != "error")


def verifiers_folder() -> Path:
    return home_folder() / "verifiers"


def save_verifier(folder: Path, name: str, text: str, *, overwrite: bool = False) -> Verifier:
    name = name.strip()
    if not SAVED_NAME.fullmatch(name):
        raise BadInput("A verifier's name must be 1 to 40 letters, digits, spaces, dashes or underscores.")
    if RESERVED.fullmatch(name):
        raise BadInput(f"The name {name} is reserved: choose another.")
    verifier = parse_verifier(name, text, "This verifier")
    # Some file systems ignore case, so everywhere `Mine` is the same name as `mine`.
    taken = next((path for path in folder.glob("*.md") if path.stem.casefold() == name.casefold()), None)
    if taken and not overwrite:
        raise NameTaken(f"There is already a verifier named {taken.stem}.")
    path = taken or folder / f"{name}.md"
    first_line, _, rest = verifier.text.lstrip().partition("\n")
    write_atomically(path, f"{first_line}\n# verifier-lab format: {FORMAT}\n{rest}")
    return read_verifier(path)


def saved_verifiers(folder: Path) -> tuple[list[Verifier], list[str]]:
    """The verifiers in a folder, and a sentence for each file that could not be read."""
    whole, damaged = [], []
    for path in sorted(folder.glob("[!.]*.md")):
        try:
            whole.append(read_verifier(path))
        except BadInput as error:
            damaged.append(str(error))
    return whole, damaged
