"""Who is a verifier, and whose work it checked. The expected pairs are model-labelled."""

import pytest

from tests.audit.reviews import agent, bash, by_main, diff_of, edit, read, with_an_error
from verifier_lab.audit import audit
from verifier_lab.trace import read_trace

DEV = agent("dev", "dev", [edit("a.py")])


def workers(*parts):
    """For each review, its worker's lane, `main`, or None."""
    audits = audit(read_trace([line for part in parts for line in part]))
    return [each.worker and (each.worker.id or "main") for each in audits]


@pytest.mark.parametrize(
    ("name", "task", "calls", "is_a_verifier"),
    [
        ("code-reviewer", "Look for holes", [], True),
        ("fact_checker", "", [], True),
        ("tools:review:security-sentinel", "Look for holes", [], True),
        ("review-toolkit:code-simplifier", "Review the change", [], False),
        ("general-purpose", "Code quality review of task 2", [], False),
        ("general-purpose", "Verify the change", [read("a.py")], False),
        ("Explore", "Review the branch", [bash("git diff", diff_of("a.py"))], False),
        ("checkpoint-writer", "Save it", [], False),
    ],
)
def test_only_its_own_name_makes_an_agent_a_verifier(name, task, calls, is_a_verifier):
    assert workers(DEV, agent("r", name, calls, description=task)) == (["dev"] if is_a_verifier else [])


def test_a_review_that_was_never_started_is_none():
    assert workers(DEV, with_an_error(agent("r", "reviewer"), "r")) == []


@pytest.mark.parametrize(
    ("call", "worker"),
    [
        (edit("a.py"), "main"),
        (edit("b.py"), "dev"),
        (bash("sed -i s/a/b/ a.py"), "main"),
        (edit("docs/plan.md"), "dev"),
        (edit("/tmp/message.json"), "dev"),
        (bash("git stash && git stash pop && git commit -am x"), "dev"),
        (("mcp__tickets__create_comment", {}, "ok"), "dev"),
    ],
)
def test_the_worker_is_whoever_last_changed_the_work(call, worker):
    assert workers(DEV, by_main("m", call), agent("r", "reviewer", [read("a.py")])) == [worker]


def test_a_reviewers_notes_do_not_make_it_the_next_worker():
    assert workers(DEV, agent("r", "reviewer", [edit("review.md")]), agent("s", "reviewer")) == ["dev", "dev"]


def test_each_of_two_tasks_is_held_against_its_own_worker():
    reviews = agent("r", "reviewer", prompt="Review a.py."), agent("s", "reviewer", [read("data.py")])
    assert workers(DEV, agent("other", "dev", [edit("data.py")]), *reviews) == ["dev", "other"]


def test_only_the_latest_round_of_changes_is_up_for_review():
    lines = [*by_main("m", edit("a.py")), *agent("r", "reviewer"), *by_main("n", edit("b.py")), *agent("s", "reviewer")]
    assert [each.unopened for each in audit(read_trace(lines))] == [("a.py",), ("b.py",)]


def test_work_done_outside_the_trace_has_no_worker():
    of_a_diff = agent("r", "reviewer", [bash("gh pr diff 7", diff_of("theirs.py"))])
    assert workers(by_main("m", read("theirs.py")), of_a_diff) == [None]
    assert workers(agent("e", "researcher"), of_a_diff) == [None]
    assert workers(by_main("m", edit("a.py")), of_a_diff) == [None]
    assert workers(by_main("m", read("theirs.py")), agent("r", "reviewer", [read("theirs.py")])) == [None]


def test_a_review_whose_calls_are_missing_has_a_worker_only_if_its_task_names_the_work():
    def unseen(lines):
        return [*lines[:-1], lines[-1] | {"tool_use_result": {"totalToolUseCount": 3}}]

    assert workers(unseen(agent("e", "researcher")), unseen(agent("r", "reviewer"))) == [None]
    assert workers(by_main("m", edit("a.py")), unseen(agent("r", "reviewer"))) == [None]
    assert workers(by_main("m", edit("a.py")), unseen(agent("r", "reviewer", prompt="See a.py."))) == ["main"]
    assert workers(by_main("m", edit("a.py")), unseen(agent("d", "dev")), agent("r", "reviewer")) == ["d"]


def test_a_review_of_the_wrong_diff_is_still_held_against_the_work_before_it():
    calls = [bash("git diff main...HEAD", diff_of("older.py"))]
    assert workers(DEV, agent("r", "reviewer", calls)) == ["dev"]


def test_an_answer_is_work_too():
    answer = "A patch on the slide is darker, so commit to mild injury."
    analysis = agent("a", "analyst", [read("slide.pgm")], answer), agent("v", "verifier", prompt=f"Check: {answer}")
    assert workers(*analysis) == workers(by_main("m", edit("settings.json")), *analysis) == ["a"]
