"""What a run looks like once it is read: one lane for each agent.

`line` numbers put every event of a run in one order, across lanes. Times are seconds since 1970, where they are known.
"""

from typing import Any, Literal

from msgspec import Struct

SPAWN_TOOLS = frozenset({"Agent", "Task"})
SCRIPTED_MODEL = "scripted"  # what a scripted reply gives as its model, so that the trace itself says so

Status = Literal["finished", "failed", "unfinished", "unknown"]


class ToolCall(Struct):
    id: str
    name: str
    arguments: dict[str, Any]
    line: int
    time: float | None = None
    result: str | None = None  # None until it arrives; for a call that starts a subagent, that agent's own words
    result_line: int | None = None
    result_time: float | None = None
    is_error: bool = False
    denied: bool = False

    @property
    def short_name(self) -> str:
        """`mcp__tissue-analyzer__check_report` is `check_report`."""
        return self.name.split("__", 2)[-1] if self.name.startswith("mcp__") else self.name


class Message(Struct):
    """Words in a lane: the agent's own, a user's, or those of a hook that sent the agent back to work."""

    speaker: Literal["agent", "user", "hook"]
    text: str
    line: int
    time: float | None = None


class Lane(Struct):
    id: str | None  # the call that started this agent; None for the main agent
    agent: str | None  # None where the trace does not say
    parent: str | None = None  # the id of the lane that started it; None when that is the main agent
    depth: int = 0
    description: str = ""
    prompt: str = ""  # what it was asked; not repeated in `messages`
    answer: str | None = None  # what it handed back; None while it works, or if it never did
    tool_calls: list[ToolCall] = []
    messages: list[Message] = []
    thinking: list[Message] = []  # what the model wrote to itself; no part of any answer


class Problem(Struct):
    """A line that could not be read."""

    line: int
    reason: str


class Retry(Struct):
    """Claude Code is about to ask the API again."""

    attempt: int
    max_attempts: int
    error: str
    http_status: int | None


class Trace(Struct):
    lanes: list[Lane]  # the main lane, then the rest in the order they were started
    status: Status = "unfinished"
    problems: list[Problem] = []
    cost_usd: float | None = None  # None for a scripted model, whose figures mean nothing
    duration_s: float | None = None
    model: str | None = None  # as the replies give it
    version: str | None = None  # of Claude Code
    servers: dict[str, str] = {}  # MCP server name to status, from the last `init`
    skills: list[str] = []  # the user's, from the last `init`
    result_subtype: str | None = None  # `success`, `error_max_turns`, ...
    result_text: str = ""  # the last result's text, or its `errors`
    api_error: str | None = None  # `authentication_failed`, `billing_error`, ...
    last_retry: Retry | None = None  # cleared by the next real reply
    annotations: list[dict[str, Any]] = []  # lines of type `verifier_lab`, which say how a run was made
    unlisted_problems: int = 0  # unreadable lines beyond those that `problems` has room for

    @property
    def scripted(self) -> bool:
        return self.model == SCRIPTED_MODEL
