"""The levels in Firefox, driven over WebDriver BiDi: Playwright can drive only a Firefox of its own."""

import json
import re
import shutil
import subprocess
from contextlib import suppress

import pytest
from websockets.sync.client import connect

from tests.support import missing, wait_until
from tests.workbench.plays import SOLUTIONS
from verifier_lab.course.workbench.levels import read_levels

NO_NETWORK = 'user_pref("network.proxy.type", 0);\nuser_pref("network.dns.disabled", true);\n'
TICK = """wanted => document.querySelectorAll(".choices input")
  .forEach(box => box.checked !== wanted.split(" ").includes(box.value) && box.click())"""
PASTE = """text => {
  const box = document.querySelector(".cm-content");
  box.focus();
  const modifier = /Mac/.test(navigator.platform) ? "metaKey" : "ctrlKey";
  box.dispatchEvent(new KeyboardEvent("keydown", { key: "a", [modifier]: true }));
  const paste = new ClipboardEvent("paste", { clipboardData: new DataTransfer() });
  paste.clipboardData.setData("text/plain", text);
  box.dispatchEvent(paste);
}"""


class Firefox:
    def __init__(self, socket):
        self.socket = socket
        self.send("session.new", capabilities={})
        self.tab = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(self.socket.recv(timeout=120))
        assert reply["type"] == "success", reply
        return reply["result"]

    def call(self, function, text=""):
        arguments = [{"type": "string", "value": text}]
        reply = self.send(
            "script.callFunction",
            functionDeclaration=function,
            arguments=arguments,
            target={"context": self.tab},
            awaitPromise=True,
        )
        assert reply["type"] == "success", reply
        return reply["result"].get("value")

    def wait_for(self, selector, words=""):
        holds = f"words => document.querySelector({selector!r})?.textContent.includes(words)"
        with suppress(AssertionError):
            wait_until(lambda: self.call(holds, words), timeout=60)
        assert self.call(holds, words), self.call("() => document.getElementById('page').innerText")

    def click(self, selector):
        self.call("selector => document.querySelector(selector)?.click()", selector)


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        missing("there is no Firefox")
    (tmp_path / "user.js").write_text(NO_NETWORK)
    log = tmp_path / "log"
    command = [program, "--headless", "--no-remote", "--profile", tmp_path, "--remote-debugging-port=0"]
    with (
        log.open("w") as output,
        subprocess.Popen(command, env={"HOME": tmp_path}, stdout=output, stderr=output) as process,
    ):
        try:
            wait_until(lambda: "ws://" in log.read_text(), timeout=120)
            with connect(
                f"{re.search(r'ws://[0-9.:]+', log.read_text())[0]}/session", proxy=None, ping_interval=None
            ) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


def test_every_level_is_played_and_outlives_a_reload(firefox, workbench_file):
    firefox.send("browsingContext.navigate", context=firefox.tab, url=workbench_file.as_uri(), wait="complete")
    for step in read_levels().steps:
        firefox.wait_for(".goal", step.goal[:20])
        if step.__struct_config__.tag in ("tools", "run"):
            firefox.call(TICK, SOLUTIONS[step.id])
        else:
            firefox.wait_for(".cm-content")
            firefox.call(PASTE, SOLUTIONS[step.id])
        firefox.click("[data-id=run]")
        firefox.wait_for(".outcome-line", "Solved")
        firefox.click(".outcome-line a")
    firefox.wait_for("h2", "Hand in")
    firefox.send("browsingContext.reload", context=firefox.tab, wait="complete")
    firefox.wait_for(".hand-in-files", "check.py")
    assert firefox.call("() => document.querySelector('table').textContent").count("✓ Solved") == 7
