"""An MCP server in any language, as a process of its own."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from verifier_lab.agents.faults import RunFailed, excerpt
from verifier_lab.agents.mcp_client import connect
from verifier_lab.agents.toolbox import Toolbox
from verifier_lab.common.loading import load
from verifier_lab.errors import LabError


@contextmanager
def start_server(name: str, entry: dict[str, Any], folder: Path, next_step: str) -> Iterator[Toolbox]:
    """Start it in `folder`, as Claude Code would. `next_step` is what to try if it does not start."""
    load("verifier_lab.serving")
    from mcp import StdioServerParameters
    from mcp.client.stdio import stdio_client

    process = StdioServerParameters(command=entry["command"], args=list(entry["args"]), env=entry["env"], cwd=folder)
    with tempfile.TemporaryFile("w+", errors="replace") as stderr, ExitStack() as running:
        try:
            toolbox = running.enter_context(connect(stdio_client(process, stderr), name))
        except LabError:
            raise
        except Exception as error:
            stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - 2_000))
            # Python names the file and the line a few lines above the error itself.
            said = stderr.read().replace(f"{folder}{os.sep}", "").strip().splitlines()[-4:]
            why = "its program was not found" if isinstance(error, FileNotFoundError) else "it gave no answer"
            cause = f"The MCP server {name} did not start: {excerpt(' '.join(said) or why)}"
            raise RunFailed("server", cause, next_step) from None
        yield toolbox
