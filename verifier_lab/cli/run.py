"""`run` and `prepare`: one slide through the analyst and the verifier."""

import json
from collections.abc import Callable
from typing import Any

import click
from msgspec import to_builtins

from verifier_lab.agents.run_folder import make_run_folder
from verifier_lab.agents.scenario import Scenario
from verifier_lab.cli.players import PlayerFlags, hand_over_option, player_options
from verifier_lab.cli.running import carry_out, how_it_was_made, json_option, print_summary, shown
from verifier_lab.tissue.outcome import read_outcome
from verifier_lab.tissue.request import WORDING, HandOver, ReportStyle
from verifier_lab.tissue.scenario import load_slide, usual_hand_over, verification
from verifier_lab.tissue.summary import summarize
from verifier_lab.tissue.verifiers import load_verifier, review_verifier


def scenario_options(command: Callable[..., int]) -> Callable[..., int]:
    options: list[Callable[[Callable[..., int]], Callable[..., int]]] = [
        click.argument("slide"),
        click.option("--verifier", metavar="v1|v2|FILE", help="Default: .claude/agents/tissue-verifier.md."),
        click.option("--magnification", default="20", metavar="10|20|40", show_default=True),
        click.option("--threshold", default="0.45", metavar="0..1", show_default=True, help="Darker counts as damage."),
        click.option("--report", type=click.Choice(list(WORDING)), default="label-first", show_default=True),
        hand_over_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _scenario(
    slide: str, verifier: str | None, magnification: str, threshold: str, report: ReportStyle, hand_over: HandOver
) -> Scenario:
    chosen = load_verifier(verifier)
    scenario = verification(load_slide(slide), chosen, magnification, threshold, report, hand_over)
    if chosen.definition.dropped_keys or not chosen.definition.tools:
        for remark in review_verifier(chosen.definition):
            click.echo(f"Warning: {shown(remark.text)}", err=True)
    return scenario


@click.command()
@scenario_options
@player_options
@json_option
def run(flags: PlayerFlags, hand_over: HandOver | None, as_json: bool, **choices: Any) -> int:
    """Run the analyst and the verifier on SLIDE, an image file. Scripts play unless a model is named."""
    player = flags.player()
    recording, path = carry_out(_scenario(hand_over=hand_over or usual_hand_over(player), **choices), player)
    outcome = read_outcome(recording.trace)
    if as_json:
        fields = to_builtins(outcome) | {"recorded": outcome.recorded} | how_it_was_made(recording, path)
        click.echo(json.dumps(fields, indent=2))
    else:
        print_summary(recording, summarize(recording), path)
    return 1 if recording.fault or outcome.verdict == "none" or path is None else 0


@click.command()
@scenario_options
@click.option("--live", is_flag=True, hidden=True)
@click.option("--model", hidden=True)
@json_option
def prepare(live: bool, model: str | None, hand_over: HandOver | None, as_json: bool, **choices: Any) -> int:
    """Make a run folder for SLIDE and print its path, to start Claude Code there by hand."""
    if live or model:
        click.echo(
            "Warning: prepare starts nothing, so --live and --model have no effect. Give --model to claude.", err=True
        )
    folder = str(make_run_folder(_scenario(hand_over=hand_over or "text", **choices)))
    click.echo(json.dumps({"folder": folder}) if as_json else folder)
    return 0
