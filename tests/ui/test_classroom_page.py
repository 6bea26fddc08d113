"""The classroom, and the app without it. Both are bound to loopback alone."""

import http.client
import re
import shutil

import psutil
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browsing import App, button, open_options, upload, verdict
from tests.support import fold_scenario
from verifier_lab.agents.runs import Run


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("room")
    (claude := tmp_path / "claude").write_text(f"#!/bin/sh\ntouch '{tmp_path}/started'\n")
    claude.chmod(0o755)
    with App(
        tmp_path, "--classroom", "--address", "127.0.0.1", environment={"VERIFIER_LAB_CLAUDE": str(claude)}
    ) as app:
        yield app
    assert not (tmp_path / "started").exists()
    assert list(app.scratch.iterdir()) == []


def test_visitors_keep_their_own_work_and_see_nobody_elses(room, browser, tmp_path):
    Image.effect_noise((128, 128), 40).save(tmp_path / "private.png")
    shutil.rmtree(room.home / "runs", ignore_errors=True)  # another test gives the host a run
    ada = browser.open(f"{room.url}/workbench?tab=edit")
    button(ada, "Save").click()
    expect(ada.get_by_text("Saved as mine.")).to_be_visible()
    ada.goto(f"{room.url}/run?verifier=mine")
    open_options(ada)
    upload(ada, tmp_path / "private.png")
    expect(ada).to_have_url(re.compile("private"))
    ada.reload()
    button(ada, "Run both agents").click()
    expect(ada).to_have_url(re.compile("run=2"))
    expect(verdict(ada)).not_to_have_text("?")
    ada.reload()
    expect(ada.locator(".about .title")).to_contain_text("mine · private.png")

    other = browser.open(ada.url)
    expect(other.locator(".said.warning")).to_have_count(3)
    expect(other.locator(".lane")).to_have_count(0)
    assert [path.name for path in room.home.iterdir()] == ["classroom"]

    button(ada, "Remove this run").click()
    button(ada, "Remove it for good").click()
    expect(ada.locator(".lane")).to_have_count(0)
    assert list(room.home.glob("classroom/visitors/*/runs/2*")) == []


def test_a_visitor_has_no_way_to_the_hosts_claude_code_or_files(room, browser):
    hosts = Run(fold_scenario(), runs=room.home / "runs")
    hosts.finish()
    page = browser.open(f"{room.url}/run?run={hosts.id}&verifier=installed")
    expect(page.get_by_text("Live runs are off in a classroom")).to_be_visible()
    expect(page.locator(".said.warning")).to_have_count(2)
    expect(page.get_by_text("Use this verifier in a terminal")).to_have_count(0)
    page.goto(f"{room.url}/setup")
    expect(page.get_by_role("alert")).to_contain_text("off in a classroom")


def test_the_address_is_shown_with_its_qr_code(room, browser):
    page = browser.open(f"{room.url}/join")
    expect(page.get_by_text(room.url)).to_be_visible()
    assert page.get_by_alt_text("QR code").evaluate("image => image.decode().then(() => image.naturalWidth)") > 400
    assert room.url in room.log.read_text()


def status_of(app, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", app.port, timeout=30)
    connection.request("GET", path, headers=headers)
    return connection.getresponse().status


def test_the_app_listens_on_loopback_alone_and_refuses_other_sites(fresh_app):
    app = fresh_app
    sockets = psutil.Process(app.process.pid).net_connections()
    assert {address.ip for each in sockets for address in (each.laddr, each.raddr) if address} == {"127.0.0.1"}
    upgrade = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "c2l4dGVlbiBsZXR0ZXJzIQ==",
    }
    for path, headers, welcome in (("/", {}, 200), ("/_stcore/stream", upgrade, 101)):
        assert status_of(app, path, **headers) == welcome
        assert status_of(app, path, Host="rebound.invalid", **headers) == 403
        assert status_of(app, path, Origin="http://other.invalid", **headers) == 403
