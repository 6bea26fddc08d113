"""The backfill lesson as a Scenario: who checks, and what goes wrong."""

from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct, to_builtins

from verifier_lab.agents.definition import AgentDefinition, read_definition
from verifier_lab.agents.mcp_client import PythonServer
from verifier_lab.agents.scenario import Scenario, StopHook, Workplace
from verifier_lab.backfill import hook
from verifier_lab.backfill.gate import WAREHOUSE, Gate, backfill_complete
from verifier_lab.backfill.options import FAULTS, GATED, MAX_RETRIES, PLACEMENTS, SERVER, VERIFIER, WORKER
from verifier_lab.backfill.policies import policies_for
from verifier_lab.backfill.warehouse import MONTHS, manifests, new_warehouse, run_ids, stale_partitions, transaction
from verifier_lab.common.course import course_file
from verifier_lab.errors import BadInput
from verifier_lab.trace import Trace

WAREHOUSE_SERVER = PythonServer(SERVER, Path(__file__).with_name("server.py"))
MAX_WORKERS = len(MONTHS)

AGENT_FILES = {
    "self": ("agents/worker_self_check",),
    "transcript_verifier": ("agents/worker", "versions/v1"),
    "rewire": ("agents/worker_rewired",),
}
TAKE_ITS_WORD = "Go by the first line of the worker's report. Call no warehouse tool, and ask for no retry."
ASK_THE_GATE = "A gate has already sent the worker back where needed. Go by `gate_status`, and ask for no retry."
RETRY = f"If partitions are not done, ask for a retry and check again, at most {MAX_RETRIES} times for each run."
HOW_TO_CHECK = {
    "none": TAKE_ITS_WORD,
    "self": TAKE_ITS_WORD,
    "transcript_verifier": f"Give the run's id to a `transcript-verifier` and go by its answer. {RETRY}",
    "supervisor_from_report": f"Confirm, with one tool call, that 14 partitions were reprocessed. {RETRY}",
    "supervisor_from_goal": f"Find out, with one tool call, which partitions of fct_orders are stale. {RETRY}",
    "gate": ASK_THE_GATE,
    "rewire": ASK_THE_GATE,
}


class Facts(Struct, frozen=True):
    """What the run folder held at the end. It is kept in the trace, so a replay needs no database."""

    manifests: dict[str, tuple[str, ...]]
    stale: tuple[str, ...]
    hook_calls: tuple[hook.GateCall, ...] = ()
    last_word: tuple[hook.GateCall, ...] = ()


def backfill(placement: str, fault: str, workers: int = 1) -> Scenario:
    """Each worker has 14 partitions of its own, and meets the same fault."""
    for what, value, allowed in (("placement", placement, PLACEMENTS), ("fault", fault, FAULTS)):
        if not isinstance(value, str) or value not in allowed:
            raise BadInput(f"The {what} must be one of {', '.join(allowed)}, not {value}.")
    if type(workers) is not int or not 1 <= workers <= MAX_WORKERS:
        raise BadInput(f"The number of workers must be from 1 to {MAX_WORKERS}, not {workers}.")
    gated = placement in GATED
    return Scenario(
        name="backfill",
        request=(
            f"{agent_named('agents/supervisor').body}\n\nRuns: {', '.join(run_ids(workers))}\n"
            f"How to check: {HOW_TO_CHECK[placement]}"
        ),
        agents=tuple(map(agent_named, AGENT_FILES.get(placement, ("agents/worker",)))),
        policies=policies_for(placement),
        workplace=Workplace({WAREHOUSE: new_warehouse(fault, workers)}, (WAREHOUSE_SERVER,)),
        settings={"placement": placement, "fault": fault, "workers": workers},
        stop_hook=StopHook(WORKER, hook.decide, hook.__name__) if gated else None,
        observe=partial(observe, gate=backfill_complete if gated else None),
        verifier=VERIFIER if placement == "transcript_verifier" else None,
        checked_once=False,
    )


def agent_named(name: str) -> AgentDefinition:
    return read_definition(course_file(f"labs/backfill/{name}.md"))


def observe(root: Path, _: Trace, *, gate: Gate | None) -> dict[str, Any]:
    with transaction(root) as db:
        expected = {run: tuple(days) for run, days in manifests(db).items()}
        stale = tuple(stale_partitions(db))
    facts = Facts(expected, stale, tuple(hook.hook_calls(root)), tuple(hook.final_check(root, gate)) if gate else ())
    return dict(to_builtins(facts))
