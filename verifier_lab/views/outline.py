"""A run without its text: agents, tool names, paths inside the project and outcomes.

Nothing is removed here. Each object is made anew from numbers, names and fixed phrases, so a field that a board gains
later stays out of an outline until somebody adds it below.
"""

from typing import Any

from verifier_lab.agents.faults import Fault
from verifier_lab.agents.recording import Casting, Opening, Recording
from verifier_lab.agents.summary import Card, Summary
from verifier_lab.audit import Audit, Auditor
from verifier_lab.backfill.options import FAULTS as BACKFILL_FAULTS
from verifier_lab.backfill.options import PLACEMENTS
from verifier_lab.backfill.phrases import CLOSED, LEFT_OPEN
from verifier_lab.board.auditing import FINDINGS, audits_of, verdict_word
from verifier_lab.board.drawing import draw
from verifier_lab.board.model import Band, Board, Item
from verifier_lab.labs.card import ENDINGS, VERDICTS
from verifier_lab.privacy.names import agent_name, path_of_call, tool_name
from verifier_lab.tissue.settings import settings_of
from verifier_lab.tissue.slides import known_slides
from verifier_lab.trace import Lane, ToolCall, Trace
from verifier_lab.trace.model import SCRIPTED_MODEL

LEFT_OUT = "[text left out]"
ALARM = "Unchecked: the verifier answered and called no tool"
FAULTS = {
    "stopped": "The run was stopped before it finished.",
    "no_result": "The run was cut off.",
    "denied": "A tool was denied.",
    "agent": "A subagent failed.",
    "server": "An MCP server did not start.",
    "login": "The API refused the key or login.",
    "api": "The API failed.",
    "budget": "The run reached its spending limit.",
    "turns": "The run reached its turn limit.",
}
# What a verdict or a truth may say. Any other line of a card may quote the run.
PHRASES = {
    *VERDICTS.values(),
    *(sentence.format(noun) for sentence, _ in ENDINGS.values() for noun in ("result", "finding")),
    *("The work is right", "The work is wrong", "The work is recorded as done.", "Nothing is recorded."),
    *("RECORDED", "NOT RECORDED", CLOSED, LEFT_OPEN),
    *("Wrongly closed.", "Rightly left open.", "Rightly closed.", "Done, but left open."),
}
FIXED_FIGURES = {*VERDICTS, *ENDINGS, *FINDINGS, "unknown", ""}


def outline(
    recording: Recording, summary: Summary, audits: list[Audit] | None = None, auditor: Auditor | None = None
) -> Board:
    """It has the lanes and the steps of the whole board, so a link to a step means the same in both."""
    trace = recording.trace
    auditor = auditor or Auditor(trace)
    if audits is None:
        audits = audits_of(recording, summary, auditor)
    whole = draw(recording, summary, audits, auditor)
    verdicts = {each.checker.id: verdict_word(each) for each in audits}
    lanes = list(trace.lanes_as_a_tree())
    bands = []
    for band, lane in zip(whole.lanes, lanes, strict=False):
        bands.append(_band(band, _agent_items(band, lane, trace.first_folder, verdicts.get(lane.id))))
    for band in whole.lanes[len(lanes) :]:  # a gate's lane, which is no part of the trace
        bands.append(_band(band, [Item("call", item.step, tool_name(item.name), text=LEFT_OUT) for item in band.items]))
    return Board(
        outline=True,
        source=_source(recording),
        title=_title(recording),
        lanes=bands,
        figures=whole.figures,  # seconds, tokens and dollars
        fault=_fault(recording.fault),
        remarks=_remarks(trace),
        verdict=_card("Verdict", summary.verdict),
        truth=_card("Ground truth", summary.truth),
        alarm=ALARM if summary.alarm else "",
    )


def outline_figure(figure: Any) -> Any:
    """What a lesson's prose may quote of an outlined run: numbers and fixed words."""
    if isinstance(figure, dict):
        return {name: outline_figure(value) for name, value in figure.items() if name.isidentifier()}
    if isinstance(figure, list | tuple):
        return [outline_figure(each) for each in figure]
    if figure is None or isinstance(figure, int | float) or figure in FIXED_FIGURES:
        return figure
    return LEFT_OUT


def _band(band: Band, items: list[Item]) -> Band:
    return Band(
        name=agent_name(band.name),
        items=items,
        depth=band.depth,
        parent=band.parent,
        is_code=band.is_code,
        repeats=band.repeats,
        repeats_how=band.repeats_how,
        absent=band.absent,  # a count of calls
        played_by=band.played_by,  # "model" or "scripted"
    )


def _agent_items(band: Band, lane: Lane, project: str, verdict: str | None) -> list[Item]:
    calls = iter(sorted(lane.tool_calls, key=lambda call: call.line))  # the order of their cards
    items = []
    for item in band.items:
        if item.kind == "call":
            items.append(_call_item(item, next(calls), project))
        elif item.kind == "handoff":
            items.append(_handoff_item(item, next(calls)))
        elif item.kind == "answer" and verdict:
            items.append(Item("answer", item.step, text=f"{verdict}\n{LEFT_OUT}"))
        else:
            items.append(Item(item.kind, item.step, text=LEFT_OUT))
    return items


def _call_item(item: Item, call: ToolCall, project: str) -> Item:
    path = path_of_call(call, project)
    return Item(
        "call",
        item.step,
        name=tool_name(call.short_name),
        arguments={"path": path} if path else {},
        text=_outcome(call),
        trouble=item.trouble,
        same_as=item.same_as,
    )


def _handoff_item(item: Item, call: ToolCall) -> Item:
    return Item(
        "handoff",
        item.step,
        name=tool_name(call.short_name),
        arguments={"subagent_type": agent_name(item.arguments.get("subagent_type"))},
        trouble=item.trouble,
        to=item.to,
    )


def _outcome(call: ToolCall) -> str | None:
    if call.result is None:
        return None
    return LEFT_OUT if call.trouble else "[no error]"


def _title(recording: Recording) -> str:
    """The verifier's name, and those settings that the course itself offers. A user's file or case is not named."""
    settings = recording.opening.settings if recording.opening else {}
    verifier = settings.get("verifier")
    parts = [verifier] if isinstance(verifier, str) and agent_name(verifier) == verifier else []
    if tissue := settings_of(recording):
        slides = {slide.file: slide.title for slide in known_slides()}
        parts += [
            slides.get(tissue.slide, "another slide"),
            f"{tissue.magnification}x",
            f"threshold {tissue.threshold}",
        ]
        parts += [tissue.report] if tissue.report != "label-first" else []
    for name, offered in (("placement", PLACEMENTS), ("fault", BACKFILL_FAULTS)):
        parts += [f"{name}: {each}" for each in offered if each == settings.get(name)]
    return " · ".join(parts)


def _source(recording: Recording) -> str:
    """Who played, without the model's name: that can be a file's path, or an account's address."""
    opening, casting = recording.opening, recording.casting
    if casting:
        casting = Casting("a model", tuple(map(agent_name, casting.played)), casting.calls_required, settings={})
    if opening:
        settings = {"by_a_command": bool(opening.settings.get("by_a_command"))}
        opening = Opening(opening.format, "", opening.source, request="", settings=settings, agents={}, casting=casting)
    nameless = Trace(lanes=[], model=SCRIPTED_MODEL if recording.trace.scripted else None)
    return Recording(nameless, opening, replayed=recording.replayed).source_label


def _fault(fault: Fault | None) -> Fault | None:
    if fault is None:
        return None
    return Fault(kind="", cause=FAULTS.get(fault.kind, "The run failed."), next_step="")


def _remarks(trace: Trace) -> list[str]:
    remarks = []
    if trace.problems:
        remarks.append(f"Lines that could not be read: {len(trace.problems) + trace.unlisted_problems:,}.")
    if trace.rewound_calls:
        remarks.append(f"Calls left out because the user rewound the session: {trace.rewound_calls:,}.")
    return remarks


def _card(title: str, card: Card | None) -> Card | None:
    if card is None:
        return None
    kept = [text for text in (card.headline, *card.lines) if text and text in PHRASES]
    return Card(title, kept[0].removesuffix("."), card.tone, tuple(kept[1:])) if kept else None
