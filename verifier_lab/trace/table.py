"""A run as a table for the terminal. Whatever is folded away is counted."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from verifier_lab.trace.model import Lane, Trace
from verifier_lab.trace.terminal import printable

LANES_SHOWN = 40
PROBLEMS_SHOWN = 10
NAME_WIDTH = 40
TOOLS_WIDTH = 60
DEEPEST_INDENT = 8


def lanes_table(trace: Trace, *, fold: bool = True) -> str:
    lanes = list(_each_under_its_parent(trace.lanes))
    shown, hidden = (lanes[:LANES_SHOWN], lanes[LANES_SHOWN:]) if fold else (lanes, [])
    rows: list[tuple[str, ...]] = [("agent", "calls", "errors", "denied", "tools")]
    rows += [(_name(lane), *map(str, _counts([lane])), _tools(lane, fold)) for lane in shown]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        f"{name:<{widths[0]}}  {calls:>{widths[1]}}  {errors:>{widths[2]}}  {denied:>{widths[3]}}  {tools}".rstrip()
        for name, calls, errors, denied, tools in rows
    ]
    if hidden:
        calls, errors, denied = _counts(hidden)
        lines.append(
            f"Hidden: {_count(len(hidden), 'more lane')} with {_count(calls, 'call')} "
            f"({errors:,} failed, {denied:,} denied). `verifier-lab lanes --all` shows them."
        )
    return "\n".join([*lines, "", *_summary(trace), *_problems(trace, fold)])


def _each_under_its_parent(lanes: list[Lane]) -> Iterator[Lane]:
    children = defaultdict(list)
    for lane in lanes[1:]:
        children[lane.parent].append(lane)
    stack = lanes[:1]
    while stack:
        yield (lane := stack.pop())
        stack += reversed(children[lane.id])


def _name(lane: Lane) -> str:
    name = (lane.agent or "subagent") + (f": {lane.description}" if lane.description else "")
    indent = "  " * min(lane.depth, DEEPEST_INDENT) + (f"(depth {lane.depth}) " if lane.depth > DEEPEST_INDENT else "")
    return indent + _one_line(name, NAME_WIDTH) + (" (no answer)" if lane.id and lane.answer is None else "")


def _counts(lanes: list[Lane]) -> tuple[int, int, int]:
    calls = [call for lane in lanes for call in lane.tool_calls]
    return len(calls), sum(call.is_error and not call.denied for call in calls), sum(call.denied for call in calls)


def _tools(lane: Lane, fold: bool) -> str:
    """`Read x3, Bash, and 12 more`"""
    parts: list[str] = []
    left = len(lane.tool_calls)
    for name, calls in groupby(call.short_name for call in lane.tool_calls):
        count = len(list(calls))
        part = _one_line(name, NAME_WIDTH) + (f" x{count}" if count > 1 else "")
        if fold and len(", ".join([*parts, part])) > TOOLS_WIDTH:
            return ", ".join([*parts, f"and {left:,} more"])
        parts.append(part)
        left -= count
    return ", ".join(parts)


def _summary(trace: Trace) -> Iterator[str]:
    notes = {
        "failed": f" ({_one_line(trace.result_text or trace.result_subtype or 'no reason given', 200)})",
        "unfinished": " (there is no result line)",
        "unknown": " (a saved transcript does not say how it ended)",
    }
    yield f"Status: {trace.status}{notes.get(trace.status, '')}"
    if retry := trace.last_retry:
        yield f"Retrying: {_one_line(retry.error, 200)}, attempt {retry.attempt} of {retry.max_attempts}"
    for server, status in list(trace.servers.items())[:LANES_SHOWN]:
        if status == "failed":
            yield f"MCP server failed: {_one_line(server, 200)}"
    if trace.model:
        yield f"Model: {_one_line(trace.model, 200)}"
    if trace.duration_s is not None:
        yield f"Duration: {trace.duration_s:,.1f} s"
    if trace.cost_usd is not None:
        yield f"Cost: ${trace.cost_usd:,.4f}"


def _problems(trace: Trace, fold: bool) -> Iterator[str]:
    shown = trace.problems[:PROBLEMS_SHOWN] if fold else trace.problems
    total = len(trace.problems) + trace.unlisted_problems
    if total:
        yield f"\nProblems on {_count(total, 'line')}. Everything else was read."
    for problem in shown:
        yield f"  line {problem.line}: {_one_line(problem.reason, 200)}"
    if total > len(shown):
        yield f"  and {total - len(shown):,} more"


def _one_line(text: str, width: int) -> str:
    text = " ".join(printable(text[: 4 * width]).split())
    return text if len(text) <= width else text[: width - 3] + "..."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
