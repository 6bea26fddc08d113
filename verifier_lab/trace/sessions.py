"""The sessions that Claude Code has saved on this machine. Nothing here is called until the user asks."""

import os
from pathlib import Path
from typing import NamedTuple

from verifier_lab.errors import BadInput
from verifier_lab.trace.reader import TraceReader
from verifier_lab.trace.subagent_files import is_subagent_file

MAX_LISTED = 50
PEEK_BYTES = 100_000  # the first prompt is nearly always within this


class Session(NamedTuple):
    name: str  # `project/id`
    modified: float
    size: int
    first_prompt: str


def sessions_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "projects"


def session_files() -> dict[str, Path]:
    files = (path for path in sessions_folder().glob("*/*.jsonl") if path.is_file() and not is_subagent_file(path.name))
    return {f"{path.parent.name}/{path.stem}": path for path in files}


def newest_sessions() -> list[Session]:
    found = sorted(((path.stat(), name, path) for name, path in session_files().items()), key=lambda f: -f[0].st_mtime)
    return [Session(name, stat.st_mtime, stat.st_size, _first_prompt(path)) for stat, name, path in found[:MAX_LISTED]]


def _first_prompt(path: Path) -> str:
    reader = TraceReader()
    try:
        with path.open("rb") as file:
            reader.feed(file.read(PEEK_BYTES))
    except (OSError, BadInput):
        return ""
    prompts = (said.text for said in reader.trace.lanes[0].messages if said.speaker == "user")
    return " ".join(next((text for text in prompts if not text.startswith("<")), "").split())
