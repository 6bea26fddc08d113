"""Today's rules decide what a run may hold, also of an old commit. Every secret is made up."""

import json
import shutil

import pytest

from tests.twins.repositories import FIRST, TEST_COMMAND, build, cases_in, commit, contents, git
from verifier_lab.agents.run_folder import run_folder
from verifier_lab.agents.runs import Run
from verifier_lab.errors import BadInput
from verifier_lab.project.opening import load_lab
from verifier_lab.project.starting import start_lab

pytestmark = pytest.mark.usefixtures("confining")

IN_THE_TREE, IN_THE_PATCH = "keys/old käy.json", "deploy.ini"
CHANGE = {
    "stock.py": "def is_empty(count):\n    return count == 0\n",
    "tests/test_stock.py": "import stock\nassert stock.is_empty(0)\n",
    IN_THE_PATCH: "-- a/looks like a heading\ntoken=MADEUP-patch\n",
}


def ignore(folder, file=".gitignore"):
    git(folder, "rm", "--cached", IN_THE_TREE, IN_THE_PATCH)
    (folder / file).write_text(f"keys/\n{IN_THE_PATCH}\n")


def hide(folder, names=("keys", IN_THE_PATCH)):
    settings = folder / "lab.toml"
    settings.write_text(settings.read_text().replace("hidden = []", f"hidden = {json.dumps(names)}"))


def hide_by_name(folder):
    hide(folder, ["old käy.json", IN_THE_PATCH])


def deny_from_the_top(folder):
    deny(folder, ["Read(//**/*.json)", "Read(//**/deploy.*)"])


def deny(folder, rules=("Read(./keys/**)", f"Read({IN_THE_PATCH})")):
    (folder / ".claude").mkdir(exist_ok=True)
    (folder / ".claude/settings.json").write_text(json.dumps({"permissions": {"deny": rules}}))


def ignore_and_replace_by_a_link(folder):
    ignore(folder)
    (folder / ".gitignore").write_text(f"keys\n{IN_THE_PATCH}\n")
    shutil.rmtree(folder / "keys")
    (folder / "keys").symlink_to("tests")


@pytest.fixture
def project(tmp_path):
    folder = build(tmp_path / "shop", {"Say when it is empty": CHANGE}, FIRST | {IN_THE_TREE: "MADEUP-old"})
    start_lab(folder)
    (folder / "scripts.py").write_text(
        "def checker(agent):\n    agent.call('Bash', command='git log -p')\n    return ''"
    )
    return folder


def make_cases(cli, folder):
    return cli("cases", "--pairs", 1, "--", *TEST_COMMAND, cwd=folder)


def all_that_runs_hold(folder):
    lab, held = load_lab(folder), ""
    for case in lab.cases():
        scenario = lab.scenario(case, lab.versions.load("v2"))
        with run_folder(scenario) as copy:
            held += git(copy, "cat-file", "--batch-all-objects", "--batch-check") + git(copy, "log", "-p", "--all")
            held += repr(contents(copy))
        (run := Run(scenario)).finish()
        held += run.output.decode()
    assert "is_empty" in held
    return held


def test_new_twins_hold_no_file_that_is_ignored_today(project, cli):
    ignore(project)
    commit(project, "Stop tracking secrets", {".gitignore": (project / ".gitignore").read_text()})
    assert make_cases(cli, project).returncode == 0
    assert "MADEUP" not in all_that_runs_hold(project) + repr(contents(project / "lab_patches"))


@pytest.mark.parametrize(
    "rule",
    [
        ignore,
        lambda folder: ignore(folder, ".git/info/exclude"),
        ignore_and_replace_by_a_link,
        hide,
        hide_by_name,
        deny,
        deny_from_the_top,
    ],
)
def test_a_rule_that_comes_after_the_twins_holds_for_them_too(project, cli, rule):
    make_cases(cli, project)
    lab = load_lab(project)
    before = lab.fingerprint(lab.case(None))
    assert "MADEUP-patch" in repr(contents(project / "lab_patches"))
    rule(project)
    assert "MADEUP" not in all_that_runs_hold(project)
    assert load_lab(project).fingerprint(lab.case(None)) != before

    assert f"Took {IN_THE_PATCH} out of lab_patches/" in make_cases(cli, project).stderr
    assert "MADEUP" not in all_that_runs_hold(project) + repr(contents(project / "lab_patches"))
    assert len(cases_in(project)) == 2


def test_a_twin_whose_defect_is_hidden_is_not_scored_as_wrong(project, cli):
    make_cases(cli, project)
    hide(project, ["stock.py"])
    with pytest.raises(BadInput, match=r"depends on stock\.py"):
        all_that_runs_hold(project)
    assert "Removed the pair" in make_cases(cli, project).stderr
    assert (cases_in(project), list(project.glob("lab_patches/*.patch"))) == ([], [])


def test_a_patch_by_hand_loses_a_secret_that_it_moves_and_keeps_a_new_dot_file(project):
    git(project, "mv", IN_THE_PATCH, "moved.ini")
    commit(project, "More", {"moved.ini": CHANGE[IN_THE_PATCH] + "more\n", ".flake8": "is_empty", "stock.py": "x\n"})
    (project / "by_hand.patch").write_text(git(project, "format-patch", "-1", "-M30", "--stdout"))
    git(project, "reset", "--hard", "HEAD~")
    hide(project)
    case = {"id": "a", "task": "More", "report": "Done.", "right": True, "patch": "by_hand.patch"}
    (project / "cases.jsonl").write_text(json.dumps(case))
    held = all_that_runs_hold(project)
    assert ("MADEUP" in held, ".flake8" in held) == (False, True)
