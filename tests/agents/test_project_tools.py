"""Read, Grep, Glob and Bash in our own loop."""

import time

import pytest

from verifier_lab.agents.messages import Call
from verifier_lab.confining.confinement import Confinement
from verifier_lab.confining.process import Process
from verifier_lab.labs.review_card import CUT
from verifier_lab.project.tools import MAX_RESULT_CHARS, TOOLS, project_toolbox


@pytest.fixture
def call(tmp_path, confining):
    folder = tmp_path / "copy"
    (folder / "src/deep").mkdir(parents=True)
    (folder / "src/a.py").write_text("one\ntwo\nthree\n")
    (folder / "src/deep/b.js").write_text("Two\n")
    (tmp_path / "private.txt").write_text("two secrets\n")
    (folder / "link.txt").symlink_to(tmp_path / "private.txt")
    (folder / "up").symlink_to(tmp_path)
    toolbox = project_toolbox(list(TOOLS), folder, Confinement())
    return lambda name, arguments: toolbox.call(Call(name, arguments))


@pytest.mark.parametrize(
    ("name", "arguments", "result"),
    [
        ("Read", {"file_path": "src/a.py", "offset": 2, "limit": 1}, "2\ttwo"),
        ("Glob", {"pattern": "src/**/*.{py,js}"}, "src/a.py\nsrc/deep/b.js"),
        ("Glob", {"pattern": "**/src/**/*.py"}, "src/a.py"),
        ("Glob", {"pattern": "src/*"}, "src/a.py"),
        ("Glob", {"pattern": "/etc/*"}, "Glob: /etc/* is outside the project. Give a pattern relative to it."),
        ("Grep", {"pattern": "two"}, "src/a.py"),
        ("Grep", {"pattern": "two", "glob": "*.md,*.py"}, "src/a.py"),
        ("Grep", {"pattern": "[tT]wo", "glob": "!*.js"}, "src/a.py"),
        ("Grep", {"pattern": "wo", "head_limit": 1}, "src/a.py\n[Cut here: 1 more results. Ask for fewer.]"),
        ("Grep", {"pattern": "two", "-i": True, "glob": "*.js", "output_mode": "content"}, "src/deep/b.js:1:Two"),
        ("Bash", {"command": "echo out; echo err >&2; exit 3"}, "Exit code 3\nout\nerr"),
        ("Bash", {"command": "sleep 60", "timeout": 200}, "It was ended after 0.2 seconds.\n"),
        ("Read", {"path": "src/a.py"}, "Read needs the argument file_path, as text."),
        ("Read", {"file_path": "gone"}, "Read: gone does not exist."),
    ],
)
def test_they_take_claude_codes_arguments(call, name, arguments, result):
    assert call(name, arguments).result == result


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("Read", {"file_path": "../private.txt"}),
        ("Read", {"file_path": "link.txt"}),
        ("Grep", {"pattern": "two", "path": "up", "output_mode": "content"}),
        ("Glob", {"pattern": "*", "path": ".."}),
        ("Bash", {"command": "cat link.txt"}),
    ],
)
def test_they_stay_inside_the_copy(call, name, arguments):
    answer = call(name, arguments)
    assert (answer.is_error, "secrets" in answer.result) == (True, False)


def test_a_pattern_may_be_absolute(call, tmp_path):
    assert call("Glob", {"pattern": f"{tmp_path}/copy/**/*.js"}).result == "src/deep/b.js"


def test_a_long_file_is_read_in_parts_that_leave_nothing_out(call, tmp_path):
    lines = [f"{number}\tline {number}" for number in range(1, 1_001)]
    (tmp_path / "copy/long.txt").write_text("\n".join(line.partition("\t")[2] for line in lines))
    read, offset = [], 1
    while offset:
        *part, last = call("Read", {"file_path": "long.txt", "offset": offset}).result.split("\n")
        offset = last.startswith(CUT) and int(last.split()[-1].rstrip(".]"))
        read += part if offset else [*part, last]
    assert read == lines


def test_a_long_output_keeps_its_two_ends(call):
    result = call("Bash", {"command": "seq 200000"}).result
    assert (result[:4], result[-7:], len(result) < MAX_RESULT_CHARS + 100) == ("1\n2\n", "\n200000", True)


def test_output_that_is_read_late_on_a_busy_machine_is_not_lost(call, monkeypatch):
    drain = Process._drain_out

    def drain_late(process):
        time.sleep(0.4)
        drain(process)

    monkeypatch.setattr(Process, "_drain_out", drain_late)
    assert call("Bash", {"command": "sleep 60 & echo done"}).result == "done"
