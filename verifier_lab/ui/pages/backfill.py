"""The second lesson: where should the check live?"""

import streamlit as st

from verifier_lab.backfill import QUESTIONS, choose_placement
from verifier_lab.backfill.grid import ContextSize, context_growth
from verifier_lab.backfill.runbook import HEADINGS, MIN_WORDS, runbook_complete, runbook_examples
from verifier_lab.ui import links
from verifier_lab.ui.charts import context_lines, show_chart
from verifier_lab.ui.editor import live_text
from verifier_lab.ui.pages import backfill_grid, backfill_run
from verifier_lab.ui.text import say

TABS = {
    "run": "Predict, then run",
    "grid": "Every placement, every fault",
    "context": "What it costs the supervisor",
    "limit": "The gate's limit",
    "chooser": "Your own subtask",
}


def show() -> None:
    notes = st.empty()
    name, tab = links.tabs(TABS, "run", key="backfill_tab")
    views = {"run": backfill_run.show, "grid": backfill_grid.show, "context": _context, "limit": _limit}
    with tab:
        views.get(name, _chooser)()
    links.show_notes(notes)


@st.cache_resource(show_spinner="Running every placement with 1 to 8 workers…")
def _growth() -> list[ContextSize]:
    return context_growth()


def _context() -> None:
    say("Everything a supervisor reads stays in its context. The steeper the line, the sooner that fills up.", "lead")
    show_chart(context_lines(_growth()))
    say(
        "Measured from the messages of scripted runs under `empty_result`. The scripts set how long a report is, "
        "so compare the slopes, not the sizes. This is not a measurement of a model.",
        "quiet",
    )


def _limit() -> None:
    say("Is this runbook, a page of operating instructions, accurate? No assertion can say.", "lead")
    say(f"This gate asserts what it can: the headings {', '.join(HEADINGS)}, and {MIN_WORDS} words or more.", "lead")
    for column, example in zip(st.columns(2), runbook_examples(), strict=True):
        with column:
            text = live_text(f"The {example.name} runbook", example.text, example.name, rows=11)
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
    if not any(given.values()):
        return
    answers = {name: word == "Yes" for name, word in given.items()}
    choice = choose_placement(**answers)
    with answer.container(border=True):
        st.subheader(choice.advice, anchor=False)
        say(choice.reason, "lead")
        arguments = ", ".join(f"{name}={value}" for name, value in answers.items())
        say(f"`verifier_lab.backfill.choose_placement({arguments})`", "quiet")
