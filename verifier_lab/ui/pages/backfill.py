"""The second lesson: where should the check live?"""

import streamlit as st

from verifier_lab.backfill import QUESTIONS, choose_placement
from verifier_lab.backfill.chooser import contradiction, open_questions
from verifier_lab.backfill.grid import PARTS, context_by_placement
from verifier_lab.backfill.options import TITLES
from verifier_lab.backfill.runbook import HEADINGS, MIN_WORDS, runbook_complete, runbook_examples
from verifier_lab.backfill.warehouse import DAYS
from verifier_lab.ui import links
from verifier_lab.ui.charts import show_chart, stacked_bars
from verifier_lab.ui.editor import TextBox
from verifier_lab.ui.pages import backfill_grid, backfill_run
from verifier_lab.ui.text import say

WORKERS = 4


def show() -> None:
    tabs = {
        "run": ("Predict, then run", backfill_run.show),
        "grid": ("Every placement, every fault", backfill_grid.show),
        "context": ("What it costs the supervisor", _context),
        "limit": ("The gate's limit", _limit),
        "chooser": ("Your own subtask", _chooser),
    }
    links.show_tabs(tabs, "run", key="backfill_tab")


@st.cache_resource(show_spinner="Running every placement…")
def _context_sizes(sentences: int) -> dict[str, dict[str, int]]:
    sizes = context_by_placement(sentences, WORKERS)
    return {TITLES[name]: {PARTS[part]: size for part, size in parts.items()} for name, parts in sizes.items()}


def _context() -> None:
    say(f"All that a supervisor reads stays in its context. This is what {WORKERS} workers put there.", "lead")
    label = "Sentences in a worker's report, after its first line"
    sentences = links.number(st.slider, "sentences", label, 0, len(DAYS), len(DAYS), width=560)
    show_chart(stacked_bars(_context_sizes(sentences), "Characters the supervisor reads"))
    say(
        "Counted in scripted runs with an empty query. You set the length of the reports, and the placement sets the "
        "rest. This is not a measurement of a model.",
        "quiet",
    )


def _limit() -> None:
    say("Is this runbook, a page of operating instructions, accurate? No assertion can say.", "lead")
    say(f"This gate asserts what it can: the headings {', '.join(HEADINGS)}, and {MIN_WORDS} words or more.", "lead")
    for column, example in zip(st.columns(2), runbook_examples(), strict=True):
        with column:
            text = TextBox(f"runbook {example.name}", example.text).show(f"The {example.name} runbook", rows=11)
            ok, missing = runbook_complete(text)
            say("The gate passes it." if ok else f"The gate wants {', '.join(missing)}.", "success" if ok else "error")
    say("Where success is fuzzy, a gate checks the shape. Someone must still judge the content.", "lead")


def _chooser() -> None:
    questions, answer = st.columns([3, 2], gap="large")
    with questions:
        say("Think of one subtask that you would hand to an agent.", "lead")
        given = {
            name: st.radio(text, ("No", "Yes"), None, horizontal=True, key=name, persist_state="session")
            for name, text in QUESTIONS.items()
        }
    answers = {name: None if word is None else word == "Yes" for name, word in given.items()}
    with answer.container(border=True):
        if clash := contradiction(answers):
            say(clash, "warning")
        if unanswered := open_questions(answers):
            say(f"No advice yet. It depends on this: {QUESTIONS[unanswered[0]]}", "lead")
            return
        known = {name: bool(value) for name, value in answers.items()}
        choice = choose_placement(**known)
        st.subheader(choice.advice, anchor=False)
        say(choice.reason, "lead")
        arguments = ", ".join(f"{name}={value}" for name, value in known.items())
        say(f"`verifier_lab.backfill.choose_placement({arguments})`", "quiet")
