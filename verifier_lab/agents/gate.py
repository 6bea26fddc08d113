"""A gate on a subagent of the user's own project: a command that must succeed before the subagent may stop.

`gate add` writes one `SubagentStop` hook into the project's settings. That hook is this module, run as a program, and
its command line is the only record of the gate.
"""

import argparse
import hashlib
import json
import os
import shlex
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from verifier_lab.agents.hooks import is_about, python_hook, words_of
from verifier_lab.agents.process import Process
from verifier_lab.common.files import decode_text, read_bytes, write_atomically
from verifier_lab.errors import BadInput

SETTINGS = ".claude/settings.json"
MODULE = "verifier_lab.agents.gate"
MAX_SETTINGS_BYTES = 5_000_000
RETRIES = 2
TIMEOUT_S = 300
GRACE_S = 30  # Claude Code lets an agent stop when a hook times out, so the gate's own limit has to come first
KEPT_BYTES = 4_000  # of the command's output; the cause of a failure is at the end


@dataclass(frozen=True)
class Gate:
    agent: str
    command: tuple[str, ...]
    retries: int = RETRIES
    timeout_s: int = TIMEOUT_S

    @classmethod
    def from_arguments(cls, arguments: list[str]) -> "Gate":
        parser = argparse.ArgumentParser(exit_on_error=False, add_help=False)
        parser.add_argument("--agent", default="")
        parser.add_argument("--retries", type=int, default=RETRIES)
        parser.add_argument("--timeout", type=int, default=TIMEOUT_S)
        at = arguments.index("--")
        options, _ = parser.parse_known_args(arguments[:at])
        return cls(options.agent, tuple(arguments[at + 1 :]), options.retries, options.timeout)

    def as_hook(self) -> dict[str, Any]:
        options = [f"--agent={self.agent}", f"--retries={self.retries}", f"--timeout={self.timeout_s}"]
        hook = python_hook(MODULE, *options, "--", *self.command)
        return {"matcher": self.agent, "hooks": [hook | {"timeout": self.timeout_s + GRACE_S}]}

    def objection(self, project: Path) -> str | None:
        """Why the work is not done, or None if the command succeeds. A crash and a timeout are objections too."""
        line, output, deadline = shlex.join(self.command), b"", time.monotonic() + self.timeout_s
        try:
            with Process(self.command, project, os.environ, Path(os.devnull)) as process:
                while (chunk := process.read(0.05)) is not None and time.monotonic() < deadline:
                    output = (output + chunk)[-KEPT_BYTES:]
                    if not chunk and process.exit_status is not None:  # a child of it may keep the pipe open
                        break
                status = process.exit_status
        except (OSError, IndexError) as error:
            return f"The gate's command, `{line}`, could not be started: {getattr(error, 'strerror', 'it is empty')}."
        if status == 0:
            return None
        ending = f"did not end within {self.timeout_s} seconds" if status is None else f"failed with status {status}"
        said = output.decode(errors="replace").strip(), process.stderr
        return "\n".join(filter(None, [f"The gate's command, `{line}`, {ending}.", *said]))


def gates_in(project: Path) -> list[Gate]:
    entries = _stop_hooks(_parse(_read(project)))
    return [gate for entry in entries for hook in entry["hooks"] if (gate := _gate_of(hook))]


def change_gates(project: Path, agent: str | None, new: Gate | None) -> tuple[str, str]:
    """Take out this agent's gate (with None, every gate), and put in `new`. Returns the settings before and after."""
    settings = _parse(before := _read(project))
    entries = []
    for entry in _stop_hooks(settings):
        kept = [hook for hook in entry["hooks"] if not (gate := _gate_of(hook)) or agent not in (None, gate.agent)]
        entries += [entry | {"hooks": kept}] if kept or not entry["hooks"] else []
    hooks = settings.get("hooks", {}) | {"SubagentStop": entries + ([new.as_hook()] if new else [])}
    settings["hooks"] = {event: value for event, value in hooks.items() if value or event != "SubagentStop"}
    settings = {name: value for name, value in settings.items() if value or name != "hooks"}
    second_line = before.partition("\n")[2]
    indent = second_line[: len(second_line) - len(second_line.lstrip(" \t"))] or "  "
    after = json.dumps(settings, indent=indent, ensure_ascii=False) + "\n" if settings else ""
    if after:
        write_atomically((project / SETTINGS).resolve(), after)
    else:
        (project / SETTINGS).unlink(missing_ok=True)
    return before, after


def hooks_are_off(project: Path) -> bool:
    files = (SETTINGS, ".claude/settings.local.json")
    return any(_parse(_read(project, name), name).get("disableAllHooks") for name in files)


def _read(project: Path, name: str = SETTINGS) -> str:
    return decode_text(read_bytes(project / name, MAX_SETTINGS_BYTES, name)) if (project / name).exists() else ""


def _parse(text: str, name: str = SETTINGS) -> dict[str, Any]:
    try:
        settings = json.loads(text if text.strip() else "{}")
    except json.JSONDecodeError as error:
        raise BadInput(f"{name} is not valid JSON at line {error.lineno}: {error.msg}. Nothing was changed.") from None
    if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
        raise BadInput(f"{name} must be a JSON object, and so must its `hooks`. Nothing was changed.")
    return settings


def _stop_hooks(settings: dict[str, Any]) -> list[dict[str, Any]]:
    entries = settings.get("hooks", {}).get("SubagentStop", [])
    if not isinstance(entries, list) or not all(
        isinstance(e, dict) and isinstance(e.get("hooks"), list) for e in entries
    ):
        raise BadInput(f"In {SETTINGS}, `SubagentStop` must be a list of objects with `hooks`. Nothing was changed.")
    return entries


def _gate_of(hook: object) -> Gate | None:
    if not isinstance(hook, dict) or MODULE not in (line := f"{hook.get('command')} {hook.get('args', '')}".strip()):
        return None
    try:
        words = words_of(hook)
        return Gate.from_arguments(words[words.index(MODULE) + 1 :])
    except (ValueError, argparse.ArgumentError):
        raise BadInput(f"A gate in {SETTINGS} was edited, and cannot be read: {line}") from None


def decide(gate: Gate, event: dict[str, Any], project: Path) -> dict[str, str]:
    """The hook's answer to Claude Code."""
    if not is_about(gate.agent, event):
        return {}
    who = json.dumps([event.get("session_id"), event.get("agent_id"), gate.agent]).encode()
    tally = Path(tempfile.gettempdir()) / f"verifier-lab-gate-{hashlib.sha256(who).hexdigest()[:16]}"
    # If the tally is lost, the agent has been sent back an unknown number of times, and is not sent back again.
    sent_back = (tally.stat().st_size if tally.exists() else gate.retries) if event.get("stop_hook_active") else 0
    tally.unlink(missing_ok=True)
    if (reason := gate.objection(project)) is None:
        return {}
    if sent_back >= gate.retries:
        return {"systemMessage": f"{gate.agent} stopped, and its gate still fails. The work is not done. {reason}"}
    write_atomically(tally, b"." * (sent_back + 1))
    return {"decision": "block", "reason": reason}


if __name__ == "__main__":
    stop_event = json.load(sys.stdin.buffer)
    folder = os.environ.get("CLAUDE_PROJECT_DIR") or stop_event.get("cwd") or "."
    print(json.dumps(decide(Gate.from_arguments(sys.argv[1:]), stop_event, Path(folder))))
