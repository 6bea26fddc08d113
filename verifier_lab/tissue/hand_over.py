"""Handing the analyst's report over as a file, so that no model has to retype it.

This is a `SubagentStop` hook. Claude Code runs it as `python -m verifier_lab.tissue.hand_over RUN_FOLDER`.
"""

import json
import sys
from pathlib import Path
from typing import Any, Literal

from verifier_lab.common.files import write_atomically

REPORT_FILE = "results/report.txt"

HandOver = Literal["text", "file"]  # how the report reaches a tool: retyped by the verifier, or saved by code


def save_report(root: Path, event: dict[str, Any]) -> None:
    write_atomically(root / REPORT_FILE, str(event.get("last_assistant_message", "")).encode(errors="replace"))


if __name__ == "__main__":
    save_report(Path(sys.argv[1]), json.load(sys.stdin.buffer))
