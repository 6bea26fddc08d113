"""Scoring verifiers on the user's own model, where their words count."""

from functools import partial

import streamlit as st

from verifier_lab.agents.recording import replay
from verifier_lab.errors import LabError
from verifier_lab.models.choice import PlayerChoice
from verifier_lab.scoring import DEFAULT_SEED, KINDS, ModelScore
from verifier_lab.scoring.background import ScoreInBackground
from verifier_lab.scoring.cases import CASES_PER_KIND
from verifier_lab.scoring.model_score import DEFAULT_CASES, MAX_JOBS, MAX_REPEATS
from verifier_lab.ui import links
from verifier_lab.ui.player_menu import model_settings, settled_choice
from verifier_lab.ui.series_view import show_cases, show_totals
from verifier_lab.ui.text import as_label, say
from verifier_lab.ui.visitor import workspace

REFRESH_S = 1.0
FIRST_VERIFIERS = ["v1", "v2"]
# Each number's label, default and largest value.
NUMBERS = {
    "cases": ("Cases", DEFAULT_CASES, CASES_PER_KIND * len(KINDS)),
    "repeats": ("Repeats", 1, MAX_REPEATS),
    "jobs": ("At once", 1, MAX_JOBS),
}


def show() -> None:
    say("Let a real model play each verifier, so that its instructions count. The analyst stays scripted.", "lead")
    if workspace().is_visitor:
        say("Models are off in a classroom. The Measured tab shows what real models did.", "warning")
        return
    choice, going = workspace().player_choice(), workspace().score_in_background()
    running = going is not None and not going.done
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        _choose_job()
        label = as_label(f"Model: {choice.name[:18] or 'none yet'}")
        with st.popover(label, key="scored_model"), st.container(gap="xsmall", width=560):
            model_settings(choice, choose_parts=False)
        st.button("Score them", type="primary", on_click=_start, disabled=running)
        if going and running:
            st.button("Stop", on_click=going.job.stop)
    if problem := st.session_state.pop("score_problem", None):
        say(problem, "error")
    if going and running:
        st.fragment(_show_progress, run_every=REFRESH_S)(going)
        return
    if going and going.error:
        say(f"The last job broke off. {going.error}", "error")
    if choice.name and st.session_state.verifier_pills:
        _show_results(_job(choice))


def _choose_job() -> None:
    chosen = links.pills("verifiers", "Verifiers", list(workspace().verifiers()[0]), FIRST_VERIFIERS, "verifier_pills")
    if not chosen:
        say("Choose a verifier.", "quiet", width="content")
    for name, (label, default, most) in NUMBERS.items():
        key = links.restore(name, default, partial(links.whole_number, 1, most))
        links.publish(name, st.number_input(label, 1, most, key=key, width=100), default)


def _job(choice: PlayerChoice) -> ModelScore:
    """The job that the controls describe. Making it reads what is kept, and contacts no server."""
    verifiers = [each for name, each in workspace().verifiers()[0].items() if name in st.session_state.verifier_pills]
    numbers = {name: st.session_state[name] for name in NUMBERS}
    return ModelScore(verifiers, choice.cast("verifier"), seed=DEFAULT_SEED, **numbers)


def _start() -> None:
    try:
        workspace().start_score(_job(settled_choice()))
    except LabError as error:
        st.session_state.score_problem = str(error)


def _show_progress(going: ScoreInBackground) -> None:
    if going.done:
        st.rerun()
    st.progress(going.job.done / going.job.size, going.job.progress())
    if series := going.job.series():
        show_totals(series)


def _show_results(job: ModelScore) -> None:
    if not (series := job.series()):
        say(f"Press Score them to make {job.size} attempts. Each is kept, so none is asked for twice.", "quiet")
        return
    if job.done < job.size:
        say(f"{job.done} of {job.size} attempts are made. Score them asks only for the rest.", "warning")
    if job.repeats > 1 and not series[0].casting.settings.get("temperature"):
        say("At temperature 0, repeats mostly give the same reply.", "warning")
    show_totals(series)
    show_cases(series, lambda each, attempt: replay(job.trace_of(each, attempt)))
