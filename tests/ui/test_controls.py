"""A control does what it shows, even when the next click comes at once."""

import re

from playwright.sync_api import expect

from tests.browsing import button, choose, expect_text, open_installation, open_options, upload, verdict, write_in
from tests.support import ROOT

V2 = (ROOT / "docs/verifier_versions/v2_checks_the_file.md").read_text()


def run(page, said):
    before = page.url
    button(page, "Run both agents").click()
    expect(page).not_to_have_url(before)
    expect(verdict(page)).to_contain_text(said)
    expect(button(page, "Run both agents")).to_be_enabled()


def test_a_run_uses_what_the_controls_and_the_files_say_at_the_click(course_app, browser):
    page, installed = browser.open(f"{course_app.url}/run"), course_app.course / ".claude/agents/tissue-verifier.md"
    page.get_by_role("button", name="Played by: Claude Code").click()
    page.get_by_text("Scripted", exact=True).click()
    expect(page.get_by_role("button", name="Played by: Scripted")).to_be_visible()
    page.reload()
    expect(page.get_by_role("button", name="Played by: Scripted")).to_be_visible()

    installed.write_text(V2 + "Be brief.\n")
    run(page, "REJECTED")
    open_installation(page)
    button(page, "Put v1 back").click()
    expect(page.get_by_text("Installed for plain claude: v1")).to_be_visible()
    open_options(page)
    page.get_by_text("40x", exact=True).click()
    run(page, "CONFIRMED")
    expect(page.locator(".about .title")).to_contain_text("40x")

    open_options(page)
    page.get_by_role("slider", name="Damage threshold").press("ArrowLeft")
    expect(page).to_have_url(re.compile("threshold=0.44"))
    expect(page.get_by_text("The last run differs in: threshold.")).to_be_visible()
    expect(verdict(page)).to_have_count(0)
    expect(page).not_to_have_url(re.compile("run="))
    choose(page, "Slide", "Normal")
    expect(page.get_by_text("The last run differs in: slide, threshold.")).to_be_visible()
    button(page, "Show the last run").click()
    expect(verdict(page)).to_contain_text("CONFIRMED")
    expect(page.get_by_text("not of your present choices. It differs in: slide, threshold.")).to_be_visible()
    button(page, "Replay").click()
    expect(page.get_by_role("menuitem")).to_contain_text([re.compile(r"\d:\d\d: CONFIRMED.*40x"), "REJECTED"])


def test_path_b_keeps_a_typed_question(course_app, browser):
    page = browser.open(f"{course_app.url}/run?tab=b")
    write_in(page.get_by_label("Your question"), "Is it torn?")
    open_options(page)
    page.get_by_text("40x", exact=True).click()
    expect(page).to_have_url(re.compile("magnification=40"))
    expect_text(page.get_by_label("Your question"), "Is it torn?")


def test_on_a_phone_no_plot_or_table_runs_off_the_screen(app, browser):
    page = browser.open(app.url, 375, 667)
    for link, parts in {
        "workbench?tab=score&who=measured": ".plain-table td",
        "run?tab=b": "[role=tab], .st-key-run_controls button, .st-key-change_lab",
        "run?lab=backfill&tab=grid": ".st-key-grid button",
        "run?lab=backfill&tab=grid&sentences=0": ".legendtext, .annotation, .textpoint",
    }.items():
        page.goto(f"{app.url}/{link}")
        expect(page.locator(parts).filter(visible=True).first).to_be_visible()
        edges = page.locator(parts).evaluate_all("all => all.map(each => each.getBoundingClientRect().right)")
        assert max(edges) <= 375, link


def test_on_a_phone_a_refusal_is_in_view_and_the_menu_closes(app, browser, tmp_path):
    (tmp_path / "cut.png").write_bytes(b"\x89PNG")
    page = browser.open(app.url, 375, 667)
    page.get_by_test_id("stExpandSidebarButton").click()
    page.get_by_role("link", name="Run", exact=True).click()
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
    open_options(page)
    page.get_by_test_id("stFileUploader").scroll_into_view_if_needed()
    upload(page, tmp_path / "cut.png")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    page.get_by_test_id("stExpandSidebarButton").click()
    page.get_by_role("link", name="Compare", exact=True).click()
    expect(page.locator(".side .headline").first).to_be_attached()
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
