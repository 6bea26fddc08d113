"""`score`: a lab's verifiers on its cases, with any player."""

import json
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from verifier_lab.cli import INTERRUPTED
from verifier_lab.cli.named_lab import open_lab
from verifier_lab.cli.options import force_option, json_option, lab_option
from verifier_lab.cli.players import PlayerFlags, hand_over_option, options_for_several_models, options_of
from verifier_lab.cli.running import ask, note, open_verifier, show, warn_of
from verifier_lab.cli.score_report import as_json, as_lines, case_lines, next_step
from verifier_lab.cli.slides import draw_for_checks
from verifier_lab.common.outputs import Outputs
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.finding import course_lab
from verifier_lab.labs.lab import DEFAULT_SEED
from verifier_lab.labs.verifiers import Verifier
from verifier_lab.scoring import ScoreJob, to_csv, totals
from verifier_lab.scoring.job import DEFAULT_CASES, scoring_player
from verifier_lab.scoring.last_score import keep_as_last
from verifier_lab.tissue.extra_checks import check_files as switched_on_files
from verifier_lab.tissue.scoreboard.measured import check_publishing, publish
from verifier_lab.tissue.scoreboard.ways_of_checking import with_check_file
from verifier_lab.tissue.scoreboard.words import WAYS_OF_CHECKING

BASELINE = "v2"  # what a student's own rows of the scoreboard are held against
OPTION_GROUPS = {
    "What to score": "--lab --cases --seed --command --check --all",
    "Who plays (with none of these, scripts do)": "--live --budget --base-url --model --plays --require-calls --yes",
    "Attempts on a model": "--repeats --jobs --retry --temperature --max-tokens --hand-over --unconfined",
    "Output": "--show --mistakes --json --csv --force --help",
}


class GroupedOptions(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {flag: option.get_help_record(ctx) for option in self.get_params(ctx) for flag in option.opts}
        for title, flags in OPTION_GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([record for flag in flags.split() if (record := records[flag])])


@click.command(cls=GroupedOptions)
@click.argument("verifiers", nargs=-1, metavar="[VERIFIER]...")
@lab_option
@click.option("--seed", type=int, default=DEFAULT_SEED, show_default=True, help="Picks the slides and the slips.")
@click.option(
    "--command",
    "commands",
    multiple=True,
    metavar="COMMAND",
    help="Also score this program: status 0 accepts, 1 rejects.",
)
@click.option("--check", "check_files", multiple=True, metavar="FILE", help="Also score v2 with this file's checks.")
@click.option("--all", "show_all", is_flag=True, help="Beside your own rows, show every built-in way of checking.")
@click.option(
    "--mistakes",
    "mistakes_folder",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Save the slides that your rows got wrong.",
)
@click.option("--csv", "wants_csv", is_flag=True, help="Print CSV.")
@options_for_several_models
@click.option("--cases", type=int, metavar="N", help=f"Default: all, or for a model {DEFAULT_CASES} or all twins.")
@click.option("--repeats", type=int, default=1, metavar="K", help="Attempts at each case. Default: 1.")
@click.option("--jobs", type=int, metavar="J", help="Runs at once. For a model, the default is 1.")
@click.option("--show", "shown_case", metavar="CASE", help="In place of the table, show how one case went.")
@click.option("--retry", is_flag=True, help="Make again the attempts with no verdict, and a command's rejections.")
@hand_over_option
@click.option("--publish", "served_by", metavar="NOTE", hidden=True)  # for contributors: see CONTRIBUTING.md
@click.option("--yes", is_flag=True, help="Do not ask before --live spends money.")
@force_option
@json_option
def score(
    verifiers: tuple[str, ...],
    lab_folder: str | None,
    commands: tuple[str, ...],
    check_files: tuple[str, ...],
    show_all: bool,
    mistakes_folder: Path | None,
    wants_csv: bool,
    wants_json: bool,
    flags: PlayerFlags,
    models: tuple[str, ...],
    retry: bool,
    shown_case: str | None,
    served_by: str | None,
    yes: bool,
    force: bool,
    **job_options: Any,
) -> int:
    """Score each VERIFIER (a version, a file or a saved name) on cases with a known truth.

    With none named, every version is scored. With no model and no lab, so are the course's other ways of checking.
    """
    players = {name: replace(flags, model=name).player() for name in models}
    flags = replace(flags, model=models[0]) if models else flags
    player = flags.player()
    is_scoreboard = not lab_folder and not player.uses_a_model
    if wants_json and wants_csv:
        raise BadInput("Choose --json or --csv, not both.")
    if check_files and not is_scoreboard:
        raise BadInput("--check is for the scripted scoreboard. To use a check elsewhere, put its file in checks/.")
    if mistakes_folder and not (is_scoreboard and (verifiers or check_files)):
        raise BadInput("--mistakes is for the scripted scoreboard, and needs a VERIFIER or --check.")
    if served_by and (lab_folder or flags.live or len(players) > 1 or not player.uses_a_model):
        raise BadInput("--publish needs a model on a server, and the course's own lab: add --base-url, with no --lab.")

    lab = open_lab(lab_folder) if lab_folder else course_lab()
    own = [open_verifier(lab, choice) for choice in verifiers]
    own += [with_check_file(lab.versions.load(BASELINE), Path(file)) for file in check_files]
    programs = [lab.score_sheet.program(line) for line in dict.fromkeys(commands)]
    if is_scoreboard:
        draw_for_checks([*switched_on_files(), *(each.checks for each in own)], job_options["seed"])
        chosen = _scoreboard_rows(lab, own, show_all=show_all, is_table=not (wants_json or wants_csv))
    elif programs and not player.uses_a_model:
        chosen = programs + own
    else:
        chosen = programs + (own or _every_version(lab))
    if not flags.plays:
        player = scoring_player(player, lab, chosen[-1])
        players = {name: scoring_player(each, lab, chosen[-1]) for name, each in players.items()}
    options = options_of(job_options.pop("hand_over"))
    job = ScoreJob(
        chosen, player, lab=lab, options=options, each_on=players if len(players) > 1 else None, **job_options
    )
    own_names = [name for name, each in job.verifiers.items() if any(each.definition == v.definition for v in own)]

    slides = Outputs("score --mistakes", force)
    if mistakes_folder:
        slides.check(*(path for name in own_names for path in (mistakes_folder / name).glob("*-*.png")))
    if served_by and not force:
        check_publishing(job)
    if shown_case and shown_case not in [case.id for case in job.cases]:
        raise BadInput(f"This score has no case {shown_case}.")
    # Scripts cost nothing, and a server may depend on files outside its lab.
    may_cost_money = player.uses_a_model or bool(programs and lab.manifest.network)
    if retry or not (may_cost_money or shown_case):
        job.forget(only_without_verdict=may_cost_money)
    if not (lab.manifest.network or shown_case):
        job.forget(only_of=[name for name, each in job.verifiers.items() if each.is_code and each != job.gate])
    if job.repeats > 1 and flags.is_a_server and not flags.temperature:
        note("Warning: at temperature 0, repeats mostly give the same reply. Try --temperature 0.6.")
    if not _may_start(job, yes=yes):
        return 1
    status = _work(job)
    if not job.series():
        return status

    rows = job.rows()
    for total in totals(rows):
        if total.problem:
            note(f"Warning: a check of {total.checker} is broken, so it gets no score. {total.problem}")
    if not job.is_quick:
        keep_as_last(job, shlex.join(["verifier-lab", *sys.argv[1:]]))
    if shown_case:
        lab.score_sheet.note_opened(shown_case)
        show(case_lines(job, shown_case))
    elif wants_json:
        click.echo(json.dumps(as_json(job, with_attempts=not is_scoreboard), indent=2))
    elif wants_csv:
        click.echo(to_csv(rows) if is_scoreboard else to_csv(rows, job.made_by), nl=False)
    elif is_scoreboard:
        baseline = own_names[0] if len(verifiers) > 1 else BASELINE
        compared = [(baseline, name) for name in own_names if name != baseline]
        show(as_lines(job, compared, offers_slides=not mistakes_folder))
    else:
        show(as_lines(job, job.line_up.rows_to_compare()))
        if job.gate and not status:
            show(["", next_step(job, lab_folder or ".")])
    if mistakes_folder:
        _save_mistakes(job, own_names, mistakes_folder, slides)
    if served_by and not status:
        note(f"Added to {publish(job, served_by, shlex.join(['./run.sh', *sys.argv[1:]]))}.")
    return status or int(any(row.no_verdict for row in rows))


def _scoreboard_rows(lab: Lab, own: list[Verifier], *, show_all: bool, is_table: bool) -> list[Verifier]:
    _warn_of_broken_versions(lab)
    built_in = [each for name, each in lab.score_sheet.stock_verifiers().items() if name in WAYS_OF_CHECKING]
    if not own or not is_table:
        return built_in + own
    baseline = [each for each in built_in if each.name == BASELINE]
    return own + baseline + (built_in if show_all else [])


def _every_version(lab: Lab) -> list[Verifier]:
    _warn_of_broken_versions(lab)
    versions = list(lab.versions.shipped().values()) or [lab.versions.load()]
    for verifier in versions:
        warn_of(lab, verifier)
    return versions


def _warn_of_broken_versions(lab: Lab) -> None:
    for sentence in lab.versions.read_all(lab.versions.shipped_files)[1]:
        note(f"Skipped: {sentence}")


def _may_start(job: ScoreJob, *, yes: bool) -> bool:
    if job.done:
        note(f"{job.done} of {job.size} attempts are kept from before, in {job.folder}.")
    for sentence in job.why_again():
        note(sentence)
    if not job.most_cost_usd:
        return True
    note(f"Running these through Claude Code costs up to {job.cost_in_words()}.")
    if yes or ask("Go ahead?"):
        return True
    note("Nothing was run. Answer y, or pass --yes.")
    return False


def _work(job: ScoreJob) -> int:
    is_terminal = sys.stderr.isatty()
    bar = click.progressbar(length=job.size - job.done, file=sys.stderr, show_pos=True, hidden=not is_terminal)
    try:
        with bar:
            for _ in job.run():
                bar.update(1)
                if job.player.uses_a_model and not is_terminal:  # for a log, where a bar cannot be redrawn
                    note(job.progress())
    except BadInput:
        raise
    except (LabError, KeyboardInterrupt) as error:
        note(f"Error: {error}" if isinstance(error, LabError) else "Stopped.")
        if job.done and job.player.uses_a_model:
            note("Finished attempts are kept. The same command carries on from there.")
        return 1 if isinstance(error, LabError) else INTERRUPTED
    return 0


def _save_mistakes(job: ScoreJob, names: list[str], folder: Path, slides: Outputs) -> None:
    cases = {case.id: case for case in job.cases}
    for series in job.series():
        if series.verifier in names and not series.total().problem:
            for attempt in series.mistakes():
                path = folder / series.verifier / f"{attempt.judgement.ending}-{attempt.case}.png"
                slides.write(path, job.lab.score_sheet.picture(cases[attempt.case]) or b"")
            note(f"Slides saved in {folder / series.verifier}: {len(series.mistakes())}.")
