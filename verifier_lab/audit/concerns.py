"""What can be amiss with a review, and what to do about it. All the advice that an audit gives is in this file."""

from typing import NamedTuple

BUILT_IN_AGENTS = ("subagent", "main", "general-purpose", "Explore", "Plan")  # they have no file to add a line to


class Concern(NamedTuple):
    name: str
    label: str  # it holds no text of a trace, so an outline may show it
    sentence: str
    next_step: str


def concern_of(finding: str, worker: str, verifier: str) -> Concern | None:
    """Of a trace, it holds only these two names."""
    if finding == "no_calls":
        instructions = "the task that it is given" if verifier in BUILT_IN_AGENTS else f"the agent file of {verifier}"
        return Concern(
            "no_calls",
            "Looked at nothing",
            "It looked at nothing.",
            f'Add to {instructions}: "Open the work itself before you give a verdict. If you cannot, say NO VERDICT."',
        )
    if finding == "repeated":
        return Concern(
            "only_repeats",
            "Only repeated the worker",
            f"It saw only what {worker} had seen.",
            "Measure how much it misses: `verifier-lab new .`, then `verifier-lab cases` (see docs/your-project.md).",
        )
    return None
