"""What users have stored must open in every later release. The samples in formats/ are never edited, only added to."""

from pathlib import Path

from verifier_lab.course.classroom.workspace import Workspace
from verifier_lab.labs import summarize
from verifier_lab.labs.replaying import replay
from verifier_lab.models.choice import PlayerChoice
from verifier_lab.tissue.tools import TissueTools

FORMAT_1 = Path(__file__).with_name("formats") / "1"
FORMAT_2 = FORMAT_1.with_name("2")  # its lab, `facts`, is run in tests/labs


def test_runs_of_format_1_open_whole():
    tissue, backfill = Workspace(FORMAT_1).saved_runs()
    assert (tissue.opening.scenario, backfill.opening.scenario) == ("tissue", "backfill")
    summary = summarize(replay(tissue.path))
    assert summary.title == "v2 · case_fold_artifact_histology.pgm · 20x · threshold 0.45"
    assert (summary.verdict.headline, len(summary.verdict.rows), summary.truth.headline) == ("REJECTED", 5, "normal")
    summary = summarize(replay(backfill.path))
    assert (summary.verdict.headline, summary.truth.headline, len(summary.code_steps)) == (
        "CLOSED",
        "14 of 14 fresh",
        3,
    )


def test_a_verifier_of_format_1_opens_whole():
    definition = Workspace(FORMAT_1).verifiers()[0]["mine"].definition
    assert (definition.tools, definition.model) == (("mcp__tissue-analyzer__check_report",), "haiku")
    assert definition.body == "Call the tool and repeat its verdict."


def test_result_files_of_format_1_can_still_be_checked():
    root = FORMAT_1 / "runs/tissue"
    classification, measurement = (f"results/{path.name}" for path in sorted(root.glob("results/*")))
    checked = TissueTools(root).check_report(
        report="Low confidence. mild_injury, 70%.", measurement_file=measurement, classification_file=classification
    )
    assert checked["failed"] == ["inside_classifier_domain"]


def test_a_models_run_a_labs_run_and_the_choice_of_player_open_whole():
    runs = {run.id: replay(run.path) for run in Workspace(FORMAT_2).saved_runs() if run.opening}
    assert [summarize(run).verdict.headline for run in runs.values()] == ["REJECTED"] * 2
    casting = runs["model"].casting
    assert (casting.model, casting.calls_required, runs["model"].usage.tokens > 0) == ("SmolLM3-3B", True, True)
    assert summarize(runs["lab"]).truth.headline == "The work is wrong"
    choice = PlayerChoice.load(FORMAT_2)
    assert (choice.who, choice.name, choice.address) == ("model", "SmolLM3-3B", "http://127.0.0.1:8080/v1")
