"""A program written against a release keeps working. `1.json` is what the first one offered. Never edit it."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browsing import App, button, verdict
from tests.released.surface import FOLD, command_lines, describe, find, printed_fields
from tests.support import ROOT, bare_environment
from verifier_lab.scoring import totals
from verifier_lab.tissue.scoreboard import score

RELEASED = json.loads(Path(__file__).with_name("1.json").read_text())
[REFEREE] = totals(score(seed=3, checkers=["referee"]))
LINKS = {
    "/?chapter=4&step=9": "Verifier v2 checks the report against the files",
    "/run?tab=a&slide=blank&magnification=40&threshold=0.3": "Call the tools",
    "/run?tab=b&question=path_b_question": "Path B, this run",
    "/run?tab=c&verifier=v2&report=decline&run=v2_fold&step=6": "check_report",
    "/compare?left=v2_fold&right=v2_caveat_first": "caveat-first",
    "/workbench?tab=score&checkers=vote,referee&seed=3": f"{REFEREE.wrong_recorded} of {REFEREE.cases}",
    "/workbench?tab=edit&trial=v1_fold": "CONFIRMED",
    "/workbench?tab=gate&slide=blank": "Bare glass with no tissue",
    "/workbench?tab=vote&view=referee": "The first analyst slips",
    "/backfill?tab=run&placement=gate&fault=empty_result&backfill=backfill_gate&step=5": "backfill-worker",
    "/backfill?tab=grid": "transcript_verifier",
    "/backfill?tab=context": "supervisor",
    "/backfill?tab=limit": "runbook",
    "/backfill?tab=chooser": "expensive to undo",
    "/traces?trace=v2_fold&tab=lanes&step=6": "check_report",
    "/traces?trace=v2_fold&tab=timeline": "tool calls are shown",
    "/traces?trace=v2_fold&tab=problems": "Every line was read",
}


def assert_takes_the_old_calls(old, new):
    by_position = [name for name, positional, _ in old if positional]
    assert [name for name, positional, _ in new if positional][: len(by_position)] == by_position
    assert {name for name, *_ in old} <= {name for name, *_ in new}
    assert {name for name, _, optional in new if not optional} <= {name for name, _, optional in old if not optional}


@pytest.mark.parametrize("path", RELEASED["python"])
def test_a_python_name_is_there_and_takes_and_has_what_it_did(path):
    old, new = RELEASED["python"][path], describe(find(path))
    assert set(old) <= set(new)
    assert_takes_the_old_calls(old.get("takes", []), new.get("takes", []))
    for name, takes in old.get("has", {}).items():
        assert_takes_the_old_calls(takes or [], new["has"][name] or [])


def test_every_command_has_its_flags_and_their_choices():
    today = command_lines()
    for name, flags in RELEASED["commands"].items():
        assert [flag for flag, choices in flags.items() if not set(choices) <= set(today[name][flag])] == []


@pytest.mark.parametrize("line", RELEASED["json"])
def test_a_command_prints_its_json_fields(line, home, tmp_path):
    today = printed_fields(line, cwd=ROOT, env=bare_environment(home) | {"TMPDIR": str(tmp_path)})
    assert set(RELEASED["json"][line]) <= set(today)


def test_every_link_opens_what_it_named(app, browser):
    page = browser.open(app.url)
    for link, text in LINKS.items():
        page.goto(app.url + link)
        expect(page.get_by_text(text).filter(visible=True).first, link).to_be_visible()
        expect(page.get_by_text("The link's"), link).to_have_count(0)


def test_a_course_folder_of_the_first_release_runs(course, cli, browser, tmp_path):
    for name in ("app.py", "server.py"):
        shutil.copy(ROOT / "tests/formats/1" / name, course)
    for newer in ("lab.toml", "traces/model_v1_fold.jsonl"):
        (course / newer).unlink()
    shutil.rmtree(course / "labs")
    variables = {"VERIFIER_LAB_COURSE": str(course)}
    assert json.loads(cli("run", FOLD, "--verifier", "v2", "--json", environment=variables).stdout)["failed_checks"]
    assert cli("doctor", environment=variables).returncode == 0
    with App(tmp_path, environment=variables) as old:
        button(page := browser.open(f"{old.url}/run"), "Run both agents").click()
        expect(verdict(page)).to_contain_text("CONFIRMED")
