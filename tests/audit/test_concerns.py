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
        ([edit("a.py")], [], ["no_calls", "unopened", "nothing_run"]),
        ([edit("a.py"), bash("pytest")], [bash("pytest"), bash("ls")], ["only_repeats", "unopened"]),
        ([bash("pytest"), edit("a.py")], [read("a.py")], ["nothing_run"]),
        ([edit("a.py"), bash("black .")], [read("a.py")], ["nothing_run"]),
        ([edit("a.py")], [read("a.py"), bash("cargo build")], []),
        ([edit("a.py")], [read("a.py"), bash("./ci")], []),
        ([edit("a.py")], [read("a.py"), ("mcp__ide__run_tests", {}, "ok")], []),
        ([edit("a.py"), bash("pytest"), edit("notes.md")], [read("a.py"), read("notes.md")], []),
        ([edit("docs/plans/a.md"), edit("a.py"), edit("b.py"), bash("git restore b.py; pytest")], [read("a.py")], []),
        ([edit("a.py"), bash("pytest -k format")], [read("a.py")], []),
        ([edit("a.rs"), bash("cargo test format")], [read("a.rs")], []),
        ([edit("a.py"), bash("ruff format .")], [read("a.py")], ["nothing_run"]),
        ([edit("a.py"), bash("pytest")], [bash('grep -n "" a.py', "1:pay")], []),
        ([edit("a.py"), bash("pytest")], [bash("grep -nA 3 404 a.py", "1:404")], []),
        ([edit("essay.md")], [read("essay.md")], []),
        ([edit("a.py"), edit("try.py"), edit("/tmp/b.py"), bash("rm try.py && pytest")], [read("a.py")], []),
    ],
)
def test_the_concerns_of_a_review(worker, verifier, concerns):
    assert names(audit_of(worker, verifier)) == concerns


def test_a_run_by_the_main_agent_counts():
    assert names(audit_of([edit("a.py")], [read("a.py")], [bash("pytest")])) == []


def test_a_project_in_tmp_is_not_scratch():
    assert audit_of([edit("/tmp/shop/a.py")], [], cwd="/tmp/shop").unopened == ("/tmp/shop/a.py",)


def test_nothing_is_held_against_a_review_that_has_not_ended():
    [found] = audit(read_trace(run_of([edit("a.py")], [])[:-1]))
    assert (found.concerns, found.label, "may not have finished" in found.caveat) == ([], "Cannot tell", True)
    assert headline([found]) == "The trace cannot tell whether 1 review deserves a look."


def test_a_concern_has_its_calls_and_a_next_step_that_fits_the_worker():
    [concern] = audit_of([edit("a.py")], [read("a.py")]).concerns
    assert [call.id for call in concern.calls] == ["w0"]
    assert "gate add --agent coder --" in concern.next_step
    [by_main] = audit(read_trace(run_of([], [read("a.py")], [edit("a.py")])))[0].concerns
    assert "gate" not in by_main.next_step and "agent file of reviewer" in by_main.next_step


def test_approvals_come_before_rejections_and_then_the_worst_first():
    lines = [
        *agent("w", "coder", [edit("a.py"), bash("pytest")]),
        *agent("fine", "reviewer", [read("a.py")], "APPROVED"),
        *agent("rejects", "reviewer", [], "REJECTED"),
        *agent("unopened", "reviewer", [read("b.py")], "APPROVED"),
        *agent("idle", "reviewer", [], "APPROVED"),
    ]
    ordered = sorted(audit(read_trace(lines)), key=urgency)
    assert [each.checker.id for each in ordered] == ["idle", "unopened", "rejects", "fine"]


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
            assert own[-1].items() >= expected.items(), name


def test_a_folder_fits_a_screen_and_all_shows_the_rest(cli, tmp_path):
    for number in range(40):
        write_trace(tmp_path / f"{number}.jsonl", run_of([edit(f"file{number}.py"), bash("pytest")], [read("b.py")]))
    lines = cli("audit", ".").stdout.splitlines()
    assert lines[0] == "40 of 40 reviews deserve a look."
    assert "  It never opened file0.py, which coder changed." in lines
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
    lines = [*agent("w", f"coder{codes}", [edit(f"é{codes}.py")]), *agent("c", "reviewer", [bash(f"ls {codes}")])]
    printed = cli("audit", write_trace(tmp_path / "t", lines), *flags).stdout
    assert "coder" in printed and not set(codes) & set(printed)
    if flags == ["--json"]:
        assert json.loads(printed)["pairs"][0]["worker_agent"] == f"coder{codes}"


@pytest.mark.parametrize("name", ["code-reviewer", "reviewer" * 12])
def test_one_line_cuts_the_path_and_never_the_verdict(cli, tmp_path, name):
    for number in range(2):
        lines = agent("w", "developer", [edit(f"{number}.py"), bash("pytest")])
        lines += agent("c", name, [read(f"{number}.py")], "CHANGES REQUESTED", description="Review the change")
        write_trace(tmp_path / f"a_session_with_a_long_name_{number}.jsonl", lines)
    lines = [line for line in cli("audit", ".").stdout.splitlines() if line.startswith("Saw the work")]
    assert [" · CHANGES REQUESTED" in line and len(line) <= 80 for line in lines] == [True, True]
