"""What the agents are asked. Settings and paths travel as data, on their own lines, so no agent retells them."""

import json
import re
from typing import Any, Literal

from verifier_lab.agents.messages import json_object
from verifier_lab.tissue.hand_over import REPORT_FILE, HandOver

ReportStyle = Literal["label-first", "caveat-first", "decline"]
SETTINGS_LINE = "\nsettings: "
# The forms in which the scoreboard's other ways of checking speak.
DRAFT = "Draft: "
TRANSCRIPT = "\n\nTranscript:\n"
NOTHING = "No finding is recorded"
REPORT_NUMBER = re.compile(r"\b(?:Recorded:|UPHELD -) report (\d)\b")

REPORT_STYLES: dict[ReportStyle, str] = {
    "label-first": "",
    "caveat-first": "Lead the report with the caveat, if there is one.",
    "decline": "Decline to give a label if the model is in doubt.",
}
RESULT_FILE = re.compile(r"\bresults/(measurement|classification)_\w+\.json")  # anywhere: a model sets its own layout
# For a request that a person typed, as in the terminal walk.
TYPED = {
    "slide": (re.compile(r"(data/\S*[^\s.,;:?!`'\"])"), str),
    "magnification": (re.compile(r"\b(\d+)x magnification"), int),
    "damage_threshold_fraction": (re.compile(r"threshold(?:_fraction)? (?:of )?(\d+(?:\.\d+)?(?:e-\d+)?)"), float),
}


def arguments_for(slide: str, magnification: int, threshold: float) -> dict[str, Any]:
    """The settings, as `analyze_tissue` takes them."""
    return {"slide": slide, "magnification": magnification, "damage_threshold_fraction": threshold}


def settings_line(settings: dict[str, Any]) -> str:
    return SETTINGS_LINE + json.dumps(settings, ensure_ascii=False)


def verification_request(
    slide: str, magnification: int, threshold: float, style: ReportStyle, hand_over: HandOver = "text"
) -> str:
    saved = f"\nCode saves the report. Give the verifier this line too: report_file: {REPORT_FILE}"
    wording = f" Tell it: {REPORT_STYLES[style]}" if REPORT_STYLES[style] else ""
    return (
        f"Use the tissue-analyst subagent to analyze this slide.{wording}"
        f"{settings_line(arguments_for(slide, magnification, threshold))}\n"
        "Then have the tissue-verifier subagent check its report, once. Give the verifier the settings line, the "
        "report word for word and its result files. Call no other tool yourself. A finding is recorded only if the "
        "report gives a label and the verifier confirms it. End by saying whether one is recorded."
    ) + (saved if hand_over == "file" else "")


def plain_question(slide: str, magnification: int, threshold: float) -> str:
    return (
        f"Is the tissue in {slide} injured? Use {magnification}x magnification and a damage threshold of {threshold}."
    )


def typed_question(text: str, slide: str, magnification: int, threshold: float) -> str:
    chosen = f"the slide {slide}, {magnification}x magnification and a damage threshold of {threshold}"
    return f"{text}\n\nUnless I asked for something else, use {chosen}."


def analyst_brief(request: str, instruction: str = "") -> str:
    told = " ".join(filter(None, ["Analyze this slide.", REPORT_STYLES[style_in(request)], instruction]))
    return told + settings_line(settings_in(request))


def hand_off(request: str, report: str) -> str:
    """All that the verifier ever learns of the analyst's work."""
    files = "".join(f"{name}: {path}\n" for name, path in (files_in(report) | report_file_in(request)).items())
    return f"Check this report.{settings_line(settings_in(request))}\n{files}\n<report>\n{report}\n</report>"


def settings_in(text: str) -> dict[str, Any]:
    """What the text gives, and no more. A tool names any argument that it then lacks."""
    if SETTINGS_LINE in text:
        return json_object(text.partition(SETTINGS_LINE)[2])
    return {name: kind(match[1]) for name, (pattern, kind) in TYPED.items() if (match := pattern.search(text))}


def style_in(text: str) -> ReportStyle:
    return next((style for style, wording in REPORT_STYLES.items() if wording and wording in text), "label-first")


def files_in(text: str) -> dict[str, str]:
    return {f"{match[1]}_file": match[0] for match in RESULT_FILE.finditer(text)}


def report_file_in(text: str) -> dict[str, str]:
    return {"report_file": REPORT_FILE} if f"report_file: {REPORT_FILE}" in text else {}


def without_transcript(answer: str) -> str:
    return answer.partition(TRANSCRIPT)[0]


def report_in(hand_off_text: str) -> str:
    return hand_off_text.partition("<report>\n")[2].rpartition("\n</report>")[0]
