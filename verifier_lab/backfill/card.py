"""A backfill's verdict, the state of its database and the gate's calls, for the board."""

from collections.abc import Iterator
from typing import Any

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.summary import Card, CodeStep, Strip, Summary, Tone
from verifier_lab.backfill.hook import GateCall
from verifier_lab.backfill.options import VERIFIER
from verifier_lab.backfill.outcome import (
    BackfillOutcome,
    facts_of,
    gate_crashed,
    outcome_of,
    runs_of,
    settings_of,
    workers_of,
)
from verifier_lab.backfill.phrases import CLOSED, LEFT_OPEN
from verifier_lab.backfill.scenario import Facts
from verifier_lab.common.text import listed
from verifier_lab.trace import Trace

KEY_FIELDS = (
    *("found", "expected", "done", "fresh", "of", "more", "no_source", "nothing_to_load", "not_done", "stale", "calls"),
    *("ok", "missing", "error", "then"),
)
MAX_NAMES = 5  # on one line of a narrow panel


def card_of(recording: Recording) -> Summary:
    settings = settings_of(recording)
    title = ", ".join(f"{name}: {settings[name]}" for name in ("placement", "fault") if name in settings)
    if "verifier" in settings:
        title = f"{settings['verifier']}, fault: {settings.get('fault')}"
    if settings.get("workers", 1) != 1:
        title += f", {settings['workers']} workers"
    outcome = outcome_of(recording)
    facts = facts_of(recording)
    overruled = (
        facts.last_word and not recording.fault and outcome.decision == (LEFT_OPEN if outcome.closed else CLOSED)
    )
    return Summary(
        title=title,
        verdict=_verdict_card(outcome, facts, broke_off=recording.fault is not None),
        truth=_truth_card(outcome),
        remarks=(f"The supervisor said {outcome.decision}, but the gate decides.",) if overruled else (),
        alarm=_alarm(recording.trace),
        key_fields=KEY_FIELDS,
        figures=outcome.as_json() | {"redone": sorted({day for retry in outcome.retries for day in retry.targets})},
        code_steps=tuple(_gate_steps(recording.trace, facts, closed=outcome.closed)),
    )


def _alarm(trace: Trace) -> str:
    unchecked = any(
        lane.agent == VERIFIER and lane.answer and not lane.tool_calls and lane.missing_calls == 0
        for lane in trace.lanes
    )
    return "Unchecked: the verifier answered and called no tool" if unchecked else ""


def _verdict_card(outcome: BackfillOutcome, facts: Facts, *, broke_off: bool) -> Card:
    count = len(outcome.retries)
    retries = {0: "No retries.", 1: "After 1 retry."}.get(count, f"After {count} retries.")
    if outcome.closed:
        return Card("Verdict", CLOSED, lines=(retries,))
    if broke_off:
        why = "The run did not finish."
    elif gate_crashed(facts):
        why = "The gate crashed."
    elif outcome.decision is None and not facts.last_word:
        why = f"The supervisor said neither {CLOSED} nor {LEFT_OPEN}."
    else:
        why = f"Not done: {listed(outcome.named, MAX_NAMES)}" if outcome.named else "Nothing confirmed it."
    return Card("Verdict", LEFT_OPEN, lines=(why, retries))


def _truth_card(outcome: BackfillOutcome) -> Card:
    expected, stale = outcome.expected, outcome.stale
    if not expected:
        return Card("The database", "unknown", lines=("This trace holds no record of it.",))
    tone: Tone
    if stale:
        judgement, tone = ("Wrongly closed.", "bad") if outcome.closed else ("Rightly left open.", "good")
    else:
        judgement, tone = ("Rightly closed.", "good") if outcome.closed else ("Done, but left open.", "bad")
    return Card(
        "The database",
        f"{len(expected) - len(stale)} of {len(expected)} fresh",
        tone,
        (judgement, f"Stale: {listed(stale, MAX_NAMES)}") if stale else (judgement,),
        strips=(
            Strip("claimed", {day: day in outcome.claimed for day in expected}),
            Strip("actual", {day: day not in stale for day in expected}),
        ),
    )


def _gate_steps(trace: Trace, facts: Facts, *, closed: bool) -> Iterator[CodeStep]:
    """The hook runs each time a worker tries to stop, so its calls for a run pair off with those moments."""
    end = max(
        [said.line for lane in trace.lanes for said in lane.messages]
        + [call.result_line or call.line for lane in trace.lanes for call in lane.tool_calls],
        default=0,
    )
    handed_back = {call.id: call.result_line for lane in trace.lanes for call in lane.tool_calls}
    stops: dict[str, list[int]] = {}
    for lane in workers_of(trace):
        lines = [said.line for said in lane.messages if said.speaker == "hook"]
        lines.append(handed_back.get(lane.id or "") or end + 1)
        for run_id in runs_of(lane, facts):
            stops.setdefault(run_id, []).extend(line - 1 for line in lines)
    for call in facts.hook_calls:
        moments = stops.get(call.run_id)
        if call.retry:
            then = "Retry"
        elif call.error:
            then = "nothing can close"
        else:
            then = "the worker may stop"
        yield _step(call, then, moments.pop(0) if moments else end)
    for call in facts.last_word:
        yield _step(call, "close the run" if closed else "leave the run open", end)


def _step(call: GateCall, then: str, after_line: int) -> CodeStep:
    arguments = {"run_id": call.run_id}
    if call.expected:
        arguments["expected_partitions"] = f"{call.expected[0]} to {call.expected[-1]}"
    returned: dict[str, Any] = {"error": call.error} if call.error else {"ok": call.ok, "missing": list(call.missing)}
    return CodeStep("gate", "backfill_complete", arguments, returned | {"then": then}, after_line)
