"""`verifier-lab lanes`: which agent called which tools, in any Claude Code run."""

import json
import os
import sys
from typing import Any

import click

from verifier_lab.trace import Trace, lanes_table, read_trace


@click.command()
@click.argument("file")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@click.option("--all", "show_all", is_flag=True, help="Do not fold a long table.")
def lanes(file: str, as_json: bool, show_all: bool) -> None:
    """Show which agent called which tools in a Claude Code run.

    FILE is the output of `claude -p --output-format stream-json --verbose`, a saved transcript, or - for stdin.
    """
    trace = read_trace(sys.stdin.buffer if file == "-" else file, keep_text=False)
    try:
        click.echo(json.dumps(_as_json(trace)) if as_json else lanes_table(trace, fold=not show_all))
    except BrokenPipeError:
        # `| head` has seen enough. Python flushes stdout once more as it exits, so give that somewhere to go.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _as_json(trace: Trace) -> dict[str, Any]:
    return {
        "status": trace.status,
        "cost_usd": trace.cost_usd,
        "duration_s": trace.duration_s,
        "model": trace.model,
        "problems": [{"line": problem.line, "reason": problem.reason} for problem in trace.problems],
        "unlisted_problems": trace.unlisted_problems,
        "lanes": [
            {
                "id": lane.id,
                "agent": lane.agent,
                "parent": lane.parent,
                "depth": lane.depth,
                "description": lane.description,
                "tool_calls": [call.name for call in lane.tool_calls],
                "errors": len([call for call in lane.tool_calls if call.is_error and not call.denied]),
                "denied": len([call for call in lane.tool_calls if call.denied]),
            }
            for lane in trace.lanes
        ],
    }
