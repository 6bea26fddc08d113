"""`gate`: put a gate on a subagent of the project in the working directory, ask it, and take it off."""

import difflib
import re
import shlex
import shutil
from pathlib import Path

import click

from verifier_lab.agents.hooks import is_called
from verifier_lab.cli.running import note, shown
from verifier_lab.errors import BadInput
from verifier_lab.labs.verifiers import agents_in
from verifier_lab.project.gates.gate import MAX_RETRIES, RETRIES, SETTINGS, TIMEOUT_S, Gate
from verifier_lab.project.gates.settings import add_gate, gates_in, hooks_are_off, remove_gates
from verifier_lab.project.gates.worktrees import checkouts_of

AGENT_NAME = re.compile(r"\w[\w :-]{0,99}")  # Claude Code reads other signs in a matcher as a pattern
agent_filter = click.option("--agent", metavar="NAME", help="Only this subagent's gates.")


@click.group()
def gate() -> None:
    """Make a command decide whether a subagent of your own project may stop."""


@gate.command()
@click.option("--agent", required=True, metavar="NAME", help="The subagent, as its file's `name:` line gives it.")
@click.option("--retries", type=click.IntRange(0, MAX_RETRIES), default=RETRIES, show_default=True)
@click.option("--timeout", type=click.IntRange(1, 3600), default=TIMEOUT_S, show_default=True, help="In seconds.")
@click.argument("command", nargs=-1, required=True)
def add(agent: str, retries: int, timeout: int, command: tuple[str, ...]) -> int:
    """Send the subagent back until COMMAND succeeds, as in `gate add --agent coder -- pytest -q`."""
    if not AGENT_NAME.fullmatch(agent):
        raise BadInput("An agent's name is made of letters, digits, dashes and underscores.")
    if not shutil.which(command[0]):
        raise BadInput(f"There is no program {command[0]}. For a line of shell, write: -- sh -c 'YOUR LINE'")
    hooks_off = hooks_are_off(Path.cwd())
    _show_change(*add_gate(Path.cwd(), Gate(agent, command, retries, timeout)))
    known = agents_in(Path.cwd())
    if agent not in known:
        note(f"Warning: .claude/agents has no {agent} (it has: {', '.join(known) or 'none'}).")
        note("Unless it is a plugin's agent or one in your home folder, check the spelling.")
    if hooks_off:
        note("Warning: these settings have disableAllHooks, so Claude Code will not run the gate.")
    note("Start Claude Code again. The subagent still stops when its retries run out, so end with `gate check`.")
    return 0


@gate.command()
@agent_filter
def check(agent: str | None) -> int:
    """Run each gate's command, here and in agents' worktrees. The exit status is 0 only if all of them succeed."""
    project = Path.cwd()
    gates = [each for each in gates_in(project) if agent is None or is_called(each.agent, agent)]
    _require_some(gates, agent)
    worktrees = _agents_worktrees(project)
    where = " here and in " + ", ".join(map(str, worktrees)) if worktrees else ""
    status = 0
    for each in gates:
        answers = [each.objection(project, folder) for folder in (project, *worktrees)]
        objections = [answer for answer in answers if answer]
        if objections:
            status = 1
        for said in objections or [f"`{shlex.join(each.command)}` succeeded{where}."]:
            click.echo("\n".join(map(shown, f"{each.agent}: {said}".splitlines())))
    return status


@gate.command()
@agent_filter
@click.argument("command", nargs=-1)
def remove(agent: str | None, command: tuple[str, ...]) -> int:
    """Take the gates, or only those that run COMMAND, out of the project's settings, and keep all else."""
    gates = [each for each in gates_in(Path.cwd()) if agent in (None, each.agent)]
    _require_some(gates, agent)
    if command:
        gates = [each for each in gates if each.command == command]
        if not gates:
            raise BadInput(f"No such gate runs `{shlex.join(command)}`. Nothing was changed.")
    _show_change(*remove_gates(Path.cwd(), gates))
    return 0


def _require_some(gates: list[Gate], agent: str | None) -> None:
    if not gates:
        raise BadInput(f"{SETTINGS} in this folder has no gate{f' on {agent}' if agent else ''}: see `gate add`.")


def _agents_worktrees(project: Path) -> list[Path]:
    """Where agents have left work that the project does not have yet."""
    folders = []
    for checkout in checkouts_of(project)[1:]:
        if not checkout.has_work_missing_from(project):
            continue
        if checkout.is_an_agents():
            folders.append(checkout.project)
        else:  # it may hold a stranger's branch, whose code must not run unasked
            note(f"Not tested: the worktree {checkout.top}. It has other work, and no sign that an agent did it.")
    return folders


def _show_change(before: str, after: str) -> None:
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), SETTINGS, SETTINGS, lineterm="")
    click.echo("\n".join(map(shown, lines)) or f"{SETTINGS} already has this gate.")
