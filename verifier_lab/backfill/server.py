"""The MCP server `warehouse`. What a check can catch depends on which of these tools it asks."""

from pathlib import Path

from mcp.server import MCPServer

from verifier_lab.backfill.options import SERVER
from verifier_lab.backfill.tools import WarehouseTools
from verifier_lab.serving import PlainServer, serve


def build_server(root: Path) -> MCPServer:
    warehouse = WarehouseTools(root)
    work = warehouse.take_from_queue, warehouse.read_manifest, warehouse.reprocess
    accounts_of_the_work = warehouse.read_job_log, warehouse.read_transcript
    what_it_should_change = warehouse.query_table, warehouse.gate_status
    instructions = "A teaching warehouse of made-up orders. A partition is one day, such as jan-01."
    server = PlainServer(SERVER, instructions=instructions)
    for tool in (*work, *accounts_of_the_work, *what_it_should_change):
        server.add_tool(tool, structured_output=False)
    return server


if __name__ == "__main__":
    serve(build_server, default_root=Path.cwd())
