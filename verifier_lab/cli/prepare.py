"""`prepare`: a run folder in which to start Claude Code by hand."""

import json
from typing import Any

import click

from verifier_lab.agents.claude_settings import write_settings
from verifier_lab.agents.player import Scripts
from verifier_lab.agents.run_folder import make_run_folder
from verifier_lab.cli.options import json_option
from verifier_lab.cli.players import options_of
from verifier_lab.cli.run import scenario_options
from verifier_lab.cli.running import open_verifier
from verifier_lab.labs.finding import course_lab
from verifier_lab.tissue.scenario import load_slide, slide_case


@click.command()
@click.argument("slide")
@scenario_options
@json_option
def prepare(slide: str, verifier: str | None, hand_over: str | None, wants_json: bool, **settings: Any) -> int:
    """Make a run folder for SLIDE and print its path, to start Claude Code there by hand."""
    lab = course_lab().set_up_for(Scripts(), options_of(hand_over))
    scenario = lab.scenario(slide_case(load_slide(slide), **settings), open_verifier(lab, verifier))
    folder = make_run_folder(scenario)
    write_settings(scenario, folder)
    click.echo(json.dumps({"folder": str(folder)}) if wants_json else folder)
    return 0
