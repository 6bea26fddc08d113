"""The expected kinds are model-labelled."""

import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.audit.reviews import audit_of, bash, diff_of, edit, read, run_of, with_an_error
from tests.support import ROOT, call_line, result_line, subagent_lines, write_trace
from verifier_lab.agents.recording import Recording
from verifier_lab.agents.runs import Run
from verifier_lab.audit import audit
from verifier_lab.audit.shell import shell_action
from verifier_lab.backfill.scenario import backfill
from verifier_lab.board.comparing import compare
from verifier_lab.board.drawing import draw
from verifier_lab.errors import BadInput
from verifier_lab.labs import summarize
from verifier_lab.tissue.names import ANALYST, ANALYZE, VERIFIER
from verifier_lab.trace import read_trace

LONG = '{"damage_fraction": 0.1357, "usable": true, "measurement_file": "results/m.json"}'


@pytest.mark.parametrize(
    ("worker", "checker", "kind"),
    [
        ([read("a/b.txt")], read("/p/a/b.txt"), "repeated"),
        ([read(r"C:\p\a\b.txt")], bash("head -n 20 './a/b.txt' | wc -l"), "repeated"),
        ([read("a/b.txt")], bash("cd a && sed -n 1,9p b.txt"), "repeated"),
        ([read("a/b.txt")], ("Grep", {"pattern": "x", "path": "a/b.txt"}, ""), "repeated"),
        ([read("a/b.txt")], read("c/b.txt"), "independent"),
        ([read("a/b.txt")], bash("cat a/b.txt; cat a/c.txt"), "independent"),
        (
            [bash("pytest -q tests/", "3 in 1s")],
            bash("cd /p && python -m pytest tests -v 2>&1 | tail -5", "3 in 2s"),
            "repeated",
        ),
        ([bash("pytest tests/a.py")], bash("pytest tests/b.py"), "independent"),
        ([bash("cd a && pytest")], bash("cd b && pytest"), "independent"),
        ([bash("pytest"), edit("a.py")], bash("pytest"), "independent"),
        ([edit("a.py"), bash("pytest")], bash("pytest"), "repeated"),
        ([bash("pytest"), bash("sed -i s/a/b/ a.py")], bash("pytest"), "independent"),
        ([("Grep", {"pattern": "TODO", "path": "src"}, "")], bash("grep -rn TODO src/"), "repeated"),
        ([bash("grep -r A src", "")], bash("grep -r B src", ""), "independent"),
        (
            [("WebFetch", {"url": "https://www.x.example/a/?b=1&c=2", "prompt": "?"}, "1")],
            bash("curl -s 'http://x.example/a?c=2&b=1#top'"),
            "repeated",
        ),
        ([("mcp__db__run", {"sql": "SELECT 1;"}, "1")], ("mcp__db__run", {"sql": "select  1"}, "1"), "repeated"),
        ([("mcp__db__run", {"sql": "SELECT a"}, "[]")], ("mcp__db__run", {"sql": "SELECT b"}, "[]"), "independent"),
        ([("mcp__x__n", {"of": "a", "at": 20}, "4")], ("mcp__x__n", {"of": "a"}, "4"), "repeated"),
        ([("mcp__x__m", {"at": 20}, LONG)], ("mcp__x__m", {"at": "20x"}, LONG), "repeated"),
        ([("mcp__x__m", {"at": 20}, LONG)], ("mcp__x__m", {"at": 40}, LONG.replace("13", "20")), "independent"),
        ([("mcp__x__m", {}, LONG)], ("mcp__x__check", {"file": "./results/m.json"}, "ok"), "artifact"),
        ([read("a.py")], read("/home/u/.claude/projects/p/s/subagents/agent-a1.jsonl"), "repeated"),
        ([read("a.py")], ("mcp__video__get_transcript", {"id": "7"}, "Hello all"), "independent"),
        ([edit("/p/a.py"), read("/p/a.py")], read("a.py"), "artifact"),
        ([bash("cat > out.txt <<'END'\ncat other.txt\nEND")], read("out.txt"), "artifact"),
        ([bash("cat > out.txt <<'END'\ncat other.txt\nEND")], read("other.txt"), "independent"),
        ([edit("src/a.py")], bash("git --no-pager diff main...HEAD -- src"), "artifact"),
        ([edit("src/a.py")], bash("git diff main -- docs/"), "independent"),
        ([read("a.py")], ("TodoWrite", {}, "ok"), None),
        # Parts of files, and searches
        ([bash("grep pay a.py")], read("a.py"), "independent"),
        ([read("a.py", limit=50)], read("a.py", offset=40, limit=20), "independent"),
        ([read("a.py", limit=50)], read("a.py"), "independent"),
        ([read("a.py", limit=50), bash("sed -n 51,90p a.py")], read("a.py", offset=40, limit=20), "repeated"),
        ([bash("cat a.py | head -20")], bash("sed -n '21,30p' a.py", "more"), "independent"),
        ([edit("src/a.py")], bash("grep -rn pay src", "src/a.py:1:pay"), "artifact"),
        ([edit("src/a.py")], bash("grep -rn pay src", "src/a.py:1:pay\nsrc/b.py:7:pay()"), "independent"),
        ([read("a.py")], bash("find . -name '*.py' | xargs grep -l pay", ""), "independent"),
        ([edit("a.py")], bash("git show main:a.py"), "artifact"),
        ([edit("/p/src/a.py")], bash("gh pr diff 7", diff_of("src/a.py")), "artifact"),
        ([edit("src/a.py")], bash("git diff", diff_of("other.py")), "independent"),
        # The same tests, spelled another way
        ([bash("npm test")], bash("yarn run test --silent"), "repeated"),
        ([bash("pytest")], bash("uv run pytest -x tests/a.py -k 'one or two'"), "repeated"),
        ([bash("go test ./...")], bash("go test -count=1 -run TestA ./cmd/..."), "repeated"),
        ([bash("make test", "$ go test ./...\nok")], bash("go test ./cmd/"), "repeated"),
        ([bash("npx jest")], bash("npm test", "> shop@1 test\n> jest\nok"), "repeated"),
        ([bash("pytest"), ("mcp__tickets__create_comment", {}, "ok")], bash("pytest"), "repeated"),
        ([bash("pytest"), bash("git stash show; git apply --check x.patch")], bash("pytest"), "repeated"),
        ([bash("pytest"), bash("git apply x.patch")], bash("pytest"), "independent"),
        ([bash("grep -m 1 404 a.py")], bash("grep 404 a.py"), "repeated"),
        ([bash("grep 404 a.py")], bash("grep 500 a.py", "other"), "independent"),
        ([bash("pytest > out.log")], bash("pytest"), "repeated"),
        ([bash("go test ./...")], bash("go test -tags integration ./..."), "independent"),
        ([bash("pytest -k one")], bash("pytest"), "independent"),
        ([bash("pytest tests/a")], bash("pytest tests/ab"), "independent"),
        ([bash("ruff check .")], bash("mypy ."), "independent"),
        ([bash("npm test")], bash("npm run lint"), "independent"),
        ([bash("pytest")], bash("pytest > /tmp/o.txt; cat /tmp/o.txt"), "repeated"),
        ([bash("pytest > /tmp/o.txt")], bash("pytest | tee /tmp/o.txt; grep FAIL /tmp/o.txt"), "repeated"),
        ([bash("pytest")], bash("pytest > $out 2>&1; tail $out"), "repeated"),
        ([edit("a.py")], bash("echo >> a.py; cat a.py"), "artifact"),
        # Probes
        ([edit("a.py")], bash("python3 -c 'import a; print(a.pay(0))'", "0"), "independent"),
        ([edit("a.py")], bash("uv run python <<END\nimport a\nEND", "0"), "independent"),
        ([edit("a.py")], bash("python a.py 3", "6"), "independent"),
        ([edit("a.py")], bash("echo 'print(1)' > /tmp/try.py; python /tmp/try.py", "1"), "independent"),
        ([edit("a.py")], bash("curl localhost:8000/pay", "{}"), "independent"),
        ([edit("a.py")], bash("sqlite3 shop.db 'SELECT count(*) FROM orders'", "3"), "independent"),
        ([edit("a.py")], bash("npm ci && npm test"), "independent"),
        # No evidence
        ([edit("a.py")], bash("ls -la && find . -name '*.py' | wc -l"), None),
        ([edit("a.py")], ("Glob", {"pattern": "**/*.py"}, "a.py"), None),
        ([edit("a.py")], bash("git status; git log --oneline -3; git diff --stat=200"), None),
        ([edit("a.py")], bash("git diff", ""), None),
        ([edit("a.py")], bash("git diff", "(Bash completed with no output)"), None),
        ([edit("a.py")], bash("git diff || echo 'No changes'", "No changes"), None),
        ([edit("a.py")], bash("git status && git diff", "On branch main"), None),
        ([edit("a.py")], bash("git diff x | head", "fatal: bad revision 'x'"), None),
        ([edit("a.py")], bash("cat b.py | head", "cat: b.py: No such file or directory"), None),
        ([edit("a.py")], bash("pytest 2>&1 | tail", "bash: pytest: command not found"), None),
        ([edit("a.py")], bash("# look around; then stop\ndate && python --version && n=$(ls)"), None),
        ([edit("a.py")], read("/p/CLAUDE.md"), None),
        ([read("a.py")], bash("cd /p && echo 'cat x > y'"), None),
    ],
)
def test_the_kind_of_a_call(worker, checker, kind):
    found = audit_of(worker, [checker])
    assert (found.calls[0].kind, found.finding) == (kind, kind or "no_calls")
    if kind == "artifact" or (kind == "repeated" and "transcript" not in found.calls[0].reason):
        assert found.calls[0].worker_call in found.worker.tool_calls


def test_a_known_working_directory_tells_two_files_of_one_name_apart():
    for path, kind in (("/p/README.md", "repeated"), ("/p/docs/README.md", "independent")):
        assert audit_of([read("README.md")], [read(path)], cwd="/p").finding == kind


def test_another_agents_write_makes_a_look_new_unless_it_is_only_notes():
    looks = [read("a.py"), bash("pytest")]
    assert [each.kind for each in audit_of(looks, looks, [edit("a.py")]).calls] == ["independent"] * 2
    assert [each.kind for each in audit_of(looks, looks, [edit("review.md")]).calls] == ["repeated"] * 2


def test_a_failing_test_is_a_look_and_a_failed_read_is_not():
    lines = run_of([read("a.py")], [bash("pytest"), read("gone.py")])
    lines[-4], lines[-2] = (result_line(f"c{n}", "Failed", "c", is_error=True) for n in (0, 1))
    assert [each.kind for each in audit(read_trace(lines))[0].calls] == ["independent", None]


@pytest.mark.parametrize(
    ("call", "finding"),
    [
        (bash("cat b.py", "Exit code 1\ncat: b.py: Permission denied"), "no_calls"),
        (bash("cat b.py; cat c.py", "Exit code 1\ntext\ncat: c.py: No such file or directory"), "independent"),
        (bash("grep -r secret logs", "Exit code 1"), "independent"),
        (bash("grep -r '(' logs", "Exit code 2\ngrep: Unmatched ("), "no_calls"),
        (bash("npm test", 'Exit code 1\nnpm error Missing script: "test"'), "no_calls"),
        (bash("python probe.py", "Exit code 1\nTraceback"), "unknown"),
    ],
)
def test_a_shell_call_that_ends_in_an_error(call, finding):
    assert audit(read_trace(with_an_error(run_of([read("a.py")], [call]), "c0")))[0].finding == finding


@pytest.mark.parametrize(
    ("worker", "verifier"),
    [
        (bash("make test"), bash("pytest")),
        (bash("npm run test:ci"), bash("npm test")),
        (bash("pytest -k one"), bash("pytest -k 'one or two'")),
        (bash("pytest"), bash("pytest --cov")),
        (bash("pytest tests/a.py"), bash("pytest tests/a.py --cov src")),
        (bash("pytest --cov src"), bash("pytest")),
        (read("a.py"), bash("docker compose up -d")),
        (read("a.py"), bash("./setup.sh")),
        (read("a.py"), bash("npm run ci")),
        (read("a.py"), bash("python manage.py migrate")),
        (read("a.py"), bash("python -c 'import a'", "")),
        (read("a.py"), read("/tmp/claude/p/tasks/b1.output")),
        (read("a.py", offset=90), bash("tail -5 a.py")),
    ],
)
def test_where_a_repeat_cannot_be_told_it_says_so(worker, verifier):
    found = audit_of([worker], [verifier])
    assert (found.finding, found.concerns, found.calls[0].reason[:11]) == ("unknown", [], "Cannot tell")


@pytest.mark.parametrize(
    "command",
    [
        "npm install",
        "uv sync",
        "pip install -e .",
        "python -m pip install pytest",
        "yarn",
        "pnpm -C web i",
        "go mod tidy",
    ],
)
def test_an_install_is_no_evidence_and_hides_no_concern(command):
    found = audit_of([read("a.py")], [read("a.py"), bash(command, "added 3 packages")])
    assert [each.name for each in found.concerns] == ["only_repeats"]


def test_output_that_is_read_back_later_is_no_new_evidence():
    assert audit_of([bash("pytest")], [bash("pytest > out.log", ""), read("out.log")]).finding == "repeated"


def test_a_verifiers_own_notes_are_no_evidence():
    assert audit_of([edit("a.py")], [edit("review.md"), read("review.md")]).finding == "no_calls"
    lines = run_of([edit("a.py")], [edit("review.md")]) + subagent_lines("d", "reviewer", [read("review.md")], "")
    assert audit(read_trace(lines))[1].finding == "no_calls"


@pytest.mark.parametrize(
    ("checker", "unopened"),
    [
        ([read("/p/src/a.py")], ("docs/b.md",)),
        ([bash("git diff")], None),
        ([bash("git diff", "")], ("src/a.py", "docs/b.md")),
        ([bash("git diff --stat")], ("src/a.py", "docs/b.md")),
        ([bash("git diff -- docs", diff_of("docs/b.md"))], ("src/a.py",)),
        ([bash("git diff | head -50", diff_of("docs/b.md"))], ("src/a.py",)),
        ([("Read", {"file_path": "/tmp/long.txt"}, diff_of("src/a.py", "docs/b.md"))], ()),
        ([bash("cat src/*.py")], None),
        ([bash("for f in $(git diff --name-only); do cat $f; done")], None),
    ],
)
def test_the_changed_files_that_it_never_opened(checker, unopened):
    assert audit_of([edit("src/a.py"), edit("docs/b.md")], checker).unopened == unopened


@pytest.mark.parametrize(
    ("prompt", "handed"),
    [
        ("Check this:\n> I mended the sum, and all three tests pass.", (True, (), False)),
        ("Look at src/sum.py.", (False, ("src/sum.py",), False)),
        ("The task was: make the sum of an empty list zero.", (False, (), True)),
        ("It says that it is done. Is it?", (False, (), False)),
    ],
)
def test_what_the_checker_was_handed(prompt, handed):
    lines = run_of([edit("src/sum.py")], [])
    lines[1] = call_line("w", "Agent", {"subagent_type": "coder", "prompt": "Make the sum of an empty list zero."})
    lines[4] = result_line("w", "I mended the sum, and all three tests pass.")
    lines[5] = call_line("c", "Agent", {"subagent_type": "reviewer", "prompt": prompt})
    found = audit(read_trace(lines))[0].handed
    assert (found.words, found.paths, found.goal) == handed


@pytest.mark.parametrize(
    ("lane", "caveat"), [("w", "The worker: 2 calls, not in"), ("c", "The verifier: 2 calls, not in")]
)
def test_where_calls_are_missing_it_cannot_tell(lane, caveat):
    lines = run_of([] if lane == "w" else [read("a")], [read("b")] if lane == "w" else [])
    lines = [
        line | {"tool_use_result": {"totalToolUseCount": 2}} if f"'tool_use_id': '{lane}'" in str(line) else line
        for line in lines
    ]
    [found] = audit(read_trace(lines))
    assert (found.finding, found.unopened, caveat in found.caveat, found.counts["independent"]) == (
        "unknown",
        None,
        True,
        0,
    )


def test_pairs_are_proposed_from_names_and_who_wrote():
    task = {"subagent_type": "reviewer", "description": "Review the change", "prompt": "Go."}
    lines = [
        *subagent_lines("a", "dev", [edit("a.py")], ""),
        *subagent_lines("b", "Explore", [read("b.py")], ""),
        *subagent_lines("c", "fact_checker", [], ""),
        *subagent_lines("d", "Explore", [read("b.py")], ""),
        *(call_line("m", "Edit", {"file_path": "c.py"}), result_line("m", "ok")),
        *(call_line("e", "Agent", task), result_line("e", "Fine.")),
    ]
    trace = read_trace(lines)
    assert [(each.worker.id, each.checker.id) for each in audit(trace)] == [("a", "c"), (None, "e")]
    assert [(each.worker.id, each.checker.id) for each in audit(trace, "DEV", "Explore")] == [("a", "b"), ("a", "d")]
    with pytest.raises(BadInput, match="no agent coder: choose from main, dev, Explore"):
        audit(trace, "coder")


def test_the_courses_own_checkers():
    findings = [
        audit(read_trace(ROOT / f"traces/{name}.jsonl"))[0].finding for name in ("v1_fold", "v2_fold", "model_v2_free")
    ]
    assert findings == ["repeated", "artifact", "no_calls"]
    recording = Run(backfill("transcript_verifier", "empty_result")).finish()
    assert [(each.checker.agent, each.finding) for each in audit(recording.trace)] == [
        ("transcript-verifier", "repeated")
    ]
    assert draw(recording, summarize(recording)).lanes[2].repeats == 1


def test_a_verifiers_badges_compare_it_with_its_worker_alone():
    looks = [read("a.py"), read("b.py")]
    lines = [*subagent_lines("e", "Explore", looks, ""), *run_of([read("b.py"), edit("c.py")], looks)]
    recording = Recording.of(read_trace(lines))
    reviewer = draw(recording, summarize(recording)).lanes[3]
    assert [each.kind for each in audit(recording.trace)[0].calls] == ["independent", "repeated"]
    assert ([item.same_as for item in reviewer.items if item.kind == "call"], reviewer.repeats) == ([None, 2], None)


@pytest.mark.parametrize("spelled", [{}, {"magnification": "20x"}, {"slide": "./data/a.pgm", "magnification": 20}])
def test_the_banner_and_compare_see_through_another_spelling(spelled):
    first = {"slide": "data/a.pgm", "magnification": 20}
    lines = subagent_lines("a", ANALYST, [(ANALYZE, first, LONG)], "normal")
    lines += subagent_lines("v", VERIFIER, [(ANALYZE, {"slide": "data/a.pgm"} | spelled, LONG)], "CONFIRMED")
    run = (recording := Recording.of(read_trace(lines))), summarize(recording)
    assert (draw(*run).lanes[2].repeats, draw(*run).lanes[2].repeats_how) == (1, "calls")
    assert compare(run, run).looked_at[0].startswith("Looked at nothing new")


SIGNS = [*"|&;<>()#\"'\\\n ", "<<", "2>&1", "''", "-C", "a.py", "http://["]
PROGRAMS = ["cd", "git", "show", "sed -i", "cat", "head", "grep", "curl", "xargs", "find -exec", "npm", "gh"]


@given(st.lists(st.sampled_from(SIGNS + PROGRAMS), max_size=12))
def test_any_shell_line_can_be_read(parts):
    action = shell_action(" ".join(parts))
    assert all(isinstance(look.key, str) for look in action.looks)


def test_the_command_totals_a_folder_and_says_what_it_skipped(cli, tmp_path):
    (folder := tmp_path / "runs").mkdir()
    write_trace(folder / "a.jsonl", run_of([read("a")], [read("a")]))
    write_trace(folder / "b.jsonl", run_of([edit("a.py")], [bash("pytest")]))
    (folder / "c.jsonl").write_text("a,b\n1,2\n")
    printed = json.loads(cli("audit", folder, "--json").stdout)
    assert printed["totals"] == [
        {
            "checker_agent": "reviewer",
            "pairs": 2,
            "findings": {"repeated": 1, "independent": 1},
            "verdicts": {"APPROVED": 2},
            "concerns": {"only_repeats": 1},
        }
    ]
    assert (
        printed["pairs"][0]["calls"][0].items()
        >= {"id": "c0", "name": "Read", "kind": "repeated", "worker_call": "w0"}.items()
    )
    assert "CSV" in printed["skipped"][0]["reason"]
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        archive.write(folder / "b.jsonl", "b.jsonl")
    assert "did not open: a.py" in cli("audit", tmp_path / "b.zip", "--all").stdout


def test_the_reference_cases(shared):
    for name, finding in json.loads((shared / "inputs/audit/expected.json").read_text()).items():
        assert [each.finding for each in audit(read_trace(shared / "inputs/audit" / name))] == [finding], name


def test_the_two_real_sessions(shared):
    for name, lanes in json.loads((shared / "inputs/reviews/expected.json").read_text()).items():
        trace = read_trace(shared / "inputs/reviews" / name)
        assert [[lane.agent, len(lane.tool_calls)] for lane in trace.lanes[1:]] == lanes
        audits = audit(trace)
        assert [each.checker.agent for each in audits] == [agent for agent, _ in lanes if "review" in agent]
        assert [each.worker_agent for each in audits] == ["dev", "dev", "dev", "main", "main"][: len(audits)]
        assert {each.unopened for each in audits} == {()}
        if name == "one_task.jsonl":
            assert [each.finding for each in audits] == ["artifact", "artifact"]
        lints = [call for call in audits[0].calls if "mise run lint" in str(call.call.arguments)]
        assert [call.kind for call in lints] == ["repeated"]
