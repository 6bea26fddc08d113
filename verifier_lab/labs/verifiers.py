"""A verifier is an agent file with a name of its own, and perhaps a file of checks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from verifier_lab.agents.definition import AgentDefinition, read_definition
from verifier_lab.common.files import read_bytes
from verifier_lab.common.loading import MAX_SOURCE_BYTES
from verifier_lab.errors import BadInput

AGENTS = ".claude/agents"


@dataclass(frozen=True)
class Verifier:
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
