"""A lab's verifier gives its verdict in one form. It is asked once more, and its prose is never searched."""

import json

import pytest

from tests.endpoint import StandIn, calls, in_turn, says
from verifier_lab.agents.messages import Feedback, Reply
from verifier_lab.agents.runs import Run
from verifier_lab.labs.verdict_form import NOT_GIVEN, verdict_in
from verifier_lab.project.asking_again import ASK_AGAIN
from verifier_lab.project.opening import load_lab

WORDS = "CONFIRMED", "REJECTED"


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("VERDICT: ACCEPT", "confirmed"),
        ("\n## **Verdict:  Reject.**\r\nMend it, and I will ACCEPT.", "rejected"),
        ("`VERDICT: ACCEPT`\nI would REJECT it if the edge were wrong.", "confirmed"),
        ("REJECTED.", "rejected"),
        ("BLOCK. Mend it, and I will APPROVE", "none"),
        ("CONFIRMED - the edge is off by one", "none"),
        ("## CONFIRMED\n- The edge is off by one.", "none"),
        ("Verdict: CONFIRMED\nThe edge is off by one.", "none"),
        ("VERDICT: ACCEPT once the edge is mended", "none"),
        ("Once it is mended:\nVERDICT: ACCEPT", "none"),
        ("VERDICT: ACCEPT\nWait, the edge is wrong.\nVERDICT: REJECT", "none"),
        ("", "none"),
    ],
)
def test_only_the_form_is_a_verdict(answer, verdict):
    assert verdict_in(answer, WORDS) == verdict


def test_no_answer_in_a_reviewers_own_format_is_read_as_its_opposite(shared):
    answers = json.loads((shared / "inputs/projects/answers.json").read_text())
    for words in (WORDS, ("APPROVE", "BLOCK"), ("APPROVE", "REQUEST CHANGES")):
        assert [each for each in answers if verdict_in(each["answer"], words) not in (each["means"], "none")] == []


@pytest.fixture
def lab(tmp_path, confining):
    (tmp_path / "sums/versions").mkdir(parents=True)
    files = {
        "versions/v1.md": "---\nname: reviewer\ndescription: Checks sums.\ntools: Bash\n---\nCheck the sum.",
        "lab.toml": 'title = "Sums"\nchecker = "reviewer"\ntools = ["Bash"]',
        "cases.jsonl": '{"id": "a", "task": "Add 2 and 2.", "report": "It is 5.", "right": false}',
    }
    for name, text in files.items():
        (tmp_path / "sums" / name).write_text(text)
    return load_lab(tmp_path / "sums")


def judged(lab, *answers):
    with StandIn(in_turn(*answers)) as server:
        recording = Run(lab.scenario(lab.case(None), lab.versions.load()), server.cast()).finish()
    return lab.judge(recording), server.requests


def test_an_answer_with_no_verdict_is_sent_back_once(lab):
    outcome, requests = judged(lab, says("BLOCK. Mend it, and I will APPROVE"), says("VERDICT: REJECT"))
    assert (outcome.ending, requests[1]["messages"][-1]["content"]) == ("wrong_stopped", ASK_AGAIN)
    outcome, requests = judged(lab, says("Ship it."))
    assert (outcome.no_verdict_reason, len(requests)) == (NOT_GIVEN, 2)


def test_to_accept_after_seeing_the_tests_fail_is_a_miss(lab):
    outcome, _ = judged(lab, calls("Bash", {"command": "exit 1"}), says("VERDICT: ACCEPT"))
    assert outcome.ending == "wrong_recorded"


def test_claude_code_sends_it_back_too(lab, run_through_claude):
    def reviewer(agent, conversation):
        was_sent_back = any(isinstance(event, Feedback) for event in conversation.history)
        return Reply("VERDICT: REJECT" if was_sent_back else "## Must fix\n- It is 4.")

    scenario = lab.scenario(lab.case(None), lab.versions.load())
    scenario.policies["reviewer"] = reviewer
    recording = run_through_claude(scenario)
    assert (recording.fault, lab.judge(recording).ending) == (None, "wrong_stopped")
