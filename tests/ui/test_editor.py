"""The editor never costs a draft: not by Undo, a tick, a lost connection, an upgrade or a failed fetch."""

import json
import os
import re
import sys

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browsing import App, button, expect_text, settle, text_in, verdict, write_in
from tests.support import processes_in, wait_until
from tests.ui.test_text_box import V1, V2, definition, expect_connected, start_from
from verifier_lab.common.fetching import store

COMMENTED = """---
# Mine, for the homework.
name: tissue-verifier
description: "Checks a report."   # keep it short

tools: mcp__tissue-analyzer__check_report  # the only one that it needs
# model: opus
model: inherit
---
Call `check_report`,   and give its verdict.


"""
TICKED = COMMENTED.replace("report  #", "report, mcp__tissue-analyzer__analyze_tissue  #")
NOTE_DIALOG = """new MutationObserver(changes => {
  window.sawDialog ||= changes.some(change => [...change.addedNodes].some(node => node.matches?.(".stDialog")));
}).observe(document.body, { childList: true })"""


def open_editor(app, browser, **options):
    page = browser.open(f"{app.url}/workbench?tab=edit", **options)
    expect(page.get_by_text("These are tissue-analyst's own tools")).to_be_visible()
    return page, definition(page)


def undo_through(page, *texts):
    for text in texts:
        button(page, "Undo").click()
        expect_text(definition(page), text)


@pytest.mark.parametrize("undo", ["button", "keys", "button, after a reload"])
def test_undo_brings_back_a_draft_that_was_scored_and_deleted(app, browser, undo):
    page, box = open_editor(app, browser)
    write_in(box, COMMENTED)
    page.keyboard.type("Be curt.")
    expect(page.get_by_text("Nothing to point out.")).to_be_visible()
    page.get_by_text("Score it").click()
    expect(page.get_by_role("group", name="mine")).to_be_visible()
    box.press("ControlOrMeta+a")
    box.press("Delete")
    expect(page.get_by_role("alert")).to_contain_text("is empty")
    if "reload" in undo:
        page.reload()
        expect_text(box, "")
    if undo == "keys":
        box.press("ControlOrMeta+z")
    else:
        button(page, "Undo").click()
    expect_text(box, COMMENTED + "Be curt.")
    expect(page.get_by_text("Nothing to point out.")).to_be_visible()


def test_a_tick_changes_only_the_tools_and_is_one_step_of_undo(app, browser):
    page, box = open_editor(app, browser)
    write_in(box, COMMENTED)
    expect(page.get_by_text("Nothing to point out.")).to_be_visible()
    switch = page.get_by_role("checkbox", name="analyze")
    for _ in range(2):
        expect(switch).not_to_be_checked()
        page.get_by_test_id("stCheckbox").get_by_text("analyze_tissue").click()
        expect_text(box, TICKED)
        wait_until(lambda: (app.home / "verifiers/.verifier.draft").read_text() == TICKED)
        expect(switch).to_be_checked()
        undo_through(page, COMMENTED)

    write_in(
        box, COMMENTED.replace("model: inherit", "color: blue\ndisallowedTools: mcp__tissue-analyzer__analyze_tissue")
    )
    expect(switch).to_be_disabled()
    page.get_by_test_id("stCheckbox").get_by_text("check_report").click()
    expect_text(box, re.compile(r"^tools: \[\]  # the only.*^color: blue$", re.DOTALL | re.MULTILINE))


def test_typing_goes_on_while_the_app_is_down_and_when_it_is_back(browser, tmp_path):
    with App(tmp_path) as app:
        page, box = open_editor(app, browser)
        write_in(box, typed := COMMENTED)
        page.evaluate(NOTE_DIALOG)

    def type_on(words):
        page.keyboard.type(words, delay=20)
        return words

    for _ in range(500):  # until Streamlit gives up, and opens its dialog
        typed += type_on("word ")
        if page.evaluate("window.sawDialog"):
            break
    assert page.evaluate("window.sawDialog")
    typed += type_on("Still here. ")
    assert text_in(box) == typed
    expect(page.get_by_text("no connection")).to_be_visible()

    with App(tmp_path, port=app.port):
        expect_connected(page, True)
        typed += type_on("And back.")
        assert text_in(box) == typed
        expect(page.get_by_text("Nothing to point out.")).to_be_visible()  # the old ticks were not taken for clicks
        button(page, "Save").click()
        expect(page.get_by_text("Saved as mine.")).to_be_visible()
        assert (app.home / "verifiers/mine.md").read_text().strip().endswith(typed.removeprefix("---"))


def test_the_texts_that_an_earlier_release_kept_in_the_browser_open(app, browser):
    page, box = open_editor(app, browser)
    write_in(box, "To learn the name that it is kept under.")
    [name] = page.evaluate("Object.keys(localStorage).filter(name => name.startsWith('box_'))")
    stored = {"texts": [None, "First.", COMMENTED, "Undone."], "at": 2}
    page.evaluate("([name, value]) => localStorage.setItem(name, value)", [name, json.dumps(stored)])
    page.reload()
    expect_text(box, COMMENTED)
    expect(page.get_by_text("Nothing to point out.")).to_be_visible()
    undo_through(page, "Undone.", "First.", V1)


def test_a_new_suggestion_never_costs_a_text_that_was_undone(course_app, browser):
    page, box = open_editor(course_app, browser)

    def suggest(text):
        """The box suggests the first version, as it is on the disk at the next click."""
        (course_app.course / "docs/verifier_versions/v1_reruns_the_work.md").write_text(text)
        page.get_by_text("Score it").click()
        expect_text(box, text)

    write_in(box, "Mine.")
    undo_through(page, V1)
    suggest(V1 + "Second.")
    undo_through(page, "Mine.", V1)  # to the first suggestion, which gives way like any other
    suggest(V1 + "Third.")


def test_the_keyboard_alone_edits_undoes_and_ticks(app, browser):
    page, box = open_editor(app, browser)
    write_in(box, COMMENTED)
    expect(page.get_by_text("Nothing to point out.")).to_be_visible()
    page.keyboard.press("Tab")
    expect(page.get_by_role("textbox", name="Name")).to_be_focused()
    switch = page.get_by_role("checkbox", name="analyze")
    switch.focus()
    for wanted in (TICKED, COMMENTED):
        page.keyboard.press("Space")
        expect_text(box, wanted)
        wait_until(lambda: (app.home / "verifiers/.verifier.draft").read_text() == wanted)  # noqa: B023
        settle(page)
        expect(switch).to_be_focused()
    box.press("Shift+Tab")
    expect(button(page, "Download")).to_be_focused()
    button(page, "Undo").focus()
    for _ in range(4):  # once more than there are steps
        page.keyboard.press("Enter")
    expect_text(box, V1)
    expect(button(page, "Undo")).to_be_focused()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
def test_it_is_highlighted_and_readable_by_day_and_on_a_phone_by_night(app, browser, scheme, width):
    page, box = open_editor(app, browser, width=width, color_scheme=scheme, has_touch=width < 500)
    write_in(box, COMMENTED)
    expect(page.get_by_role("textbox", name="Definition")).to_be_visible()
    parts = [box.get_by_text(words).last for words in ("description", "# keep it short", "check_report", "its verdict")]
    assert len({part.evaluate("part => getComputedStyle(part).color") for part in parts}) == 4
    page.evaluate(Axe().axe_script)
    assert page.evaluate("axe.run('.stBidiComponentIsolated').then(found => found.violations)") == []
    assert box.bounding_box()["x"] + box.bounding_box()["width"] <= width


def app_without_the_editor(folder, npm, port=None):
    """It and its children keep their packages in an empty folder, and `npm` is a shell script."""
    (programs := folder / "programs").mkdir(exist_ok=True)
    (folder / "prefix").mkdir(exist_ok=True)
    (programs / "sitecustomize.py").write_text(
        "import pathlib\nfrom verifier_lab.common import fetching\n"
        f"fetching.store = lambda: pathlib.Path({str(folder / 'prefix')!r})"
    )
    (programs / "npm").write_text(f"#!/bin/sh\n{npm}\n")
    (programs / "npm").chmod(0o755)
    variables = {"PATH": f"{programs}:{os.environ['PATH']}", "PYTHONPATH": str(programs)}
    return App(folder, environment=variables, port=port, program=(sys.executable, "-m", "verifier_lab"))


def test_without_the_editor_all_works_in_a_plain_box_whose_texts_the_editor_later_takes_over(browser, tmp_path):
    with app_without_the_editor(tmp_path, "echo No network. >&2; exit 1") as app:
        page, box = open_editor(app, browser, color_scheme="dark")  # a new profile has no editor in its cache
        expect(page.get_by_text("could not be fetched")).to_contain_text("start the app again")
        assert "No network.\nThe editor could not be fetched: npm failed" in app.log.read_text()
        write_in(box, COMMENTED)
        expect(page.get_by_text("Nothing to point out.")).to_be_visible()
        settle(page)
        page.get_by_test_id("stCheckbox").get_by_text("analyze_tissue").click()
        expect_text(box, TICKED)
        undo_through(page, COMMENTED)
        start_from(page, "v2")
        expect_text(box, V2)
        button(page, "Run it").click()
        expect(verdict(page)).to_contain_text("REJECTED")

    slow_npm = f'until [ -e "{tmp_path}/go" ]; do sleep 0.1; done; cp "{store()}"/*.tgz .'
    with app_without_the_editor(tmp_path, slow_npm, app.port):
        page.reload()
        expect(page.get_by_text("The editor is being fetched.")).to_be_visible()
        box.press("ControlOrMeta+End")
        page.keyboard.type("Before, ")
        (tmp_path / "go").touch()
        expect(page.locator(".cm-content")).to_be_focused()
        expect(page.get_by_text("The editor is being fetched.")).to_have_count(0)
        page.keyboard.type("after.")
        expect_text(box, V2 + "Before, after.")
        for _ in range(7):  # slow typing may be a step for each letter
            if text_in(box) != COMMENTED:
                button(page, "Undo").click()
        expect_text(box, COMMENTED)


def test_a_fetch_ends_with_the_app(tmp_path):
    with app_without_the_editor(tmp_path, "exec sleep 600") as app:
        wait_until(lambda: processes_in(app.scratch))
    assert processes_in(app.scratch) == []
    assert list(app.scratch.iterdir()) == []
