"""The fields of a Claude Code line that the reader uses. Every other field is skipped without being decoded.

A `Raw` field is large or of no fixed shape. It stays JSON text until something needs it, which is most of the speed.
"""

from datetime import UTC, datetime
from typing import Any

from msgspec import Raw, Struct

NOTHING = Raw(b"null")
_YEAR_3000 = 32_503_680_000  # a later time is a mistake, and may not fit in a datetime


class Block(Struct, gc=False):
    """One part of a message: `text`, `thinking`, `tool_use` or `tool_result`."""

    type: str = ""
    text: Raw = NOTHING
    thinking: Raw = NOTHING
    id: str = ""
    name: str = ""
    input: Raw = NOTHING
    tool_use_id: str = ""
    content: Raw = NOTHING
    is_error: bool | None = None


class Body(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: list[Block] | str = ""


class Record(Struct, gc=False):
    """What any line may hold, in a stream or (in camel case) in a saved transcript."""

    type: str = ""
    message: Body | str | None = None
    parent_tool_use_id: str | None = None
    subagent_type: str | None = None
    timestamp: str | None = None
    arrived_at: float | None = None
    error: str | None = None
    tool_use_result: Raw = NOTHING
    tool_result_meta: Raw = NOTHING

    isSidechain: bool | None = None
    uuid: str | None = None
    parentUuid: str | None = None
    agentId: str | None = None
    version: str | None = None
    toolUseResult: Raw = NOTHING
    permissionDecision: Raw = NOTHING
    attachment: Raw = NOTHING
    isCompactSummary: bool = False
    isMeta: bool = False
    cwd: str | None = None
    parentToolUseID: str | None = None
    data: Raw = NOTHING

    def time(self) -> float | None:
        seconds = _seconds_since_1970(self.timestamp) if self.timestamp else None
        if seconds is None:
            seconds = self.arrived_at
        return seconds if seconds is not None and 0 <= seconds < _YEAR_3000 else None


def _seconds_since_1970(timestamp: str) -> float | None:
    try:
        moment = datetime.fromisoformat(timestamp)
    except ValueError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


class ServerStatus(Struct):
    name: str = ""
    status: str = ""


class Denial(Struct):
    tool_use_id: str = ""


class TaskUsage(Struct):
    tool_uses: int | None = None
    duration_ms: float | None = None


class Progress(Struct):
    """The `data` of a `progress` line. Some versions put a subagent's lines into the main transcript this way."""

    type: str = ""
    agentId: str | None = None
    message: Raw = NOTHING


class Notice(Struct):
    """A `system` line."""

    subtype: str = ""
    claude_code_version: str | None = None
    mcp_servers: list[ServerStatus] = []
    skills: list[str] = []
    attempt: int = 0
    max_retries: int = 0
    error: str | None = None
    error_status: int | None = None
    tool_use_id: str | None = None
    task_id: str = ""
    subagent_type: str | None = None
    status: str = ""
    summary: str = ""
    summary_is_report: bool = False
    usage: TaskUsage | None = None


class Result(Struct):
    """A `result` line, or the `cost-state` line that closes a transcript."""

    subtype: str | None = None
    is_error: bool = False
    result: str | None = None
    errors: list[str] = []
    permission_denials: list[Denial] = []
    total_cost_usd: float | None = None
    duration_ms: float | None = None
    totalCostUSD: float | None = None
    totalDuration: float | None = None


class HandBack(Struct):
    """The `tool_use_result` of a call that started a subagent."""

    status: str = ""
    agentId: str | None = None
    agentType: str | None = None
    content: Any = None
    result: Any = None  # a forked skill's answer
    totalToolUseCount: int | None = None
    harnessNoteCount: int = 0  # this many blocks at the start of `content` are Claude Code's, not the agent's
    harnessTailCount: int = 0  # and this many at the end


class Attachment(Struct):
    """In a transcript, something that reached an agent in the middle of its turn."""

    prompt: str = ""


class AgentMeta(Struct):
    """The `.meta.json` file beside a subagent's transcript."""

    toolUseId: str | None = None
    agentType: str | None = None
