"""`score` with a model or a lab: the progress bar, and what is printed at the end."""

import json
import shlex
import sys
from collections import Counter
from collections.abc import Sequence

import click
from msgspec import to_builtins

from verifier_lab.cli import INTERRUPTED
from verifier_lab.cli.running import aligned, note, shown
from verifier_lab.errors import LabError
from verifier_lab.scoring import Row, to_csv, totals
from verifier_lab.scoring.attempts import Series, differ, figures_table, side_by_side
from verifier_lab.scoring.job import ScoreJob
from verifier_lab.scoring.measured import publish

BAR_WIDTH = 30
MAX_DIFFERENCES = 20


def score_job(job: ScoreJob, form: str, served_by: str | None) -> int:
    if not job.player:
        job.forget()
    status = _work(job)
    if not (series := job.series()):
        return status
    rows = job.rows()
    warn_of_broken_checks(rows)
    if form == "json":
        click.echo(json.dumps(_as_json(job, series), indent=2))
    elif form == "csv":
        click.echo(to_csv(rows, series[0].made_by), nl=False)
    else:
        click.echo("\n".join(map(shown, _as_lines(job, series))))
    if served_by and not status:
        note(f"Added to {publish(job, served_by, shlex.join(['./run.sh', *sys.argv[1:]]))}.")
    return status or int(any(row.no_verdict for row in rows))


def warn_of_broken_checks(rows: Sequence[Row]) -> None:
    for total in totals(rows):
        if total.problem:
            note(f"Warning: a check of {total.checker} is broken, so it gets no score. {total.problem}")


def _work(job: ScoreJob) -> int:
    if job.done:
        note(f"{job.done} of {job.size} attempts are kept from before, in {job.folder}.")
    try:
        _show_progress(job)
        for _ in job.run():
            _show_progress(job)
    except (LabError, KeyboardInterrupt) as error:
        note(f"\nError: {error}" if isinstance(error, LabError) else "\nStopped.")
        if job.done and job.player:
            note("Finished attempts are kept. The same command carries on from there.")
        return 1 if isinstance(error, LabError) else INTERRUPTED
    return 0


def _show_progress(job: ScoreJob) -> None:
    bar = f"[{'#' * (BAR_WIDTH * job.done // job.size):<{BAR_WIDTH}}] {job.progress()}"
    if sys.stderr.isatty():
        click.echo(f"\r{bar:<{BAR_WIDTH + 40}}", nl=job.done == job.size, err=True)
    elif job.player or job.done == job.size:  # scripts are too quick for a line each
        note(bar)


def _as_json(job: ScoreJob, series: Sequence[Series]) -> dict[str, object]:
    casting, rows = series[0].casting, job.rows()
    attempts = [
        {"checker": each.verifier, "trace": str(job.trace_of(each, attempt))} | to_builtins(attempt)
        for each in series
        for attempt in each.attempts
    ]
    return {
        "source": series[0].source,
        "made_by": series[0].made_by,
        "lab": job.lab.name,
        "seed": job.seed,
        "repeats": job.repeats,
        "settings": (casting.settings if casting else {}) | {"hand_over": job.hand_over},
        **job.lab.about_scores(job.player),
        "rows": to_builtins(rows),
        "totals": to_builtins(totals(rows)),
        "attempts": attempts,
    }


def _as_lines(job: ScoreJob, series: Sequence[Series]) -> list[str]:
    first = series[0]
    settings = (first.casting.settings if first.casting else {}) | {"seed": job.seed, "report as": job.hand_over}
    headings, cells = figures_table(series)
    lines = [f"{first.made_by.removesuffix('.')}.", f"Lab {job.lab.name}: {len(job.cases)} cases."]
    lines += [", ".join(f"{name} {value}" for name, value in settings.items()) + "."] * bool(first.casting)
    lines += [
        "",
        *aligned([["", *headings], *([each.verifier, *row] for each, row in zip(series, cells, strict=True))]),
    ]
    lines += (
        ["", "In brackets: 95% intervals, in which the repeats of a case count as one case."] if job.player else [""]
    )
    lines += ["Unchecked: a verdict given with no tool call."]
    if checks := job.lab.about_scores(job.player).get("extra_checks"):
        lines.append(f"Switched on in checks/: {', '.join(checks)}.")
    for each in series:
        reasons = Counter(attempt.reason for attempt in each.attempts if attempt.reason)
        lines += [f"No verdict from {each.verifier}, {count}x: {reason}" for reason, count in reasons.most_common(5)]
    if series[1:]:
        different = [attempts for attempts in side_by_side(series) if differ(attempts)]
        table = [[attempts[0].name, *map(str, attempts)] for attempts in different[:MAX_DIFFERENCES]]
        heading = [f"{len(different)} end differently", *(each.verifier for each in series)]
        lines += ["", *aligned([heading, *table])] if different else ["", "Every case ends alike."]
        lines += ["--json lists the rest."] if different[MAX_DIFFERENCES:] else []
    return [
        *lines,
        "",
        *(f"Traces of {each.verifier}: {job.trace_of(each, each.attempts[0]).parent}" for each in series),
    ]
