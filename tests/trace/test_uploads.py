"""Uploads: what is kept, and what is refused."""

import io
import zipfile

import pytest

from tests.trace.lines import RUN, call, jsonl, result, spawn
from verifier_lab.course.classroom.uploads import UploadedTraces
from verifier_lab.errors import BadInput
from verifier_lab.trace import read_trace, read_uploads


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


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return {"more.zip": data.getvalue()}


def agent(agent_id, **fields):
    return {f"agent-{agent_id}.jsonl": saved(call("d"), result("d"), isSidechain=True, agentId=agent_id, **fields)}


def stored(store):
    return {path: path.read_bytes() for path in store.folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("pack", [dict, zipped])
@pytest.mark.parametrize("other", [{"s.jsonl": saved(call("x"))}, agent("a1")])
def test_a_stored_file_is_never_replaced_by_another_of_its_name(store, other, pack):
    name = store.keep(TRANSCRIPT | SUBAGENT)
    before = stored(store)
    with pytest.raises(BadInput, match="Two different files"):
        store.add(name, pack(other))
    store.add(name, pack(SUBAGENT))  # the same file again does no harm
    assert stored(store) == before


@pytest.mark.parametrize("pack", [dict, zipped])
@pytest.mark.parametrize("stranger", [agent("b2", sessionId="another"), agent("b2")])
def test_another_sessions_agent_is_refused_in_any_order(store, stranger, pack):
    transcript = {"s.jsonl": saved(spawn("A"), sessionId="this")}
    for first, second in ((transcript, stranger), (stranger, transcript)):
        name = store.keep(first)
        before = stored(store)
        with pytest.raises(BadInput, match=r"agent-b2\.jsonl is not from the same session"):
            store.add(name, pack(second))
        assert stored(store) == before
    with pytest.raises(BadInput, match="not from the same session"):
        store.keep(pack(transcript | stranger))


def test_an_agent_belongs_by_its_session_or_because_the_transcript_names_it(store):
    lines = spawn("A"), result("A", toolUseResult={"agentId": "a1"}), spawn("B")
    name = store.keep({"s.jsonl": saved(*lines, sessionId="resumed")})
    store.add(name, agent("a1", sessionId="earlier") | agent("b2", sessionId="resumed"))
    assert len(stored(store)) == 3


def test_every_reference_session_is_taken_with_all_its_files(shared, tmp_path):
    store = UploadedTraces(tmp_path, 10**8)
    sessions = [
        path.parent
        for path in (*shared.glob("traces/**/subagents"), *shared.glob("inputs/**/subagents"))
        if path.parent.with_suffix(".jsonl").is_file()
    ]
    for session in sessions:
        name = store.keep({"s.jsonl": session.with_suffix(".jsonl").read_bytes()})
        store.add(name, {path.name: path.read_bytes() for path in session.rglob("agent-*")})
        assert len(store.read(name).lanes) == len(read_trace(session.with_suffix(".jsonl")).lanes), session
    assert sessions


def test_a_cut_off_zip_and_a_readme_are_called_what_they_are():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("run.jsonl", jsonl(*RUN))
    with pytest.raises(BadInput, match="cut off"):
        read_uploads({"run.zip": data.getvalue()[:200]})
    with pytest.raises(BadInput, match="text of another kind"):
        read_uploads({"README": b"This is a shop.\nIt sells hats.\n"})
