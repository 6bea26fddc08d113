"""`verifier-lab lanes`: which agent called which tools, in any Claude Code run."""

import gc
import json
import os
import sys
from typing import TYPE_CHECKING, Any

import click

from verifier_lab.trace import ToolCall, Trace, lanes_table, printable, read_trace

if TYPE_CHECKING:
    from verifier_lab.agents.recording import Casting


@click.command()
@click.argument("file")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@click.option("--all", "show_all", is_flag=True, help="Do not fold a long table.")
@click.option("--calls", "with_calls", is_flag=True, help="Add each call's arguments and result.")
def lanes(file: str, as_json: bool, show_all: bool, with_calls: bool) -> None:
    """Show which agent called which tools in a Claude Code run.

    FILE is the output of `claude -p --output-format stream-json --verbose`, a saved transcript, or - for stdin.
    """
    gc.disable()  # a long run makes millions of objects and no cycles, and the process ends here
    trace = read_trace(sys.stdin.buffer if file == "-" else file, keep_text=with_calls)
    casting = _casting(trace)
    try:
        if as_json:
            click.echo(
                json.dumps(_as_json(trace, with_calls) | {"calls_required": bool(casting and casting.calls_required)})
            )
        else:
            click.echo(
                lanes_table(trace, fold=not show_all, with_calls=with_calls)
                + (f"\nPlayed by: {printable(str(casting))}" if casting else "")
            )
    except BrokenPipeError:
        # `| head` has seen enough. Python flushes stdout once more as it exits, so give that somewhere to go.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _casting(trace: Trace) -> "Casting | None":
    if not any("casting" in line for line in trace.annotations):
        return None
    from verifier_lab.agents.recording import Recording  # here, so that other traces do not pay for the import

    return Recording.of(trace).casting


def _as_json(trace: Trace, with_calls: bool) -> dict[str, Any]:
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
                "errors": sum(call.trouble == "error" for call in lane.tool_calls),
                "denied": sum(call.denied for call in lane.tool_calls),
                "answer": lane.answer if lane.id else trace.result_text or None,
                "missing_calls": lane.missing_calls,
                "sent_back": [said.text for said in lane.messages if said.speaker == "hook"],
                **({"calls": list(map(_call_as_json, lane.tool_calls))} if with_calls else {}),
            }
            for lane in trace.lanes
        ],
    }


def _call_as_json(call: ToolCall) -> dict[str, Any]:
    return {"name": call.name, "arguments": call.arguments, "result": call.result}
