"""Runs lines such as `double(2) == 4` on a folder's solution.py, in a process of their own."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

TIME_LIMIT_S = 10


def run_examples(folder: Path, examples: list[str]) -> dict[str, Any]:
    examples = [line.strip().removeprefix("assert ") for line in examples if line.strip()]
    command = [sys.executable, "-I", __file__, json.dumps(examples)]
    try:
        done = subprocess.run(command, cwd=folder, input=b"", capture_output=True, timeout=TIME_LIMIT_S, check=True)
        failures = json.loads(done.stdout.splitlines()[-1])
    except (subprocess.SubprocessError, ValueError, IndexError):
        failures = [f"{example} did not finish" for example in examples]
    return {"passed": len(examples) - len(failures), "failed": len(failures), "failures": failures}


def failure_of(example: str) -> str | None:
    names: dict[str, Any] = {}
    try:
        exec(Path("solution.py").read_text(encoding="utf-8"), names)
        return None if eval(example, names) is True else f"{example} does not hold"
    except Exception as error:
        return f"{example} raised {error!r}"


if __name__ == "__main__":
    print("\n" + json.dumps([failure for example in json.loads(sys.argv[1]) if (failure := failure_of(example))]))
