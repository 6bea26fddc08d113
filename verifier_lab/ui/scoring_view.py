"""Scoring a lab's verifiers: the controls, the progress, the totals and each case."""

from functools import partial

import streamlit as st

from verifier_lab.agents.recording import replay
from verifier_lab.classroom.workspace import ScoreInBackground
from verifier_lab.errors import LabError
from verifier_lab.labs import Lab
from verifier_lab.models.choice import PlayerChoice
from verifier_lab.scoring import ScoreJob
from verifier_lab.scoring.job import DEFAULT_CASES, MAX_JOBS, MAX_REPEATS, scoring_player
from verifier_lab.ui import links
from verifier_lab.ui.board import open_lanes
from verifier_lab.ui.player_menu import model_settings, player_menu, settled_choice
from verifier_lab.ui.score_grid import show_grid
from verifier_lab.ui.series_view import show_cases, show_totals
from verifier_lab.ui.text import as_label, say
from verifier_lab.ui.visitor import workspace

REFRESH_S = 1.0
MAX_KINDS_DRAWN = 8


def show_model_scores(lab: Lab) -> None:
    say("Let a real model play each verifier, so that its instructions count. The analyst stays scripted.", "lead")
    if workspace().is_visitor:
        say("Models are off in a classroom. The Measured tab shows what real models did.", "warning")
    else:
        Scoring(lab, models_only=True).show()


class Scoring:
    def __init__(self, lab: Lab, *, models_only: bool = False) -> None:
        self.lab, self._models_only, self._key = lab, models_only, f"scored_{lab.name}"
        self._verifiers = lab.versions.shipped() if workspace().is_visitor else workspace().verifiers(lab)[0]

    def show(self) -> None:
        choice, going = workspace().player_choice(), workspace().score_in_background(self.lab)
        running = going is not None and not going.done
        with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
            self._choose_job(self._who(choice))
            if self._models_only:
                label = as_label(f"Model: {choice.name[:18] or 'none yet'}")
                with st.popover(label, key="scored_model"), st.container(gap="xsmall", width=560):
                    model_settings(choice, choose_parts=False)
            else:
                player_menu()
            st.button("Score them", type="primary", on_click=self._start, disabled=running)
            if going and running and not workspace().is_visitor:
                st.button("Stop", on_click=going.job.stop)
        if problem := st.session_state.pop("score_problem", None):
            say(problem, "error")
        if going and running:
            st.fragment(_show_progress, run_every=REFRESH_S)(going)
            return
        if going and going.error:
            say(f"The last job broke off. {going.error}", "error")
        if st.session_state[self._key] and (choice.name or self._who(choice) != "model"):
            self._show_results(self._job(choice))

    def _who(self, choice: PlayerChoice) -> str | None:
        return "model" if self._models_only else choice.who

    def _choose_job(self, who: str | None) -> None:
        first = list(self.lab.versions.shipped_files)[:2]
        if not links.pills("verifiers", "Verifiers", list(self._verifiers), first, self._key):
            say("Choose a verifier.", "quiet", width="content")
        count = len(self.lab.cases())
        numbers = {"cases": ("Cases", min(DEFAULT_CASES, count), count)}
        numbers |= {"repeats": ("Repeats", 1, MAX_REPEATS), "jobs": ("At once", 1, MAX_JOBS)}
        for name, (label, default, most) in numbers.items() if who != "scripted" else ():
            key = links.restore(name, default, partial(links.whole_number, 1, most), key=f"{self._key}_{name}")
            links.publish(name, links.control(st.number_input, label, 1, most, key=key, width=100), default, key=key)

    def _job(self, choice: PlayerChoice) -> ScoreJob:
        """The job that the controls describe. Making it reads what is kept, and contacts no model."""
        verifiers = [each for name, each in self._verifiers.items() if name in st.session_state[self._key]]
        if (who := self._who(choice)) == "scripted":
            return ScoreJob(verifiers, lab=self.lab)
        player = scoring_player(choice.cast() if who == "model" else workspace().claude(), self.lab, verifiers[0])
        numbers = {name: st.session_state.get(f"{self._key}_{name}", 1) for name in ("cases", "repeats", "jobs")}
        return ScoreJob(verifiers, player, lab=self.lab, **numbers)

    def _start(self) -> None:
        try:
            workspace().start_score(self._job(settled_choice()))
        except LabError as error:
            st.session_state.score_problem = str(error)

    def _show_results(self, job: ScoreJob) -> None:
        if budget := getattr(job.player, "budget_usd", 0) * (job.size - job.done):
            say(f"Claude Code will use your own login. These runs can cost up to ${budget:.0f} in all.", "warning")
        if not (series := job.series()):
            kept = " Each is kept, so none is asked for twice." * bool(job.player)
            say(f"Press Score them to make {job.size} attempts.{kept}", "quiet")
            return
        if job.done < job.size:
            say(f"{job.done} of {job.size} attempts are made. Press Score them for the rest.", "warning")
        if job.repeats > 1 and series[0].casting and not series[0].casting.settings.get("temperature"):
            say("At temperature 0, repeats mostly give the same reply.", "warning")
        show_totals(series)
        kinds = self.lab.kinds()
        if len(kinds) <= MAX_KINDS_DRAWN and (row := show_grid(job.rows(), kinds, self.lab.wording.kind_titles)):
            each = next(each for each in series if each.verifier == row.checker)
            open_lanes(replay(job.trace_of(each, next(a for a in each.attempts if a.case == row.example))))
        show_cases(series, kinds, lambda each, attempt: replay(job.trace_of(each, attempt)))


def _show_progress(going: ScoreInBackground) -> None:
    if going.done:
        st.rerun()
    st.progress(going.job.done / going.job.size, going.job.progress())
    if series := going.job.series():
        show_totals(series)
