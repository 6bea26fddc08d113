"""What a lab's `scripts.py` is given. This runs in the confined process of that file."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from verifier_lab.common.loading import explain, first_line


class _Unanswered(BaseException):
    """Not an `Exception`, so that a script's own `except` lets it through."""

    def __init__(self, tool: str, arguments: dict[str, Any]) -> None:
        self.tool, self.arguments = tool, arguments


class ScriptedAgent:
    """A script is run from its start for each step, so it must make the same calls each time."""

    def __init__(self, case: Mapping[str, Any], prompt: str, tools: Iterable[str], results: Iterable[str]) -> None:
        self.case = dict(case)  # without the truth
        self.prompt = prompt
        self.tools = list(tools)
        self._results = list(results)

    def call(self, tool: str, /, **arguments: Any) -> str:
        """The tool's result, or its error."""
        if self._results:
            return self._results.pop(0)
        raise _Unanswered(tool, arguments)


def roles_in(module: ModuleType, _: object) -> list[str]:
    return [role for role in ("worker", "checker") if getattr(module, role, None)]


def next_step(module: ModuleType, _: object, role: str, agent: ScriptedAgent) -> dict[str, Any]:
    """The script's next call, its answer, or what went wrong."""
    script, path = getattr(module, role), Path(module.__file__ or "")
    try:
        answer = script(agent)
    except _Unanswered as step:
        return {"tool": str(step.tool), "arguments": step.arguments}
    except (Exception, SystemExit) as error:
        return {"problem": explain(error, path, first_line(script))}
    if not isinstance(answer, str):
        return {"problem": wrong_return(path, first_line(script), answer, "the agent's answer, as text")}
    return {"answer": answer}


def wrong_return(path: Path, line: int, value: object, wanted: str) -> str:
    return f"{path.name}, line {line}: the function must return {wanted}, not {repr(value)[:60]}."
