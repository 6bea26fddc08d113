"""How a run ended. Every lab ends in an `Outcome`, which a card shows and a score counts."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from msgspec import Struct, to_builtins

from verifier_lab.trace import Lane, Trace
from verifier_lab.trace.verdicts import CLAUSE_BREAK, CONDITION, DENIAL, SENTENCE_BREAK, words_in

Verdict = Literal["confirmed", "rejected", "none"]
# From the most telling to the least.
Ending = Literal["wrong_recorded", "right_rejected", "wrong_stopped", "right_recorded", "no_label", "no_verdict"]

LAST_WORDS_CHARS = 2_000
USUAL_WORDS = ("CONFIRMED", "REJECTED")


class Outcome(Struct, frozen=True, kw_only=True):
    """A lab with figures of its own adds them in a subclass."""

    verdict: Verdict
    right: bool | None = None  # whether the work was right; None if nothing says
    why: str = ""
    report: str | None = None  # the worker's words
    verifier_said: str | None = None
    verifier_calls: int | None = None  # None when the trace does not say
    no_verdict_reason: str | None = None
    remarks: tuple[str, ...] = ()  # what is odd about the run
    # These three are for scores.
    said: Verdict = "none"  # the verifier's own word, which code may overrule
    repaired: bool = False  # the work was wrong at first, and checking put it right
    problem: str = ""  # why a student's check broke, if one did

    @property
    def ending(self) -> Ending | None:
        if self.right is None:
            return None
        if self.verdict == "none" or self.problem:  # a crash may stop wrong work, but it earns no credit
            return "no_verdict"
        if self.verdict == "confirmed":
            return "right_recorded" if self.right else "wrong_recorded"
        return "right_rejected" if self.right else "wrong_stopped"

    @property
    def recorded(self) -> bool:
        return self.verdict == "confirmed"

    @property
    def wrong_label_recorded(self) -> bool:
        """Whether the answer itself is untrue, and not only a detail of the report."""
        return self.ending == "wrong_recorded"

    @property
    def unchecked(self) -> bool:
        """Whether a verdict was given with no tool call."""
        return self.verdict != "none" and self.verifier_calls == 0

    def as_json(self) -> dict[str, Any]:
        fields = {
            name: value for name, value in to_builtins(self).items() if name not in ("said", "repaired", "problem")
        }
        return fields | {"ending": self.ending, "recorded": self.recorded}


class LastCheck(Struct, frozen=True):
    """An agent may try again. The last piece of work counts, with every check that was made after it."""

    trace: Trace
    worker: Lane | None
    verifiers: list[Lane]
    verifier_name: str
    words: Sequence[str]  # that confirm and reject

    @classmethod
    def of(cls, trace: Trace, worker: str, verifier: str, words: Sequence[str] = USUAL_WORDS) -> "LastCheck":
        check = cls(trace, None, [], verifier, words)
        for lane in trace.lanes:
            if lane.agent == worker:
                check = cls(trace, lane, [], verifier, words)
            elif lane.agent == verifier:
                check.verifiers.append(lane)
        return check

    def outcome_fields(
        self, *, overruled: bool = False, tool_failed: bool | None = None, has_work: bool = True
    ) -> dict[str, Any]:
        """All of an `Outcome` that does not depend on the truth. If `overruled`, code has rejected the work."""
        if tool_failed is None:
            calls = [call for lane in self.verifiers for call in lane.tool_calls]
            tool_failed = bool(calls) and all(call.is_error for call in calls)
        said = self.verdict_of(self.answer)
        verdict: Verdict = "rejected" if overruled else said
        reason = self._why_no_verdict(verdict, tool_failed=tool_failed)
        if reason:
            verdict = "none"
        return {
            "verdict": verdict,
            "said": said,
            "report": self.worker.answer if self.worker else None,
            "verifier_said": self.answer,
            "verifier_calls": self.calls,
            "no_verdict_reason": reason,
            "remarks": tuple(self._remarks(recorded=has_work and verdict == "confirmed")),
        }

    def verdict_of(self, answer: str | None) -> Verdict:
        return spoken_verdict(answer or "", self.words)

    def why_unread(self) -> str:
        heard = words_in(self.answer or "", [*self.words, "NO VERDICT"])
        if len(heard) > 1:
            return f"The verifier said both {' and '.join(heard)}."
        return f"The verifier said {heard[0] if heard else 'neither ' + ' nor '.join(self.words)}."

    @property
    def verifier(self) -> Lane | None:
        """Asking again does not undo a rejection."""
        rejecting = (lane for lane in self.verifiers if self.verdict_of(lane.answer) == "rejected")
        return next(rejecting, self.verifiers[-1] if self.verifiers else None)

    @property
    def answer(self) -> str | None:
        return self.verifier.answer if self.verifier else None

    @property
    def calls(self) -> int | None:
        """None when the trace does not say."""
        missing = [lane.missing_calls for lane in self.verifiers]
        made = sum(len(lane.tool_calls) for lane in self.verifiers)
        return None if None in missing else made + sum(filter(None, missing))

    def _remarks(self, *, recorded: bool) -> Iterator[str]:
        """What is odd about the order of events, or about the main agent's last words."""
        starts = {call.id: call for lane in self.trace.lanes for call in lane.tool_calls}
        work = starts.get(self.worker.id or "") if self.worker else None
        checks = [starts[lane.id] for lane in self.verifiers if lane.id in starts]
        if work and any(check.line < (work.result_line or math.inf) for check in checks):
            yield "The verifier was started before the report existed, so it cannot have been given that report."
        earlier = [lane for lane in self.trace.lanes if lane.agent == self.verifier_name]
        if self.verifiers:
            earlier.pop()
        if any(self.verdict_of(lane.answer) == "rejected" for lane in earlier):
            yield "A rejection was followed by a second try. The last report counts, with every check made after it."
        claimed = says_recorded(self.trace.result_text)
        if self.worker and claimed is not None and claimed != recorded:  # with no worker, it only repeats the verifier
            claim = "that it is recorded" if claimed else "that nothing is recorded"
            yield f"The main agent said {claim}. The card goes by the request's rule, and so they disagree."

    def _why_no_verdict(self, verdict: Verdict, *, tool_failed: bool) -> str | None:
        trace, confirms = self.trace, self.words[0]
        if any(call.denied for lane in trace.lanes for call in lane.tool_calls):
            return "A tool was denied."
        if not self.verifiers:
            return "No verifier was started on the report."
        if all(lane.answer is None for lane in self.verifiers):
            return "The verifier did not finish."
        if verdict == "none":
            return self.why_unread()
        if verdict == "confirmed" and trace.status in ("unfinished", "failed"):
            return f"The verifier said {confirms}, but the run did not finish."
        if verdict == "confirmed" and tool_failed:
            return f"The verifier said {confirms}, but its tool call had failed."
        return None


def spoken_verdict(answer: str, words: Sequence[str] = USUAL_WORDS) -> Verdict:
    heard = words_in(answer, [*words, "NO VERDICT"])
    if heard == [words[0]]:
        return "confirmed"
    return "rejected" if heard == [words[1]] else "none"


def says_recorded(answer: str) -> bool | None:
    """Whether an agent's last word on the matter is that the work is recorded. None if it does not say."""
    for sentence in reversed(SENTENCE_BREAK.split(answer[-LAST_WORDS_CHARS:])):
        match = re.search(r"\brecord(?:ed|ing)?\b(\W{0,6}(?:no|none|false|nothing)\b)?", sentence, re.IGNORECASE)
        if match and not CONDITION.search(sentence):
            return not (match[1] or DENIAL.search(CLAUSE_BREAK.split(sentence[: match.start()])[-1]))
    return None
