"""Choosing among the recorded runs and a user's saved ones, and opening uploaded traces."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from verifier_lab.agents.recording import Recording, replay
from verifier_lab.agents.saved_runs import TRACE_FILE
from verifier_lab.errors import LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.finding import recorded_runs, summarize
from verifier_lab.trace import read_uploads
from verifier_lab.ui.text import say
from verifier_lab.ui.upload_box import upload_box
from verifier_lab.ui.visitor import workspace
from verifier_lab.ui.watching import find_run

UPLOAD = "upload"
MAX_LISTED = 200


def run_titles() -> dict[str, str]:
    """Every run that can be opened, by the name that a link gives it."""
    saved, damaged = workspace().saved_runs()
    if damaged:
        say(f"Skipped, because damaged: {', '.join(f'runs/{name}' for name in damaged[:5])}.", "warning")
    if len(saved) > MAX_LISTED:
        say(f"The newest {MAX_LISTED} of {len(saved)} saved runs are listed; upload an older one's trace.", "quiet")
    recorded = {name: f"Recorded: {run.title}" for name, run in recorded_runs().items()}
    return recorded | {run.id: _title(run.path) for run in saved[:MAX_LISTED]} | {UPLOAD: "Upload a trace…"}


def lab_run_titles(lab: Lab, name: str) -> tuple[dict[str, str], dict[str, str]]:
    """A lab's recorded runs, and this user's runs of its agents."""
    recorded = {f"{name}/{key}": f"Recorded: {run.title}" for key, run in lab.recordings().items() if run.path.exists()}
    own = [run for run in workspace().saved_runs()[0] if lab.manifest.checker in run.opening.agents]
    own = [run for run in own if run.opening.settings.get("lab", lab.name) == lab.name]
    return recorded, {run.id: _title(run.path) for run in own[:MAX_LISTED]}


def own_run_titles(most: int) -> dict[str, str]:
    return {folder.name: _title(folder / TRACE_FILE) for folder in workspace().run_folders()[:most]}


@lru_cache(maxsize=4096)  # a saved run never changes
def _title(path: Path) -> str:
    """Its time, its settings and its verdict."""
    began = re.match(r"\d{4}(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d)", path.parent.name)
    when = "{}-{} {}:{}:{}".format(*began.groups()) if began else path.parent.name
    try:
        summary = summarize(recording := replay(path))
    except LabError:
        return f"Yours, {when}: damaged"
    player = recording.opening.source if recording.opening else None
    about = [summary.verdict.headline if summary.verdict else None, summary.title, player]
    return f"Yours, {when}: {' · '.join(filter(None, about))}"


def open_run(name: str, key: str) -> Recording | None:
    """The run of this name, or the uploaded one. It is read once, and kept until another is chosen."""
    files: Sequence[UploadedFile] = []
    if name == UPLOAD:
        label = "Claude Code's stream-json output, a transcript with its subagent files, or a zip"
        if not (files := upload_box(label, accept_multiple_files=True, key=f"{key}_files")):
            st.session_state.pop(f"{key}_opened", None)
            return None
    identity = name, [file.file_id for file in files]
    if st.session_state.get(f"{key}_opened", (None,))[0] != identity:
        st.session_state[f"{key}_opened"] = identity, _read(name, files)
    recording: Recording = st.session_state[f"{key}_opened"][1]
    return recording


def _read(name: str, files: Sequence[UploadedFile]) -> Recording:
    if files:
        workspace().check_upload(sum(file.size for file in files))
        most = workspace().uploaded_traces().max_unpacked
        return Recording.of(read_uploads({file.name: file.getvalue() for file in files}, most), replayed=True)
    if isinstance(found := find_run(name), Recording):
        return found
    raise LabError("That run is still going.")
