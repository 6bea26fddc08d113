"""`audit --json` beside a bare `json.loads` loop: `python benchmarks/audit.py`. Exits with 1 if a target is missed."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from big_trace import write_big_trace
from lanes import BARE_LOOP, LINES, WITH_TEXT
from measuring import Command, measure_in_turns, report_targets

AUDIT = [sys.executable, "-m", "verifier_lab", "audit", "--json"]
CALLS = 20_000
REPEATS = 5

Call = tuple[str, dict[str, str]]  # a tool's name and its arguments


def reads_a_file(agent: str, number: int) -> Call:
    """Every tenth call of the worker is an edit."""
    name = "Edit" if agent == "coder" and number % 10 == 0 else "Read"
    return name, {"file_path": f"/project/src/file{number}.py"}


def repeats_a_command(agent: str, number: int) -> Call:
    """A few commands again and again, so that each call has thousands of twins."""
    if agent == "coder" and number % 10 == 0:
        return "Edit", {"file_path": "/project/src/a.py"}
    commands = (
        "pytest -q 2>&1 | tail",
        "npm run test",
        "git diff",
        "sed -n 1,50p src/b.py",
        "grep -rn total src",
        "./x",
    )
    return "Bash", {"command": commands[number % len(commands)]}


def write_one_pair(path: Path, calls: int, call_of: Callable[[str, int], Call]) -> None:
    """One worker and one verifier, the worst case for comparing each call with each."""
    with path.open("w") as file:

        def say(role: str, lane: str | None, **block: object) -> None:
            print(json.dumps({"type": role, "message": {"content": [block]}, "parent_tool_use_id": lane}), file=file)

        for lane in ("coder", "reviewer"):
            say("assistant", None, type="tool_use", id=lane, name="Agent", input={"subagent_type": lane})
            for number in range(calls):
                name, arguments = call_of(lane, number)
                say("assistant", lane, type="tool_use", id=f"{lane}{number}", name=name, input=arguments)
                say("user", lane, type="tool_result", tool_use_id=f"{lane}{number}", content=f"text {number}")
            say("user", None, type="tool_result", tool_use_id=lane, content="Done.")


def main() -> int:
    with TemporaryDirectory() as name:
        many = Path(name) / "many"
        write_big_trace(many, LINES)
        commands: dict[str, Command] = {
            "json.loads loop": [sys.executable, "-c", BARE_LOOP, many],
            "reading alone": [sys.executable, "-c", WITH_TEXT, many],
            "audit, 1,000 pairs": [*AUDIT, many],
        }
        for kind, call_of in (("files", reads_a_file), ("commands", repeats_a_command)):
            for label, calls in ((f"one pair, {kind}", CALLS), (f"a tenth, {kind}", CALLS // 10)):
                write_one_pair(Path(name) / label, calls, call_of)
                commands[label] = [*AUDIT, Path(name) / label]
        results = measure_in_turns(commands, REPEATS)
    cpu = {label: result.cpu_s for label, result in results.items()}
    targets: list[tuple[str, float, float]] = [
        ("CPU time against the loop", cpu["audit, 1,000 pairs"] / cpu["json.loads loop"], 2),
        ("CPU time for ten times the files read", cpu["one pair, files"] / cpu["a tenth, files"], 12),
        ("CPU time for ten times the repeated commands", cpu["one pair, commands"] / cpu["a tenth, commands"], 12),
    ]
    return report_targets(results, targets)


if __name__ == "__main__":
    sys.exit(main())
