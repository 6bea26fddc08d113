"""`cases`: right and wrong twins from a project's own code."""

import json
import os
import shlex
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click
from filelock import FileLock, Timeout

from verifier_lab.cli import INTERRUPTED
from verifier_lab.cli.named_lab import open_lab
from verifier_lab.cli.options import json_option, unconfined_option
from verifier_lab.cli.running import note, show
from verifier_lab.common.course import home_folder
from verifier_lab.common.files import explain_write_errors, tag_of
from verifier_lab.confining.confinement import require_confinement
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs.cases import CAUGHT
from verifier_lab.project.folder import Project
from verifier_lab.project.lab import FolderLab
from verifier_lab.project.twins.cleaning import clean_twins
from verifier_lab.project.twins.search import Search
from verifier_lab.scoring.wording import ALL_CAUGHT

LOG_EVERY_S = 30.0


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
    """Make cases from your project: a real commit or function, and its twin with one defect that your tests prove."""
    require_confinement("Old commits with planted defects")
    lab = open_lab(lab_folder)
    command = command or lab.manifest.test
    if lab.manifest.code or not isinstance(lab, FolderLab):
        raise BadInput("This lab's cases are made by code. Run `verifier-lab new .` and `cases` in your own project.")
    if not command:
        raise BadInput("Give the command that runs your tests, as in: verifier-lab cases -- pytest -q")
    with _alone_in(lab.folder):
        for change in clean_twins(Project(lab.folder, lab.manifest)):
            note(change)
        search = Search(Project(lab.folder, lab.manifest), command, pairs, jobs or os.cpu_count() or 1)
        status = _work(search)
    if wants_json:
        timing = {"test_runs": len(search.prover.test_seconds), "test_seconds": sum(search.prover.test_seconds)}
        click.echo(json.dumps({"pairs": search.pairs, "kinds": search.kinds, "skipped": search.skipped, **timing}))
    else:
        show(_as_lines(search, lab_folder, was_stopped=bool(status)))
    return status or int(not search.pairs)


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Two searches at once would each add the same pairs."""
    lock = FileLock(home_folder() / "runs" / ".searches" / tag_of(folder))
    try:
        with explain_write_errors("the lock of a search"), suppress(Timeout):
            lock.acquire(blocking=False)
        if not lock.is_locked:
            raise LabError("`cases` is already at work in this project. Wait for it to end, or stop it.")
        yield
    finally:
        lock.release()


def _work(search: Search) -> int:
    note(f"Trying `{shlex.join(search.prover.command)}` in confined copies. Your source files are only read.")
    is_terminal = sys.stderr.isatty()
    logged, logged_at = 0, time.monotonic()
    try:
        for _ in search.run():
            if is_terminal:
                width = shutil.get_terminal_size().columns - 1
                click.echo(f"\r{search.progress()[:width]:{width}}", nl=False, err=True)
            elif search.tried > logged or time.monotonic() > logged_at + LOG_EVERY_S:  # a log cannot be redrawn
                logged, logged_at = search.tried, time.monotonic()
                note(search.progress())
    except KeyboardInterrupt:
        note("\nStopped. The pairs so far are kept, and the same command carries on from there.")
        return INTERRUPTED
    if is_terminal:
        note("")
    return 0


def _as_lines(search: Search, lab_folder: str, *, was_stopped: bool) -> list[str]:
    lines = [f"Pairs in cases.jsonl: {search.pairs}."]
    lines += [f"  {count} where the {kind}" for kind, count in search.kinds.most_common()]
    if search.of_functions:
        lines.append(f"The history gave too few. New pairs from today's functions: {search.of_functions}.")
    if search.pairs < search.wanted and not was_stopped:
        lines += search.advice()
    if list(search.kinds) == [CAUGHT]:
        lines.append(ALL_CAUGHT)
    if search.pairs:
        lines.append("A right twin is your real code, and is only known to pass its tests. It may hold a real bug.")
        lines.append(f"Next: verifier-lab score --lab {shlex.quote(lab_folder)}")
    return lines
