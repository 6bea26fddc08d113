"""From a run to its board: the items of each lane, their order, and which calls repeat an earlier lane's."""

import base64
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from operator import attrgetter, itemgetter
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from verifier_lab.agents.faults import retry_notice
from verifier_lab.agents.recording import Recording
from verifier_lab.agents.summary import CodeStep, Summary
from verifier_lab.audit import Audit, Auditor
from verifier_lab.board.auditing import audits_of
from verifier_lab.board.model import Band, Board, Item
from verifier_lab.common.text import counted
from verifier_lab.trace import SPAWN_TOOLS, Lane, Message, ToolCall, Trace

MAX_TEXT_CHARS = 20_000  # of one argument or result; the rest is counted, and stays in the trace
FILE_PATH = re.compile(r"(?<![\w./-])[\w.-]{1,80}(?:/[\w.-]{1,80}){1,9}\.\w{1,5}\b")
MAX_FILES = 4
PICTURE_KINDS = {b"\x89PNG": "png", b"RIFF": "webp"}  # by their first bytes

Placed = tuple[float, Item]  # with its place among the trace's lines


def draw(
    recording: Recording, summary: Summary, audits: list[Audit] | None = None, auditor: Auditor | None = None
) -> Board:
    """A caller that has audited the run already passes its `audits` and its `auditor`."""
    trace = recording.trace
    auditor = auditor or Auditor(trace)
    if audits is None:
        audits = audits_of(recording, summary, auditor)
    lanes = list(trace.lanes_as_a_tree())
    index_of = {lane.id: index for index, lane in enumerate(lanes)}
    names = Counter(lane.agent for lane in lanes)
    spawns = {call.id: call for lane in trace.lanes for call in lane.tool_calls if call.name in SPAWN_TOOLS}
    unfinished = recording.running or bool(recording.casting and recording.fault)
    bands, placed = [], []
    for lane in lanes:
        of_lane = list(_items(lane, spawns.get(lane.id or ""), index_of, unfinished=unfinished))
        of_lane += _model_items(lane, recording)
        parent = None if lane.id is None else index_of.get(lane.parent, 0)
        items = [item for _, item in of_lane]
        played_by = _played_by(lane, recording)
        band = Band(lane.agent or "subagent", items, lane.depth, parent, played_by=played_by, absent=_absent(lane))
        band.task = lane.description if not recording.opening or names[lane.agent] > 1 else ""
        bands.append(band)
        placed += of_lane
    _mark_repeats(auditor, audits, lanes, bands)
    for name in dict.fromkeys(step.lane for step in summary.code_steps):
        of_lane = [_code_item(step) for step in summary.code_steps if step.lane == name]
        bands.append(Band(name, [item for _, item in of_lane], is_code=True))
        placed += of_lane
    in_order = [item for _, item in sorted(placed, key=itemgetter(0))]
    for step, item in enumerate(in_order, start=1):
        item.step = step
    for band in bands:
        band.items.sort(key=attrgetter("step"))
    if summary.worker:
        _mark_files(in_order)
    notices = [retry_notice(trace) if recording.running else None, _problems_notice(trace), *trace.notes()]
    if not recording.opening:  # in one of our own runs, a dead server is the fault
        notices += [
            f"The MCP server {name} did not start." for name, state in trace.servers.items() if state == "failed"
        ]
    return Board(
        source=recording.source_label,
        title=summary.title,
        lanes=bands,
        running=recording.running,
        figures=_figures(recording),
        fault=recording.fault,
        remarks=[*filter(None, notices), *summary.remarks],
        verdict=summary.verdict,
        truth=summary.truth,
        picture=data_uri(summary.picture) if summary.picture else None,
        key_fields=summary.key_fields,
        alarm=summary.alarm,
    )


def only(board: Board, keep: Callable[[Item], bool]) -> Board:
    """The board with just these items. A subagent's lane goes too when none of its items is left."""
    kept = [[item for item in lane.items if keep(item)] for lane in board.lanes]
    started = {item.to for items in kept for item in items}
    survivors = [index for index, items in enumerate(kept) if items or index == 0 or index in started]
    moved: dict[int | None, int] = {old: new for new, old in enumerate(survivors)}
    steps = {old: new for new, old in enumerate(sorted(item.step for items in kept for item in items), start=1)}
    lanes = []
    for index in survivors:
        lane = board.lanes[index]
        items = [replace(i, step=steps[i.step], to=moved.get(i.to), same_as=moved.get(i.same_as)) for i in kept[index]]
        whole = len(items) == len(lane.items)
        repeats = moved.get(lane.repeats) if whole else None
        calls = None if whole else sum(item.kind in ("call", "handoff") for item in lane.items)
        lanes.append(replace(lane, items=items, parent=moved.get(lane.parent), repeats=repeats, all_calls=calls))
    return replace(board, lanes=lanes)


def data_uri(image: bytes) -> str:
    kind = PICTURE_KINDS.get(image[:4], "jpeg")
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"


def _items(
    lane: Lane, spawn: ToolCall | None, index_of: dict[str | None, int], *, unfinished: bool
) -> Iterator[Placed]:
    events: list[ToolCall | Message] = sorted([*lane.messages, *lane.tool_calls], key=attrgetter("line"))
    words: list[Message] = []  # what the agent has said since its last item
    for event in events:
        if isinstance(event, ToolCall):
            yield event.line, _call_item(event, _joined(words), index_of.get(event.id))
            words = []
        elif event.speaker == "agent":
            words.append(event)
        else:
            if words:
                yield words[-1].line, Item("say", text=_joined(words))
            yield event.line, Item(event.speaker, text=_clipped(event.text))
            words = []
    if lane.id is not None and lane.answer is not None:
        yield _place_of_answer(events, spawn), Item("answer", text=_clipped(lane.answer))
    elif words:
        yield words[-1].line, Item("answer" if lane.id is None and not unfinished else "say", text=_joined(words))


def _place_of_answer(events: list[ToolCall | Message], spawn: ToolCall | None) -> float:
    """Where the parent received it, and in any case after the lane's last event."""
    started_at, received_at = 0, 0
    if spawn:
        started_at = spawn.line
        received_at = spawn.result_line or 0
    last_line = events[-1].line if events else started_at
    return max(last_line + 0.25, received_at)


def _model_items(lane: Lane, recording: Recording) -> Iterator[Placed]:
    """Its thinking, and what it is writing now. The thinking in someone's own transcript stays out of an export."""
    if recording.casting:
        yield from ((each.line, Item("thought", text=_clipped(each.text))) for each in lane.thinking)
    if draft := recording.drafts.get(lane.id):
        yield (
            math.inf,
            Item("thought" if draft.thinking and not draft.text else "draft", text=draft.text or draft.thinking),
        )


def _absent(lane: Lane) -> str:
    count = lane.missing_calls
    if count is None:
        return "calls not in this file"
    noun = "more call" if lane.tool_calls else "call"
    return f"{counted(count, noun)}, not in this file" if count else ""


def _played_by(lane: Lane, recording: Recording) -> str:
    casting = recording.casting
    if not casting:
        return ""
    return "model" if lane.agent in casting.played else "scripted"


def _call_item(call: ToolCall, said: str, starts_lane: int | None) -> Item:
    is_handoff = call.name in SPAWN_TOOLS
    # A subagent's answer is drawn in its own lane, not again in its parent's.
    result = None if is_handoff and not call.is_error else call.result
    name = call.short_name
    return Item(
        "handoff" if is_handoff else "call",
        name=name,
        full_name=call.name if call.name != name else "",
        arguments={key: _as_text(value) for key, value in call.arguments.items()},
        text=None if result is None else _clipped(result),
        said=said,
        trouble=call.trouble,
        to=starts_lane,
    )


def _code_item(step: CodeStep) -> Placed:
    arguments = {name: _as_text(value) for name, value in step.arguments.items()}
    return step.after_line + 0.5, Item("call", name=step.name, arguments=arguments, text=_as_text(step.result))


def _mark_repeats(auditor: Auditor, audits: list[Audit], lanes: list[Lane], bands: list[Band]) -> None:
    """A verifier is compared with its worker, by the audit. Any other agent is compared with whoever looked first."""
    index_of = {lane.id: index for index, lane in enumerate(lanes)}
    reviews = {review.checker.id: review for review in audits}
    first_seen = auditor.repeats(
        {each.call.id: review.worker if each.kind == "repeated" else None for review in audits for each in review.calls}
    )
    for lane, band in zip(lanes, bands, strict=True):
        calls = [call for call in lane.tool_calls if call.name not in SPAWN_TOOLS]
        for call, item in zip(calls, (item for item in band.items if item.kind == "call"), strict=True):
            item.same_as = index_of[first_seen[call.id].id] if call.id in first_seen else None
        if lane.id in reviews:
            original = reviews[lane.id].worker if reviews[lane.id].finding == "repeated" else None
        else:
            original = _only_repeats(lane, auditor, first_seen)
        if original:
            band.repeats = index_of[original.id]
            band.repeats_how = _likeness(calls, original.tool_calls)


def _only_repeats(lane: Lane, auditor: Auditor, first_seen: dict[str, Lane]) -> Lane | None:
    """The one lane that had seen all that this one saw, if this one did nothing else."""
    if lane.missing_calls != 0 or any(c.name in SPAWN_TOOLS or auditor.action(c).writes for c in lane.tool_calls):
        return None
    originals = [first_seen.get(call.id) for call in lane.tool_calls if auditor.action(call).looks]
    return originals[0] if originals and all(each is originals[0] for each in originals) else None


def _likeness(calls: list[ToolCall], originals: list[ToolCall]) -> Literal["arguments", "calls", ""]:
    if [call.name for call in calls] != [call.name for call in originals]:
        return ""
    return "arguments" if all(a.arguments == b.arguments for a, b in zip(calls, originals, strict=True)) else "calls"


def _mark_files(items: list[Item]) -> None:
    written: set[str] = set()
    for item in items:
        if item.kind == "call" and item.text:
            written.update(FILE_PATH.findall(item.text))
        elif item.kind == "handoff":
            named = dict.fromkeys(FILE_PATH.findall(item.arguments.get("prompt", "")))
            item.files = [path for path in named if path in written][:MAX_FILES]


def _figures(recording: Recording) -> list[str]:
    trace, usage = recording.trace, recording.usage
    if usage:
        figures = [f"{usage.seconds:.1f} s"]
        if usage.tokens:
            figures.append(f"{usage.tokens:,} tokens")
        return figures
    duration = None if trace.duration_s is None else f"{trace.duration_s:.1f} s"
    cost = None if trace.cost_usd is None else f"${trace.cost_usd:.4f}"
    return [figure for figure in (duration, cost) if figure]


def _problems_notice(trace: Trace) -> str | None:
    if not trace.problems:
        return None
    first = trace.problems[0]
    others = len(trace.problems) - 1 + trace.unlisted_problems
    more = f" Nor could {others:,} more." if others else ""
    return f"Line {first.line} could not be read ({first.reason.removesuffix('.')}).{more} The rest is shown."


def _joined(words: list[Message]) -> str:
    return _clipped("\n".join([message.text for message in words]))


def _as_text(value: Any) -> str:
    return _clipped(value if isinstance(value, str) else msgspec.json.encode(value).decode())


def _clipped(text: str) -> str:
    if len(text) <= MAX_TEXT_CHARS:
        return text
    return f"{text[:MAX_TEXT_CHARS]}\n… {len(text) - MAX_TEXT_CHARS:,} more characters are in the trace file."
