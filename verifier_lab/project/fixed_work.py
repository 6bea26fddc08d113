"""Cases that hold the work itself. Only the verifier runs, and the project's tests can take its place as a gate."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.messages import Conversation, Reply, use
from verifier_lab.labs.cases import FixedWork
from verifier_lab.labs.plain import GATE, MARK
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.project.tools import LONGEST_TIME_LIMIT_S

MAX_DIFF_LINES = 150
HUNK = re.compile(r"@@ -\S+ \+(\d+)")


@dataclass(frozen=True)
class ProjectTests(Verifier):
    """The project's test command, in a verifier's place."""

    is_code = True

    @classmethod
    def of(cls, command: Sequence[str]) -> "ProjectTests":
        line = shlex.join(command)
        return cls(GATE, line, AgentDefinition(GATE, "The project's tests.", f"Run `{line}`.", tools=("Bash",)))

    def script(self, words: Sequence[str], agent: AgentDefinition, conversation: Conversation) -> Reply:
        ran = conversation.last("Bash")
        if ran is None:
            return use("Bash", command=self.text, timeout=int(LONGEST_TIME_LIMIT_S * 1000))
        confirms, rejects = words
        return Reply(
            f"{rejects} - the command did not succeed" if ran.is_error else f"{confirms} - the command succeeded"
        )


def facts_of(work: FixedWork, patch: bytes) -> dict[str, Any]:
    """What the trace keeps once the verifier is done, so that a replay can show the defect."""
    facts: dict[str, Any] = {"right": work.right, "why": work.why, "report": work.report}
    if patch:
        facts["diff"] = marked_diff(patch.decode(errors="replace"), work.planted)
    if work.planted:
        facts["planted_in"] = work.planted[0]
    return facts


def marked_diff(patch: str, planted: tuple[str, int] | None) -> list[str]:
    """The patch's lines, each behind a margin that marks the planted line. A long patch is cut around that line."""
    lines: list[str] = []
    file, number, marked_at = "", 0, 0
    for line in patch.rstrip("\n").split("\n"):
        margin = " "
        if line.startswith("+++ "):
            file = line[4:].rstrip("\t").removeprefix("b/")
        elif hunk := HUNK.match(line):
            number = int(hunk[1])
        elif line.startswith(("+", " ")):
            if (file, number) == planted:
                margin = MARK
                marked_at = len(lines)
            number += 1
        lines.append(f"{margin} {line}")
    if planted and not marked_at:  # as when a part of the change is left out
        lines.insert(0, f"{MARK} {planted[0]}, line {planted[1]}: the defect is outside this diff")
    start = max(0, min(marked_at - MAX_DIFF_LINES // 2, len(lines) - MAX_DIFF_LINES))
    return lines[start : start + MAX_DIFF_LINES]
