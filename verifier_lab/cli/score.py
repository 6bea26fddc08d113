"""`score`: the tissue lab's scoreboard, or any lab's verifiers with any player."""

import json
import textwrap
from pathlib import Path
from typing import Any

import click
from msgspec import to_builtins

from verifier_lab.agents.cast import Cast
from verifier_lab.agents.claude_code import ClaudeCode
from verifier_lab.cli import INTERRUPTED
from verifier_lab.cli.players import PlayerFlags, hand_over_option, player_options
from verifier_lab.cli.running import aligned, ask, json_option, lab_option, note, open_lab, open_verifier, shown
from verifier_lab.cli.score_job import score_job, warn_of_broken_checks
from verifier_lab.cli.slides import draw_for_checks
from verifier_lab.common.files import write_atomically
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs import course_lab
from verifier_lab.scoring import DEFAULT_SEED, SCRIPTED_NOTICE, Row, to_csv, totals
from verifier_lab.scoring.job import DEFAULT_CASES, ScoreJob
from verifier_lab.tissue import scoreboard
from verifier_lab.tissue.claims import WRONG_FINDING
from verifier_lab.tissue.extra_checks import check_files as switched_on_files
from verifier_lab.tissue.extra_checks import course_checks, switched_on
from verifier_lab.tissue.scoreboard import ASSUMPTIONS, CHECKERS
from verifier_lab.tissue.scoreboard.assumptions import SCRIPTED_ANALYST
from verifier_lab.tissue.scoreboard.cases import KIND_TITLES
from verifier_lab.tissue.scoreboard.checkers import Checker
from verifier_lab.tissue.scoreboard.live import LiveScore
from verifier_lab.tissue.scoreboard.mistakes import against_v2, mistakes
from verifier_lab.tissue.scoreboard.scores import own_checkers

WIDTH = 110


@click.command()
@click.argument("verifiers", nargs=-1, metavar="[VERIFIER]...")
@lab_option
@click.option("--seed", type=int, default=DEFAULT_SEED, show_default=True, help="Picks the slides and the slips.")
@click.option("--check", "check_files", multiple=True, metavar="FILE", help="Also score v2 with this file's checks.")
@click.option("--all", "show_all", is_flag=True, help="Beside your own rows, show every built-in checker.")
@click.option(
    "--mistakes",
    "mistakes_folder",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Save the slides that your rows got wrong.",
)
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@player_options
@click.option(
    "--cases",
    type=int,
    metavar="N",
    help=f"With a model or a lab: how many cases. For a model, the default is {DEFAULT_CASES}.",
)
@click.option("--repeats", type=int, metavar="K", help="With --base-url or --lab: attempts at each case. Default: 1.")
@click.option(
    "--jobs", type=int, metavar="J", help="With --base-url or --lab: runs at once. For a model, the default is 1."
)
@hand_over_option
@click.option(
    "--publish", metavar="NOTE", help="Add the rows to the measured table. NOTE says how the model is served."
)
@click.option("--yes", is_flag=True, help="Do not ask before --live spends money.")
@json_option
def score(
    verifiers: tuple[str, ...],
    lab_folder: str | None,
    seed: int,
    check_files: tuple[str, ...],
    show_all: bool,
    mistakes_folder: Path | None,
    as_csv: bool,
    as_json: bool,
    flags: PlayerFlags,
    cases: int | None,
    publish: str | None,
    yes: bool,
    **job_options: Any,
) -> int:
    """Score the built-in checkers, and each VERIFIER (a file or a saved name), on slides with a known truth.

    With a model or a lab, only the VERIFIERs are scored; every version of the checker if none is named.
    """
    job_options = {name: value for name, value in job_options.items() if value is not None}
    if as_json and as_csv:
        raise BadInput("Choose --json or --csv, not both.")
    if flags.live and not lab_folder and (cases is None or len(verifiers) != 1):
        raise BadInput("--live needs --cases N and one VERIFIER, as in `score --live --cases 6 v2`.")
    if (flags != PlayerFlags() or lab_folder) and check_files:
        raise BadInput("--check is for the scripted scoreboard. To use a check elsewhere, put its file in checks/.")
    if mistakes_folder and (flags != PlayerFlags() or lab_folder or not (verifiers or check_files)):
        raise BadInput("--mistakes is for the scripted scoreboard, and needs a VERIFIER or --check.")
    lab = open_lab(lab_folder) if lab_folder else course_lab()
    chosen = [open_verifier(lab, choice) for choice in verifiers]
    form = "json" if as_json else "csv" if as_csv else "table"
    player = flags.player(plays=lab.part_to_score())
    if publish and (lab_folder or not isinstance(player, Cast)):
        raise BadInput("--publish needs a model on a server, and the course's own lab: add --base-url, with no --lab.")
    if lab_folder or isinstance(player, Cast):
        chosen = chosen or list(lab.versions.shipped().values()) or [lab.versions.load()]
        job = ScoreJob(chosen, player, lab=lab, seed=seed, cases=cases, **job_options)
        if job.repeats > 1 and isinstance(player, Cast) and not flags.temperature:
            note("Warning: at temperature 0, repeats mostly give the same reply. Try --temperature 0.6.")
        if isinstance(player, ClaudeCode) and not _may_spend(job.size - job.done, player, "these", yes=yes):
            return 1
        return score_job(job, form, publish)
    if job_options:
        raise BadInput(f"--{next(iter(job_options)).replace('_', '-')} needs a model on a server: add --base-url.")
    if player and cases is not None:
        return _score_live(LiveScore(chosen[0], player, seed, cases), seed, form, yes=yes)
    if cases is not None:
        raise BadInput("--cases needs --live or --base-url: a scripted score always runs every case.")
    paths = [Path(file) for file in check_files]
    own = own_checkers(chosen, paths)
    draw_for_checks([*paths, *switched_on_files(), *(each.checks for each in chosen)], seed)
    rows = scoreboard.score(
        chosen, seed, CHECKERS if show_all or form != "table" or not own else ["v2"], check_files=paths
    )
    if own and form == "table":
        order = [*own, "v2", *(CHECKERS if show_all else ())]
        rows = sorted((row for row in rows if row.checker in order), key=lambda row: order.index(row.checker))
    left_out = {"voters", *CHECKERS} - {row.checker for row in rows}
    assumptions = {topic: text for topic, text in ASSUMPTIONS.items() if topic not in left_out}
    _print(rows, form, {"source": "scripted", "made_by": SCRIPTED_NOTICE, "seed": seed, "assumptions": assumptions})
    broken = [total.checker for total in totals(rows) if total.problem]
    for checker in (each for name, each in own.items() if name not in broken):
        _tell_mistakes(checker, seed, mistakes_folder, quietly=form != "table")
    return int(bool(broken))


def _tell_mistakes(checker: Checker, seed: int, folder: Path | None, *, quietly: bool) -> None:
    found = mistakes(checker, seed)
    if not quietly:
        listed = f"The cases: {', '.join(each.case.slide.id for each in found)}." if found else ""
        hint = " To see their slides, add --mistakes DIR." * bool(found and not folder)
        click.echo(
            "\n".join(
                map(
                    shown, ["", against_v2(checker, seed), *textwrap.wrap(listed + hint, WIDTH, break_on_hyphens=False)]
                )
            )
        )
    if folder:
        for each in found:
            write_atomically(folder / checker.name / f"{each.ending}-{each.case.slide.id}.png", each.picture("PNG"))
        note(f"Slides saved in {folder / checker.name}: {len(found)}.")


def _score_live(job: LiveScore, seed: int, form: str, *, yes: bool) -> int:
    if job.results:
        note(f"{len(job.results)} of {len(job.cases)} cases are kept from before, in {job.folder}.")
    if not _may_spend(len(job.remaining), job.claude, job.verifier.name, yes=yes):
        return 1
    status = 0
    try:
        for case, result in job.run():
            note(f"[{len(job.results)}/{len(job.cases)}] {case.slide.id}: {result.judgement.ending.replace('_', ' ')}")
    except (LabError, KeyboardInterrupt) as error:
        status = 1 if isinstance(error, LabError) else INTERRUPTED
        note(f"Error: {error}" if isinstance(error, LabError) else "Stopped.")
        note("Finished cases are kept. The same command carries on from there.")
    rows = job.rows()
    if missed := sum(row.no_verdict for row in rows):
        note(f"Cases with no verdict: {missed}. They are left out of the counts, and the same command retries them.")
    if rows:
        costs = [result.cost_usd for result in job.results.values() if result.cost_usd is not None]
        about = {
            "source": "live",
            "made_by": job.made_by,
            "seed": seed,
            "assumptions": SCRIPTED_ANALYST,
            "cost_usd": round(sum(costs), 4) if costs else None,
            "traces": {case_id: result.trace for case_id, result in job.results.items()},
        }
        _print(rows, form, about)
    return status or int(missed > 0)


def _may_spend(runs: int, claude: ClaudeCode, what: str, *, yes: bool) -> bool:
    if runs:
        most = f"${runs * claude.budget_usd:.2f} ({runs} x ${claude.budget_usd:.2f})"
        note(f"Running {what} through Claude Code can cost at most {most}.")
    if runs and not (yes or ask("Go ahead?")):
        note("Nothing was run. Answer y, or pass --yes.")
        return False
    return True


def _print(rows: list[Row], form: str, about: dict[str, Any]) -> None:
    warn_of_broken_checks(rows)
    checks = [check.__name__ for check in course_checks()]
    if form == "json":
        figures = {"extra_checks": checks, "rows": to_builtins(rows), "totals": to_builtins(totals(rows))}
        click.echo(json.dumps(about | figures, indent=2))
    elif form == "csv":
        click.echo(to_csv(rows, about["made_by"]) if about["source"] == "live" else to_csv(rows), nl=False)
    else:
        lines = [*filter(None, [about["made_by"], f"Seed {about['seed']}. {WRONG_FINDING}", switched_on()])]
        broken = [total.checker for total in totals(rows) if total.problem]
        lines += [f"{name} has no score, because a check is broken." for name in broken]
        lines += [
            *_tables([row for row in rows if row.checker not in broken], with_intervals=about["source"] != "scripted"),
            "",
        ]
        lines += [f"Cost: ${about['cost_usd']:.2f}.", ""] if about.get("cost_usd") else []
        lines.append("Assumptions")
        for topic, text in about["assumptions"].items():
            lines += textwrap.wrap(f"{topic}: {text}", WIDTH, initial_indent="  ", subsequent_indent="    ")
        click.echo("\n".join(map(shown, lines)))


def _tables(rows: list[Row], *, with_intervals: bool) -> list[str]:
    kinds = [title for kind, title in KIND_TITLES.items() if any(row.kind == kind for row in rows)]
    lines = []
    for title, count, interval in (
        ("Wrong findings recorded", "wrong_recorded", "wrong_interval"),
        ("Right findings rejected", "right_rejected", "rejected_interval"),
    ):
        table = [[title, *kinds, "All", "95% interval"]]
        for total in totals(rows):
            own = [row for row in rows if row.checker == total.checker]
            cells = [f"{getattr(row, count)}/{row.cases}" for row in (*own, total)]
            table.append([total.checker, *cells, "{:.0%} to {:.0%}".format(*getattr(total, interval))])
        lines += ["", *aligned([line if with_intervals else line[:-1] for line in table])]
    calls = [[total.checker, f"{total.tool_calls / max(1, total.cases):.1f}"] for total in totals(rows)]
    return [*lines, "", *aligned([["Tool calls", "a case"], *calls])]
