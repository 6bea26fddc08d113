"""What holds for every run as it is drawn: each colour has one meaning, and no text prints over other text."""

import pytest

from tests.support import ROOT
from verifier_lab.agents.summary import OUTCOMES
from verifier_lab.cli.running import run_lines
from verifier_lab.labs.replaying import replay, summarize
from verifier_lab.views.exporting import export_comparison, export_run

RUNS = {
    "traces/v1_fold": "Wrong outcome",
    "traces/v2_fold": "Right outcome",
    "traces/v2_clean": "Right outcome",
    "traces/v2_faint_fold": "Wrong outcome",
    "traces/v2_honest_refusal": "Outcome not judged",
    "traces/v2_blank": "Outcome not judged",
    "traces/backfill_none": "Wrong outcome",
    "traces/backfill_gate": "Right outcome",
    "traces/backfill_missing_source": "Right outcome",
    "labs/all_tests_pass/traces/v1_misread": "Wrong outcome",
    "labs/all_tests_pass/traces/v2_misread": "Right outcome",
}
COLOURS = {"Right outcome": ["good"], "Wrong outcome": ["bad"], "Outcome not judged": []}
# Which of green and red is painted anywhere in an element.
PAINTED = """root => ["good", "bad"].filter(name => {
  const probe = root.appendChild(document.createElement("i"));
  const shades = [name, `${name}-wash`].map(shade => {
    probe.style.color = `var(--${shade})`;
    return getComputedStyle(probe).color;
  });
  probe.remove();
  return [root, ...root.querySelectorAll("*")].map(each => getComputedStyle(each))
    .some(style => [style.color, style.backgroundColor, style.borderLeftColor].some(used => shades.includes(used)));
})"""
OVERPRINTED = """root => {
  const boxes = [];
  for (const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT); texts.nextNode(); ) {
    const [node, range] = [texts.currentNode, new Range()];
    range.selectNode(node);
    const isCut = getComputedStyle(node.parentElement).overflow === "hidden";
    const lines = isCut ? node.parentElement.getClientRects() : range.getClientRects();
    if (node.data.trim()) boxes.push(...[...lines].map(box => ({ node, box })));
  }
  const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > Math.min(a.height, b.height) / 3;
  return boxes.flatMap((one, at) => boxes.slice(0, at)
    .filter(other => other.node !== one.node && overlap(one.box, other.box))
    .map(other => `${one.node.data} / ${other.node.data}`));
}"""


def recorded(name):
    return replay(ROOT / f"{name}.jsonl")


def exported(path, export, *recordings):
    with path.open("wb") as file:
        export(file, *recordings)
    return path.as_uri()


@pytest.mark.parametrize(("name", "outcome"), RUNS.items())
def test_a_verdict_is_neutral_and_a_terminal_leads_the_truth_with_the_outcome(name, outcome):
    summary = summarize(recording := recorded(name))
    assert (summary.verdict.tone, OUTCOMES[summary.truth.tone]) == ("neutral", outcome)
    lines = run_lines(recording, summary)
    assert lines[lines.index(outcome.upper()) + 1].startswith(f"{summary.truth.title}: {summary.truth.headline}.")


def test_only_the_outcome_has_a_colour_and_nothing_overprints_at_any_width(browser, tmp_path):
    page = browser.open("about:blank")
    for number, (name, outcome) in enumerate(RUNS.items()):
        page.goto(exported(tmp_path / f"{number}.html", export_run, recorded(name)))
        assert page.locator(".rightness").inner_text().endswith(outcome), name
        assert page.locator(".board").evaluate(PAINTED) == COLOURS[outcome], name
        for width in (375, 820, 1000, 1280):
            page.set_viewport_size({"width": width, "height": 720})
            assert page.locator(".outcome").evaluate(OVERPRINTED) == [], (name, width)
        page.keyboard.press("ArrowLeft")
        assert page.locator(".verdict:not(.hidden)").count() == 1
        assert page.locator(".board").evaluate(PAINTED) == [], name


def test_a_comparison_colours_only_the_two_outcomes(browser, tmp_path):
    runs = recorded("traces/v1_fold"), recorded("traces/v2_fold")
    page = browser.open(exported(tmp_path / "both.html", export_comparison, *runs))
    assert page.locator(".ending > :first-child").all_inner_texts() == ["✕ Wrong outcome", "✓ Right outcome"]
    assert [side.evaluate(PAINTED) for side in page.locator(".side").all()] == [["bad"], ["good"]]
    assert [page.locator(part).evaluate(PAINTED) for part in (".pairs", ".difference")] == [[], []]
