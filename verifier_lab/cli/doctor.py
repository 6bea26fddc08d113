"""`doctor`: is everything in place?"""

import json

import click
from msgspec import to_builtins

from verifier_lab.cli.running import json_option, shown
from verifier_lab.doctor import examine


@click.command()
@json_option
def doctor(as_json: bool) -> int:
    """Check Python, packages, course files, agents, the MCP server and Claude Code. Spends no tokens."""
    findings = []
    for finding in examine():
        findings.append(finding)
        if not as_json:
            click.echo(f"{finding.state:<8} {finding.name:<18} {shown(finding.detail)}")
    ready = all(finding.state != "failed" for finding in findings)
    if as_json:
        click.echo(json.dumps({"ready": ready, "checks": to_builtins(findings)}, indent=2))
    return 0 if ready else 1
