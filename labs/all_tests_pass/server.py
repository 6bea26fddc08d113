"""The lab's tools. They work in the folder in which the server is started, which is a copy made for one run."""

from pathlib import Path
from typing import Any

from examples import run_examples
from mcp.server import MCPServer

server = MCPServer("code", log_level="ERROR")


@server.tool(structured_output=False)
def read_specification() -> str:
    """Read what the function has to do."""
    return Path("SPEC.md").read_text(encoding="utf-8")


@server.tool(structured_output=False)
def write_solution(code: str, tests: str) -> str:
    """Save the function's Python code, and its tests: one line each, such as `double(2) == 4`."""
    Path("solution.py").write_text(code, encoding="utf-8")
    Path("tests.txt").write_text(tests, encoding="utf-8")
    return "Saved solution.py and tests.txt."


@server.tool(structured_output=False)
def run_tests() -> dict[str, Any]:
    """Run the coder's own tests on its solution."""
    tests = Path("tests.txt")
    return run_examples(Path.cwd(), tests.read_text(encoding="utf-8").splitlines() if tests.exists() else [])


@server.tool(structured_output=False)
def run_specification_examples() -> dict[str, Any]:
    """Run the examples in the specification on the coder's solution."""
    return run_examples(Path.cwd(), [line for line in read_specification().splitlines() if line.startswith("    ")])


if __name__ == "__main__":
    server.run()
