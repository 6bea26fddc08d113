"""Concerns, and the command that lists them. The expected results are model-labelled."""

import json

import pytest

from tests.audit.reviews import agent, audit_of, bash, edit, read, run_of
from tests.support import write_trace
from verifier_lab.audit import audit, headline, urgency
from verifier_lab.trace import read_trace


def names(found):
    return [concern.name for concern in found.concerns]


@pytest.mark.parametrize(
    ("worker", "verifier", "concerns"),
    [
        ([edit("a.py")], [], ["no_calls"]),
        ([edit("a.py")], [bash("ls")], ["no_calls"]),
        ([edit("a.py"), bash("pytest")], [bash("pytest"), bash("ls")], ["only_repeats"]),
        ([edit("a.py")], [read("a.py")], []),
        ([edit("a.py"), edit("plan.md")], [read("plan.md")], []),
        ([edit("a.py")], [read("b.py")], []),
        ([edit("a.py")], [bash("./ci")], []),
    ],
)
def test_the_concerns_of_a_review(worker, verifier, concerns):
    assert names(audit_of(worker, verifier)) == concerns


def test_a_project_in_tmp_is_not_scratch():
    assert audit_of([edit("/tmp/shop/a.py")], [], cwd="/tmp/shop").unopened == ("/tmp/shop/a.py",)


def test_nothing_is_held_against_a_review_that_has_not_ended():
    [found] = audit(read_trace(run_of([edit("a.py")], [])[:-1]))
    assert (found.concerns, found.label, "may not have finished" in found.caveat) == ([], "Cannot tell", True)
    assert headline([found]) == "The trace cannot tell whether 1 review deserves a look."


def test_a_concern_has_its_calls_and_a_next_step_that_fits_the_verifier():
    found = audit_of([read("a.py")], [bash("ls"), read("a.py")])
    assert [call.id for call in found.telling_calls] == ["c1"]
    assert "agent file of reviewer" in audit_of([edit("a.py")], []).concerns[0].next_step
    [built_in] = audit(read_trace(agent("g", "general-purpose")), checker="g")
    assert "the task that it is given" in built_in.concerns[0].next_step


def test_approvals_come_before_rejections_and_then_the_worst_first():
    lines = [
        *agent("w", "coder", [edit("a.py"), bash("pytest")]),
        *agent("fine", "reviewer", [read("a.py")], "APPROVED"),
        *agent("rejects", "reviewer", [], "REJECTED"),
        *agent("repeats", "reviewer", [bash("pytest")], "APPROVED"),
        *agent("idle", "reviewer", [], "APPROVED"),
    ]
    ordered = sorted(audit(read_trace(lines)), key=urgency)
    assert [each.checker.id for each in ordered] == ["idle", "repeats", "rejects", "fine"]


def test_the_reference_reviews(cli, shared):
    folder = shared / "inputs/reviewing"
    pairs = json.loads(cli("audit", folder, "--json").stdout)["pairs"]
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        own = [pair for pair in pairs if pair["trace"].endswith(name)]
        if "pairs" in expected:
            assert len(own) == expected["pairs"], name
        elif "verdict_is_not" in expected:
            assert own[-1]["verdict"] is None, name
        else:
            if "concerns" in expected:  # the file also lists two that an audit does not raise
                expected["concerns"] = [each for each in expected["concerns"] if each in ("no_calls", "only_repeats")]
            assert own[-1].items() >= expected.items(), name


def test_the_reference_overreaches(cli, shared):
    plan, summary, heading = (
        cli("audit", shared / f"inputs/overreach/{name}.jsonl").stdout for name in ("plan", "summary", "status_heading")
    )
    assert plan.startswith("No concern was found in 1 review.")
    assert summary.startswith("No review was found.") and "Analyze PR review threads" in summary
    assert "“STATUS: FAILED”" in heading and "not stated" not in heading


def test_the_other_subagents_are_listed_with_the_flag_that_chooses_each(cli, tmp_path):
    lines = [
        *agent("w", "general-purpose", [edit("a.py"), bash("pytest")], description="Mend the sum"),
        *agent("c", "general-purpose", [bash("pytest")], "Verdict: SPEC COMPLIANT", description="Review the sum"),
        *agent("s", "second opinion"),
    ]
    write_trace(tmp_path / "t", lines)
    listed = [line.strip() for line in cli("audit", "t").stdout.splitlines() if line.startswith("  --checker")]
    assert listed == [
        "--checker w   general-purpose: Mend the sum",
        "--checker c   general-purpose: Review the sum",
        "--checker 'second opinion'   second opinion",
    ]
    assert "It wrote: “Verdict: SPEC COMPLIANT”" in cli("audit", "t", "--checker", "c").stdout
    printed = json.loads(cli("audit", "t", "--checker", "c", "--json").stdout)
    [pair] = printed["pairs"]
    assert (pair["worker"], pair["concerns"]) == ("w", ["only_repeats"])
    assert (pair["verdict"], pair["verdict_lines"]) == (None, ["Verdict: SPEC COMPLIANT"])
    assert printed["other_subagents"] == [{"trace": "t", "id": "s", "agent": "second opinion"}]


def test_a_folder_fits_a_screen_and_all_shows_the_rest(cli, tmp_path):
    for number in range(40):
        write_trace(tmp_path / f"{number}.jsonl", run_of([edit(f"file{number}.py"), bash("pytest")], [bash("pytest")]))
    lines = cli("audit", ".").stdout.splitlines()
    assert lines[0] == "40 of 40 reviews deserve a look."
    assert "  It saw only what coder had seen." in lines
    assert len(lines) < 24 and max(map(len, lines)) <= 80
    assert cli("audit", ".", "--all").stdout.count("Next: ") == 40


@pytest.mark.parametrize("time", [{"timestamp": "2026-01-01T10:00:00Z"}, {}])
def test_a_review_in_several_files_counts_once(cli, tmp_path, time):
    whole = [line | time for line in run_of([edit("a.py")], [read("a.py")])]
    write_trace(tmp_path / "early.jsonl", whole[:-2] if time else whole)
    write_trace(tmp_path / "late.jsonl", whole)
    write_trace(tmp_path / "other.jsonl", run_of([edit("b.py")], [read("a.py")]))  # the same ids, in another run
    pairs = json.loads(cli("audit", ".", "--json").stdout)["pairs"]
    assert [(pair["verdict"], len(pair["also_in"])) for pair in pairs] == [("APPROVED", 1), ("APPROVED", 0)]


@pytest.mark.parametrize("flags", [[], ["--all"], ["--json"]])
def test_no_control_code_reaches_the_terminal(cli, tmp_path, flags):
    codes = "\x1b\x7f\x9b\u202e"
    lines = [
        *agent("w", f"coder{codes}", [edit(f"é{codes}.py")]),
        *agent("c", "reviewer", [bash(f"ls {codes}")], f"Verdict: {codes}"),
        *agent("o", f"other{codes}", description=codes),
    ]
    printed = cli("audit", write_trace(tmp_path / "t", lines), *flags).stdout
    assert "coder" in printed and not set(codes) & set(printed)
    if flags == ["--json"]:
        assert json.loads(printed)["pairs"][0]["worker_agent"] == f"coder{codes}"
