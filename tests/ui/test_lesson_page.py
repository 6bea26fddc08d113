"""The lesson, the comparison and the export: one renderer, in the app and from disk."""

import json
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browsing import button, lane, upload, verdict
from tests.support import ROOT, subagent_lines, wait_until, write_trace
from verifier_lab.views.exporting import export_lesson
from verifier_lab.views.lesson import build_lesson

FIRST_TITLE = "What will the verifier be given?"
NASTY = '</script><img src="http://outside.invalid/a.png" onerror="alert(1)"> ![b](http://outside.invalid/b.png) $x$ --'


@pytest.fixture(scope="module")
def lesson_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "lesson.html"
    with path.open("wb") as file:
        export_lesson(file)
    return path


@pytest.fixture(params=["app", "file"])
def lesson_url(request, lesson_file):
    """To be followed by parameters."""
    return request.getfixturevalue("app").url + "/?" if request.param == "app" else lesson_file.as_uri() + "#"


def test_the_lesson_can_be_walked_by_keyboard_with_no_call_to_a_server(lesson_url, browser):
    page, calls = browser.open("about:blank"), []
    page.on("websocket", lambda socket: socket.on("framesent", calls.append))
    page.goto(lesson_url + "chapter=1")
    expect(page.locator("h1")).to_have_text(FIRST_TITLE)
    calls.clear()
    for number, chapter in enumerate(build_lesson()[0].chapters):
        expect(page.locator("h1")).to_have_text(chapter.title)
        if not chapter.choices:
            break
        page.keyboard.press("1")
        while page.locator(".choices").count():
            assert page.locator(".truth:not(.hidden)").count() == 0
            page.keyboard.press("PageDown" if number % 2 else "ArrowRight")
        bet = chapter.choices[0]
        expect(page.locator(".reply")).to_contain_text(f"{'✓' if bet.right else '✕'} You said: {bet.label}.")
        if chapter.board and chapter.board.verdict:
            expect(verdict(page)).to_contain_text(chapter.board.verdict.headline)
        page.keyboard.press("PageDown")
    expect(page.locator(".topics li")).to_have_count(5)
    page.keyboard.press("PageUp")
    expect(page.locator(".reply")).to_be_visible()
    assert calls == []


def test_a_newcomers_clicker_follows_the_short_route_to_the_workbench(lesson_url, browser):
    page, read = browser.open(lesson_url), []
    for chapter in (each for each in build_lesson()[0].chapters if each.short_route):
        expect(page.locator("h1")).to_have_text(chapter.title)
        while page.locator(".choices").count():
            page.keyboard.press("PageDown")
        read.append(page.locator(".lesson").inner_text())
        page.keyboard.press("PageDown")
    assert len(read) == 9
    for words in ("Independent is not the same as different", "starts from the goal", "the check belongs in that code"):
        assert words in " ".join(read)
    expect(page.locator(".places h2").first).to_contain_text("Workbench")

    # The route outlives a reload, leads back the way it came, and can be left and taken again.
    expect(page).to_have_url(re.compile("chapter=17&step=0&route=short"))
    page.reload()
    here = page.locator(".lesson nav [aria-current]")
    expect(here).to_have_text("17")
    for number in ("16", "10"):
        page.keyboard.press("PageUp")
        expect(here).to_have_text(number)
    button(page, "All chapters").click()
    page.keyboard.press("PageDown")
    expect(here).to_have_text("11")
    button(page, "Ten minutes").click()
    expect(here).to_have_text("16")
    page.get_by_role("button", name="Chapter 5:").click()
    expect(button(page, "All chapters")).to_have_attribute("aria-pressed", "true")


def test_a_plot_and_a_table_keep_their_answers_until_the_bet(lesson_file, browser):
    page = browser.open(lesson_file.as_uri() + "#chapter=11")
    expect(page.locator(".point")).to_have_text(["20%", "100%"])
    page.keyboard.press("PageDown")
    expect(page.locator(".point")).to_have_text(["20%", "9%", "4%", "2%", "2%", *["100%"] * 5])
    first, *_, last = (point.bounding_box() for point in page.locator(".series0 .point").all())
    assert (first["x"] < last["x"], first["y"] < last["y"]) == (True, True)
    page.get_by_role("button", name="Chapter 15:").click()
    expect(page.locator("td.asked")).to_have_text(["?"] * 4)
    page.keyboard.press("PageDown")
    expect(page.locator("td.asked")).to_have_text(["15 of 15", "0 of 10", "4 of 15", "5 of 10"])

    # On a phone, the answer comes out from behind the footer.
    page = browser.open(lesson_file.as_uri() + "#chapter=15", 375, 667)
    button(page, "On").click()
    answer, footer = page.locator("td.asked").last, page.locator(".prompt")
    wait_until(lambda: answer.bounding_box()["y"] + answer.bounding_box()["height"] <= footer.bounding_box()["y"])
    expect(page.locator("td.asked").first).to_be_in_viewport(ratio=1)


def test_an_export_links_to_the_workbench_if_it_is_given_an_address(browser, tmp_path):
    (tmp_path / "workbench.html").write_text("<h1>The levels</h1>")
    with (tmp_path / "index.html").open("wb") as file:
        export_lesson(file, workbench="workbench.html")
    page = browser.open((tmp_path / "index.html").as_uri() + "#chapter=17")
    expect(page.locator(".scene")).to_contain_text("You will find Run and Compare in the Verifier Lab app.")
    page.get_by_role("link", name="Workbench").click()
    expect(page.locator("h1")).to_have_text("The levels")


def test_the_verdict_and_the_truth_wait_for_their_steps(lesson_url, browser):
    page = browser.open(lesson_url + "chapter=2&step=9")
    expect(page.locator(".panel .headline")).to_have_text(["?", "?"])
    page.keyboard.press("ArrowRight")
    expect(page.locator(".panel .headline")).to_have_text(["CONFIRMED", "?"])
    expect(page.locator(".rightness")).to_have_count(0)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".panel .headline")).to_have_text(["CONFIRMED", "normal"])
    expect(page.locator(".rightness")).to_have_text("✕ Wrong outcome")
    expect(page).to_have_url(re.compile("chapter=2&step=11"))


def test_a_wrong_link_opens_the_first_chapter_with_a_note(lesson_url, browser):
    page = browser.open(lesson_url + "chapter=99&step=x")
    expect(page.locator(".note")).to_have_count(2)
    expect(page.locator("h1")).to_have_text(FIRST_TITLE)


def test_a_run_plays_pauses_and_scrubs_and_a_skipped_question_is_answered(lesson_file, browser):
    page = browser.open("about:blank", timezone_id="UTC")  # with an option, so that no test inherits its clock
    page.clock.install()
    page.clock.pause_at("2100-01-01")
    page.goto(lesson_file.as_uri() + "#chapter=4")
    button(page, "Skip").click()
    expect(page.locator(".counter")).to_have_text("5/10")
    expect(page.locator(".card.current .file")).to_have_count(2)
    expect(page.locator("path.current")).to_have_count(1)
    for step in (5, 6):  # each stays for as long as its large words take to read, at 250 a minute
        reading_ms = 240 * len(" ".join(page.locator(".spot > :not(.small)").all_inner_texts()).split())
        page.clock.run_for(reading_ms)
        expect(page.locator(".counter")).to_have_text(f"{step}/10")
        while page.locator(".counter").inner_text() == f"{step}/10":
            page.clock.run_for(500)
    button(page, "Pause").click()
    page.clock.run_for(60_000)
    expect(page.locator(".counter")).to_have_text("7/10")
    page.get_by_role("slider", name="Step").fill("10")
    expect(page.locator(".reply")).to_contain_text("The answer: No, it rejects.")
    lane(page, "tissue-verifier").locator(".card.call").click()
    expect(page.locator("dialog")).to_contain_text('"inside_classifier_domain"')


def test_each_chapter_fits_a_projector(app, browser):
    page = browser.open(app.url)
    for number in range(1, len(build_lesson()[0].chapters) + 1):
        page.get_by_role("button", name=f"Chapter {number}:").click()
        page.keyboard.press("End")
        scene, prompt = (page.locator(part).bounding_box() for part in (".scene", ".prompt"))
        assert scene["y"] + scene["height"] <= prompt["y"] + 1, number
        assert prompt["y"] + prompt["height"] <= 720, number


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 1280), ("light", 375)])
def test_axe_finds_nothing_serious_and_nothing_scrolls_sideways(scheme, width, lesson_file, browser):
    page = browser.open(lesson_file.as_uri() + "#chapter=1", width=width, color_scheme=scheme, bypass_csp=True)
    page.evaluate(Axe().axe_script)  # once, since loading it takes longer than a search
    for number in range(1, len(build_lesson()[0].chapters) + 1):
        page.get_by_role("button", name=f"Chapter {number}:").click()
        for key in ("1", "End"):
            page.keyboard.press(key)
            found = page.evaluate("axe.run({ resultTypes: ['violations'] }).then(found => found.violations)")
            assert [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")] == []
            assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_lesson_downloads_as_one_small_file(app, browser, lesson_file):
    page = browser.open(app.url)
    page.get_by_role("button", name="Download").click()
    with page.expect_download() as download:
        button(page, "Download the lesson").click()
    assert download.value.path().read_bytes() == lesson_file.read_bytes()
    assert lesson_file.stat().st_size < 2_000_000


@pytest.mark.parametrize("where", ["app", "file"])
def test_v1_against_v2_marks_where_they_part(where, app, browser, cli, tmp_path):
    if where == "file":
        cli("export", ROOT / "traces/v1_fold.jsonl", ROOT / "traces/v2_fold.jsonl", "-o", "both.html")
    page = browser.open(f"{app.url}/compare" if where == "app" else (tmp_path / "both.html").as_uri())
    expect(page.locator(".side .headline")).to_have_text(["CONFIRMED", "REJECTED"])
    expect(page.locator(".parting + .pair code")).to_have_text(["analyze_tissue", "check_report"])
    expect(page.locator(".looked").first).to_contain_text("nothing new")
    expect(page.locator(".difference .added").first).to_contain_text("check_report")


@pytest.mark.parametrize("where", ["app", "file"])
def test_markup_in_a_trace_is_shown_as_text(where, app, browser, cli, tmp_path):
    trace = write_trace(tmp_path / "t.jsonl", subagent_lines("a", NASTY, [(NASTY, {NASTY: NASTY}, NASTY)], NASTY))
    if where == "file":
        cli("export", trace, "-o", "run.html", "--with-text")
        page = browser.open((tmp_path / "run.html").as_uri())
    else:
        upload(page := browser.open(f"{app.url}/traces?trace=upload"), trace)
    expect(page.locator(".label strong").last).to_have_text(NASTY)
    page.locator(".card.call").click()
    expect(page.locator("dialog pre")).to_have_text([NASTY, NASTY])
    assert page.locator(".lab img").count() == 0


def test_an_export_says_what_it_removed(cli, tmp_path):
    key = "sk-ant-" + "x1" * 20
    init = {
        "type": "system",
        "subtype": "init",
        "mcp_servers": [{"name": "my-bank", "status": "failed"}],
        "skills": ["taxes", "divorce"],
    }
    calls = [("Bash", {"command": "cat /home/ada/.env"}, f"KEY {key} mcp__my-bank__pay")]
    done = cli(
        "export",
        write_trace(tmp_path / "t", [init, *subagent_lines("a", "b", calls, "")]),
        "-o",
        "r.html",
        "--json",
        "--with-text",
    )
    assert json.loads(done.stdout)["removed"].startswith(
        "Removed: 1 home path, 1 key, 2 connector mentions, 1 listed connector, 2 listed skills."
    )
    page = (tmp_path / "r.html").read_text()
    assert [secret for secret in (key, "/home/ada", "my-bank", "divorce") if secret in page] == []
    assert "cat ~/.env" in page


def test_the_lesson_carries_on_where_it_was_left(app, browser):
    page = browser.open(f"{app.url}/?chapter=7&step=6")
    expect(page.locator(".counter")).to_have_text("6/10")
    for come_back in (page.get_by_role("link", name="Lesson", exact=True).click, page.go_back):
        page.get_by_role("link", name="Run", exact=True).click()
        expect(button(page, "Run both agents")).to_be_visible()
        come_back()
        expect(page.locator("h1")).to_have_text("A fainter fold")
        expect(page.locator(".counter")).to_have_text("6/10")


def test_the_first_screen_says_what_this_is_and_the_last_leads_on(lesson_url, browser):
    page = browser.open(lesson_url)
    expect(page.locator(".masthead")).to_contain_text("Verifier Lab · An AI agent says its work is done.")
    expect(page.locator(".question h2")).to_contain_text(page.locator("h1").inner_text())
    assert not re.search("[0-9a-f]{8}", page.locator(".lesson").inner_text())
    page.locator(".lesson nav button").last.click()
    if page.url.startswith("file:"):
        expect(page.locator(".scene")).to_contain_text("Workbench, Run and Compare in the Verifier Lab app")
        assert page.locator("a").count() == 0
        return
    for name, text in (("Run", "Run both agents"), ("Compare", "CONFIRMED"), ("Workbench", "Scoreboard")):
        page.locator(".places").get_by_role("link", name=name).click()
        expect(page.locator(".places")).to_have_count(0)
        expect(page.get_by_text(text).first).to_be_visible()
        page.go_back()


def test_on_a_phone_the_page_follows_the_step_and_nothing_runs_off_it(lesson_file, browser):
    page = browser.open(lesson_file.as_uri() + "#chapter=3", width=320, height=667)
    page.keyboard.press("End")
    expect(page.locator(".truth")).to_be_in_viewport()
    too_wide = """lesson => [...lesson.querySelectorAll("*")]
        .filter(each => each.getBoundingClientRect().right > innerWidth
            || (each.matches("td, .panel, .spot, .prompt") && each.scrollWidth > each.clientWidth + 1))
        .map(each => each.outerHTML.slice(0, 80))"""
    for chapter in page.locator(".lesson nav button").all():
        chapter.click()
        page.keyboard.press("End")
        assert page.locator(".lesson").evaluate(too_wide) == []
