"""The MCP server `tissue-analyzer`: the three tools that agents in this course can be given.

MCP is how Claude Code calls code that is not its own. It starts this file (see .mcp.json), asks which tools it has,
and sends it calls. Which of them an agent may use is up to the `tools:` line of that agent's file, in .claude/agents/.

    python server.py [--root DIR]

The tools read and write only under DIR, which is this file's folder unless given.
"""

from pathlib import Path

from mcp.server import MCPServer

from verifier_lab.serving import make_server, serve
from verifier_lab.tissue.extra_checks import CourseTools


def build_server(root: Path) -> MCPServer:
    # The tools are in verifier_lab/tissue/tools.py. Your own checks go in checks/, and join check_report's five.
    tissue = CourseTools(root, Path(__file__).parent / "checks")
    return make_server(
        "tissue-analyzer",
        [
            # The analyst's tools, and verifier v1's: they produce an answer.
            {"name": "analyze_tissue", "run": tissue.analyze_tissue},
            {"name": "classify_tissue", "run": tissue.classify_tissue},
            # Verifier v2's only tool: it compares a report with the files that the first two wrote.
            {"name": "check_report", "run": tissue.check_report},
        ],
        instructions="Teaching tools for synthetic kidney slides. All paths are relative to the project folder.",
    )


if __name__ == "__main__":
    serve(build_server, default_root=Path(__file__).parent)
