"""A lab's `scripts.py`, which plays its agents with no model."""

import copy
from pathlib import Path
from typing import Any

from verifier_lab.agents.definition import AgentDefinition, as_offered
from verifier_lab.agents.faults import RunFailed
from verifier_lab.agents.messages import Call, Conversation, Policy, Reply
from verifier_lab.agents.toolbox import short_name
from verifier_lab.common.loading import explain, first_line, load_file, printing_to_stderr
from verifier_lab.labs.cases import Case

SCRIPTS_FILE = "scripts.py"
JUDGE_FILE = "judge.py"
MEND_IT = "Mend that, and run it again."


class _Unanswered(BaseException):
    """Not an `Exception`, so that a script's own `except` lets it through."""

    def __init__(self, call: Call) -> None:
        self.call = call


class ScriptedAgent:
    """What a script is given. It is run from its start for each step, so it must make the same calls each time."""

    def __init__(self, case: Case, definition: AgentDefinition, conversation: Conversation) -> None:
        self.case = {"id": case.id, "kind": case.kind, **copy.deepcopy(dict(case.fields))}  # without the truth
        if case.work:
            self.case |= {"task": case.work.task, "report": case.work.report}
        self.prompt = conversation.prompt
        self.tools = [short_name(tool) for tool in definition.tools or ()]
        self._full_names = dict(zip(self.tools, definition.tools or (), strict=True))
        self._answered = iter(conversation.exchanges)

    def call(self, tool: str, /, **arguments: Any) -> str:
        """The tool's result, or its error."""
        if exchange := next(self._answered, None):
            return exchange.result
        raise _Unanswered(Call(self._full_names.get(as_offered(tool), tool), arguments))


def script_for(folder: Path, role: str, case: Case) -> Policy | None:
    """The function `worker` or `checker` of `scripts.py`, as a policy."""
    path = folder / SCRIPTS_FILE
    script = getattr(load_file(path), role, None) if path.exists() else None
    if not script:
        return None

    def policy(definition: AgentDefinition, conversation: Conversation) -> Reply:
        try:
            with printing_to_stderr():
                answer = script(ScriptedAgent(case, definition, conversation))
        except _Unanswered as step:
            return Reply(calls=(step.call,))
        except (Exception, SystemExit) as error:
            raise RunFailed("lab", explain(error, path, first_line(script)), MEND_IT) from None
        if not isinstance(answer, str):
            raise wrong_return(path, first_line(script), answer, "the agent's answer, as text")
        return Reply(answer)

    return policy


def wrong_return(path: Path, line: int, value: object, wanted: str) -> RunFailed:
    cause = f"{path.name}, line {line}: the function must return {wanted}, not {repr(value)[:60]}."
    return RunFailed("lab", cause, MEND_IT)
