"""The gate as a `SubagentStop` hook: `python -m verifier_lab.backfill.hook RUN_FOLDER`, with the event on stdin.

Claude Code lets a subagent stop when its hook crashes. So a crash is caught and written down here, and the run is
closed only by `final_check`, which the runner calls once the agents are done.
"""

import json
import sys
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from verifier_lab.backfill.gate import WAREHOUSE, Gate, Retry, backfill_complete
from verifier_lab.backfill.options import MAX_RETRIES
from verifier_lab.backfill.phrases import NOT_DONE, runs_in
from verifier_lab.backfill.warehouse import manifests, transaction

GATE_LOG = "gate_calls.jsonl"  # not in the warehouse, which may be what broke
NOT_UPDATED = "Not updated since the run began"


class GateCall(Struct, frozen=True):
    """One call to the gate, and what it returned."""

    run_id: str
    expected: tuple[str, ...] = ()
    ok: bool = False
    missing: tuple[str, ...] = ()
    retry: Retry | None = None
    error: str | None = None


def decide(root: Path, event: dict[str, Any], gate: Gate = backfill_complete, why: str = NOT_UPDATED) -> str | None:
    """Why the worker must go on, or None to let it stop."""
    objections = []
    # The event does not say which worker this is. Its words only pick the run to look at; `final_check` looks at all.
    for call in ask_gate(root, runs_in(str(event.get("last_assistant_message"))), gate):
        earlier = [past for past in hook_calls(root) if past.run_id == call.run_id]
        if call.error and not any(past.error for past in earlier):
            objections.append(f"The gate crashed ({call.error}). Redo nothing, and report {NOT_DONE}.")
        elif call.missing and sum(past.retry is not None for past in earlier) < MAX_RETRIES:
            reason = f"{why}: {len(call.missing)} of {len(call.expected)} partitions."
            call = replace(call, retry=Retry(reason, call.missing))
            objections.append(str(call.retry))
        with (root / GATE_LOG).open("ab") as log:
            log.write(msgspec.json.encode(call) + b"\n")
    return "\n".join(objections) or None


def final_check(root: Path, gate: Gate = backfill_complete) -> list[GateCall]:
    return ask_gate(root, [], gate)


def ask_gate(root: Path, named: list[str], gate: Gate) -> list[GateCall]:
    """The gate's answer for the named runs, or for every run if none of them exists."""
    run_id = ""
    try:
        with transaction(root) as db:
            runs = manifests(db)
        calls = []
        for run_id in [name for name in named if name in runs] or runs:
            ok, missing = gate(run_id, runs[run_id], root / WAREHOUSE)
            calls.append(GateCall(run_id, tuple(runs[run_id]), ok, tuple(missing)))
        return calls
    except Exception as error:  # whatever went wrong, the answer is "not ok"
        return [GateCall(run_id, error=f"{type(error).__name__}: {error}")]


def hook_calls(root: Path) -> list[GateCall]:
    log = root / GATE_LOG
    return msgspec.json.Decoder(GateCall).decode_lines(log.read_bytes()) if log.exists() else []


if __name__ == "__main__":
    if objection := decide(Path(sys.argv[1]), json.load(sys.stdin.buffer)):
        print(json.dumps({"decision": "block", "reason": objection}))
