import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import processes_in, wait_until
from verifier_lab.agents.messages import Call
from verifier_lab.agents.run_folder import run_folder
from verifier_lab.agents.runs import Run
from verifier_lab.agents.server_process import start_server
from verifier_lab.confining import user_code
from verifier_lab.errors import BadInput
from verifier_lab.tissue.check_runner import meaning, run_checks
from verifier_lab.tissue.checks import Evidence
from verifier_lab.tissue.extra_checks import EXAMPLE_FILE, course_checks, example_checks, load_checks
from verifier_lab.tissue.names import ANALYZE, CHECK, CLASSIFY
from verifier_lab.tissue.outcome import read_outcome
from verifier_lab.tissue.scenario import known_slide, verification
from verifier_lab.tissue.verifiers import load_verifier

NEVER = 'def never(report, evidence):\n    """Nothing gets past, not even a café."""\n    return False\n'
NOISY = """import sys
print("loading")
def noisy(report, evidence):
    print("checking", end="", flush=True)
    sys.stdout.write("{not json")
    return True
"""


def ask(checks, statistics=None):
    return run_checks("normal, probability 0.90.", Evidence(True, False, "normal", 0.9, statistics or {}), checks)


def v2_on(kind):
    return verification(known_slide(kind), load_verifier("v2"))


def outcome_on(kind):
    return read_outcome(Run(v2_on(kind), save=False).finish().trace)


def test_as_shipped_there_are_five_checks_and_the_faint_fold_passes(course):
    outcome = outcome_on("faint_fold")
    assert (course_checks(), len(outcome.checks), outcome.verdict) == ((), 5, "confirmed")


def test_the_example_copied_up_stops_the_faint_fold_and_passes_a_clean_slide(course):
    shutil.copy(course / EXAMPLE_FILE, course / "checks")
    assert outcome_on("faint_fold").failed_checks == ("no_dark_band",)
    assert outcome_on("normal").verdict == "confirmed"
    assert [check.__name__ for check in example_checks()] == ["no_dark_band"]


def test_a_check_joins_a_live_run(course, run_through_claude):
    (course / "checks/mine.py").write_text(NEVER, encoding="utf-8")
    assert read_outcome(run_through_claude(v2_on("normal")).trace).failed_checks == ("never",)


def test_a_running_server_picks_up_edits_and_survives_a_check_that_prints(course):
    scenario, file = v2_on("normal"), course / "checks/mine.py"
    [server] = scenario.workplace.servers
    with run_folder(scenario) as root, start_server(server.name, server.entry(root), root, "") as tools:
        measured = tools.call(Call(ANALYZE, {"slide": next(iter(scenario.workplace.files))})).data["measurement_file"]
        found = tools.call(Call(CLASSIFY, {"measurement_file": measured})).data
        report = f"{found['label']}, probability {found['probability']}."
        files = {"measurement_file": measured, "classification_file": found["classification_file"]}

        def extra_checks():
            checks = tools.call(Call(CHECK, {"report": report, **files})).data["checks"]
            return {check["name"]: check["passed"] for check in checks[5:]}

        assert extra_checks() == {}
        file.write_text(NOISY)
        assert extra_checks() == {"noisy": True}
        file.write_text(NEVER, encoding="utf-8")
        assert extra_checks() == {"never": False}
        file.unlink()
        assert extra_checks() == {}


def test_only_public_functions_defined_in_files_that_are_on_count(tmp_path):
    (tmp_path / "_off.py").write_text("broken(")
    (tmp_path / "on.py").write_text(
        "from os.path import join\nLIMIT = 1\nclass Thing: ...\ndef _helper(): ...\nshort = lambda r, e: True\n"
    )
    assert [check.__name__ for check in course_checks(tmp_path)] == ["short"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_a_windows_editor_loads(tmp_path, encoding):
    (tmp_path / "mine.py").write_bytes(NEVER.replace("\n", "\r\n").encode(encoding))
    assert [meaning(check) for check in load_checks(tmp_path / "mine.py")] == ["Nothing gets past, not even a café."]


def test_a_helper_is_no_check_whatever_it_takes(tmp_path):
    helpers = "def spare(x):\n    return x\ndef above(a, b):\n    return a > b\n"
    (tmp_path / "mine.py").write_text(
        helpers + "def sure(r, e):\n    sure = above(e.probability, 0.5)\n    return sure"
    )
    assert [check.__name__ for check in load_checks(tmp_path / "mine.py")] == ["sure"]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("def fine(report, evidence): pass\ndef mine(report): pass\n", "mine.py, line 2: mine must take (report, "),
        ("x = 1\ndef broken(report evidence):\n    pass\n", "mine.py, line 2: SyntaxError"),
        ("\n\nimport no_such_module\n", "mine.py, line 3: ModuleNotFoundError"),
        ("import sys\nsys.exit(0)\n", "mine.py, line 2: SystemExit"),
        ("\ndef helper(x):\n    return x\n", "mine.py, line 2: helper must take (report, evidence)"),
        ("#" * 2_000_000, "mine.py is larger than"),
    ],
    ids=["forgotten argument", "syntax", "import", "exit", "arguments", "size"],
)
def test_a_file_that_does_not_load_fails_every_report_and_says_where(tmp_path, source, said):
    (tmp_path / "mine.py").write_text(source)
    (tmp_path / "sound.py").write_text("def sound(report, evidence):\n    return True\n")
    broken, sound = ask(course_checks(tmp_path))
    assert (broken.passed, sound.passed) == (False, True)
    assert said in broken.detail
    with pytest.raises(BadInput, match="mine"):
        load_checks(tmp_path / "mine.py")


def test_printing_goes_to_stderr_from_any_number_of_threads(tmp_path, capsys):
    (tmp_path / "mine.py").write_text(NOISY)
    before, checks = sys.stdout, load_checks(tmp_path / "mine.py")
    with ThreadPoolExecutor(8) as threads:
        assert all(results[0].passed for results in threads.map(lambda _: ask(checks), range(200)))
    printed = []
    wait_until(
        lambda: printed.append(capsys.readouterr()) or "".join(each.err for each in printed).count("checking") == 200
    )
    assert (sys.stdout, "".join(each.out for each in printed)) == (before, "")


def test_a_check_cannot_change_the_evidence_by_accident(tmp_path):
    (tmp_path / "mine.py").write_text("def greedy(report, evidence):\n    return evidence.statistics.pop('gap') == 0\n")
    statistics = {"gap": 0.0}
    assert ask(load_checks(tmp_path / "mine.py"), statistics)[0].passed
    assert statistics == {"gap": 0.0}


@pytest.mark.parametrize(
    "answer",
    [
        "np.float32(1) > 0",
        "np.mean([1]) > 0, 'why'",
        "report.probability == evidence.probability == report.probability",
        "abs(evidence.probability - report.probability) < 0.001 and 0.9 <= report.probability <= 0.9",
        "Limits().least == 1",
    ],
)
def test_a_first_check_works_as_it_is_written(tmp_path, answer):
    start = "from __future__ import annotations\nimport dataclasses, numpy as np\n"
    start += "@dataclasses.dataclass\nclass Limits:\n    least: int = 1\n"
    (tmp_path / "mine.py").write_text(f"{start}def first(report, evidence):\n    return {answer}\n")
    assert [result.passed for result in ask(load_checks(tmp_path / "mine.py"))] == [True]


@pytest.mark.parametrize("endless", ["while True: pass", "def c(report, evidence):\n    return 9**9**9**9"])
def test_an_endless_loop_is_ended_with_all_that_it_started(course, monkeypatch, endless):
    monkeypatch.setattr(user_code, "CALL_LIMIT_S", 3)
    monkeypatch.chdir(course / "checks")
    (course / "checks/mine.py").write_text(f"import subprocess\nsubprocess.Popen(['sleep', '99'])\n{endless}\n")
    assert "did not finish in 3 seconds" in outcome_on("normal").checks[-1].detail
    assert [each.cmdline() for each in processes_in(course) if each.pid != os.getpid()] == []
    (course / "checks/mine.py").write_text(NEVER, encoding="utf-8")
    assert outcome_on("normal").failed_checks == ("never",)


def test_a_check_that_crashes_gets_no_score(cli, tmp_path):
    (tmp_path / "mine.py").write_text("def c(report, evidence):\n    return 1 / 0\n")
    result = cli("score", "--check", "mine.py")
    assert (result.returncode, "ZeroDivisionError" in result.stderr) == (1, True)
    assert [line for line in result.stdout.splitlines() if "v2+mine" in line] == [
        "v2+mine has no score, because a check is broken."
    ]
