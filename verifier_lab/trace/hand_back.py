"""A subagent's own words, without what Claude Code wraps around them on the way to its parent."""

import re

from verifier_lab.trace.decoding import text_of
from verifier_lab.trace.records import HandBack, Notice, TaskUsage

# New versions: indented notes, a notice at the margin, then the answer with every line indented by two spaces.
_FRAMED = re.compile(r"(?:(?:  .*+)?\n)*\[Subagent hand-back\].*+((?:\n++  .*+)*)")
_NOTE = re.compile(r"\A\[harness: .*\]\n\n")
_USAGE_TAIL = re.compile(r"(?:\A|\n)<usage>[^<]*+</usage>\s*+\Z")
_AGENT_ID_TAIL = re.compile(r"(?:\A|\n)agentId: [\w-]++(?: \(.*\))?\s*+\Z")
_TOOL_USES = re.compile(r"<usage>.{0,200}?tool_uses(?:: |>)(\d{1,9})", re.DOTALL)
_TEAMMATE = re.compile(r'<teammate-message teammate_id="([^"]*+)"[^>]*+>\n?(.*)</teammate-message>\s*+\Z', re.DOTALL)


def unwrap_hand_back(text: str) -> str:
    """Undo the notice, the indent and the `agentId` and `<usage>` tail. Other text comes back unchanged."""
    if framed := _FRAMED.match(text):
        return framed[1].replace("\n  ", "\n").removeprefix("\n")
    return _AGENT_ID_TAIL.sub("", _USAGE_TAIL.sub("", _NOTE.sub("", text)))


def recorded_answer(hand_back: HandBack) -> str:
    """The copy of the answer that most versions record beside the wrapped one. It keeps even the line endings."""
    blocks = hand_back.content or hand_back.result
    if isinstance(blocks, list):
        blocks = blocks[hand_back.harnessNoteCount : len(blocks) - hand_back.harnessTailCount]
    return text_of(blocks)


def stated_calls(text: str) -> int | None:
    found = _TOOL_USES.search(text[-500:])
    return int(found[1]) if found else None


def notification_in(text: str) -> Notice | None:
    """Where a stream has a `task_notification` line, a transcript has a user message made of tags."""
    if not text.startswith("<task-notification>"):
        return None
    return Notice(
        tool_use_id=_tag(text, "tool-use-id"),
        task_id=_tag(text, "task-id"),
        status=_tag(text, "status"),
        summary=_tag(text, "result") or _tag(text, "summary"),
        summary_is_report=bool(_tag(text, "result")),
        usage=TaskUsage(stated_calls(text)),
    )


def task_output_in(text: str) -> Notice | None:
    """The result of `TaskOutput`, with which a parent fetches the answer of an agent in the background."""
    status = _tag(text.partition("<output>")[0], "status")
    if status not in ("completed", "failed", "killed"):
        return None
    return Notice(
        task_id=_tag(text, "task_id"), status=status, summary=_tag(text, "output").strip(), summary_is_report=True
    )


def teammate_message_in(text: str) -> tuple[str, str] | None:
    """Who sent it, and what it says."""
    found = _TEAMMATE.match(text)
    return (found[1], found[2].strip()) if found else None


def _tag(text: str, name: str) -> str:
    inside = text.partition(f"<{name}>")[2].rpartition(f"</{name}>")[0]
    return inside.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
