"""What a run looks like once it is read: one lane for each agent.

`line` numbers put every event of a run in one order, across lanes. They are the file's own, except in a transcript with
subagent files, whose events are renumbered by time. Times are seconds since 1970: a line's `timestamp`, else its
`arrived_at`, else None. An image in a result becomes `[image]`.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

SPAWN_TOOLS = frozenset({"Agent", "Task"})
SCRIPTED_MODEL = "scripted"  # what a scripted reply gives as its model, so that the trace itself says so

Status = Literal["finished", "failed", "unfinished", "unknown"]


def short_name(tool: str) -> str:
    """`mcp__tissue-analyzer__check_report` is `check_report`."""
    return tool.split("__", 2)[-1] if tool.startswith("mcp__") else tool


class ToolCall(Struct):
    id: str  # of two different calls that share one, the second is `ID#2`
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
        return short_name(self.name)

    @property
    def trouble(self) -> Literal["", "error", "denied"]:
        """A denied call has an error as its result too, and counts only as denied."""
        if self.denied:
            return "denied"
        return "error" if self.is_error else ""


class Message(Struct):
    """Words in a lane: the agent's own, a user's, a hook's that sent the agent back to work, or Claude Code's."""

    speaker: Literal["agent", "user", "hook", "system"]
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
    agent_id: str | None = None  # which names its own file, beside a saved transcript
    stated_calls: int | None = None  # how many calls the trace says that it made
    in_file: bool = True  # False for a subagent of a transcript that holds none of its lines

    @property
    def missing_calls(self) -> int | None:
        """How many of its calls are not in the file. None if the file holds none of them, and does not say."""
        if self.stated_calls is not None:
            return max(0, self.stated_calls - len(self.tool_calls))
        return 0 if self.in_file else None

    @property
    def title(self) -> str:
        """With its task, since many agents are called `general-purpose`."""
        return (self.agent or "subagent") + (f": {self.description}" if self.description else "")


class Problem(Struct):
    """A line that could not be read."""

    line: int
    reason: str


class ApiRetry(Struct):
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
    last_retry: ApiRetry | None = None  # cleared by the next real reply
    annotations: list[dict[str, Any]] = []  # lines of type `verifier_lab`, which say how a run was made
    unlisted_problems: int = 0  # unreadable lines beyond those that `problems` has room for
    folders: set[str] = set()  # the working directories that it names
    rewound_calls: int = 0  # on branches that the user undid; they are in no lane
    first_folder: str = ""  # the one that the session began in, which is its project

    @property
    def scripted(self) -> bool:
        return self.model == SCRIPTED_MODEL

    def lanes_as_a_tree(self) -> Iterator[Lane]:
        """Each lane followed by those that it started."""
        children = defaultdict(list)
        for lane in self.lanes[1:]:
            children[lane.parent].append(lane)
        stack = self.lanes[:1]
        while stack:
            lane = stack.pop()
            yield lane
            stack += reversed(children[lane.id])

    def notes(self) -> Iterator[str]:
        """What the file does not show."""
        if lacking := [lane for lane in self.lanes if lane.missing_calls != 0]:
            where = f"SESSION/subagents/agent-{lacking[0].agent_id or 'ID'}.jsonl"
            whose = "One subagent's calls are" if len(lacking) == 1 else f"{len(lacking):,} subagents' calls are"
            yield f"{whose} not all in this file. Claude Code keeps them beside SESSION.jsonl, as {where}."
        if self.rewound_calls:
            yield f"Left out, because the user rewound the session: {self.rewound_calls:,} of its calls."
