"""Runs lines such as `double(2) == 4` on a folder's solution.py, in a process of their own."""

import sys

TIME_LIMIT_S = 10


def run_examples(folder: object, examples: list[str]) -> dict[str, object]:
    # Imported here, because the process below starts this file again, and is three times as quick without them.
    import ast
    import subprocess

    examples = [line.strip().removeprefix("assert ") for line in examples if line.strip()]
    command = [sys.executable, "-I", __file__, *examples]
    try:
        done = subprocess.run(command, cwd=folder, input=b"", capture_output=True, timeout=TIME_LIMIT_S, check=True)
        failures = ast.literal_eval(done.stdout.splitlines()[-1].decode())
    except (subprocess.SubprocessError, ValueError, SyntaxError, IndexError):
        failures = [f"{example} did not finish" for example in examples]
    return {"passed": len(examples) - len(failures), "failed": len(failures), "failures": failures}


def failure_of(example: str) -> str | None:
    names: dict[str, object] = {}
    try:
        with open("solution.py", encoding="utf-8") as solution:  # noqa: PTH123
            exec(solution.read(), names)
        return None if eval(example, names) is True else f"{example} does not hold"
    except Exception as error:
        return f"{example} raised {error!r}"


if __name__ == "__main__":
    print("\n" + ascii([failure for example in sys.argv[1:] if (failure := failure_of(example))]))
