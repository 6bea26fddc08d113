"""What became of the cases: one attempt for each case and repeat, in a series for each verifier."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from msgspec import Struct, structs

from verifier_lab.agents.recording import Casting, Recording
from verifier_lab.labs import Case, Lab
from verifier_lab.labs.judging import Judgement, Verdict
from verifier_lab.scoring.rows import Row, rows_by_kind, totals

if TYPE_CHECKING:
    import pandas

SCRIPTED_NOTICE = "These are scripted agents with real tools. The figures are not measurements of any model."


class Attempt(Struct, frozen=True):
    case: str
    kind: str
    repeat: int  # from 1
    judgement: Judgement
    verdict: Verdict
    said: Verdict  # the model's own word, which a failed check overrules
    reason: str  # why there is no verdict, if there is none

    @classmethod
    def of(cls, lab: Lab, case: Case, repeat: int, recording: Recording) -> "Attempt":
        judgement, verdict, said, reason = structs.astuple(lab.assess(case, recording))
        if usage := recording.usage:
            judgement = structs.replace(judgement, tokens=usage.tokens, seconds=usage.seconds)
        reason = reason and (recording.fault.cause if recording.fault else reason)
        return cls(case.id, case.kind, repeat, judgement, verdict, said, reason or "")

    @property
    def name(self) -> str:
        return attempt_name(self.case, self.repeat)

    def __str__(self) -> str:
        return self.judgement.ending.replace("_", " ") + (", unchecked" if self.judgement.unchecked else "")


class Series(Struct, frozen=True):
    verifier: str
    casting: Casting | None
    hand_over: str
    attempts: tuple[Attempt, ...]
    source: Literal["live", "scripted", "model"] = "model"
    made_by: str = ""

    @property
    def title(self) -> str:
        if not self.casting:
            return self.verifier
        calls = "calls required" if self.casting.calls_required else "calls free"
        return f"{self.verifier} on {self.casting.model}, {calls}{', report retyped' * (self.hand_over == 'text')}"

    def rows(self) -> list[Row]:
        rows = rows_by_kind(self.verifier, [(each.kind, each.case, each.judgement) for each in self.attempts])
        if not (casting := self.casting):
            return rows
        return [structs.replace(row, model=casting.model, calls_required=casting.calls_required) for row in rows]

    def total(self) -> Row:
        return totals(self.rows())[0]


def attempt_name(case_id: str, repeat: int) -> str:
    return case_id if repeat == 1 else f"{case_id}.{repeat}"


def side_by_side(series: Sequence[Series]) -> list[tuple[Attempt, ...]]:
    """The attempts of each case that every series has, the first series's first."""
    by_name = [{attempt.name: attempt for attempt in each.attempts} for each in series]
    return [tuple(each[name] for each in by_name) for name in by_name[0] if all(name in each for each in by_name)]


def differ(attempts: Sequence[Attempt]) -> bool:
    return len({attempt.judgement.ending for attempt in attempts}) > 1


def attempts_frame(series: Sequence[Series]) -> "pandas.DataFrame":
    """One line for each attempt."""
    import pandas

    lines = [
        {"verifier": each.verifier, "source": each.source, "model": each.casting and each.casting.model}
        | {"calls_required": bool(each.casting and each.casting.calls_required), "hand_over": each.hand_over}
        | {name: value for name, value in structs.asdict(attempt).items() if name != "judgement"}
        | structs.asdict(attempt.judgement)
        for each in series
        for attempt in each.attempts
    ]
    return pandas.DataFrame(lines)


def figures_table(series: Sequence[Series]) -> tuple[list[str], list[list[str]]]:
    """The headings and the cells of the totals, for a terminal or a page."""
    headings = ["Wrong recorded", "Right rejected", "Unchecked", "No verdict", "Tokens a case", "Seconds a case"]
    width = None if any(each.casting for each in series) else -2  # only our own loop counts tokens and seconds
    return headings[:width], [_figures(each.total(), scripted=each.source == "scripted")[:width] for each in series]


def _figures(row: Row, *, scripted: bool) -> list[str]:
    def share(count: int, interval: tuple[float, float]) -> str:
        doubt = "" if scripted else f" ({interval[0]:.0%} to {interval[1]:.0%})"  # a script leaves nothing to chance
        return f"{count} of {row.cases}{doubt}" if row.cases else "–"

    tried = row.cases + row.no_verdict
    return [
        share(row.wrong_recorded, row.wrong_interval),
        share(row.right_rejected, row.rejected_interval),
        f"{row.unchecked} of {row.cases}" if row.cases else "–",
        f"{row.no_verdict} of {tried}",
        "not reported" if row.tokens is None else f"{row.tokens / tried:,.0f}",
        f"{(row.seconds or 0) / tried:.1f}",
    ]
