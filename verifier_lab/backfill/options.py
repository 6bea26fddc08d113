"""The names in this lesson, what a student can choose, and what the scripted agents take for granted."""

# As Claude Code knows them.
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

PLACEMENTS = {
    "none": "Nobody checks. The supervisor takes the worker's word.",
    "self": "The worker checks itself, with its own idea of done.",
    "transcript_verifier": "Another agent reads what the worker did.",
    "supervisor_from_report": "The supervisor checks the claim: were 14 reprocessed?",
    "supervisor_from_goal": "The supervisor checks the goal: which partitions are stale?",
    "gate": "Code checks the table, and sends the worker back for what is missing.",
    "rewire": "The worker starts from the full list and checks itself. Then the gate checks.",
}
TITLES = {
    "self": "Self-check",
    "transcript_verifier": "Transcript verifier",
    "supervisor_from_report": "Supervisor, from the report",
    "supervisor_from_goal": "Supervisor, from the goal",
    "none": "Nobody",
    "gate": "Gate",
    "rewire": "Rewired",
}
GATED = ("gate", "rewire")

FAULTS = {
    "none": "Nothing goes wrong.",
    "server_error": "A slip: the loader fails part way, with an error.",
    "early_exit": "A slip: the loader stops part way, with no error.",
    "empty_result": "A misconception: the worker's last query comes back empty, and it takes that to mean done.",
    "missing_source": "One day's source data is gone, so that partition can never be filled.",
}
FAULT_TITLES = {fault: fault.replace("_", " ").capitalize() for fault in FAULTS}

MAX_RETRIES = 2  # for each checker: a partition that cannot be filled must not keep the agents going for ever

ASSUMPTIONS = (
    "The worker takes an empty query to mean done. It overlooks errors and short counts, which a real model may not.",
    "A worker that checks itself asks the job log, never the table.",
    "The transcript verifier spots every error and short count, and sees nothing else.",
    "The supervisor asks only the question it was given, and never misreads the answer.",
    f"Each checker asks for at most {MAX_RETRIES} retries, and the worker redoes just what is named.",
    "A worker reports a sentence for each partition. Rewired, it reports one line.",
)
