"""Exports made in the app, and what they show when they are opened."""

import pytest
from playwright.sync_api import expect

from tests.browsing import button, lane, upload
from tests.support import subagent_lines, write_trace


@pytest.fixture
def trace(tmp_path):
    work = [("Write", {"file_path": "tern/a.py", "content": "Al and Quillon are normal"}, "ok")]
    review = [("Read", {"file_path": "tern/a.py"}, "Al and Quillon are normal")]
    lines = [*subagent_lines("a", "coder", work, "done"), *subagent_lines("b", "reviewer", review, "APPROVED")]
    return write_trace(tmp_path / "t.jsonl", [*lines, *subagent_lines("c", "idler", [], "fine")])


@pytest.fixture
def page(app, browser, trace):
    opened = browser.open(f"{app.url}/traces?trace=upload")
    upload(opened, trace)
    expect(opened.get_by_role("tab", name="Audit")).to_have_attribute("aria-selected", "true")
    return opened


def downloaded(page, path):
    with page.expect_download() as download:
        button(page, "Download").click()
    assert download.value.suggested_filename == "run.html"
    download.value.save_as(path)
    return path


def test_what_is_typed_goes_though_download_is_pressed_at_once(page, tmp_path):
    page.get_by_role("button", name="Export as HTML").click()
    field = page.get_by_role("textbox", name="Also remove")
    field.press_sequentially("tern")
    outline = downloaded(page, tmp_path / "1.html").read_text()
    assert ("tern/a.py" in outline, "[removed]/a.py" in outline, "Quillon" in outline) == (False, True, False)

    page.get_by_text("Add the text").click()
    field.fill("Quillon, Al")
    assert "[removed] and [removed] are normal" in downloaded(page, tmp_path / "2.html").read_text()

    page.get_by_text("Add the text").click()
    assert "are normal" not in downloaded(page, tmp_path / "3.html").read_text()


def test_an_export_from_the_audit_tab_says_it_is_an_outline_and_holds_that_audit(page, browser, tmp_path):
    page.get_by_role("button", name="Export as HTML").click()
    exported = browser.open(downloaded(page, tmp_path / "proposed.html").as_uri())
    expect(exported.get_by_text("This is an outline.")).to_be_visible()
    expect(lane(exported, "coder")).to_contain_text("tern/a.py")
    expect(exported.locator(".review summary")).to_have_text("Saw the work reviewer checked coder")

    page = browser.open(f"{page.url}&worker=coder&checker=idler")
    page.get_by_role("button", name="Export as HTML").click()
    exported = browser.open(downloaded(page, tmp_path / "chosen.html").as_uri())
    expect(exported.locator(".review summary")).to_have_text("! Looked at nothing idler checked coder")
    expect(exported.locator(".review .concern")).to_contain_text("the agent file of idler")
