"""Students hand in what `audit --json` prints. The users here are made up."""

import json
import re

import pytest

from tests.audit.reviews import agent, bash, edit, read
from tests.support import write_trace

HOMES = [
    "/home/zuleika",
    "/Users/zuleika",
    r"C:\Users\Zuleika Quorn",
    "/mnt/c/Users/zuleika",
    "/gpfs/lab7/zuleika",
    r"\\campus\people\zuleika",
    "~zuleika",
]


def session(home, *, names_its_folder=True):
    project = f"{home}/code"
    encoded = re.sub(r"\W", "-", project)
    files = [f"{project}/src/a.py", f"{home}/elsewhere/b.py", f"{home}/.claude/projects/{encoded}/memory/c.py"]
    work = [bash("pytest"), read(f"{project}/e.py", limit=5), *map(edit, [*files, f"{project}/src/d.py"])]
    looks = [
        *map(read, files),
        read(f"{project}/e.py"),
        ("Grep", {"pattern": "x", "path": files[0]}, f"{files[0]}:1:x"),
        ("mcp__lab__check", {"file": files[1]}, f"Read {files[1]}"),
        bash("pytest", f"rootdir: {project}"),
    ]
    return [
        {"type": "system", "subtype": "init", "cwd": project if names_its_folder else None},
        *agent("w", "coder", work),
        *agent("c", "reviewer", looks, f"Verdict: {files[0]} is fine", prompt=f"Review {' and '.join(files)}."),
        *agent("g", "general-purpose", description=f"Tidy {project}/src"),
    ]


def handed_in(cli, *arguments, **options):
    done = cli("audit", *arguments, "--json", **options)
    printed = done.stdout
    assert done.returncode == 0, done.stderr
    assert re.findall(r".{0,40}(?:zuleika|quorn).{0,20}", printed, re.IGNORECASE) == []
    return json.loads(printed)


@pytest.mark.parametrize("names_its_folder", [True, False])
@pytest.mark.parametrize("their_home", HOMES)
def test_no_home_in_a_trace_is_handed_in(cli, tmp_path, their_home, names_its_folder):
    write_trace(tmp_path / "run.jsonl", session(their_home, names_its_folder=names_its_folder))
    [pair] = handed_in(cli, "run.jsonl")["pairs"]
    assert pair["calls"][0]["reason"] == "It opened a.py, which coder made."
    assert [path.rpartition("/")[2] for path in pair["handed"]["paths"]] == ["a.py", "b.py"]


def test_a_file_of_the_project_keeps_its_path_and_loses_the_users_name(cli, tmp_path):
    lines = [
        {"type": "system", "subtype": "init", "cwd": "/home/zuleika/code"},
        *agent("w", "coder", [edit("/home/zuleika/code/src/a.py"), edit("/home/zuleika/code/zuleika_try.py")]),
        *agent("c", "reviewer"),
    ]
    (tmp_path / "runs").mkdir()
    write_trace(tmp_path / "runs/one.jsonl", lines)
    [pair] = handed_in(cli, "runs/one.jsonl")["pairs"]
    assert (pair["trace"], pair["unopened"]) == ("runs/one.jsonl", ["src/a.py", "[name removed]_try.py"])


@pytest.mark.parametrize("encoded", ["-home-zuleika-code", "-gpfs-lab7-zuleika-code", "C--Users-Zuleika-Quorn-code"])
def test_the_path_of_the_trace_itself_is_not_handed_in(cli, tmp_path, tmp_path_factory, encoded):
    projects = tmp_path_factory.mktemp("disk") / "zuleika/.claude/projects"
    (folder := projects / encoded).mkdir(parents=True)
    for name in ("one.jsonl", "copy.jsonl"):
        write_trace(folder / name, session("/home/ana"))
    with (folder / "one.jsonl").open("a") as file:
        file.write("\n{cut off\n")
    (folder / "table.jsonl").write_text("a,b\n1,2\n")
    assert handed_in(cli, folder / "one.jsonl")["pairs"][0]["trace"] == "one.jsonl"
    assert handed_in(cli, folder)["skipped"][0]["reason"].startswith("table.jsonl holds no")
    printed = handed_in(cli, projects)
    assert [(pair["trace"], pair["also_in"]) for pair in printed["pairs"]] == [(".../copy.jsonl", [".../one.jsonl"])]
    assert printed["notes"][0].startswith(".../one.jsonl: Lines that could not be read")


def test_the_users_own_name_goes_wherever_their_home_is(cli, tmp_path):
    (own := tmp_path / "zuleika").mkdir()
    write_trace(own / "run.jsonl", session("/home/ana"))
    printed = handed_in(cli, "zuleika/run.jsonl", environment={"HOME": str(own)})
    assert printed["pairs"][0]["trace"] == "[name removed]/run.jsonl"
