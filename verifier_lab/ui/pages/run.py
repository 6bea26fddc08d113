"""Three ways to the same tools: by code, in English, and through an analyst and a verifier."""

import json
import shlex
import sys
from functools import partial
from pathlib import Path

import streamlit as st

from verifier_lab.agents.claude_code import ClaudeCode
from verifier_lab.agents.player import Player
from verifier_lab.agents.scenario import Scenario
from verifier_lab.common.course import course_folder
from verifier_lab.labs.finding import course_lab
from verifier_lab.labs.verifiers import INSTALLED
from verifier_lab.tissue.direct import call_directly
from verifier_lab.tissue.lab import TAKES
from verifier_lab.tissue.names import SERVER
from verifier_lab.tissue.request import ReportStyle
from verifier_lab.tissue.scenario import slide_case
from verifier_lab.trace.model import short_name
from verifier_lab.ui import links
from verifier_lab.ui.pages import run_question
from verifier_lab.ui.pages.run_sidebar import UPLOADED, Choices, current_choices, sidebar
from verifier_lab.ui.player_menu import expected_player, why_not_live
from verifier_lab.ui.run_panel import RunPanel
from verifier_lab.ui.text import explaining, say
from verifier_lab.ui.verifier_menu import VerifierMenu
from verifier_lab.ui.visitor import taking_turns, workspace
from verifier_lab.ui.watching import show_other_live_runs

TITLES = {"v1": "v1: re-runs the work", "v2": "v2: checks the files", INSTALLED: "The installed file"}
STYLES: dict[ReportStyle, str] = {
    "label-first": "Report: label first",
    "caveat-first": "Report: caveat first",
    "decline": "Report: decline if in doubt",
}


def show() -> None:
    lab = course_lab()
    verifiers = VerifierMenu(lab, "verifier", TITLES)
    with st.sidebar:
        choices = sidebar(verifiers)
    paths: links.Tabs = {
        "a": ("Path A — direct tool call", partial(_path_a, choices)),
        "b": ("Path B — ask in English", partial(run_question.show, choices)),
        "c": ("Path C — analyst + verifier", PathC(lab, "", verifiers).show),
    }
    links.show_tabs(paths, "c", key="path")


def _path_a(choices: Choices) -> None:
    """Code calls the MCP server. No model is involved."""
    show_other_live_runs()
    asked = choices.slide, choices.magnification, choices.threshold
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Call the tools", type="primary"):
            st.session_state.direct = asked, call_directly(*asked)
        say("No model: code calls the server through MCP, the protocol by which an agent reaches its tools.")
    answered, exchanges = st.session_state.get("direct", (None, []))
    if exchanges and answered != asked:
        say("The sidebar has changed since the last calls. Call the tools again.")
        return
    for exchange in exchanges:
        sent, returned = st.columns([2, 3])
        with sent.container(gap="xxsmall"):
            say(f"Sent to `{short_name(exchange.call.name)}`", "lead")
            st.code(json.dumps(exchange.call.arguments, indent=2), None, wrap_lines=True)
        with returned.container(gap="xxsmall"):
            say("Refused" if exchange.is_error else "Returned", "lead")
            st.code(json.dumps(exchange.data, indent=2) if exchange.data else exchange.result, None, wrap_lines=True)
    if exchanges and exchanges[0].data.get("usable") is False:
        say("The measurement is not usable, so there is nothing to classify.", "warning")


class PathC(RunPanel):
    """The run panel, with the sidebar's slide in place of a case."""

    @st.fragment  # a click here does not draw the sidebar again, which is half the work
    @taking_turns()
    @explaining()
    def show(self) -> None:
        super().show()

    def introduce(self) -> None:
        say("One agent, the analyst, reports on a slide. A second, the verifier, checks the report.", "lead")
        say("Choose the slide and the verifier in the sidebar, then press Run both agents. Is the verdict right?")
        off = why_not_live()
        if off and not expected_player().uses_a_model:
            scripts = "Scripted agents act out the agent files with the real tools; they cannot read their prose."
            say(f"{off} {scripts}", "quiet")

    def show_choices(self) -> None:
        look = {"format_func": STYLES.get, "label_visibility": "collapsed", "width": 190}
        links.choice(st.selectbox, "report", "How the analyst words its report", STYLES, "label-first", **look)

    def show_warnings(self) -> None:
        """They are in the sidebar, under the verifier."""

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
        player = expected_player()
        if player.uses_a_model and choices.slide.truth:
            say("A shipped slide's file name tells a model what is on it. Scored cases have neutral names.", "quiet")
        title = "The request and the command"
        self.show_on_demand(title, lambda: [self.scenario(player).request, self._command(choices)])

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
