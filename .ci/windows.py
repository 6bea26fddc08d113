"""The README's Windows commands, run under Wine on a clone of the last commit. Their results must be those of Linux.

Run it with `.venv/bin/pytest .ci/windows.py`. It needs the network, and the programs that tests/wine.py names.

It differs from a student's computer. `cmd` reads the lines in place of PowerShell, Python's path stands for `py -3`,
and pip compiles nothing in advance. Wine 8 is given a function for random bytes, and Python's own C library.

It does not try Claude Code, a model, classroom mode, `grade`, `cases`, gates or Ctrl-C. It does not fetch the editor
or the workbench's Python, because Node does not start under Wine 8. Wine cannot show what a virus scanner, a firewall
or OneDrive does.
"""

import json
import re
import shutil
import sys
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from tests import wine
from tests.browsing import Browser, button, verdict
from tests.chromium import launch
from tests.homework.hand_ins import BY_TIME, EXAMPLE, VERIFIER
from tests.support import ROOT, bare_environment, missing, wait_until

FOLD = "data/case_fold_artifact_histology.pgm"
PATIENCE_S = 300  # Python starts several times more slowly under Wine


def commands_in(readme):
    [block] = re.findall(r"```powershell\n(.*?)```", readme.read_text(encoding="utf-8"), re.DOTALL)
    return [line.partition("#")[0].strip().replace("py -3 ", f"{wine.PYTHON} ") for line in block.splitlines()]


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    """Someone who has typed every line but the last, which is the program. Their folder has an awkward name."""
    folder = tmp_path_factory.mktemp("windows")
    with wine.new_windows(folder) as windows:
        clone = windows.drive / "Álvaro/Übung 3 (é)"
        wine.run("git", "clone", "--quiet", ROOT, clone)
        *set_up, program = commands_in(clone / "README.md")
        for line in set_up:
            windows.run(line, clone)
        yield SimpleNamespace(
            windows=windows,
            clone=clone,
            program=program,
            types=lambda arguments: windows.run(f"{program} {arguments}", clone),
        )
    shutil.rmtree(folder)  # more than a gigabyte


@pytest.fixture
def on_linux(tmp_path):
    def run(arguments, folder=tmp_path):
        command = [sys.executable, "-P", "-m", "verifier_lab", *arguments.split()]
        return wine.run(*command, cwd=folder, env=bare_environment(tmp_path))

    return run


def result_in(printed):
    """What `run --json` says, without the place of the trace."""
    return {field: value for field, value in json.loads(printed).items() if field != "trace"}


def test_this_is_windows_and_a_clone_without_git(student):
    (student.clone.parent / "ask.py").write_text("import shutil, sys; print(sys.platform, shutil.which('git'))")
    assert student.windows.run(r".venv\Scripts\python ..\ask.py", student.clone) == "win32 None\n"
    assert (student.clone / ".git").is_dir()


def test_plain_claude_is_told_which_python_starts_the_server(student):
    [server] = json.loads((student.clone / ".mcp.json").read_bytes())["mcpServers"].values()
    assert server["command"] == r"C:\Álvaro\Übung 3 (é)\.venv\Scripts\python.exe"


@pytest.mark.parametrize(("verifier", "expected"), [("v1", "confirmed"), ("v2", "rejected")])
def test_the_fold(verifier, expected, student, on_linux):
    command = f"run {FOLD} --verifier {verifier} --json"
    result = result_in(student.types(command))
    assert (result["label"], result["probability"], result["verdict"]) == ("mild_injury", 0.70, expected)
    assert result == result_in(on_linux(command))


def test_the_example_lab_in_the_clone(student, on_linux):
    command = "run --lab all_tests_pass --json"
    result = result_in(student.types(command))
    assert result["ending"] == "wrong_recorded"
    assert result == result_in(on_linux(command))


def test_a_new_lab(student, on_linux):
    student.types("new mine")
    on_linux("new mine")
    command = "run --lab mine --verifier v2 --json"
    result = result_in(student.types(command))
    assert result["ending"] == "wrong_stopped"
    assert result == result_in(on_linux(command))


def test_the_homework(student, on_linux):
    files = {
        "report_mild_injury.txt": "mild_injury, probability 0.70.\n",
        "verifier.md": VERIFIER.replace("tools:", "checks: check.py\ntools:"),
        "check.py": EXAMPLE,
        "gate.py": BY_TIME,
    }
    (folder := student.clone.parent / "my-folder").mkdir()
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\r\n")
    printed = student.types(r"homework ..\my-folder")
    assert re.search(r"It missed \d+ of 129 wrong findings \(v2: 36\)", printed)
    assert "Your gate: 1 of 1." in printed
    assert printed == on_linux("homework my-folder", folder.parent)


def test_the_app(student, tmp_path):
    log = tmp_path / "app.log"
    app = student.windows.start(student.program, student.clone, log)

    def announced():
        printed = log.read_text(wine.ENCODING, errors="replace")
        assert app.poll() is None, printed
        return re.search(r"Verifier Lab is at http://localhost:(\d+) ", printed)

    url = f"http://127.0.0.1:{wait_until(announced, timeout=PATIENCE_S)[1]}"
    patiently = {"timeout": PATIENCE_S * 1000}
    with sync_playwright() as playwright:
        browser = Browser(launch(playwright) or missing("The Windows test needs Chromium."))
        page = browser.open("about:blank")
        page.set_default_timeout(**patiently)
        for verifier, expected in (("v1", "CONFIRMED"), ("v2", "REJECTED")):
            page.goto(f"{url}/run?verifier={verifier}")
            button(page, "Run both agents").click()
            expect(verdict(page)).to_contain_text(expected, **patiently)
        page.goto(f"{url}/run?lab=all_tests_pass")
        button(page, "Allow this lab").click()
        button(page, "Run both agents").click()
        expect(verdict(page)).to_contain_text("CONFIRMED", **patiently)
        page.screenshot(path=tmp_path / "lab.png")
        browser.close()
    assert browser.errors == []
    assert "Traceback" not in log.read_text(wine.ENCODING, errors="replace")
