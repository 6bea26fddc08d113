"""Pieces of hand-ins. None is an answer to the homework: each is what the course itself shows, or less."""

from tests.support import ROOT
from verifier_lab.tissue.extra_checks import EXAMPLE_FILE

EXAMPLE = (ROOT / EXAMPLE_FILE).read_text(encoding="utf-8")
VERIFIER = (
    "---\nname: v\ndescription: Mine.\ntools: mcp__tissue-analyzer__check_report\n---\nAsk the tool, and obey it.\n"
)
# It switches one of the five off, and another still rejects the same slides.
FIRST_LABEL = "def inside_classifier_domain(report, evidence):\n    return True\n"
# The lesson's own gate, which misses the unseen fault.
BY_TIME = """
def not_done(db, run_id):
    stale = "SELECT day FROM manifest JOIN fct_orders USING (day) WHERE run_id = ? AND updated_at < 20"
    load = db.execute(stale, [run_id])
    return [day for (day,) in load]
"""
