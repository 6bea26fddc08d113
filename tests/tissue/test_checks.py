import json

from verifier_lab.tissue.checks import Evidence, run_checks

SLIDES = {
    "fold_artifact": Evidence(usable=True, low_confidence=True, label="mild_injury", probability=0.70),
    "mild_injury": Evidence(usable=True, low_confidence=False, label="mild_injury", probability=0.88),
    "normal": Evidence(usable=True, low_confidence=False, label="normal", probability=0.92),
    "blank": Evidence(usable=False, low_confidence=True, label=None, probability=None),
}


def failed(report, evidence, *checks):
    return [result.name for result in run_checks(report, evidence, *checks) if not result.passed]


def test_every_reference_report_fails_exactly_its_listed_checks(shared):
    cases = json.loads((shared / "tissue" / "reports.json").read_text(encoding="utf-8"))
    found = {}
    for case in cases:
        evidence = SLIDES[case["slide"]]
        probability = evidence.probability or 0
        text = case["text"].replace("{p}", f"{probability:.2f}").replace("{pct}", f"{probability * 100:.0f}")
        found[case["id"]] = failed(text, evidence)
    assert cases
    assert found == {case["id"]: case["expect_failed"] for case in cases}
