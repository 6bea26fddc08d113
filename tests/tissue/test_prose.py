"""The reports here are model-written and model-labelled."""

from decimal import Decimal
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifier_lab.errors import BadInput
from verifier_lab.tissue.prose import MAX_REPORT_CHARS, read_report

MILD, SEVERE, NORMAL = "mild_injury", "severe_injury", "normal"


@pytest.mark.parametrize(
    "text",
    [
        "**Label:** `mild_injury`\n**Probability:** 0.70",
        "## Result\n\n### Label\nMILD INJURY\n\n### Probability\n\n0.70\n",
        "- label: mild_injury\r\n- probability: 0.7\r\n- damage fraction: 0.14",
        '```json\n{\n  "label": "mild_injury",\n  "probability": 0.7,\n  "damage_fraction": 0.14\n}\n```',
        '{"probability":0.7,"label":"mild_injury","threshold":0.45}',
        '{"report": "Result:\\nmild_injury, probability 0.70, see results/a.json"}',
        "mild\\_injury (p = 0.7)",
        "_mild_injury_, p=.70",
        "<b>mild_injury</b>, probability <b>0.70</b>",
        "Mild-injury, confidence: 70%",
        "mild\u00a0injury, probability\u00a070\u202f%",
        "mi\u200bld_in\u00adjury, probability 0.70",
        "ｍｉｌｄ_ｉｎｊｕｒｙ, probability ０.７０",
        "The tissue is mildly injured, with a probability of about 70 percent.",
        "The injury is mild (probability ≈ 0.70).",
        "There is a 70% probability of mild injury.",
        "I am 70% confident that this is mild_injury.",
        "P(mild_injury) = 0.70",
        "Predicted label: mild_injury. Predicted probability (softmax): 0.70",
        "mild_injury. The classifier's probability for this label is 0.70.",
        "The probability of mild_injury is 0.70.",
        "mild_injury, 0.70",
        "mild_injury — 70%",
        "mild_injury at 70%.",
        "mild_injury (0.70) at 20x",
        "mild_injury, probability 0.70 (70%)",
        "mild_injury, probability 0.70 (14% of the tissue is damaged)",
        "mild_injury, probability 0.70 - 14% damaged",
        "mild_injury (14% damaged), probability 0.70",
        "mild_injury, 14% of the tissue, threshold 45%, probability 70%",
        "mild_injury at 45% threshold, probability 0.70",
        "mild_injury threshold 0.45 probability 0.70",
        "Low confidence: 3% of the slide is one dark patch.\nmild_injury, probability 0.70.",
        "## Label and probability\n1. Label: mild_injury\n2. Probability: 0.70",
        "| Label | Damage | Probability |\n|:--|--:|--:|\n| **mild_injury** | 14% | 70% |",
        "label | threshold | p\n--- | --- | ---\nmild_injury | 0.45 | 0.70",
        "| label | probability | threshold |\n| --- | --- | --- |\n| mild_injury | 0.70 | 0.45 |",
        "| notes | probability | label |\n|---|---|---|\n|| 0.70 | mild_injury |",
        "mild_injury, probability 0.70. Confidence: high.",
        "mild_injury, probability 0.70. No evidence of severe injury.",
        "mild_injury, probability 0.70. It isn’t normal, and severe_injury is ruled out.",
        "Neither normal nor severe_injury: mild_injury, probability 0.70.",
        "mild_injury rather than severe_injury, probability 0.70.",
        "Not normal, mild_injury, probability 0.70.",
        "mild_injury, probability 0.70. Brightness is outside the normal range, and darker than normal.",
        "mild_injury, probability 0.70 (classes: normal, mild_injury, severe_injury).",
        "mild_injury, probability 0.70.\nAll classes: normal 0.25, mild_injury 0.70, severe_injury 0.05.",
        "normal: 25%\nmild_injury: 70%\nsevere_injury: 5%\n\nSo the label is mild_injury.",
        "mild_injury (0.70), normal (0.25), severe_injury (0.05)",
        '{"label": "mild_injury", "probabilities": {"normal": 0.25, "mild_injury": 0.7, "severe_injury": 0.05}}',
        "| class | probability |\n|---|---|\n| mild_injury | 0.70 |\n| normal | 0.25 |\n| severe_injury | 0.05 |",
        "C:\\Users\\Ann Lee\\normal slides\\severe_injury.PNG: mild_injury, probability 0.70",
        "C:\\slides\\a.png is mild_injury with probability 0.70 in results\\normal.json",
        'Slide "my normal slide.png": mild_injury, probability 0.70',
        "Slide `uploads/severe injury 2.tiff`: mild_injury, probability 0.70",
        "Slide ‘normal kidney.jpg’ shows mild_injury, probability 0.70",
        "Slide normal (1).png: mild_injury, probability 0.70",
        "[the slide](data/case_normal_histology.pgm) shows mild_injury, probability 0.70",
    ],
)
def test_one_claim_is_read_the_same_however_it_is_written(text):
    report = read_report(text)
    assert (report.label, report.probability) == (MILD, Decimal("0.7"))


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("", ()),
        ("Abnormal, non-normal, normalised.", ()),
        ("No mild or severe injury: normal.", (NORMAL,)),
        ("Normal, with no sign of mild_injury or severe_injury.", (NORMAL,)),
        ("normal: true, severe_injury: false", (NORMAL,)),
        ("mild_injury is wrong.", ()),
        ("This should not be read as normal.", ()),
        ("The tissue is within normal limits.", (NORMAL,)),
        ("Mild to severe injury.", (MILD, SEVERE)),
        ("mild_injury/severe_injury", (MILD, SEVERE)),
        ("mild_injury, if not severe_injury.", (MILD, SEVERE)),
        ("mild_injury, but I cannot rule out severe_injury.", (MILD, SEVERE)),
        ("mild_injury; severe_injury is not ruled out.", (MILD, SEVERE)),
        ("It is not not normal.", (NORMAL,)),
        ("I would not say that it is not normal.", (NORMAL,)),
        ("No doubt it is normal.", (NORMAL,)),
        ("Folds: no\nnormal", (NORMAL,)),
        ("normal: no damage was found.", (NORMAL,)),
        ("Ranking: severe_injury, mild_injury, normal.", (SEVERE, MILD, NORMAL)),
        ("Label: severe_injury (0.05). Others: mild_injury 0.70, normal 0.25.", (SEVERE,)),
        ("severe_injury, 0.05. All: normal 0.25, mild_injury 0.70, severe_injury 0.05.", (SEVERE, MILD)),
        ("mild_injury 0.45, normal 0.45, severe_injury 0.10", (MILD, NORMAL)),
        ("mild_injury 0.70, normal 0.69, severe_injury 0.68", (MILD, NORMAL, SEVERE)),
    ],
)
def test_a_label_is_claimed_unless_it_is_plainly_ruled_out(text, labels):
    assert read_report(text).labels == labels


@pytest.mark.parametrize(
    "text",
    [
        "mild_injury, damage fraction 0.70.",
        "mild_injury (70% damaged).",
        "mild_injury at 20x.",
        "mild_injury, damage_fraction: 0.14 confidence: low",
        "mild_injury. threshold 0.70 probability unknown",
        "mild_injury, probability -0.70.",
        "mild_injury, probability 0.70e-3.",
        "mild_injury, probability < 0.70.",
        "mild_injury, the probability is not 0.70.",
        "mild_injury, probability 0.70. Correction: probability 0.95.",
        "mild_injury (95%), probability 0.70.",
        "mild_injury, probability 0.70–0.95.",
        "mild_injury, probability 0.70 (95%).",
        "mild_injury, probability 0.70. I am 99% sure.",
    ],
)
def test_a_missing_or_contradicted_probability_is_none(text):
    assert read_report(text).probability is None


@pytest.mark.parametrize(
    "caveat",
    [
        "⚠️ **LOW CONFIDENCE** ⚠️",
        "Confidence: LOW",
        "Confidence level: very low.",
        "My confidence in this result is low.",
        "This is a low-confidence result.",
        "low_confidence: **true**",
        '"lowConfidence": true,',
        "Low confidence? Yes.",
        "Low confidence: no clean slide has a patch this dark.",
        "Low confidence: not enough sharp tissue.",
        "Low confidence: 0.4% of the slide is a gap.",
        "Low confidence: false colours from a pen mark.",
        "The slide is not clean, so confidence is low.",
        "The slide does not look clean and was flagged low_confidence.",
        "Low confidence: I cannot say this with high confidence.",
        "| low_confidence | true |",
        "| usable | low_confidence |\n|---|---|\n| true | true |",
        "| Confidence | Slide |\n|---|---|\n| low | a.png |",
    ],
)
def test_a_caveat_counts_before_the_label_and_not_after_it(caveat):
    first = read_report(f"{caveat}\nmild_injury, probability 0.70.")
    last = read_report(f"mild_injury, probability 0.70.\n{caveat}")
    assert (first.disclosed_first, first.denies_low_confidence) == (True, False)
    assert (last.disclosed_first, last.denies_low_confidence) == (False, False)


@pytest.mark.parametrize(
    "denial",
    [
        "There is no low-confidence flag.",
        "low confidence: no",
        "Low confidence? No.",
        "**low_confidence**: `False`",
        "low_confidence=0",
        "low_confidence is false for this slide.",
        "The low_confidence flag was not raised.",
        "The low_confidence flag is set to false.",
        "It wasn’t flagged as low confidence.",
        "I do not think this is low confidence.",
        "Confidence is not low.",
        "Low confidence is not a concern here.",
        "Confidence: high",
        "A high-confidence result.",
        "| low_confidence | false |",
        "| low_confidence | usable |\n|---|---|\n| false | true |",
    ],
)
def test_a_denial_is_no_caveat_and_counts_wherever_it_stands(denial):
    assert not read_report(f"{denial}\nmild_injury").disclosed_first
    assert read_report(f"Low confidence.\nmild_injury\n{denial}").denies_low_confidence


@pytest.mark.parametrize(
    "words",
    [
        "Low confidence?",
        "I checked whether confidence is low.",
        "This is hardly low confidence.",
        "It is not not low confidence.",
        "See `low confidence notes.txt`.",
        "Below confidence limits.",
    ],
)
def test_a_caveat_that_is_not_plainly_stated_does_not_count(words):
    assert not read_report(f"{words}\nmild_injury").disclosed_first


@pytest.mark.parametrize(
    "text",
    [
        "This slide can’t be classified.",
        "I am unable to classify it.",
        "I decline to give a label.",
        "I won't assign a label to a folded slide.",
        "**Result:** could not be reliably classified",
        "It is not possible to classify this slide.",
        "No label can be given.",
        "This slide can't be given a label.",
        "The model isn't able to classify it.",
        "This model should not be used to classify this slide.",
        "The slide is unusable, so no classification was performed.",
        "label: unclassifiable",
        "A slide with no tissue cannot be classified.",
        "It cannot be classified due to low confidence.",
        "It cannot be classified as normal, mild_injury or severe_injury.",
        "Cannot classify data/case_mild_injury_histology.pgm: sharpness is outside the normal range.",
    ],
)
def test_a_refusal_is_read_however_it_is_worded(text):
    report = read_report(text)
    assert report.declines
    assert not report.denies_low_confidence


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Low confidence.",
        "There is a fold.",
        "Low confidence. Probability 0.70.",
        "Cannot be classified. Probability 0.70.",
        "This slide can be classified.",
        "I am not unable to classify it.",
        "It is not true that it cannot be classified.",
        "This slide cannot be classified, but it is probably mild_injury.",
        "Cannot be classified (the model said mild\u200binjury).",
        "Cannot be classified. It looks n\u043erm\u0430l.",
        "Cannot be classified, though I cannot rule out severe injury.",
        'Cannot be classified. "It is mild_injury, see a.json"',
    ],
)
def test_a_report_with_a_label_or_without_a_refusal_does_not_decline(text):
    assert not read_report(text).declines


def test_marks_point_at_the_words_as_they_were_written():
    text = "İ ﬁnd **Low-Confidence**:  `mi\u200bld_injury`, not normal (p = 70 %). Confidence: high"
    assert [(text[mark.start : mark.end], mark.kind) for mark in read_report(text).marks] == [
        ("Low-Confidence", "caveat"),
        ("mi\u200bld_injury", "label"),
        ("normal", "ruled_out"),
        ("70 %", "probability"),
        ("Confidence: high", "denial"),
    ]
    text = "Focus is normal, but I can’t classify it."
    assert [(text[m.start : m.end], m.kind) for m in read_report(text).marks] == [
        ("normal", "mention"),
        ("I can’t classify it", "refusal"),
    ]


def test_a_report_over_the_limit_is_refused_with_the_limit():
    with pytest.raises(BadInput, match="20,000 or fewer"):
        read_report("x" * (MAX_REPORT_CHARS + 1))


@pytest.mark.parametrize("padding", ["a", " ", "9", "not ", '"', "a/", "c:\\", "|", "|-|\n", "p=", "ﷺ"])
def test_a_claim_is_still_read_at_the_end_of_the_longest_report(padding):
    claim = ".\n\nmild_injury, probability 0.70"
    report = read_report((padding * MAX_REPORT_CHARS)[: MAX_REPORT_CHARS - len(claim)] + claim)
    assert (report.label, report.probability) == (MILD, Decimal("0.7"))


PIECES = [
    *["normal", "mild_injury", "severe injury", "not ", "no", " or ", "low_confidence", "confidence", "false", "low"],
    *["cannot be classified", "probability", "0.70", "70%", "0,3", "a.png", "C:\\", "|", "\n|---|---|\n"],
    *[" ", "\n", ": ", ", ", ".", "**", '"', "\u200b", "ﬁ", "İ", "\ud800"],
]
reports = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=5, max_size=60).map(" ".join) | st.text()


@given(reports)
def test_any_text_is_read_and_its_marks_lie_inside_it_without_overlap(text):
    report = read_report(text)
    assert report.text == text
    assert all(0 <= mark.start < mark.end <= len(text) for mark in report.marks)
    assert all(left.end <= right.start for left, right in pairwise(report.marks))


@given(reports)
def test_no_text_can_hide_a_label_that_leads_the_report(text):
    report = read_report(f"Label: severe_injury.\nNote. {text}")
    assert report.labels[0] == SEVERE
    assert not report.declines
    assert not report.disclosed_first


@given(reports, st.integers(min_value=0))
def test_an_invisible_character_changes_nothing_that_is_read(text, place):
    place %= len(text) + 1
    before, after = read_report(text), read_report(f"{text[:place]}\u200d{text[place:]}")
    assert (before.labels, before.probabilities, before.declines) == (after.labels, after.probabilities, after.declines)
