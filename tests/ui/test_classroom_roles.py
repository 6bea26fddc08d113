"""What a visitor and the instructor can each reach in a classroom."""

import pytest
from playwright.sync_api import expect

from tests.browsing import classroom, lead_link
from verifier_lab.views.lesson import course_lesson

FROM_THE_ROOM = {"X-Forwarded-For": "192.0.2.7"}  # how a request on loopback says that it came from elsewhere


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    with classroom(tmp_path_factory.mktemp("room"), environment={"VERIFIER_LAB_CLAUDE": "true"}) as app:
        yield app


def test_the_server_lets_no_visitor_lead_reveal_or_see_the_count(room, browser):
    page = browser.open(f"{room.url}/vote", extra_http_headers={"x-verifier-lab-role": "host"})
    for action in ("begin", "open", "close", "reveal"):
        order = {"action": action, "asked": {"title": "A", "question": "Well?", "choices": ["Yes", "No"]}}
        assert page.request.post(f"{room.url}/class/lead", data=order).status == 403
    assert [page.request.get(room.url + path).status for path in ("/class/votes.csv", "/lead/guess")] == [403, 403]
    watch = """new Promise(done => Object.assign(new WebSocket(`ws://${location.host}/class/projector`),
        { onmessage: () => done("told"), onclose: () => done("refused") }))"""
    assert page.evaluate(watch) == "refused"
    for body, status in (({"round": 1, "choice": 0}, 409), ({"round": "1"}, 400), ("x" * 20_000, 400)):
        assert page.request.post(f"{room.url}/class/vote", data=body).status == status
    page.goto(f"{room.url}/run")
    expect(page.get_by_text("Live runs are off in a classroom")).to_be_visible()


def test_a_live_run_needs_the_instructors_link_and_this_machine(room, browser):
    here, elsewhere = browser.open(lead_link(room)), browser.open(lead_link(room), extra_http_headers=FROM_THE_ROOM)
    for page in (here, elsewhere):
        expect(page.get_by_role("dialog")).to_contain_text("Join to vote")
        page.goto(f"{room.url}/run")
    expect(here.get_by_role("button", name="Played by: Claude Code")).to_be_visible()
    expect(here.get_by_text("Use this verifier in a terminal")).to_be_visible()
    expect(elsewhere.get_by_text("Live runs are off in a classroom")).to_be_visible()
    expect(elsewhere.get_by_text("Use this verifier in a terminal")).to_have_count(0)


def test_the_lesson_on_a_phone_needs_no_session(room, browser):
    page, sockets = browser.open(f"{room.url}/vote", 375, 667), []
    page.on("websocket", lambda socket: sockets.append(socket.url))
    page.get_by_role("link", name="The lesson").click()
    expect(page.locator("h1")).to_have_text(course_lesson().chapters[0].title)
    page.locator(".lesson nav button").last.click()
    expect(page.get_by_role("link", name="Compare")).to_have_attribute("href", "/compare")
    page.get_by_role("link", name="Back to the vote").click()
    page.get_by_role("link", name="The lesson").click()
    expect(page.locator("h1")).to_have_text(course_lesson().chapters[-1].title)
    assert not any("_stcore" in url for url in sockets)
