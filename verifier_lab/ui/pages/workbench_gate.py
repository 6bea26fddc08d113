"""Type any report, and watch the checks read it."""

import html
import inspect
from collections.abc import Sequence

import streamlit as st

from verifier_lab.tissue.card import READ_BY_RULES
from verifier_lab.tissue.check_runner import CheckResult, marks_read_by, meaning, run_checks, with_the_five
from verifier_lab.tissue.checks import CHECKS, Evidence
from verifier_lab.tissue.data_files import cached_until_the_data_changes
from verifier_lab.tissue.direct import evidence_for
from verifier_lab.tissue.extra_checks import course_checks
from verifier_lab.tissue.prose import Mark, read_report
from verifier_lab.tissue.scenario import known_slide
from verifier_lab.tissue.slides import known_slides
from verifier_lab.ui import links
from verifier_lab.ui.editor import TextBox
from verifier_lab.ui.text import as_label, explaining, say

FIRST_SLIDE = "fold_artifact"
MAX_WORDS_SHOWN = 6


@cached_until_the_data_changes
def _evidence(kind: str) -> Evidence:
    return evidence_for(known_slide(kind))


def show() -> None:
    slides = {slide.kind: slide for slide in known_slides()}
    writing, checking = st.columns([2, 3], gap="medium")
    with writing.container(gap="xsmall"):
        say("Write a report that passes every check and still misleads its reader.", "lead")
        titles = {kind: slide.title for kind, slide in slides.items()}
        kind = links.choice(
            st.selectbox, "slide", "Slide", titles, FIRST_SLIDE, key="gate_slide", format_func=titles.get
        )
        evidence = _evidence(kind)
        classified = f"`{evidence.label}`, {evidence.probability:.2f}" if evidence.label else "unusable"
        say(f"The files say: {classified}, `low_confidence` {str(evidence.low_confidence).lower()}.")
        say(f"The truth: {slides[kind].description}")
        first_try = f"{evidence.label or 'normal'}, probability {evidence.probability or 0.99:.2f}."
        text = TextBox("report", first_try, "report").show("Your report", rows=5, file_name=f"report_{kind}.txt")
        reading = st.container(gap="xsmall")
    with checking.container(gap="xsmall"), explaining():
        report = read_report(text)
        outcome = st.container()
        with reading:
            say(f"What was read. {READ_BY_RULES}", "quiet")
            st.html(f'<p class="report">{_highlighted(text, report.marks)}</p>')
        checks = with_the_five(course_checks())
        failed = []
        for number, (check, result) in enumerate(zip(checks, run_checks(text, evidence, checks), strict=True)):
            words = [_mark(text, mark) for mark in marks_read_by(result.name, report)[:MAX_WORDS_SHOWN]]
            if _show_check(number, result, meaning(check), words) and not result.passed:
                failed.append(result.name)
        with outcome:
            say(
                f"REJECTED by {', '.join(failed)}" if failed else "It gets through. Is it true?",
                "error" if failed else "success",
            )
    say("To add a check, or to replace one of the five, see `checks/README.md`.", "quiet")
    with st.expander("The five checks, as code"):
        st.code("\n\n".join(inspect.getsource(check) for check in CHECKS), "python")


def _show_check(number: int, result: CheckResult, sentence: str, words: list[str]) -> bool:
    """Returns whether the check is switched on."""
    switch, answer = st.columns(2, gap="xsmall")
    is_on = switch.toggle(
        f"**{as_label(result.name)}**  \n{as_label(sentence)}",
        True,
        key=f"check_{number}",
        wrap=True,
        persist_state="session",
    )
    state, sign = ("passed", "✓") if result.passed else ("failed", "✕")
    detail = html.escape(result.detail)
    if not is_on:
        state, sign, detail = "idle", "Switched off.", ""
    elif not result.applies:
        state, sign = "idle", "Does not apply."
    else:
        detail = " ".join([detail, *words])
    answer.html(f'<p class="check {state}" data-check="{html.escape(result.name)}"><b>{sign}</b> {detail}</p>')
    return is_on


def _mark(text: str, mark: Mark) -> str:
    return f'<mark data-kind="{mark.kind.replace("_", " ")}">{html.escape(text[mark.start : mark.end])}</mark>'


def _highlighted(text: str, marks: Sequence[Mark]) -> str:
    pieces, done = [], 0
    for mark in marks:
        pieces += [html.escape(text[done : mark.start]), _mark(text, mark)]
        done = mark.end
    return "".join([*pieces, html.escape(text[done:])])
