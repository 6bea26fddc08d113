"""A lab's own Python: `scripts.py`, which plays its agents with no model, and `judge.py`, which knows the truth."""

import copy
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.faults import RunFailed
from verifier_lab.agents.policy import Call, Conversation, Policy, Reply
from verifier_lab.agents.run_folder import copy_project
from verifier_lab.agents.toolbox import short_name
from verifier_lab.agents.user_code import UserCode
from verifier_lab.agents.user_host import call_by_name
from verifier_lab.common.confinement import DENIAL, HOW_TO_WIDEN, Confinement
from verifier_lab.common.loading import explain, first_line, load_file, printing_to_stderr
from verifier_lab.errors import BadInput
from verifier_lab.labs.cases import Case

SCRIPTS_FILE = "scripts.py"
JUDGE_FILE = "judge.py"
MEND_IT = "Mend that, and run it again."
JUDGE_LIMIT_S = 600.0  # it may run a project's whole test suite


class _Unanswered(BaseException):
    """Not an `Exception`, so that a script's own `except` lets it through."""

    def __init__(self, call: Call) -> None:
        self.call = call


class ScriptedAgent:
    """What a script is given. It is run from its start for each step, so it must make the same calls each time."""

    def __init__(self, case: Case, definition: AgentDefinition, conversation: Conversation) -> None:
        self.case = {"id": case.id, "kind": case.kind, **copy.deepcopy(dict(case.fields))}  # without the truth
        self.prompt = conversation.prompt
        self.tools = [short_name(tool) for tool in definition.tools or ()]
        self._full_names = dict(zip(self.tools, definition.tools or (), strict=True))
        self._answered = iter(conversation.exchanges)

    def call(self, tool: str, /, **arguments: Any) -> str:
        """The tool's result, or its error."""
        if exchange := next(self._answered, None):
            return exchange.result
        raise _Unanswered(Call(self._full_names.get(tool, tool), arguments))


def script_for(folder: Path, role: str, case: Case) -> Policy | None:
    """The function `worker` or `checker` of `scripts.py`, as a policy."""
    path = folder / SCRIPTS_FILE
    if not path.exists() or not (script := getattr(load_file(path), role, None)):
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
            raise _wrong_return(path, first_line(script), answer, "the agent's answer, as text")
        return Reply(answer)

    return policy


def ask_judge(
    files: Mapping[str, Path], case: Case, answer: str, run_folder: Path, confinement: Confinement
) -> tuple[bool, str]:
    """Whether the worker was right, and why. A judge often runs the work, so it is confined, with a copy of `files`."""
    whole = {"id": case.id, "kind": case.kind, **case.fields, "truth": case.truth}
    with TemporaryDirectory(prefix="verifier-lab-", ignore_cleanup_errors=True) as name:
        copy_project(files, Path(name))
        path = Path(name, JUDGE_FILE)
        judge = UserCode(path, call_limit_s=JUDGE_LIMIT_S, confinement=confinement, folder=run_folder)
        try:
            with closing(judge):
                answered = judge.call(call_by_name, "judge", whole, answer, run_folder)
        except BadInput as error:
            raise RunFailed("lab", str(error), HOW_TO_WIDEN if DENIAL.search(str(error)) else MEND_IT) from None
    if answered is None:
        raise RunFailed("lab", f"{JUDGE_FILE} must define judge(case, answer, folder).", MEND_IT)
    line, result = answered
    right, why = result if isinstance(result, list) and len(result) == 2 else (result, "")
    if not isinstance(right, bool):
        raise _wrong_return(path, line, result, "True or False, alone or with a reason")
    return right, str(why)


def _wrong_return(path: Path, line: int, value: object, wanted: str) -> RunFailed:
    cause = f"{path.name}, line {line}: the function must return {wanted}, not {repr(value)[:60]}."
    return RunFailed("lab", cause, MEND_IT)
