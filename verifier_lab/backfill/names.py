"""The agents and tools of this lesson, as Claude Code names them."""

SERVER = "warehouse"
WORKER = "backfill-worker"
VERIFIER = "transcript-verifier"

QUEUE = f"mcp__{SERVER}__take_from_queue"
MANIFEST = f"mcp__{SERVER}__read_manifest"
REPROCESS = f"mcp__{SERVER}__reprocess"
JOB_LOG = f"mcp__{SERVER}__read_job_log"
TRANSCRIPT = f"mcp__{SERVER}__read_transcript"
TABLE = f"mcp__{SERVER}__query_table"
GATE_STATUS = f"mcp__{SERVER}__gate_status"
