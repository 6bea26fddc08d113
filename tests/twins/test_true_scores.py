"""A score on twins counts what the verifier did, for any reviewer, and claims no more than it shows."""

import json
import re
import shlex

import pytest

from tests.endpoint import MODEL, StandIn, calls, says
from tests.support import ROOT
from tests.twins.repositories import FIRST, LATER, RUNNER, TEST_COMMAND, build, cases_in, commit, git
from tests.twins.test_reviewing_twins import figures, twin
from verifier_lab.agents.messages import Reply, use
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.scripted_api import ScriptedApi
from verifier_lab.project.opening import load_lab
from verifier_lab.project.starting import start_lab

TASK = "Say when the stock is empty"


def flat(done):
    return " ".join(done.stdout.split())


def knows_what_it_is_told(request):
    """It rejects the defects that its instructions hint at."""
    instructions, last = request["messages"][0]["content"], request["messages"][-1]
    if last["role"] == "user":
        return calls("Bash", {"command": "git diff main"})
    knows = "edges" in instructions or request["model"] == "other"
    found = ("age > 18" in last["content"] and knows) or ("!= 0" in last["content"] and "!= 0" in instructions)
    return says("VERDICT: REJECT" if found else "VERDICT: ACCEPT")


def write_version(folder, name, body):
    (folder / f"versions/{name}.md").write_text(f"---\nname: reviewer\ndescription: Reviews.\ntools: Bash\n---\n{body}")


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("grep -q 'stock is empty\\|cents\\|age check'", "confirmed"),  # the task is on stdin
        ("echo 'CONFIRMED - off by one'; exit 1", "rejected"),
        ("echo progress >&2; echo 'VERDICT: REJECT'; echo why", "rejected"),
        ("echo 'VERDICT: ACCEPT'; exit 2", "confirmed"),
        ("echo 'REJECTED - the edge'", "rejected"),
        ("echo '**Verdict: REJECT** (off by one)'", "rejected"),
        ("echo 'VERDICT: ACCEPT'; echo 'VERDICT: REJECT'; exit 1", "none"),
        ("echo 'I have read it.'; echo 'VERDICT: REJECT'", "none"),
        ("echo 'Ship it'; exit 2", "none"),
        ("no-such-reviewer", "none"),
    ],
)
def test_a_command_is_judged_by_its_first_line_or_else_its_status(shop, cli, command, verdict):
    printed = json.loads(cli("score", "--lab", shop, "--cases", "2", "--command", command, "--json").stdout)
    attempts = [each for each in printed["attempts"] if each["checker"] == command]
    assert [each["verdict"] for each in attempts] == [verdict] * 2
    assert ("The command ended with status" in attempts[0]["reason"]) == (verdict == "none")


def test_commands_are_confined_and_get_todays_script_and_instructions(shop, cli):
    (shop / ".claude/commands").mkdir(parents=True)
    (shop / ".claude/commands/review.md").write_text("age > 18")
    (shop / ".claude/settings.json").write_text("{}")
    git(shop, "add", ".claude")
    (shop / "review.sh").write_text("! git diff main | grep -qF -f .claude/commands/review.md")
    sees_it_as_work = "git diff main --name-only | grep -q review"
    peeks = f"ls .claude | grep -q settings || cat {shlex.quote(str(shop))}/cases.jsonl || {sees_it_as_work}"
    done = cli("score", "--lab", shop, "--command", "sh ./review.sh", "--command", peeks, "--json")
    assert (figures(done)["sh ./review.sh"], figures(done)["sh ./review.sh + tests"]) == ((2, 0, 1), (1, 0, 2))
    assert figures(done)[peeks] == (0, 3, 0)


def test_a_command_gets_its_scripts_folder_and_nothing_that_the_user_hides(shop, cli):
    commit(shop, "Add a reviewer", {"tools/review.sh": ". tools/rules.sh", "tools/rules.sh": "exit 0"})
    commit(shop, "Add a note", {".claude/commands/note.md": "made-up secret"})
    (shop / "lab.toml").write_text((shop / "lab.toml").read_text().replace("hidden = []", 'hidden = [".claude"]'))
    commands = "sh tools/review.sh", "cat .claude/commands/note.md"
    done = cli("score", "--lab", shop, "--cases", "2", "--command", commands[0], "--command", commands[1])
    assert "sh tools/review.sh missed 1 of 1 wrong, and rejected 0 of 1 right." in done.stdout
    assert ("It may have crashed" in done.stdout, "note.md: No such file" in done.stdout) == (True, True)


def test_a_command_is_run_again_beside_a_model_whose_attempts_are_kept(shop, cli, tmp_path):
    command = f"test -e {shlex.quote(str(tmp_path / 'installed'))}"
    with StandIn(lambda _: says("VERDICT: ACCEPT")) as server:
        score = "score", "--lab", shop, "v1", "--cases", "2", "--command", command, "--json", *server.flags
        before = figures(cli(*score))[command]
        (tmp_path / "installed").touch()
        assert (before, figures(cli(*score))[command], len(server.requests)) == ((0, 1, 0), (1, 0, 0), 2)
        cli("score", "--lab", shop, "--cases", "2", "--show", cases_in(shop)[0]["id"])
        assert "you had seen" not in cli("score", "--lab", shop, "--cases", "2", "--command", command).stdout


def test_a_failure_of_the_machine_is_no_verdict_and_is_not_kept(tmp_path, cli, search):
    (package := tmp_path / "package").touch()
    needs = f"import os\nassert os.path.exists({str(package)!r}), 'No module named numpy'\n"
    folder = build(tmp_path / "shop", {TASK: LATER[TASK]}, FIRST | {"run_tests.py": needs + RUNNER})
    search(folder)

    def runs_the_tests(request):
        last = request["messages"][-1]
        if last["role"] == "user":
            if breaks_now:
                package.unlink()
            return calls("Bash", {"command": shlex.join(TEST_COMMAND)})
        return says("VERDICT: REJECT" if "Exit code" in last["content"] else "VERDICT: ACCEPT")

    with StandIn(runs_the_tests) as server:
        score = "score", "--lab", folder, "v1", "--json", *server.flags
        breaks_now = True
        during, before = cli(*score), cli(*score)
        assert len(server.requests) == 2  # the second job asked for nothing
        for done in (during, before, cli("score", "--lab", folder)):
            assert (done.returncode, "No module named numpy" in done.stderr) == (1, True)
        breaks_now = False
        package.touch()
        assert figures(cli(*score))["v1"] == (1, 0, 0)


def test_attempts_on_a_branch_that_has_moved_are_made_again(shop):
    case = next(case for case in cases_in(shop) if "stock" in case["task"])
    git(shop, "branch", "old", case["base"])
    (shop / "cases.jsonl").write_text(json.dumps(case | {"base": "old"}))

    def fingerprint():
        lab = load_lab(shop)
        return lab.fingerprint(lab.case(None))

    first = fingerprint()
    assert fingerprint() == first
    git(shop, "branch", "--force", "old", f"{case['base']}~1")
    assert fingerprint() != first


def test_versions_are_compared_with_each_other_and_every_model_gets_its_rows(shop, cli):
    write_version(shop, "v2", "Look at edges.")
    with StandIn(knows_what_it_is_told) as server:
        said = flat(cli("score", "--lab", shop, "v1", "v2", *server.flags))
        both = "score", "--lab", shop, "v1", *server.flags, "--model", "other"
        rows, compared = figures(cli(*both, "--json")), flat(cli(*both))
        assert "Give one --model" in cli("run", "--lab", shop, *server.flags, "--model", "other").stderr
    assert f"Against v1 on {MODEL}, tool calls optional, v2 on {MODEL}, tool calls optional fixes 1 miss." in said
    assert ("tell apart 0.75 of 3 pairs" in said, "only that plain slips are caught" in said) == (True, True)
    assert (rows[f"v1 on {MODEL}"], rows["v1 on other"]) == ((3, 0, 0), (2, 0, 1))
    assert "v1 on other, tool calls optional fixes 1 miss." in compared


def test_a_mend_is_judged_on_the_pairs_that_its_writer_had_not_seen(shop, cli):
    write_version(shop, "early", "Look at edges, always.")
    with StandIn(knows_what_it_is_told) as server:

        def score(*arguments):
            return flat(cli("score", "--lab", shop, *server.flags, "v1", *arguments))

        score("--show", twin(shop, "age", right=False))
        write_version(shop, "late", "Look at edges.")
        write_version(shop, "pasted", "Reject `return count != 0`.")
        assert ("fixes 1 miss" in score("early"), "leaves out" in score("early")) == (True, False)
        assert "none seen in 4 cases, which allows up to 49%. This leaves out 1 pair" in score("late")
        assert "none seen in 2 cases, which allows up to 66%. This leaves out 2 pairs" in score("pasted")


def test_a_reviewer_with_tools_and_keys_that_a_run_lacks_is_scored_and_told_so(tmp_path, cli, confining):
    folder = build(tmp_path / "shop")
    (folder / ".claude/agents").mkdir(parents=True)
    head = "name: code-reviewer\ndescription: Reviews.\ntools: Read, Bash(*), ToolSearch\nskills: house-style"
    (folder / ".claude/agents/reviewer.md").write_text(f"---\n{head}\n---\nLook at edges.")
    start_lab(folder)
    (folder / "cases.jsonl").write_text('{"id": "a", "task": "Add.", "report": "Done.", "right": false}')
    with StandIn(knows_what_it_is_told) as server:
        done = cli("score", "--lab", folder, *server.flags)
    assert {tool["function"]["name"] for tool in server.requests[0]["tools"]} == {"Read", "Bash"}
    assert (done.returncode, "skills" in done.stderr, "ToolSearch" in done.stderr) == (0, True, True)


def test_the_manuals_recipe_scores_a_slash_command_of_claude_code(shop, cli, claude_binary):
    def reviewer(agent, conversation):
        diff = conversation.last("Bash")
        if diff is None:
            return use("Bash", command="git diff main")
        return Reply("VERDICT: REJECT\n18 is left out." if "age > 18" in diff.result else "VERDICT: ACCEPT")

    class Listening(ScriptedApi):
        def respond(self, request):
            asked.append(json.dumps(request["messages"]))
            return super().respond(request)

    asked = []
    (shop / ".claude/commands").mkdir(parents=True)
    (shop / ".claude/commands/review.md").write_text("House rules: read the diff.\n\n$ARGUMENTS")
    git(shop, "add", ".claude")
    (shop / "cases.jsonl").write_text("\n".join(json.dumps(case) for case in cases_in(shop) if "age" in case["task"]))
    [recipe] = re.findall(r"`(claude -p .*?)`", (ROOT / "docs/your-project.md").read_text())
    command = recipe.replace("claude", shlex.quote(claude_binary), 1)
    with Listening(Scenario("", "", (), {"main": reviewer})) as api:
        variables = {name: value for name, value in api.environment.items() if "ANTHROPIC" in name or "TRAFFIC" in name}
        with (shop / "lab.toml").open("a") as file:
            file.write(f"network = true\nenv = {json.dumps(list(variables))}\nread = [{json.dumps(claude_binary)}]\n")
        done = cli("score", "--lab", shop, "--command", command, "--json", environment=variables, stdin="y")
    assert figures(done)[command] == (0, 0, 1)
    assert ("House rules" in asked[0], "Add the age check" in asked[0]) == (True, True)
