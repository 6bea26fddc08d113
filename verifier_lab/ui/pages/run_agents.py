"""Path C: an analyst reports, and a verifier checks the report."""

import shlex
import sys
from pathlib import Path
from typing import cast

import streamlit as st

from verifier_lab.agents.cast import Cast
from verifier_lab.agents.claude_code import ClaudeCode
from verifier_lab.agents.player import Player, Scripts
from verifier_lab.agents.scenario import Scenario
from verifier_lab.board.comparing import difference
from verifier_lab.common.course import course_folder
from verifier_lab.labs import course_lab
from verifier_lab.tissue.lab import TAKES
from verifier_lab.tissue.names import SERVER
from verifier_lab.tissue.request import HandOver, ReportStyle
from verifier_lab.tissue.scenario import verification
from verifier_lab.tissue.verifiers import load_verifier
from verifier_lab.ui import links
from verifier_lab.ui.board import show_view
from verifier_lab.ui.pages.run_sidebar import TITLES, UPLOADED, Choices, current_choices, note_another_slide
from verifier_lab.ui.player_menu import why_not_live
from verifier_lab.ui.run_menu import own_run_titles
from verifier_lab.ui.text import as_label, explaining, say
from verifier_lab.ui.visitor import taking_turns, workspace
from verifier_lab.ui.watching import run_controls, show_run, watched

STYLES: dict[ReportStyle, str] = {
    "label-first": "Report: label first",
    "caveat-first": "Report: caveat first",
    "decline": "Report: decline if in doubt",
}
MAX_OWN_RUNS = 20  # Compare lists more
REPLAYS = {name: recorded for name, recorded in TAKES.items() if recorded[2]}


def show(choices: Choices) -> None:
    _show_run()
    other = load_verifier("v2") if choices.verifier.name == "v1" else choices.verifier
    titles = TITLES["v1"], TITLES.get(other.name, other.name)
    with st.expander("The two definitions, and how they differ", expanded=True):
        show_view(difference(load_verifier("v1").text, other.text, titles), "definitions")


@st.fragment  # a click here draws only this part again, which is half the work
@taking_turns()
@explaining()
def _show_run() -> None:
    current, choices = watched("run"), current_choices()
    style: ReportStyle = st.session_state[links.restore_choice("report", STYLES, "label-first")]

    def replay_closest() -> None:
        current.open(_closest_replay(current_choices(), st.session_state.report))

    closest = _closest_replay(choices, style)
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            run_controls(current, "Run both agents", lambda cast: _scenario(current_choices(), cast))
            wording = "How the analyst words its report"
            links.control(
                st.selectbox,
                wording,
                STYLES,
                format_func=STYLES.__getitem__,
                key="report",
                label_visibility="collapsed",
                width=190,
            )
            links.publish("report", style, "label-first")
            if not current.running:
                st.button("Replay a recorded run (no model)", on_click=replay_closest)
                others = own_run_titles(MAX_OWN_RUNS) | {name: run[0] for name, run in REPLAYS.items()}
                if name := st.menu_button("Others", list(others), format_func=lambda name: as_label(others[name])):
                    current.open(name)
                    st.rerun()
        note_another_slide(current, choices)
        show_run(current, closest)
    choice = workspace().player_choice()
    if choice.who == "scripted" and (off := why_not_live()):
        say(
            f"{off} Scripted agents act out the agent files with the real tools; they cannot read their prose.", "quiet"
        )
    if choice.who != "scripted" and choices.slide.truth:
        say("A shipped slide's file name tells a model what is on it. Scored cases have neutral names.", "quiet")
    with st.expander("The request and the command", expanded=current.source is None), explaining():
        cast = choice.cast() if choice.who == "model" and choice.name else None
        st.code(_scenario(choices, cast or Scripts()).request, None, wrap_lines=True)
        st.code(_command(choices, style, cast), None, wrap_lines=True)


def _scenario(choices: Choices, player: Player) -> Scenario:
    settings = (
        choices.magnification,
        choices.threshold,
        st.session_state.report,
        cast(HandOver, course_lab().hand_over_for(player)),
    )
    return verification(choices.slide, choices.verifier, *settings)


def _closest_replay(choices: Choices, style: ReportStyle) -> str:
    def likeness(name: str) -> tuple[bool, ...]:
        run = REPLAYS[name]
        verifier = choices.verifier.name if choices.verifier.name in ("v1", "v2") else "v2"
        return run[2] == verifier, run[1] == choices.slide_name, run[3] == style

    return max(REPLAYS, key=likeness)


def _command(choices: Choices, style: ReportStyle, cast: Cast | None) -> str:
    """What to paste into a shell in the course folder. For Claude Code, the app runs its second line."""
    own = workspace()
    slide, verifier = choices.slide.path, choices.verifier.name
    if choices.slide_name.startswith(UPLOADED):
        name = choices.slide_name.removeprefix(UPLOADED)
        slide = name if own.is_visitor else str(own.uploads()[name])
    if verifier not in ("v1", "v2", "installed"):
        verifier = f"{verifier}.md" if own.is_visitor else str(own.folder / "verifiers" / f"{verifier}.md")
    has_script = own.is_visitor or (course_folder() / "run.sh").is_file()
    program = ["./run.sh"] if has_script else [Path(sys.executable).as_posix(), "-m", "verifier_lab"]
    settings = ["--magnification", str(choices.magnification), "--threshold", str(choices.threshold), "--report", style]
    if cast:
        return shlex.join([*program, "run", slide, "--verifier", verifier, *settings, *own.player_choice().flags()])
    prepare = shlex.join([*program, "prepare", slide, "--verifier", verifier, *settings])
    claude = ClaudeCode("claude") if why_not_live() else own.claude()
    return f'cd "$({prepare})" &&\n{claude.shell_line(SERVER)}'
