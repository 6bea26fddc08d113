"""A control does what it shows, even when the next click comes at once."""

import re

from playwright.sync_api import expect

from tests.browsing import button, choose, upload, verdict
from tests.support import ROOT

V1, V2 = (
    (ROOT / "docs/verifier_versions" / name).read_text() for name in ("v1_reruns_the_work.md", "v2_checks_the_file.md")
)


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
    button(page, "Put v1 back").click()
    expect(page.get_by_role("radio", name="v1")).to_be_checked()
    page.get_by_text("40x", exact=True).click()
    run(page, "CONFIRMED")
    expect(page.locator(".about .title")).to_contain_text("40x")

    page.get_by_role("slider", name="Damage threshold").press("ArrowLeft")
    expect(page).to_have_url(re.compile("threshold=0.44"))
    expect(verdict(page)).to_contain_text("CONFIRMED")
    choose(page, "Slide", "Normal")
    expect(page.get_by_text("and not of the slide in the sidebar")).to_be_visible()
    button(page, "Others").click()
    expect(page.get_by_role("menuitem")).to_contain_text([re.compile(r"\d:\d\d: CONFIRMED.*40x"), "20x"])


def test_path_b_keeps_a_typed_question(course_app, browser):
    page = browser.open(f"{course_app.url}/run?tab=b")
    page.get_by_label("Your question").fill("Is it torn?")
    page.get_by_text("40x", exact=True).click()
    expect(page).to_have_url(re.compile("magnification=40"))
    expect(page.get_by_label("Your question")).to_have_value("Is it torn?")


def test_neither_a_second_tab_nor_an_upload_destroys_a_draft(app, browser, tmp_path):
    (tmp_path / "other.md").write_text(V2)
    first = browser.open(f"{app.url}/workbench?tab=edit")
    second = browser.open(first.url)
    box = second.get_by_label("Definition", exact=True)
    button(second, "Run it on the fold").click()
    expect(second.get_by_text("This run is of the text below")).to_be_visible()
    expect(second.get_by_text("Close the run")).to_be_visible()
    place = box.bounding_box()["y"]
    drafts = [V1.replace("model: inherit", f"{key}: 1") for key in ("one", "two")]
    for page, draft, key in zip((first, second), drafts, ("one", "two"), strict=True):
        page.get_by_label("Definition", exact=True).fill(draft + key)
        expect(page.get_by_text(f"Not passed on to a run: {key}")).to_be_visible()
    expect(second.get_by_text("This run is not of the text below")).to_be_visible()
    assert second.get_by_text("This run is not").bounding_box()["y"] < place
    upload(second, tmp_path / "other.md")
    expect(box).to_have_value(V2)
    for earlier in (drafts[1] + "two", drafts[0] + "one"):
        button(second, "Undo").first.click()
        expect(box).to_have_value(earlier)


def test_on_a_phone_a_refusal_is_in_view_and_the_menu_closes(app, browser, tmp_path):
    (tmp_path / "cut.png").write_bytes(b"\x89PNG")
    page = browser.open(app.url, 375, 667)
    page.get_by_test_id("stExpandSidebarButton").click()
    page.get_by_role("link", name="Run", exact=True).click()
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
    page.get_by_test_id("stExpandSidebarButton").click()
    page.get_by_test_id("stFileUploader").scroll_into_view_if_needed()
    upload(page, tmp_path / "cut.png")
    expect(page.get_by_test_id("stSidebar").get_by_role("alert")).to_be_in_viewport()
    page.get_by_role("link", name="Compare", exact=True).click()
    expect(page.locator(".side .headline").first).to_be_attached()
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
