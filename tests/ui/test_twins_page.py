"""A lab with no worker, whose cases are twins."""

from playwright.sync_api import expect

from tests.browsing import App, button, tab, verdict
from tests.twins.repositories import LATER, TEST_COMMAND, build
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
        expect(page.locator(".diff .planted")).to_have_text("► +    return count != 0")
        expect(page.get_by_text("saw the diff of stock.py, and never opened that file")).to_be_visible()
        page.keyboard.press("Escape")

        tab(page, "Edit a verifier")
        button(page, "Run it").click()
        expect(verdict(page)).to_contain_text("CONFIRMED")
        expect(page.get_by_text("This run is of the text below.")).to_be_visible()
