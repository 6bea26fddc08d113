"""Path B: a model reads a question in English and chooses the calls."""

from typing import Literal

import msgspec
import streamlit as st

from verifier_lab.agents.player import Player
from verifier_lab.agents.recording import Recording
from verifier_lab.agents.scenario import Scenario
from verifier_lab.labs import Lab
from verifier_lab.tissue.direct import call_directly
from verifier_lab.tissue.names import ANALYZE
from verifier_lab.tissue.outcome import Findings, findings_of
from verifier_lab.tissue.scenario import known_slide, question
from verifier_lab.tissue.settings import settings_of
from verifier_lab.tissue.slides import known_slides
from verifier_lab.ui.editor import TextBox
from verifier_lab.ui.pages.tissue_slide import Choices, beside_the_slide, current_choices, show_options, show_slide_menu
from verifier_lab.ui.player_menu import player_menu, why_not_live
from verifier_lab.ui.run_panel import controls_row, menus_row
from verifier_lab.ui.text import say, table
from verifier_lab.ui.visitor import workspace
from verifier_lab.ui.watching import hide_if_choices_changed, run_button, show_run, watched

RECORDED = "path_b_question"
# It names no slide and no setting, so an edited question cannot keep old ones. `question` adds those that are chosen.
BOX = TextBox("question", "Is the tissue on this slide injured?")


def show_path_b(lab: Lab) -> None:
    current = watched("question", lab)
    who = workspace().player_choice().who
    with st.container(gap="xsmall"):
        if who != "scripted":
            BOX.show("Your question", rows=2)
        with controls_row():
            show_slide_menu()
            if who != "scripted":
                run_button(current, "Ask Claude Code" if who == "claude" else "Ask the model", _scenario)
            if not current.running:
                look: Literal["primary", "secondary"] = "primary" if who == "scripted" else "secondary"
                st.button("Replay a recorded run", on_click=current.open, args=(RECORDED,), type=look)
            with menus_row():
                show_options()
                player_menu()
        hide_if_choices_changed(current, _scenario)
        numbers = st.container()
        if current.is_shown and not current.running:
            with current.recording() as recording, numbers:
                _beside_path_a(recording, current_choices())
        show_run(current, RECORDED)
        if not current.is_shown:
            _introduce(has_model=who != "scripted")


def _introduce(*, has_model: bool) -> None:
    with beside_the_slide():
        say("A model reads a question in English, and chooses the calls itself. Does it get Path A's numbers?", "lead")
        if has_model:
            say("Your question is sent together with the slide and the options that you have chosen.")
        else:
            other = why_not_live() if workspace().is_visitor else "To ask your own, choose a model under Played by."
            say(f"Scripts cannot read English, so they offer only a recorded question. {other}")


def _scenario(_: Player) -> Scenario:
    now = current_choices()
    is_edited = workspace().player_choice().who != "scripted" and BOX.text != BOX.suggestion  # scripts get no box
    return question(now.slide, BOX.text if is_edited else None, now.magnification, now.threshold)


def _beside_path_a(recording: Recording, choices: Choices) -> None:
    """Path A is called with the run's own settings, which the menus may have left since."""
    settings = settings_of(recording)
    if settings is None or recording.opening is None:
        return
    say(f"Asked: “{recording.opening.request}”", "lead")
    if recording.fault:
        say("This run did not finish, so it is not compared with Path A.", "quiet")
        return
    if recording.trace.scripted:
        say("A script stood in for the model. This shows how the path works, and not what a model would do.", "neutral")
    preview = settings.truth.preview if settings.truth else None
    kind = next((known.kind for known in known_slides() if known.preview == preview), None)
    if kind is None and choices.slide.path != settings.slide:
        say(f"Choose the slide {settings.slide} to see Path A's numbers for it.", "quiet")
        return
    exchanges = call_directly(known_slide(kind) if kind else choices.slide, settings.magnification, settings.threshold)
    direct = msgspec.convert({name: value for each in exchanges for name, value in each.data.items()}, Findings)
    rows = {"Path A, by code": direct, "Path B, this run": findings_of(recording.trace.lanes[0])}
    cells = {
        name: ["–" if v is None else str(v).lower() for v in msgspec.structs.astuple(r)] for name, r in rows.items()
    }
    same = map(_agreement, *map(msgspec.structs.astuple, rows.values()))
    table(["", *Findings.__struct_fields__], [*([name, *row] for name, row in cells.items()), ["", *same]])
    sent = [call.arguments for call in recording.trace.lanes[0].tool_calls if call.name == ANALYZE]
    if sent and sent[-1] != exchanges[0].call.arguments:
        theirs, ours = (", ".join(map(str, each.values())) for each in (sent[-1], exchanges[0].call.arguments))
        say(f"They were asked different things. Path B sent {theirs}; Path A sent {ours}.", "warning")


def _agreement(by_code: object, by_model: object) -> str:
    """A call that the model never made gave no number, and so no different one."""
    if by_model == by_code:
        return "same"
    return "not asked for" if by_model is None else "≠ differs"
