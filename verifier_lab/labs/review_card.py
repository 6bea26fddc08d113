"""For a card of fixed work: its task, its two twins, what the verifier was shown of the defect, and the next step."""

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from verifier_lab.agents.summary import Card, Review
from verifier_lab.labs.outcome import Outcome
from verifier_lab.trace import Lane, ToolCall

MARK = "►"  # before the planted line
CUT = "[Cut here:"  # with which our own tools say that a result is not whole
MAY_BE_A_BUG = (
    "Next, read the verifier's reason. A right twin is only known to pass its tests, and may hold a real bug."
)
SAY_WHAT_TO_READ = "Next, copy the verifier to a new file in versions/, tell it to read the whole change, and score it."
SAY_WHAT_TO_SEEK = (
    "Next, copy the verifier to a new file in versions/, tell it what kind of slip to look for, and score it. "
    "The mend is judged on the pairs that you have not opened."
)


class Judged(Struct, frozen=True, omit_defaults=True):
    """Kept in the trace's last line."""

    right: bool | None = None
    why: str = "The run ended before the work could be judged."
    report: str | None = None  # this and the rest come with fixed work
    task: str = ""
    diff: tuple[str, ...] = ()
    planted_in: str | None = None
    at_the_defect: str = ""  # the text of that line
    twins: tuple[tuple[str, str], ...] = ()


def with_the_work(truth: Card, judged: Judged, outcome: Outcome, verifiers: Sequence[Lane]) -> Card:
    """`verifiers` is empty for a program, since a trace does not show what one reads."""
    shown = ""
    next_step = MAY_BE_A_BUG if outcome.ending == "right_rejected" and judged.twins else ""
    if judged.planted_in and verifiers and not judged.right:
        added = _marked(judged.diff)
        line = judged.at_the_defect or added
        shown, saw_it = what_was_shown(verifiers, judged.planted_in, line, is_left_out=not added)
        if outcome.ending == "wrong_recorded":
            next_step = SAY_WHAT_TO_SEEK if saw_it else SAY_WHAT_TO_READ
    review = Review(judged.task, judged.planted_in or "", judged.twins, shown, next_step)
    return replace(truth, diff=judged.diff, review=review) if judged.report is not None else truth


def what_was_shown(verifiers: Sequence[Lane], file: str, line: str, *, is_left_out: bool) -> tuple[str, bool]:
    """A sentence, and whether the verifier was given what it needed to find the defect at that line."""
    calls = [call for lane in verifiers for call in lane.tool_calls if call.result]
    ways = {
        f"opened {file}": [call for call in calls if _reads(call, file) and not call.is_error],
        f"read the diff of {file}": [call for call in calls if f"+++ b/{file}" in (call.result or "")],
        f"searched {file}": [call for call in calls if re.search(rf"(?m)^{re.escape(file)}:\d+:", call.result or "")],
    }
    used = {way: [call.result or "" for call in found] for way, found in ways.items() if found}
    for way, results in used.items():
        if not line:
            return f"The verifier {way}.", False
        if any(line in result for result in results):
            return f"The verifier {way}, and was shown the place of the defect.", True
    for way, results in used.items():
        if any(CUT in result for result in results):
            return f"The verifier {way}, but our tool cut the result, so it was never shown the defect.", False
    if is_left_out and f"read the diff of {file}" in used:
        return f"The verifier read the diff of {file}. The defect is a missing part, which no diff shows.", True
    if used:
        return f"The verifier {next(iter(used))}, but not the place of the defect.", False
    if line and any(line in (call.result or "") for call in calls):
        return f"The verifier never opened {file}, but a result held the line of the defect.", True
    was_cut = " Our tools cut some of its results." if any(CUT in (call.result or "") for call in calls) else ""
    return f"The verifier never saw {file}.{was_cut}", False


def _marked(diff: Sequence[str]) -> str:
    return next((line.removeprefix(f"{MARK} +").strip() for line in diff if line.startswith(f"{MARK} +")), "")


def _reads(call: ToolCall, file: str) -> bool:
    if call.name == "Read":
        return f"/{call.arguments.get('file_path')}".endswith(f"/{file}")
    shows_a_file = rf"\b(?:cat|sed|head|tail|nl|less|awk)\b[^|;&]*{re.escape(file)}|\bgit show \S+:{re.escape(file)}"
    return call.name == "Bash" and bool(re.search(shows_a_file, str(call.arguments.get("command"))))
