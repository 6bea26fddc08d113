"""Reads a run as it arrives. Each line is read once, and an unreadable line costs only itself."""

from collections.abc import Collection, Iterable

import msgspec

from verifier_lab.common.files import size_in_words
from verifier_lab.errors import BadInput
from verifier_lab.trace import limits
from verifier_lab.trace.decoding import REFUSED, Unreadable, decode, mend, value_of, whole_tail
from verifier_lab.trace.hand_back import notification_in
from verifier_lab.trace.lane_builder import LaneBuilder
from verifier_lab.trace.model import SCRIPTED_MODEL, ApiRetry, Problem, Trace
from verifier_lab.trace.records import Attachment, Body, Notice, Progress, Record, Result
from verifier_lab.trace.splitting import NumberedLine, Splitter
from verifier_lab.trace.transcripts import History, Sidechains

CHUNK_BYTES = 1 << 17  # small enough to stay in the processor's cache while its lines are decoded

_decode_record = msgspec.json.Decoder(Record).decode


class TraceReader:
    """`feed` it bytes in any chunks and look at `trace` at any time. It raises only `BadInput`, past a limit."""

    def __init__(self, *, keep_text: bool = True, own_files: Collection[str] = ()) -> None:
        """`own_files` names the subagents whose own files will be fed, so that copies of their lines are skipped."""
        self.builder = LaneBuilder(keep_text)
        self.saw_a_message = False
        self._own_files = own_files
        self._history = History()
        self._trace = Trace([])
        self._sidechains = Sidechains(self.builder)
        self._splitter = Splitter()
        self._size = 0
        self._turns_s = 0.0
        self._subagent_file: str | None = None
        self._agent_id: str | None = None

    @property
    def is_transcript(self) -> bool:
        return self.builder.is_transcript

    @property
    def trace(self) -> Trace:
        trace = self._trace
        tree = self.builder.tree
        trace.lanes = list(tree.by_id.values())
        if tree.undone:  # the file of a subagent that was undone is still there
            trace.lanes = [
                lane for lane in trace.lanes if not any(tree.is_inside(lane, id) for id in tree.undone if id)
            ]
        if trace.scripted:
            trace.cost_usd = None
        if self.is_transcript and trace.status == "unfinished":
            trace.status = "unknown"
        return trace

    def feed(self, chunk: bytes) -> None:
        self._size += len(chunk)
        if self._size > limits.MAX_TRACE_BYTES:
            raise BadInput(f"The trace is larger than the limit of {size_in_words(limits.MAX_TRACE_BYTES)}.")
        for start in range(0, len(chunk), CHUNK_BYTES):
            self._read(self._splitter.feed(chunk[start : start + CHUNK_BYTES]))

    def finish(self) -> None:
        """Read a last line that has no newline."""
        self._read(self._splitter.feed(b"", final=True))

    def begin_subagent_file(self, name: str, agent_id: str) -> None:
        """What is fed from now on is this subagent's own file."""
        self._splitter = Splitter()
        self._subagent_file = name
        self._agent_id = agent_id
        self._history.begin_file()

    def report(self, line: int, reason: str) -> None:
        trace = self._trace
        if len(trace.problems) < limits.MAX_PROBLEMS:
            trace.problems.append(Problem(line, f"{self._subagent_file}: {reason}" if self._subagent_file else reason))
        else:
            trace.unlisted_problems += 1

    def _read(self, pieces: Iterable[NumberedLine]) -> None:
        for line, text in pieces:
            try:
                record = _decode_record(text)
            except REFUSED:
                self._read_damaged(text, line)
                continue
            if record.isSidechain is None and record.type in ("assistant", "user") and not self._agent_id:
                self._add_message(record, record.parent_tool_use_id, line)  # nearly every line: spare it the rest
            else:
                self._add(record, text, line)

    def _read_damaged(self, text: bytes, line: int) -> None:
        found = 0
        try:
            for mended in mend(text):
                self._add(decode(mended, Record), mended, line)
                found += 1
        except Unreadable as reason:
            self.report(line, str(reason))
            if tail := whole_tail(text):
                self._add(decode(tail, Record), tail, line)
        else:
            if found > 1:
                self.report(line, f"{found} messages with no newline between them; each was read")

    def _add(self, record: Record, text: bytes, line: int) -> None:
        lane_id = record.parent_tool_use_id
        if record.isSidechain is not None or self._agent_id:
            if self._history.is_repeat(record, self._agent_id):
                return
            lane_id = self._lane_in_transcript(record) or lane_id
            if not self._is_own_work(record, lane_id, line):
                return
        match record.type:
            case "assistant" | "user":
                self._add_message(record, lane_id, line)
            case "progress":
                self._add_progress(record, line)
            case "system":
                self._add_notice(decode(text, Notice), record, line)
            case "result":
                self._add_result(decode(text, Result))
            case "attachment":
                if notice := notification_in(decode(record.attachment, Attachment).prompt):
                    self.builder.end_task(notice, line, record.time())
            case "cost-state":
                totals = decode(text, Result)
                self._trace.cost_usd = totals.totalCostUSD
                self._trace.duration_s = totals.totalDuration and totals.totalDuration / 1000
            case "verifier_lab":
                self._trace.annotations.append(value_of(text))
                self.saw_a_message = True
            case "":
                self.report(line, 'a JSON object with no "type"')

    def _is_own_work(self, record: Record, lane_id: str | None, line: int) -> bool:
        if self._history.is_inherited(record, self._agent_id):
            if lane := self.builder.tree.by_id.get(lane_id or ""):
                lane.in_file = True
                if not lane.tool_calls:  # its earlier messages were copied from the parent too, so drop them
                    lane.messages = []
            return False
        if lane_id is None and _is_prompt(record) and (since := self._history.rewinds_to(record, line)):
            self._trace.rewound_calls += self.builder.tree.undo_from(since)
        return True

    def _add_progress(self, record: Record, line: int) -> None:
        progress = decode(record.data, Progress)
        lane_id = record.parentToolUseID
        if progress.type not in ("agent_progress", "skill_progress") or not lane_id:
            return
        if progress.agentId:
            self.builder.subagents.lane_ids.setdefault(progress.agentId, self.builder.lane(lane_id).id or lane_id)
        inner = decode(progress.message, Record)
        if progress.agentId not in self._own_files and inner.type in ("assistant", "user"):
            inner.timestamp = inner.timestamp or record.timestamp
            self._add_message(inner, lane_id, line)

    def _note_folder(self, folder: str | None) -> None:
        if folder:
            self._trace.folders.add(folder)
            self._trace.first_folder = self._trace.first_folder or folder

    def _lane_in_transcript(self, record: Record) -> str | None:
        self.builder.is_transcript = True
        self._note_folder(record.cwd)
        self._trace.version = record.version or self._trace.version
        record.agentId = self._agent_id or record.agentId
        if (record.isSidechain or self._agent_id) and (record.message or record.parentUuid):
            return self._sidechains.lane_id(record)
        return None

    def _add_message(self, record: Record, lane_id: str | None, line: int) -> None:
        body = record.message
        if not isinstance(body, Body):
            if body is None:
                self.report(line, f'a line of type "{record.type}" with no message')
                return
            body = Body(content=body)
        self.saw_a_message = True
        lane = self.builder.lane(lane_id)
        lane.in_file = True
        if lane.agent is None:
            lane.agent = record.subagent_type
        if record.type == "assistant":
            trace = self._trace
            if record.error:
                trace.api_error = record.error
            elif body.model != "<synthetic>":  # Claude Code's own words, put in the model's mouth
                trace.last_retry = None
                # The main agent's model names the run, unless a script played that agent and a model another.
                names_the_run = lane.id is None and body.model != SCRIPTED_MODEL
                if body.model and (names_the_run or trace.model in (None, SCRIPTED_MODEL)):
                    trace.model = body.model
        self.builder.add(record, body, lane, line)

    def _add_notice(self, notice: Notice, record: Record, line: int) -> None:
        trace = self._trace
        self.saw_a_message = self.saw_a_message or bool(notice.subtype)
        match notice.subtype:
            case "init":
                self._note_folder(record.cwd)
                trace.version = notice.claude_code_version or trace.version
                trace.servers = {server.name: server.status for server in notice.mcp_servers}
                trace.skills = notice.skills
            case "api_retry":
                trace.last_retry = ApiRetry(notice.attempt, notice.max_retries, notice.error or "", notice.error_status)
            case "permission_denied":
                self.builder.deny(notice.tool_use_id)
            case "task_started":
                self.builder.name_agent(notice)
            case "task_notification":
                self.builder.end_task(notice, line, record.time())

    def _add_result(self, result: Result) -> None:
        trace = self._trace
        trace.status = "failed" if result.is_error or result.subtype not in ("success", None) else "finished"
        trace.result_subtype = result.subtype
        trace.result_text = result.result or "\n".join(result.errors)
        if result.total_cost_usd is not None:
            trace.cost_usd = result.total_cost_usd
        if result.duration_ms is not None:
            self._add_duration(result.duration_ms / 1000)
        for denial in result.permission_denials:
            self.builder.deny(denial.tool_use_id)

    def _add_duration(self, turn_s: float) -> None:
        """A result times only its own turn, and background agents go on working between turns."""
        trace, first, last = self._trace, self.builder.first_time, self.builder.last_time
        if trace.duration_s is None:
            trace.duration_s = self._turns_s = turn_s
        else:
            self._turns_s += turn_s
            trace.duration_s = max(self._turns_s, last - first if first and last else 0)


def _is_prompt(record: Record) -> bool:
    """Whether the user typed it. Claude Code's own notices are made of tags."""
    if record.type != "user" or record.isMeta or record.isCompactSummary or not isinstance(record.message, Body):
        return False
    content = record.message.content
    if isinstance(content, str):
        return not content.startswith("<")
    return all(block.type != "tool_result" and not bytes(block.text).startswith(b'"<') for block in content)
