"""The walk in docs/teaching.md, typed into an interactive Claude Code. The model is the scripted API."""

import json
import os
import pty
import re
import select
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support import ROOT, fold_scenario, wait_until
from verifier_lab.agents.scripted_api import ScriptedApi
from verifier_lab.tissue.outcome import read_outcome
from verifier_lab.trace import read_trace

WALK = (ROOT / "docs/teaching.md").read_text().partition("## The same walk in a terminal")[2]
REQUEST = " ".join(re.findall(r"^> (.*)", WALK.partition("```")[0], re.MULTILINE))


@contextmanager
def terminal(binary, folder, environment):
    """Gives a function that types keys, and waits until the screen shows a word."""
    answered = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [environment["ANTHROPIC_API_KEY"]]},
        "projects": {str(folder): {"hasTrustDialogAccepted": True}},
    }
    Path(environment["HOME"], ".claude.json").write_text(json.dumps(answered))
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    claude = subprocess.Popen([binary], cwd=folder, env=environment | {"TERM": "xterm"}, **streams)

    def type_until(keys, word):
        os.write(ours, keys.encode())
        screen, deadline = b"", time.monotonic() + 60
        while word.encode() not in screen or select.select([ours], [], [], 0.5)[0]:
            assert time.monotonic() < deadline, screen.decode(errors="replace")
            screen += os.read(ours, 65536) if select.select([ours], [], [], 0.5)[0] else b""

    try:
        yield type_until
    finally:
        claude.kill()
        claude.wait()
        os.close(ours)
        os.close(theirs)


@pytest.mark.parametrize(("verifier", "verdict"), [("v1", "confirmed"), ("v2", "rejected")])
def test_the_request_as_typed_runs_both_agents_in_the_foreground(verifier, verdict, course, claude_binary):
    if verifier == "v2":
        shutil.copy(*(course / name for name in re.search(r"^cp (\S*v2\S*) (\S*)", WALK, re.MULTILINE).groups()))
    with ScriptedApi(fold_scenario(verifier)) as api, terminal(claude_binary, course, api.environment) as type_until:
        type_until("", "shortcuts")
        type_until("/mcp", "/mcp")
        type_until("\r", "✔")
        type_until("\x1b", "shortcuts")
        type_until(REQUEST, "finding")
        type_until("\r", "ecorded")
        [transcript] = wait_until(lambda: list(Path(api.environment["HOME"]).glob(".claude/projects/*/*.jsonl")))
        wait_until(lambda: read_outcome(read_trace(transcript)).verdict == verdict)


@pytest.mark.parametrize("made_by", ["a clone", "init"])
def test_the_server_starts_from_a_subfolder(made_by, course):
    folder = course if made_by == "init" else ROOT
    entry = json.loads((folder / ".mcp.json").read_text())["mcpServers"]["tissue-analyzer"]
    call = {"name": "analyze_tissue", "arguments": {"slide": "data/ground_truth.json"}}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    variables = {"PATH": os.environ["PATH"], "VERIFIER_LAB_CLAUDE": "off"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([entry["command"], *entry["args"]], cwd=folder / "docs", env=variables, **pipes) as server:
        for number, (method, params) in enumerate([("initialize", hello), ("tools/call", call)]):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            answer = server.stdout.readline()
    assert "is not a PGM" in answer  # so the file was found, from the top of the course
