"""`lanes --json` beside a bare `json.loads` loop: `python benchmarks/lanes.py`. Exits with 1 if a target is missed."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from big_trace import write_big_trace
from measuring import Command, measure_in_turns, report_targets

LINES = 100_000
LINES_IN_500_MB = 740_000
BARE_LOOP = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"
WITH_TEXT = "import sys, stream_parse; stream_parse.agent_lanes(sys.argv[1])"


def lanes_command(folder: Path, lines: int) -> Command:
    path = folder / f"{lines}.jsonl"
    write_big_trace(path, lines)
    print(f"{lines:,} lines are {path.stat().st_size / 1e6:.1f} MB")
    return [sys.executable, "-m", "verifier_lab", "lanes", "--json", path]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--large", action="store_true", help="also read a trace of 500 MB")
    options = parser.parse_args()

    with TemporaryDirectory() as name:
        folder = Path(name)
        lanes = lanes_command(folder, LINES)
        commands: dict[str, Command] = {
            "json.loads loop": [sys.executable, "-c", BARE_LOOP, lanes[-1]],
            "lanes --json": lanes,
            "lanes --json, a tenth": lanes_command(folder, LINES // 10),
            "agent_lanes, with text": [sys.executable, "-c", WITH_TEXT, lanes[-1]],
        }
        if options.large:
            commands["lanes --json, 500 MB"] = lanes_command(folder, LINES_IN_500_MB)
        results = measure_in_turns(commands, options.repeats)

    full = results["lanes --json"]
    targets = [
        ("time against the loop", full.wall_s / results["json.loads loop"].wall_s, 2),
        ("peak memory in MB", full.peak_mb, 200),
        ("time for ten times the lines", full.wall_s / results["lanes --json, a tenth"].wall_s, 12),
    ]
    return report_targets(results, targets)


if __name__ == "__main__":
    sys.exit(main())
