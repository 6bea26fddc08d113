"""What `score` prints: JSON, or tables that end in a sentence."""

import shlex
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from msgspec import to_builtins
from tabulate import tabulate

from verifier_lab.cli.running import run_lines
from verifier_lab.scoring import Row, ScoreJob, Series, totals, wording
from verifier_lab.scoring.attempts import GATE_NOTICE, PROGRAM_NOTICE, differ, side_by_side
from verifier_lab.scoring.comparing import comparison

WIDTH = 110
MAX_KINDS = 8
MAX_NAME_CHARS = 48  # on one line of a table. A command can be much longer
MAX_DIFFERENCES = 20


def as_json(job: ScoreJob, *, with_attempts: bool) -> dict[str, Any]:
    series = job.series()
    rows = job.rows()
    first = series[-1]  # a gate's row comes first, and does not say who played
    fields = {"source": first.source, "made_by": job.made_by, "seed": job.seed, **job.about()}
    fields |= {"rows": to_builtins(rows), "totals": to_builtins(totals(rows))}
    if not with_attempts:
        return fields
    attempts = [
        {"checker": each.verifier, "trace": str(job.trace_of(each, attempt))} | to_builtins(attempt)
        for each in series
        for attempt in each.attempts
    ]
    settings = (first.casting.settings if first.casting else {}) | {"hand_over": "text", **job.lab.options}
    fields |= {"lab": job.lab.name, "repeats": job.repeats, "settings": settings, "attempts": attempts}
    if job.player.budget_usd:
        fields |= {"cost_usd": _cost_usd(series), "traces": {each["case"]: each["trace"] for each in attempts}}
    return fields


def as_lines(job: ScoreJob, compared: Sequence[tuple[str, str]], *, offers_slides: bool = False) -> list[str]:
    """It ends with each pair of rows in `compared`: the second is held against the first."""
    broken = [each.verifier for each in job.series() if each.total().problem]
    series = {each.verifier: each for each in job.series() if each.verifier not in broken}
    lines = list(_heading(job))
    lines += [f"{name} has no score, because a check is broken." for name in broken]
    if series:
        lines += _figures(job, list(series.values()))
    lines += _assumptions(job)
    if not job.is_quick:
        run = [each for name, each in series.items() if name in job.verifiers]
        lines.append("")
        lines += [f"Traces of {each.verifier}: {job.trace_of(each, each.attempts[0]).parent}" for each in run]
        lines += _misses(job, run) if job.gate else _differences(run)
    compared = [pair for pair in compared if set(pair) <= series.keys()]
    if len(job.verifiers) == 1 and series:
        lines += ["", wording.in_a_sentence(job.series()[0].total())]
    for baseline, name in compared:
        lines.append("")
        if job.is_quick:
            lines += _by_check(job, series[name])
        if offers_slides:
            lines += _mistakes(series[name])
        lines += [wording.in_a_sentence(series[each].total()) for each in (baseline, name)]
        lines += textwrap.wrap(comparison(series[baseline], series[name]), WIDTH)
    return lines


def case_lines(job: ScoreJob, case_id: str) -> Iterator[str]:
    for series in job.series():
        for attempt in series.attempts:
            if attempt.case != case_id or series.verifier not in job.verifiers:
                continue
            if series.made_by == GATE_NOTICE and len(job.verifiers) > 1:
                yield from (f"The project's tests alone: {attempt}.", "")
            else:
                recording = job.recording(series, attempt)
                yield from run_lines(recording, job.lab.card(recording))


def next_step(job: ScoreJob, lab_folder: str) -> str:
    command = f"verifier-lab score --lab {shlex.quote(lab_folder)}"
    if len(job.verifiers) == 1:
        return f"Next, let a model play your verifiers: {command} --live, or --base-url URL --model NAME"
    misses = [attempt for each in job.series()[1:] for attempt in each.mistakes()]
    if not misses:
        return f"Next, make more cases: verifier-lab cases --lab {shlex.quote(lab_folder)} --pairs {len(job.cases)}"
    return (
        f"Next, look at a mistake: add --show {misses[0].case} to this command, or open `verifier-lab app --lab "
        f"{shlex.quote(lab_folder)}`. Then copy a verifier to a new file in versions/, mend it, and score again."
    )


def _misses(job: ScoreJob, series: Sequence[Series]) -> Iterator[str]:
    """It names no defect, so that a mend can still be judged on these pairs."""
    for each in series:
        mistakes = each.mistakes() if each.made_by != GATE_NOTICE else []
        if mistakes:
            yield from ("", f"The mistakes of {each.verifier}")
        for attempt in mistakes[:MAX_DIFFERENCES]:
            recording = job.recording(each, attempt)
            truth = job.lab.card(recording).truth
            shown = truth.review.shown if truth and truth.review else ""
            if each.made_by == PROGRAM_NOTICE:  # a crash looks like a rejection, until its last words are read
                shown = (job.lab.judge(recording).verifier_said or "").partition("\n")[2]
            yield f"  {attempt.name}: {attempt}; {attempt.kind}. {shown}".rstrip()


def _heading(job: ScoreJob) -> Iterator[str]:
    first = job.series()[-1]
    yield f"{job.made_by.removesuffix('.')}."
    yield f"Lab {job.lab.name}: {len(job.cases)} cases, seed {job.seed}. {job.lab.score_sheet.wrong_means}".strip()
    if first.casting:
        settings = first.casting.settings | {name.replace("_", "-"): way for name, way in job.lab.options.items()}
        yield ", ".join(f"{name} {value}" for name, value in settings.items()) + "."
    if checks := job.about().get("extra_checks"):
        yield wording.switched_on(checks)


def _figures(job: ScoreJob, series: Sequence[Series]) -> Iterator[str]:
    headings, cells = wording.totals_table(series)
    yield from _table(["", *headings], [[each.verifier, *line] for each, line in zip(series, cells, strict=True)])
    yield ""
    yield from textwrap.wrap(wording.LEGEND, WIDTH)
    about_twins = wording.what_twins_show(series)
    if job.player.uses_a_model or (about_twins and len(series) > 1):
        yield wording.INTERVALS
    yield from about_twins
    for each in series:
        yield from wording.why_no_verdict(each)
    if job.player.uses_a_model and any(each.total().no_verdict for each in series):
        yield "To make the attempts with no verdict again, add --retry."
    if cost := _cost_usd(series):
        yield f"Cost: ${cost:.2f}."
    kinds = [kind for kind in job.lab.score_sheet.kinds() if any(case.kind == kind for case in job.cases)]
    if 1 < len(kinds) <= MAX_KINDS:
        yield from _by_kind(job, series, kinds, "Wrong work missed", wording.missed)
        yield from _by_kind(job, series, kinds, "Right work rejected", wording.rejected)


def _by_kind(
    job: ScoreJob, series: Sequence[Series], kinds: list[str], title: str, share: Callable[[Row], str]
) -> list[str]:
    lines = []
    for each in series:
        cells = {row.kind: share(row) for row in each.rows()}
        lines.append([each.verifier, *(cells.get(kind, "–") for kind in kinds)])
    return _table([title, *(job.lab.score_sheet.kind_titles.get(kind, kind) for kind in kinds)], lines)


def _assumptions(job: ScoreJob) -> Iterator[str]:
    assumptions = job.about().get("assumptions", {})
    if assumptions:
        yield from ("", "Assumptions")
    for topic, text in assumptions.items():
        yield from textwrap.wrap(f"{topic}: {text}", WIDTH, initial_indent="  ", subsequent_indent="    ")


def _differences(series: Sequence[Series]) -> list[str]:
    different = [attempts for attempts in side_by_side(series) if differ(attempts)] if series else []
    if not different:
        return []
    lines = [[attempts[0].name, *map(str, attempts)] for attempts in different[:MAX_DIFFERENCES]]
    table = _table([f"{len(different)} end differently", *(each.verifier for each in series)], lines)
    return [*table, "--json lists the rest."] if len(different) > MAX_DIFFERENCES else table


def _by_check(job: ScoreJob, series: Series) -> list[str]:
    sentences = series.mistakes_by_check(job.lab.score_sheet.kind_titles)
    return [f"The mistakes of {series.verifier}", *(f"  {each}" for each in sentences), ""] if sentences else []


def _mistakes(series: Series) -> list[str]:
    cases = ", ".join(attempt.case for attempt in series.mistakes())
    text = f"The cases that {series.verifier} gets wrong: {cases}. To see their slides, add --mistakes DIR."
    return textwrap.wrap(text, WIDTH, break_on_hyphens=False) if cases else []


def _cost_usd(series: Sequence[Series]) -> float | None:
    costs = [attempt.cost_usd for each in series for attempt in each.attempts if attempt.cost_usd is not None]
    return round(sum(costs), 4) if costs else None


def _table(headings: list[str], lines: list[list[str]]) -> list[str]:
    alignment = ["left", *["right"] * (len(headings) - 1)]
    lines = [[textwrap.fill(name, MAX_NAME_CHARS, subsequent_indent="  "), *cells] for name, *cells in lines]
    return ["", *tabulate(lines, headings, "plain", disable_numparse=True, colalign=alignment).split("\n")]
