"""Path B: a model reads a question in English and chooses the calls."""

from dataclasses import replace

import msgspec
import streamlit as st

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.scenario import Scenario
from verifier_lab.tissue.direct import call_directly
from verifier_lab.tissue.names import ANALYZE
from verifier_lab.tissue.outcome import Findings, findings_of
from verifier_lab.tissue.request import plain_question
from verifier_lab.tissue.scenario import known_slide, question
from verifier_lab.tissue.settings import settings_of
from verifier_lab.tissue.slides import known_slides
from verifier_lab.ui.editor import TextBox
from verifier_lab.ui.pages.run_sidebar import Choices, current_choices
from verifier_lab.ui.player_menu import player_menu, why_not_live
from verifier_lab.ui.text import say, table
from verifier_lab.ui.visitor import workspace
from verifier_lab.ui.watching import hide_if_choices_changed, run_button, show_run, watched

RECORDED = "path_b_question"


def show(choices: Choices) -> None:
    current = watched("question")
    who = workspace().player_choice().who
    off = who == "scripted"
    if not off:
        _box(choices).show("Your question", rows=3)
    with st.container(horizontal=True, vertical_alignment="center"):
        if not off:
            run_button(current, "Ask Claude Code" if who == "claude" else "Ask the model", lambda _: _scenario())
        player_menu()
        if not current.running:
            st.button("Replay a recorded run (no model)", on_click=current.open, args=(RECORDED,))
        if off:
            say(f"{why_not_live() or ''} English needs a model, so with scripts only the replay is offered.", "quiet")
    hide_if_choices_changed(current, lambda _: _scenario())
    numbers = st.container()
    if current.source and not current.running and not current.is_hidden:
        with current.recording() as recording, numbers:
            _beside_path_a(recording, choices)
    show_run(current, RECORDED)


def _box(choices: Choices) -> TextBox:
    return TextBox("question", plain_question(choices.slide.path, choices.magnification, choices.threshold))


def _scenario() -> Scenario:
    """The model cannot see the sidebar, so a typed question is followed by what is chosen there."""
    now = current_choices()
    box = _box(now)
    asked = question(now.slide, box.text, now.magnification, now.threshold)
    if asked.request == box.suggestion:
        return asked
    chosen = f"the slide {now.slide.path}, {now.magnification}x magnification and a damage threshold of {now.threshold}"
    return replace(asked, request=f"{asked.request}\n\nUnless I asked for something else, use {chosen}.")


def _beside_path_a(recording: Recording, choices: Choices) -> None:
    """Path A is called with the run's own settings, which the sidebar may have left since."""
    settings = settings_of(recording)
    if settings is None or recording.opening is None:
        return
    say(f"Asked: “{recording.opening.request}”", "lead")
    preview = settings.truth.preview if settings.truth else None
    kind = next((known.kind for known in known_slides() if known.preview == preview), None)
    if kind is None and choices.slide.path != settings.slide:
        say(f"Choose {settings.slide} in the sidebar to see Path A's numbers for it.", "quiet")
        return
    exchanges = call_directly(known_slide(kind) if kind else choices.slide, settings.magnification, settings.threshold)
    direct = msgspec.convert({name: value for each in exchanges for name, value in each.data.items()}, Findings)
    rows = {"Path A, by code": direct, "Path B, this run": findings_of(recording.trace.lanes[0])}
    cells = {
        name: ["–" if v is None else str(v).lower() for v in msgspec.structs.astuple(r)] for name, r in rows.items()
    }
    same = ["same" if a == b else "≠ differs" for a, b in zip(*cells.values(), strict=True)]
    table(["", *Findings.__struct_fields__], [*([name, *row] for name, row in cells.items()), ["", *same]])
    sent = [call.arguments for call in recording.trace.lanes[0].tool_calls if call.name == ANALYZE]
    if sent and sent[-1] != exchanges[0].call.arguments:
        theirs, ours = (", ".join(map(str, each.values())) for each in (sent[-1], exchanges[0].call.arguments))
        say(f"They were asked different things. Path B sent {theirs}; Path A, the sidebar's {ours}.", "warning")
