"""A subagent's own words, without what Claude Code wraps around them on the way to its parent."""

import re

from verifier_lab.trace.decoding import text_of
from verifier_lab.trace.records import HandBack, Notice

# New versions: indented notes, a notice at the margin, then the answer with every line indented by two spaces.
_FRAMED = re.compile(r"(?:(?:  .*+)?\n)*\[Subagent hand-back\].*+((?:\n++  .*+)*)")
_NOTE = re.compile(r"\A\[harness: .*\]\n\n")
_USAGE_TAIL = re.compile(r"(?:\A|\n)<usage>[^<]*+</usage>\s*+\Z")
_AGENT_ID_TAIL = re.compile(r"(?:\A|\n)agentId: [\w-]++(?: \(.*\))?\s*+\Z")


def unwrap_hand_back(text: str) -> str:
    """Undo the notice, the indent and the `agentId` and `<usage>` tail. Other text comes back unchanged."""
    if framed := _FRAMED.match(text):
        return framed[1].replace("\n  ", "\n").removeprefix("\n")
    return _AGENT_ID_TAIL.sub("", _USAGE_TAIL.sub("", _NOTE.sub("", text)))


def recorded_answer(hand_back: HandBack) -> str:
    """The copy of the answer that most versions record beside the wrapped one. It keeps even the line endings."""
    blocks = hand_back.content
    if isinstance(blocks, list):
        blocks = blocks[hand_back.harnessNoteCount : len(blocks) - hand_back.harnessTailCount]
    return text_of(blocks)


def notification_in(text: str) -> Notice | None:
    """Where a stream has a `task_notification` line, a transcript has a user message made of tags."""
    if not text.startswith("<task-notification>"):
        return None

    def tag(name: str) -> str:
        inside = text.partition(f"<{name}>")[2].rpartition(f"</{name}>")[0]
        return inside.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")

    return Notice(
        tool_use_id=tag("tool-use-id"),
        task_id=tag("task-id"),
        status=tag("status"),
        summary=tag("result") or tag("summary"),
        summary_is_report=bool(tag("result")),
    )
