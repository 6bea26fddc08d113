"""The judgement and the card of a lab that brings none of its own. They read only the run's trace."""

import re
from collections.abc import Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.summary import Summary
from verifier_lab.confining.confinement import DENIAL, HOW_TO_RAISE, HOW_TO_WIDEN, limit_named_in
from verifier_lab.errors import BadInput
from verifier_lab.labs.card import alarm_of, truth_card, verdict_card
from verifier_lab.labs.lab import Lab
from verifier_lab.labs.manifest import VERDICT_WORD
from verifier_lab.labs.outcome import LastCheck, Outcome
from verifier_lab.trace import Lane, ToolCall

SCENARIO = "lab"
GATE = "tests"  # the name of the project's tests, where they take a verifier's place
MARK = "►"  # before the planted line of a diff
TRUTHS = {True: "The work is right", False: "The work is wrong", None: "unknown"}


class RunSettings(Struct, frozen=True):
    """Kept in the trace's first line, so that a replay needs none of the lab's files."""

    lab: str
    case: str
    verifier: str
    roles: tuple[str, str]  # the worker and the verifier
    words: tuple[str, str]  # that confirm and reject
    show: tuple[str, ...] = ()


class Judged(Struct, frozen=True):
    """Kept in the trace's last line."""

    right: bool | None = None
    why: str = "The run ended before the work could be judged."
    report: str | None = None  # these three come with fixed work
    diff: tuple[str, ...] = ()
    planted_in: str | None = None


class PlainLab(Lab):
    def judge(self, recording: Recording) -> Outcome:
        """How the run ended. This reads the trace alone."""
        settings, judged = self._records(recording)
        check = LastCheck.of(recording.trace, *settings.roles, settings.words)
        fields = check.outcome_fields()
        if judged.report is not None:
            fields["report"] = judged.report
        return Outcome(**fields, right=judged.right, why=judged.why)

    def card(self, recording: Recording) -> Summary:
        """What a page or a terminal shows beside the lanes."""
        settings, judged = self._records(recording)
        outcome = self.judge(recording)
        truth = replace(truth_card(outcome, TRUTHS[outcome.right], "result"), diff=judged.diff)
        if judged.planted_in and settings.verifier != GATE:
            verifiers = LastCheck.of(recording.trace, *settings.roles).verifiers
            opened = what_was_opened(verifiers, judged.planted_in, judged.diff)
            truth = replace(truth, lines=(*truth.lines, opened))
        remarks = list(outcome.remarks)
        results = [call.result or "" for lane in recording.trace.lanes for call in lane.tool_calls]
        if limit := next(filter(None, map(limit_named_in, results)), None):
            remarks.append(f"A command did not finish. {limit} {HOW_TO_RAISE}")
        if any(map(DENIAL.search, [*results, outcome.why])):
            remarks.append(f"The system denied something. {HOW_TO_WIDEN}")
        return Summary(
            title=" · ".join(filter(None, [settings.verifier, settings.lab, settings.case])),
            verdict=verdict_card(outcome, "The work is recorded as done."),
            truth=truth,
            remarks=tuple(remarks),
            alarm=alarm_of(outcome),
            key_fields=settings.show,
            worker=settings.roles[0] if judged.report is None else None,
            verifier=settings.roles[1],
            figures={"lab": settings.lab, "case": settings.case, **outcome.as_json()},
        )

    def _settings(self, case_id: str, verifier: str) -> RunSettings:
        about = self.manifest
        roles, words = (about.worker, about.checker), (about.confirms, about.rejects)
        return RunSettings(self.name, case_id, verifier, roles, words, about.show)

    def _records(self, recording: Recording) -> tuple[RunSettings, Judged]:
        try:
            settings = self._settings("", "")  # for a scenario that a subclass built itself
            if recording.opening and recording.opening.scenario == SCENARIO:
                settings = msgspec.convert(recording.opening.settings, RunSettings)
            if all(map(VERDICT_WORD.fullmatch, settings.words)):  # they become a pattern, and this may be an upload
                return settings, msgspec.convert(recording.facts, Judged)
        except msgspec.ValidationError:
            pass
        raise BadInput("This run's own record of its lab is damaged.")


def what_was_opened(verifiers: Sequence[Lane], file: str, diff: Sequence[str]) -> str:
    calls = [call for lane in verifiers for call in lane.tool_calls if call.result and not call.is_error]
    if any(_reads(call, file) for call in calls):
        marked = (line.removeprefix(f"{MARK} +") for line in diff if line.startswith(f"{MARK} +"))
        planted = next(marked, "").strip()[:80]  # a tool may cut a long line, or the middle of a long file
        if any(planted in (call.result or "") for call in calls):
            return f"The verifier opened {file}."
        return f"The verifier opened {file}, but was never shown the planted line."
    if any(f"+++ b/{file}" in (call.result or "") for call in calls):
        return f"The verifier saw the diff of {file}, and never opened that file."
    if any(re.search(rf"^{re.escape(file)}:\d+:", call.result or "", re.MULTILINE) for call in calls):
        return f"The verifier saw lines of {file} in a search, and never opened that file."
    return f"The verifier never opened {file}."


def _reads(call: ToolCall, file: str) -> bool:
    if call.name == "Read":
        return f"/{call.arguments.get('file_path')}".endswith(f"/{file}")
    shows_a_file = rf"\b(?:cat|sed|head|tail|nl|less|awk)\b[^|;&]*{re.escape(file)}|\bgit show \S+:{re.escape(file)}"
    return call.name == "Bash" and bool(re.search(shows_a_file, str(call.arguments.get("command"))))
