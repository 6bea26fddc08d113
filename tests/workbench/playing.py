"""Playing the page as a student does, in any browser."""

from playwright.sync_api import expect

from tests.browsing import button, write_in
from tests.workbench.plays import SOLUTIONS
from verifier_lab.course.workbench.levels import read_levels

STARTING_MS = 120_000  # for Python, on a busy machine


def wait_for_python(page):
    expect(page.locator("#page")).to_have_attribute("data-python", "ready", timeout=STARTING_MS)


def go_to(page, level):
    page.get_by_role("link", name=f"Level {level}:").click()
    expect(page.get_by_role("heading", level=2)).to_contain_text(f"{level}. ")


def code_box(page):
    return page.get_by_role("textbox", name="Your code")


def code_in(page):
    return "\n".join(page.locator(".cm-line").all_text_contents())


def outcome(page):
    return page.locator(".outcome-line")


def run(page, text):
    write_in(code_box(page), text)
    button(page, "Run").click()


def solve(page, step):
    text = SOLUTIONS[step.id]
    kind = step.__struct_config__.tag
    expect(page.locator(f".{kind}-step .goal")).to_contain_text(step.goal[:20])
    if kind == "report":
        write_in(page.get_by_role("textbox", name="Your report"), text)
    elif kind in ("tools", "run"):
        for box in page.get_by_role("checkbox").all():
            box.set_checked(box.get_attribute("value") in text.split())
        if kind == "run":
            button(page, "Check my answer").click()
    else:
        run(page, text)
    expect(outcome(page)).to_contain_text("Solved", timeout=STARTING_MS)


def play_through(page, numbers=range(1, 8)):
    """By the page's own links, where one level follows another."""
    for number in numbers:
        level = read_levels().levels[number - 1]
        if number - 1 not in numbers:
            go_to(page, number)
        for step in level.steps:
            solve(page, step)
            if step is level.steps[-1]:
                expect(outcome(page)).to_contain_text("What you learned")
                if level.question:
                    page.get_by_role("textbox", name="For your hand-in").fill(f"Mój pomysł on {level.id}.")
            outcome(page).get_by_role("link").click()
