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
knows only what the main agent wrote in call C. The grouping is done in verifier_lab/trace/conversation.py.
"""

import sys

from verifier_lab.trace import Lane, Source, read_trace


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
