"""The app as a process, and a browser that notes whatever leaves the machine."""

import re
import shutil
import socket
import subprocess
import urllib.request
from contextlib import suppress
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

from playwright.sync_api import Error, expect

from tests.support import bare_environment, end, wait_until
from tests.warm import warm_python

PATIENCE_MS = 30_000
expect.set_options(timeout=PATIENCE_MS)

# With no graphics card, Streamlit's pulsing placeholders and fading elements take a tenth of a browser's time.
# With no transition, a redraw would dim the page at once, and a test that measures colours would meet it by chance.
NO_FADING = """{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`.stApp * { animation: none !important; transition: none !important; }
    .stApp [data-stale="true"] { opacity: 1 !important; }`);
  document.adoptedStyleSheets = [sheet];
}"""

_spare_profiles = WeakKeyDictionary()  # of each running Chromium
_spare_ports = set()  # a browser keeps its compiled scripts for each address


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class App:
    def __init__(self, folder, *arguments, environment=None, port=None, program=None):
        """Unless a `program` is given, it is a warm Python's, in which scripts make no pause for an audience."""
        program = program or (*warm_python(for_apps=True), "-m", "verifier_lab")
        self.home, self.scratch, self.log = folder / "home", folder / "scratch", folder / "app.log"
        self.home.mkdir(exist_ok=True)
        self.scratch.mkdir(exist_ok=True)
        self.port = port or min(_spare_ports, default=None) or free_port()
        _spare_ports.discard(self.port)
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
        end(self.process)
        _spare_ports.add(self.port)
        assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def start_afresh(self, drawn_slides):
        """Remove what an earlier test saved. Slides are slow to draw, so all tests keep theirs in one folder."""
        assert "Traceback" not in self.log.read_text(), self.log.read_text()
        wait_until(lambda: not list(self.scratch.glob("*/request.txt")))  # a run that is still going would be saved
        for path in self.home.iterdir():
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
        (self.home / "runs").mkdir()
        with suppress(OSError):  # Windows may refuse, and then it is only slower
            (self.home / "runs/.slides").symlink_to(drawn_slides)

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{self.url}/_stcore/health")
        except OSError:
            return False


class Profile:
    """A browser profile with one page. It notes what its pages throw, and what they ask for outside this machine."""

    def __init__(self, chromium, **options):
        self.outside_requests, self.errors, self.sites = [], [], set()
        self.context = chromium.new_context(**options)
        self.context.set_default_timeout(PATIENCE_MS)
        self.context.add_init_script(NO_FADING)
        self.context.on("request", self._note_request)
        self.context.on("weberror", lambda thrown: self.errors.append(str(thrown.error)))
        self.context.on("console", self._note_message)
        self.page = self.context.new_page()
        self.is_plain = not options

    def tidy(self):
        """Forget all but the cached scripts. Returns whether another test can use it."""
        if not self.is_plain or len(self.sites) != 1 or self.context.pages != [self.page]:
            return False
        try:
            self.page.unroute_all(behavior="ignoreErrors")
            self.page.evaluate("sessionStorage.clear(), localStorage.clear()")
            self.page.goto("about:blank")
        except Error:
            return False
        self.context.clear_cookies()
        self.context.new_cdp_session(self.page).send("Page.resetNavigationHistory")
        self.outside_requests, self.errors, self.sites = [], [], set()
        return True

    def _note_request(self, request):
        address = urlsplit(request.url)
        if request.is_navigation_request():
            self.sites.add(address.netloc or request.url.partition("#")[0])
        if address.scheme not in ("file", "data", "blob") and address.hostname != "127.0.0.1":
            self.outside_requests.append(request.url)  # tests/chromium.py keeps it from being sent

    def _note_message(self, message):
        if "Content Security Policy" in message.text:
            self.errors.append(message.text)


class Browser:
    """One test's pages. A profile that has loaded Streamlit before does so in half the time, so they are reused."""

    def __init__(self, chromium):
        self.chromium, self.profiles, self.outside_requests, self.errors = chromium, [], [], []
        self._spare = _spare_profiles.setdefault(chromium, [])

    def open(self, url, width=1280, height=720, **options):
        """A page in a browser profile of its own. With `options`, the profile is new and is not reused."""
        profile = self._spare.pop() if self._spare and not options else Profile(self.chromium, **options)
        self.profiles.append(profile)
        profile.page.set_viewport_size({"width": width, "height": height})
        profile.page.goto(url)
        return profile.page

    def close(self):
        for profile in reversed(self.profiles):
            self.outside_requests += profile.outside_requests
            self.errors += profile.errors
            if profile.tidy():
                self._spare.append(profile)
            else:
                profile.context.close()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def lane(page, agent):
    return page.locator(f'.lane[data-agent="{agent}"]')


def verdict(page):
    return page.locator(".verdict .headline")


def choose(page, menu, option):
    page.get_by_role("combobox", name=menu).click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(option)
    page.get_by_role("option", name=option).first.click()


def pick(page, verifier):
    page.get_by_role("radio", name=verifier).click()
    expect(page).to_have_url(re.compile(f"verifier={verifier[:2]}"))
    settle(page)


def classroom(folder, **options):
    return App(folder, "--classroom", "--address", "127.0.0.1", **options)


def lead_link(app):
    return re.search(r"http://\S+/lead/\w+", app.log.read_text())[0]


def open_options(page):
    page.get_by_role("button", name="Options").click()
    expect(page.get_by_role("slider", name="Damage threshold")).to_be_visible()


def open_installation(page):
    page.get_by_text("Use this verifier in a terminal").click()


def replay_run(page, title):
    button(page, "Replay").click()
    page.get_by_role("menuitem", name=title).first.click()


def settle(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def upload(page, *paths):
    page.locator("input[type=file]").first.set_input_files(list(paths))


def write_in(box, text):
    """Replace all that an editor holds. It draws only the lines in view, so `fill` would miss the others."""
    box.press("ControlOrMeta+a")
    box.page.keyboard.insert_text(text)


def text_in(box):
    return box.evaluate("box => box.value ?? box.getRootNode().box.editor.text")


def expect_text(box, wanted):
    """`to_have_value` for an editor: `wanted` is its whole text, or a pattern."""

    def matches():
        return wanted.search(text_in(box)) if isinstance(wanted, re.Pattern) else text_in(box) == wanted

    with suppress(AssertionError):
        wait_until(matches)
    assert matches(), f"wanted {wanted!r}, found {text_in(box)!r}"
