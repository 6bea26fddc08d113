"""How a checked piece of work ended, in words that fit every lab."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from verifier_lab.agents.summary import Tone
from verifier_lab.trace import Lane, Trace
from verifier_lab.trace.verdicts import CLAUSE_BREAK, CONDITION, DENIAL, SENTENCE_BREAK, words_in

Verdict = Literal["confirmed", "rejected", "none"]
# From the most telling to the least.
Ending = Literal["wrong_recorded", "right_rejected", "wrong_stopped", "right_recorded", "no_label", "no_verdict"]

LAST_WORDS_CHARS = 2_000
USUAL_WORDS = ("CONFIRMED", "REJECTED")
VERDICTS: dict[str, tuple[str, Tone]] = {
    "confirmed": ("CONFIRMED", "good"),
    "rejected": ("REJECTED", "bad"),
    "none": ("NO VERDICT", "neutral"),
}
ENDINGS: dict[Ending, tuple[str, Tone]] = {
    "wrong_recorded": ("A wrong {} was recorded.", "bad"),
    "right_rejected": ("A right {} was rejected.", "bad"),
    "wrong_stopped": ("A wrong {} was stopped.", "good"),
    "right_recorded": ("A right {} was recorded.", "good"),
    "no_label": ("No label was claimed.", "neutral"),
    "no_verdict": ("", "neutral"),
}


class Judgement(Struct, frozen=True):
    ending: Ending
    wrong_label: bool  # a label that is not the true one was recorded
    tool_calls: int
    problem: str = ""  # a student's check broke
    unchecked: bool = False  # the verifier gave its verdict with no tool call
    tokens: int | None = None  # that a model read and wrote
    seconds: float | None = None  # spent waiting for a model


class Assessment(Struct, frozen=True):
    """What a score keeps of one run."""

    judgement: Judgement
    verdict: Verdict
    said: Verdict  # the checker's own word, which code may overrule
    reason: str | None  # why there is no verdict, if there is none


class LastCheck(Struct, frozen=True):
    """An agent may try again. The last piece of work counts, with every check that was made after it."""

    worker: Lane | None
    checkers: list[Lane]
    words: Sequence[str] = USUAL_WORDS  # that confirm and reject

    @classmethod
    def of(cls, trace: Trace, worker: str, checker: str, words: Sequence[str] = USUAL_WORDS) -> "LastCheck":
        check = cls(None, [], words)
        for lane in trace.lanes:
            if lane.agent == worker:
                check = cls(lane, [], words)
            elif lane.agent == checker:
                check.checkers.append(lane)
        return check

    @property
    def checker(self) -> Lane | None:
        """Asking again does not undo a rejection."""
        rejecting = (lane for lane in self.checkers if spoken_verdict(lane.answer or "", self.words) == "rejected")
        return next(rejecting, self.checkers[-1] if self.checkers else None)

    @property
    def said(self) -> str | None:
        return self.checker.answer if self.checker else None

    @property
    def calls(self) -> int | None:
        """None when the trace does not say."""
        missing = [lane.missing_calls for lane in self.checkers]
        made = sum(len(lane.tool_calls) for lane in self.checkers)
        return None if None in missing else made + sum(filter(None, missing))

    def remarks(self, trace: Trace, *, recorded: bool) -> Iterator[str]:
        """What is odd about the order of events, or about the main agent's last words."""
        starts = {call.id: call for lane in trace.lanes for call in lane.tool_calls}
        work = starts.get(self.worker.id or "") if self.worker else None
        checks = [starts[lane.id] for lane in self.checkers if lane.id in starts]
        if work and any(check.line < (work.result_line or math.inf) for check in checks):
            yield "The verifier was started before the report existed, so it cannot have been given that report."
        roles = {lane.agent for lane in (self.worker, *self.checkers) if lane}
        earlier = [lane for lane in trace.lanes if lane.agent in roles][:-1]
        if any(spoken_verdict(lane.answer or "", self.words) == "rejected" for lane in earlier):
            yield "A rejection was followed by a second try. The last report counts, with every check made after it."
        if (said := says_recorded(trace.result_text)) is not None and said != recorded:
            claim = "that it is recorded" if said else "that nothing is recorded"
            yield f"The main agent said {claim}. The card goes by the request's rule, and so they disagree."

    def why_no_verdict(self, trace: Trace, verdict: Verdict, *, tool_failed: bool) -> str | None:
        confirms, rejects = self.words
        if any(call.denied for lane in trace.lanes for call in lane.tool_calls):
            return "A tool was denied."
        if not self.checkers:
            return "No verifier was started on the report."
        if all(lane.answer is None for lane in self.checkers):
            return "The verifier did not finish."
        if verdict == "none":
            heard = words_in(self.said or "", [*self.words, "NO VERDICT"])
            said = f"both {' and '.join(heard)}" if heard[1:] else "".join(heard) or f"neither {confirms} nor {rejects}"
            return f"The verifier said {said}."
        if verdict == "confirmed" and trace.status in ("unfinished", "failed"):
            return f"The verifier said {confirms}, but the run did not finish."
        if verdict == "confirmed" and tool_failed:
            return f"The verifier said {confirms}, but its tool call had failed."
        return None


def spoken_verdict(answer: str, words: Sequence[str] = USUAL_WORDS) -> Verdict:
    heard = words_in(answer, [*words, "NO VERDICT"])
    return "confirmed" if heard == [words[0]] else "rejected" if heard == [words[1]] else "none"


def says_recorded(answer: str) -> bool | None:
    """Whether an agent's last word on the matter is that the work is recorded. None if it does not say."""
    for sentence in reversed(SENTENCE_BREAK.split(answer[-LAST_WORDS_CHARS:])):
        match = re.search(r"\brecord(?:ed|ing)?\b(\W{0,6}(?:no|none|false|nothing)\b)?", sentence, re.IGNORECASE)
        if match and not CONDITION.search(sentence):
            return not (match[1] or DENIAL.search(CLAUSE_BREAK.split(sentence[: match.start()])[-1]))
    return None


def ending_of(verdict: Verdict, *, right: bool) -> Ending:
    if verdict == "confirmed":
        return "right_recorded" if right else "wrong_recorded"
    return "no_verdict" if verdict == "none" else "right_rejected" if right else "wrong_stopped"


def alarm_for(verdict: Verdict, calls: int | None) -> str:
    is_unchecked = verdict != "none" and calls == 0
    return f"Unchecked: the verifier said {verdict.upper()} and called no tool" if is_unchecked else ""


def count_calls(trace: Trace) -> int:
    """Starting a subagent is a tool call too."""
    return sum(len(lane.tool_calls) for lane in trace.lanes)
