"""The versions of a lab's checker: those that ship with it, and the installed one, which plain `claude` uses."""

import hashlib
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from verifier_lab.agents.definition import read_definition
from verifier_lab.common.course import PACKAGED_COURSE, home_folder
from verifier_lab.common.files import decode_text, write_atomically
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs.verifiers import AGENTS as AGENTS
from verifier_lab.labs.verifiers import Verifier, VerifierFiles, unused_name

INSTALLED = "installed"


@dataclass(frozen=True)
class Versions:
    files: VerifierFiles
    shipped_files: Mapping[str, Path]
    lab_folder: Path
    checker: str
    saved_in: str  # the folder of a user's own, within their home

    def shipped(self) -> dict[str, Verifier]:
        return {name: self.load(name) for name in self.shipped_files}

    def load(self, choice: str | Path | None = None) -> Verifier:
        """A version's name, a file, or the name of a saved verifier; with no choice, the installed one."""
        if choice is None and self.shipped_files and not self.installed_file.exists():
            choice = next(iter(self.shipped_files))
        if choice is None or choice == INSTALLED:
            return self.installed()
        if choice in self.shipped_files:
            return self.files.read(self.shipped_files[str(choice)], str(choice))
        for path in (Path(choice), home_folder() / self.saved_in / f"{choice}.md"):
            if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long
                return self.files.read(path)
        known = ", ".join([*self.shipped_files, "a saved verifier"])
        raise BadInput(f"The verifier must be {known} or a file, and there is no {choice}.")

    def names_for(self, verifiers: Sequence[Verifier], taken: Sequence[str] = ()) -> list[str]:
        """A different name for each. Only a version that ships with the lab may use that version's name."""
        names: list[str] = []
        for verifier in verifiers:
            shipped = verifier.name in self.shipped_files and verifier == self.load(verifier.name)
            names.append(
                verifier.name if shipped else unused_name(verifier.name, [*self.shipped_files, *taken, *names])
            )
        return names

    @property
    def installed_file(self) -> Path:
        return agent_file(self.lab_folder, self.checker)

    def installed(self) -> Verifier:
        """It is read afresh each time, and gets the name of a version if it is a copy of one."""
        installed = self.files.read(self.installed_file, INSTALLED)
        return next(
            (each for each in self.shipped().values() if each.text.strip() == installed.text.strip()), installed
        )

    def install(self, verifier: Verifier) -> Path | None:
        """Returns where an edited file that it replaced was kept."""
        target = self.installed_file
        if target.is_relative_to(PACKAGED_COURSE):
            raise LabError("This needs a course folder of your own: make one with `verifier-lab init DIR`.")
        # An uploaded file may hold keys, such as hooks, that must not reach Claude Code.
        passed_on = replace(verifier.definition, name=self.checker, dropped_keys=())
        text = verifier.text if passed_on == verifier.definition else passed_on.to_markdown()
        for name, source in verifier.files().items():
            self._replace(target.with_name(Path(name).name), source)
        return self._replace(target, text.encode())

    def _replace(self, target: Path, new: bytes) -> Path | None:
        kept, known = None, [decode_text(new), *(each.text for each in self.shipped().values())]
        if target.is_file() and decode_text(current := target.read_bytes()).strip() not in map(str.strip, known):
            name = f"was-installed-{time.strftime('%Y%m%d')}-{hashlib.sha256(current).hexdigest()[:6]}{target.suffix}"
            write_atomically(kept := home_folder() / self.saved_in / name, current)
            for brought in _checks_beside(target):
                if not (copy := kept.with_name(brought.name)).exists():
                    write_atomically(copy, brought.read_bytes())
        write_atomically(target, new)
        return kept


def _checks_beside(definition: Path) -> list[Path]:
    """A verifier that is set aside does not load without them."""
    try:
        name = read_definition(definition).checks
    except BadInput:
        return []
    return [path for path in definition.parent.iterdir() if path.name == name]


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
