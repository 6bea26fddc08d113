import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browsing import (
    App,
    button,
    lane,
    open_installation,
    open_options,
    pick,
    replay_run,
    settle,
    tab,
    upload,
    verdict,
    write_in,
)
from tests.support import ROOT, HeldApi, bare_environment, fold_scenario, processes_in, work_of
from verifier_lab.agents.runs import Run
from verifier_lab.labs.replaying import replay
from verifier_lab.models.choice import PlayerChoice
from verifier_lab.tissue.verifiers import load_verifier
from verifier_lab.trace import read_trace

RUN_LIVE = "Run both agents (costs up to about $1)"


@contextmanager
def app_with_claude_code(folder, claude_binary):
    with (
        HeldApi(fold_scenario("v1"), fold_scenario("v2")) as api,
        App(folder, environment=api.environment | {"VERIFIER_LAB_CLAUDE": claude_binary}) as app,
    ):
        yield app, api


@pytest.fixture(scope="module")
def live(claude_binary, tmp_path_factory):
    with app_with_claude_code(tmp_path_factory.mktemp("live"), claude_binary) as both:
        yield both


@pytest.fixture
def api(live):
    _, api = live
    api.release.clear()
    yield api
    api.release.set()


@pytest.fixture
def live_app(live, api, slides_folder):
    app, _ = live
    app.start_afresh(slides_folder)
    return app


def saved(app):
    return [replay(path) for path in sorted(app.home.glob("runs/[!.]*/trace.jsonl"))]


def assert_on_first_screen(page):
    for selector in (".lanes", ".outcome"):
        box = page.locator(selector).bounding_box()
        assert box["y"] + box["height"] <= 720, selector


def test_the_real_claude_code_fills_the_lanes_for_v1_and_then_v2(live_app, api, browser):
    page = browser.open(f"{live_app.url}/run")
    button(page, RUN_LIVE).dblclick()
    expect(lane(page, "tissue-analyst")).to_contain_text("mild_injury, probability 0.70")
    expect(verdict(page)).to_have_count(0)
    expect(page.get_by_text("cat request.txt")).to_be_hidden()

    page.reload()
    expect(button(page.get_by_role("main"), "Stop")).to_be_visible()
    api.release.set()
    expect(verdict(page)).to_contain_text("CONFIRMED")
    expect(page.locator(".repeat")).to_contain_text("Same 2 calls, same arguments")
    expect(page.locator(".truth")).to_contain_text("A wrong finding was recorded.")
    expect(page.locator(".source")).to_have_text("Live: real Claude Code, real tools, scripted model")
    assert_on_first_screen(page)

    pick(page, "v2: checks the files")
    button(page, RUN_LIVE).click()
    expect(verdict(page)).to_contain_text("REJECTED")
    expect(page.locator(".lane .count")).to_have_text(["2 tool calls", "2 tool calls", "1 tool call"])
    expect(page.locator(".checks .failed code")).to_have_text(
        ["confidence_disclosed_first", "inside_classifier_domain"]
    )
    expect(page.locator(".repeat")).to_have_count(0)
    expect(page.locator(".outcome")).to_contain_text("Code reads the report")
    assert_on_first_screen(page)

    scripted = [work_of(Run(fold_scenario(name)).finish().trace) for name in ("v1", "v2")]
    assert [work_of(recording.trace) for recording in saved(live_app)] == scripted
    assert list(live_app.scratch.glob("verifier-lab-*")) == []


def test_another_browser_finds_a_live_run_and_stop_keeps_what_arrived(live_app, browser):
    page = browser.open(f"{live_app.url}/run")
    button(page, RUN_LIVE).click()
    expect(lane(page, "tissue-verifier")).to_be_visible()
    page = browser.open(f"{live_app.url}/run?tab=a")
    expect(page.get_by_text("A live run that was started on another page is still going.")).to_be_visible()
    expect(button(page.get_by_role("main"), "Stop")).to_be_visible()
    tab(page, "Path C")
    expect(lane(page, "tissue-verifier")).to_be_visible()
    expect(button(page, RUN_LIVE)).to_be_disabled()
    button(page.get_by_role("main"), "Stop").click()
    expect(verdict(page)).to_have_text("NO VERDICT")
    expect(page.locator(".fault")).to_contain_text("stopped")
    expect(lane(page, "tissue-analyst")).to_contain_text("2 tool calls")
    assert processes_in(live_app.scratch) == []


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
def test_ending_the_app_in_mid_run_saves_the_run_and_leaves_nothing(ending, claude_binary, browser, tmp_path):
    with app_with_claude_code(tmp_path, claude_binary) as (app, _):
        page = browser.open(f"{app.url}/run")
        button(page, RUN_LIVE).click()
        expect(lane(page, "tissue-verifier")).to_be_visible()
        assert processes_in(app.scratch)
        app.process.send_signal(ending)
        assert app.process.wait(30) == 0
        [recording] = saved(app)
        assert (recording.fault.kind, len(recording.trace.lanes)) == ("stopped", 3)
        assert (processes_in(app.scratch), list(app.scratch.glob("verifier-lab-*"))) == ([], [])


def test_the_command_shown_runs_when_pasted_into_a_shell(live_app, api, browser, claude_binary, tmp_path):
    api.release.set()
    page = browser.open(f"{live_app.url}/run?verifier=v2&report=caveat-first&threshold=0.46")
    page.get_by_text("What the agents are asked").click()
    expect(page.locator("code", has_text="cat request.txt")).to_be_visible()
    command = page.locator("code", has_text="cat request.txt").inner_text()
    variables = bare_environment(tmp_path) | api.environment | {"TMPDIR": str(tmp_path), "VIRTUAL_ENV": sys.prefix}
    done = subprocess.run(["sh", "-c", command], cwd=ROOT, env=variables, capture_output=True, timeout=120)
    _, analyst, verifier = read_trace(done.stdout).lanes
    assert claude_binary in command
    assert analyst.tool_calls[0].arguments["damage_threshold_fraction"] == 0.46
    assert verifier.answer == "REJECTED - failed: inside_classifier_domain"


def test_path_b_sends_free_text_and_sets_its_numbers_beside_path_a(live_app, browser):
    page = browser.open(f"{live_app.url}/run?tab=b")
    write_in(page.get_by_label("Your question"), "What about data/case_normal_histology.pgm? $(not a command)")
    button(page, "Ask Claude Code (costs up to about $1)").click()
    expect(page.get_by_role("row", name="Path B")).to_contain_text("normal")
    expect(page.get_by_role("row", name="Path A")).to_contain_text("mild_injury")
    expect(page.get_by_role("cell", name="≠ differs").first).to_be_visible()
    expect(page.get_by_text("Path B sent data/case_normal_histology.pgm")).to_be_visible()
    assert "$(not a command)\n" in saved(live_app)[0].opening.request

    write_in(page.get_by_label("Your question"), "Is this one injured?")
    button(page, "Ask Claude Code (costs up to about $1)").click()
    expect(page.get_by_role("cell", name="same", exact=True)).to_have_count(5)
    assert "data/case_fold_artifact_histology.pgm" in saved(live_app)[1].opening.request


def test_without_claude_code_the_page_says_why_and_one_click_shows_three_lanes(fresh_app, browser):
    page = browser.open(f"{fresh_app.url}/run")
    expect(page.get_by_text("Scripts play the agents")).to_be_visible()
    page.get_by_role("button", name="Played by").click()
    expect(page.get_by_text("Live runs are off because")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_text("How the verifiers' files differ").click()
    expect(page.locator(".difference .added").first).to_contain_text("check_report")
    button(page, "Run both agents").click()
    expect(button(page.get_by_role("main"), "Stop")).to_be_visible()  # scripts go slowly enough to be watched
    expect(verdict(page)).to_contain_text("CONFIRMED")
    expect(page.locator(".lane")).to_have_count(3)
    expect(page.locator(".source")).to_have_text("Scripted agents, real tools, no model")


def test_a_replay_shows_its_own_settings_and_its_step_is_in_the_link(app, browser):
    page = browser.open(f"{app.url}/run?slide=tear&threshold=0.3&magnification=40&verifier=v2")
    replay_run(page, "Recorded: v2 on the fold")
    expect(page.locator(".about .title")).to_contain_text(
        "v2 · case_fold_artifact_histology.pgm · 20x · threshold 0.45"
    )
    for _ in range(3):
        page.keyboard.press("ArrowLeft")
    expect(page).to_have_url(re.compile("step=7"))
    again = browser.open(page.url)
    expect(again.locator(".counter")).to_have_text("7/10")
    expect(verdict(again)).to_have_text("?")
    open_options(again)
    expect(again.get_by_role("slider", name="Damage threshold")).to_have_value("0.3")


def test_wrong_values_in_a_link_fall_back_with_a_note(app, browser):
    page = browser.open(f"{app.url}/run?slide=../x&threshold=45&magnification=3&verifier=<b>v9&run=../../x&tab=z")
    expect(page.locator(".said.warning")).to_have_count(6)
    expect(page.locator(".said.warning", has_text='"<b>v9"')).to_be_visible()
    expect(button(page, "Run both agents")).to_be_enabled()


def test_path_a_shows_what_was_sent_and_returned_for_an_uploaded_slide(app, browser, tmp_path):
    Image.open(ROOT / "data/case_fold_artifact_histology.pgm").save(tmp_path / "my slide.tiff")
    (tmp_path / "cut.png").write_bytes(b"\x89PNG")
    page = browser.open(f"{app.url}/run?tab=a")
    open_options(page)
    upload(page, tmp_path / "cut.png")
    expect(page.get_by_text("cut.png is cut off or damaged")).to_be_visible()
    upload(page, tmp_path / "my slide.tiff")
    expect(page).to_have_url(re.compile("my_slide"))
    page.reload()
    button(page, "Call the tools").click()
    expect(page.locator("code", has_text='"slide": "data/my_slide.tiff"')).to_be_visible()
    expect(page.locator("code", has_text='"probability": 0.7,')).to_be_visible()


def test_a_removed_slide_is_gone_from_the_disk_and_the_page(app, browser, tmp_path):
    Image.open(ROOT / "data/case_fold_artifact_histology.pgm").save(slide := tmp_path / "patient.png")
    page = browser.open(f"{app.url}/run")
    open_options(page)
    upload(page, slide)
    expect(page).to_have_url(re.compile("patient"))
    button(page, "Run both agents").click()
    expect(page.get_by_role("button", name="Export as HTML").first).to_be_visible()  # the run has ended
    assert len(list(app.home.rglob("patient.png"))) == 2
    open_options(page)
    button(page, "Remove this slide").click()
    expect(page.get_by_role("combobox", name="Slide")).to_have_value("Slide: Fold")
    expect(button(page, "Remove this slide")).to_have_count(0)
    assert list(app.home.rglob("patient.png")) == []


def test_path_b_has_a_recorded_run(app, browser):
    page = browser.open(f"{app.url}/run?tab=b&slide=normal")
    button(page, "Replay a recorded run").click()
    expect(page.get_by_role("cell", name="same", exact=True)).to_have_count(5)
    expect(lane(page, "main")).to_contain_text("2 tool calls")
    expect(page.get_by_text("A script stood in for the model.")).to_be_visible()
    expect(page.get_by_text("It differs in: slide.")).to_be_visible()


def test_choosing_is_for_this_browser_and_installing_is_for_the_folder(course_app, browser):
    app, course = course_app, course_app.course
    installed, versions = course / ".claude/agents/tissue-verifier.md", course / "docs/verifier_versions"
    shutil.copy(versions / "v1_reruns_the_work.md", installed)
    v1 = installed.read_text()
    page = browser.open(f"{app.url}/run")
    pick(page, "v2: checks the files")
    expect(browser.open(f"{app.url}/run").get_by_role("radio", name="v1: re-runs the work")).to_be_checked()
    expect(page.get_by_role("radio")).to_have_count(2)  # the installed file is v1, and is not offered twice
    assert installed.read_text() == v1

    open_installation(page)
    installed.write_text(v1 + "Be brief.\n")
    expect(page.get_by_text("Installed for plain claude: an edited file")).to_be_visible()
    expect(page.get_by_role("radio", name="The installed file")).not_to_be_checked()
    button(page, "Install").click()
    expect(page.get_by_text("Installed for plain claude: v2")).to_be_visible()
    assert [path.read_text() for path in app.home.glob("verifiers/*.md")] == [v1 + "Be brief.\n"]
    expect(page.get_by_text("The edited one is kept as")).to_be_visible()
    button(page, "Put v1 back").click()
    expect(page.get_by_text("Installed for plain claude: v1")).to_be_visible()
    assert installed.read_text() == v1

    shutil.copy(versions / "v2_checks_the_file.md", installed)
    expect(page.get_by_text("Installed for plain claude: v2")).to_be_visible()
    installed.write_text("broken")
    expect(page.get_by_text("tissue-verifier.md must begin with frontmatter")).to_be_visible()
    expect(page.get_by_role("radio", name="The installed file")).to_be_checked()  # and no other runs in its place

    button(page, "Put v1 back").click()
    expect(page.get_by_text("The edited one is kept as")).to_be_visible()
    installed.unlink()
    expect(page.get_by_text("Installed for plain claude: nothing")).to_be_visible()
    expect(page.get_by_text("The edited one is kept as")).to_have_count(0)
    shutil.copy(versions / "v2_checks_the_file.md", installed)
    expect(page.get_by_text("Installed for plain claude: v2")).to_be_visible()
    expect(page.get_by_role("radio", name="v2: checks the files")).to_be_checked()


def test_a_button_that_stated_no_cost_starts_nothing_that_costs(course_app, browser):
    PlayerChoice(who="scripted").save(course_app.home)
    page = browser.open(f"{course_app.url}/run")
    expect(button(page, "Run both agents")).to_be_visible()
    PlayerChoice(who="claude").save(course_app.home)  # as another tab would
    button(page, "Run both agents").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was started, because the cost has changed.")
    expect(button(page, RUN_LIVE)).to_be_enabled()
    assert saved(course_app) == []


def test_two_runs_of_the_same_second_are_both_listed(browser, tmp_path):
    with App(tmp_path) as app:
        trace = Run(fold_scenario("v1"), save=False)
        trace.finish()
        for name in ("20260101-120000-001aaaa", "20260101-120000-151bbbb"):
            (app.home / "runs" / name).mkdir(parents=True)
            (app.home / "runs" / name / "trace.jsonl").write_bytes(trace.output)
        page = browser.open(f"{app.url}/run")
        button(page, "Replay").click()
        expect(page.get_by_text("Yours, 01-01 12:00:00")).to_have_count(2)


@pytest.mark.parametrize("screen", [(1280, 720), (375, 667)])
def test_the_first_screen_leads_with_the_verifier_the_slide_and_one_button(screen, app, browser):
    page = browser.open(f"{app.url}/run", *screen)
    leading = [
        page.get_by_role("radio", name="v1: re-runs the work"),
        page.get_by_role("radio", name="v2: checks the files"),
        page.get_by_role("combobox", name="Slide"),
        button(page, "Run both agents"),
    ]
    for control in leading:
        expect(control).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("img", name="The slide")).to_be_in_viewport(ratio=0.5)
    settle(page)
    assert page.get_by_role("tabpanel").locator("button, input").first.inner_text() == "v1: re-runs the work"
    assert page.get_by_test_id("stBaseButton-primary").count() == 1
    assert not re.search("VERIFIER_LAB|tools:", page.get_by_role("main").inner_text())


def test_own_runs_come_first_in_every_menu_differ_early_and_can_be_removed(app, browser):
    for verifier, slide in (("v1", "fold_artifact"), ("v2", "fold_artifact"), ("v2", "normal")):
        Run(fold_scenario(verifier, slide=slide), runs=app.home / "runs").finish()
    newest_first = ["CONFIRMED · v2 · Normal · scripted", "REJECTED · v2 · Fold ·", "CONFIRMED · v1 · Fold ·"]
    page = browser.open(app.url)
    for address, menu in (("compare", "Run on the right"), ("traces", "Or a run of this app")):
        page.goto(f"{app.url}/{address}")
        page.get_by_role("combobox", name=menu).click()
        for place, title in enumerate(newest_first):
            expect(page.get_by_role("option").nth(place)).to_contain_text(title)

    page.get_by_role("option").first.click()
    button(page, "Remove this run").click()
    button(page, "Remove it for good").click()
    expect(page.get_by_text("Open any Claude Code run")).to_be_visible()
    page.goto(f"{app.url}/run")
    button(page, "Replay").click()
    expect(page.get_by_role("menuitem").first).to_contain_text(newest_first[1])
    page.get_by_role("menuitem").first.click()
    button(page, "Remove this run").click()
    button(page, "Remove it for good").click()
    expect(page.locator(".lane")).to_have_count(0)
    assert [each.opening.settings["verifier"] for each in saved(app)] == ["v1"]

    replay_run(page, "Recorded: v1 on the fold")
    expect(button(page, "Export as HTML")).to_be_visible()
    expect(button(page, "Remove this run")).to_have_count(0)


def test_wherever_scripts_play_a_reworded_verifier_the_result_says_that_they_ignored_it(app, browser):
    v1 = load_verifier("v1").text
    (app.home / "verifiers").mkdir()
    (app.home / "verifiers/strict.md").write_text(v1 + "\nReject every flagged slide.")
    (app.home / "verifiers/renamed.md").write_text(v1.replace("description: ", "description: Mine. "))
    page = browser.open(f"{app.url}/run?verifier=strict")
    note = page.get_by_text("A script cannot read instructions")
    button(page, "Run both agents").click()
    expect(verdict(page)).to_contain_text("CONFIRMED")
    expect(note).to_be_in_viewport()
    page.reload()
    expect(note).to_be_visible()
    pick(page, "renamed")
    button(page, "Run both agents").click()
    expect(page.locator(".about .title")).to_contain_text("renamed")
    expect(note).to_have_count(0)

    page.goto(f"{app.url}/workbench?tab=score&verifiers=v1,v1_with_rule,vote,renamed,strict")
    expect(note).to_have_text(re.compile("^! strict: "))
    tab(page, "Edit a verifier")
    write_in(page.get_by_label("Definition", exact=True), v1 + "\nBe strict.")
    button(page, "Run it").click()
    page.get_by_text("Score it").click()
    expect(note).to_have_count(2)
