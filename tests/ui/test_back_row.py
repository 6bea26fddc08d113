"""The lesson as a lecturer gives it: with two keys, on a small projector."""

import re

import pytest
from playwright.sync_api import expect

from tests.browsing import button
from verifier_lab.views.lesson import course_lesson

CHAPTERS = course_lesson().chapters

# The smallest type on screen, that of the evidence, and whatever is cut off or covered.
MEASURE = """lesson => {
  const texts = root => [...root.querySelectorAll("*")].filter(each =>
    each.checkVisibility({ visibilityProperty: true })
    && [...each.childNodes].some(node => node.nodeType === 3 && node.data.trim()));
  const least = elements => Math.min(99, ...elements.map(each => parseFloat(getComputedStyle(each).fontSize)));
  const box = part => lesson.querySelector(part).getBoundingClientRect();
  const evidence = [...lesson.querySelectorAll(".spot :is(b, code), .headline, .rightness, .checks .failed code")];
  const cut = [...lesson.querySelectorAll(".scene, .spot, .side-of, .outcome")]
    .filter(each => each.scrollHeight > each.clientHeight + 2);
  return {
    smallest: least(texts(lesson)),
    evidence: least(evidence.filter(each => each.checkVisibility() && !each.closest(".small"))),
    cut: cut.map(each => each.className),
    covered: box(".scene").bottom > box(".prompt").top + 1 || box(".prompt").bottom > innerHeight + 1,
  };
}"""


def walk(page):
    """Predict the second choice of each chapter, and step to the end. Yields at every step."""
    for chapter in CHAPTERS:
        expect(page.locator("h1")).to_have_text(chapter.title)
        for _ in chapter.choices[:2]:
            page.keyboard.press("PageUp")
        while page.locator(".choices").count():
            yield chapter
            page.keyboard.press("PageDown")
        if chapter.choices:
            expect(page.locator(".reply")).to_contain_text(f"You said: {chapter.choices[1].label}.")
        yield chapter
        page.keyboard.press("PageDown")


@pytest.mark.parametrize("height", [720, 585])
def test_two_keys_teach_the_whole_lesson_in_large_type(height, app, browser):
    page, faults = browser.open(f"{app.url}/?chapter=1", height=height), set()
    for chapter in walk(page):
        seen = page.locator(".lesson").evaluate(MEASURE)
        if seen["smallest"] < 16 or seen["covered"] or (height == 720 and (seen["evidence"] < 22 or seen["cut"])):
            faults.add((chapter.title, page.url.partition("?")[2], str(seen)))
    assert sorted(faults) == []


def test_too_many_page_ups_go_round_the_choices_and_then_back_and_keep_the_bet(app, browser):
    page = browser.open(f"{app.url}/?chapter=2")
    first, second = (choice.label for choice in CHAPTERS[1].choices)
    expect(page.locator(".choices")).to_be_visible()
    for label in (first, second, first, second):
        page.keyboard.press("PageUp")
        expect(page.locator(".choice[aria-pressed=true]")).to_contain_text(label)
        expect(page.locator("h1")).to_have_text(CHAPTERS[1].title)
    expect(page.locator(".hint")).to_contain_text("PageUp now goes back a chapter")
    page.keyboard.press("PageUp")
    expect(page.locator("h1")).to_have_text(CHAPTERS[0].title)
    page.keyboard.press("PageDown")
    expect(page.locator(".choice[aria-pressed=true]")).to_contain_text(second)
    page.keyboard.press("PageUp")
    expect(page.locator(".choice[aria-pressed=true]")).to_contain_text(first)


def test_an_open_card_does_not_stop_the_clicker(app, browser):
    page = browser.open(f"{app.url}/?chapter=2&step=6")
    page.locator(".card.call").first.click()
    expect(page.locator("dialog")).to_be_visible()
    page.keyboard.press("PageDown")
    expect(page.locator("dialog")).to_be_hidden()


def test_a_prediction_outlives_a_reload_cannot_be_made_late_and_back_returns(app, browser):
    page = browser.open(f"{app.url}/?chapter=2")
    expect(page.locator(".choices")).to_be_visible()
    for key in ("2", "End", "1"):
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile("step="))
    page.reload()
    expect(page.locator(".reply")).to_contain_text(f"You said: {CHAPTERS[1].choices[1].label}.")
    page.keyboard.press("PageDown")
    expect(page.locator("h1")).to_have_text(CHAPTERS[2].title)
    for key in ("End", "Home", "1", "End"):
        page.keyboard.press(key)
    expect(page.locator(".reply")).to_contain_text("The answer:")
    page.go_back()
    expect(page.locator("h1")).to_have_text(CHAPTERS[1].title)


def test_one_press_too_many_locks_nothing_and_a_rehearsal_can_be_forgotten(app, browser):
    page, reply = browser.open(app.url), f"You said: {CHAPTERS[0].choices[0].label}."
    expect(page.locator(".choices")).to_be_visible()
    for key in ("PageDown", "PageUp", "PageUp", "PageDown"):  # past the question, back, choose, and on
        page.keyboard.press(key)
    expect(page.locator(".reply")).to_contain_text(reply)
    for key in ("PageDown", "2", "End"):
        page.keyboard.press(key)
    expect(page.locator(".reply")).to_contain_text(f"You said: {CHAPTERS[1].choices[1].label}.")
    button(page, "Start the lesson again").click()
    page.reload()
    for chapter in CHAPTERS[:2]:
        expect(page.locator("h1")).to_have_text(chapter.title)
        expect(page.locator(".choice:enabled[aria-pressed=false]")).to_have_count(len(chapter.choices))
        page.keyboard.press("End")
        page.keyboard.press("PageDown")


def test_on_a_phone_the_step_buttons_stay_where_they_are(app, browser):
    page, places = browser.open(f"{app.url}/?chapter=2", 375, 667), set()
    for _ in range(12):
        places.add(tuple(round(value) for value in button(page, "On").bounding_box().values()))
        button(page, "On").click()
    [(_, top, _, height)] = places
    assert 667 * 0.75 < top <= 667 - height
