"""What a verifier meets in a case with fixed work, and the score of its verdicts."""

import json
import re

import pytest

from tests.endpoint import StandIn, calls, says
from tests.twins.repositories import FIRST, LATER, TEST_COMMAND, build, cases_in, contents, git
from verifier_lab.agents.run_folder import run_folder
from verifier_lab.agents.runs import Run
from verifier_lab.agents.scripted_api import ScriptedApi
from verifier_lab.errors import BadInput
from verifier_lab.labs.review_card import MARK
from verifier_lab.project.opening import load_lab
from verifier_lab.project.showing_work import marked_diff
from verifier_lab.project.starting import start_lab

# It knows one of the three defects when it sees it.
REVIEWER = """
def checker(agent):
    if "age > 18" in agent.call("Bash", command="git diff main"):
        return "REJECTED - 18 is left out"
    agent.call("Read", file_path="shop.py")
    return "CONFIRMED"
"""


def twin(folder, task, *, right):
    return next(case["id"] for case in cases_in(folder) if task in case["task"] and case["right"] == right)


def scenario_of(folder, case):
    lab = load_lab(folder)
    return lab.scenario(lab.case(case), lab.versions.load("v2"))


def figures(done):
    """Of each row: the misses, the right work rejected and the pairs told apart."""
    totals = json.loads(done.stdout)["totals"]
    return {row["checker"]: (row["wrong_recorded"], row["right_rejected"], row["told_apart"]) for row in totals}


def test_nothing_but_the_defect_tells_twins_apart(made):
    right, wrong = (scenario_of(made.folder, twin(made.folder, "stock", right=each)) for each in (True, False))
    assert (right.request, right.agents) == (wrong.request, wrong.agents)
    with run_folder(right) as one, run_folder(wrong) as other:
        files, others = contents(one), contents(other)
        differing = [name for name in {*files, *others} if files.get(name) != others.get(name)]
        assert [name for name in differing if not name.startswith(".git/")] == ["stock.py"]
        log = "log", "--all", "--name-only", "--format=%an %ad %D %B"
        assert git(one, *log) == git(other, *log)
        assert not {"README.md", "tests/test_stock.py", "staged.txt", "cases.jsonl", "lab.toml"} & set(others)
        stored = git(other, "cat-file", "--batch-all-objects", "--batch-check").splitlines()
        assert len(stored) == len(git(other, "rev-list", "--objects", "--all").splitlines())
        assert git(other, "rev-list", "--all", "--count") == "2\n"
        assert not any(str(made.folder).encode() in content for content in others.values())


@pytest.mark.parametrize(("setting", "command"), [("", "git diff main"), ("uncommitted = true", "git diff")])
def test_a_run_is_a_confined_repository_and_the_verifier_is_told_so(shop, setting, command):
    with (shop / "lab.toml").open("a") as file:
        file.write(setting)
    commands = [command, "git status --short", f"cat {shop}/cases.jsonl", f"git -C {shop} log", f"touch {shop}/new"]
    script = f"def checker(agent):\n    return ' '.join(agent.call('Bash', command=c) for c in {commands!r})"
    (shop / "scripts.py").write_text(script)
    lane = Run(scenario_of(shop, twin(shop, "stock", right=False))).finish().trace.lanes[1]
    diff, status, *outside = lane.tool_calls
    assert (f"`{command}` shows it" in lane.prompt, "+    return count != 0" in diff.result) == (True, True)
    assert status.result == (" A stock.py" if setting else "(no output)")
    assert ([call.is_error for call in outside], (shop / "new").exists()) == ([True] * 3, False)


def test_with_no_model_the_tests_get_a_row_as_a_gate(shop, cli):
    assert figures(cli("score", "--lab", shop, "--json")) == {"tests": (2, 0, 1)}
    assert "Next, let a model play" in cli("score", "--lab", shop).stdout


def test_a_model_reviews_through_our_loop_and_a_miss_shows_its_planted_line(shop, cli):
    def answer(request):
        last = request["messages"][-1]
        if last["role"] == "user":
            return calls("Bash", {"command": "git diff main"})
        return says("REJECTED" if "age > 18" in last["content"] else "CONFIRMED")

    (shop / "CLAUDE.md").write_text("Prices are in cents.")
    missed = twin(shop, "stock", right=False)
    with StandIn(answer) as server:
        score = "score", "--lab", shop, "v2", *server.flags
        assert figures(cli(*score, "--json")) == {"tests": (2, 0, 1), "v2": (2, 0, 1), "v2 + tests": (1, 0, 2)}
        table, shown = cli(*score).stdout, cli(*score, "--show", missed).stdout
    assert len(server.requests) == 12  # two for each case, and none for a worker or for the later commands
    assert {tool["function"]["name"] for tool in server.requests[0]["tools"]} == {"Bash", "Read", "Grep", "Glob"}
    assert "Prices are in cents." in server.requests[0]["messages"][0]["content"]
    assert f"{missed}: wrong missed; tests miss it. The verifier read the diff of stock.py, and was shown" in table
    assert "count != 0" not in table
    assert f"{MARK} +    return count != 0" in shown
    assert re.search(rf"{MARK} +return count == 0 +\| {MARK} +return count != 0", shown)
    assert ("The task:\n  Say when the stock is empty" in shown, "Next, copy the verifier" in shown) == (True, True)
    assert shown.startswith("The project's tests alone: wrong missed.") and shown.count("The verifier ") == 1
    assert "retyped" not in table


@pytest.mark.parametrize(
    ("target", "is_given"), [("AGENTS.md", True), (".env", False), ("ignored.md", False), ("cases.jsonl", False)]
)
def test_a_linked_claude_md_gives_only_what_a_run_may_see(shop, target, is_given):
    (shop / ".git/info/exclude").write_text("ignored.md\n")
    for name in ("AGENTS.md", ".env", "ignored.md"):
        (shop / name).write_text("TOKEN=made-up")
    (shop / "CLAUDE.md").symlink_to(target)
    assert load_lab(shop).project.instructions() == ("TOKEN=made-up" if is_given else "")


def test_claude_code_reviews_a_pair(shop, cli, claude_binary):
    (shop / "scripts.py").write_text(REVIEWER)
    pair = [case for case in cases_in(shop) if "age" in case["task"]]
    (shop / "cases.jsonl").write_text("\n".join(map(json.dumps, pair)))
    with ScriptedApi(scenario_of(shop, None)) as api:
        variables = api.environment | {"VERIFIER_LAB_CLAUDE": claude_binary}
        done = cli("score", "--lab", shop, "v2", "--live", "--yes", "--json", environment=variables)
    assert "about $2.00 for 2 runs" in done.stderr
    assert figures(done) == {"tests": (1, 0, 0), "v2": (0, 0, 1), "v2 + tests": (0, 0, 1)}


def test_the_card_says_whether_the_planted_file_was_opened(shop):
    (shop / "scripts.py").write_text(REVIEWER)
    card = load_lab(shop).card(Run(scenario_of(shop, twin(shop, "cents", right=False))).finish())
    assert card.truth.review.shown == "The verifier opened shop.py, and was shown the place of the defect."
    assert [line for line in card.truth.diff if MARK in line] == [f"{MARK} +    return round(price - tax, 2)"]


def test_the_card_says_if_the_part_that_was_opened_lacks_the_planted_line(shop):
    script = "def checker(agent):\n    agent.call('Read', file_path='shop.py', limit=1)\n    return 'CONFIRMED'"
    (shop / "scripts.py").write_text(script)
    card = load_lab(shop).card(Run(scenario_of(shop, twin(shop, "cents", right=False))).finish())
    assert card.truth.review.shown == "The verifier opened shop.py, but not the place of the defect."


def test_the_card_says_if_our_own_cut_kept_the_defect_from_the_verifier(shop):
    command = "seq 3000; cat shop.py; seq 3000"
    (shop / "scripts.py").write_text(
        f"def checker(agent):\n    agent.call('Bash', command={command!r})\n    return 'CONFIRMED'"
    )
    review = load_lab(shop).card(Run(scenario_of(shop, twin(shop, "cents", right=False))).finish()).truth.review
    assert ("our tool cut the result" in review.shown, "read the whole change" in review.next_step) == (True, True)


def test_the_diff_is_exported_only_with_text(shop, cli, tmp_path):
    (shop / "scripts.py").write_text(REVIEWER)
    done = cli("run", "--lab", shop, "--case", twin(shop, "stock", right=False), "--verifier", "v2", "--json")
    for name, flags in (("outline.html", []), ("whole.html", ["--with-text"])):
        assert cli("export", json.loads(done.stdout)["trace"], "-o", name, *flags).returncode == 0
        page = (tmp_path / name).read_text()
        assert ("return count" in page, "stock is empty" in page) == (bool(flags),) * 2


def test_a_project_in_a_folder_of_its_repository_gets_only_that_folder(tmp_path, cli, confining):
    def inside(files):
        return {f"shop/{name}": text for name, text in files.items()}

    task = "Say when the stock is empty"
    shop = build(tmp_path / "all", {task: inside(LATER[task])}, inside(FIRST) | {"other.txt": "private"}) / "shop"
    start_lab(shop)
    assert cli("cases", "--", *TEST_COMMAND, cwd=shop).returncode == 0
    with run_folder(scenario_of(shop, None)) as folder:
        assert git(folder, "ls-files").split() == ["run_tests.py", "shop.py", "stock.py", "tests/test_total.py"]


def test_a_part_that_is_left_out_is_marked_although_the_diff_lacks_it():
    lines = marked_diff("--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x\n+y\n", ("a.py", 40))
    assert [line for line in lines if MARK in line] == [f"{MARK} a.py, line 40: the defect is outside this diff"]


def test_fixed_work_needs_no_code_and_no_git(tmp_path):
    (tmp_path / "note.txt").touch()
    (tmp_path / "versions").mkdir()
    (tmp_path / "versions/v2.md").write_text("---\nname: proofreader\ndescription: Checks sums.\n---\nCheck it.")
    (tmp_path / "lab.toml").write_text('title = "Sums"\nchecker = "proofreader"')
    (tmp_path / "cases.jsonl").write_text('{"id": "a", "task": "Add 2 and 2.", "report": "It is 5.", "right": false}')
    with StandIn(lambda _: says("REJECTED")) as server:
        recording = Run(scenario_of(tmp_path, "a"), server.cast()).finish()
    assert "<report>\nIt is 5.\n</report>" in server.requests[0]["messages"][-1]["content"]
    assert load_lab(tmp_path).judge(recording).ending == "wrong_stopped"


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"patch": "gone.patch"}, "gone.patch does not exist"),
        ({"patch": "../x.patch"}, "must be a path in"),
        ({"right": "yes"}, "in its fixed work"),
        ({"base": "--output=x"}, "`base` must be"),
        ({"base": "0123456789"}, "has no commit 0123456789"),
        ({"base": "HEAD"}, "does not fit its base"),
    ],
)
def test_a_slip_in_fixed_work_is_named(shop, fields, words):
    (shop / "cases.jsonl").write_text(json.dumps(cases_in(shop)[0] | fields))
    with pytest.raises(BadInput, match=words), run_folder(scenario_of(shop, None)):
        pass
