"""The third lab of docs/architecture.md, as a reader builds it."""

import json
import re

import pytest

from tests.support import ROOT
from verifier_lab.project.opening import load_lab

AGENT = "---\nname: {}\ndescription: An agent.\ntools: {}\n---\nDo it."
WITH_A_TOOL = """
from dataclasses import replace
from verifier_lab.agents.mcp_client import PythonServer
from verifier_lab.agents.messages import use
from verifier_lab.agents.scenario import Workplace

def checker(agent, conversation):
    a, b, answer = re.findall("[0-9]+", conversation.prompt)
    if not conversation.exchanges:
        return use(TOOL, a=int(a), b=int(b))
    return Reply("CONFIRMED" if conversation.exchanges[-1].result == answer else "REJECTED")

class SumsLab(SumsLab):
    def tools(self):
        return PythonServer("sums", f"{self.folder}/server.py").tools()

    def scenario(self, case, verifier):
        server = PythonServer("sums", self.folder / "server.py")
        return replace(super().scenario(case, verifier), workplace=Workplace(servers=(server,)))
"""
SERVER = """
from verifier_lab.serving import PlainServer

def build_server(root):
    def add(a: int, b: int) -> str:
        return str(a + b)
    server = PlainServer("sums")
    server.add_tool(add, structured_output=False)
    return server
"""


@pytest.fixture
def sums(cli, tmp_path):
    def build_and_run(*command, tool=None):
        _, code = re.findall(r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text("utf-8"), re.DOTALL)
        files = {
            "site/sums.py": code + (f"import re\nTOOL = {tool!r}\n{WITH_A_TOOL}" if tool else ""),
            "labs/sums/lab.toml": 'title = "Sums"\nworker = "adder"\nchecker = "checker"\ncode = "sums:SumsLab"',
            "labs/sums/.claude/agents/adder.md": AGENT.format("adder", "[]"),
            "labs/sums/versions/v1.md": AGENT.format("checker", "mcp__sums__add" if tool else "[]"),
            "labs/sums/server.py": SERVER,
        }
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, "utf-8")
        return cli(*command, "--lab", "sums", environment={"PYTHONPATH": str(tmp_path / "site")}).stdout

    return build_and_run


@pytest.mark.parametrize("tool", [None, "mcp__sums__add"])
def test_it_runs_and_is_scored(sums, tool):
    assert "A wrong sum was stopped" in sums("run", "--case", "sum5", tool=tool)
    [total] = json.loads(sums("score", "--json", tool=tool))["totals"]
    assert (total["wrong_cases"], total["wrong_recorded"], total["right_recorded"]) == (3, 0, 3)
    assert total["unchecked"] == (0 if tool else 6)


def test_a_call_by_a_wrong_name_is_shown_as_failed(sums):
    assert "checker: add (failed)" in sums("run", tool="add")


def test_a_changed_server_makes_its_attempts_stale(sums, tmp_path, monkeypatch):
    sums("run", tool="mcp__sums__add")
    monkeypatch.syspath_prepend(tmp_path / "site")
    lab = load_lab(tmp_path / "labs/sums")
    before = lab.fingerprint(lab.case(None))
    assert lab.fingerprint(lab.case(None)) == before
    (lab.folder / "server.py").write_text(SERVER.replace("a + b", "a - b"))
    assert lab.fingerprint(lab.case(None)) != before
