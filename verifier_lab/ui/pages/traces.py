"""Open any Claude Code run: its lanes, a timeline, and search."""

import math
from functools import partial

import streamlit as st
from msgspec.structs import replace

from verifier_lab.agents.recording import Recording
from verifier_lab.board.drawing import draw, only
from verifier_lab.board.model import Board, Item
from verifier_lab.catalogue import summarize
from verifier_lab.exporting import export_run
from verifier_lab.trace import ToolCall, Trace
from verifier_lab.ui import links
from verifier_lab.ui.board import offer_export, show_view
from verifier_lab.ui.charts import TIMELINE_CALLS, TIMELINE_LANES, show_chart, timeline
from verifier_lab.ui.run_menu import open_run, run_titles
from verifier_lab.ui.text import say, table

FIRST = "v1_fold"
STEPS_PER_PAGE = 1_000
TABS = {"lanes": "Lanes", "timeline": "Timeline", "problems": "Unreadable lines"}


def show() -> None:
    titles = run_titles()
    key = links.restore_choice("trace", titles, FIRST)
    links.show_notes(st.empty())
    menu, search, trouble = st.columns([4, 4, 2], vertical_alignment="center")
    name = menu.selectbox("Run", titles, format_func=titles.__getitem__, key=key, label_visibility="collapsed")
    hint = "Search calls, arguments, results and agents"
    wanted = search.text_input("Search", placeholder=hint, label_visibility="collapsed", max_chars=200).strip()
    only_trouble = trouble.toggle("Errors and denials")
    if not (recording := open_run(links.publish(key, name, FIRST), key)):
        say("A trace is the record of a run. Make one with `claude -p ... --output-format stream-json --verbose`.")
        return
    say(_overview(recording.trace), "quiet")
    tab_name, tab = links.tabs(TABS, "lanes", key="trace_view")
    with tab:
        if tab_name == "lanes":
            _lanes(recording, wanted.casefold(), only_trouble)
        elif tab_name == "timeline":
            _timeline(recording)
        else:
            _problems(recording.trace)


def _overview(trace: Trace) -> str:
    calls = [call for lane in trace.lanes for call in lane.tool_calls]
    counts = {
        "Lanes": len(trace.lanes),
        "Tool calls": len(calls),
        "Errors": sum(call.is_error and not call.denied for call in calls),
        "Denied": sum(call.denied for call in calls),
        "Unreadable lines": len(trace.problems) + trace.unlisted_problems,
    }
    return " · ".join([f"Status: {trace.status}", *(f"{name}: {count:,}" for name, count in counts.items())])


def _lanes(recording: Recording, wanted: str, only_trouble: bool) -> None:
    is_first_view = "drawn" not in st.session_state
    if st.session_state.get("drawn", (None,))[0] is not recording:
        st.session_state.drawn = recording, draw(recording, summarize(recording))
    board: Board = st.session_state.drawn[1]
    cards = [(lane.name, item) for lane in board.lanes for item in lane.items]
    steps = sorted(i.step for name, i in cards if (i.trouble or not only_trouble) and _mentions(name, i, wanted))
    with st.container(horizontal=True, vertical_alignment="center"):
        start = _choose_page(math.ceil(len(steps) / STEPS_PER_PAGE)) * STEPS_PER_PAGE
        shown = set(steps[start : start + STEPS_PER_PAGE])
        if len(shown) < len(cards):
            matching = f"{len(steps):,} match; " if len(steps) < len(cards) else ""
            say(f"Of {len(cards):,} steps, {matching}{len(shown):,} are shown and {len(cards) - len(shown):,} hidden.")
            board = replace(only(board, lambda item: item.step in shown), verdict=None, truth=None, picture=None)
    show_view(board, "trace_board", linked=True, resume=is_first_view)
    offer_export(partial(export_run, recording=recording), "run.html", "trace")


def _mentions(lane_name: str, item: Item, wanted: str) -> bool:
    texts = (lane_name, item.name, item.said, item.text or "", *item.arguments, *item.arguments.values())
    return not wanted or any(wanted in text.casefold() for text in texts)


def _choose_page(pages: int) -> int:
    if pages < 2:
        return 0
    label = f"Page {{}} of {pages}"
    return st.selectbox(
        "Page", range(pages), format_func=lambda n: label.format(n + 1), label_visibility="collapsed", width=170
    )


def _timeline(recording: Recording) -> None:
    lanes = recording.trace.lanes
    calls = sorted(((row, call) for row, lane in enumerate(lanes) for call in lane.tool_calls), key=lambda c: c[1].line)
    if not calls:
        say("This run made no tool calls.")
        return
    pages: list[list[tuple[int, ToolCall]]] = [[]]
    rows: set[int] = set()
    for row, call in calls:
        if len(pages[-1]) == TIMELINE_CALLS or len(rows | {row}) > TIMELINE_LANES:
            pages.append([])
            rows = set()
        pages[-1].append((row, call))
        rows.add(row)
    with st.container(horizontal=True, vertical_alignment="center"):
        shown = pages[_choose_page(len(pages))]
        say(f"{recording.source_label}. {len(shown):,} of {len(calls):,} tool calls are shown.", "quiet")
    show_chart(timeline(lanes, shown))


def _problems(trace: Trace) -> None:
    if not trace.problems:
        say("Every line was read.", "success")
        return
    table(["Line", "Why it could not be read"], [(problem.line, problem.reason) for problem in trace.problems])
    if trace.unlisted_problems:
        say(f"{trace.unlisted_problems:,} more are not listed.", "quiet")
