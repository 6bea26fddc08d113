"""`run`: one piece of work and its check."""

import json
from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from verifier_lab.cli.options import json_option, lab_option
from verifier_lab.cli.players import PlayerFlags, hand_over_option, options_of, player_options
from verifier_lab.cli.running import carry_out, how_it_was_made, open_verifier, print_summary
from verifier_lab.errors import BadInput
from verifier_lab.labs.finding import course_lab
from verifier_lab.tissue.hand_over import HandOver
from verifier_lab.tissue.measurement import DEFAULT_MAGNIFICATION, DEFAULT_THRESHOLD
from verifier_lab.tissue.request import REPORT_STYLES
from verifier_lab.tissue.scenario import load_slide, slide_case

ABOUT_A_SLIDE = ("slide", "magnification", "threshold", "report")


def scenario_options(command: Callable[..., int]) -> Callable[..., int]:
    options: list[Callable[[Callable[..., int]], Callable[..., int]]] = [
        click.option("--verifier", metavar="v1|v2|NAME|FILE", help="Default: the one in .claude/agents/."),
        click.option("--magnification", default=str(DEFAULT_MAGNIFICATION), metavar="10|20|40", show_default=True),
        click.option(
            "--threshold",
            default=str(DEFAULT_THRESHOLD),
            metavar="0..1",
            show_default=True,
            help="Darker counts as damage.",
        ),
        click.option("--report", type=click.Choice(list(REPORT_STYLES)), default="label-first", show_default=True),
        hand_over_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@click.argument("slide", required=False)
@lab_option
@click.option("--case", metavar="ID", help="With --lab. Default: its first.")
@scenario_options
@player_options
@json_option
def run(
    flags: PlayerFlags,
    lab_folder: str | None,
    case: str | None,
    hand_over: HandOver | None,
    wants_json: bool,
    **choices: Any,
) -> int:
    """Run a worker and its verifier on SLIDE, an image file, or on a case of a lab. By default, scripts play."""
    player = flags.player()
    context = click.get_current_context()
    if lab_folder is None and (case or not choices["slide"]):
        raise BadInput("Give a SLIDE, or a lab with --lab DIR. Only a lab has a --case.")
    given = [name for name in ABOUT_A_SLIDE if context.get_parameter_source(name) != ParameterSource.DEFAULT]
    if lab_folder and given:
        raise BadInput(f"A lab's cases bring their own input, so --lab takes no {given[0]}. Choose one with --case.")
    verifier = choices.pop("verifier")
    about = {}
    if lab_folder:
        from verifier_lab.cli.named_lab import open_lab  # a run on a slide needs nothing of users' own projects

        lab = open_lab(lab_folder)
        chosen = lab.case(case)
        lab.score_sheet.note_opened(chosen.id)
        about = {"lab": lab.name, "case": chosen.id}
    else:
        lab = course_lab()
        chosen = slide_case(load_slide(choices.pop("slide")), **choices)
    scenario = lab.set_up_for(player, options_of(hand_over)).scenario(chosen, open_verifier(lab, verifier))
    recording, path = carry_out(scenario, player)
    outcome = lab.judge(recording)
    card = lab.card(recording)
    if wants_json:
        fields = about | card.figures | outcome.as_json() | how_it_was_made(recording, path)
        click.echo(json.dumps(fields, indent=2))
    else:
        print_summary(recording, card, path)
    return 1 if recording.fault or outcome.verdict == "none" or path is None else 0
