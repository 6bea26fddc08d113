"""What a chapter's table may quote: counts over many runs.

Scoring takes seconds, and the lesson must open at once. So the scripted runs are counted beforehand, by
`python -m tests.lesson_counts`, and a test counts them again.
"""

import json
from pathlib import Path
from typing import Any

from verifier_lab.agents.messages import json_object
from verifier_lab.common.course import MEASURED_TABLE, course_file
from verifier_lab.common.files import read_text
from verifier_lab.errors import BadInput

COUNTS = Path(__file__).with_name("scripted_counts.json")
MAX_TABLE_BYTES = 20_000_000


def table_figures() -> dict[str, Any]:
    """By the names that the top of the course's `lesson.yaml` explains."""
    measured = _measured()
    models: dict[str, dict[str, Any]] = {}
    for row in measured:
        if row.get("calls_required") and row.get("hand_over") == "file":
            models.setdefault(row["model"], {})[row["checker"]] = row
    return {"measured": measured, "models": models, **json.loads(COUNTS.read_text(encoding="utf-8"))}


def _measured() -> list[dict[str, Any]]:
    text = read_text(course_file(MEASURED_TABLE), MAX_TABLE_BYTES, MEASURED_TABLE)
    totals = json_object(text).get("totals")
    if not isinstance(totals, list) or not all(isinstance(row, dict) for row in totals):
        raise BadInput(f"{MEASURED_TABLE} is damaged")
    return totals
