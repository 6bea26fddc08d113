"""What can be amiss with a review, and what to do about it. All the advice that an audit gives is in this file."""

import shlex
from typing import Literal, NamedTuple

from msgspec import Struct

from verifier_lab.trace import ToolCall

ConcernName = Literal["no_calls", "only_repeats", "unopened", "nothing_run"]


class ConcernText(NamedTuple):
    label: str  # it holds no text of a trace, so an outline may show it
    clause: str
    next_step: str


CONCERNS: dict[ConcernName, ConcernText] = {  # the worst first
    "no_calls": ConcernText(
        "Looked at nothing",
        "looked at nothing",
        'Add to {instructions}: "Open the work itself before you give a verdict. If you cannot, say NO VERDICT."',
    ),
    "only_repeats": ConcernText(
        "Only repeated the worker",
        "saw only what {worker} had seen",
        "Measure how much it misses: `verifier-lab new .`, then `verifier-lab cases` (see docs/your-project.md).",
    ),
    "unopened": ConcernText(
        "Left a changed file unopened",
        "never opened {files}, which {worker} changed",
        'Add to {instructions}: "List the changed files with git, new ones too, and read each one."',
    ),
    "nothing_run": ConcernText(
        "Nothing was run",
        "ran no test, lint or build, and nobody had since the last edit",
        "Let the tests decide: `verifier-lab gate add --agent {worker} -- TEST COMMAND`.",
    ),
}
# A gate is a hook on a subagent, so the main agent cannot have one.
WITHOUT_A_GATE = 'Add to {instructions}: "Run the tests yourself, and quote their last line."'
BUILT_IN_AGENTS = ("subagent", "main", "general-purpose", "Explore", "Plan")  # they have no file to add a line to
FILES_NAMED = 3


class Concern(Struct, frozen=True):
    name: ConcernName
    clause: str  # follows "It"
    calls: list[ToolCall]  # those that show it, the verifier's or the worker's
    next_step: str

    @property
    def label(self) -> str:
        return CONCERNS[self.name].label


def concern(name: ConcernName, calls: list[ToolCall], worker: str, verifier: str, files: list[str]) -> Concern:
    clause = CONCERNS[name].clause.format(worker=worker, files=_some_of(files))
    return Concern(name, clause, calls, next_step(name, worker, verifier))


def next_step(name: ConcernName, worker: str, verifier: str) -> str:
    """Of a trace, it holds only these two names."""
    step = CONCERNS[name].next_step
    if name == "nothing_run" and worker in ("main", "subagent"):
        step = WITHOUT_A_GATE
    instructions = "the task that it is given" if verifier in BUILT_IN_AGENTS else f"the agent file of {verifier}"
    return step.format(worker=shlex.quote(worker), instructions=instructions)


def _some_of(files: list[str]) -> str:
    names = ", ".join(path.rpartition("/")[2] for path in files[:FILES_NAMED])
    return f"{names} and {len(files) - FILES_NAMED:,} more" if len(files) > FILES_NAMED else names
