"""Helpers that tests of several packages share."""

import contextlib
import json
import os
import threading
import time
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from verifier_lab.agents.scripted_api import ScriptedApi
from verifier_lab.labs.finding import course_lab
from verifier_lab.tissue.scenario import known_slide, verification
from verifier_lab.tissue.verifiers import load_verifier

ROOT = Path(__file__).resolve().parent.parent


def missing(reason):
    """Skip a test that cannot run on this machine, unless this is CI, which must run them all."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def bare_environment(home):
    inherited = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    return inherited | {"HOME": str(home), "VERIFIER_LAB_HOME": str(home), "VERIFIER_LAB_CLAUDE": "off"}


def work_of(trace):
    """What the agents did, without ids and times: equal for two runs that made the same calls with the same results."""
    return [
        (lane.agent, lane.answer, [(call.name, call.arguments, call.result, call.is_error) for call in lane.tool_calls])
        for lane in trace.lanes
    ]


def fold_scenario(verifier="v1", report="label-first", slide="fold_artifact"):
    return verification(known_slide(slide), load_verifier(verifier), report=report)


def with_files(scenario, files):
    return replace(scenario, workplace=replace(scenario.workplace, files={**scenario.workplace.files, **files}))


def with_server_file(scenario, file):
    [server] = scenario.workplace.servers
    return replace(scenario, workplace=replace(scenario.workplace, servers=(replace(server, file=file),)))


def processes_in(folder):
    """The processes that work under a folder, even one that has been removed."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.cwd().startswith(str(folder.resolve())) and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def wait_until(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


class HeldApi(ScriptedApi):
    """Keeps the verifier's first request waiting until `release` is set, so that a test can act in mid-run."""

    def __init__(self, *scenarios):
        super().__init__(*scenarios)
        self.reached, self.release = threading.Event(), threading.Event()

    def respond(self, request):
        if "the last check before a report" in str(request.get("system")):
            self.reached.set()
            self.release.wait(60)
        return super().respond(request)

    def __exit__(self, *details):
        self.release.set()
        super().__exit__(*details)


def call_line(call_id, name, arguments, lane=None):
    block = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
    return {"type": "assistant", "message": {"content": [block]}, "parent_tool_use_id": lane}


def result_line(call_id, content, lane=None, **fields):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": content, **fields}
    return {"type": "user", "message": {"content": [block]}, "parent_tool_use_id": lane}


def subagent_lines(lane, agent, calls, answer):
    """A subagent that makes `calls`, each (name, arguments, result), and then answers."""
    lines = [call_line(lane, "Agent", {"subagent_type": agent, "prompt": "Go."})]
    for number, (name, arguments, result) in enumerate(calls):
        lines += [call_line(f"{lane}{number}", name, arguments, lane), result_line(f"{lane}{number}", result, lane)]
    return [*lines, result_line(lane, answer)]


def write_trace(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in [*lines, {"type": "result", "subtype": "success"}]))
    return path


def without_confinement(folder):
    """Variables with which a command finds no compiled nono-py, as on Windows."""
    (folder / "no_wheel/nono_py").mkdir(parents=True)
    (folder / "no_wheel/nono_py/__init__.py").touch()
    return {"PYTHONPATH": str(folder / "no_wheel")}


def parse_verifier(name, source, origin):
    return course_lab().versions.parse(name, source, origin)


def without_the_sdk(lab):
    """Give a copy of the example lab a server that starts at once."""
    server, small = lab / "server.py", (ROOT / "tests/labs/small_mcp.py").read_text()
    server.write_text(server.read_text().replace("from mcp.server import MCPServer", small))


def end(process):
    """It is asked first. If it has not ended in time, it is killed and the test fails."""
    process.terminate()
    try:
        process.wait(30)
    finally:
        process.kill()
