import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import stream_parse
from tests.trace.lines import DONE, RUN, call, jsonl, result, spawn, system
from verifier_lab.trace import lanes_table, read_trace

LANES = [sys.executable, "-m", "verifier_lab", "lanes"]


def run(*command, stdin=b""):
    return subprocess.run(command, input=stdin, capture_output=True, timeout=60)


def test_json_from_a_pipe_has_the_promised_fields_and_a_failed_run_still_exits_with_0():
    done = run(*LANES, "-", "--json", stdin=jsonl(b"banner", *RUN, DONE | {"is_error": True, "total_cost_usd": 0.5}))
    printed = json.loads(done.stdout)
    assert (done.returncode, printed["status"], printed["cost_usd"]) == (0, "failed", 0.5)
    assert printed["problems"] == [{"line": 1, "reason": "not a JSON object: banner"}]
    assert [[lane[key] for key in ("id", "agent", "parent", "tool_calls")] for lane in printed["lanes"]] == [
        [None, "main", None, ["Agent"]],
        ["A", "analyst", None, ["mcp__lab__measure"]],
    ]


def test_a_file_that_is_no_trace_gets_one_line_and_exits_with_2():
    done = run(*LANES, "-", stdin=b"Plain words.\n")
    [message] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (2, b"") and b"stream-json --verbose" in message


def test_a_closed_pipe_is_no_error():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*LANES, "-"], input=jsonl(*RUN), stdout=writing, stderr=subprocess.PIPE, timeout=60)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


def test_stream_parse_returns_the_lanes_and_prints_the_table(tmp_path):
    path = tmp_path / "run.jsonl"
    path.write_bytes(jsonl(*RUN))
    assert stream_parse.agent_lanes(path)[1].tool_calls[0].result == "0.23"
    printed = run(sys.executable, Path(stream_parse.__file__), path).stdout.decode()
    assert printed.splitlines() == lanes_table(read_trace(RUN)).splitlines()


@pytest.mark.parametrize("code", ["import stream_parse", "from verifier_lab.cli import main; main(['lanes', '-'])"])
def test_reading_a_trace_loads_no_heavy_package(code):
    done = run(sys.executable, "-c", f"{code}; import sys; print(*sys.modules)", stdin=jsonl(*RUN))
    loaded = set(done.stdout.decode().split())
    assert "msgspec" in loaded and not loaded & {"streamlit", "pandas", "numpy", "mcp"}


def test_the_table_shows_nesting_counts_and_what_the_run_states():
    lines = [
        spawn("A", "lead"),
        spawn("B", "checker"),
        spawn("C", "worker", "A"),
        *(call(id, lane="C") for id in "xyz"),
        result("x", lane="C", is_error=True),
        system("permission_denied", tool_use_id="y"),
        result("C", lane="A"),
        result("A"),
        "oops",
        DONE | {"duration_ms": 1500, "total_cost_usd": 0.25},
    ]
    assert lanes_table(read_trace(lines)).splitlines() == [
        "agent                  calls  errors  denied  tools",
        "main                       2       0       0  Agent x2",
        "  lead                     1       0       0  Agent",
        "    worker                 3       1       1  Read x3",
        "  checker (no answer)      0       0       0",
        "",
        "Status: finished",
        "Model: a-model",
        "Duration: 1.5 s",
        "Cost: $0.2500",
        "",
        "Problems on 1 line. Everything else was read.",
        "  line 11: not a JSON object: oops",
    ]


def test_a_long_table_is_folded_and_says_what_is_hidden():
    lines = [spawn(str(n)) for n in range(99)] + [call(f"c{n}", f"Tool{n}", "0") for n in range(50)]
    trace = read_trace([*lines, call("last", lane="98"), result("last", lane="98", is_error=True), *["oops"] * 25])
    folded, whole = lanes_table(trace), lanes_table(trace, fold=False)
    assert "Hidden: 60 more lanes with 1 call (1 failed, 0 denied)" in folded
    assert "Tool7, and 42 more" in folded and folded.endswith("and 15 more")
    assert "Tool49" in whole and " more" not in whole and whole.count("helper") == 99


def test_text_from_a_trace_cannot_command_the_terminal_or_forge_a_row():
    hostile = "\x1b[2J\nforged"
    lines = [
        spawn("A", hostile, model=hostile),
        call("r", hostile, model=hostile),
        "x\x1b[2J",
        DONE | {"is_error": True, "result": hostile},
    ]
    table = lanes_table(read_trace(lines))
    assert "\x1b" not in table and "\nforged" not in table and table.count(r"\x1b[2J") == 5
