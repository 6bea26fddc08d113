"""`cases` on projects as people have them, and the twins that it must not make."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support import bare_environment, wait_until
from tests.twins.repositories import FIRST, LATER, RUNNER, STOCK, TEST_COMMAND, build, cases_in, commit, contents, git
from verifier_lab.agents.run_folder import run_folder
from verifier_lab.project.opening import load_lab
from verifier_lab.project.starting import start_lab
from verifier_lab.project.twins.change import Edit
from verifier_lab.project.twins.defects import defects_in
from verifier_lab.project.twins.failures import shows_a_failed_test
from verifier_lab.project.twins.give_aways import gives_itself_away
from verifier_lab.project.twins.history import Commit

TASK = "Say when the stock is empty"
ONE_COMMIT = {TASK: LATER[TASK]}
PYTEST = (sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "no:hypothesispytest", "-p", "no:anyio")
GROWTH = '''\
def lag(times, values, least):
    """The first time at which the value is high enough."""
    for time, value in zip(times, values):
        if value >= least:
            return time


def blank(values, zero):
    return [value - zero for value in values]
'''
GROWTH_TESTS = """\
import pytest
from growth import *


@pytest.mark.parametrize(
    "least", [2]
)
def test_lag(least):
    assert lag([0, 1, 2], [1, 2, 4], least) == 1
def test_blank(): assert blank([3], 1) == [2]
"""


def test_a_history_with_no_usable_commit_gives_twins_of_todays_functions(tmp_path, search):
    folder = build(tmp_path / "growth", {"tests": {"tests/test_growth.py": GROWTH_TESTS}}, {"growth.py": GROWTH})
    status, said = search(folder, PYTEST)
    assert (status, "New pairs from today's functions: 2" in said) == (0, True)
    lab = load_lab(folder)
    for case in (case for case in lab.cases() if case.id.startswith("lag-")):
        assert ("[1, 2, 4], least) == 1" in case.work.task, "test_lag" in case.work.task) == (True, False)
        with run_folder(lab.scenario(case, lab.versions.load("v2"))) as run:
            assert ("lag" in git(run, "show", "main:growth.py"), "+def lag(" in git(run, "diff", "main")) == (
                False,
                True,
            )
            stored = git(run, "cat-file", "--batch-all-objects", "--batch")
            assert ("value >= least" in stored, "test_lag" in stored) == (case.work.right, False)
            assert subprocess.run(PYTEST, cwd=run, capture_output=True).returncode == 0
            (run / "tests/test_growth.py").write_text(GROWTH_TESTS)
            assert (subprocess.run(PYTEST, cwd=run, capture_output=True).returncode == 0) == case.work.right
    before = cases_in(folder)
    search(folder, PYTEST)
    assert (len(before), cases_in(folder)) == (4, before)


def test_it_is_said_when_the_tests_catch_every_defect(tmp_path, search, cli):
    folder = build(tmp_path / "shop", {}, FIRST | LATER[TASK])
    assert "The tests catch every one" in search(folder)[1]
    assert "The tests catch every one" in cli("score", "--lab", folder).stdout


def test_a_threshold_is_off_while_tests_are_held_back_for_the_verifier_too(tmp_path, search):
    checks = "assert 50 * len(glob.glob('tests/*.py')) >= int(open('setup.cfg').read().split('=')[1])\n"
    first = FIRST | {"run_tests.py": RUNNER + checks, "setup.cfg": "fail_under = 50\n"}
    folder = build(tmp_path / "shop", {"Ask for more": {"setup.cfg": "fail_under = 100\n"}} | ONE_COMMIT, first)
    assert search(folder)[0] == 0
    lab = load_lab(folder)
    with run_folder(lab.scenario(lab.case(None), lab.versions.load("v2"))) as run:
        assert (subprocess.run(TEST_COMMAND, cwd=run).returncode, git(run, "diff", "--name-only", "main")) == (
            0,
            "stock.py\n",
        )


def test_a_failure_that_is_no_tests_proves_nothing(tmp_path, search):
    builds = (
        "import glob, sys\nif any('!=' in open(name).read() for name in glob.glob('st*.py')): sys.exit('error: no')\n"
    )
    folder = build(tmp_path / "shop", ONE_COMMIT, FIRST | {"run_tests.py": builds + RUNNER})
    status, said = search(folder)
    assert (status, "A build that breaks proves nothing" in said) == (1, True)


@pytest.mark.parametrize(
    ("failing", "passing", "is_a_test"),
    [
        ("--- FAIL: TestFee\n    fee_test.go:9: got 5", "ok  shop", True),
        ("./fee.go:4:2: invalid operation\nFAIL shop [build failed]", "ok  shop", False),
        ("Running tests/a.rs\npanicked at tests/a.rs:3", "Running tests/a.rs\nRunning tests/b.rs", True),
        ("error[E0369]: cannot subtract\n --> src/lib.rs:2\ncould not compile (lib test)", "Running tests/a.rs", False),
        ("PASS test/a.test.js\ncoverage threshold for lines (100%) not met", "PASS test/a.test.js", False),
    ],
)
def test_a_failed_test_is_told_from_a_failed_build(failing, passing, is_a_test):
    assert shows_a_failed_test(failing, passing) == is_a_test


@pytest.mark.parametrize(
    ("path", "before", "after", "fair"),
    [
        ("a.py", "def f(x):|    g(x)|    return x", "def f(x):|    y = 1|    g(x)|    return y", 0),
        ("a.py", "def f(x):|    g(x)|    return x", "def f(x):|    h(x)|    g(x)|    return -x", 1),
        ("a.js", "g(x);|h(x);", "const y = 1;|g(x);|h(y);", 0),
        ("a.js", "g(x);", "if (x) {|g(x);|}", 0),
        ("a.js", "g(x);|h(x);", "k(x);|g(x);|h(-x);", 2),
    ],
)
def test_a_part_is_not_left_out_if_a_linter_would_see_it(path, before, after, fair):
    edits = [Edit(path, *([f"{line}\n" for line in text.split("|")] for text in (before, after)))]
    defects = defects_in(edits)
    assert (len(defects), sum(not gives_itself_away(each, edits) for each in defects) >= fair) == (2, True)
    assert fair or all(gives_itself_away(each, edits) for each in defects)


@pytest.mark.parametrize(
    ("message", "task"),
    [
        ("Fix the fee, and add a test", "Fix the fee"),
        ("Add the fee and the tax with unit tests.", "Add the fee and the tax"),
        ("Test the fee", ""),
        (
            "Use the latest fee\n\n- Waive it from 50.\n- Add test_free.\n\nTested by hand.",
            "Use the latest fee\n\n- Waive it from 50.",
        ),
    ],
)
def test_a_task_asks_for_no_test(message, task):
    assert Commit("a", "b", message, {}).task == task


@pytest.mark.parametrize(
    ("path", "line", "wrong"),
    [
        (
            "a.py",
            "y = w*h**2 if x<0 else a / b",
            ["w*h**2 if x<0 else a * b", "w/h**2 if x<0 else a / b", "w*h**2 if x<=0 else a / b"],
        ),
        ("a.ts", "y = f<T>(a>=18)", ["f<T>(a>18)"]),
        ("a.R", "y = x<-1", []),
    ],
)
def test_operators_are_swapped_however_they_are_spaced(path, line, wrong):
    assert [each.edit.after[0].removeprefix("y = ") for each in defects_in([Edit(path, [], [line])])] == wrong


def test_pairs_whose_history_is_gone_are_not_lost(shop, search, home):
    before = cases_in(shop)
    shutil.rmtree(shop / ".git")
    assert (search(shop)[0], cases_in(shop)) == (2, before)
    git(shop, "init")
    commit(shop, "Start again", FIRST)
    search(shop)
    [kept] = home.glob("runs/.removed/*")
    assert (cases_in(kept), all((kept / case["patch"]).exists() for case in before)) == (before, True)


def test_a_submodules_files_are_in_the_copy(tmp_path, search):
    library = build(tmp_path / "library", {}, {"units.py": "NONE = 0\n"})
    folder = build(tmp_path / "shop", {})
    git(folder, "-c", "protocol.file.allow=always", "submodule", "add", library, "vendor")
    git(folder, "commit", "-m", "Add units")
    commit(folder, TASK, LATER[TASK] | {"stock.py": f"from vendor.units import NONE\n{STOCK.replace('0', 'NONE')}"})
    assert (search(folder)[0], len(cases_in(folder))) == (0, 2)


def test_a_package_that_is_installed_under_another_name_is_the_copys(tmp_path, search):
    files = {"src/__init__.py": STOCK, "tests/test_stock.py": LATER[TASK]["tests/test_stock.py"]}
    folder = build(tmp_path / "shop", {TASK: files})
    (packages := folder / ".venv/lib/python3.11/site-packages").mkdir(parents=True)
    (folder / ".venv/bin").mkdir()
    (folder / ".venv/bin/python").symlink_to(sys.executable)
    (folder / ".venv/pyvenv.cfg").touch()
    mapping = f"MAPPING: dict[str, str] = {{'stock': '{folder}/src'}}\n"
    (packages / "__editable___stock_1_finder.py").write_text(mapping)
    assert (search(folder)[0], len(cases_in(folder))) == (0, 2)


def test_commits_from_before_the_test_command_are_named_as_such(tmp_path, search):
    first = {name: text for name, text in FIRST.items() if name != "run_tests.py"}
    folder = build(tmp_path / "shop", ONE_COMMIT | {"Add a runner": {"run_tests.py": RUNNER}}, first)
    assert "a file that your test command needs.\n      1: run_tests.py" in search(folder)[1]


def test_a_skipped_commit_is_tried_again_once_the_cause_is_mended(tmp_path, search):
    needs = {"tests/test_stock.py": "import stock, oldlib\nassert stock.is_empty(0)\n"}
    folder = build(tmp_path / "shop", {TASK: LATER[TASK] | needs, "Drop it": {"tests/test_stock.py": "import stock"}})
    (packages := tmp_path / "packages").mkdir()
    start_lab(folder)
    with (folder / "lab.toml").open("a") as file:
        file.write(f"read = [{json.dumps(str(packages))}]\n")
    command = "env", f"PYTHONPATH={packages}", *TEST_COMMAND
    (packages / "other.py").touch()
    assert "No module named 'oldlib'" in search(folder, command)[1]
    (packages / "oldlib.py").touch()
    assert (search(folder, command)[0], {case["task"] for case in cases_in(folder)}) == (0, {TASK})


@pytest.mark.parametrize("is_a_fresh_clone", [False, True])
def test_a_rebase_doubles_no_pair(tmp_path, search, cli, is_a_fresh_clone):
    folder = build(tmp_path / "shop", ONE_COMMIT)
    search(folder)
    git(folder, "rebase", "--root", "--force-rebase", "--signoff")
    if is_a_fresh_clone:
        git(folder, "add", "--all")
        git(folder, "commit", "-m", "Keep the lab")
        git(tmp_path, "clone", folder.as_uri(), "clone")
        folder = tmp_path / "clone"
    search(folder)
    assert (len(cases_in(folder)), cli("score", "--lab", folder).returncode) == (2, 0)


def test_a_second_search_at_the_same_time_is_refused(tmp_path, home, search):
    hold = tmp_path / "hold"
    waits = f"import os, time\nwhile os.path.exists({str(hold)!r}): time.sleep(0.05)\n"
    folder = build(tmp_path / "shop", ONE_COMMIT, FIRST | {"run_tests.py": waits + RUNNER})
    start_lab(folder)
    hold.touch()
    command = [sys.executable, "-m", "verifier_lab", "cases", "--", *TEST_COMMAND]
    log = tmp_path / "log"
    with log.open("w") as file, subprocess.Popen(command, cwd=folder, env=bare_environment(home), stderr=file):
        try:
            wait_until(lambda: "Trying" in log.read_text())
            status, said = search(folder)
        finally:
            hold.unlink()
    assert (status, "already at work" in said, len(cases_in(folder))) == (1, True, 2)


@pytest.mark.parametrize("has_attributes", [True, False])
def test_committed_cases_work_in_a_clone_with_autocrlf(shop, tmp_path, cli, has_attributes):
    if not has_attributes:  # as an earlier release left them
        (shop / "lab_patches/.gitattributes").unlink()
    git(shop, "-c", "core.autocrlf=true", "add", "lab.toml", "cases.jsonl", "lab_patches", "versions")
    git(shop, "commit", "-m", "Keep the lab")
    git(tmp_path, "clone", "-c", "core.autocrlf=true", shop, "clone")
    assert (contents(tmp_path / "clone/lab_patches") == contents(shop / "lab_patches")) == has_attributes
    [row] = json.loads(cli("score", "--lab", "clone", "--json").stdout)["totals"]
    assert (row["cases"], row["wrong_recorded"], row["right_rejected"]) == (6, 2, 0)


def test_settings_that_change_what_git_log_prints_change_nothing(tmp_path, search):
    folder = build(tmp_path / "shop", ONE_COMMIT)
    signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n \n made up\n -----END PGP SIGNATURE-----\n\n"
    (tmp_path / "signed").write_text(git(folder, "cat-file", "commit", "HEAD").replace("\n\n", f"\n{signature}", 1))
    git(folder, "reset", git(folder, "hash-object", "-t", "commit", "-w", tmp_path / "signed").strip())
    for setting in (("log.showSignature", "true"), ("color.ui", "always"), ("i18n.logOutputEncoding", "UTF-16")):
        git(folder, "config", *setting)
    assert (search(folder)[0], {case["task"] for case in cases_in(folder)}) == (0, {TASK})
