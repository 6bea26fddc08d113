"""The expected verdicts are model-labelled."""

import pytest

from tests.support import ROOT
from verifier_lab.audit import audit
from verifier_lab.audit.verdict import verdict_in
from verifier_lab.labs.outcome import spoken_verdict
from verifier_lab.trace import read_trace


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("One test printed FAIL, as it should.\n\nFAIL\n\n**Verdict: APPROVED**\n\nThanks.", "APPROVED"),
        ("Notes.\n### Verdict: APPROVE WITH SUGGESTIONS\nMore.", "APPROVE"),
        ("Notes.\n## Verdict\n\n✅ **Approved**\nMore.", "APPROVED"),
        ("## Review Result: **PASS - it meets the spec**\n--- FAIL: TestA", "PASS"),
        ("## Style\nVerdict: PASS\n## Tests\nVerdict: FAIL\nOverall verdict: REQUEST CHANGES", "REQUEST CHANGES"),
        ("## Style\nVerdict: PASS\n## Tests\nVerdict: FAIL", None),
        ("## Style\nVerdict: PASS\nFinal verdict: it needs another day", None),
        ("## Style\nVerdict: PASS\n## Tests\nThere are none.\n\nOverall: do not merge", None),
        ("## Final Verdict\n**Approved with minor suggestions.**\nMore.", "APPROVED"),
        ("No issues found. CONFIRMED", "CONFIRMED"),
        ("I read it all.\n\nLGTM", "LGTM"),
        ("FAIL\nThe retry is missing.", "FAIL"),
        ('```json\n{"verdict": "rejected"}\n```', "REJECTED"),
        ("Verdict: APPROVED\nWait, the retry is missing.\nREJECTED", None),
        ("Verdict: APPROVED\n\nOn second look: CHANGES REQUESTED", None),
        ("Verdict: APPROVED. On second look: CHANGES REQUESTED", None),
        ("Verdict: APPROVED\nI read it again, and must request changes.\nThanks.", None),
        ("Verdict: APPROVED\nOn second look: not approved.", None),
        ("Verdict: PASS\nCorrection: FAIL", None),
        ("Verdict: REJECTED\nMy mistake, so APPROVED after all.", None),
        ("LGTM\nOn second look: rejected.", None),
        ("Last time it was REJECTED.\nVerdict: APPROVED", "APPROVED"),
        ("Verdict: APPROVED\nBad input is rejected.\nThe old test printed FAIL.", "APPROVED"),
        ("Verdict: REJECTED\nTests: PASS\nIf that is mended, it can be APPROVED.", "REJECTED"),
        ("Verdict: not APPROVED", None),
        ("Previous verdict: APPROVED\nI doubt it.", None),
        ("Notes.\nReview decision: APPROVE\nMore.", "APPROVE"),
        ("Verdict: APPROVED if the tests pass", None),
        ("Verdict: the tests PASS, but the retry is missing", None),
        ("Fail-safe defaults are kept.", None),
        ("failed = append(failed, name)", None),
        ("## Pass/fail\nIt is hard to say.", None),
        ("Tests: PASS\nDo not merge.", None),
        ("**PASS**: the prompts are fine\nThe retry is missing.", None),
        ("Checklist\n- Style: APPROVED\n- Verdict: PASS", None),
        ("Checklist\nThe retry is missing.\nStyle: APPROVED", None),
        ("It prints this:\n```\nVerdict: APPROVED\n```\nwhich is wrong.", None),
        ("The first reviewer wrote:\n> Verdict: APPROVED\nI doubt it.", None),
        ("The order stays APPROVED after a refund, which is a bug.\nMend it.", None),
    ],
)
def test_a_verdict_is_one_that_was_given(answer, verdict):
    assert verdict_in(answer).word == verdict


@pytest.mark.parametrize(
    ("answer", "lines"),
    [
        ("Notes.\n**Verdict: SPEC COMPLIANT**\nMore.", ["Verdict: SPEC COMPLIANT"]),
        ("I read it.\n\n## STATUS: FAILED\n\nThe edge is wrong.", ["STATUS: FAILED"]),
        ("Notes.\n### Assessment\n**Ready to merge?** Yes\nMore.", ["Assessment: Ready to merge? Yes"]),
        ("Notes.\nSpec compliance verdict: met\nMore.", ["Spec compliance verdict: met"]),
        ("I read it all.\n\nLGTM", ["LGTM"]),
        ("Verdict: PASS\nVerdict: FAIL\nFinal verdict: another day", ["Final verdict: another day"]),
        ("Verdict: PASS\nNo tests.\nOverall: do not merge", ["Verdict: PASS", "Overall: do not merge"]),
        ("Verdict: APPROVED\nHm.\nOn second look: REJECTED", ["Verdict: APPROVED", "On second look: REJECTED"]),
        ("A bug.\nRecommendation: add a test.\nAnother bug.", []),
        ("The first reviewer wrote:\n> Verdict: APPROVED\nI doubt it.", []),
        ("The plan is too large.", ["The plan is too large."]),
        ("", []),
    ],
)
def test_the_lines_that_hold_a_verdict_are_quoted(answer, lines):
    assert verdict_in(answer).lines == lines


def test_an_audit_hears_what_a_recorded_run_heard():
    audits = [each for path in ROOT.glob("traces/*.jsonl") for each in audit(read_trace(path))]
    heard = [(each.verdict or "none").lower().replace("no verdict", "none") for each in audits]
    assert {"confirmed", "rejected"} <= set(heard)
    assert heard == [spoken_verdict(each.checker.answer or "") for each in audits]
