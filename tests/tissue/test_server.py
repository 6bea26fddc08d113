import json
import runpy
import shutil
import subprocess
import sys
from typing import Literal

import anyio
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from verifier_lab.common.course import shipped_course
from verifier_lab.serving import make_server

SERVER = shipped_course() / "server.py"
NAMES = ["analyze_tissue", "classify_tissue", "check_report"]


@pytest.fixture
def root(tmp_path):
    shutil.copy(shipped_course() / "data/case_fold_artifact_histology.pgm", tmp_path / "slide.pgm")
    return tmp_path


@pytest.fixture
def server(root):
    return runpy.run_path(str(SERVER))["build_server"](root)


def talk(server, conversation):
    async def connect():
        with anyio.fail_after(60):
            async with Client(server) as client:
                return await conversation(client)

    with start_blocking_portal() as portal:  # Playwright may be running its own event loop in this thread
        return portal.call(connect)


def call(server, tool, arguments):
    result = talk(server, lambda client: client.call_tool(tool, arguments))
    return result.is_error, result.content[0].text


def test_the_lesson_runs_over_real_stdio(root):
    async def lesson(client):
        async def ask(tool, **arguments):
            return json.loads((await client.call_tool(tool, arguments)).content[0].text)

        measured = (await ask("analyze_tissue", slide="slide.pgm"))["measurement_file"]
        classified = await ask("classify_tissue", measurement_file=measured)
        report = f"{classified['label']}, probability {classified['probability']}"
        files = {"measurement_file": measured, "classification_file": classified["classification_file"]}
        return client.server_info.name, report, (await ask("check_report", report=report, **files))["failed"]

    process = StdioServerParameters(command=sys.executable, args=[str(SERVER), "--root", str(root)])
    assert talk(process, lesson) == (
        "tissue-analyzer",
        "mild_injury, probability 0.7",
        ["confidence_disclosed_first", "inside_classifier_domain"],
    )
    assert len(list((root / "results").iterdir())) == 2


def test_a_root_that_is_not_a_folder_stops_the_server_with_one_line(root):
    command = [sys.executable, SERVER, "--root", root / "none"]
    done = subprocess.run(command, input="", capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)


def test_grep_for_name_lists_the_tools_that_are_served(server):
    lines = [line for line in SERVER.read_text().splitlines() if '"name"' in line]
    served = [tool.name for tool in talk(server, lambda client: client.list_tools()).tools]
    assert [line.split('"')[3] for line in lines] == served == NAMES


def test_every_argument_is_advertised_with_a_type_and_a_description(server):
    tools = talk(server, lambda client: client.list_tools()).tools
    arguments = {name: schema for tool in tools for name, schema in tool.input_schema["properties"].items()}
    assert all(schema["type"] and schema["description"] for schema in arguments.values())
    assert arguments["magnification"]["enum"] == [10, 20, 40]
    assert arguments["damage_threshold_fraction"]["type"] == "number"
    required = [tool.input_schema["required"] for tool in tools]
    assert required == [["slide"], ["measurement_file"], ["measurement_file"]]


def test_settings_as_text_or_null_give_the_same_compact_json(server):
    failed, text = call(server, "analyze_tissue", {"slide": "slide.pgm"})
    assert not failed
    assert text == json.dumps(json.loads(text), separators=(",", ":"))
    loose = {"slide": "slide.pgm", "magnification": "20x", "damage_threshold_fraction": None}
    assert call(server, "analyze_tissue", loose) == (False, text)


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        ({}, "analyze_tissue needs the argument slide."),
        ({"slide": 7}, "slide must be text, not 7."),
        ({"slide": "none.pgm"}, "none.pgm does not exist."),
        ({"slide": "slide.pgm", "magnification": True}, "magnification must be 10, 20 or 40, not True."),
        (
            {"slide": "slide.pgm", "damage_threshold_fraction": 45},
            "damage_threshold_fraction must be a number from 0 to 1, not 45: did you mean 0.45?",
        ),
        (
            {"slide": "slide.pgm", "threshold": 0.5},
            "analyze_tissue has no argument 'threshold': did you mean damage_threshold_fraction?",
        ),
        (
            {"zoom": 2},
            "analyze_tissue has no argument 'zoom': choose from slide, magnification, damage_threshold_fraction.",
        ),
    ],
)
def test_a_bad_call_gets_one_sentence(server, arguments, sentence):
    assert call(server, "analyze_tissue", arguments) == (True, sentence)


def test_a_misspelt_tool_gets_a_suggestion(server):
    assert call(server, "analyse_tissue", {}) == (
        True,
        "There is no tool 'analyse_tissue': did you mean analyze_tissue?",
    )


def test_any_annotated_function_can_be_served():
    def share(amounts: list[int], among: int, unit: Literal["kg", "g"] = "g"):
        return {unit: sum(amounts) / among}

    server = make_server("sums", [{"name": "share", "run": share}])
    assert call(server, "share", {"amounts": [1, 5], "among": "2"}) == (False, '{"g":3.0}')
    assert "a list (each item a whole number)" in call(server, "share", {"amounts": 1, "among": 2})[1]
    assert "one of g, kg" in call(server, "share", {"amounts": [], "among": 2, "unit": "lb"})[1]
    assert call(server, "share", {"amounts": [], "among": 0}) == (
        True,
        "share failed unexpectedly (ZeroDivisionError).",
    )


def test_making_a_server_leaves_the_hosts_logging_alone():
    code = "import logging, verifier_lab.serving as s; s.make_server('x', []); assert not logging.root.handlers"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
