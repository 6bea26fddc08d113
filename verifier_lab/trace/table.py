"""A run as a table for the terminal. Whatever is folded away is counted."""

import json
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from verifier_lab.common.terminal import printable
from verifier_lab.common.text import counted
from verifier_lab.trace.model import Lane, Message, ToolCall, Trace

LANES_SHOWN = 40
PROBLEMS_SHOWN = 10
NAME_WIDTH = 40
TOOLS_WIDTH = 60
DEEPEST_INDENT = 8
CALLS_SHOWN = 50
DETAIL_WIDTH = 200
SENT_BACK = "[sent back by a hook]"


def lanes_table(trace: Trace, *, fold: bool = True, with_calls: bool = False) -> str:
    lanes = list(trace.lanes_as_a_tree())
    shown, hidden = (lanes[:LANES_SHOWN], lanes[LANES_SHOWN:]) if fold else (lanes, [])
    rows: list[tuple[str, ...]] = [("agent", "calls", "errors", "denied", "tools")]
    rows += [_row(lane, fold) for lane in shown]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        f"{name:<{widths[0]}}  {calls:>{widths[1]}}  {errors:>{widths[2]}}  {denied:>{widths[3]}}  {tools}".rstrip()
        for name, calls, errors, denied, tools in rows
    ]
    if hidden:
        calls, errors, denied = _counts(hidden)
        lines.append(
            f"Hidden: {counted(len(hidden), 'more lane')} with {counted(calls, 'call')} "
            f"({errors:,} failed, {denied:,} denied). `verifier-lab lanes --all` shows them."
        )
    if with_calls:
        lines += [line for lane in shown for line in _details(lane, fold)]
    return "\n".join([*lines, "", *_summary(trace), *_problems(trace, fold)])


def _name(lane: Lane) -> str:
    indent = "  " * min(lane.depth, DEEPEST_INDENT) + (f"(depth {lane.depth}) " if lane.depth > DEEPEST_INDENT else "")
    return indent + _one_line(lane.title, NAME_WIDTH) + (" (no answer)" if lane.id and lane.answer is None else "")


def _row(lane: Lane, fold: bool) -> tuple[str, ...]:
    calls, errors, denied = _counts([lane])
    absent = lane.missing_calls
    where = ""
    if absent is None:
        where = "(not in this file)"
    elif absent:
        where = f"({counted(absent, 'call')}, not in this file)"
    total = "?" if absent is None else str(calls + absent)
    return _name(lane), total, str(errors), str(denied), f"{_tools(lane, fold)} {where}".strip()


def _steps(lane: Lane) -> list[ToolCall | Message]:
    """Its calls, and the moments when a hook sent it back to work."""
    hooks = [said for said in lane.messages if said.speaker == "hook"]
    return sorted([*lane.tool_calls, *hooks], key=attrgetter("line")) if hooks else list(lane.tool_calls)


def _details(lane: Lane, fold: bool) -> Iterator[str]:
    def cut(text: str) -> str:
        return _one_line(text, DETAIL_WIDTH if fold else len(text) * 8 + 8)

    yield f"\n{_name(lane).strip()}"
    steps = _steps(lane)
    shown = steps[:CALLS_SHOWN] if fold else steps
    for step in shown:
        if isinstance(step, Message):
            yield f"  {SENT_BACK} {cut(step.text)}"
        else:
            yield f"  {cut(step.short_name)} {cut(json.dumps(step.arguments, ensure_ascii=False))}"
            mark = f"{step.trouble}: " if step.trouble else ""
            yield f"    -> {mark}{'(no result)' if step.result is None else cut(step.result)}"
    if len(shown) < len(steps):
        yield f"  and {len(steps) - CALLS_SHOWN:,} more. --all shows them."
    if lane.answer is not None:
        yield f"  answer: {cut(lane.answer)}"


def _counts(lanes: list[Lane]) -> tuple[int, int, int]:
    calls = [call for lane in lanes for call in lane.tool_calls]
    return len(calls), sum(call.trouble == "error" for call in calls), sum(call.denied for call in calls)


def _tools(lane: Lane, fold: bool) -> str:
    """`Read x3, Bash, and 12 more`"""
    parts: list[str] = []
    names = [SENT_BACK if isinstance(step, Message) else step.short_name for step in _steps(lane)]
    left = len(names)
    for name, calls in groupby(names):
        count = len(list(calls))
        part = _one_line(name, NAME_WIDTH) + (f" x{count}" if count > 1 else "")
        if fold and name != SENT_BACK and len(", ".join([*parts, part]).replace(SENT_BACK, "")) > TOOLS_WIDTH:
            hooks = names[-left:].count(SENT_BACK)
            parts.append(f"and {left - hooks:,} more")
            return ", ".join([*parts, SENT_BACK] if hooks else parts)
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
    yield from map(printable, trace.notes())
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
        yield f"\nProblems on {counted(total, 'line')}. Everything else was read."
    for problem in shown:
        yield f"  line {problem.line}: {_one_line(problem.reason, 200)}"
    if total > len(shown):
        yield f"  and {total - len(shown):,} more"


def _one_line(text: str, width: int) -> str:
    text = " ".join(printable(text[: 4 * width]).split())
    return text if len(text) <= width else text[: width - 3] + "..."
