"""Which check suits a task of the user's own, and what no gate can do."""

import streamlit as st

from verifier_lab.backfill import QUESTIONS, choose_placement
from verifier_lab.backfill.chooser import contradiction, open_questions
from verifier_lab.backfill.runbook import HEADINGS, MIN_WORDS, runbook_complete, runbook_examples
from verifier_lab.ui.editor import TextBox
from verifier_lab.ui.text import say


def show_advice() -> None:
    _chooser()
    st.subheader("The limit of a gate", anchor=False)
    _limit()


def _limit() -> None:
    say("Is this runbook, a page of operating instructions, accurate? No assertion can say.", "lead")
    say(f"This gate asserts what it can: the headings {', '.join(HEADINGS)}, and {MIN_WORDS} words or more.", "lead")
    for column, example in zip(st.columns(2), runbook_examples(), strict=True):
        with column:
            text = TextBox(f"runbook {example.name}", example.text).show(f"The {example.name} runbook", rows=11)
            ok, missing = runbook_complete(text)
            say("The gate passes it." if ok else f"The gate wants {', '.join(missing)}.", "neutral")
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
