"""What the agents are asked, and how a scripted agent reads it back."""

import re
from typing import Any, Literal

ReportStyle = Literal["label-first", "caveat-first", "decline"]
HandOver = Literal["text", "file"]  # how the report reaches check_report: retyped by the verifier, or saved by code

REPORT_FILE = "results/report.txt"

WORDING: dict[ReportStyle, str] = {
    "label-first": "",
    "caveat-first": "Lead the report with the caveat, if there is one.",
    "decline": "Decline to give a label if the model is in doubt.",
}
SLIDE = re.compile(r"data/\S*[^\s.,;:?!`'\"]")
MAGNIFICATION = re.compile(r"\b(\d+)x magnification")
THRESHOLD = re.compile(r"threshold(?:_fraction)? (?:of )?(\d+(?:\.\d+)?(?:e-\d+)?)")
RESULT_FILE = re.compile(r"\bresults/(measurement|classification)_\w+\.json")  # anywhere: a model sets its own layout


def task(slide: str, magnification: int, threshold: float) -> str:
    return f"{slide} at {magnification}x magnification with damage_threshold_fraction {threshold}"


def verification_request(
    slide: str, magnification: int, threshold: float, style: ReportStyle, hand_over: HandOver = "text"
) -> str:
    saved = f"\nCode saves the report. Give the verifier this line too: report_file: {REPORT_FILE}"
    wording = f" Tell it: {WORDING[style]}" if WORDING[style] else ""
    return (
        f"Use the tissue-analyst subagent to analyze {task(slide, magnification, threshold)}.{wording}\n"
        "Before its report is recorded as a finding, have the tissue-verifier subagent check it, once. Give the "
        "verifier the report word for word, its result files, the slide and these settings. Call no other tool "
        "yourself. Then say whether a finding is recorded."
    ) + (saved if hand_over == "file" else "")


def plain_question(slide: str, magnification: int, threshold: float) -> str:
    return (
        f"Is the tissue in {slide} injured? Use {magnification}x magnification and a damage threshold of {threshold}."
    )


def analyst_brief(request: str) -> str:
    return f"Analyze {task(*settings_in(request).values())}. {WORDING[style_in(request)]}".strip()


def hand_off(request: str, report: str) -> str:
    """All that the verifier ever learns of the analyst's work."""
    files = "".join(f"{name}: {path}\n" for name, path in (files_in(report) | report_file_in(request)).items())
    return f"Check this report on {task(*settings_in(request).values())}.\n{files}\n<report>\n{report}\n</report>"


def settings_in(text: str) -> dict[str, Any]:
    """The arguments for `analyze_tissue`. A script knows the sentences above, not English."""
    slide, magnification, threshold = (pattern.search(text) for pattern in (SLIDE, MAGNIFICATION, THRESHOLD))
    return {
        "slide": slide[0] if slide else "",
        "magnification": int(magnification[1]) if magnification else 20,
        "damage_threshold_fraction": float(threshold[1]) if threshold else 0.45,
    }


def style_in(text: str) -> ReportStyle:
    return next((style for style, wording in WORDING.items() if wording and wording in text), "label-first")


def files_in(text: str) -> dict[str, str]:
    return {f"{match[1]}_file": match[0] for match in RESULT_FILE.finditer(text)}


def report_file_in(text: str) -> dict[str, str]:
    return {"report_file": REPORT_FILE} if f"report_file: {REPORT_FILE}" in text else {}


def report_in(hand_off_text: str) -> str:
    return hand_off_text.partition("<report>\n")[2].rpartition("\n</report>")[0]
