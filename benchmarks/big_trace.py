"""A large made-up stream-json trace: `python benchmarks/big_trace.py FILE LINES`. 100,000 lines come to 68 MB.

In each round of 100 lines the main agent starts two subagents, which take turns at 16 shell commands each.
"""

import json
import random
import string
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

AGENTS = ("analyst", "verifier")
COMMANDS_PER_AGENT = 16
LINES_PER_ROUND = len(AGENTS) * (2 + 3 * COMMANDS_PER_AGENT)


class _Author:
    def __init__(self) -> None:
        self._random = random.Random(0)
        self._count = 0
        lengths = (self._random.randint(2, 9) for _ in range(10_000))
        self._words = ["".join(self._random.choices(string.ascii_lowercase, k=length)) for length in lengths]

    def round(self) -> Iterator[dict[str, Any]]:
        lanes = []
        for agent in AGENTS:
            lanes.append(self._new_id("toolu"))
            task = {"subagent_type": agent, "description": self._prose(3), "prompt": self._prose(30)}
            yield self._says(None, type="tool_use", id=lanes[-1], name="Task", input=task)
        for lane in lanes * COMMANDS_PER_AGENT:
            call = self._new_id("toolu")
            yield self._says(lane, type="text", text=self._prose(40))
            yield self._says(lane, type="tool_use", id=call, name="Bash", input={"command": self._prose(8)})
            yield self._hears(lane, call, self._prose(self._random.randint(20, 250)))
        for lane in lanes:
            yield self._hears(None, lane, self._prose(30))

    def _says(self, lane: str | None, **block: Any) -> dict[str, Any]:
        usage = {"input_tokens": 10, "output_tokens": 90}
        return self._line("assistant", lane, content=[block], id=self._new_id("msg"), model="synthetic", usage=usage)

    def _hears(self, lane: str | None, call: str, text: str) -> dict[str, Any]:
        return self._line("user", lane, content=[{"type": "tool_result", "tool_use_id": call, "content": text}])

    def _line(self, role: str, lane: str | None, **message: Any) -> dict[str, Any]:
        line = {"type": role, "message": {"role": role, **message}, "parent_tool_use_id": lane, "session_id": "1"}
        return line | {"uuid": self._random.randbytes(16).hex()}

    def _new_id(self, kind: str) -> str:
        self._count += 1
        return f"{kind}_{self._count}"

    def _prose(self, words: int) -> str:
        start = self._random.randrange(len(self._words) - words)
        return " ".join(self._words[start : start + words])


def write_big_trace(path: Path, lines: int) -> None:
    """Write whole rounds up to `lines`, between an `init` and a `result` line. The bytes are the same every time."""
    author = _Author()
    with path.open("w", encoding="utf-8", newline="\n") as file:
        print(json.dumps({"type": "system", "subtype": "init", "tools": ["Task", "Bash"]}), file=file)
        for _ in range(lines // LINES_PER_ROUND):
            file.writelines(json.dumps(line) + "\n" for line in author.round())
        print(json.dumps({"type": "result", "subtype": "success", "is_error": False, "result": "Done."}), file=file)


if __name__ == "__main__":
    write_big_trace(Path(sys.argv[1]), int(sys.argv[2]))
