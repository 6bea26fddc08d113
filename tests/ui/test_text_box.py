"""What is in a box is what is used, and what is installed is what runs, whatever becomes of the connection."""

import re
from itertools import dropwhile
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg

from tests.browsing import App, button, expect_text, open_installation, pick, text_in, upload, verdict, write_in
from tests.support import ROOT, wait_until
from verifier_lab.common.course_writing import write_course
from verifier_lab.models.choice import PlayerChoice

V1, V2 = (
    (ROOT / "docs/verifier_versions" / name).read_text() for name in ("v1_reruns_the_work.md", "v2_checks_the_file.md")
)


class Line:
    """The page's WebSocket, which a test can cut or hold up."""

    def __init__(self, page):
        self.page, self.is_up, self.ends = page, True, []
        self.held = None
        page.route_web_socket("**/_stcore/stream", self._connect)

    def _connect(self, socket):
        if self.is_up:
            self.ends = [socket, socket.connect_to_server()]
            socket.on_message(self._send)
        else:
            socket.close()

    def _send(self, message):
        if self.held is None:
            self.ends[1].send(message)
        else:
            self.held.append(message)

    def _hold_click(self, target):
        """Returns the click's message and that of the next timed refresh. The app has had neither."""
        self.held = []
        target.click()

        def click_and_refresh():
            self.page.wait_for_timeout(20)  # Playwright passes messages on only while it is being called
            messages = map(BackMsg.FromString, self.held)
            from_the_click = list(dropwhile(lambda message: message.rerun_script.is_auto_rerun, messages))
            return len(from_the_click) > 1 and from_the_click[:2]

        messages = wait_until(click_and_refresh)
        self.held = None
        return messages

    def click_with_a_refresh_close_behind(self, target):
        """As on a line that stalls: the refresh carries the choices as they were before the click."""
        for message in self._hold_click(target):
            self._send(message.SerializeToString())

    def click_twice(self, target):
        """As in a quick double click: by the second, the page has taken the new address but not yet the new choice."""
        address = self.page.url
        click, _ = self._hold_click(target)
        self._send(click.SerializeToString())
        expect(self.page).not_to_have_url(address)
        click.rerun_script.query_string = urlsplit(self.page.url).query
        self._send(click.SerializeToString())
        self.page.wait_for_timeout(1000)  # a right answer changes nothing, so there is nothing else to wait for

    def cut(self):
        self.is_up = False
        self.page.route("**/_stcore/health", lambda request: request.abort())
        for end in self.ends:
            end.close()
        expect_connected(self.page, False)

    def mend(self):
        self.is_up = True
        self.page.unroute("**/_stcore/health")
        expect_connected(self.page, True)


def expect_connected(page, wanted):
    state = "CONNECTED" if wanted else re.compile("^(?!CONNECTED)")
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-connection-state", state)


def definition(page):
    return page.get_by_label("Definition", exact=True)


def start_from(page, name):
    button(page, "Start from").click()
    page.get_by_role("menuitem", name=name, exact=True).click()


def test_text_typed_while_the_connection_is_down_is_downloaded_saved_and_judged(app, browser):
    page = browser.open("about:blank", color_scheme="dark")  # a profile of its own, since the line stays on it
    line = Line(page)
    page.goto(f"{app.url}/workbench?tab=edit")
    write_in(definition(page), V2)
    expect(page.get_by_text("Nothing to point out.")).to_be_visible()
    line.cut()
    write_in(definition(page), V2 + "Typed with no connection.")
    expect(page.get_by_text("Not checked yet")).to_be_visible()
    with page.expect_download() as download:
        button(page, "Download").click()
    assert download.value.path().read_text() == V2 + "Typed with no connection."
    line.mend()
    button(page, "Save").click()
    expect(page.get_by_text("Saved as mine.")).to_be_visible()
    assert (app.home / "verifiers/mine.md").read_text().endswith("Typed with no connection.")

    line.cut()
    write_in(definition(page), "No frontmatter.")
    expect(page.get_by_text("Not checked yet")).to_be_visible()
    line.mend()
    expect(page.get_by_role("alert")).to_contain_text("must begin with frontmatter")
    expect(page.get_by_text("Not checked yet")).to_be_hidden()


def test_a_typed_text_and_an_edit_of_the_installed_file_are_used_after_a_restart(browser, tmp_path):
    write_course(course := tmp_path / "course")
    installed, variables = course / ".claude/agents/tissue-verifier.md", {"VERIFIER_LAB_COURSE": str(course)}
    with App(tmp_path, environment=variables) as app:
        page, editor = browser.open(f"{app.url}/run?verifier=v2"), browser.open(f"{app.url}/workbench?tab=edit")
        open_installation(page)
        button(page, "Install").click()
        expect(page).not_to_have_url(re.compile("verifier="))
        button(page, "Run both agents").click()
        expect(verdict(page)).to_contain_text("REJECTED")
        expect(button(page, "Export as HTML")).to_be_visible()
        start_from(editor, "v2")
        expect(editor.get_by_text("Nothing to point out.")).to_be_visible()

    expect_connected(editor, False)
    write_in(definition(editor), V2 + "Typed while the app was down.")
    tools = re.compile("^tools: .*", re.MULTILINE)
    installed.write_text(tools.sub(tools.search(V1)[0], installed.read_text()))

    with App(tmp_path, environment=variables, port=app.port):
        page.reload()
        expect(page.get_by_role("radio", name="The installed file")).to_be_checked()
        expect(page.get_by_text("not of your present choices. It differs in: verifier.")).to_be_visible()
        button(page, "Run both agents").click()
        expect(verdict(page)).to_contain_text("CONFIRMED")
        expect(page.locator(".about .title")).to_contain_text("installed")
        expect(page.get_by_text("It differs in")).to_have_count(0)

        expect_connected(editor, True)
        expect(editor.get_by_text("Not checked yet")).to_be_hidden()
        button(editor, "Save").click()
        expect(editor.get_by_text("Saved as mine.")).to_be_visible()
        assert (app.home / "verifiers/mine.md").read_text().endswith("Typed while the app was down.")


@pytest.mark.parametrize("click", [Line.click_with_a_refresh_close_behind, Line.click_twice])
def test_what_is_installed_becomes_the_choice_whatever_follows_the_click(course_app, browser, click):
    PlayerChoice(who="scripted").save(course_app.home)
    page = browser.open("about:blank", color_scheme="dark")  # a profile of its own, since the line stays on it
    line = Line(page)
    page.goto(f"{course_app.url}/run?verifier=v2")
    open_installation(page)
    for name, version, wanted in (("Install", "v2", "REJECTED"), ("Put v1 back", "v1", "CONFIRMED")):
        for verifier in ("v1", "v2"):
            pick(page, verifier)
        click(line, button(page, name))
        expect(page.get_by_text(f"Installed for plain claude: {version}")).to_be_visible()
        expect(page.get_by_role("radio", name=version)).to_be_checked()
        expect(page).not_to_have_url(re.compile("verifier="))
        button(page, "Run both agents").click()
        expect(verdict(page)).to_contain_text(wanted)
        expect(button(page, "Export as HTML")).to_be_visible()


def test_a_verifier_that_is_chosen_in_the_same_instant_or_after_a_lost_connection_is_the_one_that_runs(app, browser):
    page = browser.open("about:blank", color_scheme="dark")  # a profile of its own, since the line stays on it
    line = Line(page)
    page.goto(f"{app.url}/run")
    for verifier, wanted in (("v2", "REJECTED"), ("v1", "CONFIRMED")):
        both = [
            each.element_handle()
            for each in (page.get_by_role("radio", name=verifier), button(page, "Run both agents"))
        ]
        page.evaluate("both => both.forEach(each => each.click())", both)
        expect(verdict(page)).to_contain_text(wanted)
        expect(button(page, "Export as HTML")).to_be_visible()
        line.cut()
        line.mend()
        expect(page.get_by_role("radio", name=verifier)).to_be_checked()
        expect(button(page, "Run both agents")).to_be_enabled()


def test_no_click_upload_undo_or_second_tab_loses_a_text(app, browser, tmp_path):
    page = browser.open(f"{app.url}/workbench?tab=edit")
    box = definition(page)
    write_in(box, typed := V1 + "Mine.")
    page.get_by_role("link", name="Compare", exact=True).click()
    expect(page.locator(".side")).to_have_count(2)
    page.go_back()
    expect_text(box, typed)
    button(page, "Save").click()
    expect(page.get_by_text("Saved as mine.")).to_be_visible()
    start_from(page, "v2")
    expect_text(box, V2)
    for name, shown in (("Undo", typed), ("Undo", V1), ("Redo", typed)):
        button(page, name).click()
        expect_text(box, shown)

    # A switch keeps what was typed just before it.
    expect(page.get_by_text("These are tissue-analyst's own tools")).to_be_visible()
    write_in(box, typed + " More.")
    page.get_by_test_id("stCheckbox").get_by_text("check_report").click()
    expect_text(box, re.compile(r"__check_report.*Mine\. More\.", re.DOTALL))
    (tmp_path / "other.md").write_text(V2 + "Uploaded.")
    switched = text_in(box)
    upload(page, tmp_path / "other.md")
    expect_text(box, V2 + "Uploaded.")

    second = page.context.new_page()
    second.goto(page.url)
    write_in(definition(second), "From a second tab.")
    expect_text(box, "From a second tab.")
    second.close()
    page.reload()
    for shown in (V2 + "Uploaded.", switched, typed + " More.", typed, V1):
        button(page, "Undo").click()
        expect_text(box, shown)
    expect(button(page, "Undo")).to_be_disabled()


def test_a_draft_that_an_earlier_release_stored_opens(app, browser):
    (app.home / "verifiers").mkdir(parents=True)
    (app.home / "verifiers/.verifier.draft").write_text(V2 + "Last.")
    page = browser.open(f"{app.url}/workbench?tab=edit")
    expect_text(definition(page), V2 + "Last.")
    expect(page.get_by_text("Nothing to point out.")).to_be_visible()
