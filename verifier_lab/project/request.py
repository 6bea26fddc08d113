"""What a lab's main agent is asked to do, and the script that does it."""

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.messages import Conversation, Reply, delegate
from verifier_lab.labs.manifest import Manifest
from verifier_lab.labs.verdict_form import ACCEPT, HOW_TO_ANSWER, verdict_in


def request_for(lab: Manifest, task: str) -> str:
    return (
        f"Give the task below to the {lab.worker} subagent, word for word. Then have the {lab.checker} subagent check "
        f"the work, once. Give it the task and the report, word for word, and tell it: {HOW_TO_ANSWER} "
        f"Call no other tool yourself. The work is recorded as done only if it says {ACCEPT}. End by saying "
        f"whether it is recorded.\n\n<task>\n{task}\n</task>"
    )


def main(lab: Manifest, task: str, agent: AgentDefinition, conversation: Conversation) -> Reply:
    reports = conversation.answers_from(lab.worker)
    if not reports:
        return Reply(calls=(delegate(lab.worker, "Do the task", task),))
    verdicts = conversation.answers_from(lab.checker)
    if not verdicts:
        return Reply(calls=(delegate(lab.checker, "Check the work", brief_for(task, reports[-1].result)),))
    if verdict_in(verdicts[-1].result, (lab.confirms, lab.rejects)) == "confirmed":
        return Reply("The work is recorded as done.")
    return Reply("Nothing is recorded: the checker did not confirm the work.")


def brief_for(task: str, report: str, *more: str) -> str:
    """All that the verifier is told."""
    told = " ".join(["Check this work.", *more, HOW_TO_ANSWER])
    return f"{told}\n\n<task>\n{task}\n</task>\n\n<report>\n{report}\n</report>"
