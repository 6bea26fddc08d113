"""Choosing a trace to open: an upload, one of the user's own Claude Code sessions, or a run of this app."""

import time

import streamlit as st

from verifier_lab.agents.recording import Recording
from verifier_lab.common.files import size_in_words
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs.replaying import replay
from verifier_lab.trace import Trace
from verifier_lab.trace.sessions import MAX_LISTED, newest_sessions, session_files, sessions_folder
from verifier_lab.trace.subagent_files import is_subagent_file
from verifier_lab.ui.run_menu import (
    UPLOADED,
    finished_run,
    own_titles,
    recorded_titles,
    say_what_is_not_listed,
    told_apart,
)
from verifier_lab.ui.text import as_label, say
from verifier_lab.ui.upload_box import upload_box
from verifier_lab.ui.visitor import workspace

UPLOAD, SESSION = "upload", "session:"
PER_TRACE = ("tab", "step", "worker", "checker", "search", "errors")  # parts of the address that belong to one trace


def chosen_trace() -> str | None:
    """The address alone says which trace is open, so a reload, Back and a second tab all agree."""
    name = st.query_params.get("trace")
    return None if name == UPLOAD else name


def choose(name: str | None) -> None:
    kept = {key: value for key, value in st.query_params.items() if key not in (*PER_TRACE, "trace")}
    st.query_params.from_dict(kept | ({"trace": name} if name else {}))
    st.session_state.pop("open_trace", None)  # its files may have changed, or gone
    for key in PER_TRACE:
        st.session_state.pop(key, None)
        st.session_state.get("remembered", {}).pop(key, None)


def open_trace(name: str) -> Recording:
    """It is read once, and kept until another is chosen."""
    if st.session_state.get("open_trace", (None,))[0] != name:
        st.session_state.open_trace = name, _read(name)
    recording: Recording = st.session_state.open_trace[1]
    return recording


def title_of(name: str) -> str:
    if name.startswith(UPLOADED):
        return workspace().uploaded_traces().titles().get(name.removeprefix(UPLOADED), "An upload")
    return name.rpartition("/")[2] if name.startswith(SESSION) else name


def _read(name: str) -> Recording:
    if not name.startswith(SESSION):
        return finished_run(name)
    path = None if workspace().is_visitor else session_files().get(name.removeprefix(SESSION))
    if path is None:
        raise BadInput("There is no such session of yours.")
    return replay(path)


def show_chooser() -> None:
    say("Open any Claude Code run, and see which of its reviews deserve a look.", "lead")
    with st.container(key="drop_area"):
        _take_files("Drop stream-json output, a transcript with its subagent files, or a zip of a session")
    say("To record one: `claude -p ... --output-format stream-json --verbose > run.jsonl`", "quiet")
    say_what_is_not_listed()
    titles = told_apart(own_titles() | recorded_titles())
    st.selectbox(
        "Or a run of this app",
        titles,
        None,
        format_func=titles.__getitem__,
        key="known_run",
        on_change=lambda: choose(st.session_state.known_run),
        width=760,
    )
    _show_uploads()
    if not workspace().is_visitor and st.toggle("List my Claude Code sessions"):
        _show_sessions()


def offer_to_add_files(name: str, trace: Trace) -> None:
    """For an upload that lacks its subagents' files, or that is only one of them."""
    if not name.startswith(UPLOADED):
        return
    if is_subagent_file(title_of(name)):
        _take_files("This is one subagent's file. Add the transcript of its session", name.removeprefix(UPLOADED))
    elif any(lane.missing_calls != 0 for lane in trace.lanes):
        _take_files("Add its subagent files", name.removeprefix(UPLOADED))


def _take_files(label: str, add_to: str | None = None) -> None:
    key = f"trace_files_{add_to}_{st.session_state.setdefault('uploads_taken', 0)}"  # a new key empties the box
    uploaded = upload_box(label, accept_multiple_files=True, key=key)
    if refusal := st.session_state.pop("upload_refusal", None):
        say(refusal, "error")
    if not uploaded:
        return
    try:
        # Two files may have one name, so each gets a folder of its own.
        name = _keep({f"{number}/{file.name}": file.getvalue() for number, file in enumerate(uploaded)}, add_to)
    except LabError as error:
        if add_to is None:  # the files stay in the box, where a missing one can join them
            say(error, "error")
            return
        st.session_state.upload_refusal = str(error)
    else:
        choose(UPLOADED + name)
    st.session_state.uploads_taken += 1
    st.rerun()


def _keep(files: dict[str, bytes], add_to: str | None) -> str:
    store = workspace().uploaded_traces()
    name = add_to or store.owner_of(list(files))
    kept = store.listed().get(name or "")
    if name is None or kept is None:
        return workspace().keep_trace(files)
    workspace().check_upload(kept.size + sum(map(len, files.values())))
    store.add(name, files)
    return name


def _show_uploads() -> None:
    store = workspace().uploaded_traces()
    for name, upload in store.listed().items():
        label = f"Uploaded: {upload.title} · {_date(upload.time)} · {size_in_words(upload.size)}"
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.button(as_label(label), key=f"open_{name}", on_click=choose, args=(UPLOADED + name,))
            st.button("Remove", key=f"remove_{name}", on_click=store.remove, args=(name,), type="tertiary")


def _show_sessions() -> None:
    sessions = newest_sessions()
    say(
        f"The newest {MAX_LISTED} at most, in {sessions_folder()}." if sessions else f"{sessions_folder()} has none.",
        "quiet",
    )
    for session in sessions:
        project = session.name.partition("/")[0][-30:]
        label = f"{_date(session.modified)} · {project} · {size_in_words(session.size)} · {session.first_prompt[:70]}"
        st.button(as_label(label), key=f"session_{session.name}", on_click=choose, args=(SESSION + session.name,))


def _date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))
