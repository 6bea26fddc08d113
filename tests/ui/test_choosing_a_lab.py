import re
import shutil
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.browsing import App, button, choose, classroom, lane, lead_link, settle, tab, verdict
from tests.support import ROOT
from verifier_lab.labs.finding import find_labs
from verifier_lab.ui.app_trial import try_app
from verifier_lab.views.lesson import course_lesson

FACTS = ROOT / "tests/formats/2/facts"


def go_to(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def test_the_app_has_at_most_six_pages_and_twelve_tabs(app, browser):
    addresses, tabs = try_app(), set()
    page = browser.open("about:blank")
    for lab in ("tissue", *(folder.name for folder in find_labs())):
        for address in set(addresses) - {"/setup"}:  # which takes long, and is a list of sentences
            page.goto(f"{app.url}{address}?lab={lab}&trace=v1_fold")
            expect(page.locator(".lab, .said, iframe").first).to_be_attached()
            settle(page)
            tabs |= {(urlsplit(page.url).path, title) for title in page.get_by_role("tab").all_inner_texts()}
    assert {address for address, _ in tabs} == {"/run", "/workbench", "/traces"}
    assert len(addresses) <= 6
    assert len(tabs) <= 12


def test_a_lab_is_chosen_once_and_every_page_serves_it(app, browser):
    page = browser.open(f"{app.url}/run")
    button(page, "Lab: A fold in the tissue").click()
    button(page, "All green").click()
    expect(page.get_by_text("Where should the check live?")).to_be_visible()
    page.go_back()
    expect(button(page, "All tests pass")).to_be_visible()
    page.go_back()
    expect(button(page, "Run both agents")).to_be_visible()

    button(page, "Lab: A fold in the tissue").click()
    button(page, "All green").click()
    expect(button(page, "Lab: All green")).to_be_visible()
    go_to(page, "Compare")
    expect(page.locator(".side .title").first).to_contain_text("placement: none")
    go_to(page, "Lesson")  # the backfill has none of its own
    expect(page.locator("h1")).to_have_text(course_lesson().chapters[0].title)
    go_to(page, "Workbench")
    expect(page).to_have_url(re.compile("workbench.*lab=backfill"))
    page.reload()
    expect(page.get_by_role("tab", name="Scoreboard")).to_have_attribute("aria-selected", "true")
    expect(page.get_by_role("tab", name="Levels")).to_have_count(0)  # they belong to the course's lab

    button(page, "Lab: All green").click()
    button(page, "All tests pass").click()
    expect(button(page, "Lab: All tests pass")).to_be_visible()
    go_to(page, "Lesson")
    expect(page.get_by_text("Will v1 agree?")).to_be_visible()
    page.reload()
    button(page, "Lab: All tests pass").click()
    button(page, "A fold in the tissue").click()
    expect(page.locator("h1")).to_have_text(course_lesson().chapters[0].title)


def test_two_labs_of_one_name_are_told_apart_by_their_folders(browser, tmp_path):
    first, second = (shutil.copytree(FACTS, tmp_path / place / "facts") for place in "ab")
    with App(tmp_path, "--lab", first):
        pass
    with App(tmp_path, "--lab", second) as app:
        page = browser.open(f"{app.url}/run?lab=all")
        for folder in (first, second):
            expect(page.get_by_text(f"In {folder}")).to_be_visible()


def test_a_lab_of_ones_own_is_allowed_run_compared_edited_scored_and_listed_after_a_restart(browser, tmp_path):
    with App(tmp_path, "--lab", FACTS) as app:
        page = browser.open(app.url)
        button(page, "Allow this lab").click()
        choose(page, "Case", "corrected")
        button(page, "Run both agents").click()
        expect(verdict(page)).to_contain_text("CONFIRMED")
        expect(page.get_by_role("button", name="Export as HTML").first).to_be_visible()  # the run has ended
        page.get_by_role("radio", name="v2").click()
        button(page, "Run both agents").click()
        expect(verdict(page)).to_contain_text("REJECTED")
        page.reload()
        expect(lane(page, "fact-checker")).to_contain_text("whole_letter")
        go_to(page, "Compare")
        expect(page.locator(".side .headline")).to_contain_text(["CONFIRMED", "REJECTED"])
        go_to(page, "Workbench")
        expect(page.get_by_role("tab")).to_have_text(["Edit a verifier", "Scoreboard"])
        expect(button(page, "Score them")).to_be_visible()
        tab(page, "Edit a verifier")
        expect(page.get_by_text("These are extractor's own tools")).to_be_visible()
        choose(page, "Case", "plain")
        button(page, "Run it").click()
        expect(verdict(page)).to_contain_text("CONFIRMED")
        tab(page, "Scoreboard")
        button(page, "Score them").click()
        expect(page.get_by_text("Against v1, v2 fixes 1 miss.")).to_be_visible()
        expect(page.get_by_text("That could be chance.")).to_be_visible()
        expect(page.get_by_role("group", name="v1").locator("p")).to_contain_text(["1 of 1", "0 of 1"])

    with classroom(tmp_path) as room:
        visitor = browser.open(f"{room.url}/run?lab=facts")
        expect(visitor.get_by_text('There is no lab named "facts" here.')).to_be_visible()
        expect(button(visitor, "All tests pass")).to_be_visible()
        expect(button(visitor, "Facts from letters")).to_have_count(0)
        visitor.goto(lead_link(room))  # which makes it the host
        visitor.goto(f"{room.url}/run?lab=all")
        expect(button(visitor, "Facts from letters")).to_be_visible()


def test_a_lab_that_a_command_opened_is_listed_and_one_broken_version_blocks_no_other(app, browser, cli, tmp_path):
    lab = shutil.copytree(FACTS, tmp_path / "letters")
    assert cli("run", "--lab", lab, environment={"VERIFIER_LAB_HOME": str(app.home)}).returncode == 0
    (lab / "versions/v1.md").write_text("broken")
    page = browser.open(f"{app.url}/run?lab=all")
    button(page, "Facts from letters").click()
    button(page, "Allow this lab").click()
    page.get_by_role("radio", name="v2").click()
    button(page, "Run both agents").click()
    expect(page.locator(".about .title")).to_contain_text("v2")
    expect(page.get_by_text("Skipped: v1.md")).to_be_visible()
    go_to(page, "Workbench")
    button(page, "Score them").click()
    expect(page.locator(".scores h4")).to_contain_text(["v2"])
    tab(page, "Edit a verifier")
    page.get_by_text("Score it").click()
    expect(page.get_by_text("Differences between v2 and mine: none seen")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_lab_that_was_only_found_says_what_it_will_start_and_waits(app, browser):
    page = browser.open(f"{app.url}/run?lab=all_tests_pass")
    expect(page.get_by_text("python server.py")).to_be_visible()
    expect(button(page, "Run both agents")).to_have_count(0)
    button(page, "Allow this lab").click()
    button(page, "Run both agents").click()
    expect(verdict(page)).to_contain_text("CONFIRMED")
