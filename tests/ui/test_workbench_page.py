import csv
import re
import shutil

from playwright.sync_api import expect

from tests.browsing import App, button, choose, lane, upload, verdict
from tests.support import ROOT, wait_until
from verifier_lab.scoring import totals
from verifier_lab.tissue.scoreboard import score

V1 = (ROOT / "docs/verifier_versions/v1_reruns_the_work.md").read_text()
V1_TOOLS = "mcp__tissue-analyzer__analyze_tissue, mcp__tissue-analyzer__classify_tissue"


def test_a_verifier_is_edited_saved_run_scored_and_compared(browser, tmp_path):
    with App(tmp_path) as app:
        page = browser.open(f"{app.url}/workbench?tab=edit")
        box = page.get_by_label("Definition", exact=True)
        expect(page.get_by_text("These are the analyst's tools")).to_be_visible()
        box.fill(V1.replace(V1_TOOLS, "check_report"))
        expect(page.get_by_role("alert")).to_contain_text("needs its full name, mcp__tissue-analyzer__check_report")
        expect(box).to_be_focused()
        expect(button(page, "Save")).to_be_disabled()
        box.fill(mine := V1.replace(V1_TOOLS, "\n  - mcp__tissue-analyzer__check_report"))
        expect(page.get_by_text("The instructions call analyze_tissue, which is not on")).to_be_visible()
        box.fill(mine := mine[: mine.index("Reproduce")] + "Call `check_report`, and give its verdict.")
        expect(page.get_by_text("Nothing to point out.")).to_be_visible()

        button(page, "Save").click()
        expect(page.get_by_text("Saved as mine.")).to_be_visible()
        page.get_by_test_id("stCheckbox").get_by_text("analyze_tissue").click()
        expect(box).not_to_have_value(mine)
        button(page, "Save").click()
        expect(page.get_by_text("There is already a verifier named mine.")).to_be_visible()
        assert "__analyze_tissue" not in (app.home / "verifiers/mine.md").read_text()
        button(page, "Replace it").click()
        wait_until(lambda: "__analyze_tissue" in (app.home / "verifiers/mine.md").read_text())

        button(page, "Run it on the fold").click()
        expect(verdict(page)).to_contain_text("REJECTED")
        expect(lane(page, "tissue-verifier")).to_contain_text("2 tool calls")
        page.get_by_text("Score it").click()
        [v2] = totals(score(checkers=["v2"]))
        expect(page.get_by_role("group", name="mine")).to_contain_text(f"{v2.wrong_recorded} of {v2.cases}")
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
    expect(page.get_by_label("Definition", exact=True)).to_have_value(text)
    with page.expect_download() as download:
        button(page, "Download").click()
    assert download.value.path().read_text() == text


def test_a_cell_of_the_scoreboard_opens_its_lanes_and_the_table_downloads(app, browser):
    page = browser.open(f"{app.url}/workbench")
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


def test_on_a_phone_every_figure_of_the_scoreboard_is_on_the_screen_and_a_sixth_check_is_named(
    course, browser, tmp_path
):
    shutil.copy(course / "checks/examples/dark_band.py", course / "checks")
    with App(tmp_path, environment={"VERIFIER_LAB_COURSE": str(course)}) as app:
        page = browser.open(f"{app.url}/workbench?checkers=v2", width=375)
        expect(page.get_by_text("Switched on in checks/: no_dark_band")).to_be_visible()
        expect(page.locator(".scores button")).to_have_count(6)
        boxes = [each.bounding_box() for each in page.locator(".scores section > *").all()]
        assert max(box["x"] + box["width"] for box in boxes) <= 375


def test_the_playground_judges_what_is_in_the_box(browser, tmp_path):
    with App(tmp_path) as app:
        page = browser.open(f"{app.url}/workbench?tab=gate")
        expect(page.get_by_label("Your report")).to_have_value("mild_injury, probability 0.70.")
        choose(page, "Slide", "Normal")
        expect(page.get_by_text("It gets through.")).to_be_visible()
        expect(page.get_by_label("Your report")).to_have_value(re.compile("^normal"))


def test_a_typed_report_is_highlighted_and_gets_through_once_a_check_is_off(app, browser):
    page = browser.open(f"{app.url}/workbench?tab=gate")
    page.get_by_label("Your report").fill("Low confidence. <b>Mild injury</b>, 70%.")
    expect(page.locator(".report mark")).to_have_text(["Low confidence", "Mild injury", "70%"])
    expect(page.locator(".report")).to_contain_text("<b>")
    expect(page.get_by_role("alert")).to_have_text("✕ REJECTED by inside_classifier_domain")
    page.get_by_test_id("stCheckbox").get_by_text("inside_classifier_domain").click()
    expect(page.get_by_text("It gets through.")).to_be_visible()
    page.reload()
    choose(page, "Slide", "Blank")
    expect(page.locator(".report")).to_contain_text("<b>")
    expect(page.get_by_role("alert")).to_have_text("✕ REJECTED by measurement_was_usable")


def test_a_vote_records_the_fold_and_a_referee_comes_only_after_a_slip(app, browser):
    page = browser.open(f"{app.url}/workbench?tab=vote")
    expect(lane(page, "tissue-analyst")).to_have_count(3)
    expect(page.locator(".truth")).to_contain_text("A wrong finding was recorded.")
    page.get_by_text("A referee", exact=True).click()
    expect(page.locator(".lane")).to_have_count(3)
    page.get_by_text("The first analyst slips").click()
    expect(page.locator(".label strong").last).to_contain_text("referee")
    page.get_by_text("More voters?").click()
    expect(page.locator(".legendtext")).to_have_count(2)


def test_undo_brings_back_typed_text_after_several_replacements(app, browser):
    page = browser.open(f"{app.url}/workbench?tab=edit")
    box = page.get_by_label("Definition", exact=True)
    box.fill(typed := V1.replace("model: inherit", "mood: mine"))
    expect(page.get_by_text("Not passed on to a run: mood")).to_be_visible()
    for name, shown in (("v2", "Hold the report"), ("v1", "Reproduce the result")):
        button(page, "Start from").click()
        page.get_by_role("menuitem", name=name).click()
        expect(box).to_have_value(re.compile(shown))
    for shown in (re.compile("Hold the report"), typed):
        button(page, "Undo").first.click()
        expect(box).to_have_value(shown)


def test_downloads_have_the_names_that_the_homework_asks_for(app, browser):
    for tab, name in (("gate&slide=blank", "report_blank.txt"), ("edit", "verifier.md")):
        page = browser.open(f"{app.url}/workbench?tab={tab}")
        with page.expect_download() as download:
            button(page, "Download").click()
        assert download.value.suggested_filename == name
    expect(page.get_by_text("Or upload a definition, up to 100 kB")).to_be_visible()
    expect(page.get_by_text("per file")).to_be_hidden()


def test_a_verifier_with_its_own_checks_is_held_against_v2_and_its_mistakes_are_shown(browser, tmp_path):
    with App(tmp_path) as app:
        (saved := app.home / "verifiers").mkdir()
        v2 = (ROOT / "docs/verifier_versions/v2_checks_the_file.md").read_text()
        (saved / "mine.md").write_text(v2.replace("\ntools:", "\nchecks: mine.py\ntools:"))
        shutil.copy(ROOT / "checks/examples/dark_band.py", saved / "mine.py")
        page = browser.open(f"{app.url}/workbench?checkers=v2,mine")
        v2, mine = totals(score(checkers=["v2"], with_example=True))
        expect(
            page.get_by_text(f"records {mine.wrong_recorded} wrong findings (v2: {v2.wrong_recorded})")
        ).to_be_visible()
        page.get_by_text("The cases that mine gets wrong").click()
        expect(page.get_by_role("img", name="The slide")).to_have_count(4)
        expect(page.get_by_text("Faint fold, truly normal.").first).to_be_visible()
