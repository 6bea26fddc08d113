"""Open any Claude Code run: its audit, its lanes, and search."""

from dataclasses import dataclass
from functools import cached_property, partial

import streamlit as st
from msgspec.structs import replace

from verifier_lab.agents.recording import Recording
from verifier_lab.audit import Audit, audit
from verifier_lab.board.drawing import draw, only
from verifier_lab.board.model import Band, Board, Item
from verifier_lab.errors import LabError
from verifier_lab.labs.replaying import summarize
from verifier_lab.trace import Trace
from verifier_lab.ui import links
from verifier_lab.ui.audit_view import show_audit
from verifier_lab.ui.board import show_view
from verifier_lab.ui.export_form import offer_export
from verifier_lab.ui.run_menu import offer_removal
from verifier_lab.ui.text import choose_page, say, table
from verifier_lab.ui.trace_chooser import choose, chosen_trace, offer_to_add_files, open_trace, show_chooser, title_of
from verifier_lab.views.exporting import export_run

FIRST = "v1_fold"
STEPS_PER_PAGE = 1_000
TABS = {"audit": "Audit", "lanes": "Lanes", "problems": "Unreadable lines"}


@dataclass
class OpenTrace:
    """A trace, and what has been worked out about it so far."""

    recording: Recording

    @cached_property
    def audits(self) -> list[Audit]:
        return audit(self.recording.trace)

    @cached_property
    def board(self) -> Board:
        return draw(self.recording, summarize(self.recording))


def show() -> None:
    # A link to a tab or a step, with no trace, means the lesson's first run.
    name = chosen_trace() or (
        FIRST if {"tab", "step"} & set(st.query_params) and "trace" not in st.query_params else None
    )
    try:
        recording = open_trace(name) if name else None
    except LabError as error:
        say(error, "error")
        recording = None
    if not (name and recording):
        show_chooser()
        return
    is_first_view = "opened" not in st.session_state
    if is_first_view or st.session_state.opened.recording is not recording:
        st.session_state.opened = OpenTrace(recording)
    opened: OpenTrace = st.session_state.opened
    notes = st.empty()
    heading = st.container(horizontal=True, vertical_alignment="center")
    with heading:
        st.button("‹ Open another", on_click=choose, args=(None,))
        say(f"{title_of(name)} · {_overview(recording)}", "quiet")
    offer_to_add_files(name, recording.trace)
    first_tab = "audit" if "step" not in st.query_params and opened.audits else "lanes"
    tab_name, tab = links.tabs(TABS, first_tab, key=f"trace_view_{name}")
    with tab:
        if tab_name == "audit":
            for note in recording.trace.notes():
                say(note, "warning")
            show_audit(recording.trace, opened.audits)
        elif tab_name == "lanes":
            _lanes(opened.board, _filters(opened.board), f"trace_board_{name}", resume=is_first_view)
        else:
            _problems(recording.trace)
    with heading:  # after the tab, whose menus say which audit is meant
        audits = _chosen_audits(opened) if tab_name == "audit" else opened.audits
        offer_export(partial(export_run, recording=recording, audits=audits), "run.html", "trace")
        offer_removal(name, partial(choose, None))
    links.show_notes(notes)


def _chosen_audits(opened: OpenTrace) -> list[Audit]:
    """The audit tab keeps its choice of agents in the address."""
    trace = opened.recording.trace
    agents = {name for lane in trace.lanes for name in (lane.agent, lane.id)}
    worker, checker = st.query_params.get("worker"), st.query_params.get("checker")
    if (worker or checker) and {worker, checker} <= agents | {None}:
        return audit(trace, worker, checker)
    return opened.audits


def _overview(recording: Recording) -> str:
    trace = recording.trace
    calls = [call for lane in trace.lanes for call in lane.tool_calls]
    counts = {
        "Lanes": len(trace.lanes),
        "Tool calls": len(calls),
        "Errors": sum(call.trouble == "error" for call in calls),
        "Denied": sum(call.denied for call in calls),
        "Unreadable lines": len(trace.problems) + trace.unlisted_problems,
    }
    figures = (f"{name}: {count:,}" for name, count in counts.items())
    return " · ".join([recording.source_label, f"Status: {trace.status}", *figures])


def _filters(board: Board) -> set[int]:
    """The steps that the search and the switch let through."""
    search, trouble = st.columns([3, 1], vertical_alignment="center")
    hint = "Search calls, arguments, results, agents and their tasks"
    key = links.restore("search", "", str)
    wanted = links.control(
        search.text_input, "Search", key=key, placeholder=hint, label_visibility="collapsed", max_chars=200
    )
    only_trouble = links.control(
        trouble.toggle, "Errors and denials", key=links.restore("errors", False, lambda text: text == "True")
    )
    wanted = links.publish(key, wanted, "").strip().casefold()
    only_trouble = links.publish("errors", only_trouble, False)
    cards = ((lane, item) for lane in board.lanes for item in lane.items)
    return {item.step for lane, item in cards if (item.trouble or not only_trouble) and _mentions(lane, item, wanted)}


def _mentions(lane: Band, item: Item, wanted: str) -> bool:
    texts = (lane.name, lane.task, item.name, item.full_name, item.said, item.text or "")
    return not wanted or any(wanted in text.casefold() for text in (*texts, *item.arguments, *item.arguments.values()))


def _lanes(board: Board, matching: set[int], key: str, *, resume: bool) -> None:
    total = sum(len(lane.items) for lane in board.lanes)
    steps = sorted(matching)
    with st.container(horizontal=True, vertical_alignment="center"):
        start = choose_page(len(steps), STEPS_PER_PAGE, "lanes_page")
        shown = set(steps[start : start + STEPS_PER_PAGE])
        if len(shown) < total:
            match = f"{len(steps):,} of {total:,} steps match. " if len(steps) < total else ""
            here = f"{len(shown):,} of {len(steps):,} steps are on this page." if len(shown) < len(steps) else ""
            say(match + here)
            board = replace(only(board, lambda item: item.step in shown), verdict=None, truth=None, picture=None)
    show_view(board, key, linked=True, resume=resume)


def _problems(trace: Trace) -> None:
    if not trace.problems:
        say("Every line was read.", "success")
        return
    table(["Line", "Why it could not be read"], [(problem.line, problem.reason) for problem in trace.problems])
    if trace.unlisted_problems:
        say(f"{trace.unlisted_problems:,} more are not listed.", "quiet")
