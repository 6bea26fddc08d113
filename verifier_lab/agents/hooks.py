"""How Claude Code starts our `SubagentStop` hooks.

A run's hook goes through this program: `python -m verifier_lab.agents.hooks AGENT MODULE RUN_FOLDER`. It leaves a mark
once the hook has run, because Claude Code says nothing when hooks are off or one crashes.
"""

import io
import json
import os
import runpy
import shlex
import sys
from pathlib import Path
from typing import Any

MARK = ".hook-ran"
# On Windows the shell may be Git Bash or PowerShell, which quote differently. A list of arguments needs no shell.
AS_LIST = os.name == "nt"


def python_hook(module: str, *arguments: str) -> dict[str, Any]:
    python = Path(sys.executable).as_posix()
    words = ["-P", "-m", module, *arguments]
    if AS_LIST:
        return {"type": "command", "command": python, "args": words}
    return {"type": "command", "command": shlex.join([python, *words])}


def words_of(hook: dict[str, Any]) -> list[str]:
    """The command of a hook in either form. Raises ValueError if a quote is left open."""
    arguments = hook.get("args")
    if isinstance(arguments, list):
        return [str(word) for word in (hook.get("command"), *arguments)]
    return shlex.split(str(hook.get("command")))


def matcher_for(agent: str) -> str:
    """The pattern for an agent's name, alone or as a plugin's agent has it: `plugin:name`."""
    return f"^(.+:)?{agent}$"


def is_called(name: str, agent_type: str) -> bool:
    return agent_type == name or agent_type.endswith(f":{name}")


def is_about(agent: str, event: dict[str, Any]) -> bool:
    """Some versions ignore a hook's matcher, and call it for agents of their own."""
    return is_called(agent, str(event.get("agent_type", agent)))


def take_mark(folder: Path) -> bool:
    """Whether the hook ran. The mark is removed, so that it is not saved as part of the agents' work."""
    ran = (folder / MARK).exists()
    (folder / MARK).unlink(missing_ok=True)
    return ran


def _run(agent: str, module: str, folder: str) -> None:
    event = sys.stdin.buffer.read()
    if not is_about(agent, json.loads(event)):
        return
    sys.argv = [module, folder]
    sys.stdin = io.TextIOWrapper(io.BytesIO(event), encoding="utf-8")
    try:
        runpy.run_module(module, run_name="__main__")
    except SystemExit as ending:
        if ending.code in (None, 0, 2):  # status 2 is another way to send the agent back
            Path(folder, MARK).touch()
        raise
    Path(folder, MARK).touch()


if __name__ == "__main__":
    _run(*sys.argv[1:])
