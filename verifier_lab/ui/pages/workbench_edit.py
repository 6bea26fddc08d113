"""Write a tissue verifier, run it on the fold, compare it and score it."""

import streamlit as st

from verifier_lab.agents.player import Player
from verifier_lab.agents.scenario import Scenario
from verifier_lab.labs import course_lab
from verifier_lab.labs.lab import DEFAULT_SEED
from verifier_lab.tissue.scenario import known_slide, verification
from verifier_lab.ui.navigation import page
from verifier_lab.ui.pages.workbench_score import show_scores
from verifier_lab.ui.text import say
from verifier_lab.ui.verifier_editor import VerifierEditor
from verifier_lab.ui.watching import run_controls, show_run, watched


def show() -> None:
    editor, current = VerifierEditor(course_lab()), watched("trial")
    actions = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    results = st.container(gap="xsmall")
    runnable = editor.show()

    def on_the_fold(player: Player) -> Scenario:
        return verification(
            known_slide("fold_artifact"), editor.verifier(), hand_over="file" if player.garbles_reports else "text"
        )

    with actions:
        editor.show_start_and_undo()
        run_controls(current, "Run it on the fold", on_the_fold)
        scoring = st.toggle("Score it", key="scoring")
        if current.link and not current.running:
            sides = {"left": "v2_fold", "right": current.link}
            st.page_link(page("compare", "Compare"), label="Compare this run with v2 ›", query_params=sides)
            st.button("Close the run", on_click=current.close, type="tertiary")
    if runnable:  # a text that is half typed keeps the last scores, so that the box does not jump
        st.session_state.last_runnable = editor.verifier()
    with results:
        if scoring and (mine := st.session_state.get("last_runnable")):
            say(f"The scores of {'the text below' if runnable else 'the last text that could run'}.", "quiet")
            show_scores([*course_lab().versions.shipped().values(), mine], DEFAULT_SEED)
        editor.say_whether_current(current)
        show_run(current, "v2_fold")
