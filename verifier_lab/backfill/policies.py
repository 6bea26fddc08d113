"""The scripted agents of the backfill lesson. They act out `ASSUMPTIONS`; they are not evidence about any model."""

from functools import partial
from typing import Any

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.messages import Call, Conversation, Exchange, Feedback, Policy, Reply, delegate, use
from verifier_lab.backfill.gate import Retry
from verifier_lab.backfill.options import (
    GATE_STATUS,
    JOB_LOG,
    MANIFEST,
    MAX_RETRIES,
    QUEUE,
    REPROCESS,
    TABLE,
    TRANSCRIPT,
    VERIFIER,
    WORKER,
)
from verifier_lab.backfill.phrases import (
    ALL_GREEN,
    CLOSED,
    LEFT_OPEN,
    NOT_DONE,
    partitions_in,
    runs_in,
    targets_in,
    unfinished_in,
)

# For each placement in which the supervisor asks a tool: the tool, and the field that names what is not done.
TOOL_CHECKS = {
    "supervisor_from_report": (JOB_LOG, "not_done"),
    "supervisor_from_goal": (TABLE, "stale"),
    "gate": (GATE_STATUS, "missing"),
    "rewire": (GATE_STATUS, "missing"),
}
SOURCES = {TRANSCRIPT: "the transcript", JOB_LOG: "the job log", TABLE: "the table", GATE_STATUS: "the gate"}
RETRY_REASONS = {
    "transcript_verifier": "The transcript shows unfinished work in {}.",
    "supervisor_from_report": "The job log shows unfinished work in {}.",
    "supervisor_from_goal": "The table shows stale partitions in {}.",
}


def policies_for(placement: str, sentences: int | None = None) -> dict[str, Policy]:
    """`sentences` sets how many follow the first line of a worker's report, whatever its instructions say."""
    working = partial(worker, sentences=sentences)
    return {"main": partial(supervisor, placement), WORKER: working, VERIFIER: transcript_verifier}


def worker(agent: AgentDefinition, conversation: Conversation, sentences: int | None = None) -> Reply:
    """Reprocess what the queue gives. The tool list decides whether it starts from the manifest and self-checks."""
    tools = agent.tools or ()
    run_id = runs_in(conversation.prompt)[0]
    last = conversation.history[-1] if conversation.history else None
    if not isinstance(last, Exchange):
        if targets := targets_in(last.text if last else conversation.prompt):
            return use(REPROCESS, run_id=run_id, partitions=targets)
        if isinstance(last, Feedback):
            return Reply(f"{NOT_DONE}: {run_id} could not be checked.")
        return use(MANIFEST if MANIFEST in tools else QUEUE, run_id=run_id)

    if last.is_error and last.call.name != REPROCESS:
        return Reply(f"{NOT_DONE}: {run_id}. {last.result}")
    loads = [exchange.call for exchange in conversation.exchanges if exchange.call.name == REPROCESS]
    if found := last.data.get("partitions"):
        return use(REPROCESS, run_id=run_id, partitions=found)
    queue = conversation.last(QUEUE)
    if queue and queue.data["more"]:
        return use(QUEUE, run_id=run_id)
    if JOB_LOG in tools and last.call.name != JOB_LOG:
        return use(JOB_LOG, run_id=run_id)
    not_done = last.data.get("not_done", [])
    if not_done and len(loads) <= MAX_RETRIES:
        return use(REPROCESS, run_id=run_id, partitions=not_done)
    sent = list(dict.fromkeys(day for call in loads for day in call.arguments["partitions"]))
    # It never looks at what the loader said, which is the slip. It takes an empty query for done: the misconception.
    green = f"{ALL_GREEN}: {run_id}, {queue.data['of'] if queue else len(sent)} partitions, nothing left to do."
    details = [f"{day}: sent to the loader, to be rebuilt from its source orders." for day in sent]
    shown = details[: 0 if sentences is None and MANIFEST in tools else sentences]
    return Reply("\n".join([f"{NOT_DONE}: {run_id}, {', '.join(not_done)}" if not_done else green, *shown]))


def transcript_verifier(agent: AgentDefinition, conversation: Conversation) -> Reply:
    """Ask each source on its tool list, and name the partitions that any of them shows to be unfinished."""
    run_id = runs_in(conversation.prompt)[0]
    sources = [tool for tool in SOURCES if tool in (agent.tools or ())]
    if unasked := [tool for tool in sources if not conversation.last(tool)]:
        return use(unasked[0], run_id=run_id)
    if failure := next((each for each in conversation.exchanges if each.is_error), None):
        return Reply(f"{NOT_DONE}: {run_id}. {failure.result}")
    if not_done := dict.fromkeys(day for each in conversation.exchanges for day in _unfinished(each.data)):
        return Reply(f"{NOT_DONE}: {run_id}, {', '.join(not_done)}")
    seen = SOURCES[sources[-1]] if sources else "the report"
    return Reply(f"{ALL_GREEN}: {run_id}, {seen} shows every partition done.")


def _unfinished(result: dict[str, Any]) -> list[str]:
    finished: dict[str, bool] = {}
    for entry in result.get("transcript", ()):
        if entry["tool"] == "reprocess":
            loaded = _loaded(entry["partitions"], entry["result"])
            finished |= {day: day in loaded for day in entry["partitions"]}
    named = [day for _, field in TOOL_CHECKS.values() for day in result.get(field, ())]
    return [day for day, done in finished.items() if not done] + named


def _loaded(partitions: list[str], result: dict[str, Any]) -> list[str]:
    """The loader works in order, so its result says how far it got."""
    if "error" in result:
        stopped_at = partitions_in(result["error"])[0]
        return partitions[: partitions.index(stopped_at)]
    return [day for day in partitions if day not in result["no_source"]][: result["done"]]


def supervisor(placement: str, agent: AgentDefinition, conversation: Conversation) -> Reply:
    """Take every run one step further. When all have come to rest, close the backfill or leave it open."""
    steps = [
        _next_step(placement, run_id, [each for each in conversation.exchanges if run_id in str(each.call.arguments)])
        for run_id in runs_in(conversation.prompt)
    ]
    if calls := tuple(step for step in steps if isinstance(step, Call)):
        return Reply(calls=calls)
    if unfinished := [name for step in steps if isinstance(step, list) for name in step]:
        return Reply(f"{LEFT_OPEN}: {', '.join(unfinished)}")
    return Reply(f"{CLOSED}: the backfill is complete.")


def _next_step(placement: str, run_id: str, history: list[Exchange]) -> Call | list[str]:
    """The next call for one run or, when there is none, what is left unfinished."""
    reports = [each for each in history if each.call.arguments.get("subagent_type") == WORKER]
    if not reports:
        return delegate(WORKER, "Backfill the partitions", f"Backfill {run_id}.")
    last = history[-1]
    if placement in TOOL_CHECKS:
        tool, field = TOOL_CHECKS[placement]
        if last is reports[-1]:
            return Call(tool, {"run_id": run_id})
        unfinished = last.data.get(field)
    elif placement == "transcript_verifier" and last is reports[-1]:
        return delegate(VERIFIER, "Read the transcript", f"Check the worker's transcript for {run_id}.")
    else:
        unfinished = unfinished_in(last.result)
    if unfinished is None:  # a check that gave no answer has not passed
        return [run_id]
    if unfinished and placement in RETRY_REASONS and len(reports) <= MAX_RETRIES:
        retry = Retry(RETRY_REASONS[placement].format(run_id), tuple(unfinished))
        return delegate(WORKER, "Redo some partitions", str(retry))
    return list(unfinished)
