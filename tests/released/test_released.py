"""A program written against a release keeps working. `2.json` is what the last one offered. Never edit it."""

import importlib
import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browsing import App, button, verdict
from tests.released.surface import FOLD, command_lines, printed_fields
from tests.scoreboard import score
from tests.stored_courses import make_older
from tests.support import ROOT, bare_environment
from verifier_lab.scoring import totals
from verifier_lab.views.lesson import course_lesson

RELEASED = json.loads(Path(__file__).with_name("2.json").read_text())
[REFEREE] = totals(score(seed=3, checkers=["referee"]))
SHOWN = {
    "stream_parse": "agent_lanes",
    "verifier_lab.agents.claude_code": "ClaudeCode find_claude",
    "verifier_lab.agents.loop": "AgentLoop",
    "verifier_lab.agents.runs": "Run",
    "verifier_lab.agents.scenario": "Scenario StopHook",
    "verifier_lab.audit": "audit",
    "verifier_lab.backfill": "Retry backfill_complete choose_placement",
    "verifier_lab.backfill.grid": "context_by_placement",
    "verifier_lab.errors": "BadInput LabError",
    "verifier_lab.labs": "Lab",
    "verifier_lab.models": "Cast Endpoint Reply",
    "verifier_lab.scoring": "ScoreJob error_by_voters to_dataframe",
    "verifier_lab.tissue.outcome": "read_outcome",
    "verifier_lab.tissue.scenario": "known_slide load_slide verification",
    "verifier_lab.tissue.verifiers": "load_verifier",
    "verifier_lab.trace": "Lane Message ToolCall Trace TraceReader lanes_table printable read_trace read_uploads",
}
LINKS = {
    "/?chapter=4&step=9": "Verifier v2 checks the report against the files",
    "/run?tab=a&slide=blank&magnification=40&threshold=0.3": "Call the tools",
    "/run?tab=b&question=path_b_question": "Path B, this run",
    "/run?tab=c&verifier=v2&report=decline&run=v2_fold&step=6": "check_report",
    "/compare?left=v2_fold&right=v2_caveat_first": "caveat-first",
    "/workbench?tab=score&checkers=vote,referee&seed=3": f"{REFEREE.wrong_recorded} of {REFEREE.wrong_cases}",
    "/workbench?tab=edit&trial=v1_fold": "CONFIRMED",
    "/workbench?checkers=referee&seed=3": f"{REFEREE.wrong_recorded} of {REFEREE.wrong_cases}",
    "/workbench?tab=model&cases=3": "No model is chosen",
    "/workbench?tab=gate&slide=blank": "Open the levels",
    "/workbench?tab=measured": "How each row was made",
    "/compare?left=backfill_none&right=backfill_gate": "placement: gate",
    "/download": course_lesson().chapters[0].title,
    "/labs": "A lab is a folder",
    "/labs?lab=all_tests_pass": "Will v1 agree?",
    "/labs?lab=all_tests_pass&tab=compare&right=all_tests_pass/v2_beyond": "median-beyond",
    "/labs?lab=backfill&case=early_exit&verifier=v2": "the loader stops part way",
    "/labs?lab=backfill&tab=compare&right=backfill/backfill_gate": "placement: gate",
    "/labs?lab=backfill&tab=edit": "Score it",
    "/labs?lab=backfill&tab=score": "Score them",
    "/backfill?tab=run&placement=gate&fault=empty_result&backfill=backfill_gate&step=5": "backfill-worker",
    "/backfill?tab=grid": "Transcript verifier",
    "/backfill?tab=context": "supervisor",
    "/backfill?tab=limit": "runbook",
    "/backfill?tab=chooser": "expensive to undo",
    "/traces?trace=v2_fold&tab=lanes&step=6": "check_report",
    "/traces?trace=v2_fold&tab=problems": "Every line was read",
}


@pytest.mark.parametrize("module", SHOWN)
def test_the_python_names_that_the_manual_shows_are_where_it_shows_them(module):
    """tests/test_docs.py runs the manual's examples, and so holds how they are called."""
    manual = "".join(page.read_text(encoding="utf-8") for page in (*ROOT.glob("docs/*.md"), ROOT / "checks/README.md"))
    assert [name for name in SHOWN[module].split() if not hasattr(importlib.import_module(module), name)] == []
    assert [name for name in SHOWN[module].split() if name not in manual] == []


def test_every_command_has_its_flags_and_their_choices():
    today = command_lines()
    for name, flags in RELEASED["commands"].items():
        assert [flag for flag, choices in flags.items() if not set(choices) <= set(today[name][flag])] == []


@pytest.mark.parametrize("line", RELEASED["json"])
def test_a_command_prints_its_json_fields(line, home, tmp_path):
    today = printed_fields(line, cwd=ROOT, env=bare_environment(home) | {"TMPDIR": str(tmp_path)})
    assert set(RELEASED["json"][line]) <= set(today)


def test_every_link_opens_what_it_named(fresh_app, browser):
    page = browser.open(fresh_app.url)
    for link, text in LINKS.items():
        page.goto(fresh_app.url + link)
        expect(page.get_by_text(text).filter(visible=True).first, link).to_be_visible()
        expect(page.get_by_text("The link's"), link).to_have_count(0)


def test_a_course_folder_of_the_first_release_runs(course, cli, browser, tmp_path):
    make_older(course, 1)
    variables = {"VERIFIER_LAB_COURSE": str(course)}
    assert json.loads(cli("run", FOLD, "--verifier", "v2", "--json", environment=variables).stdout)["failed_checks"]
    assert cli("doctor", environment=variables).returncode == 0
    with App(tmp_path, environment=variables) as old:
        button(page := browser.open(f"{old.url}/run"), "Run both agents").click()
        expect(verdict(page)).to_contain_text("CONFIRMED")
        button(page, "Lab: A fold in the tissue").click()
        expect(page.get_by_text("A lab is a folder")).to_be_visible()
