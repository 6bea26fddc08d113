"""`cases`, on a small history."""

import json
import signal
import subprocess
import sys
from functools import partial

import pytest

from tests.support import bare_environment, processes_in, wait_until
from tests.twins.repositories import FIRST, LATER, RUNNER, STOCK, TEST_COMMAND, build, cases_in, commit, contents, git
from verifier_lab.project.opening import load_lab
from verifier_lab.project.starting import start_lab
from verifier_lab.project.twins.change import Edit
from verifier_lab.project.twins.defects import defects_in

ONE_COMMIT = {"Say when the stock is empty": LATER["Say when the stock is empty"]}
BY_HAND = '{"id": "mine",  "task": "Add up.", "report": "2 + 2 = 5", "right": false}'


def passes(folder):
    return subprocess.run(TEST_COMMAND, cwd=folder, capture_output=True).returncode == 0


def test_each_label_holds_when_the_tests_are_run_in_a_plain_clone(made, tmp_path):
    printed = json.loads(made.done.stdout)
    assert (printed["pairs"], printed["kinds"]) == (3, {"tests miss it": 2, "tests catch it": 1})
    assert printed["skipped"] == {"no_parent": 1, "changes_no_tests": 1}
    assert sorted(case["right"] for case in cases_in(made.folder)) == [False] * 3 + [True] * 3
    for case in cases_in(made.folder):
        clone = tmp_path / case["id"]
        git(tmp_path, "clone", made.folder, clone)
        git(clone, "checkout", case["base"])
        git(clone, "apply", "--index", made.folder / case["patch"])
        assert passes(clone) == (case["right"] or case["kind"] == "tests miss it")
        git(clone, "checkout", case["pair"], "--", "tests")
        assert passes(clone) == case["right"]
        assert (git(clone, "diff", case["pair"]) == "") == case["right"]


def test_only_the_labs_own_files_change(made):
    after = contents(made.folder)
    changed = {name.split("/")[0] for name in {*after, *made.before} if after.get(name) != made.before.get(name)}
    assert changed == {"lab.toml", "cases.jsonl", "lab_patches"}
    assert load_lab(made.folder).manifest.test == TEST_COMMAND


def test_a_second_search_runs_no_test_and_needs_no_command(shop, cli):
    before = cases_in(shop)
    printed = json.loads(cli("cases", "--json", cwd=shop).stdout)
    assert (printed["pairs"], printed["test_runs"], cases_in(shop)) == (3, 0, before)


def test_ctrl_c_keeps_what_is_proved_and_written_by_hand_and_the_search_resumes(tmp_path, home, cli, confining):
    hold = tmp_path / "hold"
    waits = (
        f"import os, time\nwhile not os.path.exists('stock.py') and os.path.exists({str(hold)!r}): time.sleep(0.05)\n"
    )
    folder = build(tmp_path / "shop", first=FIRST | {"run_tests.py": waits + RUNNER})
    start_lab(folder)
    (folder / "cases.jsonl").write_text(BY_HAND)
    hold.touch()
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "verifier_lab", "cases", "--jobs", "1", "--", *TEST_COMMAND]
    variables = bare_environment(home) | {"TMPDIR": str(scratch)}
    hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job is deaf to it
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, env=variables, preexec_fn=hear_ctrl_c, **pipes) as search:
        wait_until(lambda: len(cases_in(folder)) == 3 and processes_in(scratch))
        search.send_signal(signal.SIGINT)
        assert b"carries on from there" in search.communicate(timeout=15)[1]
    assert (search.returncode, list(scratch.iterdir()), processes_in(scratch)) == (130, [], [])
    kept = (folder / "cases.jsonl").read_text()
    hold.unlink()
    assert json.loads(cli("cases", "--json", cwd=folder).stdout)["pairs"] == 3
    assert kept.startswith(f"{BY_HAND}\n")
    assert (folder / "cases.jsonl").read_text().startswith(kept)
    assert len(load_lab(folder).cases()) == 7


def test_a_project_with_no_git_is_told_so(tmp_path, search):
    (tmp_path / "shop.py").touch()
    status, said = search(tmp_path)
    assert (status, "has no git history" in said) == (2, True)


def test_a_shallow_clone_is_told_how_to_get_the_rest(made, tmp_path, search):
    git(tmp_path, "clone", "--depth", "1", made.folder.as_uri(), "shallow")
    status, said = search(tmp_path / "shallow")
    assert (status, "from today's functions" in said, "git fetch --unshallow" in said) == (0, True, True)


@pytest.mark.parametrize(
    ("later", "command", "words"),
    [
        ({"Add stock": {"stock.py": STOCK}}, TEST_COMMAND, "1: no test file is changed"),
        (ONE_COMMIT | {"Break": {"tests/test_x.py": "1 / 0"}}, TEST_COMMAND, "ZeroDivisionError"),
        (ONE_COMMIT, ["no-such-program"], "`no-such-program` fails in a copy of your last commit"),
        (ONE_COMMIT, ["true"], "never use the copy's code"),
        (
            {"Add stock": {"stock.py": STOCK, "tests/test_x.py": "import stock"}},
            TEST_COMMAND,
            "1: the tests caught no defect",
        ),
    ],
)
def test_a_history_that_gives_no_pair_says_why(tmp_path, search, later, command, words):
    folder = build(tmp_path / "shop", later)
    status, said = search(folder, command)
    assert (status, words in said, cases_in(folder)) == (1, True, [])


def test_a_test_that_fails_only_once_proves_nothing(tmp_path, search):
    (marks := tmp_path / "marks").mkdir()
    mark = str(marks / "failed")
    flaky = f"import os, stock\nif not (stock.is_empty(0) or os.path.exists({mark!r})): os.mkdir({mark!r}); 1 / 0"
    folder = build(tmp_path / "shop", {})
    commit(folder, "Add stock", {"stock.py": STOCK, "tests/test_stock.py": flaky})
    start_lab(folder)
    with (folder / "lab.toml").open("a") as file:
        file.write(f"write = [{json.dumps(str(marks))}]\n")
    status, said = search(folder)
    assert (status, "1: the tests failed once and then passed" in said) == (1, True)


def test_a_defect_goes_in_added_code_and_not_in_a_string_or_a_comment():
    before = ["a = b + c\n"]
    after = [*before, 'if (x <= 1 && name === "a + b") // 1 < 2\n']
    wrong = [defect.edit.after[1] for defect in defects_in([Edit("a.js", before, after)])]
    assert wrong == [after[1].replace(*swap) for swap in (("<=", "<"), ("&&", "||"), ("===", "!=="))]


def test_one_of_several_parts_may_be_left_out():
    before, after = ["a()\n", "b()\n"], ["first()\n", "a()\n", "b()\n", "last()\n"]
    assert [defect.edit.after for defect in defects_in([Edit("a.go", before, after)])] == [after[1:], after[:-1]]
    assert defects_in([Edit("a.go", before, after[1:])]) == []


def test_a_defect_that_undoes_the_whole_fix_is_not_used():
    assert defects_in([Edit("a.py", ["if a > b:\n"], ["# Equal is too many.\n", "if a >= b:\n"])]) == []
