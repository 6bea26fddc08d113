"""Who did what in a Claude Code run? Try `python stream_parse.py FILE` on any file in traces/.

`claude -p --output-format stream-json --verbose` prints one line of JSON for each step, with every agent's steps mixed
together. One field tells them apart. `parent_tool_use_id` is null on the main agent's lines. On a subagent's lines it
is the id of the call that started that subagent:

    parent_tool_use_id   the line holds                          so it belongs to
    null                 call A: Agent, "tissue-analyst"         main, and it opens lane A
    A                    call B: analyze_tissue                  lane A, the analyst
    A                    the result of B                         lane A
    null                 the result of A: the analyst's report   main
    null                 call C: Agent, "tissue-verifier"        main, and it opens lane C
    C                    call D: check_report                    lane C, the verifier

Group the lines by that field and each agent has a lane. Notice that nothing leads from lane A to lane C: the verifier
knows only what the main agent wrote in call C.

`group_by_parent` below is that idea and nothing more. `agent_lanes` gives the same lanes, and also reads damaged files,
saved transcripts and the output of older versions.
"""

import sys
from collections.abc import Iterable
from typing import Any

from verifier_lab.trace import Lane, Source, read_trace


def group_by_parent(lines: Iterable[dict[str, Any]]) -> dict[str | None, dict[str, Any]]:
    """The lanes by their id, from decoded lines. Each has its agent's name and its calls, with their results."""
    lanes: dict[str | None, dict[str, Any]] = {None: {"agent": "main", "calls": []}}
    calls = {}
    for line in lines:
        if line["type"] not in ("assistant", "user") or isinstance(line["message"]["content"], str):
            continue
        lane = lanes[line["parent_tool_use_id"]]  # this one field says whose line it is
        for block in line["message"]["content"]:
            if block["type"] == "tool_use":
                calls[block["id"]] = {"name": block["name"], "arguments": block["input"], "result": None}
                lane["calls"].append(calls[block["id"]])
                if block["name"] in ("Agent", "Task"):  # a call that starts a subagent opens a lane
                    lanes[block["id"]] = {"agent": block["input"]["subagent_type"], "calls": []}
            elif block["type"] == "tool_result":
                calls[block["tool_use_id"]]["result"] = block["content"]
    return lanes


def agent_lanes(source: Source) -> list[Lane]:
    """One lane for each agent, the main agent's first. `source` is a path, lines of JSON or decoded messages.

    Which tools did the verifier call, and with what arguments?

        for call in agent_lanes(path)[-1].tool_calls:
            print(call.short_name, call.arguments)
    """
    return read_trace(source).lanes


if __name__ == "__main__":
    from verifier_lab.cli import main

    sys.exit(main(["lanes", *sys.argv[1:]]))
