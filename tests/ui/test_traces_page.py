import json
import re
import shutil

from playwright.sync_api import expect

from tests.audit.reviews import agent, bash, edit
from tests.browsing import App, button, choose, lane, upload
from tests.support import call_line, result_line, subagent_lines, write_trace
from tests.trace.test_uploads import SUBAGENT, TRANSCRIPT


def open_upload(app, browser, *paths, tab="Lanes"):
    upload(page := browser.open(f"{app.url}/traces?trace=upload"), *paths)
    if tab:
        page.get_by_role("tab", name=tab).click()
    return page


def search(page, text):
    page.get_by_role("textbox", name="Search").fill(text)
    page.keyboard.press("Enter")


def test_an_uploaded_real_session_leads_to_the_audits_evidence(app, browser, shared):
    page = open_upload(app, browser, shared / "inputs/reviews/one_task.jsonl", tab=None)
    expect(page.locator("details.audit")).to_have_count(2)
    first = page.locator("details.audit").first
    first.locator("summary").click()
    evidence = first.locator(".judged", has=page.locator(".kind.artifact")).first
    expect(evidence.locator(".call")).to_contain_text(["The verifier", "The worker"])
    expect(evidence).to_be_visible()


def test_an_upload_survives_a_reload_back_and_a_second_tab(app, browser, tmp_path):
    read = [("Read", {"file_path": "a.py"}, "text")]
    lines = subagent_lines("a", "coder", read, "Done.") + subagent_lines("b", "reviewer", read, "APPROVED")
    (folder := tmp_path / "session").mkdir()
    write_trace(folder / "run.jsonl", lines)
    page = open_upload(app, browser, shutil.make_archive(tmp_path / "session", "zip", folder), tab=None)
    expect(page.locator("details.audit summary")).to_contain_text("Only repeated the worker")
    page.reload()
    expect(page.locator("details.audit summary")).to_contain_text("reviewer checked coder")
    expect(browser.open(page.url).locator("details.audit")).to_contain_text("APPROVED")
    button(page, "‹ Open another").click()
    listed = re.compile(r"Uploaded: session.zip · \d{4}-\d\d-\d\d \d\d:\d\d · \d+ bytes")
    expect(page.get_by_role("button", name=listed)).to_be_visible()
    page.go_back()
    expect(page.locator("details.audit summary")).to_contain_text("reviewer checked coder")


def test_one_of_several_subagents_of_one_name_can_be_chosen_as_the_verifier(app, browser, tmp_path):
    lines = [
        *agent("w", "general-purpose", [edit("a.py"), bash("pytest")], description="Mend the sum"),
        *agent("c", "general-purpose", [bash("pytest")], "Verdict: <b SPEC COMPLIANT", description="Review the sum"),
    ]
    page = open_upload(app, browser, write_trace(tmp_path / "t", lines), tab="Audit")
    expect(page.get_by_text("No review was found.")).to_be_visible()
    expect(page.get_by_role("cell", name="Review the sum")).to_be_visible()
    page.get_by_role("combobox", name="Verifier").click()
    page.get_by_role("option", name="general-purpose 2: Review the sum").click()
    expect(page.locator("details.audit summary")).to_contain_text("Only repeated the worker")
    page.reload()
    expect(page.locator("details.audit summary")).to_contain_text("It wrote: “Verdict: <b SPEC COMPLIANT”")


def test_own_sessions_are_listed_only_when_asked_for_and_never_to_a_visitor(browser, tmp_path):
    (project := tmp_path / "home/.claude/projects/shop").mkdir(parents=True)
    prompt = {"type": "user", "message": {"content": "Mend the basket"}}
    write_trace(project / "one.jsonl", [prompt, *subagent_lines("a", "reviewer", [], "LGTM")])
    with App(tmp_path) as own:
        page = browser.open(f"{own.url}/traces")
        expect(page.get_by_text("List my Claude Code sessions")).to_be_visible()
        expect(page.get_by_text("Mend the basket")).to_have_count(0)
        page.get_by_text("List my Claude Code sessions").click()
        page.get_by_role("button", name="Mend the basket").click()
        expect(page.locator("details.audit summary")).to_contain_text("Looked at nothing")
    with App(tmp_path, "--classroom", "--address", "127.0.0.1") as room:
        page = browser.open(f"{room.url}/traces?trace=session:shop/one")
        expect(page.get_by_role("alert")).to_contain_text("no such session")
        expect(page.get_by_text("To record one")).to_be_visible()
        expect(page.get_by_text("List my Claude Code sessions")).to_have_count(0)


def test_filters_keep_a_lanes_count(app, browser, tmp_path):
    calls = [("mcp__github__create_issue", {}, "ok"), *[("Read", {"n": n}, "ok") for n in range(20)]]
    lines = subagent_lines("a", "general-purpose", calls, "done")
    lines[0]["message"]["content"][0]["input"]["description"] = "File the bug"
    lines[2]["message"]["content"][0]["is_error"] = True
    page = open_upload(app, browser, write_trace(tmp_path / "t", lines))
    expect(lane(page, "general-purpose").locator(".label")).to_contain_text("earlier, ✕ 1 error")
    search(page, "mcp__github__create_issue")
    expect(lane(page, "general-purpose").locator(".count")).to_have_text("1 of 21 tool calls")
    expect(lane(page, "general-purpose").locator(".task")).to_have_text("File the bug")


def test_the_export_lists_what_it_removed_and_removes_more(app, browser, tmp_path):
    calls = [("Read", {"file_path": "/home/rosalind/Project Tern/a.py"}, "by rosalind")]
    page = open_upload(app, browser, write_trace(tmp_path / "t", subagent_lines("a", "coder", calls, "done")))
    page.get_by_role("button", name="Export as HTML").click()
    page.get_by_text("Add the text").click()
    page.get_by_role("textbox", name="Also remove").fill("Project Tern")
    button(page, "Remove").click()
    expect(page.get_by_text("1 named text")).to_be_visible()
    page.get_by_text("What was removed").click()
    expect(page.get_by_role("cell", name="/home/rosalind")).to_be_visible()
    with page.expect_download() as download:
        button(page, "Download").click()
    exported = download.value.path().read_text()
    assert "a.py" in exported
    assert "rosalind" not in exported
    assert "Project Tern" not in exported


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
    expect(page.get_by_text("1,000 of 1,501 steps are on this page.")).to_be_visible()
    expect(page.locator(".pager")).to_contain_text("lanes 1 to 5 of 200")
    button(page, "Later lanes").click()
    expect(lane(page, "agent5")).to_be_visible()
    choose(page, "Page", "Page 2")
    expect(lane(page, "agent200")).to_be_visible()

    page.get_by_text("Errors and denials").click()
    expect(page.locator(".card")).to_have_text(["Bash✕ errorexit 1"])
    page.get_by_text("Errors and denials").click()
    search(page, "287!")
    expect(page.locator(".label strong")).to_have_text(["main", "agent287"])


def test_a_link_to_a_tab_that_is_gone_opens_its_trace_and_says_so(app, browser):
    page = browser.open(f"{app.url}/traces?trace=v2_fold&tab=timeline")
    expect(page.get_by_text("The link's")).to_contain_text("tab")
    expect(page.get_by_role("tab")).to_have_text(["Audit", "Lanes", "Unreadable lines"])


def test_a_damaged_line_is_named_and_the_cost_is_shown(app, browser, tmp_path):
    result = {"type": "result", "subtype": "success", "total_cost_usd": 0.125, "duration_ms": 4200}
    (tmp_path / "t").write_text(f"{json.dumps(call_line('1', 'Read', {}))}\n{{cut\n{json.dumps(result)}\n", "utf-16")
    page = open_upload(app, browser, tmp_path / "t")
    expect(page.locator(".note")).to_contain_text("Line 2 could not be read")
    expect(page.locator(".about .title")).to_have_text("4.2 s · $0.1250")


def test_a_file_that_is_no_trace_is_refused_with_the_likely_cause(app, browser, tmp_path):
    (tmp_path / "answer.txt").write_text("The tissue looks fine.\n")
    page = open_upload(app, browser, tmp_path / "answer.txt", tab=None)
    expect(page.get_by_role("alert")).to_contain_text("stream-json")


def test_a_transcript_opens_with_its_subagent_files(app, browser, shared):
    files = [path for path in (shared / "traces/recorded/transcript").rglob("*") if path.is_file()]
    expect(lane(open_upload(app, browser, *files), "tissue-verifier")).to_contain_text("check_report")


def test_a_transcript_and_its_subagent_files_come_in_two_goes(app, browser, tmp_path):
    for name, data in (TRANSCRIPT | SUBAGENT).items():
        (tmp_path / name).write_bytes(data)
    page = open_upload(app, browser, tmp_path / "s.jsonl")
    expect(page.get_by_text("Add its subagent files")).to_be_visible()
    (tmp_path / "s.jsonl").write_bytes(TRANSCRIPT["s.jsonl"].replace(b"a1", b"b2"))
    upload(page, tmp_path / "s.jsonl")
    expect(page.get_by_text("Two different files are named s.jsonl")).to_be_visible()
    upload(page, tmp_path / "agent-a1.jsonl")
    expect(lane(page, "helper")).to_contain_text("Read")
    expect(page.get_by_text("Add its subagent files")).to_have_count(0)


def test_nested_lanes_and_denied_calls_are_marked(app, browser, shared):
    page = open_upload(app, browser, shared / "traces/recorded/nested.jsonl")
    expect(page.get_by_text("inside lead")).to_be_visible()
    page = open_upload(app, browser, shared / "traces/recorded/tools-denied.jsonl")
    expect(page.locator(".card.denied")).to_have_count(3)


def test_the_setup_page_checks_the_server(app, browser):
    page = browser.open(f"{app.url}/setup")
    expect(page.locator(".said.success", has_text="offers 3 tools")).to_be_visible(timeout=120_000)
    expect(page.locator(".said.warning")).to_contain_text("Live runs are off")
