"""The app as a process, and a browser that notes whatever leaves the machine."""

import socket
import subprocess
import sys
import urllib.request
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support import bare_environment, wait_until

PATIENCE_MS = 30_000
expect.set_options(timeout=PATIENCE_MS)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class App:
    def __init__(self, folder, *arguments, environment=None, port=None, program=(sys.executable, "-m", "verifier_lab")):
        self.home, self.scratch, self.log = folder / "home", folder / "scratch", folder / "app.log"
        self.home.mkdir(exist_ok=True)
        self.scratch.mkdir(exist_ok=True)
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        variables = bare_environment(self.home) | {"TMPDIR": str(self.scratch)} | (environment or {})
        command = [*program, "app", "--port", str(self.port), *arguments]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, env=variables, cwd=self.home, stdout=log, stderr=log)

    def __enter__(self):
        try:
            wait_until(self._answers, timeout=60)
        except BaseException:
            self.process.kill()
            raise
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
        assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{self.url}/_stcore/health")
        except OSError:
            return False


class Browser:
    def __init__(self, chromium):
        self.chromium, self.contexts, self.outside_requests, self.errors = chromium, [], [], []

    def open(self, url, width=1280, height=720, **options):
        """A page in a browser profile of its own."""
        context = self.chromium.new_context(viewport={"width": width, "height": height}, **options)
        self.contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.route(self._is_outside, self._block)
        page = context.new_page()
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on(
            "console", lambda message: "Content Security Policy" in message.text and self.errors.append(message.text)
        )
        page.goto(url)
        return page

    def close(self):
        for context in self.contexts:
            context.close()

    @staticmethod
    def _is_outside(url):
        return urlsplit(url).scheme not in ("file", "data", "blob") and urlsplit(url).hostname != "127.0.0.1"

    def _block(self, route):
        self.outside_requests.append(route.request.url)
        route.abort()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def lane(page, agent):
    return page.locator(f'.lane[data-agent="{agent}"]')


def verdict(page):
    return page.locator(".verdict .headline")


def choose(page, menu, option):
    page.get_by_role("combobox", name=menu).click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(option)
    page.get_by_role("option", name=option).first.click()


def upload(page, *paths):
    page.locator("input[type=file]").first.set_input_files(list(paths))
