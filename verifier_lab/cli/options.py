"""The flags that several commands share."""

import os

import click

from verifier_lab.confining import UNCONFINED


def _allow(context: click.Context, parameter: click.Parameter, is_given: bool) -> None:
    if is_given:
        os.environ[UNCONFINED] = "1"


json_option = click.option("--json", "wants_json", is_flag=True, help="Print JSON.")
force_option = click.option("--force", is_flag=True, help="Replace a file that is in the way.")
lab_option = click.option("--lab", "lab_folder", metavar="DIR", help="A lab's folder, or the name of one in labs/.")
unconfined_option = click.option(
    "--unconfined",
    is_flag=True,
    expose_value=False,
    callback=_allow,
    help="Go ahead where this system cannot confine code that a model or a student wrote.",
)
