"""The app with a model. The server is a stand-in on loopback."""

import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browsing import App, button, choose, free_port, lane, open_options, text_in, upload, verdict, write_in
from tests.endpoint import HANG, MODEL, StandIn, by_script, delta, in_turn, says
from tests.support import ROOT, fold_scenario
from verifier_lab.agents.claude_code import ClaudeCode
from verifier_lab.models.choice import PlayerChoice

KEY = "an-unusual-key-4711"


@pytest.fixture
def server():
    with StandIn(by_script(fold_scenario())) as serving:
        yield serving


def choose_model(app, server, **settings):
    PlayerChoice(who="model", base_url=server.url, model=MODEL, **settings).save(app.home)


def test_a_model_is_chosen_tested_and_run_and_the_key_stays_in_memory(app, server, browser):
    server.key = KEY
    page = browser.open(f"{app.url}/run?verifier=v2")
    page.get_by_role("button", name="Played by: Scripted").click()
    page.get_by_text("Your own model").click()
    page.get_by_label("Address of a server").fill(server.url)
    assert server.headers_seen == []
    button(page, "Connect").click()
    expect(page.get_by_role("alert")).to_contain_text("wants a key")
    page.get_by_label("Key", exact=True).fill(KEY)
    button(page, "Connect").click()
    expect(page.get_by_text("has 2 models")).to_be_visible()

    asked = len(server.headers_seen)
    page.reload()
    expect(page.get_by_role("button", name=f"Played by: {MODEL}")).to_be_visible()
    assert len(server.headers_seen) == asked
    button(page, "Run both agents").click()
    expect(verdict(page)).to_contain_text("REJECTED")
    expect(page.locator(".source")).to_contain_text("calls required by code")
    expect(page.locator(".lane .label .badge")).to_have_text(["scripted", "model", "model"])
    stored = b"".join(path.read_bytes() for path in app.home.rglob("*") if path.is_file())
    assert KEY not in page.url + page.content() + stored.decode("latin-1") + app.log.read_text()

    with StandIn() as other:
        page.get_by_role("button", name="Played by").click()
        page.get_by_label("Address of a server").fill(other.url)
        button(page, "Connect").click()
        expect(page.get_by_text("has 2 models")).to_be_visible()
    assert KEY not in str(other.headers_seen)


def test_an_address_typed_just_before_the_click_is_the_one_that_is_used(app, server, browser):
    choose_model(app, server)
    page = browser.open(f"{app.url}/run")
    page.get_by_role("button", name="Played by").click()
    page.get_by_label("Address of a server").fill(f"http://127.0.0.1:{free_port()}/v1")
    button(page, "Run both agents").click()
    expect(page.locator(".fault")).to_contain_text("Nothing answers at")
    assert server.headers_seen == []


def test_text_shows_as_it_is_written_and_stop_ends_the_request(app, server, browser):
    choose_model(app, server, plays="verifier", calls_required=False)
    server.answer = in_turn([delta(content="<b>CONFIRMED so far"), HANG], says("CONFIRMED"))
    page = browser.open(f"{app.url}/run")
    button(page, "Run both agents").click()
    expect(lane(page, "tissue-verifier").locator(".draft")).to_contain_text("<b>CONFIRMED so far")
    button(page.get_by_role("main"), "Stop").click()
    expect(verdict(page)).to_have_text("NO VERDICT")
    assert server.hung_up.wait(30)
    expect(lane(page, "tissue-verifier")).to_contain_text("<b>CONFIRMED so far")

    button(page, "Run both agents").click()
    expect(page.locator(".alarm")).to_contain_text("said CONFIRMED and called no tool")
    # The alarm can come while the run is still going, and then the board is drawn again.
    expect(verdict(page)).to_contain_text("CONFIRMED")
    expect(button(page, "Export as HTML")).to_be_visible()
    size = "element => parseFloat(getComputedStyle(element).fontSize)"
    assert page.locator(".alarm").evaluate(size) > verdict(page).evaluate(size)


def test_path_b_asks_the_model(app, server, browser):
    choose_model(app, server)
    page = browser.open(f"{app.url}/run?tab=b")
    button(page, "Ask the model").click()
    expect(page.get_by_role("cell", name="same", exact=True)).to_have_count(5)
    expect(page.locator(".source")).to_contain_text(f"{MODEL} as every agent")


def test_path_b_tells_the_model_which_slide_is_chosen(app, server, browser):
    choose_model(app, server)
    page = browser.open(f"{app.url}/run?tab=b&slide=tear")
    page.get_by_role("textbox", name="Your question").fill("Is it injured?")
    button(page, "Ask the model").click()
    expect(page.get_by_role("cell", name="same", exact=True)).to_have_count(5)
    asked = server.requests[0]["messages"][-1]["content"]
    assert asked.startswith("Is it injured?") and "data/case_tear_histology.pgm" in asked


def test_path_b_asks_an_edited_question_about_the_slide_that_is_chosen_now(app, server, browser, tmp_path):
    choose_model(app, server)
    Image.open(ROOT / "data/case_normal_histology.pgm").save(tmp_path / "mine.png")
    page = browser.open(f"{app.url}/run?tab=b")
    box = page.get_by_role("textbox", name="Your question")
    open_options(page)
    upload(page, tmp_path / "mine.png")
    expect(page).to_have_url(re.compile("mine.png"))
    page.keyboard.press("Escape")
    write_in(box, text_in(box) + " Be brief.")
    choose(page, "Slide", "Tear")
    button(page, "Ask the model").click()
    expect(page.get_by_role("cell", name="same", exact=True)).to_have_count(5)
    assert re.findall(r"data/[\w.]+", server.requests[0]["messages"][-1]["content"]) == ["data/case_tear_histology.pgm"]

    asked = len(server.requests)
    write_in(box, "Is data/mine.png injured?")
    button(page, "Ask the model").click()
    expect(page.get_by_role("alert")).to_contain_text("names data/mine.png, which is not the chosen slide")
    assert len(server.requests) == asked


def test_in_path_b_a_number_that_the_model_never_got_does_not_differ(app, server, browser):
    choose_model(app, server, calls_required=False)
    server.answer = in_turn([delta(content="Let me see"), HANG], says("It looks fine."))
    page = browser.open(f"{app.url}/run?tab=b")
    button(page, "Ask the model").click()
    expect(page.locator(".draft")).to_contain_text("Let me see")
    button(page.get_by_role("main"), "Stop").click()
    expect(page.get_by_text("This run did not finish")).to_be_visible()
    expect(page.get_by_text("differs")).to_have_count(0)
    button(page, "Ask the model").click()
    expect(page.get_by_role("cell", name="not asked for")).to_have_count(5)


def test_a_score_survives_stop_and_a_reload_and_each_case_opens_its_lanes(app, server, browser):
    choose_model(app, server)
    scripted = server.answer
    server.answer = lambda request: [HANG] if len(server.requests) == 7 else scripted(request)
    page = browser.open(f"{app.url}/workbench?tab=score&who=model&cases=3")
    button(page, "Score them").click()
    expect(page.get_by_text(re.compile(r"2 of 6, about .* left"))).to_be_visible()
    page.reload()
    button(page.get_by_role("main"), "Stop").click()
    expect(page.get_by_text("2 of 6 attempts are made")).to_be_visible()
    button(page, "Score them").click()
    expect(page.get_by_text("1 of 3 cases end differently")).to_be_visible()
    assert len(server.requests) == 3 * 3 + 3 * 2 + 1
    page.get_by_role("button", name="wrong missed").click()
    expect(page.get_by_role("dialog").locator(".truth")).to_contain_text("A wrong finding was recorded.")


def test_attempts_with_no_verdict_say_why_look_like_no_success_and_can_be_tried_again(app, server, browser):
    choose_model(app, server, calls_required=False)
    scripted, server.answer = server.answer, in_turn(says("Hard to say."))
    page = browser.open(f"{app.url}/workbench?tab=score&who=model&verifiers=v2&cases=2")
    button(page, "Score them").click()
    expect(page.get_by_text("No verdict from v2, 2x: The verifier said neither")).to_be_visible()
    row = page.get_by_role("group", name="v2")
    expect(row).to_contain_text("too few verdicts")
    expect(row).not_to_contain_text("✓")
    server.answer = scripted
    button(page, "Try those with no verdict again").click()
    expect(row).to_contain_text("0 of 1")
    expect(button(page, "Try those with no verdict again")).to_have_count(0)
    assert len(server.requests) == 2 + 2 * 2

    for trace in app.home.glob("runs/.scores/*/*.jsonl"):
        trace.write_text("cut off")
    page.reload()
    expect(page.get_by_text("To be made again, 2x: The kept trace is damaged.")).to_be_visible()


def test_a_live_score_states_its_cost_and_a_click_cannot_spend_more_than_was_stated(course_app, browser):
    page = browser.open(f"{course_app.url}/workbench?tab=score&who=claude&verifiers=v2&cases=2")
    budget = ClaudeCode("claude").budget_usd
    expect(page.get_by_text(f"costs up to about ${2 * budget:.2f}")).to_be_visible()
    # One message brings both the change and the click, as when someone types and clicks at once.
    page.get_by_role("spinbutton", name="Cases").fill("9")
    button(page, f"Score them (costs up to about ${2 * budget:g})").evaluate(
        "it => { document.activeElement.blur(); it.click(); }"
    )
    expect(page.get_by_role("alert")).to_contain_text("Nothing was started, because the cost has changed.")
    expect(page.get_by_text(f"costs up to about ${9 * budget:.2f}")).to_be_visible()


def test_the_measured_table_opens_with_no_model(app, browser):
    page = browser.open(f"{app.url}/workbench?tab=score&who=measured")
    expect(page.get_by_role("row", name="v2 on SmolLM3-3B, tool calls optional")).to_contain_text(
        "15 of 15 (80% to 100%)"
    )
    expect(page.get_by_role("row", name="v1 on SmolLM2-360M")).to_contain_text("too few verdicts")
    expect(page.get_by_text("Against v1 on SmolLM3-3B, calls required, v2 on SmolLM3-3B")).to_be_visible()
    page.get_by_role("button", name="wrong missed").first.click()
    expect(page.get_by_role("dialog").locator(".source")).to_contain_text("Replay: SmolLM3-3B as tissue-verifier")


def test_a_classroom_visitor_cannot_reach_a_model(server, browser, tmp_path):
    variables = {"VERIFIER_LAB_BASE_URL": server.url, "VERIFIER_LAB_MODEL": MODEL}
    with App(tmp_path, "--classroom", "--address", "127.0.0.1", environment=variables) as room:
        choose_model(room, server)
        page = browser.open(f"{room.url}/run")
        button(page, "Run both agents").click()
        expect(verdict(page)).to_contain_text("CONFIRMED")
        expect(page.get_by_role("button", name="Played by")).to_have_count(0)
        page.goto(f"{room.url}/workbench?tab=score&who=model")
        expect(page.get_by_role("radiogroup", name="Played by")).to_have_text("ScriptedMeasured")
        expect(page.get_by_text("The link's who")).to_be_visible()
        expect(page.get_by_role("textbox")).to_have_count(0)
    assert server.headers_seen == []
