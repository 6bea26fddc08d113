"""An export of someone's own run is an outline. Every made-up secret here holds ZQX, and looks like no key."""

import json
import re
import shutil

import pytest

from tests.support import ROOT, call_line, fold_scenario, result_line, subagent_lines, write_trace
from verifier_lab.agents.runs import Run
from verifier_lab.labs.replaying import replay
from verifier_lab.privacy.names import project_path
from verifier_lab.views.course_runs import FINGERPRINTS, is_course_run

FOLD = ROOT / "traces/v2_fold.jsonl"


def secrets_in(text):
    without_pictures = re.sub(r"base64,[\w+/]+", "", text)  # any three letters turn up in one
    return re.findall(r"\w*zqx\w*", without_pictures, re.IGNORECASE)


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page, re.DOTALL)[1])


@pytest.fixture
def export(cli, tmp_path):
    def page_of(*arguments):
        done = cli("export", *arguments, "-o", "page.html")
        assert done.returncode == 0, done.stderr
        return (tmp_path / "page.html").read_text(encoding="utf-8")

    return page_of


@pytest.fixture
def own_run(tmp_path):
    """A worker and a reviewer, with a secret in every place that holds free text."""
    init = {"type": "system", "subtype": "init", "cwd": "/srv/ZQXclient", "model": "ZQXmodel"}
    init["mcp_servers"] = [{"name": "ZQXserver", "status": "failed"}]
    work = [
        ("Edit", {"file_path": "/srv/ZQXclient/src/a.py", "new_string": "ZQXedit"}, "ZQXresult"),
        ("Write", {"file_path": "/srv/ZQXclient/src/b.py", "content": "ZQXcontent"}, "ok"),
        ("Write", {"file_path": "/srv/ZQXother/c.py"}, "ok"),
        ("Read", {"file_path": "../ZQXsibling/d.py"}, "ok"),
        ("Bash", {"command": "echo 1 > ZQXredirect.txt", "description": "ZQXwhy"}, "ok"),
        ("Grep", {"pattern": "ZQXpattern", "path": "src"}, "ZQXmatch"),
        ("mcp__ZQXvault__fetch", {"path": "prod/ZQXentry", "ZQXname": 1}, '{"file": "ZQXmade.json"}'),
        ("ZQXtool is no name", {}, "ok"),
    ]
    review = [
        ("Read", {"file_path": "/srv/ZQXclient/src/a.py"}, "ZQXread"),
        ("Bash", {"command": "cat /ZQXelsewhere/x.txt"}, "ZQXoutput"),
        ("mcp__ZQXvault__list", {"ZQXargument": 1}, "ZQXlisted"),
    ]
    said = [{"type": "thinking", "thinking": "ZQXthought"}, {"type": "text", "text": "ZQXsaid"}]
    lines = [
        init,
        {"type": "user", "message": {"content": "ZQXrequest"}},
        {"type": "assistant", "message": {"model": "ZQXmodel", "content": said}},
        *subagent_lines("ZQXid", "coder", work, "ZQXanswer"),
        *subagent_lines("ZQXid-r", "reviewer", review, "REJECTED\nZQXreason"),
        {"type": "user", "message": {"content": "Stop hook feedback:\nZQXhook"}},
        call_line("bad", "Read", {"file_path": "ZQXtypo"}),
        result_line("bad", "ZQXerror", is_error=True),
        call_line("odd", "Agent", {"subagent_type": "key=ZQXagent", "description": "ZQXtask", "prompt": "ZQXprompt"}),
        result_line("odd", "ZQXfault", is_error=True),
    ]
    return write_trace(tmp_path / "ZQXfile.jsonl", lines)


def test_an_outline_holds_no_free_text(own_run, export):
    assert secrets_in(export(own_run)) == []
    assert len(set(secrets_in(export(own_run, "--with-text")))) > 25


def test_an_outline_holds_agents_tools_paths_outcomes_and_the_audit(own_run, export):
    page = export(own_run)
    board = data_of(page)
    main, coder, reviewer, _ = board["lanes"]
    assert board["outline"]
    assert '<meta name="generator" content="Verifier Lab">' in page[:500]
    assert (coder["name"], reviewer["name"]) == ("coder", "reviewer")
    assert [(item["name"], item.get("arguments", {}).get("path")) for item in coder["items"][:-1]] == [
        *(("Edit", "src/a.py"), ("Write", "src/b.py"), ("Write", None), ("Read", None)),
        *(("Bash", None), ("Grep", "src"), ("fetch", None), ("tool", None)),
    ]
    assert [item["name"] for item in main["items"] if item.get("trouble")] == ["Read", "Agent"]
    assert reviewer["items"][-1]["text"].startswith("REJECTED")
    [review] = board["reviews"]
    assert review["looks"][0] == {"tool": "Read", "path": "src/a.py", "saw": "the worker's output"}
    assert (review["concerns"], review["facts"][1]) == ([], "Its verdict: REJECTED.")


def test_a_concern_in_an_outline_names_no_odd_agent_or_file(export, tmp_path):
    work = subagent_lines("a", "key=ZQXworker", [("Bash", {"command": "echo > ZQXfile.py"}, "")], "done")
    page = export(write_trace(tmp_path / "t", [*work, *subagent_lines("b", "reviewer key=ZQXname", [], "LGTM")]))
    assert (len(data_of(page)["reviews"][0]["concerns"]), secrets_in(page)) == (1, [])


def test_a_comparison_is_an_outline_and_still_tells_the_runs_apart(own_run, export, tmp_path):
    other = tmp_path / "other.jsonl"
    other.write_text(own_run.read_text().replace("ZQXresult", "ZQXchanged"))
    page = export(own_run, other)
    unlike = [pair for lane in data_of(page)["lanes"] for pair in lane["pairs"] if not pair.get("same")]
    assert secrets_in(page) == []
    assert [pair["left"]["name"] for pair in unlike] == ["Edit"]
    mixed = export(FOLD, own_run)
    assert secrets_in(mixed) == []
    assert "damage_fraction" in mixed


def test_compared_outlines_are_named_by_their_settings_or_else_by_their_agents(own_run, export, cli, tmp_path):
    def names(*traces):
        page = export(*traces)
        assert secrets_in(page) == []
        return [side["title"] for side in data_of(page)["sides"]]

    def run(slide, *flags):
        return json.loads(cli("run", slide, *flags, "--json").stdout)["trace"]

    fold = ROOT / "data/case_fold_artifact_histology.pgm"
    first = run(fold, "--verifier", "v1", "--threshold", "0.5")
    second = run(shutil.copy(fold, tmp_path / "ZQXpatient.pgm"), "--verifier", "v2", "--report", "decline")
    assert names(first, second) == [
        "v1 · Fold · 20x · threshold 0.5",
        "v2 · another slide · 20x · threshold 0.45 · decline",
    ]
    by_agents = "coder, reviewer, subagent · 15 tool calls"
    assert names(own_run, own_run) == [f"{by_agents} (left)", f"{by_agents} (right)"]


@pytest.mark.parametrize("name", ["secrets.jsonl", "private.jsonl"])
def test_the_reference_secrets_and_names_are_not_in_an_outline(name, shared, export):
    private = re.compile(r"MADEUP\d+|FAKE\w+|[Rr]oe\d*\b|[Jj]ane|hunt08|pw24")
    trace = shared / "inputs" / name
    assert len(private.findall(trace.read_text())) >= 30
    assert private.findall(export(trace)) == []


@pytest.mark.parametrize(
    ("path", "project", "shown"),
    [
        ("/home/ada/app/src/a.py", "/home/ada/app", "src/a.py"),
        (r"C:\Users\Ada L\app\src\a.py", r"C:\Users\Ada L\app", "src/a.py"),
        ("./src/a.py", "", "src/a.py"),
        ("/home/ada/app/a.py", "", None),
        ("/home/ada/app-two/a.py", "/home/ada/app", None),
        ("/home/ada/app/../tax/a.py", "/home/ada/app", None),
        ("/home/ada/app//etc/a", "/home/ada/app", None),
        ("/home/ada/tax/a.py", "/home/ada", None),
        ("/home/ada/a.py", "/home", None),
        ("home/ada/a.py", "/", None),
        ("~/a.py", "/srv/app", None),
        ("https://example.org/a?key=1", "/srv/app", None),
    ],
)
def test_only_a_path_inside_the_project_is_shown(path, project, shown):
    assert project_path(path, project) == shown


def test_every_shipped_run_is_the_courses_own():
    """If this fails after `record`, run `python -m tests.course_runs`."""
    shipped = {*ROOT.glob("traces/*.jsonl"), *ROOT.glob("labs/all_tests_pass/traces/*.jsonl")}
    assert shipped <= {ROOT / name for name in json.loads(FINGERPRINTS.read_text())}
    assert [path.name for path in shipped if not is_course_run(replay(path))] == []


def test_a_course_run_stays_whole_under_any_name_and_when_it_is_run_again(export, tmp_path):
    board = data_of(export(shutil.copy(FOLD, tmp_path / "mine.jsonl")))
    assert not board["outline"]
    assert board["picture"].startswith("data:image")
    assert is_course_run(Run(fold_scenario("v2")).finish())


@pytest.mark.parametrize("word", ["analyze this slide.", "Healthy tissue", "You analyze histology", "REJECTED"])
def test_a_course_run_with_a_word_of_ones_own_is_an_outline(word, export, course):
    own = course / "traces/v2_fold.jsonl"
    assert word in own.read_text()
    own.write_text(own.read_text().replace(word, f"{word} ZQXword"))
    page = export(own)
    assert secrets_in(page) == []
    assert (data_of(page)["outline"], data_of(page)["picture"]) == (True, None)
    assert secrets_in(export(own, FOLD)) == []


def test_a_run_of_ones_own_lab_is_an_outline_and_so_are_the_runs_of_its_lesson(cli, export, tmp_path):
    lab = shutil.copytree(ROOT / "tests/formats/2/facts", tmp_path / "facts")
    assert cli("record", "--lab", lab).returncode == 0
    trace = lab / "traces/v2_plain.jsonl"
    report = replay(trace).trace.lanes[1].answer
    trace.write_text(trace.read_text().replace(json.dumps(report)[1:-1], "ZQXreport"))
    board = data_of(export(trace))
    assert secrets_in(json.dumps(board)) == []
    assert (board["verdict"]["headline"], board["source"].count("scripted")) == ("CONFIRMED", 1)
    assert [chapter["title"] for chapter in data_of(export("--lesson", "--lab", lab))["chapters"]] == ["Run 1", "Run 2"]

    prose = "- title: One\n  text: Calls {{ verifier_calls }}, {{ verdict }}, {{ report }}\n  run: v2_plain\n"
    (lab / "lesson.yaml").write_text(prose)
    page = export("--lesson", "--lab", lab)
    assert secrets_in(page) == []
    assert "Calls 1, confirmed, [text left out]" in page
    assert "Calls 1, confirmed, ZQXreport" in export("--lesson", "--lab", lab, "--with-text")


def test_the_courses_lesson_with_ones_own_recordings_keeps_its_chapters(cli, course, tmp_path):
    for trace in course.glob("traces/*.jsonl"):
        trace.write_text(trace.read_text().replace('"request":"', '"request":"ZQXrequest '))
    done = cli("export", "--lesson", "-o", tmp_path / "page.html", cwd=course)
    assert "is an outline" in done.stdout, done.stderr
    boards = [each["board"] for each in data_of((tmp_path / "page.html").read_text())["chapters"] if each["board"]]
    assert {board["outline"] for board in boards} == {True}


def test_with_text_code_stays_and_nothing_is_called_clean(cli, tmp_path):
    calls = [("Read", {"file_path": "a.py"}, "if password: return\nnormal")]
    trace = write_trace(tmp_path / "t.jsonl", subagent_lines("a", "coder", calls, "done"))
    done = cli("export", trace, "--with-text", "--remove", "Al", "-o", "page.html", "--json")
    assert r"if password: return\nnormal" in (tmp_path / "page.html").read_text()
    assert json.loads(done.stdout)["removed"].startswith("Prompts, commands, results and answers stay, and may still")
