"""A lab's verifiers: the versions that ship with it, a user's saved ones, and the installed one for plain `claude`."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from verifier_lab.agents.definition import (
    MAX_DEFINITION_BYTES,
    AgentDefinition,
    parse_definition,
    read_definition,
    warnings_in,
)
from verifier_lab.agents.toolbox import short_name
from verifier_lab.common.course import home_folder
from verifier_lab.common.files import decode_text, encodable, read_bytes
from verifier_lab.common.loading import MAX_SOURCE_BYTES
from verifier_lab.errors import BadInput
from verifier_lab.labs.manifest import Manifest

if TYPE_CHECKING:
    from verifier_lab.labs.lab import Lab

AGENTS = ".claude/agents"
INSTALLED = "installed"
FORMAT = 1
FORMAT_LINE = re.compile(r"^# verifier-lab format: (\d{1,9})\n", re.MULTILINE)  # a comment, which Claude Code skips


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


def version_files(folder: Path, manifest: Manifest) -> dict[str, Path]:
    if manifest.versions:
        return {name: folder / path for name, path in manifest.versions.items()}
    return {encodable(path.stem): path for path in sorted(folder.glob("versions/[!.]*.md"))}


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


@dataclass(frozen=True)
class Versions:
    lab: "Lab"
    saved_in: str  # the folder of a user's own, within their home
    runs_checks: str | None = None  # the tool that runs a verifier's file of checks, if the lab has one
    scripted_rules: tuple[str, ...] = ()  # those that its scripted verifier knows

    @cached_property
    def shipped_files(self) -> Mapping[str, Path]:
        return version_files(self.lab.folder, self.lab.manifest)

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
        definition = self.lab.runnable(parse_definition(source, origin), origin)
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

    def warnings(self, definition: AgentDefinition) -> list[str]:
        """Where a verifier that can run does not do what its writer meant. Every command says these."""
        found = warnings_in(definition, self.lab.tool_names_for(definition))
        if definition.checks and not self.runs_checks:
            found.append("This lab does not read `checks:`.")
        elif definition.checks and definition.tools is not None and self.runs_checks not in definition.tools:
            tool = short_name(self.runs_checks or "")
            found.append(f"{definition.checks} is run by `{tool}`, which is not on the `tools:` line.")
        if definition.scripted_rule not in (None, *self.scripted_rules):
            known = ", ".join(self.scripted_rules) or "none"
            found.append(f"No script follows `scripted_rule: {definition.scripted_rule}`. This lab's rules: {known}.")
        return found

    @property
    def installed_file(self) -> Path:
        return agent_file(self.lab.folder, self.lab.manifest.checker)

    def installed(self) -> Verifier:
        """It is read afresh each time, and gets the name of a version if it is a copy of one."""
        installed = self.read(self.installed_file, INSTALLED)
        for version in self.shipped().values():
            if version.text.strip() == installed.text.strip() and version.files() == installed.files():
                return version
        return installed
