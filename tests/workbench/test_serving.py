"""The page in the app and in a classroom."""

import os
import sys

import httpx2
from playwright.sync_api import expect

from tests.browsing import App
from tests.workbench.playing import outcome, solve
from tests.workbench.plays import STEPS
from verifier_lab.common.fetching import store


def test_the_apps_workbench_opens_on_the_levels(app, browser, prepared):
    page = browser.open(f"{app.url}/workbench")
    frame = page.frame_locator("iframe")
    frame.get_by_role("textbox", name="Your report").fill("mild_injury, probability 0.99.")
    expect(outcome(frame)).to_contain_text("Solved", timeout=120_000)
    with page.expect_download():
        frame.get_by_role("button", name="Save to a file").click()
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="in a tab of their own").click()
    expect(opened.value.locator(".goal")).to_contain_text("two checks")  # where the work has got to
    opened.value.close()


def test_a_class_gets_the_page_with_no_session_and_again_only_when_it_changes(course, tmp_path, browser, prepared):
    with App(
        tmp_path, "--classroom", "--address", "127.0.0.1", environment={"VERIFIER_LAB_COURSE": str(course)}
    ) as app:
        address = f"{app.url}/workbench.html"
        assert address in app.log.read_text()
        page = browser.open("about:blank", color_scheme="light")
        asked = []
        page.on("request", lambda request: request.url.startswith("http") and asked.append(request.url))
        page.on("websocket", lambda socket: asked.append(socket.url))
        page.goto(f"{address}#level=6")
        solve(page, STEPS["not_done"])
        assert asked == [address]

        with httpx2.Client(trust_env=False, timeout=120) as client:
            known = {"If-None-Match": client.head(address).headers["etag"]}
            assert client.get(address, headers=known).status_code == 304
            levels = course / "lesson/levels.yaml"
            levels.write_text(levels.read_text("utf-8").replace("Look at the pixels", "Stains"), "utf-8")
            assert b'"title":"Stains"' in client.get(address, headers=known).content
            levels.write_text("levels: [<b>]", "utf-8")
            assert "lesson/levels.yaml: Expected `object`" in client.get(address).text


def test_without_the_runtime_the_page_says_what_to_do_and_then_opens_by_itself(tmp_path, browser, prepared):
    (programs := tmp_path / "programs").mkdir()
    (own := tmp_path / "store").mkdir()
    for kept in store().iterdir():
        if not kept.name.startswith("pyodide"):
            (own / kept.name).symlink_to(kept)
    (programs / "sitecustomize.py").write_text(
        f"import pathlib\nfrom verifier_lab.common import fetching\nfetching.store = lambda: pathlib.Path({str(own)!r})"
    )
    (programs / "npm").write_text(f'#!/bin/sh\ntouch "{tmp_path}/asked"\ncp "{tmp_path}"/pyodide*.tgz .\n')
    (programs / "npm").chmod(0o755)
    variables = {"PATH": f"{programs}:{os.environ['PATH']}", "PYTHONPATH": str(programs)}
    with App(tmp_path, environment=variables, program=(sys.executable, "-m", "verifier_lab")) as app:
        page = browser.open(app.url, color_scheme="light")
        expect(page.locator(".lab")).to_be_visible()
        assert not (tmp_path / "asked").exists()  # nobody has needed it yet

        page.goto(f"{app.url}/workbench.html")
        expect(page.get_by_role("status")).to_contain_text("Connect the computer that runs the app to the network")
        [archive] = store().glob("pyodide*.tgz")
        (tmp_path / archive.name).symlink_to(archive)
        page.get_by_role("link", name="Try again").click()
        expect(page.locator(".goal")).to_be_visible(timeout=120_000)
