"""The flag that lets others' code run where this system cannot confine it."""

import os

import click

from verifier_lab.common.confinement import UNCONFINED


def _allow(context: click.Context, parameter: click.Parameter, is_given: bool) -> None:
    if is_given:
        os.environ[UNCONFINED] = "1"


unconfined_option = click.option(
    "--unconfined",
    is_flag=True,
    expose_value=False,
    callback=_allow,
    help="Go ahead where this system cannot confine code that a model or a student wrote.",
)
