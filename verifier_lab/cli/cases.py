"""`cases`: right and wrong twins from a project's history."""

import json
import os
import shlex
import sys

import click

from verifier_lab.cli import INTERRUPTED
from verifier_lab.cli.named_lab import open_lab
from verifier_lab.cli.options import json_option, unconfined_option
from verifier_lab.cli.running import note, show
from verifier_lab.confining.confinement import require_confinement
from verifier_lab.errors import BadInput
from verifier_lab.project.folder import Project
from verifier_lab.project.lab import FolderLab
from verifier_lab.project.twins.cleaning import clean_twins
from verifier_lab.project.twins.search import Search


@click.command()
@click.option("--lab", "lab_folder", metavar="DIR", default=".", help="Default: the working directory.")
@click.option(
    "--pairs", type=click.IntRange(1, 500), default=10, show_default=True, help="How many the lab should have."
)
@click.option("--jobs", type=click.IntRange(1, 32), help="Test runs at once. Default: one for each core.")
@unconfined_option
@json_option
@click.argument("command", nargs=-1, metavar="-- TEST COMMAND...")
def cases(lab_folder: str, pairs: int, jobs: int | None, wants_json: bool, command: tuple[str, ...]) -> int:
    """Make cases from your project's history: a real commit, and its twin with one defect that its own tests prove."""
    require_confinement("Old commits with planted defects")
    lab = open_lab(lab_folder)
    command = command or lab.manifest.test
    if lab.manifest.code or not isinstance(lab, FolderLab):
        raise BadInput("This lab's cases are made by code. Run `verifier-lab new .` and `cases` in your own project.")
    if not command:
        raise BadInput("Give the command that runs your tests, as in: verifier-lab cases -- pytest -q")
    for change in clean_twins(lab.project):
        note(change)
    search = Search(Project(lab.folder, lab.manifest), command, pairs, jobs or os.cpu_count() or 1)
    status = _work(search)
    if wants_json:
        timing = {"test_runs": len(search.prover.test_seconds), "test_seconds": sum(search.prover.test_seconds)}
        click.echo(json.dumps({"pairs": search.pairs, "kinds": search.kinds, "skipped": search.skipped, **timing}))
    else:
        show(_as_lines(search, lab_folder, was_stopped=bool(status)))
    return status or int(not search.pairs)


def _work(search: Search) -> int:
    note(f"Trying `{shlex.join(search.prover.command)}` in confined copies. Your source files are only read.")
    note("A pair usually takes six or more test runs.")
    is_terminal = sys.stderr.isatty()
    bar = click.progressbar(length=search.wanted, label="Pairs", file=sys.stderr, show_pos=True, hidden=not is_terminal)
    try:
        with bar:
            for tried, _ in enumerate(search.run(), start=1):
                bar.label = f"Commits tried: {tried}. Pairs"
                bar.update(search.pairs - bar.pos)
                bar.render_progress()
                if not is_terminal:  # for a log, where a bar cannot be redrawn
                    note(f"Commits tried: {tried}. Pairs: {search.pairs} of {search.wanted}.")
    except KeyboardInterrupt:
        note("Stopped. The pairs so far are kept, and the same command carries on from there.")
        return INTERRUPTED
    return 0


def _as_lines(search: Search, lab_folder: str, *, was_stopped: bool) -> list[str]:
    lines = [f"Pairs in cases.jsonl: {search.pairs}."]
    lines += [f"  {count} where the {kind}" for kind, count in search.kinds.most_common()]
    if search.pairs < search.wanted and not was_stopped:
        lines += search.advice()
    if search.pairs:
        lines.append(
            "A right twin is a real commit, and is only known to pass its tests. It may have faults of its own."
        )
        lines.append(f"Next: verifier-lab score --lab {shlex.quote(lab_folder)}")
    return lines
