import re

import pytest
from playwright.sync_api import expect

from tests.browsing import button, choose, expect_text, lane, verdict, write_in


def test_the_page_can_be_walked_from_a_prediction_to_the_chooser(app, browser):
    page = browser.open(f"{app.url}/run?lab=backfill")
    page.get_by_text("Closes, all fresh").click()
    button(page, "Run").click()
    expect(page.locator(".said.neutral")).to_contain_text("What happened: closes, some stale.")
    expect(page.locator(".strip .key")).to_have_text(["claimed: 14 of 14", "actual: 12 of 14"])

    choose(page, "Check", "Gate")
    expect(page.get_by_text("The last run differs in: placement")).to_be_visible()
    expect(verdict(page)).to_have_count(0)
    expect(page.get_by_text("Code checks the table")).to_be_visible()
    button(page, "Run").click()
    expect(page.get_by_role("radio", name="Closes, all fresh")).to_be_disabled()
    expect(lane(page, "gate")).to_contain_text("code, no model")
    expect(page.locator(".truth .headline")).to_have_text("14 of 14 fresh")

    page.get_by_role("tab", name="Every placement").click()
    expect(page.locator(".st-key-grid button")).to_have_count(35)
    expect(page.get_by_text("What the scripted agents assume")).to_be_visible()
    page.locator(".st-key-right-gate-missing_source button").click()
    expect(verdict(page.get_by_role("dialog"))).to_contain_text("LEFT OPEN")
    page.keyboard.press("Escape")

    expect(page.locator(".legendtext").last).to_have_text("Gate results")
    longest = page.locator(".textpoint").first.text_content()
    page.get_by_role("slider").press("Home")
    expect(page.locator(".textpoint").first).not_to_have_text(longest)

    page.get_by_role("tab", name="Your own task").click()
    expect(page.get_by_text("The gate passes it.")).to_have_count(2)
    write_in(page.get_by_label("The sound runbook"), "True, and too short.")
    expect(page.locator(".said.neutral").first).to_contain_text("The gate wants")
    for name, shown in (("Every placement", ".legendtext"), ("Your own task", "[role=textbox]")):
        page.get_by_role("tab", name=name).click()
        expect(page.locator(shown).first).to_be_visible()
    expect_text(page.get_by_label("The sound runbook"), "True, and too short.")
    expect(page.locator(".said.neutral").first).to_contain_text("The gate wants")

    for number in range(4):
        expect(page.get_by_text("No advice yet")).to_be_visible()
        page.get_by_test_id("stRadio").nth(number).get_by_text("No", exact=True).click()
    expect(page.locator("h3").first).to_have_text("A supervisor's review of what is handed back")
    page.get_by_test_id("stRadio").first.get_by_text("Yes").click()
    expect(page.locator("h3").first).to_have_text("A gate")


def test_the_placement_with_a_verifier_offers_the_labs_versions(app, browser):
    page = browser.open(f"{app.url}/run?lab=backfill&placement=transcript_verifier")
    for verifier, fresh in (("v1", "12 of 14"), ("v2", "14 of 14")):
        page.get_by_role("radio", name=verifier).click()
        page.get_by_role("radio", name="Closes, all fresh").click()
        button(page, "Run").click()
        expect(page.locator(".truth")).to_contain_text(fresh)
        expect(page.get_by_text("You predicted: closes, all fresh.")).to_be_visible()


@pytest.mark.parametrize("sentences", [0, 14])
def test_every_bar_that_is_shorter_than_the_cheapest_mend_says_that_it_misses(sentences, app, browser):
    page = browser.open(f"{app.url}/run?lab=backfill&tab=grid&sentences={sentences}")
    expect(page.locator(".textpoint")).to_have_count(7)
    names = page.locator(".annotation").all_text_contents()
    sizes = [int(text.replace(",", "")) for text in page.locator(".textpoint").all_text_contents()]
    cheapest = re.search("“(.*)”", page.get_by_text("Every shorter bar misses").inner_text())[1]
    least = sizes[names.index(f"{cheapest}: ✓ mends it")]
    assert {name.partition(": ")[2] for name, size in zip(names, sizes, strict=True) if size < least} == {"✕ misses it"}
    assert "Gate: ✓ mends it" in names
