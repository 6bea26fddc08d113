"""What the editor does with a verifier: reviewing it, saving it, and installing it for plain `claude`."""

import hashlib
import re
import time
from pathlib import Path

from msgspec.structs import replace

from verifier_lab.agents.definition import AgentDefinition, Remark, read_definition, review
from verifier_lab.common.course import PACKAGED_COURSE, home_folder
from verifier_lab.common.files import decode_text, write_atomically
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs.verifiers import FORMAT, Verifier, Versions

SAVED_NAME = re.compile(r"\w[\w -]{0,39}")
# Names that already mean something in a menu, on the scoreboard, or to Windows.
RESERVED = re.compile(
    r"v1|v2|installed|none|self_check|transcript_reader|vote|referee|con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE
)


class NameTaken(BadInput):
    """Saving would overwrite another verifier."""


def review_verifier(versions: Versions, definition: AgentDefinition, worker: AgentDefinition | None) -> list[Remark]:
    """Everything worth saying about a verifier in the editor, the most important first."""
    remarks = review(definition, versions.lab.tool_names())
    if definition.tools and worker and worker.tools is not None and set(definition.tools) <= set(worker.tools):
        text = f"These are {worker.name}'s own tools, so this verifier may only repeat its work."
        remarks.insert(0, Remark("warning", text))
    return sorted(remarks, key=lambda remark: remark.level != "error")


def save_verifier(versions: Versions, folder: Path, name: str, text: str, *, overwrite: bool = False) -> Verifier:
    name = name.strip()
    if not SAVED_NAME.fullmatch(name):
        raise BadInput("A verifier's name must be 1 to 40 letters, digits, spaces, dashes or underscores.")
    if RESERVED.fullmatch(name) or name in versions.shipped_files:
        raise BadInput(f"The name {name} is reserved: choose another.")
    verifier = versions.parse(name, text, "This verifier", folder)
    # Some file systems ignore case, so everywhere `Mine` is the same name as `mine`.
    taken = next((path for path in folder.glob("*.md") if path.stem.casefold() == name.casefold()), None)
    if taken and not overwrite:
        raise NameTaken(f"There is already a verifier named {taken.stem}.")
    path = taken or folder / f"{name}.md"
    first_line, _, rest = verifier.text.lstrip().partition("\n")
    write_atomically(path, f"{first_line}\n# verifier-lab format: {FORMAT}\n{rest}")
    return versions.read(path)


def install_verifier(versions: Versions, verifier: Verifier) -> Path | None:
    """Returns where an edited file that it replaced was kept."""
    target = versions.installed_file
    if target.is_relative_to(PACKAGED_COURSE):
        raise LabError("This needs a course folder of your own: make one with `verifier-lab init DIR`.")
    # An uploaded file may hold keys, such as hooks, that must not reach Claude Code.
    passed_on = replace(verifier.definition, name=versions.lab.manifest.checker, dropped_keys=())
    text = verifier.text if passed_on == verifier.definition else passed_on.to_markdown()
    for name, source in verifier.files().items():
        _replace(versions, target.with_name(Path(name).name), source)
    return _replace(versions, target, text.encode())


def _replace(versions: Versions, target: Path, new: bytes) -> Path | None:
    kept = _set_aside(versions, target) if _is_users_own(versions, target, new) else None
    write_atomically(target, new)
    return kept


def _is_users_own(versions: Versions, target: Path, new: bytes) -> bool:
    """Whether replacing the file would lose a text that is nowhere else."""
    if not target.is_file():
        return False
    known = [decode_text(new), *(each.text for each in versions.shipped().values())]
    return decode_text(target.read_bytes()).strip() not in map(str.strip, known)


def _set_aside(versions: Versions, target: Path) -> Path:
    content = target.read_bytes()
    name = f"was-installed-{time.strftime('%Y%m%d')}-{hashlib.sha256(content).hexdigest()[:6]}{target.suffix}"
    kept = home_folder() / versions.saved_in / name
    write_atomically(kept, content)
    for brought in _checks_beside(target):
        copy = kept.with_name(brought.name)
        if not copy.exists():
            write_atomically(copy, brought.read_bytes())
    return kept


def _checks_beside(definition: Path) -> list[Path]:
    """A verifier that is set aside does not load without them."""
    try:
        name = read_definition(definition).checks
    except BadInput:
        return []
    return [path for path in definition.parent.iterdir() if path.name == name]
