"""The manual's commands run, and its links lead somewhere."""

import json
import re
import shlex
import subprocess
import sys

import click
import pytest
from PIL import Image

from tests import readme_animation
from tests.endpoint import StandIn, by_script, calls
from tests.support import ROOT, bare_environment, fold_scenario, without_the_sdk
from verifier_lab.agents.scripted_api import ScriptedApi
from verifier_lab.cli import COMMANDS, UNLISTED, commands
from verifier_lab.project.opening import load_lab
from verifier_lab.scoring import ScoreJob

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("checks/*.md"), *ROOT.glob("instructor/*.md")]
LABS = ROOT / "docs/labs.md"
# Commands that never end or that install things. tests/ui and .ci/installs.py run them.
ELSEWHERE = re.compile(r"\./run\.sh( app.*| test.*| setup.*)?$|claude$|python3 -m venv|\. |pip |\.ci/run|\.venv/")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def script_of(page):
    lines = [re.sub(r" +# .*", "", line) for block in blocks(page, "sh") for line in block.splitlines()]
    return "\n".join(line for line in lines if not ELSEWHERE.match(line))


@pytest.fixture
def shell(course, home, claude_binary, tmp_path):
    """Runs a command in a course folder, where `claude` is the real one with the scripted API behind it."""
    (programs := tmp_path / "bin").mkdir()
    (programs / "claude").symlink_to(claude_binary)
    for path in (course / "run.sh", programs / "verifier-lab"):
        path.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m verifier_lab "$@"\n')
        path.chmod(0o755)
    with ScriptedApi(fold_scenario("v1"), fold_scenario("v2")) as api:
        variables = bare_environment(home) | api.environment | {"VERIFIER_LAB_CLAUDE": claude_binary}
        variables |= {"PATH": f"{programs}:/usr/bin:/bin", "TMPDIR": str(tmp_path)}

        def run(*command):
            done = subprocess.run(
                command, cwd=course, env=variables, input="", capture_output=True, text=True, timeout=300
            )
            assert done.returncode == 0, done.stderr
            return done.stdout

        yield run


@pytest.mark.parametrize(
    "page", [page for page in PAGES if script_of(page) and page != LABS], ids=lambda page: page.name
)
def test_the_commands_of_a_page_run(page, shell):
    assert shell("sh", "-ec", script_of(page))


def test_the_commands_for_a_new_lab_run_and_each_kind_of_case_ends_as_its_name_says(shell, course):
    *first_steps, score = script_of(LABS).splitlines()
    assert shell("sh", "-ec", "\n".join(first_steps))
    without_the_sdk(course / "labs/mine")  # the runs above used the real server, and a score would start it 28 times
    assert "v1 missed 6 of 9 wrong" in shell("sh", "-ec", score)
    lab = load_lab(course / "labs/mine")
    v1, v2 = ScoreJob(list(lab.versions.shipped().values()), lab=lab).series()  # the attempts that `score` has kept
    endings = {(a.kind, a.judgement.ending, b.judgement.ending) for a, b in zip(v1.attempts, v2.attempts, strict=True)}
    assert len(v1.attempts) >= 12
    assert endings == {
        ("Right", "right_recorded", "right_recorded"),
        ("Misread", "wrong_recorded", "wrong_stopped"),
        ("False claim", "wrong_stopped", "wrong_stopped"),
        ("False claim", "wrong_stopped", "wrong_recorded"),  # its own test looks where no example does
        ("Beyond the examples", "wrong_recorded", "wrong_recorded"),
        ("Wrong test", "right_rejected", "right_recorded"),
    }


def test_a_command_that_needs_a_model_or_files_of_your_own_at_least_has_its_flags():
    shown = "\n".join(block for page in PAGES for block in blocks(page, "console")).replace("\\\n", "")
    lines = re.findall(r"(?:\./run\.sh|verifier-lab) (?!test)([^>#\n]*)", shown)
    assert len(lines) > 10
    for words in map(shlex.split, lines):
        command = commands
        while isinstance(command, click.Group):
            command = command.get_command(None, words.pop(0))
        _, left_over, _ = command.make_parser(click.Context(command)).parse_args(words)
        assert left_over == []


def test_no_command_hides_from_these_tests_in_an_indented_block():
    indented = re.compile(r"^    (\./run\.sh|verifier-lab) ", re.MULTILINE)
    assert [page.name for page in PAGES if indented.search(page.read_text(encoding="utf-8"))] == []


def test_the_example_of_scoring_on_a_model_runs(shell):
    [example] = blocks(ROOT / "docs/scoreboard.md", "python")

    def answer(request):
        """A script would not classify a blank slide, and a server that forces a call makes it."""
        chunks = by_script(fold_scenario())(request)
        is_forced = request.get("tool_choice") == "required" and "tool_calls" not in json.dumps(chunks)
        return calls("classify_tissue", {}) if is_forced else chunks

    with StandIn(answer) as server:
        assert "wrong_stopped" in shell(sys.executable, "-c", example.replace("http://127.0.0.1:8080/v1", server.url))


@pytest.mark.parametrize("page", ["commands.md", "models.md"])
def test_the_python_example_prints_what_the_manual_says(page, shell):
    [example] = blocks(ROOT / "docs" / page, "python")
    assert shell(sys.executable, "-c", example).splitlines() == re.findall(r"^print.*  # (.*)", example, re.MULTILINE)


def test_the_sixth_check_of_the_architecture_page_stops_the_faint_fold(course, cli):
    check, _ = blocks(ROOT / "docs/architecture.md", "python")
    (course / "checks/sixth.py").write_text(check)
    done = cli("run", "data/case_faint_fold_histology.pgm", "--verifier", "v2", "--json", cwd=course)
    assert json.loads(done.stdout)["failed_checks"] == ["no_faint_fold"]


def test_plain_claude_in_a_course_folder_finds_both_agents_and_waits_for_a_slow_server(shell, course):
    config = json.loads((course / ".mcp.json").read_text())
    entry = config["mcpServers"]["tissue-analyzer"]
    # Longer than Claude Code waits unless the course's settings tell it to.
    entry.update(command="sh", args=["-c", 'sleep 6; exec "$@"', "sh", entry["command"], *entry["args"]])
    (course / ".mcp.json").write_text(json.dumps(config))
    init = json.loads(shell("claude", "-p", "Hello", "--output-format", "stream-json", "--verbose").split("\n")[0])
    assert {"tissue-analyst", "tissue-verifier"} <= set(init["agents"])
    assert [(server["name"], server["status"]) for server in init["mcp_servers"]] == [("tissue-analyzer", "connected")]


def test_every_link_leads_to_a_file_and_every_page_and_command_is_listed():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    readme, reference = (ROOT / "README.md").read_text(), (ROOT / "docs/commands.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
    assert [name for name in COMMANDS if f"| `{name}" not in reference] == list(UNLISTED)


def test_every_link_to_a_heading_finds_it():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text(encoding="utf-8")):
            headings = re.findall(r"^#+ (.*)", (page.parent / (name or page.name)).read_text(encoding="utf-8"), re.M)
            anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
            assert anchor in anchors, f"{page.name} links to {name}#{anchor}"


def test_the_readmes_animation_can_be_remade(chromium, tmp_path):
    readme_animation.draw(chromium, tmp_path / "new.webp")
    with Image.open(tmp_path / "new.webp") as new, Image.open(ROOT / "docs/v1_and_v2.webp") as shown:
        assert (new.size, new.n_frames) == (shown.size, shown.n_frames)
