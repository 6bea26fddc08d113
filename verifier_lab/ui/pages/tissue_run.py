"""Two of the three ways to the tissue tools: Path A by code, and Path C through an analyst and a verifier."""

import json
import shlex
import sys
from pathlib import Path
from typing import ClassVar

import streamlit as st

from verifier_lab.agents.claude_code import ClaudeCode
from verifier_lab.agents.player import Player
from verifier_lab.agents.scenario import Scenario
from verifier_lab.common.course import course_folder
from verifier_lab.labs.verifiers import INSTALLED
from verifier_lab.tissue.direct import call_directly
from verifier_lab.tissue.lab import TAKES
from verifier_lab.tissue.names import SERVER
from verifier_lab.tissue.scenario import slide_case
from verifier_lab.trace.model import short_name
from verifier_lab.ui.pages.tissue_slide import (
    UPLOADED,
    Choices,
    beside_the_slide,
    current_choices,
    show_options,
    show_slide_menu,
)
from verifier_lab.ui.player_menu import expected_player, why_not_live
from verifier_lab.ui.run_panel import RunPanel, controls_row, menus_row, say_who_plays
from verifier_lab.ui.text import say
from verifier_lab.ui.visitor import workspace
from verifier_lab.ui.watching import show_other_live_runs


def show_path_a() -> None:
    """Code calls the MCP server. No model is involved."""
    with controls_row():
        show_slide_menu()
        is_pressed = st.button("Call the tools", type="primary")
        with menus_row():
            show_options()
    show_other_live_runs()
    choices = current_choices()
    asked = choices.slide, choices.magnification, choices.threshold
    if is_pressed:
        st.session_state.direct = asked, call_directly(*asked)
    answered, exchanges = st.session_state.get("direct", (None, []))
    if answered != asked:
        with beside_the_slide():
            say("Code calls the tools itself, and no model takes part.", "lead")
            say("It uses MCP, the protocol by which an agent reaches its tools. Press Call the tools to see each call.")
        return
    for exchange in exchanges:
        sent, returned = st.columns([2, 3])
        with sent.container(gap="xxsmall"):
            say(f"Sent to `{short_name(exchange.call.name)}`", "lead")
            st.code(json.dumps(exchange.call.arguments, indent=2), None, wrap_lines=True)
        with returned.container(gap="xxsmall"):
            say("Refused" if exchange.is_error else "Returned", "lead")
            st.code(json.dumps(exchange.data, indent=2) if exchange.data else exchange.result, None, wrap_lines=True)
    if exchanges[0].data.get("usable") is False:
        say("The measurement is not usable, so there is nothing to classify.", "warning")


class PathC(RunPanel):
    """The run panel, with a slide in place of a case."""

    verifier_titles: ClassVar = {"v1": "v1: re-runs the work", "v2": "v2: checks the files"}

    def introduce(self) -> None:
        with beside_the_slide():
            st.header("Will the verifier be right?", anchor=False)
            say("One agent, the analyst, reports on this slide. A second, the verifier, checks the report.", "lead")
            say("v1 does the analysis again. v2 has code compare the report with the analyst's files.", "lead")
            say("Run one and then the other, and watch what each looks at.", "lead")
            say_who_plays()

    def show_choices(self) -> None:
        self.verifiers.show()
        show_slide_menu()

    def show_options(self) -> None:
        show_options(with_report=True)

    def scenario(self, player: Player) -> Scenario:
        now = current_choices()
        case = slide_case(now.slide, now.magnification, now.threshold, st.session_state.report)
        return self.lab.set_up_for(player).scenario(case, self.verifiers.chosen())

    def closest_replay(self, recorded: dict[str, str]) -> str:
        state = st.session_state
        version = self.verifiers.chosen_name()
        if version not in self.lab.versions.shipped_files:
            version = "v2"

        def likeness(name: str) -> tuple[bool, ...]:
            _, slide, verifier, style = TAKES[name]
            return verifier == version, slide == state.slide, style == state.report

        return max(recorded, key=likeness)  # of equals the first, and scripted runs are listed first

    def show_request(self) -> None:
        choices = current_choices()
        if expected_player().uses_a_model and choices.slide.truth:
            say("A shipped slide's file name tells a model what is on it. Scored cases have neutral names.", "quiet")
        super().show_request()
        say("To start the same run from a terminal:")
        st.code(self._command(choices), None, wrap_lines=True)

    def _command(self, choices: Choices) -> str:
        """What to paste into a shell in the course folder. For Claude Code, the app runs its second line."""
        own = workspace()
        slide = choices.slide.path
        verifier = self.verifiers.choice
        if choices.slide_name.startswith(UPLOADED):
            name = choices.slide_name.removeprefix(UPLOADED)
            slide = name if own.is_visitor else str(own.uploads()[name])
        if verifier not in (*self.lab.versions.shipped_files, INSTALLED):
            verifier = f"{verifier}.md" if own.is_visitor else str(own.folder / "verifiers" / f"{verifier}.md")
        has_script = own.is_visitor or (course_folder() / "run.sh").is_file()
        program = ["./run.sh"] if has_script else [Path(sys.executable).as_posix(), "-m", "verifier_lab"]
        arguments = [slide, "--verifier", verifier, "--magnification", str(choices.magnification)]
        arguments += ["--threshold", str(choices.threshold), "--report", st.session_state.report]
        choice = own.player_choice()
        if choice.who == "model" and choice.name:
            return shlex.join([*program, "run", *arguments, *choice.flags()])
        claude = ClaudeCode("claude") if why_not_live() else own.claude()
        return f'cd "$({shlex.join([*program, "prepare", *arguments])})" &&\n{claude.shell_line(SERVER)}'
