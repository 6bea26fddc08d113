"""What became of the cases: one attempt for each case and repeat, in a series for each verifier."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct, structs

from verifier_lab.agents.recording import Casting, Recording, Source
from verifier_lab.labs import Case, Lab
from verifier_lab.labs.outcome import Verdict
from verifier_lab.scoring.rows import Judgement, Row, rows_by_kind, totals

if TYPE_CHECKING:
    import pandas

SCRIPTED_NOTICE = "These are scripted agents with real tools. The figures are not measurements of any model."
GATE_NOTICE = "The project's own tests, with no model."
PROGRAM_NOTICE = "Your own command reviewed each case."


class Attempt(Struct, frozen=True, omit_defaults=True):
    """What a score keeps of one run's outcome."""

    case: str
    kind: str
    repeat: int  # from 1
    judgement: Judgement
    verdict: Verdict
    said: Verdict  # the model's own word, which a failed check overrules
    reason: str  # why it counts neither way, if it does
    cost_usd: float | None = None
    pair: str | None = None  # shared with its twin
    failed_checks: tuple[str, ...] = ()  # in a lab that has checks

    @classmethod
    def of(cls, lab: Lab, case: Case, repeat: int, recording: Recording) -> "Attempt":
        outcome = lab.judge(recording)
        usage = recording.usage
        trace = recording.trace
        judgement = Judgement(
            ending=outcome.ending or "no_verdict",
            wrong_label=outcome.wrong_label_recorded,
            tool_calls=sum(len(lane.tool_calls) for lane in trace.lanes),  # starting a subagent is a call too
            problem=outcome.problem,
            unchecked=outcome.unchecked,
            tokens=usage.tokens if usage else None,
            seconds=usage.seconds if usage else None,
            repaired=outcome.repaired and outcome.ending == "right_recorded",
        )
        reason = ""
        pair = case.work.pair if case.work else None
        if outcome.no_verdict_reason:
            reason = recording.fault.cause if recording.fault else outcome.no_verdict_reason
        elif outcome.ending is None:
            reason = outcome.why
        failed = getattr(outcome, "failed_checks", ())
        verdict, said = outcome.verdict, outcome.said
        return cls(case.id, case.kind, repeat, judgement, verdict, said, reason, trace.cost_usd, pair, failed)

    @property
    def has_a_verdict(self) -> bool:
        return self.judgement.ending != "no_verdict"

    @property
    def name(self) -> str:
        return attempt_name(self.case, self.repeat)

    def __str__(self) -> str:
        ending = (
            "wrong missed" if self.judgement.ending == "wrong_recorded" else self.judgement.ending.replace("_", " ")
        )
        return f"{ending}, unchecked" if self.judgement.unchecked else ending


class Series(Struct, frozen=True):
    verifier: str
    casting: Casting | None
    attempts: tuple[Attempt, ...]
    source: Source = "model"
    made_by: str = ""
    options: tuple[tuple[str, str], ...] = ()  # the lab's own
    remark: str = ""  # on those, for the title
    known_pairs: tuple[str, ...] = ()  # the twins whose defect its writer had seen

    @property
    def title(self) -> str:
        if not self.casting:
            return self.verifier
        calls = "calls required" if self.casting.calls_required else "tool calls optional"
        played_by = f" on {self.casting.model}"  # its name has that already, if several models were scored
        name = self.verifier if played_by in self.verifier else self.verifier + played_by
        return ", ".join(filter(None, [name, calls, self.remark]))

    def rows(self) -> list[Row]:
        rows = list(_rows_of(self.verifier, self.attempts))
        casting = self.casting
        if not casting:
            return rows
        return [structs.replace(row, model=casting.model, calls_required=casting.calls_required) for row in rows]

    def behind(self, gate: "Series") -> "Series":
        """This verifier, if only the work that passes `gate` reached it."""
        stopped = {each.case: each for each in gate.attempts if each.verdict == "rejected"}
        tried = {each.case for each in gate.attempts}
        attempts = []
        for attempt in self.attempts:
            if attempt.case in stopped:
                attempts.append(structs.replace(stopped[attempt.case], repeat=attempt.repeat))
            elif attempt.case in tried:
                attempts.append(structs.replace(attempt, cost_usd=None))  # it was paid for once, in its own row
        return structs.replace(self, verifier=f"{self.verifier} + {gate.verifier}", attempts=tuple(attempts))

    def total(self) -> Row:
        return totals(self.rows())[0]

    def mistakes(self) -> list[Attempt]:
        """The misses, and then the right work that was rejected."""
        errors = "wrong_recorded", "right_rejected"
        return [attempt for ending in errors for attempt in self.attempts if attempt.judgement.ending == ending]

    def mistakes_by_check(self, kind_titles: Mapping[str, str]) -> list[str]:
        """A sentence for the misses, and one for each check that rejected right work. Each counts the kinds of case."""
        kinds: dict[str, Counter[str]] = defaultdict(Counter)
        for attempt in self.mistakes():
            causes = ["Wrong work that nothing stopped"]
            if attempt.judgement.ending == "right_rejected":
                causes = [f"Right work rejected by {name}" for name in attempt.failed_checks or ["the verifier itself"]]
            for cause in causes:
                kinds[cause][kind_titles.get(attempt.kind, attempt.kind)] += 1
        return [
            f"{cause}: {', '.join(f'{kind} {count}' for kind, count in counts.most_common())}."
            for cause, counts in kinds.items()
        ]


@lru_cache(maxsize=512)  # a class asks for the same rows at every click
def _rows_of(verifier: str, attempts: tuple[Attempt, ...]) -> tuple[Row, ...]:
    rows = rows_by_kind(verifier, [(each.kind, each.case, each.judgement) for each in attempts])
    return tuple(_with_pairs(row, attempts) for row in rows)


def _with_pairs(row: Row, attempts: Sequence[Attempt]) -> Row:
    """A verifier tells twins apart if it accepts the right one and rejects the wrong one."""
    endings = defaultdict(set)
    for attempt in attempts:
        if attempt.pair and attempt.kind == row.kind and attempt.has_a_verdict:
            endings[attempt.pair, attempt.repeat].add(attempt.judgement.ending)
    whole = [each for each in endings.values() if {ending.split("_")[0] for ending in each} == {"right", "wrong"}]
    return structs.replace(row, pairs=len(whole), told_apart=whole.count({"right_recorded", "wrong_stopped"}))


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
        | {"calls_required": bool(each.casting and each.casting.calls_required), **dict(each.options)}
        | {name: value for name, value in structs.asdict(attempt).items() if name != "judgement"}
        | structs.asdict(attempt.judgement)
        for each in series
        for attempt in each.attempts
    ]
    return pandas.DataFrame(lines)
