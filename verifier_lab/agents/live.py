"""Following Claude Code while it runs. Every wait is bounded, and whatever arrived is kept."""

import json
import math
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

from verifier_lab.agents.faults import RUN_DOCTOR, STOPPED, Fault, diagnose, excerpt, fatal_fault
from verifier_lab.agents.hooks import take_mark
from verifier_lab.agents.scenario import Scenario
from verifier_lab.confining.process import Process
from verifier_lab.errors import BadInput
from verifier_lab.trace import Trace
from verifier_lab.trace.limits import MAX_LINE_BYTES

SILENCE_LIMIT_S = 180.0  # a model can think for minutes between two lines
POLL_S = 0.05  # how soon Stop takes effect
LINGER_S = 2.0  # after the result or the exit: more may be on its way, or the process or a child of it may hang
MAX_OUTPUT_BYTES = 200_000_000  # a run's output is held in memory; a usual one is 30 kB


def silence_limit() -> float:
    value = os.environ.get("VERIFIER_LAB_TIMEOUT") or SILENCE_LIMIT_S
    try:
        if 0 < float(value) < math.inf:
            return float(value)
    except ValueError:
        pass
    raise BadInput(f"VERIFIER_LAB_TIMEOUT must be a number of seconds above 0, not {value}.")


def run_live(
    command: list[str],
    variables: dict[str, str],
    scenario: Scenario,
    folder: Path,
    feed: Callable[[bytes], Trace],
    stop: threading.Event,
) -> Fault | None:
    """Start Claude Code in `folder`, and give each line of its output to `feed`, which returns the trace so far."""
    patience = silence_limit()
    try:
        process = Process(command, folder, variables, stdin=folder / "request.txt")
    except OSError as error:
        return Fault("not_installed", f"Claude Code could not be started: {error.strerror}.", RUN_DOCTOR)
    pending = bytearray()
    # A model may give a path whole or relative, and a call by either is the same call.
    prefix = json.dumps(f"{folder}{os.sep}", ensure_ascii=False)[1:-1].encode(errors="replace")
    with process:
        fault = _follow(process, pending, lambda lines: feed(lines.replace(prefix, b"")), stop, patience)
        status = process.exit_status
    trace = feed(bytes(pending) + b"\n" if pending else b"")
    unhooked = _hook_fault(scenario, folder, trace)
    if fault or trace.status != "unfinished" or trace.last_retry:
        return fault or fatal_fault(trace) or diagnose(trace) or unhooked
    last_words = f" It said: {excerpt(process.stderr.splitlines()[-1])}" if process.stderr else ""
    return Fault("no_result", f"Claude Code ended with status {status} and no result line.{last_words}", RUN_DOCTOR)


def _hook_fault(scenario: Scenario, folder: Path, trace: Trace) -> Fault | None:
    hook = scenario.stop_hook
    if not hook or take_mark(folder) or not hook.is_needed:
        return None
    if not any(lane.agent == hook.agent and lane.answer for lane in trace.lanes):
        return None
    cause = f"The hook on {hook.agent} never ran to its end, so this run did not go as it was set up."
    return Fault("hook", cause, "Run `claude update`. On a managed computer, ask whether hooks are allowed.")


def _follow(
    process: Process, pending: bytearray, feed: Callable[[bytes], Trace], stop: threading.Event, patience: float
) -> Fault | None:
    trace = feed(b"")
    received = 0
    last_message = last_chunk = time.monotonic()
    while (chunk := process.read(POLL_S)) is not None:
        now = time.monotonic()
        received += len(chunk)
        pending += chunk
        if chunk:
            last_chunk = now
        if len(pending) > MAX_LINE_BYTES or received > MAX_OUTPUT_BYTES:
            pending.clear()
            return Fault("flood", "Claude Code printed more than a run can hold, so it was ended.", RUN_DOCTOR)
        if b"\n" in chunk:
            *lines, rest = bytes(pending).split(b"\n")
            pending[:] = rest
            trace = feed(b"".join(_with_arrival_time(line) + b"\n" for line in lines))
            last_message = now
        if fault := fatal_fault(trace):
            return fault
        if stop.is_set():
            return None if _has_ended(trace) else STOPPED
        if now - last_chunk > LINGER_S and (_has_ended(trace) or process.exit_status is not None):
            return None
        if now - last_message > patience:
            fix = "Check the network and try again, or allow more seconds with VERIFIER_LAB_TIMEOUT."
            return Fault("hang", f"Claude Code printed nothing for {patience:g} seconds, so it was ended.", fix)
    return None


def _has_ended(trace: Trace) -> bool:
    """A result line is not the end while a background subagent is still at work."""
    waiting = any(call.result is None for lane in trace.lanes for call in lane.tool_calls)
    return trace.status == "failed" or (trace.status == "finished" and not waiting)


def _with_arrival_time(line: bytes) -> bytes:
    """Old versions put no time on their lines."""
    if line.startswith(b'{"') and b'"timestamp"' not in line:
        return b'%s,"arrived_at":%.3f}' % (line.rstrip()[:-1], time.time()) if line.rstrip().endswith(b"}") else line
    return line
