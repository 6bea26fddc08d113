"""A verifier that brings its own checks, and the slips that its file can have."""

import json

import pytest

from tests.support import fold_scenario, parse_verifier
from verifier_lab.agents.runs import Run
from verifier_lab.course.classroom.workspace import Limits, Workspace
from verifier_lab.errors import BadInput
from verifier_lab.labs.finding import course_lab
from verifier_lab.labs.keeping import install_verifier
from verifier_lab.tissue.outcome import read_outcome
from verifier_lab.tissue.verifiers import load_verifier

V2, TOOLS = load_verifier("v2").text, "tools: mcp__tissue-analyzer__check_report\n"


@pytest.fixture
def with_checks(tmp_path):
    (tmp_path / "check.py").write_text("def all_white(report, evidence):\n    return evidence.pixels.min() == 1\n")
    (tmp_path / "verifier.md").write_text(V2.replace(TOOLS, f"{TOOLS}checks: check.py\n"))
    return tmp_path / "verifier.md"


def test_its_checks_see_the_pixels_in_a_scripted_and_a_live_run(run_through_claude, with_checks):
    scenario = fold_scenario(with_checks, slide="faint_fold")
    for recording in (Run(scenario, save=False).finish(), run_through_claude(scenario)):
        outcome = read_outcome(recording.trace)
        assert (outcome.failed_checks, len(outcome.checks), outcome.problem) == (("all_white",), 6, "")


def test_installing_it_brings_its_checks_and_leaves_v2_alone(course, home, with_checks):
    install_verifier(course_lab().versions, load_verifier(with_checks))
    verdicts = [
        read_outcome(Run(fold_scenario(name, slide="faint_fold"), save=False).finish().trace).verdict
        for name in (None, "v2")
    ]
    assert verdicts == ["rejected", "confirmed"]
    assert (
        load_verifier(install_verifier(course_lab().versions, load_verifier("v1"))).checks
        == home / "verifiers/check.py"
    )


def test_a_visitor_cannot_name_the_hosts_python(tmp_path, with_checks):
    for name in ("check.py", "../../check.py", str(tmp_path / "check.py")):
        with pytest.raises(BadInput, match="beside it"):
            Workspace(tmp_path / "visitor", Limits()).save_verifier(
                "mine", V2.replace(TOOLS, f"{TOOLS}checks: {name}\n")
            )


def test_score_compares_it_with_v2_and_saves_the_slides_that_it_got_wrong(cli, tmp_path, drawn_slides):
    (tmp_path / "mine.md").write_text(V2.replace(TOOLS, f"{TOOLS}checks: mine.py\n"))
    (tmp_path / "mine.py").write_text("def band(r, e):\n    return not r.labels or e.statistics['dark_band'] <= 0.14\n")
    said = cli("score", "mine.md", "--mistakes", "out").stdout
    [own] = [row for row in json.loads(cli("score", "mine.md", "--json").stdout)["totals"] if row["checker"] == "mine"]
    assert f"mine missed {own['wrong_recorded']} of 129 wrong, and rejected {own['right_rejected']} of 79" in said
    assert "Against v2, mine fixes 30 misses" in said
    assert "Wrong work that nothing stopped: Faint fold 6." in said
    assert "Right work rejected by confidence_disclosed_first: Tear 38." in said
    assert len(list(tmp_path.glob("out/mine/*.png"))) == own["wrong_recorded"] + own["right_rejected"] == 46


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("tools:", "Tools:", "`Tools:` is not read"),
        ("tools:", "allowed-tools:", "`allowed-tools:` is not read"),
        (TOOLS, TOOLS * 2, "several `tools:` lines"),
        ("Do not redo", "First call analyze_tissue. Do not redo", "call `analyze_tissue`, which is not on"),
        ("Do not redo", "Never call analyze_tissue. Do not redo", None),
        (TOOLS, "tools: *\n", None),
    ],
)
def test_a_slip_is_named(old, new, said):
    slips = course_lab().versions.warnings(parse_verifier("mine", V2.replace(old, new), "mine.md").definition)
    assert said in slips[0] if said else slips == []


@pytest.mark.parametrize("command", ["run", "prepare", "score", "doctor"])
def test_every_command_names_it(command, cli, course, tmp_path):
    (course / ".claude/agents/tissue-verifier.md").write_text(V2.replace(TOOLS, TOOLS * 2))
    arguments = {"score": ["installed"], "doctor": []}.get(command, ["data/case_fold_artifact_histology.pgm"])
    result = cli(command, *arguments, environment={"VERIFIER_LAB_COURSE": str(course), "TMPDIR": str(tmp_path)})
    assert "several `tools:` lines" in " ".join((result.stdout + result.stderr).split())
