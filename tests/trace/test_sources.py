import gzip
import io
import itertools
import json
import random

import pytest

from tests.trace.lines import DONE, INIT, RUN, call, calls_by_lane, jsonl, result, spawn
from verifier_lab.errors import BadInput
from verifier_lab.trace import TraceReader, limits, read_trace, read_uploads

STREAM = jsonl(*RUN)
TEXT = STREAM.decode()


def contents(trace):
    calls = [(lane.id, call.id, call.arguments, call.result) for lane in trace.lanes for call in lane.tool_calls]
    return trace.status, calls


def test_every_kind_of_source_gives_the_same_trace(tmp_path):
    path = tmp_path / "run.txt"
    path.write_bytes(STREAM)
    files = [io.BytesIO(STREAM), io.StringIO(TEXT), io.TextIOWrapper(io.BytesIO(TEXT.encode("utf-16")), "ascii")]
    expected = read_trace(RUN)
    for source in [path, str(path), STREAM, *files, TEXT.split("\n"), STREAM.splitlines(keepends=True), iter(RUN)]:
        assert read_trace(source) == expected
    assert read_uploads({"run.txt": STREAM}) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("banner", ["", "[warn] an update is ready\n"])
@pytest.mark.parametrize(
    "text",
    [
        TEXT.rstrip(),
        json.dumps(RUN),
        json.dumps(RUN, indent=2),
        json.dumps(RUN, indent=0),
        "\n".join(json.dumps(message, indent=2) for message in RUN),
        "[\n" + ",\n".join(map(json.dumps, RUN)) + "\n]",
    ],
    ids=["lines", "array", "indented array", "array without indent", "indented objects", "array of lines"],
)
def test_every_layout_and_encoding_gives_the_same_calls(text, banner, encoding):
    trace = read_trace((banner + text).replace("\n", "\r\n").encode(encoding))
    assert contents(trace) == contents(read_trace(RUN))
    assert [problem.line for problem in trace.problems] == ([1] if banner else [])


def test_a_byte_order_mark_or_terminal_code_before_a_line_is_ignored():
    assert read_trace(STREAM.replace(b"\n{", b"\n\xef\xbb\xbf\x1b[?25l{")) == read_trace(RUN)


@pytest.mark.parametrize("damage", [('"b"', '"b'), ('"b"', '{"b"'), ('"b"', "oops")])
def test_a_damaged_message_in_an_indented_array_costs_only_itself(damage):
    text = json.dumps([call("a"), call("b"), call("c")], indent=2)
    trace = read_trace(text.replace(*damage).encode())
    assert calls_by_lane(trace) == {None: ["a", "c"]}
    assert [problem.line for problem in trace.problems] == [text.split("\n").index("  {", 2) + 1]


def test_an_item_of_an_array_that_is_no_message_costs_only_itself():
    trace = read_trace(json.dumps([call("a"), None, call("b")]).encode())
    assert calls_by_lane(trace) == {None: ["a", "b"]} and len(trace.problems) == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"The slide shows mild injury.\n", "--output-format stream-json --verbose` was missing"),
        (jsonl(DONE), "only the final result"),
        (b'{"type": "module", "name": "app"}', "another program"),
        (b"[]", "another program"),
        (gzip.compress(STREAM, mtime=0), "compressed"),
        ("The slide is fine.\r\n".encode("utf-16"), "was missing"),
        (b"SQLite format 3\0\x10\0", "SQLite database"),
        (random.Random(0).randbytes(500), "not text"),
        (b"# Shop\n\nA small shop.\n", "text of another kind"),
        (b"import os\nprint(os.name)\n", "text of another kind"),
    ],
)
def test_a_file_with_no_messages_is_refused_with_the_likely_cause(data, cause):
    with pytest.raises(BadInput, match=cause):
        read_trace(data)


def test_a_run_that_has_barely_begun_or_failed_at_once_is_not_refused():
    assert read_trace([INIT]).status == read_trace([{"type": "verifier_lab"}]).status == "unfinished"
    assert read_trace([DONE | {"is_error": True}]).status == "failed"
    reader = TraceReader()
    reader.finish()
    assert calls_by_lane(reader.trace) == {None: []}


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(BadInput, match="does not exist"):
        read_trace(tmp_path / "none.jsonl")
    with pytest.raises(BadInput, match="is a folder"):
        read_trace(tmp_path)


def test_a_line_of_5_mb_is_read():
    assert len(read_trace([call("r"), result("r", "x" * 5_000_000)]).lanes[0].tool_calls[0].result) == 5_000_000


def test_a_line_past_the_limit_is_refused_but_an_array_may_be_longer(monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 200_000)
    too_long = [INIT, result("r", "x" * 200_000)]
    with pytest.raises(BadInput, match="Line 2 is longer than the limit of 200 kB"):
        read_trace(too_long)
    with pytest.raises(BadInput, match="longer than the limit"):
        read_trace(json.dumps(too_long).encode())
    assert len(read_trace(json.dumps([call(str(n)) for n in range(3000)]).encode()).lanes[0].tool_calls) == 3000


def test_a_file_or_an_endless_pipe_past_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TRACE_BYTES", 500)
    (tmp_path / "run.jsonl").write_bytes(STREAM)
    for source in (tmp_path / "run.jsonl", itertools.repeat(INIT)):
        with pytest.raises(BadInput, match="larger than the limit of 500 bytes"):
            read_trace(source)


def test_endless_text_that_is_no_trace_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINES_BEFORE_A_MESSAGE", 10)
    with pytest.raises(BadInput, match="no Claude Code messages"):
        read_trace(itertools.repeat("y"))
    with pytest.raises(BadInput, match="no Claude Code messages"):
        read_uploads({"log.txt": (b"y" * 99 + b"\n") * 2000 + STREAM})


@pytest.mark.parametrize("direction", [1, -1])
def test_lanes_nest_up_to_the_limit_and_no_deeper(direction):
    chain = [spawn(str(n + 1), lane=str(n) if n else None) for n in range(limits.MAX_LANE_DEPTH + 1)]
    assert read_trace(chain[:-1][::direction]).lanes[-1].depth == limits.MAX_LANE_DEPTH
    with pytest.raises(BadInput, match="nest deeper than the limit"):
        read_trace(chain[::direction])
