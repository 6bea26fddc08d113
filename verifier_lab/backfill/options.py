"""What a student can choose, and what the scripted agents take for granted."""

PLACEMENTS = {
    "none": "Nobody checks. The supervisor takes the worker's word.",
    "self": "The worker checks itself, with its own idea of done.",
    "transcript_verifier": "Another agent reads what the worker did.",
    "supervisor_from_report": "The supervisor checks the claim: were 14 reprocessed?",
    "supervisor_from_goal": "The supervisor checks the goal: which partitions are stale?",
    "gate": "Code checks the table, and sends the worker back for what is missing.",
    "rewire": "The worker starts from the full list and checks itself. Then the gate checks.",
}
GATED = ("gate", "rewire")

FAULTS = {
    "none": "Nothing goes wrong.",
    "server_error": "A slip: the loader fails part way, with an error.",
    "early_exit": "A slip: the loader stops part way, with no error.",
    "empty_result": "A misconception: a query comes back empty, and that is taken to mean done.",
    "missing_source": "One day's source data is gone, so that partition can never be filled.",
}

MAX_RETRIES = 2  # for each checker: a partition that cannot be filled must not keep the agents going for ever

ASSUMPTIONS = (
    "The worker takes an empty queue to mean done. It overlooks errors and short counts, which a real model may not.",
    "A worker that checks itself asks the job log, never the table.",
    "The transcript verifier spots every error and short count, and sees nothing else.",
    "The supervisor asks only the question it was given, and never misreads the answer.",
    f"Each checker asks for at most {MAX_RETRIES} retries, and the worker redoes just what is named.",
    "A worker reports a sentence for each partition. Rewired, it reports one line.",
)
