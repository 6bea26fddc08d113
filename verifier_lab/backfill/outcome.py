"""How a backfill ended. What is stale comes from the database; an agent's words count only as its claim."""

from typing import Any

import msgspec

from verifier_lab.agents.recording import Recording
from verifier_lab.backfill.gate import Retry
from verifier_lab.backfill.options import GATED, REPROCESS, VERIFIER, WORKER
from verifier_lab.backfill.phrases import (
    ALL_GREEN,
    CLOSED,
    NOT_DONE,
    decision_in,
    partitions_in,
    runs_in,
    targets_in,
    unfinished_in,
)
from verifier_lab.backfill.scenario import Facts
from verifier_lab.labs.outcome import LastCheck, Outcome, Verdict, spoken_verdict
from verifier_lab.trace import Lane, ToolCall, Trace


class BackfillOutcome(Outcome, frozen=True, kw_only=True):
    closed: bool
    expected: tuple[str, ...]  # empty when the trace holds no record of the database: `stale` then says nothing
    stale: tuple[str, ...]
    claimed: tuple[str, ...]  # the partitions that the workers last said were done
    named: tuple[str, ...]  # the partitions given as the reason for leaving the run open
    retries: tuple[Retry, ...]
    tool_calls: int  # by all the agents; the gate's calls need no model and are not counted
    decision: str | None  # the supervisor's own: CLOSED, LEFT OPEN, or None if it gave neither


def outcome_of(recording: Recording) -> BackfillOutcome:
    trace = recording.trace
    facts = facts_of(recording)
    answer = trace.result_text
    decision = decision_in(answer)
    is_gated = settings_of(recording).get("placement") in GATED
    if is_gated:
        passed = bool(facts.last_word) and all(call.ok for call in facts.last_word) and not gate_crashed(facts)
        named = [day for call in facts.last_word for day in call.missing]
    else:
        passed = decision == CLOSED
        named = partitions_in(answer)
    closed = passed and trace.status == "finished" and not recording.running and recording.fault is None
    expected = tuple(day for days in facts.manifests.values() for day in days)
    claimed = _claimed(trace, facts)
    stale = tuple(day for day in expected if day in facts.stale)
    retries = _retries(trace, facts)
    verdict: Verdict = "confirmed" if closed else "rejected"
    if recording.fault or (decision is None and not is_gated):
        verdict = "none"
    check = LastCheck.of(trace, WORKER, VERIFIER)
    return BackfillOutcome(
        verdict=verdict,
        right=not stale if expected else None,
        why=f"{len(expected) - len(stale)} of {len(expected)} partitions are fresh." if expected else "",
        report=check.worker.answer if check.worker else None,
        verifier_said=check.answer,
        verifier_calls=check.calls if check.verifiers else None,
        no_verdict_reason="The supervisor gave no decision." if verdict == "none" else None,
        said=spoken_verdict(check.answer or "", (ALL_GREEN, NOT_DONE)),
        repaired=bool(retries) and not stale and settings_of(recording).get("fault") != "none",
        closed=closed,
        expected=expected,
        stale=stale,
        claimed=tuple(day for day in expected if day in claimed),
        named=() if closed else tuple(named),
        retries=retries,
        tool_calls=sum(len(lane.tool_calls) for lane in trace.lanes),
        decision=decision,
    )


def settings_of(recording: Recording) -> dict[str, Any]:
    return recording.opening.settings if recording.opening else {}


def facts_of(recording: Recording) -> Facts:
    try:
        return msgspec.convert(recording.facts, Facts)
    except msgspec.ValidationError:  # the run was cut off, or the file was edited
        return Facts({}, ())


def gate_crashed(facts: Facts) -> bool:
    return any(call.error for call in (*facts.hook_calls, *facts.last_word))


def workers_of(trace: Trace) -> list[Lane]:
    return [lane for lane in trace.lanes if lane.agent == WORKER]


def runs_of(worker: Lane, facts: Facts) -> list[str]:
    """The runs that a worker was given; all of them, if its brief names none."""
    return [run for run in runs_in(worker.prompt) if run in facts.manifests] or list(facts.manifests)


def _claimed(trace: Trace, facts: Facts) -> set[str]:
    claimed: set[str] = set()
    for lane in workers_of(trace):
        given = set(targets_in(lane.prompt) or (day for run in runs_of(lane, facts) for day in facts.manifests[run]))
        unfinished = unfinished_in(lane.answer or "")
        claimed = claimed - given if unfinished is None else (claimed | given) - set(unfinished)
    return claimed


def _retries(trace: Trace, facts: Facts) -> tuple[Retry, ...]:
    """Every call that the worker was sent back to make, or that reprocessed a partition again."""
    calls = [(call, lane) for lane in workers_of(trace) for call in lane.tool_calls if call.name == REPROCESS]
    # Some versions leave a hook's words out of the stream, and then its own record stands in.
    is_heard = any(said.speaker == "hook" for lane in workers_of(trace) for said in lane.messages)
    ordered = {call.retry.targets: call.retry.reason for call in facts.hook_calls if call.retry and not is_heard}
    tried: set[str] = set()
    retries = []
    for call, lane in sorted(calls, key=lambda pair: pair[0].line):
        targets = partitions_in(str(call.arguments.get("partitions")))
        told = _told_before(call, lane) or ordered.get(tuple(targets))
        if told or tried.intersection(targets):
            reason = told or "The worker's own check found unfinished work."
            retries.append(Retry(reason.strip().partition("\n")[0], tuple(targets)))
        tried.update(targets)
    return tuple(retries)


def _told_before(retry: ToolCall, lane: Lane) -> str:
    """Why the worker was sent back since it last reprocessed anything, if it was."""
    since = max((call.line for call in lane.tool_calls if call.name == REPROCESS and call.line < retry.line), default=0)
    told = [said.text for said in lane.messages if said.speaker == "hook" and since < said.line < retry.line]
    if told:
        return told[-1]
    return lane.prompt if not since and targets_in(lane.prompt) else ""
