"""A lab with no worker, whose cases are twins."""

from playwright.sync_api import expect

from tests.browsing import App, button, tab, verdict
from tests.endpoint import MODEL, StandIn, says
from tests.twins.repositories import LATER, TEST_COMMAND, build
from verifier_lab.models.choice import PlayerChoice
from verifier_lab.project.starting import start_lab

CREDULOUS = "def checker(agent):\n    agent.call('Bash', command='git diff main')\n    return 'CONFIRMED'\n"


def test_it_asks_for_cases_then_scores_them_and_a_miss_shows_its_planted_line(browser, cli, tmp_path, confining):
    task = "Say when the stock is empty"
    folder = build(tmp_path / "shop", {task: LATER[task]})
    start_lab(folder)
    with App(tmp_path, "--lab", folder) as app:
        page = browser.open(f"{app.url}/workbench?lab=shop")
        button(page, "Allow this lab").click()
        expect(page.get_by_text("This lab has no cases yet")).to_have_count(1)

        assert cli("cases", "--", *TEST_COMMAND, cwd=folder).returncode == 0
        (folder / "scripts.py").write_text(CREDULOUS)
        page.reload()
        button(page, "Allow this lab").click()  # it now starts more than it did
        button(page, "Score them").click()
        expect(page.locator(".scores h4")).to_contain_text(["tests", "v1", "v2", "v1 + tests", "v2 + tests"])
        expect(page.get_by_text("Pairs told apart")).to_be_visible()
        page.get_by_role("group", name="v2", exact=True).get_by_role("button").click()
        expect(page.locator(".twins .differs")).to_have_text(["► return count == 0", "► return count != 0"])
        expect(page.get_by_text("read the diff of stock.py, and was shown the place of the defect")).to_be_visible()
        page.keyboard.press("Escape")

        tab(page, "Edit a verifier")
        button(page, "Run it").click()
        expect(verdict(page)).to_contain_text("CONFIRMED")
        expect(page.get_by_text("This run is of the text below.")).to_be_visible()


def test_it_opens_on_the_commands_score_and_the_editor_scores_on_the_chosen_model(browser, cli, tmp_path, confining):
    task = "Say when the stock is empty"
    long_file = "".join(f"LIMIT_{number} = {number}\n" for number in range(50)) + LATER[task]["stock.py"]
    folder = build(tmp_path / "shop", {task: LATER[task] | {"stock.py": long_file}})
    start_lab(folder)
    cli("cases", "--", *TEST_COMMAND, cwd=folder)
    with StandIn(lambda _: says("VERDICT: ACCEPT")) as server, App(tmp_path, "--lab", folder) as app:
        cli("score", "--lab", folder, *server.flags, environment={"VERIFIER_LAB_HOME": str(app.home)})
        page = browser.open(f"{app.url}/workbench?lab=shop")
        button(page, "Allow this lab").click()
        expect(page.get_by_role("row", name=f"v2 on {MODEL}").first).to_contain_text("1 of 1")
        expect(page.get_by_text("Differences between v1 on")).to_be_visible()
        expect(button(page, "Score them")).to_have_count(0)
        page.get_by_role("button", name="wrong missed").last.click()
        dialog = page.get_by_role("dialog")
        expect(dialog.locator(".asked")).to_contain_text(task)
        expect(dialog.get_by_text("The verifier never saw stock.py.")).to_be_visible()
        assert dialog.locator(".twins").bounding_box()["width"] > 900
        dialog.get_by_text("The whole change", exact=True).click()
        dialog.locator(".diff").scroll_into_view_if_needed()
        expect(dialog.locator(".diff .planted")).to_be_in_viewport()
        assert len(server.requests) == 4

        PlayerChoice(who="model", base_url=server.url, model="other", calls_required=False).save(app.home)
        page.goto(f"{app.url}/workbench?lab=shop&tab=edit")
        page.get_by_text("Score it").click()
        button(page, "Score them").click()
        expect(page.get_by_role("row", name="mine on other").first).to_contain_text("1 of 1")
        assert {request["model"] for request in server.requests[4:]} == {"other"}
