"""`gate`: put a gate on a subagent of the project in the working directory, ask it, and take it off."""

import difflib
import re
import shlex
import shutil
from pathlib import Path

import click

from verifier_lab.agents.gate import RETRIES, SETTINGS, TIMEOUT_S, Gate, change_gates, gates_in, hooks_are_off
from verifier_lab.cli.running import note, shown
from verifier_lab.errors import BadInput
from verifier_lab.labs.versions import agents_in

AGENT_NAME = re.compile(r"\w[\w :-]{0,99}")  # Claude Code reads other signs in a matcher as a pattern
agent_filter = click.option("--agent", metavar="NAME", help="Only this subagent's gate.")


@click.group()
def gate() -> None:
    """Make a command decide whether a subagent of your own project may stop."""


@gate.command()
@click.option("--agent", required=True, metavar="NAME", help="The subagent, as its file's `name:` line gives it.")
@click.option("--retries", type=click.IntRange(0, 20), default=RETRIES, show_default=True)
@click.option("--timeout", type=click.IntRange(1, 3600), default=TIMEOUT_S, show_default=True, help="In seconds.")
@click.argument("command", nargs=-1, required=True)
def add(agent: str, retries: int, timeout: int, command: tuple[str, ...]) -> int:
    """Send the subagent back until COMMAND succeeds, as in `gate add --agent coder -- pytest -q`."""
    if not AGENT_NAME.fullmatch(agent):
        raise BadInput("An agent's name is made of letters, digits, dashes and underscores.")
    if not shutil.which(command[0]):
        raise BadInput(f"There is no program {command[0]}. For a line of shell, write: -- sh -c 'YOUR LINE'")
    hooks_off = hooks_are_off(Path.cwd())
    _show_change(*change_gates(Path.cwd(), agent, Gate(agent, command, retries, timeout)))
    if agent not in (known := agents_in(Path.cwd())):
        note(f"Warning: .claude/agents has no {agent} (it has: {', '.join(known) or 'none'}). Check the spelling.")
    if hooks_off:
        note("Warning: these settings have disableAllHooks, so Claude Code will not run the gate.")
    note("Start Claude Code again. The subagent still stops when its retries run out, so end with `gate check`.")
    return 0


@gate.command()
@agent_filter
def check(agent: str | None) -> int:
    """Run each gate's command. The exit status is 0 only if all of them succeed."""
    objections = []
    for each in _chosen(agent):
        objections.append(objection := each.objection(Path.cwd()))
        lines = f"{each.agent}: {objection or f'`{shlex.join(each.command)}` succeeded.'}".splitlines()
        click.echo("\n".join(map(shown, lines)))
    return int(any(objections))


@gate.command()
@agent_filter
def remove(agent: str | None) -> int:
    """Take the gates out of the project's settings, and keep all else."""
    _chosen(agent)
    _show_change(*change_gates(Path.cwd(), agent, None))
    return 0


def _chosen(agent: str | None) -> list[Gate]:
    if not (gates := [each for each in gates_in(Path.cwd()) if agent in (None, each.agent)]):
        raise BadInput(f"{SETTINGS} in this folder has no gate{f' on {agent}' if agent else ''}: see `gate add`.")
    return gates


def _show_change(before: str, after: str) -> None:
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), SETTINGS, SETTINGS, lineterm="")
    click.echo("\n".join(map(shown, lines)) or f"{SETTINGS} already has this gate.")
