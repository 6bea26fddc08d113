import json

from playwright.sync_api import expect

from tests.browsing import button, choose, lane, upload
from tests.support import call_line, result_line, subagent_lines, write_trace


def open_upload(app, browser, *paths):
    upload(page := browser.open(f"{app.url}/traces?trace=upload"), *paths)
    return page


def test_a_long_run_is_paged_searched_and_says_what_is_hidden(app, browser, tmp_path):
    lines = [
        line
        for number in range(300)
        for line in subagent_lines(
            f"lane{number}-", f"agent{number}", [("Read", {"n": f"{number}!"}, "ok")] * 3, "done"
        )
    ]
    lines += [call_line("bad", "Bash", {}), result_line("bad", "exit 1", is_error=True)]
    page = open_upload(app, browser, write_trace(tmp_path / "long.jsonl", lines))
    expect(page.get_by_text("Of 1,501 steps, 1,000 are shown and 501 hidden.")).to_be_visible()
    expect(page.locator(".pager")).to_contain_text("lanes 1 to 5 of 200")
    button(page, "Later lanes").click()
    expect(lane(page, "agent5")).to_be_visible()
    choose(page, "Page", "Page 2")
    expect(lane(page, "agent200")).to_be_visible()

    page.get_by_text("Errors and denials").click()
    expect(page.locator(".card")).to_have_text(["Bash✕ errorexit 1"])
    page.get_by_text("Errors and denials").click()
    page.get_by_role("textbox", name="Search").fill("287!")
    page.keyboard.press("Enter")
    expect(page.locator(".label strong")).to_have_text(["main", "agent287"])


def test_the_timeline_is_by_order_without_times_and_its_labels_stay_text(app, browser, tmp_path):
    name = '<a href="x">b</a>'
    page = open_upload(app, browser, write_trace(tmp_path / "t", subagent_lines("a", name, [("Read", {}, "")], "")))
    expect(page.locator(".lane")).to_have_count(2)
    page.get_by_role("tab", name="Timeline").click()
    expect(page.locator(".xtitle")).to_contain_text("this trace has no times")
    expect(page.locator(".ytick").last).to_contain_text(name)
    expect(browser.open(f"{app.url}/traces?tab=timeline").locator(".xtitle")).to_have_text("Seconds")


def test_a_damaged_line_is_named_and_the_cost_is_shown(app, browser, tmp_path):
    result = {"type": "result", "subtype": "success", "total_cost_usd": 0.125, "duration_ms": 4200}
    (tmp_path / "t").write_text(f"{json.dumps(call_line('1', 'Read', {}))}\n{{cut\n{json.dumps(result)}\n", "utf-16")
    page = open_upload(app, browser, tmp_path / "t")
    expect(page.locator(".note")).to_contain_text("Line 2 could not be read")
    expect(page.locator(".about .title")).to_have_text("4.2 s · $0.1250")


def test_a_file_that_is_no_trace_is_refused_with_the_likely_cause(app, browser, tmp_path):
    (tmp_path / "answer.txt").write_text("The tissue looks fine.\n")
    expect(open_upload(app, browser, tmp_path / "answer.txt").get_by_role("alert")).to_contain_text("stream-json")


def test_a_transcript_opens_with_its_subagent_files(app, browser, shared):
    files = [path for path in (shared / "traces/recorded/transcript").rglob("*") if path.is_file()]
    expect(lane(open_upload(app, browser, *files), "tissue-verifier")).to_contain_text("check_report")


def test_nested_lanes_and_denied_calls_are_marked(app, browser, shared):
    page = open_upload(app, browser, shared / "traces/recorded/nested.jsonl")
    expect(page.get_by_text("inside lead")).to_be_visible()
    page = open_upload(app, browser, shared / "traces/recorded/tools-denied.jsonl")
    expect(page.locator(".card.denied")).to_have_count(3)


def test_the_setup_page_checks_the_server(app, browser):
    page = browser.open(f"{app.url}/setup")
    expect(page.locator(".said.success", has_text="offers 3 tools")).to_be_visible()
    expect(page.locator(".said.warning")).to_contain_text("Live runs are off")
