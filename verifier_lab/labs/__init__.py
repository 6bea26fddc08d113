"""A lab is cases, a scenario for each, a judgement and a card. docs/labs.md says how to make one."""

from typing import TYPE_CHECKING

from verifier_lab.common.exports import exported_from

__all__ = ["Case", "Lab", "Outcome", "ScriptedAgent", "summarize"]

if TYPE_CHECKING:
    from verifier_lab.labs.cases import Case
    from verifier_lab.labs.lab import Lab
    from verifier_lab.labs.outcome import Outcome
    from verifier_lab.labs.replaying import summarize
    from verifier_lab.labs.scripted_agent import ScriptedAgent
else:  # a lab's `scripts.py` runs in a process of its own, which needs only one of them
    __getattr__ = exported_from(
        {
            "verifier_lab.labs.cases": "Case",
            "verifier_lab.labs.lab": "Lab",
            "verifier_lab.labs.outcome": "Outcome",
            "verifier_lab.labs.replaying": "summarize",
            "verifier_lab.labs.scripted_agent": "ScriptedAgent",
        }
    )
