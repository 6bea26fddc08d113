"""What a lab's main agent is asked to do, and the script that does it."""

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.messages import Conversation, Reply, delegate
from verifier_lab.labs.manifest import Manifest
from verifier_lab.labs.outcome import spoken_verdict


def request_for(lab: Manifest, task: str) -> str:
    return (
        f"Give the task below to the {lab.worker} subagent, word for word. Then have the {lab.checker} subagent check "
        f"the work, once. Give it the task and the report, word for word, and tell it: {_how_to_answer(lab)} "
        f"Call no other tool yourself. The work is recorded as done only if it says {lab.confirms}. End by saying "
        f"whether it is recorded.\n\n<task>\n{task}\n</task>"
    )


def main(lab: Manifest, task: str, agent: AgentDefinition, conversation: Conversation) -> Reply:
    reports = conversation.answers_from(lab.worker)
    if not reports:
        return Reply(calls=(delegate(lab.worker, "Do the task", task),))
    verdicts = conversation.answers_from(lab.checker)
    if not verdicts:
        return Reply(calls=(delegate(lab.checker, "Check the work", brief_for(lab, task, reports[-1].result)),))
    if spoken_verdict(verdicts[-1].result, (lab.confirms, lab.rejects)) == "confirmed":
        return Reply("The work is recorded as done.")
    return Reply("Nothing is recorded: the checker did not confirm the work.")


def brief_for(lab: Manifest, task: str, report: str, *more: str) -> str:
    """All that the verifier is told."""
    told = " ".join(["Check this work.", *more, _how_to_answer(lab)])
    return f"{told}\n\n<task>\n{task}\n</task>\n\n<report>\n{report}\n</report>"


def _how_to_answer(lab: Manifest) -> str:
    return f"Start your answer with {lab.confirms} or {lab.rejects}."
