"""A class on loopback: an instructor, phones, and a server that is killed."""

import csv
import re
from functools import partial

import pytest
from playwright.sync_api import expect

from tests.browsing import button, classroom, expect_text, lead_link, verdict, write_in
from tests.support import wait_until
from verifier_lab.views.lesson import CONTENT_FILE, course_lesson

CHAPTER = course_lesson().chapters[1]
FIRST, SECOND = (choice.label for choice in CHAPTER.choices[:2])


def lead_the_question(browser, app):
    projector = browser.open(lead_link(app))
    expect(projector.get_by_role("dialog")).to_contain_text("Join to vote")
    projector.goto(f"{app.url}/?chapter=2")
    expect(projector.locator(".counts")).to_contain_text("joined")
    return projector


def vote(phone, label):
    button(phone, label).click()
    expect(phone.get_by_role("status")).to_contain_text(f"Counted: {label}")


def download_votes(projector):
    projector.get_by_role("button", name="join code and votes").click()
    with projector.expect_download() as download:
        projector.get_by_role("link", name="Download the votes (CSV)").click()
    button(projector, "Close").click()
    assert download.value.suggested_filename == "votes.csv"
    return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def go_to_chapter(page, number):
    page.get_by_role("button", name=f"Chapter {number}:").click()


def test_two_sections_in_a_row_with_a_vote_left_open_between_them(browser, tmp_path):
    left_open = course_lesson().chapters[2]
    with classroom(tmp_path) as app:
        projector, early = lead_the_question(browser, app), browser.open(f"{app.url}/vote", 375, 667)
        press(projector, "PageDown")
        vote(early, FIRST)
        press(projector, "PageDown", "End")
        expect(early.locator(".tally .right")).to_contain_text(FIRST)
        press(projector, "PageDown", "PageDown")
        vote(early, left_open.choices[1].label)

        # The link, opened again in the middle of a lecture, carries on at the open vote.
        projector.goto(link := lead_link(app))
        expect(projector.get_by_role("dialog")).to_contain_text("That vote is still open.")
        button(projector, "Carry on with lecture 1").click()
        expect(projector.locator("h1")).to_have_text(left_open.title)
        expect(projector.locator(".counts")).to_have_text("1 joined · 1 answered")
        early.goto("about:blank")
        projector.goto("about:blank")

    with classroom(tmp_path, port=app.port) as app:
        phone = browser.open(f"{app.url}/vote", 375, 667)
        expect(phone.locator("h1")).to_have_text("You have joined")  # and it is not asked the old question
        projector.goto(link)
        button(projector, "Begin a new lecture").click()
        expect(projector.get_by_role("dialog")).to_contain_text(f"{app.url}/vote1 joined")
        press(projector, "PageDown")
        expect(projector.locator("h1")).to_have_text(course_lesson().chapters[0].title)
        go_to_chapter(projector, 2)
        expect(button(projector, "Open the vote ›")).to_be_visible()
        assert projector.locator(".bars, .tally .right").count() == 0
        press(projector, "PageDown")
        vote(phone, SECOND)
        assert phone.get_by_text("round 2").count() == 0
        press(projector, "PageDown")
        expect(projector.locator(".tally b")).to_have_text(["0", "1"])
        assert projector.locator(".tally .right").count() == phone.locator(".tally .right").count() == 0

        # A third section, with no restart. The file is reached where there is no question.
        button(projector, "Start the lesson again").click()
        button(projector, "Begin a new lecture").click()
        expect(phone.locator("h1")).to_have_text("You have joined")
        expect(projector.get_by_role("dialog")).to_contain_text("Join to vote")
        press(projector, "PageDown")
        go_to_chapter(projector, 16)
        rows = download_votes(projector)
        assert [(row["lecture"], row["round"], row["choice"]) for row in rows if row["votes"] == "1"] == [
            ("1", "1", FIRST),
            ("1", "1", left_open.choices[1].label),
            ("2", "1", SECOND),
        ]
        projector.goto(f"{app.url}/join")
        with projector.expect_download() as download:
            projector.get_by_role("link", name="Download the votes (CSV)").click()
        assert len(download.value.path().read_text("utf-8-sig").splitlines()) == len(rows) + 1


@pytest.mark.parametrize(("scheme", "accent"), [("light", "rgb(67, 56, 202)"), ("dark", "rgb(169, 177, 255)")])
def test_a_phone_that_does_not_know_light_dark_keeps_the_ballots_colours(scheme, accent, browser, tmp_path):
    with classroom(tmp_path) as app:
        press(lead_the_question(browser, app), "PageDown")
        phone = browser.open(f"{app.url}/vote", 375, 667, color_scheme=scheme)
        phone.locator("style").evaluate(
            "style => style.innerHTML = style.innerHTML.replaceAll('light-dark', 'unknown')"
        )
        vote(phone, FIRST)
        expect(button(phone, FIRST)).to_have_css("background-color", accent)
        expect(button(phone, SECOND)).to_have_css("border", f"2px solid {accent}")


def test_leaving_the_lesson_by_the_menu_closes_its_vote(browser, tmp_path):
    with classroom(tmp_path) as app:
        projector, phone = lead_the_question(browser, app), browser.open(f"{app.url}/vote", 375, 667)
        press(projector, "PageDown")
        vote(phone, FIRST)
        projector.get_by_role("link", name="Compare").click()
        expect(projector.locator(".side")).to_have_count(2)
        expect(phone.locator(".tally")).to_contain_text(FIRST)
        expect(phone.locator(".tally .right")).to_have_count(0)


def test_the_join_code_a_link_from_slides_and_a_download_leave_the_vote_alone(browser, tmp_path):
    with classroom(tmp_path) as app:
        projector, phone = lead_the_question(browser, app), browser.open(f"{app.url}/vote", 375, 667)
        student = browser.open(app.url)
        student.get_by_role("button", name="Download").click()
        expect(button(student, "Download the lesson")).to_be_visible()
        press(projector, "PageDown")
        vote(phone, FIRST)
        downloads = []
        student.on("download", lambda download: downloads.append(download))
        button(student, "Download the lesson").click()
        expect(student.get_by_text("Download it when the vote has closed.")).to_be_visible()

        # The code is shown both ways.
        button(projector, "Join code").click()
        press(projector, "PageDown")
        expect(projector.locator("dialog.detail")).to_have_count(0)  # it has counts too, and is removed a moment later
        expect(projector.locator(".counts")).to_contain_text("1 answered")
        orders = []
        projector.on("request", lambda request: orders.append(request.post_data) if "/class/lead" in request.url else 0)
        projector.get_by_text("More", exact=True).click()
        projector.get_by_role("menuitem", name="Join this classroom").click()
        expect(projector.get_by_alt_text("QR code of the address")).to_be_visible()
        projector.evaluate("new Promise(done => setTimeout(done, 700))")  # after the timer that watches the address
        vote(phone, SECOND)
        assert (orders, downloads) == ([], [])

        (from_slides := projector.context.new_page()).goto(f"{app.url}/?chapter=2")
        expect(from_slides.locator(".counts")).to_contain_text("1 answered")
        assert from_slides.get_by_role("dialog").count() == 0
        from_slides.close()

        projector.get_by_role("link", name="Compare").click()
        expect(phone.get_by_role("status")).to_contain_text("This vote is closed")
        with student.expect_download():
            button(student, "Download the lesson").click()

    # After a start of the server, the stored votes may be last week's. So then the link does ask.
    projector.goto("about:blank")
    with classroom(tmp_path, port=app.port) as app:
        (from_slides := projector.context.new_page()).goto(f"{app.url}/?chapter=2")
        expect(button(from_slides, "Begin a new lecture")).to_be_visible()


def test_two_chapters_with_one_question_have_a_tally_each_and_two_choices_can_be_right(browser, course, tmp_path):
    choices = "[{label: A gate, right_if: true}, Nobody, {label: A re-check, right_if: true}]"
    (course / CONTENT_FILE).write_text(f"- title: Vote\n  question: Who checks?\n  choices: {choices}\n" * 2)
    with classroom(tmp_path, environment={"VERIFIER_LAB_COURSE": str(course)}) as app:
        projector, phone = lead_the_question(browser, app), browser.open(f"{app.url}/vote", 375, 667)
        for number, label in ((1, "Nobody"), (2, "A re-check")):
            go_to_chapter(projector, number)
            button(projector, "Open the vote ›").click()
            expect(phone.get_by_role("status")).to_have_text("Choose one.")
            vote(phone, label)
            press(projector, "PageDown", "PageDown")
            expect(phone.locator(".tally .right > span:first-child")).to_have_text(["✓ A gate", "✓ A re-check"])
        expect(projector.locator(".reply")).to_have_text("The answer: A gate, or A re-check.")
        assert [(row["chapter"], row["round"], row["votes"], row["right"]) for row in download_votes(projector)] == [
            *(("Vote", "1", "0", "true"), ("Vote", "1", "1", "false"), ("Vote", "1", "0", "true")),
            *(("Vote (2)", "1", "0", "true"), ("Vote (2)", "1", "0", "false"), ("Vote (2)", "1", "1", "true")),
        ]


def test_a_vote_is_closed_though_the_lesson_goes_long_before_the_address_changes(browser, tmp_path):
    with classroom(tmp_path) as app:
        projector, phone = lead_the_question(browser, app), browser.open(f"{app.url}/vote", 375, 667)
        press(projector, "PageDown")
        vote(phone, FIRST)
        projector.locator(".lesson").evaluate("""lesson => {
            lesson.remove();
            setTimeout(() => history.pushState(null, "", "/compare"), 700);
        }""")
        expect(phone.locator(".tally")).to_contain_text(FIRST)


def test_slips_of_the_hand_hide_no_tally_and_leave_no_vote_open(browser, course, tmp_path):
    with classroom(tmp_path, environment={"VERIFIER_LAB_COURSE": str(course)}) as app:
        projector, phone = lead_the_question(browser, app), browser.open(f"{app.url}/vote", 375, 667)
        status, votes = phone.get_by_role("status"), projector.locator(".tally b")
        (reader := phone.context.new_page()).goto(f"{app.url}/class/lesson#chapter=2&step=11")
        expect(reader.locator(".reply")).to_be_visible()

        # One PageDown too many, or two, and the clicker can still ask the question.
        press(projector, "PageDown", "PageDown")
        expect(projector.locator(".prompt")).to_contain_text("Nobody voted.")
        press(projector, "PageDown", "PageUp")
        button(projector, "Open the vote ›").dblclick(delay=150)
        vote(phone, FIRST)

        # The students' own lesson is put away, and leads back to the vote.
        expect(reader.locator(".reply")).to_be_hidden()
        reader.get_by_role("link", name="Go to the vote").click()
        reader.goto(f"{app.url}/class/lesson")
        expect(reader.get_by_role("status")).to_contain_text(f"Counted: {FIRST}")
        reader.goto(f"{app.url}/?chapter=2&step=11")
        expect(reader.get_by_role("link", name="Go to the vote")).to_be_visible()

        # A double click, a second round that nobody wanted, and stepping back.
        button(projector, "Close the vote ›").dblclick(delay=150)
        expect(votes).to_have_text(["1", "0"])
        expect(reader.locator(".reply")).to_be_visible()
        press(projector, "PageUp")
        expect(phone.get_by_text("round 2")).to_be_visible()
        press(projector, "PageDown")
        expect(status).to_contain_text(f"You chose: {FIRST}")
        expect(votes).to_have_text(["1", "0"])
        press(projector, "PageDown", "PageUp", "PageUp")
        expect(projector.locator("h1")).to_have_text(course_lesson().chapters[0].title)
        expect(status).to_contain_text(f"You chose: {FIRST}")

        # Every way out of a chapter closes its vote.
        go_to_chapter(projector, 2)
        for leave in (
            lambda: go_to_chapter(projector, 10),
            projector.go_back,
            lambda: projector.goto(f"{app.url}/?chapter=5"),
        ):
            button(projector, "‹ Vote again").click()
            vote(phone, SECOND)
            leave()
            expect(status).to_contain_text("This vote is closed")
            go_to_chapter(projector, 2)

        # The choices of an open question are edited, and become long.
        button(projector, "‹ Vote again").click()
        vote(phone, FIRST)
        long = "It confirms the report, because it asks the same classifier the same question with the same settings"
        content = course / CONTENT_FILE
        content.write_text(content.read_text().replace(f"label: {FIRST}", f"label: {long}", 1))
        projector.reload()
        expect(status).to_contain_text("This vote is closed")
        expect(button(projector, "Open the vote ›")).to_be_visible()
        press(projector, "PageDown")
        vote(phone, long)
        press(projector, "PageDown")
        expect(votes).to_have_text(["1", "0"])
        expect(projector.locator(".tally")).to_be_in_viewport(ratio=1)
        for part in (".question h2", ".tally li > span"):
            assert projector.locator(part).first.bounding_box()["height"] < 70  # at most two lines


def test_a_class_votes_twice_and_a_killed_server_loses_nothing(browser, tmp_path):
    with classroom(tmp_path) as app:
        projector = browser.open(link := lead_link(app))
        phones = [browser.open(f"{app.url}/vote", 375, 667) for _ in range(3)]
        expect(projector.get_by_role("dialog")).to_contain_text(f"{app.url}/vote3 joined")
        projector.goto(f"{app.url}/?chapter=2")
        expect(projector.locator(".counts")).to_have_text("3 joined")
        projector.keyboard.press("PageDown")
        for phone, label in ((phones[0], SECOND), (phones[0], FIRST), (phones[1], SECOND), (phones[2], SECOND)):
            vote(phone, label)
        expect(projector.locator(".counts")).to_have_text("3 joined · 3 answered")
        assert projector.locator(".bars").count() == phones[0].locator(".bars").count() == 0
        projector.keyboard.press("PageDown")
        expect(projector.locator(".tally b")).to_contain_text(["1", "2"])
        projector.keyboard.press("PageUp")
        expect(phones[0].get_by_text("round 2")).to_be_visible()
        vote(phones[0], FIRST)
        vote(phones[1], FIRST)

        student = phones[2].context.new_page()
        student.goto(f"{app.url}/workbench?tab=edit")
        button(student, "Save").click()
        expect(student.get_by_text("Saved as mine.")).to_be_in_viewport()
        write_in(student.get_by_label("Definition", exact=True), "half a thought")
        expect(student.get_by_role("alert")).to_contain_text("frontmatter")
        student.goto(f"{app.url}/run?verifier=mine")
        button(student, "Run both agents").click()
        expect(student).to_have_url(re.compile("run=2"))
        expect(verdict(student)).to_contain_text("CONFIRMED")
        app.process.kill()

    expect(projector.locator(".prompt")).to_contain_text("The answer waits until the vote is closed.")
    counter = projector.locator(".counter").inner_text()
    for key in ("PageDown", "End"):
        with projector.expect_event("requestfailed"):
            projector.keyboard.press(key)
    with projector.expect_event("requestfailed"):
        button(projector, "Play").click()
    expect(projector.locator(".counter")).to_have_text(counter)
    button(phones[2], SECOND).click()
    expect(phones[2].get_by_role("status")).to_have_text("Connecting…")
    with classroom(tmp_path, port=app.port) as app:
        assert lead_link(app) == link
        expect(phones[2].get_by_role("status")).to_contain_text(f"Counted: {SECOND}")
        phones[0].reload()
        expect(phones[0].get_by_role("status")).to_contain_text(f"Counted: {FIRST}")
        expect(projector.locator(".counts")).to_have_text("3 joined · 3 answered")
        projector.keyboard.press("PageDown")
        expect(projector.locator(".tally b")).to_contain_text(["1 → 2", "2 → 1"])
        projector.keyboard.press("End")
        right = next(choice.label for choice in CHAPTER.choices if choice.right)
        for screen in (projector, phones[1]):
            expect(screen.locator(".tally .right")).to_contain_text(right)
        expect(verdict(projector)).to_contain_text("CONFIRMED")
        assert [row["votes"] for row in download_votes(projector) if row["choice"] == FIRST] == ["1", "2"]

        reopened = browser.open(student.url, storage_state=student.context.storage_state())
        expect(reopened.locator(".about .title")).to_contain_text("mine")
        reopened.goto(f"{app.url}/workbench?tab=edit")
        expect_text(reopened.get_by_label("Definition", exact=True), "half a thought")
        assert all(each["expires"] > 0 for each in student.context.cookies() if "verifier" in each["name"])


def hold_answers(page, path):
    """The server acts on each request at once, but the page gets the answer only when the test releases it."""
    held = []
    page.route(f"**{path}", lambda route: held.append(partial(route.fulfill, response=route.fetch())))

    def release():
        wait_until(lambda: page.evaluate("true") and held)  # Playwright serves routes only while it is called
        with page.expect_request_finished(lambda request: request.url.endswith(path)):
            held.pop(0)()

    return release


def test_a_slow_answer_loses_no_press_and_brings_back_no_old_count(browser, tmp_path):
    with classroom(tmp_path) as app:
        projector, phone = lead_the_question(browser, app), browser.open(f"{app.url}/vote", 375, 667)
        counts, release = projector.locator(".counts"), hold_answers(projector, "/class/lead")
        projector.keyboard.press("PageDown")
        vote(phone, FIRST)
        expect(counts).to_have_text("1 joined · 1 answered")
        counts.evaluate("""it => new MutationObserver(() => (window.shown ??= []).push(it.textContent))
            .observe(it, { childList: true })""")
        for key in ("PageDown", "PageUp"):
            projector.keyboard.press(key)
        release()
        expect(phone.get_by_role("status")).to_contain_text("This vote is closed")
        assert "1 joined · 0 answered" not in projector.evaluate("window.shown")
        release()
        expect(phone.get_by_text("round 2")).to_be_visible()
        release()


def test_a_slow_answer_does_not_undo_a_later_vote_on_the_screen(browser, tmp_path):
    with classroom(tmp_path) as app:
        projector, phone = lead_the_question(browser, app), browser.open(f"{app.url}/vote", 375, 667)
        projector.keyboard.press("PageDown")
        release = hold_answers(phone, "/class/vote")
        button(phone, FIRST).click()
        expect(projector.locator(".counts")).to_contain_text("1 answered")
        (second_tab := phone.context.new_page()).goto(phone.url)
        vote(second_tab, SECOND)
        projector.keyboard.press("PageDown")
        expect(phone.get_by_role("status")).to_contain_text(f"You chose: {SECOND}")
        release()
        assert f"You chose: {SECOND}" in phone.get_by_role("status").inner_text()
