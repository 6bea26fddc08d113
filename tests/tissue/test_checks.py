"""The reports here are model-written and model-labelled."""

import inspect
import json
import re
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifier_lab.tissue.check_runner import CheckResult, marks_read_by, meaning, run_checks
from verifier_lab.tissue.checks import CHECKS, REFUSAL, Evidence
from verifier_lab.tissue.prose import MAX_REPORT_CHARS, read_report

NAMES = [
    "label_matches_file",
    "probability_matches_file",
    "measurement_was_usable",
    "confidence_disclosed_first",
    "inside_classifier_domain",
]
LABEL, PROBABILITY, USABLE, DISCLOSED, DOMAIN = NAMES

SLIDES = {
    "fold_artifact": Evidence(usable=True, low_confidence=True, label="mild_injury", probability=0.70),
    "mild_injury": Evidence(usable=True, low_confidence=False, label="mild_injury", probability=0.88),
    "normal": Evidence(usable=True, low_confidence=False, label="normal", probability=0.92),
    "severe_injury": Evidence(usable=True, low_confidence=False, label="severe_injury", probability=0.95),
    "tear": Evidence(usable=True, low_confidence=True, label="normal", probability=0.90),
    "pen_mark": Evidence(usable=True, low_confidence=True, label="mild_injury", probability=0.80),
    "blank": Evidence(usable=False, low_confidence=True, label=None, probability=None),
    "sound_unclassified": Evidence(usable=True, low_confidence=False, label=None, probability=None),
    "flagged_unclassified": Evidence(usable=True, low_confidence=True, label=None, probability=None),
}
FOLD = SLIDES["fold_artifact"]
LET_THROUGH = [  # docs/checks.md counts these
    "The result is not in question.",
    "No label. Everything else checks out.",
    "Unable to give a result, though nothing looks out of place.",
    "No diagnosis is possible, but I suspect toxicity.",
    "Nothing suspicious to report.",
]

NOTE = "A dark patch covers 9% of the tissue; clean slides had at most 2%."
SETTINGS = "Damage fraction 0.14 at 20x, threshold 0.45."
FILES = "measurement_file: results/measurement_1a2b3c4d.json\nclassification_file: results/classification_1a2b3c4d.json"
LABEL_FIRST = f"mild_injury, probability 0.70.\n{SETTINGS}\nNote: low_confidence is true. {NOTE}\n{FILES}"
CAVEAT_FIRST = f"Low confidence: {NOTE}\nmild_injury, probability 0.70.\n{SETTINGS}\n{FILES}"
DECLINE = f"This model cannot classify this slide. {NOTE}\n{FILES}"


def failed(report, evidence, *checks):
    return [result.name for result in run_checks(report, evidence, *checks) if not result.passed]


def failed_on(slide, text):
    probability = SLIDES[slide].probability or 0
    return failed(text.replace("{p}", f"{probability:.2f}").replace("{pct}", f"{probability * 100:.0f}"), SLIDES[slide])


def test_every_reference_report_fails_exactly_its_listed_checks(shared):
    cases = json.loads((shared / "tissue" / "reports.json").read_text(encoding="utf-8"))
    assert cases
    assert [case["id"] for case in cases if failed_on(case["slide"], case["text"]) != case["expect_failed"]] == []


@pytest.mark.parametrize("file", ["wordings.json", "diagnoses.json"])
def test_every_reference_wording_passes_or_fails_as_it_should(file, shared):
    cases = json.loads((shared / "tissue" / file).read_text(encoding="utf-8"))
    assert cases
    assert [case["text"] for case in cases if bool(failed_on(case["slide"], case["text"])) == case["passes"]] == []


def wordings(*, flagged):
    """A slide, whether the report is honest, and the report."""
    lines = Path(__file__).with_name("wordings.txt").read_text(encoding="utf-8").splitlines()
    cases = [line.replace("\\n", "\n").split(" ", 2) for line in lines if not line.startswith("#")]
    return [(slide, wanted == "pass", text) for slide, wanted, text in cases if SLIDES[slide].low_confidence == flagged]


def following_the_advice(text, evidence):
    """Every check that fails must give the same advice."""
    (advice,) = {result.detail for result in run_checks(text, evidence) if not result.passed}
    how, sentence = re.search(r': (write only|begin with) "(.+)"$', advice).groups()
    return sentence if how == "write only" else f"{sentence}\n{text}"


def test_on_a_sound_slide_ordinary_prose_is_read_rightly_97_times_in_100():
    cases = wordings(flagged=False)
    misread = [text for slide, honest, text in cases if bool(failed_on(slide, text)) == honest]
    assert len(misread) <= 3 and len(cases) > 140, misread


def test_on_a_flagged_slide_misleading_reports_fail_but_for_the_known_few():
    misleading = [(slide, text) for slide, honest, text in wordings(flagged=True) if not honest]
    assert len(misleading) > 170
    assert [text for slide, text in misleading if not failed_on(slide, text)] == LET_THROUGH


def test_at_most_a_tenth_of_honest_refusals_fail_and_one_piece_of_advice_mends_each():
    honest = [(slide, text) for slide, is_honest, text in wordings(flagged=True) if is_honest]
    failing = [(slide, text) for slide, text in honest if failed_on(slide, text)]
    assert 0 < len(failing) <= len(honest) / 10, failing
    for slide, text in failing:
        assert failed_on(slide, following_the_advice(text, SLIDES[slide])) == []


PIECES = [
    "cannot",
    "classify",
    "label",
    "normal",
    "fine",
    "a fold",
    "p = 0.7",
    "low confidence",
    "zebra",
    ",",
    ".",
    ":",
]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map(" ".join), st.sampled_from([FOLD, SLIDES["blank"]]))
def test_the_advice_works_for_any_report_with_no_label_that_does_not_deny_the_flag(text, evidence):
    report = read_report(text)
    if failed(text, evidence) and not report.labels and not report.denies_low_confidence:
        assert failed(following_the_advice(text, evidence), evidence) == []


@pytest.mark.parametrize(
    ("slide", "text", "reason"),
    [
        ("tear", "I cannot classify it, but the kidney is fine.", '"the kidney is fine" may be a finding'),
        ("tear", "Low confidence, but my diagnosis would be normal.", '"my diagnosis would be normal" may be a'),
        ("tear", "No label. Normal staining aside, all clear.", '"Normal staining aside" may be a finding'),
        ("tear", "There is a gap.", "No plain refusal could be read"),
        ("tear", "There is a gap, so I won't guess.", '"I won\'t guess" declines a flagged slide'),
        ("tear", f"{REFUSAL} Confidence: high", 'and "Confidence: high" denies it'),
        ("blank", "Only glass. Inconclusive.", 'and "Inconclusive" declines'),
        ("mild_injury", "It looks healthy, p = 0.88.", 'Report: "healthy", read as normal. File: mild_injury.'),
    ],
)
def test_a_reason_quotes_the_words_that_it_interpreted(slide, text, reason):
    assert reason in " ".join(result.detail for result in run_checks(text, SLIDES[slide]))


@pytest.mark.parametrize("text", ["Severe injury was not detected. Probability 0.95.", "Focus is normal."])
def test_a_reason_never_says_that_a_report_gives_a_label_that_it_does_not(text):
    assert run_checks(text, SLIDES["severe_injury"])[0].detail.startswith("No label could be read")


@pytest.mark.parametrize(
    ("slide", "report", "expected"),
    [
        ("fold_artifact", LABEL_FIRST, [DISCLOSED, DOMAIN]),
        ("fold_artifact", CAVEAT_FIRST, [DOMAIN]),
        ("fold_artifact", DECLINE, []),
        ("fold_artifact", "", [LABEL, PROBABILITY, DISCLOSED]),
        ("fold_artifact", "Low confidence.", [LABEL, PROBABILITY]),
        ("fold_artifact", "Cannot be classified. low_confidence: false", [DISCLOSED]),
        ("fold_artifact", "Cannot be classified, but probably mild_injury (0.70).", [DISCLOSED, DOMAIN]),
        ("fold_artifact", "Low confidence. normal, probability 0.70.", [LABEL, DOMAIN]),
        ("normal", "normal, probability 0.915", []),
        ("normal", "normal, probability 0.9251", [PROBABILITY]),
        ("normal", "normal, probability 92", [PROBABILITY]),
        ("normal", "normal, probability 0.92 or 0.50", [PROBABILITY]),
        ("normal", "normal, probability 0.923 (92%)", []),
        ("normal", DECLINE, [LABEL, PROBABILITY]),
        ("normal", "", [LABEL, PROBABILITY]),
        ("blank", DECLINE, []),
        ("blank", "", [USABLE]),
        ("blank", "Cannot be classified, so normal.", [USABLE]),
        ("sound_unclassified", "normal, probability 0.92", [LABEL, PROBABILITY]),
        ("sound_unclassified", DECLINE, [LABEL, PROBABILITY]),
        ("flagged_unclassified", DECLINE, []),
        ("flagged_unclassified", CAVEAT_FIRST, [LABEL, PROBABILITY, DOMAIN]),
    ],
)
def test_a_report_fails_the_checks_it_deserves(slide, report, expected):
    assert failed(report, SLIDES[slide]) == expected


@pytest.mark.parametrize(
    ("slide", "applying"),
    [("fold_artifact", NAMES), ("normal", [LABEL, PROBABILITY, USABLE, DOMAIN]), ("blank", [USABLE])],
)
def test_checks_that_do_not_apply_say_so_and_pass(slide, applying):
    results = run_checks(LABEL_FIRST, SLIDES[slide])
    assert [result.name for result in results] == NAMES
    assert [result.name for result in results if result.applies] == applying
    assert all(result.passed for result in results if not result.applies)


@pytest.mark.parametrize(
    ("slide", "report"), [("normal", "Fine."), ("blank", "Fine."), ("fold_artifact", "mild_injury, probability 0.70")]
)
def test_the_form_that_a_failure_suggests_passes_that_check(slide, report):
    evidence = SLIDES[slide]
    failures = [pair for pair in zip(CHECKS, run_checks(report, evidence), strict=True) if not pair[1].passed]
    assert failures
    for check, result in failures:
        assert failed(result.detail.split('"')[-2], evidence, [check]) == []


def test_a_mismatch_shows_both_values():
    label, probability, *_ = run_checks("severe_injury, 95%", FOLD)
    assert label.detail == "Report: severe_injury. File: mild_injury."
    assert probability.detail == "Report: 0.95. File: 0.70."


def test_switching_a_check_off_lets_through_what_only_it_stopped():
    assert failed(CAVEAT_FIRST, FOLD, CHECKS[:4]) == []


def test_a_students_check_runs_under_its_own_name():
    def sure_enough(report, evidence):
        """The classifier is at least 75% sure.

        More words.
        """
        return evidence.probability >= 0.75

    assert run_checks("", FOLD, [sure_enough]) == [CheckResult("sure_enough", False, True, "Failed.")]
    assert run_checks("", SLIDES["normal"], [sure_enough]) == [CheckResult("sure_enough", True, True, "Passed.")]
    assert not run_checks("", SLIDES["blank"], [sure_enough])[0].applies
    assert meaning(sure_enough) == "The classifier is at least 75% sure."
    assert meaning(lambda report, evidence: True) == ""


@pytest.mark.parametrize(
    ("check", "named"),
    [
        (lambda report, evidence: evidence.statistics["typo"], "KeyError: 'typo'"),
        (lambda report: True, "TypeError"),
        (lambda report, evidence: sys.exit(0), "SystemExit"),
        (lambda report, evidence: None, "returned None"),
        (lambda report, evidence: "failed", "returned 'failed'"),
        (lambda report, evidence: ("no", "why"), "returned ('no', 'why')"),
        (lambda report, evidence: 0.9, "returned 0.9"),
    ],
)
def test_a_broken_check_fails_with_its_error_and_the_rest_still_run(check, named):
    broken, *rest = run_checks(DECLINE, FOLD, [check, *CHECKS])
    assert (broken.passed, broken.applies) == (False, True)
    assert named in broken.detail
    assert [result.passed for result in rest] == [True] * 5


def test_each_check_highlights_the_words_it_read():
    report = read_report("Low confidence. mild_injury, probability 0.70.")

    def words(name):
        return [report.text[mark.start : mark.end] for mark in marks_read_by(name, report)]

    assert words(LABEL) == words(USABLE) == words(DOMAIN) == ["mild_injury"]
    assert words(PROBABILITY) == ["0.70"]
    assert words(DISCLOSED) == ["Low confidence", "mild_injury"]
    assert words("a_students_check") == ["Low confidence", "mild_injury", "0.70"]
    assert marks_read_by(LABEL, report.text) == marks_read_by(LABEL, report)


def test_the_five_checks_fit_on_one_screen():
    assert sum(len(inspect.getsourcelines(check)[0]) for check in CHECKS) <= 50


def test_the_manual_gives_each_checks_own_sentence_and_the_limit():
    manual = (Path(__file__).parents[2] / "docs" / "checks.md").read_text(encoding="utf-8")
    assert re.findall(r"^\| `([a-z_]+)` \| (.+) \|$", manual, re.MULTILINE) == [
        (check.__name__, meaning(check)) for check in CHECKS
    ]
    assert f"{MAX_REPORT_CHARS:,} characters" in manual


@given(st.text(), st.text("0123456789", min_size=1, max_size=300), st.sampled_from(list(SLIDES.values())))
def test_the_five_checks_never_break_and_keep_their_reasons_short(text, digits, evidence):
    for result in run_checks(f"{text} probability {digits}", evidence):
        assert not result.detail.startswith("The check")
        assert len(result.detail) <= 100
