"""`audit --json` beside a bare `json.loads` loop: `python benchmarks/audit.py`. Exits with 1 if a target is missed."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from big_trace import write_big_trace
from lanes import BARE_LOOP, LINES
from measuring import Command, measure_in_turns, report_targets

AUDIT = [sys.executable, "-m", "verifier_lab", "audit", "--json"]
CALLS = 20_000
REPEATS = 5


def write_one_pair(path: Path, calls: int) -> None:
    """One worker and one checker, the worst case for comparing each call with each. Every tenth call is an edit."""
    with path.open("w") as file:

        def say(role: str, lane: str | None, **block: object) -> None:
            print(json.dumps({"type": role, "message": {"content": [block]}, "parent_tool_use_id": lane}), file=file)

        for lane in ("coder", "reviewer"):
            say("assistant", None, type="tool_use", id=lane, name="Agent", input={"subagent_type": lane})
            for number in range(calls):
                name = "Edit" if lane == "coder" and number % 10 == 0 else "Read"
                arguments = {"file_path": f"/project/src/file{number}.py"}
                say("assistant", lane, type="tool_use", id=f"{lane}{number}", name=name, input=arguments)
                say("user", lane, type="tool_result", tool_use_id=f"{lane}{number}", content=f"text {number}")
            say("user", None, type="tool_result", tool_use_id=lane, content="Done.")


def main() -> int:
    with TemporaryDirectory() as name:
        many, long, short = (Path(name) / file for file in ("many", "long", "short"))
        write_big_trace(many, LINES)
        write_one_pair(long, CALLS)
        write_one_pair(short, CALLS // 10)
        commands: dict[str, Command] = {
            "json.loads loop": [sys.executable, "-c", BARE_LOOP, many],
            "audit, 1,000 pairs": [*AUDIT, many],
            "audit, one long pair": [*AUDIT, long],
            "a tenth of its calls": [*AUDIT, short],
        }
        results = measure_in_turns(commands, REPEATS)
    loop, audit, long_pair, short_pair = (result.wall_s for result in results.values())
    targets = [("time against the loop", audit / loop, 3), ("time for ten times the calls", long_pair / short_pair, 12)]
    return report_targets(results, targets)


if __name__ == "__main__":
    sys.exit(main())
