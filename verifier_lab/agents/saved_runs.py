"""Runs on disk. `runs/<id>/` appears whole or not at all, and holds the trace, the definitions, inputs and results."""

import os
import shutil
import time
from pathlib import Path

from verifier_lab.agents.scenario import Workplace
from verifier_lab.common.course import home_folder
from verifier_lab.common.files import explain_write_errors

TRACE_FILE = "trace.jsonl"
MACHINE_FILES = (".mcp.json", "settings.json")  # they name this machine's Python and a folder that is gone


def runs_folder() -> Path:
    return home_folder() / "runs"


def new_run_id() -> str:
    """Sorts by time, and differs between runs begun in the same second."""
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() // 10**6 % 1000:03}{os.urandom(2).hex()}"


def save_run(runs: Path, run_id: str, output: bytes, run_folder: Path | None, workplace: Workplace) -> Path:
    draft = runs / f".{run_id}.draft"
    with explain_write_errors(runs / run_id):
        try:
            draft.mkdir(parents=True)
            if run_folder:
                _copy_contents(run_folder, draft, workplace)
            (draft / TRACE_FILE).write_bytes(output)
            draft.rename(runs / run_id)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return runs / run_id / TRACE_FILE


def _copy_contents(run_folder: Path, target: Path, workplace: Workplace) -> None:
    for file in (Path(parent, name) for parent, _, names in os.walk(run_folder) for name in names):
        name = file.relative_to(run_folder).as_posix()
        is_work = name not in MACHINE_FILES and "__pycache__" not in name
        if is_work and file.is_file() and not file.is_symlink() and workplace.is_worth_saving(name, file):
            copy = target / name.removeprefix(".claude/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
