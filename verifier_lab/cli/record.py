"""`record`: remake the runs in traces/ through the real Claude Code, or with a model on a server."""

from pathlib import Path

import click

from verifier_lab.agents.claude_code import ClaudeCode, ClaudeCodeMissing, bundled_claude, find_claude
from verifier_lab.agents.player import Player, require_scripts
from verifier_lab.agents.recording import Recording
from verifier_lab.agents.runs import Run
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.scripted_api import ScriptedApi
from verifier_lab.cli.named_lab import open_lab
from verifier_lab.cli.options import force_option, lab_option
from verifier_lab.cli.players import PlayerFlags, player_options
from verifier_lab.common.course import PACKAGED_COURSE, writable_course
from verifier_lab.common.course_writing import is_as_shipped
from verifier_lab.common.files import write_atomically
from verifier_lab.common.outputs import Outputs
from verifier_lab.confining.confinement import why_it_cannot_confine
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.replaying import recorded_runs
from verifier_lab.privacy.scrubbing import publishable
from verifier_lab.views.lesson import build_lesson


@click.command()
@click.argument("names", nargs=-1)
@lab_option
@player_options
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), help="Default: traces/.")
@force_option
def record(names: tuple[str, ...], lab_folder: str | None, flags: PlayerFlags, output: Path | None, force: bool) -> int:
    """Record the runs in traces/, or only NAMES, with the real Claude Code and a scripted model.

    The runs of a real model are recorded only when they are named, and need a model.
    """
    lab = open_lab(lab_folder) if lab_folder else None
    recorded = lab.recordings() if lab else recorded_runs()
    if not recorded:
        raise BadInput("This lab has nothing to record: put a version of its verifier in versions/.")
    if unknown := [name for name in names if name not in recorded]:
        raise BadInput(f"There is no recorded run {unknown[0]}; choose from {', '.join(recorded)}.")
    player = flags.player()
    real = [name for name in names if recorded[name].by_a_model]
    if real and not player.uses_a_model:
        raise BadInput(f"{real[0]} is a real model's run, so a script cannot remake it: add --base-url and --model.")
    paths = {}
    for name in names or [name for name, each in recorded.items() if not each.by_a_model]:
        folder = output or (recorded[name].path.parent if lab else writable_course() / "traces")
        if folder.is_relative_to(PACKAGED_COURSE):
            raise LabError("This lab is part of the installed package. Name another folder with -o.")
        paths[name] = folder / f"{name}.jsonl"
    # Scripts can play a run again, and a model cannot.
    outputs = Outputs("record", force, has_a_copy=is_as_shipped, can_be_made_again=not player.uses_a_model)
    outputs.check(*paths.values())
    for name, path in paths.items():
        run, recording = _play(recorded[name].scenario(), player, may_do_without_claude=lab is not None)
        if recording.fault:
            raise LabError(f"{name} was not replaced. {recording.fault}")
        _replace(outputs, path, publishable(run.output), lab)
        click.echo(f"{path}  ({recording.source_label.split(': ', 1)[-1]})")
    return 0


def _play(scenario: Scenario, player: Player, *, may_do_without_claude: bool) -> tuple[Run, Recording]:
    """Scripts play through the real Claude Code where they can."""
    program = None
    if not player.uses_a_model and not (scenario.workplace.confinement and why_it_cannot_confine()):
        try:
            program = bundled_claude() or find_claude()
        except ClaudeCodeMissing:
            if not may_do_without_claude:
                raise
    if program is None:
        run = Run(scenario, player)
        return run, run.finish()
    require_scripts(scenario)
    with ScriptedApi(scenario) as api:
        run = Run(scenario, ClaudeCode(program, environment=api.environment))
        recording = run.finish()
    if api.fault:
        raise LabError(str(api.fault))
    return run, recording


def _replace(outputs: Outputs, path: Path, trace: bytes, lab: Lab | None) -> None:
    """A real model may stray so far that the lesson cannot be told from its run. Then the old run stays."""
    old = path.read_bytes() if path.is_file() and _lesson_problem(lab) is None else None
    outputs.write(path, trace)
    if old is not None and (problem := _lesson_problem(lab)):
        write_atomically(path.resolve(), old)
        raise LabError(f"{path.name} was not replaced, because the lesson would not open: {problem}")


def _lesson_problem(lab: Lab | None) -> str | None:
    try:
        build_lesson(lab)
    except BadInput as error:
        return str(error)
    return None
