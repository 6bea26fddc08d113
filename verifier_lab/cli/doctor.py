"""`doctor`: is everything in place?"""

import json

import click
from msgspec import to_builtins

from verifier_lab.cli.named_lab import open_lab
from verifier_lab.cli.options import json_option, lab_option
from verifier_lab.cli.players import PlayerFlags, base_url_option, model_option
from verifier_lab.cli.running import shown
from verifier_lab.common.course import home_folder
from verifier_lab.doctor import examine
from verifier_lab.errors import BadInput
from verifier_lab.models.choice import PlayerChoice
from verifier_lab.models.endpoint import Endpoint
from verifier_lab.ui.app_trial import try_app


@click.command()
@base_url_option
@model_option
@lab_option
@json_option
def doctor(lab_folder: str | None, base_url: str | None, model: str | None, wants_json: bool) -> int:
    """Check Python, packages, the course and its app, agents, MCP and Claude Code, and a model server if one is set.

    Only that last check spends tokens: it asks for a few short replies.
    """
    flags = PlayerFlags(base_url=base_url, model=model)
    if model and not flags.address:
        raise BadInput("--model needs --base-url URL, or VERIFIER_LAB_BASE_URL.")
    endpoint = (
        Endpoint(flags.address, flags.name) if flags.address else PlayerChoice.load(home_folder()).endpoint_in_use()
    )
    findings = []
    for finding in examine(endpoint, open_lab(lab_folder) if lab_folder else None, try_app=try_app):
        findings.append(finding)
        if not wants_json:
            detail = f"\n{' ' * 28}".join(map(shown, finding.detail.split("\n")))
            click.echo(f"{finding.state:<8} {finding.name:<18} {detail}")
    ready = all(finding.state != "failed" for finding in findings)
    if wants_json:
        click.echo(json.dumps({"ready": ready, "checks": to_builtins(findings)}, indent=2))
    return 0 if ready else 1
