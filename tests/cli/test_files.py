"""Files as users name them, save them and redirect them."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import ROOT, bare_environment, fold_scenario
from verifier_lab.agents.scripted_api import ScriptedApi
from verifier_lab.common.files import decode_text
from verifier_lab.course.classroom.workspace import Workspace

TRACE, FOLD = ROOT / "traces/v2_fold.jsonl", ROOT / "data/case_fold_artifact_histology.pgm"


def test_export_replaces_a_page_and_nothing_else(cli, tmp_path):
    shutil.copy(TRACE, other := tmp_path / "b.jsonl")
    done = cli("export", TRACE, "-o", other)
    assert (done.returncode, other.read_bytes()) == (2, TRACE.read_bytes())
    assert "--force" in done.stderr
    assert [cli("export", TRACE, "-o", "page").returncode for _ in range(2)] == [0, 0]


def test_export_writes_through_a_link(cli, tmp_path):
    (link := tmp_path / "link.html").symlink_to(target := tmp_path / "target.html")
    assert cli("export", TRACE, "-o", link).returncode == 0
    assert link.is_symlink()
    assert target.read_text().endswith("</html>\n")


def test_export_writes_through_a_pipe(cli, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as reader:
        page = reader.submit(pipe.read_bytes)
        done = cli("export", TRACE, "-o", pipe, "--json")
    assert pipe.is_fifo()
    assert json.loads(done.stdout)["bytes"] == len(page.result()) > 0
    assert cli("export", TRACE, "-o", "/dev/stdout").stdout.endswith("</html>\n")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [("lanes", TRACE), ("audit", TRACE, "--json"), ("run", FOLD), ("--help",)])
def test_a_full_disk_behind_standard_output_is_named(arguments, home):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        command = [sys.executable, "-m", "verifier_lab", *arguments]
        done = subprocess.run(command, env=bare_environment(home), stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "Error: The disk is full. Free some space and try again.\n")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_latin_1_name_is_a_name_like_any_other(cli, tmp_path):
    name = os.fsdecode("café".encode("latin-1"))
    for source in (FOLD, TRACE, ROOT / "docs/verifier_versions/v2_checks_the_file.md"):
        shutil.copy(source, tmp_path / f"{name}{source.suffix}")
    assert cli("new", name).returncode == 0
    for command in ("run X.pgm --verifier X.md", "audit X.jsonl", "run --lab X", "score --lab X --cases 1"):
        done = cli(*command.replace("X", name).split(), "--json")
        assert (done.returncode, bool(json.loads(done.stdout))) == (0, True), done.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_saved_run_is_listed_however_an_editor_saved_it(encoding, tmp_path):
    for name, data in (
        ("a", TRACE.read_bytes()),
        ("b", f"\n{TRACE.read_text()}".replace("\n", "\r\n").encode(encoding)),
    ):
        (tmp_path / "runs" / name).mkdir(parents=True)
        (tmp_path / "runs" / name / "trace.jsonl").write_bytes(data)
    edited, clean = Workspace(tmp_path).saved_runs()
    assert (edited.opening, clean.opening.scenario) == (clean.opening, "tissue")


@pytest.mark.parametrize("live", [False, True])
def test_the_classifier_in_the_course_folder_is_the_one_that_is_read(live, cli, course, claude_binary):
    model = json.loads((file := course / "data/model.json").read_text())
    model["weights"]["severe_injury"] = [0, 50]
    file.write_text(json.dumps(model))
    with ScriptedApi(fold_scenario()) as api:
        environment = api.environment | {"VERIFIER_LAB_CLAUDE": claude_binary} if live else {}
        done = cli("run", FOLD, "--json", *["--live"] * live, cwd=course, environment=environment)
    assert json.loads(done.stdout)["label"] == "severe_injury"


@given(st.text(st.characters(exclude_characters="\0\r\ufeff", exclude_categories=["Cs"])))
def test_any_text_in_utf_8_is_read_as_it_was_written(text):
    assert decode_text(text.encode()) == decode_text(text.encode("utf-8-sig")) == text


@pytest.mark.parametrize("text", ["20°", "“x” — y", "Ünïcödé ÀÉÎ ñ"])
def test_short_text_from_windows_is_read_too(text):
    assert decode_text(text.encode("cp1252")) == decode_text(text.encode("utf-16")) == text
