"""The commands that remake a course's files leave the user's own alone."""

import json
import subprocess
import sys

import pytest

from tests.support import ROOT, fold_scenario
from verifier_lab.agents.scripted_api import ScriptedApi
from verifier_lab.cli import main
from verifier_lab.common import course_writing as course_module
from verifier_lab.tissue.making import build_data
from verifier_lab.tissue.scoreboard import cases

INITS = {"command": sys.executable, "args": ["-m", "verifier_lab", "mcp"]}


def test_record_replaces_shipped_and_scripted_runs_but_not_a_live_one(cli, course, claude_binary):
    trace = course / "traces/v2_fold.jsonl"
    assert [cli("record", "v2_fold", cwd=course).returncode for _ in range(2)] == [0, 0]
    with ScriptedApi(fold_scenario("v2")) as api:
        environment = api.environment | {"VERIFIER_LAB_CLAUDE": claude_binary}
        assert cli("record", "v2_fold", "--live", environment=environment, cwd=course).returncode == 0
    live = trace.read_bytes()
    refused = cli("record", cwd=course)
    assert (refused.returncode, refused.stdout, "v2_fold.jsonl exists" in refused.stderr) == (2, "", True)
    assert trace.read_bytes() == live
    assert cli("record", "v2_fold", "--force", cwd=course).returncode == 0
    assert trace.read_bytes() != live


def test_rebuild_data_keeps_off_an_edited_file_and_ignores_the_users_slides(course, monkeypatch, capsys):
    monkeypatch.setattr(build_data, "FIT_SEEDS", range(6))
    monkeypatch.setattr(build_data, "CARD_SEEDS", {kind: seeds[:2] for kind, seeds in build_data.CARD_SEEDS.items()})
    monkeypatch.setattr(build_data, "pick_course_seed", lambda model: 3000)
    monkeypatch.setattr(cases, "POOL_PER_KIND", 1)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    card, own = course / "data/model_card.md", course / "data/case_mine_histology.pgm"
    own.write_text("my slide")
    assert main(["rebuild-data"]) == 0
    assert "| fold | 2000 to 2001 |" in card.read_text()
    card.write_text("my notes")
    capsys.readouterr()
    assert (main(["rebuild-data"]), card.read_text()) == (2, "my notes")
    assert capsys.readouterr().err.startswith(f"Error: {card} exists")  # no progress bar came first
    assert main(["rebuild-data", "--force"]) == 0
    assert (card.read_text() != "my notes", own.read_text()) == (True, "my slide")


def test_in_a_clone_a_file_is_as_shipped_only_if_git_has_it(tmp_path, monkeypatch):
    monkeypatch.setattr(course_module, "shipped_course", lambda: tmp_path)
    (tmp_path / "data").mkdir()
    (model := tmp_path / "data/model.json").write_text("{}")
    assert not course_module.is_as_shipped(model)
    commit = "git init -q && git add . && git -c user.name=a -c user.email=a@example.org commit -qm a"
    subprocess.run(commit, shell=True, cwd=tmp_path, check=True)
    assert course_module.is_as_shipped(model)
    model.write_text("[]")
    assert not course_module.is_as_shipped(model)


@pytest.mark.parametrize(
    ("entry", "is_kept"),
    [
        (INITS | {"env": {"MINE": "1"}}, True),
        (INITS | {"command": "/bin/sh"}, True),
        (INITS | {"command": "/gone/python"}, False),
    ],
)
def test_init_replaces_the_users_own_server_entry_only_by_force(entry, is_kept, cli, tmp_path):
    (shared := tmp_path / "shared.json").write_text(json.dumps({"mcpServers": {"tissue-analyzer": entry}}))
    shared.chmod(0o600)
    (tmp_path / ".mcp.json").symlink_to(shared)
    assert ("--force" in cli("init", ".").stderr) == is_kept
    assert json.loads(shared.read_text())["mcpServers"]["tissue-analyzer"] == (entry if is_kept else INITS)
    assert cli("init", ".", "--force").returncode == 0
    assert json.loads(shared.read_text())["mcpServers"]["tissue-analyzer"] == INITS
    assert shared.stat().st_mode & 0o777 == 0o600


def test_export_replaces_only_its_own_untouched_page(cli, tmp_path):
    page, export = tmp_path / "index.html", ("export", ROOT / "traces/v1_fold.jsonl", "-o", "index.html")
    page.write_text("<!doctype html><h1>My site</h1>")
    page.chmod(0o600)
    assert (cli(*export).returncode, "My site" in page.read_text()) == (2, True)
    assert [cli(*export, "--force").returncode, cli(*export).returncode] == [0, 0]
    assert ("My site" in page.read_text(), page.stat().st_mode & 0o777) == (False, 0o600)
