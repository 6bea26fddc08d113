"""A lab's verifiers: the versions that ship with it, a user's saved ones, and the installed one for plain `claude`."""

import hashlib
import os
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from msgspec.structs import replace

from verifier_lab.agents.definition import (
    MAX_DEFINITION_BYTES,
    AgentDefinition,
    Remark,
    parse_definition,
    read_definition,
    review,
    warnings_in,
)
from verifier_lab.agents.toolbox import short_name
from verifier_lab.common.course import PACKAGED_COURSE, home_folder
from verifier_lab.common.files import decode_text, encodable, read_bytes, write_atomically
from verifier_lab.common.loading import MAX_SOURCE_BYTES
from verifier_lab.errors import BadInput, LabError
from verifier_lab.project.folder import Project

AGENTS = ".claude/agents"
INSTALLED = "installed"
FORMAT = 1
FORMAT_LINE = re.compile(r"^# verifier-lab format: (\d{1,9})\n", re.MULTILINE)  # a comment, which Claude Code skips
SAVED_NAME = re.compile(r"\w[\w -]{0,39}")
# Names that already mean something in a menu, on the scoreboard, or to Windows.
RESERVED = re.compile(
    r"v1|v2|installed|none|self_check|transcript_reader|vote|referee|con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE
)


@dataclass(frozen=True)
class Verifier:
    """An agent file with a name of its own, and perhaps a file of checks."""

    is_code: ClassVar[bool] = False  # then scripts play it, whoever plays the others
    name: str  # `v1`, `v2`, `installed`, or what a student called it
    text: str
    definition: AgentDefinition
    checks: Path | None = None  # the file that its `checks:` line names

    def files(self) -> dict[str, bytes]:
        """What it brings to a run, or to the folder where it is installed."""
        if not self.checks:
            return {}
        return {f"{AGENTS}/{self.checks.name}": read_bytes(self.checks, MAX_SOURCE_BYTES)}


def unused_name(name: str, taken: Sequence[str]) -> str:
    candidates = (name, *(f"{name} ({number})" for number in range(2, len(taken) + 2)))
    return next(candidate for candidate in candidates if candidate not in taken)


def agent_file(folder: Path, name: str) -> Path:
    """Claude Code knows an agent by its `name:` line, whatever its file is called."""
    usual = folder / AGENTS / f"{name}.md"
    return usual if usual.exists() else agents_in(folder).get(name, usual)


def agents_in(folder: Path) -> dict[str, Path]:
    found = {}
    for path in sorted((folder / AGENTS).rglob("*.md")):
        try:
            found[read_definition(path).name] = path
        except BadInput:
            continue  # a README, say
    return found


class NameTaken(BadInput):
    """Saving would overwrite another verifier."""


@dataclass(frozen=True)
class Versions:
    project: Project
    saved_in: str  # the folder of a user's own, within their home
    runs_checks: str | None = None  # the tool that runs a verifier's file of checks, if the lab has one

    @property
    def shipped_files(self) -> Mapping[str, Path]:
        return self.project.version_files

    def shipped(self) -> dict[str, Verifier]:
        """Those that can run. `read_all(shipped_files)` also says what is wrong with the others."""
        return self.read_all(self.shipped_files)[0]

    def saved(self, home: Path) -> tuple[dict[str, Verifier], list[str]]:
        return self.read_all({encodable(path.stem): path for path in sorted(home.glob(f"{self.saved_in}/[!.]*.md"))})

    def load(self, choice: str | Path | None = None) -> Verifier:
        """A version's name, a file, or the name of a saved verifier; with no choice, the installed one."""
        if choice is None and self.shipped_files and not self.installed_file.exists():
            choice = next(iter(self.shipped_files))
        if choice is None or choice == INSTALLED:
            return self.installed()
        if choice in self.shipped_files:
            return self.read(self.shipped_files[str(choice)], str(choice))
        for path in (Path(choice), home_folder() / self.saved_in / f"{choice}.md"):
            if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long
                return self.read(path)
        known = ", ".join([*self.shipped_files, "a saved verifier"])
        raise BadInput(f"The verifier must be {known} or a file, and there is no {choice}.")

    def parse(self, name: str, source: str | bytes, origin: str, folder: Path | None = None) -> Verifier:
        """`folder` is where the verifier is kept. Without one, it cannot bring checks."""
        definition = self.project.runnable(parse_definition(source, origin), origin)
        checks = folder / definition.checks if folder and definition.checks else None
        if definition.checks and not (checks and checks.is_file()):
            raise BadInput(f"{origin} has `checks: {definition.checks}`, and no such file is kept beside it.")
        text = decode_text(source) if isinstance(source, bytes) else source
        stamp = FORMAT_LINE.search(text)
        if stamp and int(stamp[1]) > FORMAT:
            raise BadInput(f"{origin} was saved in format {stamp[1]}: open it with a newer Verifier Lab.")
        return Verifier(name, FORMAT_LINE.sub("", text), definition, checks)

    def read(self, path: Path, name: str | None = None) -> Verifier:
        source = read_bytes(path, MAX_DEFINITION_BYTES)
        return self.parse(name or encodable(path.stem), source, path.name, path.absolute().parent)

    def read_all(self, files: Mapping[str, Path]) -> tuple[dict[str, Verifier], list[str]]:
        """The verifiers by name, and a sentence for each file that could not be read."""
        whole, damaged = {}, []
        for name, path in files.items():
            try:
                whole[name] = self.read(path, name)
            except BadInput as error:
                damaged.append(str(error))
        return whole, damaged

    def save(self, folder: Path, name: str, text: str, *, overwrite: bool = False) -> Verifier:
        name = name.strip()
        if not SAVED_NAME.fullmatch(name):
            raise BadInput("A verifier's name must be 1 to 40 letters, digits, spaces, dashes or underscores.")
        if RESERVED.fullmatch(name) or name in self.shipped_files:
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

    def warnings(self, definition: AgentDefinition) -> list[str]:
        """Where a verifier that can run does not do what its writer meant. Every command says these."""
        found = warnings_in(definition, self.project.usual_tools or self.project.tool_names())
        if definition.checks and not self.runs_checks:
            found.append("This lab does not read `checks:`.")
        elif definition.checks and definition.tools is not None and self.runs_checks not in definition.tools:
            tool = short_name(self.runs_checks or "")
            found.append(f"{definition.checks} is run by `{tool}`, which is not on the `tools:` line.")
        return found

    def review(self, definition: AgentDefinition, worker: AgentDefinition | None) -> list[Remark]:
        """Everything worth saying about a verifier in the editor, the most important first."""
        remarks = review(definition, self.project.tool_names())
        if definition.tools and worker and worker.tools is not None and set(definition.tools) <= set(worker.tools):
            text = f"These are {worker.name}'s own tools, so this verifier may only repeat its work."
            remarks.insert(0, Remark("warning", text))
        return sorted(remarks, key=lambda remark: remark.level != "error")

    @property
    def installed_file(self) -> Path:
        return agent_file(self.project.folder, self.project.manifest.checker)

    def installed(self) -> Verifier:
        """It is read afresh each time, and gets the name of a version if it is a copy of one."""
        installed = self.read(self.installed_file, INSTALLED)
        for version in self.shipped().values():
            if version.text.strip() == installed.text.strip() and version.files() == installed.files():
                return version
        return installed

    def install(self, verifier: Verifier) -> Path | None:
        """Returns where an edited file that it replaced was kept."""
        target = self.installed_file
        if target.is_relative_to(PACKAGED_COURSE):
            raise LabError("This needs a course folder of your own: make one with `verifier-lab init DIR`.")
        # An uploaded file may hold keys, such as hooks, that must not reach Claude Code.
        passed_on = replace(verifier.definition, name=self.project.manifest.checker, dropped_keys=())
        text = verifier.text if passed_on == verifier.definition else passed_on.to_markdown()
        for name, source in verifier.files().items():
            self._replace(target.with_name(Path(name).name), source)
        return self._replace(target, text.encode())

    def _replace(self, target: Path, new: bytes) -> Path | None:
        kept = self._set_aside(target) if self._is_users_own(target, new) else None
        write_atomically(target, new)
        return kept

    def _is_users_own(self, target: Path, new: bytes) -> bool:
        """Whether replacing the file would lose a text that is nowhere else."""
        if not target.is_file():
            return False
        known = [decode_text(new), *(each.text for each in self.shipped().values())]
        return decode_text(target.read_bytes()).strip() not in map(str.strip, known)

    def _set_aside(self, target: Path) -> Path:
        content = target.read_bytes()
        name = f"was-installed-{time.strftime('%Y%m%d')}-{hashlib.sha256(content).hexdigest()[:6]}{target.suffix}"
        kept = home_folder() / self.saved_in / name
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
