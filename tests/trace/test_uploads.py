"""Uploads: what is kept, and what is refused."""

import io
import zipfile

import pytest

from tests.trace.lines import RUN, call, jsonl, result, spawn
from verifier_lab.classroom.uploads import UploadedTraces
from verifier_lab.errors import BadInput
from verifier_lab.trace import read_uploads


def saved(*lines, **fields):
    """As lines of a saved transcript."""
    kept = ({key: value for key, value in line.items() if key != "parent_tool_use_id"} for line in lines)
    return jsonl(*(line | {"isSidechain": False, "parentUuid": None, **fields} for line in kept))


TRANSCRIPT = {"s.jsonl": saved(spawn("A"), result("A", toolUseResult={"agentId": "a1", "totalToolUseCount": 1}))}
SUBAGENT = {"agent-a1.jsonl": saved(call("c"), result("c"), isSidechain=True, agentId="a1")}


@pytest.fixture
def store(tmp_path):
    return UploadedTraces(tmp_path, 10**6)


@pytest.mark.parametrize(("first", "second"), [(TRANSCRIPT, SUBAGENT), (SUBAGENT, TRANSCRIPT)])
def test_a_session_can_come_in_two_goes(store, first, second):
    name = store.keep(first)
    store.add(name, second)
    assert store.keep(first) == name
    assert [call.id for call in store.read(name).lanes[1].tool_calls] == ["c"]
    [upload] = store.listed().values()
    assert (upload.title, upload.size) == ("s.jsonl", sum(map(len, (first | second).values())))


def test_subagent_files_find_the_upload_that_names_them(store):
    name = store.keep(TRANSCRIPT)
    store.keep({"later.jsonl": jsonl(*RUN)})
    assert [store.owner_of([file]) for file in ("agent-a1.jsonl", "agent-b2.jsonl", "a1.jsonl")] == [name, None, None]


def test_a_refused_addition_leaves_the_upload_as_it_was(store):
    name = store.keep(TRANSCRIPT)
    with pytest.raises(BadInput, match="could be the run"):
        store.add(name, {"other.jsonl": jsonl(*RUN)})
    assert store.read(name).lanes[1].missing_calls == 1


def test_a_cut_off_zip_and_a_readme_are_called_what_they_are():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("run.jsonl", jsonl(*RUN))
    with pytest.raises(BadInput, match="cut off"):
        read_uploads({"run.zip": data.getvalue()[:200]})
    with pytest.raises(BadInput, match="text of another kind"):
        read_uploads({"README": b"This is a shop.\nIt sells hats.\n"})
