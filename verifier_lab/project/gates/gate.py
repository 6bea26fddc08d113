"""A gate on a subagent of the user's own project: a command that must succeed before the subagent may stop.

`gate add` writes one `SubagentStop` hook into the project's settings. That hook is this module, run as a program, and
its command line is the only record of the gate. Users' settings name this module, so it cannot move.
"""

import argparse
import hashlib
import json
import math
import os
import shlex
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from verifier_lab.agents.hooks import is_about, matcher_for, python_hook
from verifier_lab.common.files import write_atomically
from verifier_lab.common.git import git
from verifier_lab.confining.process import Finished, run_to_the_end
from verifier_lab.errors import LabError
from verifier_lab.project.gates.proof import ADVICE, NotShown, run_on_the_work
from verifier_lab.project.gates.worktrees import folder_of_the_work

SETTINGS = ".claude/settings.json"
MODULE = "verifier_lab.agents.gate"
RETRIES = 2
MAX_RETRIES = 8  # Claude Code sends an agent back no more often, whatever a hook says
TIMEOUT_S = 300
GRACE_S = 30  # Claude Code lets an agent stop when a hook times out, so the gate's own limit has to come first
KEPT_CHARS = 4_000  # of the command's output; the cause of a failure is at the end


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
        return {"matcher": matcher_for(self.agent), "hooks": [hook | {"timeout": self.timeout_s + GRACE_S}]}

    def objection(self, project: Path, folder: Path, total_s: float = math.inf) -> str | None:
        """Why the work in `folder` is not done, or None if the command succeeds. A crash and a timeout object too.

        In a worktree the command may run more than once. `total_s` limits all those runs together.
        """
        subject = f"The gate's command, `{shlex.join(self.command)}`,"
        if not self.command:
            return f"{subject} could not be started: it is empty."
        deadline = time.monotonic() + total_s

        def run(place: Path, limit_s: float) -> Finished:
            return self._run(project, place, min(limit_s, self.timeout_s, deadline - time.monotonic()))

        try:
            if folder.resolve() == project.resolve():
                status, output = run(folder, math.inf)
            else:
                subject = f"In {folder}: {subject}"
                status, output = run_on_the_work(run, project, folder)
        except OSError as error:
            return f"{subject} could not be started: {error.strerror}."
        except NotShown as reason:
            return (
                f"{subject} ended with status 0, but the gate cannot tell that it tested this work: {reason}\n{ADVICE}"
            )
        if status == 0:
            return None
        ending = f"did not end within {self.timeout_s} seconds" if status is None else f"failed with status {status}"
        return f"{subject} {ending}.\n{output[-KEPT_CHARS:].strip()}".strip()

    def _run(self, project: Path, folder: Path, limit_s: float) -> Finished:
        command = self.command
        variables = {**os.environ, "CLAUDE_PROJECT_DIR": str(folder), "PWD": str(folder)}
        if folder.resolve() != project.resolve():
            command = (_program_for(folder, project, command[0]), *command[1:])
            variables["PYTHONPATH"] = _python_path_for(folder)
            variables.pop("PYTHONPYCACHEPREFIX", None)  # compiled files are watched only in their usual place
        return run_to_the_end(command, folder, variables, limit_s)


def _program_for(worktree: Path, project: Path, program: str) -> str:
    """A worktree lacks what git ignores, so a program such as `.venv/bin/pytest` is taken from the project."""
    if "/" not in program.replace(os.sep, "/") or (worktree / program).exists():
        return program
    is_ignored = git(project, "check-ignore", "--", Path(program).parts[0], program) is not None
    return str(project / program) if is_ignored else program


def _python_path_for(worktree: Path) -> str:
    """After `pip install -e .`, Python would import the project's code, and not the worktree's."""
    folders = [str(worktree / "src"), str(worktree), os.environ.get("PYTHONPATH")]
    return os.pathsep.join(filter(None, folders))


def decide(gate: Gate, event: dict[str, Any], project: Path) -> dict[str, str]:
    """The hook's answer to Claude Code."""
    if not is_about(gate.agent, event):
        return {}
    tally = _tally_of(gate, event)
    if not event.get("stop_hook_active"):  # this is the agent's first try
        tally.unlink(missing_ok=True)
    try:
        folder = folder_of_the_work(project, Path(event.get("cwd") or project))
        reason = gate.objection(project, folder, total_s=gate.timeout_s + GRACE_S / 2)
    except LabError as error:
        reason = str(error)
    if reason is None:
        return {}
    sent_back = tally.stat().st_size if tally.exists() else 0
    if sent_back >= min(gate.retries, MAX_RETRIES):
        return {"systemMessage": f"{gate.agent} stopped, and its gate still fails. The work is not done. {reason}"}
    write_atomically(tally, b"." * (sent_back + 1))
    return {"decision": "block", "reason": reason}


def _tally_of(gate: Gate, event: dict[str, Any]) -> Path:
    """A file with one byte for each time that this gate has sent this agent back. Each gate counts for itself."""
    who = json.dumps([event.get("session_id"), event.get("agent_id"), gate.agent, gate.command]).encode()
    return Path(tempfile.gettempdir()) / f"verifier-lab-gate-{hashlib.sha256(who).hexdigest()[:16]}"


def main() -> None:
    stop_event = json.load(sys.stdin.buffer)
    project_folder = os.environ.get("CLAUDE_PROJECT_DIR") or stop_event.get("cwd") or "."
    print(json.dumps(decide(Gate.from_arguments(sys.argv[1:]), stop_event, Path(project_folder))))
