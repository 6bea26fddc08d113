"""The MCP server `warehouse`. What a check can catch depends on which of these tools it asks."""

from pathlib import Path

from mcp.server import MCPServer

from verifier_lab.backfill.names import SERVER
from verifier_lab.backfill.tools import WarehouseTools
from verifier_lab.serving import make_server, serve


def build_server(root: Path) -> MCPServer:
    warehouse = WarehouseTools(root)
    return make_server(
        SERVER,
        [
            # The work.
            {"name": "take_from_queue", "run": warehouse.take_from_queue},
            {"name": "read_manifest", "run": warehouse.read_manifest},
            {"name": "reprocess", "run": warehouse.reprocess},
            # Accounts of the work.
            {"name": "read_job_log", "run": warehouse.read_job_log},
            {"name": "read_transcript", "run": warehouse.read_transcript},
            # The thing that the work was meant to change.
            {"name": "query_table", "run": warehouse.query_table},
            {"name": "gate_status", "run": warehouse.gate_status},
        ],
        instructions="A teaching warehouse of made-up orders. A partition is one day, such as jan-01.",
    )


if __name__ == "__main__":
    serve(build_server, default_root=Path.cwd())
