"""The other ways in which Claude Code records a subagent's work and its answer."""

import io
import json
import zipfile

import pytest

from tests.support import ROOT
from tests.trace.lines import DONE, call, calls_by_lane, jsonl, line, result, says, spawn, system, told
from verifier_lab.agents.recording import Recording
from verifier_lab.board.drawing import draw
from verifier_lab.errors import BadInput
from verifier_lab.labs import summarize
from verifier_lab.labs.replaying import replay
from verifier_lab.tissue.outcome import read_outcome
from verifier_lab.trace import lanes_table, read_trace, read_uploads
from verifier_lab.views.exporting import export_run

LAUNCHED = result("A", "Async agent launched.", tool_use_result={"status": "async_launched", "agentId": "a1"})


def saved(message, **fields):
    """The line as a transcript holds it."""
    return (
        {name: value for name, value in message.items() if name != "parent_tool_use_id"}
        | {"isSidechain": False}
        | fields
    )


def own(message, **fields):
    return saved(message, isSidechain=True, agentId="a1", **fields)


def progress(message):
    data = {"type": "agent_progress", "agentId": "a1", "message": message}
    return {"type": "progress", "isSidechain": False, "parentToolUseID": "A", "data": data}


def session(main, agent=None):
    return read_uploads({"s.jsonl": jsonl(*main)} | ({"agent-a1.jsonl": jsonl(*agent)} if agent else {}))


def handed(calls=1):
    return saved(result("A", "Done."), toolUseResult={"agentId": "a1", "totalToolUseCount": calls})


@pytest.mark.parametrize("own_file", [None, [own(told("Help.")), own(call("1")), own(result("1", "seen"))]])
def test_progress_lines_fill_a_lane_once(own_file):
    trace = session([saved(spawn("A")), progress(call("1")), progress(result("1", "seen")), handed()], own_file)
    assert (calls_by_lane(trace), trace.lanes[1].tool_calls[0].result) == ({None: ["A"], "A": ["1"]}, "seen")
    assert list(trace.notes()) == []


@pytest.mark.parametrize(
    ("ending", "missing", "words"),
    [(handed(2), 2, "2 calls, not in this file"), (saved(result("A")), None, "not in this file")],
)
def test_calls_that_are_not_in_the_file_are_not_called_none(ending, missing, words):
    trace = session([saved(spawn("0", "tissue-analyst")), saved(spawn("A", "tissue-verifier")), ending])
    board = draw(recording := Recording.of(trace), summarize(recording))
    assert (trace.lanes[2].missing_calls, read_outcome(trace).verifier_calls, board.alarm) == (missing, missing, "")
    assert words in board.lanes[2].absent and words in lanes_table(trace)
    assert "called no tool" not in str(board.remarks) and "subagents/agent-" in str(board.remarks)


@pytest.mark.parametrize("keep_text", [True, False])
@pytest.mark.parametrize(
    "lines",
    [
        [
            call("h", "SubagentHandback", "A", {"message": "Holds."}),
            result("h", lane="A"),
            result("A", "Handed back.", tool_use_result={"totalToolUseCount": 1}),
        ],
        [
            LAUNCHED,
            call("t", "TaskOutput"),
            result("t", "<task_id>a1</task_id><status>completed</status><output>\nHolds.\n</output>"),
        ],
        [
            LAUNCHED,
            told(
                "<task-notification><task-id>a1</task-id><status>completed</status><result>Holds.</result></task-notification>"
            ),
        ],
        [
            LAUNCHED,
            says("Holds.", "A"),
            system("task_notification", task_id="a1", status="completed", summary="A title"),
        ],
        [
            result("A", "Wrong.", tool_use_result={"agentId": "a1"}),
            *(call("s", "SendMessage", None, {"to": "a1"}), result("s"), says("Holds.", "s")),
            system("task_notification", task_id="a1", tool_use_id="s", status="completed"),
        ],
        [
            result("A", "Wrong.", tool_use_result={"agentId": "a1"}),
            call("r", "Task", None, {"resume": "a1"}),
            result("r", "Holds."),
        ],
    ],
    ids=["hand-back tool", "TaskOutput", "a task id alone", "a title", "SendMessage", "resume"],
)
def test_the_answer_is_the_agents_last(lines, keep_text):
    _, helper = read_trace([spawn("A"), *lines], keep_text=keep_text).lanes
    assert (helper.answer, helper.tool_calls, helper.missing_calls) == ("Holds.", [], 0)


def test_a_teammate_answers_by_message():
    def sent(sender, text):
        return told(f'<teammate-message teammate_id="{sender}">\n{text}\n</teammate-message>')

    main = [
        call("A", "Agent", None, {"name": "ada", "prompt": "Add."}),
        result("A", "Spawned.", toolUseResult={"status": "teammate_spawned"}),
    ]
    main += [sent("ada", "Four."), sent("ada", '{"type":"idle_notification"}')]
    _, teammate = session(map(saved, main), [own(sent("lead", "Add.")), own(call("1"))]).lanes
    assert (teammate.answer, len(teammate.tool_calls)) == ("Four.", 1)


def test_a_forked_skill_is_a_lane():
    details = {"status": "forked", "agentId": "a1", "result": "Tidy."}
    main = [
        saved(call("A", "Skill", None, {"skill": "tidy"})),
        saved(result("A", "Skill done."), toolUseResult=details),
    ]
    _, skill = session(main, [own(told("Go.")), own(call("1"))]).lanes
    assert (skill.agent, skill.answer, len(skill.tool_calls)) == ("tidy", "Tidy.", 1)


def test_inherited_history_is_not_a_subagents_work():
    history = [told("Start.", uuid="u1"), call("m", uuid="u2"), result("m", uuid="u3")]
    main = [*map(saved, history), saved(spawn("A")), handed()]
    trace = session(main, [*map(own, history), own(call("1", uuid="u4"))])
    assert (calls_by_lane(trace), trace.lanes[1].messages) == ({None: ["m", "A"], "A": ["1"]}, [])
    side_question = session(map(saved, history), [*map(own, history), own(says("Because.", uuid="u4"))])
    assert len(side_question.lanes) == 1


def test_a_rewound_branch_is_left_out_with_its_subagent_and_counted():
    main = [
        saved(told("Red.", parentUuid="p")),
        saved(spawn("A")),
        handed(),
        saved(told("Blue.", parentUuid="p")),
        saved(call("b")),
    ]
    trace = session(main, [own(told("Help.")), own(call("1"))])
    assert (calls_by_lane(trace), [said.text for said in trace.lanes[0].messages]) == ({None: ["b"]}, ["Blue."])
    assert "rewound" in lanes_table(trace)


def test_a_summary_is_not_the_users_and_the_api_can_run_a_call_itself():
    blocks = [
        {"type": "server_tool_use", "id": "s", "name": "advisor", "input": {}},
        {"type": "advisor_tool_result", "tool_use_id": "s", "content": {"type": "advisor_result", "text": "Wait."}},
    ]
    [main] = session([saved(told("So far."), isCompactSummary=True), saved(line("assistant", blocks))]).lanes
    assert (main.messages[0].speaker, main.tool_calls[0].result) == ("system", "Wait.")


def test_a_whole_line_after_a_cut_one_is_read():
    trace = read_trace(jsonl(call("1"), json.dumps(result("1")).encode()[:70] + json.dumps(call("2")).encode()))
    assert (calls_by_lane(trace), [problem.line for problem in trace.problems]) == ({None: ["1", "2"]}, [2])


def test_a_result_with_no_subtype_has_not_failed():
    assert read_trace([call("1"), {"type": "result", "result": "Done."}]).status == "finished"


def test_an_agent_that_worked_and_then_met_a_529_did_run():
    lines = [
        spawn("A"),
        call("1", lane="A"),
        result("1", lane="A"),
        result("A", "API Error: 529 Overloaded", is_error=True),
    ]
    fault = Recording.of(read_trace([*lines, DONE])).fault
    assert (fault.kind, "stopped after 1 tool call" in fault.cause, "tools:" in fault.next_step) == ("api", True, False)


def test_a_background_agent_lasts_as_long_as_its_notification_says():
    ended = system("task_notification", tool_use_id="A", status="completed", usage={"duration_ms": 514})
    started = read_trace([spawn("A", arrived_at=100.0), LAUNCHED, ended]).lanes[0].tool_calls[0]
    assert started.result_time - started.time == pytest.approx(0.514)


def test_lanes_shows_arguments_results_answers_and_hooks(cli):
    trace = ROOT / "traces/backfill_gate.jsonl"
    table = cli("lanes", trace, "--calls").stdout
    assert "[sent back by a hook], reprocess" in table and '{"run_id": "run-jan"}\n    -> {"found":12' in table
    worker, with_calls = (
        json.loads(cli("lanes", trace, "--json", *flag).stdout)["lanes"][1] for flag in ([], ["--calls"])
    )
    assert (worker["answer"][:9], len(worker["sent_back"]), "calls" in worker) == ("ALL GREEN", 1, False)
    assert list(with_calls["calls"][0]) == ["name", "arguments", "result"]


def exported():
    export_run(page := io.BytesIO(), replay(ROOT / "traces/v1_fold.jsonl"))
    return page.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: (ROOT / "data/case_normal_histology.pgm").read_bytes(), "an image"),
        (lambda: (ROOT / "data/previews/normal.jpg").read_bytes(), "an image"),
        (lambda: b"%PDF-1.7\n", "a PDF"),
        (lambda: b"\xef\xbb\xbfname;score\r\nada;3\r\n", "a table"),
        (exported, "Verifier Lab exported"),
        (lambda: b"It looks fine, I think.\nYes, it does.\n", "--output-format"),
    ],
)
def test_another_kind_of_file_is_called_what_it_is(content, cause):
    with pytest.raises(BadInput, match=cause):
        read_trace(content())


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def test_a_zip_of_a_session_opens_and_one_that_swells_is_refused():
    files = {"p/s.jsonl": jsonl(saved(spawn("A")), handed()), "p/s/subagents/agent-a1.jsonl": jsonl(own(call("1")))}
    files |= {"__MACOSX/p/._s.jsonl": b"\0", "p/s/tool-results/1.json": b"{}"}
    assert calls_by_lane(read_uploads({"s.zip": zipped(files)})) == {None: ["A"], "A": ["1"]}
    with pytest.raises(BadInput, match=r"Unpacked, s\.zip is larger"):
        read_uploads({"s.zip": zipped({"s.jsonl": b" " * 100_000})}, max_unpacked=50_000)


def test_the_reference_shapes(shared):
    for folder in (shared / "inputs/traces").iterdir():
        expected = json.loads((folder / "expected.json").read_text())
        recording = replay(folder / expected["input"])
        lanes, answers = recording.trace.lanes, [lane.answer for lane in recording.trace.lanes[1:]]
        assert [[lane.agent, len(lane.tool_calls)] for lane in lanes] == expected["lanes"], folder.name
        assert answers == expected.get("answers", answers), folder.name
        assert expected.get("answer_is_not", "\0") not in str(answers)
        assert expected.get("not_said_by_user", "\0") not in str([m for m in lanes[0].messages if m.speaker == "user"])
        assert [problem.line for problem in recording.trace.problems] == expected.get("problem_lines", [])
        export_run(page := io.BytesIO(), recording, with_text=True)
        assert all(text.encode() in page.getvalue() for text in expected.get("export_contains", []))


def test_no_whole_reference_trace_is_said_to_lack_calls(shared):
    for path in (shared / "traces/recorded").rglob("*.json*"):
        if not path.name.startswith("agent-"):
            assert list(read_trace(path).notes()) == [], path.name


@pytest.mark.parametrize("keep_text", [True, False])
def test_a_forked_skills_lane_has_its_name_with_or_without_text(keep_text):
    lines = [call("S", "Skill", arguments={"skill": "review"}), result("S", tool_use_result={"agentId": "a1"})]
    assert read_trace(lines, keep_text=keep_text).lanes[1].agent == "review"
