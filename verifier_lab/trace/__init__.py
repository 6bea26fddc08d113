"""Claude Code output, read into one lane for each agent."""

from typing import TYPE_CHECKING

from verifier_lab.common.exports import exported_from
from verifier_lab.common.terminal import printable
from verifier_lab.trace.hand_back import unwrap_hand_back
from verifier_lab.trace.model import (
    SCRIPTED_MODEL,
    SPAWN_TOOLS,
    ApiRetry,
    Lane,
    Message,
    Problem,
    Status,
    ToolCall,
    Trace,
)
from verifier_lab.trace.reader import TraceReader

if TYPE_CHECKING:
    from verifier_lab.trace.sources import Source, read_trace, read_uploads
    from verifier_lab.trace.table import lanes_table
else:  # a run that is going reads no file and prints no table
    __getattr__ = exported_from(
        {"verifier_lab.trace.sources": "Source read_trace read_uploads", "verifier_lab.trace.table": "lanes_table"}
    )

__all__ = [
    "SCRIPTED_MODEL",
    "SPAWN_TOOLS",
    "ApiRetry",
    "Lane",
    "Message",
    "Problem",
    "Source",
    "Status",
    "ToolCall",
    "Trace",
    "TraceReader",
    "lanes_table",
    "printable",
    "read_trace",
    "read_uploads",
    "unwrap_hand_back",
]
