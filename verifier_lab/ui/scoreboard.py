"""The scoreboard of any lab: choose verifiers, make the attempts, and show how they ended."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st
from msgspec import structs
from streamlit.delta_generator import DeltaGenerator

from verifier_lab.agents.player import Scripts
from verifier_lab.board.drawing import data_uri
from verifier_lab.course.classroom.workspace import ScoreInBackground
from verifier_lab.errors import LabError
from verifier_lab.labs import Lab
from verifier_lab.labs.lab import DEFAULT_SEED
from verifier_lab.labs.verifiers import Verifier, unused_name
from verifier_lab.models.choice import PlayerChoice, Who
from verifier_lab.scoring import ScoreJob, Series, to_csv, wording
from verifier_lab.scoring.job import MAX_JOBS, MAX_REPEATS, scoring_player, usual_count
from verifier_lab.ui import links
from verifier_lab.ui.player_menu import budget_setting, cost_note, model_menu, settled_choice
from verifier_lab.ui.score_grid import show_grid
from verifier_lab.ui.series_view import open_case, show_totals, show_two_rows
from verifier_lab.ui.text import as_label, choose_page, explaining, say, table
from verifier_lab.ui.unread_prose import has_own_prose, say_prose_was_unread
from verifier_lab.ui.verifier_menu import say_skipped
from verifier_lab.ui.visitor import is_the_courses, workspace

REFRESH_S = 1.0
MAX_SEED = 10**9
MAX_KINDS_DRAWN = 8
MISTAKES_SHOWN = 4


class Scoreboard:
    def __init__(self, lab: Lab, who: Who) -> None:
        self.lab, self._who = lab, who
        self._key = f"score_{lab.key}_{who}"

    def show(self) -> None:
        self.lab.cases()  # a lab with none says how to make some, and draws no controls
        options, damaged = self._options()
        controls = st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall")
        with controls:
            self._show_controls(list(options))
        say_skipped(damaged)

        def chosen() -> list[Verifier]:
            return [verifier for name, verifier in options.items() if name in st.session_state[self._key]]

        with st.container(gap="xsmall"):
            for verifier in chosen() if self._who != "scripted" else ():
                for warning in self.lab.versions.warnings(verifier.definition):
                    say(f"{verifier.name}: {warning}", "warning")
            reworded = [each.name for each in chosen() if self._who == "scripted" and has_own_prose(self.lab, each)]
            if reworded:
                say_prose_was_unread(", ".join(reworded))
            self.show_score(chosen, controls)
        self._show_key(options)

    def show_score(self, chosen: Callable[[], list[Verifier]], buttons: DeltaGenerator) -> None:
        """A quick score is made at once. Any other waits for a click, and then goes on in the background."""
        going = workspace().score_in_background(self.lab)
        job = None
        with explaining():
            job = self._job(self._without_broken_checks(chosen()), workspace().player_choice())
        if job and job.is_quick:
            with st.spinner("Scoring. If a check reads pixels, drawing the slides takes a minute, once."):
                job.finish()
        elif going and not going.done:
            self._show_running(going, buttons)
            return
        elif job:
            start = partial(self._start, chosen)
            label = as_label(f"Score them{self._cost_note(job)}")
            buttons.button(label, type="primary", on_click=start, args=(job.most_cost_usd,), key=f"{self._key}_start")
            if going and going.error:
                say(f"The last job broke off. {going.error}", "error")
            self._show_what_is_left(job, start)
        if job:
            _show_results(job)

    # The controls, and the job that they describe.

    def _with_who(self, choice: PlayerChoice) -> PlayerChoice:
        return structs.replace(choice, who=self._who)

    def _options(self) -> tuple[dict[str, Verifier], list[str]]:
        """Scripts can also play the lab's other ways of checking, such as a vote."""
        verifiers, damaged = workspace().verifiers(self.lab)
        options = self.lab.score_sheet.stock_verifiers() if self._who == "scripted" else {}
        for verifier in verifiers.values():
            if options.get(verifier.name) != verifier:
                name = unused_name(verifier.name, list(options))
                options[name] = replace(verifier, name=name)
        if not options:  # a lab with no versions has only its installed verifier
            installed = self.lab.versions.load()
            options[installed.name] = installed
        elif not workspace().is_visitor:
            with suppress(LabError):  # the Run page says what is wrong with it
                installed = self.lab.versions.installed()
                options.setdefault(installed.name, installed)  # a copy of a version is there already
        return options, damaged

    def _show_controls(self, names: list[str]) -> None:
        first = [name for name in self.lab.score_sheet.first_scored if name in names] or names[:2]
        links.pills("verifiers", "Verifiers", names, first, self._key, self.lab.score_sheet.verifier_titles)
        if is_the_courses(self.lab):  # only its cases are drawn
            with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall", width=180):
                say("Seed", "quiet", width="content")
                self._number("seed", "Seed", 0, MAX_SEED, DEFAULT_SEED, width=130, label_visibility="collapsed")
        if self._who != "scripted":
            cases = self.lab.cases()
            self._number("cases", "Cases", 1, len(cases), usual_count(cases), width=100)
            self._number("repeats", "Repeats", 1, MAX_REPEATS, 1, width=100)
            self._number("jobs", "At once", 1, MAX_JOBS, 1, width=100)
        if self._who == "model":
            model_menu()
        elif self._who == "claude":
            budget_setting()

    def _number(self, name: str, label: str, least: int, most: int, default: int, **look: object) -> None:
        links.number(st.number_input, name, label, least, most, default, key=f"{self._key}_{name}", **look)

    def _without_broken_checks(self, verifiers: list[Verifier]) -> list[Verifier]:
        """A file of checks that does not load must not take the other rows away."""
        whole = []
        for verifier in verifiers:
            try:
                self.lab.score_sheet.shortcut(verifier)
                whole.append(verifier)
            except LabError as error:
                say(f"{verifier.name} has no score. {error}", "error")
        return whole

    def _job(self, verifiers: Sequence[Verifier], choice: PlayerChoice) -> ScoreJob:
        """Making it reads what is kept, and contacts no model."""
        choice = self._with_who(choice)
        state = st.session_state
        seed = state.get(f"{self._key}_seed", DEFAULT_SEED)
        if choice.who == "scripted" or not verifiers:
            return ScoreJob(verifiers, Scripts(), lab=self.lab, seed=seed)
        player = scoring_player(workspace().player(choice), self.lab, verifiers[0])
        defaults = {"cases": None, "repeats": 1, "jobs": 1}  # the editor has no controls for these
        numbers = {name: state.get(f"{self._key}_{name}", default) for name, default in defaults.items()}
        return ScoreJob(verifiers, player, lab=self.lab, seed=seed, **numbers)

    # A score that takes time, and perhaps money.

    def _cost_note(self, job: ScoreJob) -> str:
        if job.player.budget_usd:
            return f" (costs up to about ${job.most_cost_usd:g})"
        return cost_note(self._with_who(workspace().player_choice()))

    def _start(self, chosen: Callable[[], list[Verifier]], stated_usd: float, *, try_again: bool = False) -> None:
        try:
            job = self._job(chosen(), settled_choice())
            if try_again:
                job.forget(only_without_verdict=True)
            if job.most_cost_usd > stated_usd:  # a control was changed just before the click
                raise LabError("Nothing was started, because the cost has changed. Read it, and press again.")
            workspace().start_score(job)
        except LabError as error:
            st.session_state.score_problem = str(error)

    def _show_running(self, going: ScoreInBackground, buttons: DeltaGenerator) -> None:
        # Stop is beside the first button and not in its place, or a double click would press it.
        buttons.button("Score them", type="primary", disabled=True)
        if not workspace().is_visitor:
            buttons.button("Stop", on_click=going.job.stop)
        st.fragment(_show_progress, run_every=REFRESH_S)(going)

    def _show_what_is_left(self, job: ScoreJob, start: Callable[..., None]) -> None:
        if problem := st.session_state.pop("score_problem", None):
            say(problem, "error")
        if job.most_cost_usd:
            say(f"This uses your own Claude Code login, and costs up to {job.cost_in_words()}.", "warning")
        if not job.done:
            say(f"Press Score them to make {job.size} attempts.", "quiet")
        elif job.done < job.size:
            say(f"{job.done} of {job.size} attempts are made. Press Score them for the rest.", "warning")
        for sentence in job.why_again():
            say(sentence, "warning")
        if job.gate and len(job.verifiers) == 1:
            say("With no model, only the project's tests are scored. Choose a model to play your verifiers.", "quiet")
        attempts = [attempt for each in job.series() if each.verifier in job.verifiers for attempt in each.attempts]
        with_a_verdict = sum(attempt.has_a_verdict for attempt in attempts)
        if job.player.uses_a_model and with_a_verdict < job.done:
            cost = job.player.budget_usd * (job.size - with_a_verdict)
            label = "Try those with no verdict again"
            if cost:
                label += f", for up to about ${cost:.2f}"
            st.button(as_label(label), on_click=partial(start, cost, try_again=True))

    def _show_key(self, options: dict[str, Verifier]) -> None:
        sheet = self.lab.score_sheet
        if sheet.wrong_means:
            say(sheet.wrong_means)
        kinds = sheet.kinds()
        if any(kinds.values()):
            table(["Kind of case", "What it is"], [(sheet.kind_titles.get(kind, kind), kinds[kind]) for kind in kinds])
        notes = {sheet.verifier_titles.get(name, name): sheet.verifier_notes.get(name) for name in options}
        if any(notes.values()):
            table(["Verifier", "What it does"], [(title, note) for title, note in notes.items() if note])


def _show_progress(going: ScoreInBackground) -> None:
    if going.done:
        st.rerun()
    st.progress(going.job.done / going.job.size, going.job.progress())
    if series := going.job.series():
        show_totals(series)


def _show_results(job: ScoreJob) -> None:
    lab = job.lab
    about = job.about()
    every_series = job.series()
    rows = {each.verifier: each.rows() for each in every_series}
    problems = {row.checker: row.problem for own in rows.values() for row in own if row.problem}
    for name, problem in problems.items():
        say(f"{name} has no score. {problem}", "error")
    series = [each for each in every_series if each.verifier not in problems]
    if not series:
        return
    _show_cautions(job, series, about.get("extra_checks"))

    scored = {case.kind for case in job.cases}
    kinds = {kind: text for kind, text in lab.score_sheet.kinds().items() if kind in scored}
    has_totals = job.player.uses_a_model or job.gate or len(kinds) > MAX_KINDS_DRAWN
    if has_totals:
        show_totals(series)
    if len(kinds) <= MAX_KINDS_DRAWN:
        clicked = show_grid([row for each in series for row in rows[each.verifier]], kinds, lab.score_sheet)
        rest = "" if has_totals else wording.uncounted(series)
        say(f"{job.made_by.removesuffix('.')}. Choose a cell to see one of its cases. {rest}", "quiet")
        if clicked:
            own = next(each for each in series if each.verifier == clicked.checker)
            example = next(attempt for attempt in own.attempts if attempt.case == clicked.example)
            open_case(lab, example, partial(job.recording, own, example))

    # The last row is held against the newest of the lab's versions before it.
    *earlier, last = [each for each in series if each.verifier in job.verifiers]  # none that is joined with the gate
    versions = [each for each in earlier if each.verifier in lab.versions.shipped_files]
    baseline = versions[-1] if versions else series[0]
    right = show_two_rows(lab, series, (baseline, last), job.recording, opened=not job.is_quick)
    if job.is_quick and right.verifier not in lab.score_sheet.verifier_notes:  # a user's own
        _show_mistakes(job, right)
    if about["assumptions"]:
        with st.expander("What the scripts assume"):
            table(["About", "Assumption"], about["assumptions"].items())
    text = partial(to_csv, [row for own in rows.values() for row in own])  # made at the click
    if job.player.uses_a_model:
        text = partial(text, made_by=job.made_by)
    st.download_button("Download CSV", text, f"scoreboard-{job.seed}.csv", "text/csv", on_click="ignore")


def _show_cautions(job: ScoreJob, series: Sequence[Series], extra_checks: list[str] | None) -> None:
    if extra_checks:
        say(wording.switched_on(extra_checks), "warning")
    casting = series[-1].casting
    if job.repeats > 1 and casting and casting.settings.get("temperature") == 0:
        say("At temperature 0, repeats mostly give the same reply.", "warning")
    for each in series:
        for sentence in wording.why_no_verdict(each):
            say(sentence, "warning")


def _show_mistakes(job: ScoreJob, series: Series) -> None:
    mistakes = series.mistakes()
    if not mistakes:
        return
    title = job.lab.score_sheet.verifier_titles.get(series.verifier, series.verifier)
    expander = st.expander(as_label(f"The cases that {title} gets wrong"), key="mistakes", on_change="rerun")
    if not expander.open:
        return
    with expander:
        start = choose_page(len(mistakes), MISTAKES_SHOWN, "mistakes_page")
        for column, attempt in zip(st.columns(MISTAKES_SHOWN), mistakes[start:], strict=False):
            with column.container(gap="xxsmall"):
                picture = job.lab.score_sheet.picture(job.lab.case(attempt.case, job.seed))
                if picture:
                    st.html(f'<img src="{data_uri(picture)}" alt="The case" style="width: 100%">')
                say(f"`{attempt.case}` {attempt}")
                truth = job.lab.card(job.recording(series, attempt)).truth
                if truth:
                    say(f"{truth.title}: {truth.headline}", "quiet")
