"""Why a run went wrong, and what to do next. Claude Code often reports success for a run that did nothing."""

import re

from msgspec import Struct
from msgspec.structs import replace

from verifier_lab.common.text import counted
from verifier_lab.errors import LabError
from verifier_lab.trace import SPAWN_TOOLS, Lane, ToolCall, Trace

RUN_DOCTOR = "Run `./run.sh doctor` to find out why."
LOG_IN = "Run `claude auth login`, or correct ANTHROPIC_API_KEY, and try again."
WAIT = "Wait a minute and try again."
LARGER_MODEL = "Try clearer instructions, or a larger model."
REFUSED_KEY = (401, 403)
API_ERROR = re.compile(r"API Error|overloaded|rate.limit|\(error type \w+", re.IGNORECASE)
USAGE_LIMIT = re.compile(r"usage limit|hit your [\w -]{0,30}limit|(?<!rate )limit reached", re.IGNORECASE)
HTTP_STATUS = re.compile(r"(?:API Error:|HTTP) ([45]\d\d)\b")
PASSING = (408, 409, 429)  # with every 5xx, the statuses that waiting can cure
EXCERPT_CHARS = 300


class Fault(Struct, frozen=True):
    kind: str
    cause: str
    next_step: str

    def __str__(self) -> str:
        return f"{self.cause} {self.next_step}"


class RunFailed(LabError):
    """A run cannot go on, for a reason that is known."""

    def __init__(self, kind: str, cause: str, next_step: str) -> None:
        self.fault = Fault(kind, cause, next_step)
        super().__init__(str(self.fault))


STOPPED = Fault("stopped", "The run was stopped before it finished.", "Run it again when you are ready.")


def fatal_fault(trace: Trace) -> Fault | None:
    """A fault in one of our runs that Claude Code would carry on through, spending time or money for nothing."""
    for server, status in trace.servers.items():
        if status == "failed":
            return Fault("server", f"The MCP server {server} did not start, so no agent has its tools.", RUN_DOCTOR)
    return _refused_key(trace)


def _refused_key(trace: Trace) -> Fault | None:
    retry = trace.last_retry
    if retry and retry.http_status in REFUSED_KEY and retry.attempt > 1:  # the first may only be a login renewing
        return Fault("login", f"The API refused Claude Code's key or login (HTTP {retry.http_status}).", LOG_IN)
    return None


def retry_notice(trace: Trace) -> str | None:
    retry = trace.last_retry
    if retry is None:
        return None
    trouble = f"answered HTTP {retry.http_status} ({retry.error})" if retry.http_status else "cannot be reached"
    return f"The API {trouble}; Claude Code has retried {retry.attempt} of {retry.max_attempts} times."


def diagnose(trace: Trace) -> Fault | None:
    """What the trace of an ended run shows to have gone wrong."""
    if fault := _refused_key(trace):
        return fault
    if trace.status == "failed":
        return _failure(trace)
    if trace.status == "unfinished":
        if notice := retry_notice(trace):
            return Fault("api", notice, "Check the network, or wait a minute, and try again.")
        return Fault("no_result", "The output ends before its result line, so the run was cut off.", "Run it again.")
    for call in (call for lane in trace.lanes for call in lane.tool_calls):
        if call.denied:
            fix = "Remove the rule that denies it from your Claude Code settings, or allow it with --allowedTools."
            return Fault("denied", f"Claude Code denied the tool {call.short_name}.", fix)
    for lane in trace.lanes:
        # An agent that mistypes a name and tries again has made good its mistake.
        spawn = next((call for call in reversed(lane.tool_calls) if call.name in SPAWN_TOOLS), None)
        if spawn and spawn.is_error:
            return _subagent_failure(spawn, next((each for each in trace.lanes if each.id == spawn.id), None))
    return None


def _subagent_failure(spawn: ToolCall, lane: Lane | None) -> Fault:
    name = spawn.arguments.get("subagent_type", "")
    said = excerpt(spawn.result or "")
    calls = len(lane.tool_calls) if lane else 0
    ended = f"stopped after {counted(calls, 'tool call')}" if calls else "gave no answer"
    if API_ERROR.search(said):
        fault = _api_fault(spawn.result or "", spawn.result or "")
        return replace(fault, cause=f"The subagent {name} {ended}. {fault.cause}")
    if calls:
        return Fault("agent", f"The subagent {name} {ended}: {said}", "Read its last calls, and run it again.")
    fix = "Check its definition, above all the names on its `tools:` line."
    return Fault("agent", f"The subagent {name} {'did not run' if lane and lane.in_file else ended}: {said}", fix)


def _failure(trace: Trace) -> Fault:
    said = excerpt(trace.result_text or trace.result_subtype or "it gave no reason")
    if trace.result_subtype == "error_max_budget_usd":
        return Fault("budget", f"The run reached its spending limit: {said}", "Raise --budget, or try a cheaper model.")
    if trace.result_subtype == "error_max_turns":
        return Fault("turns", f"The run reached its turn limit: {said}", "Raise the limit and run it again.")
    if trace.api_error or trace.last_retry:
        return _api_fault(trace.api_error or "", trace.result_text or said)
    return Fault("failed", f"Claude Code reported a failure: {said}", RUN_DOCTOR)


def _api_fault(error_type: str, message: str) -> Fault:
    """For a subagent, Claude Code names the type of the error only inside its message."""
    said = excerpt(message)
    found = HTTP_STATUS.search(message)
    status = int(found[1]) if found else 0
    if "authentication_failed" in error_type:
        return Fault("login", f"Claude Code is not logged in: {said}", LOG_IN)
    if "billing_error" in error_type:
        return Fault("billing", f"The account cannot pay for the run: {said}", "Add credit, or use another login.")
    if "model_not_found" in error_type:
        fix = "Choose another model, or correct the `model:` line of the agent's file."
        return Fault("model", f"The API has no such model for this account: {said}", fix)
    if USAGE_LIMIT.search(message):
        fix = "Use another login, or replay a recorded run until the limit resets."
        return Fault("usage_limit", f"The account has reached its usage limit: {said}", fix)
    if 400 <= status < 500 and status not in PASSING:
        fix = "Waiting will not help. Mend what the message names, or run `claude update`."
        return Fault("refused", f"The API refused the request: {said}", fix)
    return Fault("api", f"The API gave no answer that Claude Code could use: {said}", WAIT)


def excerpt(text: str) -> str:
    """One line of someone else's message, ending as a sentence does."""
    line = " ".join(text.split())
    return line[:EXCERPT_CHARS] + "…" if len(line) > EXCERPT_CHARS else line.removesuffix(".") + "."
