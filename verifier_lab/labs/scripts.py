"""A lab's own Python: `scripts.py`, which plays its agents with no model, and `judge.py`, which knows the truth."""

import copy
import re
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.faults import RunFailed
from verifier_lab.agents.policy import Call, Conversation, Policy, Reply
from verifier_lab.agents.toolbox import short_name
from verifier_lab.common.loading import explain, load_file, printing_to_stderr
from verifier_lab.labs.cases import Case

SCRIPTS_FILE = "scripts.py"
JUDGE_FILE = "judge.py"
MEND_IT = "Mend that, and run it again."
WHOLE = r"(?<![\w.-])(?<!\d,){}(?!\w|[.,]\d)"
NUMBER = re.compile(WHOLE.format(r"-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?"))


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
            answer = _ask(script, path, ScriptedAgent(case, definition, conversation))
        except _Unanswered as step:
            return Reply(calls=(step.call,))
        if not isinstance(answer, str):
            raise _wrong_return(script, path, answer, "the agent's answer, as text")
        return Reply(answer)

    return policy


def judge_work(folder: Path, case: Case, answer: str, run_folder: Path) -> tuple[bool | None, str]:
    """Whether the worker was right, and why. With no `judge.py`, its answer must hold the truth."""
    path = folder / JUDGE_FILE
    if not path.exists():
        return _compare(case.truth, answer)
    if not (judge := getattr(load_file(path), "judge", None)):
        raise RunFailed("lab", f"{JUDGE_FILE} must define judge(case, answer, folder).", MEND_IT)
    whole = copy.deepcopy({"id": case.id, "kind": case.kind, **case.fields, "truth": case.truth})
    result = _ask(judge, path, whole, answer, run_folder)
    right, why = result if isinstance(result, tuple) and len(result) == 2 else (result, "")
    if type(right).__name__ not in ("bool", "bool_"):  # NumPy's will do
        raise _wrong_return(judge, path, result, "True or False, alone or with a reason")
    return bool(right), str(why)


def _compare(truth: object, answer: str) -> tuple[bool | None, str]:
    if truth is None or truth == []:
        return None, "This case has no `truth`, and the lab has no judge.py."
    expected = truth if isinstance(truth, list) else [truth]
    right = all(_holds(" ".join(answer.split()), each) for each in expected)
    return right, f"The answer {'holds' if right else 'should hold'} {' and '.join(map(str, expected))}."


def _holds(answer: str, expected: object) -> bool:
    """As a whole word or number: 12 is 12.00, and is not in 120, 12.5 or -12."""
    if type(expected) in (int, float):
        return any(Decimal(found.replace(",", "")) == Decimal(str(expected)) for found in NUMBER.findall(answer))
    return bool(re.search(WHOLE.format(re.escape(" ".join(str(expected).split()))), answer, re.IGNORECASE))


def _ask(function: Callable[..., object], path: Path, *arguments: object) -> object:
    try:
        with printing_to_stderr():
            return function(*arguments)
    except (Exception, SystemExit) as error:
        raise RunFailed("lab", explain(error, path, _first_line(function)), MEND_IT) from None


def _wrong_return(function: Callable[..., object], path: Path, value: object, wanted: str) -> RunFailed:
    cause = f"{path.name}, line {_first_line(function)}: the function must return {wanted}, not {repr(value)[:60]}."
    return RunFailed("lab", cause, MEND_IT)


def _first_line(function: object) -> int:
    return int(getattr(getattr(function, "__code__", None), "co_firstlineno", 1))
