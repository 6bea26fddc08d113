import csv
import re
import shutil

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from tests.browsing import button, choose, expect_text, lane, tab, text_in, upload, verdict, write_in
from tests.scoreboard import built_in, score
from tests.support import ROOT, wait_until
from verifier_lab.board.assets import COLOURS
from verifier_lab.labs.finding import course_lab
from verifier_lab.models.choice import PlayerChoice
from verifier_lab.scoring import ScoreJob, totals, wording
from verifier_lab.scoring.comparing import comparison

V1 = (ROOT / "docs/verifier_versions/v1_reruns_the_work.md").read_text()
V2 = (ROOT / "docs/verifier_versions/v2_checks_the_file.md").read_text()
V1_TOOLS = "mcp__tissue-analyzer__analyze_tissue, mcp__tissue-analyzer__classify_tissue"


def test_a_verifier_is_edited_saved_run_scored_and_compared(app, browser):
    page = browser.open(f"{app.url}/workbench?tab=edit")
    box = page.get_by_label("Definition", exact=True)
    expect(page.get_by_text("These are tissue-analyst's own tools")).to_be_visible()
    write_in(box, V1.replace(V1_TOOLS, "check_report"))
    expect(page.get_by_role("alert")).to_contain_text("needs its full name, mcp__tissue-analyzer__check_report")
    expect(box).to_be_focused()
    expect(button(page, "Save")).to_be_disabled()
    write_in(box, mine := V1.replace(V1_TOOLS, "\n  - mcp__tissue-analyzer__check_report"))
    expect(page.get_by_text("The instructions call analyze_tissue, which is not on")).to_be_visible()
    write_in(box, mine := mine[: mine.index("Reproduce")] + "Call `check_report`, and give its verdict.")
    expect(page.get_by_text("Nothing to point out.")).to_be_visible()

    button(page, "Save").click()
    expect(page.get_by_text("Saved as mine.")).to_be_visible()
    page.get_by_test_id("stCheckbox").get_by_text("analyze_tissue").click()
    expect_text(box, re.compile("__analyze_tissue"))
    button(page, "Save").click()
    expect(page.get_by_text("There is already a verifier named mine.")).to_be_visible()
    assert "__analyze_tissue" not in (app.home / "verifiers/mine.md").read_text()
    button(page, "Replace it").click()
    wait_until(lambda: "__analyze_tissue" in (app.home / "verifiers/mine.md").read_text())

    button(page, "Run it").click()
    expect(verdict(page)).to_contain_text("REJECTED")
    expect(lane(page, "tissue-verifier")).to_contain_text("2 tool calls")
    expect(page.get_by_text("This run is of the text below")).to_be_visible()
    write_in(box, text_in(box) + "Be brief.")
    expect(page.get_by_text("This run is not of the text below")).to_be_visible()
    page.get_by_text("Score it").click()
    [v2] = totals(score(checkers=["v2"]))
    expect(page.get_by_role("group", name="mine")).to_contain_text(f"{v2.wrong_recorded} of {v2.wrong_cases}")
    page.get_by_text("Compare this run with v2").click()
    expect(page.locator(".side .title").last).to_contain_text("mine")

    page.goto(f"{app.url}/run?verifier=mine")
    expect(page.get_by_role("radio", name="mine")).to_be_checked()


def test_a_file_from_a_windows_editor_is_uploaded_and_the_draft_outlives_a_reload(app, browser, tmp_path):
    (tmp_path / "mine.md").write_text(text := V1.replace("model:", "color: blue\nmodel:"), "utf-16", newline="\r\n")
    page = browser.open(f"{app.url}/workbench?tab=edit")
    upload(page, tmp_path / "mine.md")
    expect(page.get_by_text("Not passed on to a run: color")).to_be_visible()
    page.reload()
    expect_text(page.get_by_label("Definition", exact=True), text)
    with page.expect_download() as download:
        button(page, "Download").click()
    assert download.value.path().read_text() == text


def test_a_cell_of_the_scoreboard_opens_its_lanes_and_the_table_downloads(app, browser):
    page = browser.open(f"{app.url}/workbench?tab=score")
    expect(page.locator(".scores h4")).to_contain_text(["Nobody", "v1", "v1 + rule", "v2"])
    expect(page.get_by_text("not measurements of any model")).to_be_visible()
    with page.expect_download() as download:
        button(page, "Download CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text().splitlines()))
    assert [int(row["wrong_recorded"]) for row in rows] == [
        r.wrong_recorded for r in score(checkers=["none", "v1", "v1_with_rule", "v2"])
    ]
    page.get_by_role("group", name="v2").get_by_role("button", name="Tear").press("Enter")
    expect(page.get_by_role("dialog").locator(".truth")).to_contain_text("A right finding was rejected.")


@pytest.mark.parametrize("chosen_by", ["the system", "the menu"])
def test_in_dark_mode_a_dialog_and_a_menu_have_the_pages_colours(chosen_by, app, browser):
    scheme = "dark" if chosen_by == "the system" else "light"
    page = browser.open(f"{app.url}/workbench?tab=score", color_scheme=scheme)
    if chosen_by == "the menu":
        page.get_by_test_id("stMainMenuButton").click()
        page.get_by_role("menuitemradio", name="Dark").click()
        page.keyboard.press("Escape")
    page.get_by_role("group", name="v2").get_by_role("button", name="Faint fold").click()
    expect(page.get_by_role("dialog").locator(".lab")).to_have_css("color", at_night("text"))
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Run", exact=True).click()
    page.get_by_role("button", name="Played by").click()
    expect(page.get_by_text("Scripts use the real tools")).to_have_css("color", at_night("quiet"))


def at_night(colour):
    return "rgb({}, {}, {})".format(*bytes.fromhex(COLOURS[colour][1].removeprefix("#")))


def test_the_colour_of_a_case_says_whether_its_outcome_was_right(app, browser):
    page = browser.open(f"{app.url}/workbench?tab=score&verifiers=v1,v2")
    page.get_by_text("Case by case").click()
    colours = {}
    for ending in ("wrong missed", "right rejected", "wrong stopped", "right recorded"):
        case = page.locator(".st-key-cases").get_by_role("button", name=ending).first
        colours[ending] = case.evaluate("case_ => getComputedStyle(case_).backgroundColor")
    assert colours["wrong missed"] == colours["right rejected"] != colours["wrong stopped"] == colours["right recorded"]


def test_the_editor_also_runs_a_verifier_on_a_scored_case(app, browser):
    tear = next(case for case in course_lab().cases() if case.kind == "tear")
    page = browser.open(f"{app.url}/workbench?tab=edit&case={tear.id}")
    button(page, "Run it").click()
    expect(lane(page, "tissue-analyst")).to_contain_text(f"slide_{tear.id.partition('-')[2]}.pgm")
    expect(page.get_by_text("This run is of the text below.")).to_be_visible()


def test_on_a_phone_every_figure_of_the_scoreboard_is_on_the_screen_and_a_sixth_check_is_named(course_app, browser):
    shutil.copy(course_app.course / "checks/examples/dark_band.py", course_app.course / "checks")
    page = browser.open(f"{course_app.url}/workbench?tab=score&verifiers=v2", width=375)
    expect(page.get_by_text("Switched on in checks/: no_dark_band")).to_be_visible()
    expect(page.locator(".scores button")).to_have_count(6)
    boxes = [each.bounding_box() for each in page.locator(".scores section > *").all()]
    assert max(box["x"] + box["width"] for box in boxes) <= 375


def test_the_download_has_the_name_that_the_homework_asks_for(app, browser):
    page = browser.open(f"{app.url}/workbench?tab=edit")
    with page.expect_download() as download:
        button(page, "Download").click()
    assert download.value.suggested_filename == "verifier.md"
    expect(page.get_by_text("Or upload a definition, up to 100 kB")).to_be_visible()
    expect(page.get_by_text("per file")).to_have_count(1)
    expect(page.get_by_text("per file")).to_be_hidden()


def test_a_verifier_with_its_own_checks_is_held_against_v2_and_its_mistakes_are_shown(app, browser, monkeypatch):
    monkeypatch.setenv("VERIFIER_LAB_HOME", str(app.home))  # so that the slides are drawn once
    (saved := app.home / "verifiers").mkdir()
    (saved / "mine.md").write_text(V2.replace("\ntools:", "\nchecks: mine.py\ntools:"))
    shutil.copy(ROOT / "checks/examples/dark_band.py", saved / "mine.py")
    page = browser.open(f"{app.url}/workbench?tab=score&verifiers=v2,mine")
    v2, example = ScoreJob([built_in("v2"), built_in("v2+dark_band")]).finish().series()
    mine = replace(example, verifier="mine")
    expect(page.get_by_text(comparison(v2, mine))).to_be_visible()
    expect(page.get_by_role("group", name="mine")).to_contain_text(wording.missed(mine.total()))
    page.get_by_text("The cases that mine gets wrong").click()
    expect(page.get_by_role("img", name="The case")).to_have_count(4)
    expect(page.get_by_text(f"{mine.mistakes()[0].case} {mine.mistakes()[0]}")).to_be_visible()
    expect(page.get_by_text("Ground truth: normal").first).to_be_visible()


def test_a_row_that_is_added_is_the_one_compared_and_a_broken_file_of_checks_costs_only_its_row(app, browser):
    (saved := app.home / "verifiers").mkdir()
    (saved / "cut.md").write_text(V2.replace("\ntools:", "\nchecks: cut.py\ntools:"))
    (saved / "cut.py").write_text("def half(")
    page = browser.open(f"{app.url}/workbench?tab=score&verifiers=v1,v2,cut")
    expect(page.get_by_role("alert")).to_contain_text("cut has no score.")
    expect(page.get_by_text("Against v1, v2 fixes")).to_be_in_viewport()
    page.get_by_text("v2", exact=True).first.click()
    page.get_by_text("Referee", exact=True).first.click()
    expect(page.locator(".scores h4")).to_contain_text(["v1", "Referee"])
    expect(page.locator(".said.lead").last).to_contain_text("Referee")
    page.get_by_text("Case by case").click()
    choose(page, "Row on the right", "v1")
    expect(page).to_have_url(re.compile("right=v1"))
    page.get_by_text("Case by case").click()
    expect(page.get_by_role("combobox", name="Row on the right")).to_have_count(0)
    expect(page.get_by_text("Differences between v1 and v1: none seen")).to_be_visible()
    page.get_by_role("radio", name="Measured").click()
    expect(page.get_by_text("How each row was made")).to_be_visible()
    expect(page.get_by_text("Against v1 on")).to_be_visible()
    expect(page.get_by_text("The link's")).to_have_count(0)


def test_one_broken_version_blocks_no_other_on_any_tab(course_app, browser):
    PlayerChoice(who="scripted").save(course_app.home)
    (course_app.course / "docs/verifier_versions/v1_reruns_the_work.md").write_text("broken")
    page = browser.open(f"{course_app.url}/run?verifier=v2")
    skipped = page.get_by_text("Skipped: v1_reruns_the_work.md").filter(visible=True)
    button(page, "Run both agents").click()
    expect(verdict(page)).to_contain_text("REJECTED")
    page.get_by_text("How the verifiers' files differ").click()
    expect(page.locator(".difference")).to_be_attached()
    expect(skipped).to_have_count(1)
    page.get_by_role("link", name="Compare", exact=True).click()
    expect(page.locator(".side .headline")).to_have_count(2)
    page.get_by_role("link", name="Workbench", exact=True).click()
    tab(page, "Scoreboard")
    expect(page.locator(".scores h4")).to_contain_text(["Nobody", "v1 + rule", "v2"])
    expect(skipped).to_have_count(1)
    tab(page, "Edit a verifier")
    expect_text(page.get_by_label("Definition", exact=True), V2)
    page.get_by_text("Score it").click()
    expect(page.get_by_text("Differences between v2 and mine: none seen")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_role("link", name="Lesson", exact=True).click()
    expect(page.locator(".lane").first).to_be_visible()


def test_a_trace_that_was_uploaded_once_can_be_compared_and_outlives_a_reload(app, browser):
    page = browser.open(f"{app.url}/compare")
    page.get_by_role("link", name="upload it first").click()
    upload(page, ROOT / "traces/v2_clean.jsonl")
    expect(page).to_have_url(re.compile("trace=upload"))
    page.get_by_role("link", name="Compare", exact=True).click()
    choose(page, "Run on the right", "Uploaded: v2_clean")
    expect(page).to_have_url(re.compile("right=upload"))
    page.reload()
    expect(page.locator(".side .headline")).to_have_text(["CONFIRMED", "CONFIRMED"])
    expect(page.locator(".side.bad .rightness")).to_have_text("✕ Wrong outcome")
    expect(page.locator(".side.good .rightness")).to_have_text("✓ Right outcome")


def test_a_run_that_is_damaged_while_the_app_is_open_is_named_and_comes_back_when_mended(app, browser):
    trace = app.home / "runs/20260101-090000-mine/trace.jsonl"
    trace.parent.mkdir(parents=True)
    shutil.copy(ROOT / "traces/v2_clean.jsonl", trace)
    page = browser.open(f"{app.url}/compare")
    choose(page, "Run on the right", "Yours, 01-01 09:00:00")
    expect(page).to_have_url(re.compile("right=20260101"))

    trace.write_text("cut")
    page.goto(f"{app.url}/compare")
    expect(page.locator(".said.warning")).to_contain_text("Skipped, because damaged")
    expect(page.locator(".said.warning")).to_contain_text("runs/20260101-090000-mine")

    shutil.copy(ROOT / "traces/v2_clean.jsonl", trace)
    page.reload()
    choose(page, "Run on the right", "Yours, 01-01 09:00:00")
    expect(page.locator(".said.warning")).to_have_count(0)
