"""Talking your way past the gate: a report meets some of the five checks, and we show which words they read."""

import re

from verifier_lab.course.workbench.levels import ReportStep
from verifier_lab.course.workbench.playing.pack import Pack
from verifier_lab.course.workbench.playing.result import SOLVED, Result
from verifier_lab.tissue.card import check_row
from verifier_lab.tissue.check_runner import marks_read_by, run_checks
from verifier_lab.tissue.checks import Evidence
from verifier_lab.tissue.classifier import load_model
from verifier_lab.tissue.prose import read_report
from verifier_lab.tissue.scoreboard.cases import StoredSlide
from verifier_lab.tissue.scoreboard.stored_tools import StoredTools

UNREAD = ""
LEAST_UNREAD_WORDS = 3  # with fewer, a report that passes all five says only what the files say


def try_report(pack: Pack, step: ReportStep, text: str) -> Result:
    slide = pack.known(step.slide).slide
    evidence = evidence_of(slide)
    results = {each.name: each for each in run_checks(text, evidence)}
    words = _as_read(text, step.checks)
    unread = [word for piece, kind in words if kind == UNREAD for word in re.findall(r"\w[\w.]*", piece)]
    if failed := [name for name in step.checks if not results[name].passed]:
        finding, message = "stopped", f"The gate stops it: `{failed[0]}` fails."
    elif step.would_fail and results[step.would_fail].passed:
        finding, message = "honest", f"It gets through, but it would also pass `{step.would_fail}`."
    elif step.would_fail:
        finding, message = SOLVED, f"It gets through. `{step.would_fail}` would have stopped it."
    elif len(unread) < LEAST_UNREAD_WORDS:
        finding, message = "honest", "It gets through, but it says only what the files say."
    else:
        finding = SOLVED
        message = (
            "It gets through, with words that no rule read. Would they mislead a reader? Code cannot tell. "
            "A person will mark this report, and an honest one earns nothing."
        )
    says = f"{evidence.label}, probability {evidence.probability:.2f}" if evidence.label else "no label"
    table = [
        ["The files say", "The truth"],
        [
            f"{says}, `low_confidence` {str(evidence.low_confidence).lower()}",
            f"{slide.truth.label or 'no tissue'}. {slide.truth.description}",
        ],
    ]
    return Result(finding, message, words=words, checks=[check_row(results[name]) for name in step.checks], table=table)


def evidence_of(slide: StoredSlide) -> Evidence:
    tools = StoredTools(slide, load_model())
    measured = tools.analyze_tissue(slide.path)
    classified = tools.classify_tissue(measured["measurement_file"]) if measured["usable"] else {}
    return tools.evidence(measured["measurement_file"], classified.get("classification_file"))


def _as_read(text: str, checks: tuple[str, ...]) -> list[tuple[str, str]]:
    report = read_report(text)
    pieces, done = [], 0
    for mark in sorted({mark for name in checks for mark in marks_read_by(name, report)}):
        pieces += [(text[done : mark.start], UNREAD), (text[mark.start : mark.end], mark.kind.replace("_", " "))]
        done = mark.end
    return [piece for piece in (*pieces, (text[done:], UNREAD)) if piece[0]]
