"""A subagent's own words, without what Claude Code wraps around them on the way to its parent."""

import re

# New versions: indented notes, a notice at the margin, then the answer with every line indented by two spaces.
_FRAMED = re.compile(r"(?:(?:  .*)?\n)*+\[Subagent hand-back\].*+((?:\n  .*|\n(?=\n*+  ))*+)")
_USAGE_TAIL = re.compile(r"(?:\A|\n)<usage>[^<]*+</usage>\s*+\Z")
_AGENT_ID_TAIL = re.compile(r"(?:\A|\n)agentId: [\w-]++(?: \(.*\))?\s*+\Z")


def unwrap_hand_back(text: str) -> str:
    """Undo the notice, the indent and the `agentId` and `<usage>` tail. Other text comes back unchanged."""
    if framed := _FRAMED.match(text):
        return framed[1].replace("\n  ", "\n").removeprefix("\n")
    return _AGENT_ID_TAIL.sub("", _USAGE_TAIL.sub("", text))
