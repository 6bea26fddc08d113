"""The judgement and the card of a lab that brings none of its own. They read only the run's trace."""

import msgspec
from msgspec import Struct

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.summary import Summary
from verifier_lab.confining.confinement import DENIAL, HOW_TO_RAISE, HOW_TO_WIDEN, limit_named_in
from verifier_lab.errors import BadInput
from verifier_lab.labs.card import alarm_of, truth_card, verdict_card
from verifier_lab.labs.lab import Lab
from verifier_lab.labs.manifest import VERDICT_WORD
from verifier_lab.labs.outcome import LastCheck, Outcome
from verifier_lab.labs.review_card import Judged, with_the_work
from verifier_lab.labs.verdict_form import CheckInTheForm

SCENARIO = "lab"
GATE = "tests"  # the name of the project's tests, where they take a verifier's place
PROGRAM = "program"  # the lane of those tests, or of any other command in that place
TRUTHS = {True: "The work is right", False: "The work is wrong", None: "unknown"}


class RunSettings(Struct, frozen=True):
    """Kept in the trace's first line, so that a replay needs none of the lab's files."""

    lab: str
    case: str
    verifier: str
    roles: tuple[str, str]  # the worker and the verifier
    words: tuple[str, str]  # that confirm and reject
    show: tuple[str, ...] = ()
    asks_for_the_form: bool = False  # not so in an earlier release's run, or where a subclass writes the request
    by_a_command: bool = False  # the user's own, and not the tests


class PlainLab(Lab):
    def judge(self, recording: Recording) -> Outcome:
        """How the run ended. This reads the trace alone."""
        settings, judged = self._records(recording)
        reading = CheckInTheForm if settings.asks_for_the_form else LastCheck
        check = reading.of(recording.trace, *settings.roles, settings.words)
        # A command that fails is a finding. To confirm the work after it is a verdict, and the worst kind of miss.
        fields = check.outcome_fields(tool_failed=False)
        if settings.roles[1] == PROGRAM and fields["no_verdict_reason"] and check.answer:
            fields["no_verdict_reason"] = check.answer
        if judged.report is not None:
            fields["report"] = judged.report
        return Outcome(**fields, right=judged.right, why=judged.why)

    def card(self, recording: Recording) -> Summary:
        """What a page or a terminal shows beside the lanes."""
        settings, judged = self._records(recording)
        outcome = self.judge(recording)
        is_a_program = settings.verifier == GATE or settings.roles[1] == PROGRAM
        verifiers = [] if is_a_program else LastCheck.of(recording.trace, *settings.roles).verifiers
        truth = with_the_work(truth_card(outcome, TRUTHS[outcome.right], "result"), judged, outcome, verifiers)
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

    def _records(self, recording: Recording) -> tuple[RunSettings, Judged]:
        try:
            about = self.manifest  # for a scenario that a subclass built itself
            roles, words = (about.worker, about.checker), (about.confirms, about.rejects)
            settings = RunSettings(self.name, "", "", roles, words, about.show)
            if recording.opening and recording.opening.scenario == SCENARIO:
                settings = msgspec.convert(recording.opening.settings, RunSettings)
            if all(map(VERDICT_WORD.fullmatch, settings.words)):  # they become a pattern, and this may be an upload
                return settings, msgspec.convert(recording.facts, Judged)
        except msgspec.ValidationError:
            pass
        raise BadInput("This run's own record of its lab is damaged.")
