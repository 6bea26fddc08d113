from playwright.sync_api import expect

from tests.browsing import App, button, choose, lane, verdict
from tests.support import ROOT

FACTS = ROOT / "tests/formats/2/facts"


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def test_the_list_leads_to_a_labs_lesson_and_back_returns(app, browser):
    page = browser.open(f"{app.url}/labs")
    button(page, "All tests pass").click()
    expect(page.get_by_text("Will v1 agree?")).to_be_visible()
    page.go_back()
    expect(button(page, "All green")).to_be_visible()


def test_a_lab_of_ones_own_is_allowed_run_compared_edited_and_scored(browser, tmp_path):
    with App(tmp_path, "--lab", FACTS) as app:
        page = browser.open(f"{app.url}/labs?lab=facts&case=corrected")
        button(page, "Allow this lab").click()
        button(page, "Run both agents").click()
        expect(verdict(page)).to_contain_text("CONFIRMED")
        expect(page.get_by_role("button", name="Export as HTML").first).to_be_visible()  # the run has ended
        page.get_by_role("radio", name="v2").click()
        button(page, "Run both agents").click()
        expect(verdict(page)).to_contain_text("REJECTED")
        page.reload()
        expect(lane(page, "fact-checker")).to_contain_text("whole_letter")
        tab(page, "Compare")
        expect(page.locator(".side .headline")).to_contain_text(["CONFIRMED", "REJECTED"])
        tab(page, "Edit a verifier")
        expect(page.get_by_text("The worker has all of these tools")).to_be_visible()
        choose(page, "Case", "plain")
        button(page, "Run it").click()
        expect(verdict(page)).to_contain_text("CONFIRMED")
        tab(page, "Scoreboard")
        button(page, "Score them").click()
        expect(page.get_by_text("1 of 2", exact=True).first).to_be_visible()


def test_a_lab_that_was_only_found_says_what_it_will_start_and_waits(browser, tmp_path):
    with App(tmp_path) as app:
        page = browser.open(f"{app.url}/labs?lab=all_tests_pass&tab=run")
        expect(page.get_by_text("python server.py")).to_be_visible()
        expect(button(page, "Run both agents")).to_have_count(0)
        button(page, "Allow this lab").click()
        button(page, "Run both agents").click()
        expect(verdict(page)).to_contain_text("CONFIRMED")
