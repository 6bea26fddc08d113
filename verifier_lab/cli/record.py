"""`record`: remake the runs in traces/ through the real Claude Code, or with a model on a server."""

from contextlib import ExitStack
from pathlib import Path

import click

from verifier_lab.agents.claude_code import ClaudeCode, bundled_claude, find_claude
from verifier_lab.agents.runs import Run
from verifier_lab.agents.scripted_api import ScriptedApi
from verifier_lab.catalogue import recorded_runs
from verifier_lab.cli.players import PlayerFlags, player_options
from verifier_lab.course import writable_course
from verifier_lab.errors import BadInput, LabError
from verifier_lab.files import write_atomically
from verifier_lab.lesson import build_lesson
from verifier_lab.trace.publishing import publishable


@click.command()
@click.argument("names", nargs=-1)
@player_options
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), help="Default: traces/.")
def record(names: tuple[str, ...], flags: PlayerFlags, output: Path | None) -> int:
    """Record the runs in traces/, or only NAMES, with the real Claude Code and a scripted model.

    The runs of a real model are recorded only when they are named, and need a model.
    """
    recorded = recorded_runs()
    if unknown := [name for name in names if name not in recorded]:
        raise BadInput(f"There is no recorded run {unknown[0]}; choose from {', '.join(recorded)}.")
    chosen = flags.player()
    if not chosen and (real := [name for name in names if recorded[name].by_a_model]):
        raise BadInput(f"{real[0]} is a real model's run, so a script cannot remake it: add --base-url and --model.")
    folder = output or writable_course() / "traces"
    for name in names or [name for name, each in recorded.items() if not each.by_a_model]:
        scenario = recorded[name].scenario()
        with ExitStack() as stack:
            player = chosen or ClaudeCode(
                bundled_claude() or find_claude(), environment=stack.enter_context(ScriptedApi(scenario)).environment
            )
            run = Run.played_by(player, scenario)
            recording = run.finish()
        if recording.fault:
            raise LabError(f"{name} was not replaced. {recording.fault}")
        _replace(folder / f"{name}.jsonl", publishable(run.output))
        click.echo(f"{folder / name}.jsonl  ({recording.source_label.partition(': ')[2]})")
    return 0


def _replace(path: Path, trace: bytes) -> None:
    """A real model may stray so far that the lesson cannot be told from its run. Then the old run stays."""
    old = path.read_bytes() if path.exists() and _lesson_problem() is None else None
    write_atomically(path, trace)
    if old is not None and (problem := _lesson_problem()):
        write_atomically(path, old)
        raise LabError(f"{path.name} was not replaced, because the lesson would not open: {problem}")


def _lesson_problem() -> str | None:
    try:
        build_lesson()
    except BadInput as error:
        return str(error)
    return None
